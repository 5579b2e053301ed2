package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.internal.verify.Sampler;
import dev.fenceline.ptx.internal.launch.RandomPipeline.Release;
import dev.fenceline.ptx.internal.launch.RandomPipeline.Slip;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each engine gives a pipeline the verdict that it has by construction. */
class PipelinePropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 16);

  @Test
  void exactlyTheRightOnesAreProved() {
    assertThat(drawn(1, PROGRAMS, any -> true))
        .anyMatch(RandomPipeline::isRight)
        .anyMatch(pipeline -> !pipeline.isRight())
        .allMatch(
            pipeline ->
                (LoopPropertyTest.prover().prove(pipeline.program(false)) instanceof Attempt.Proved)
                    == pipeline.isRight());
  }

  @Test
  void aSimulationFailsExactlyTheWrongOnes() {
    assertThat(
            drawn(
                2,
                PROGRAMS / 8,
                pipeline -> pipeline.consumers() * pipeline.blocks() == 1 || PROGRAMS > 100))
        .allMatch(
            pipeline ->
                Sampler.sample(
                            pipeline.program(false), Options.DEFAULT, pipeline.isRight() ? 1 : 32)
                        .verdict()
                    == verdictOf(pipeline));
  }

  /** Each poll multiplies the executions of a search, so it passes only the smallest in time. */
  @ParameterizedTest
  @CsvSource({
    "1, false, NONE",
    "2, false, EARLY_RELEASE",
    "2, false, WAIT_FOR_EMPTY",
    "1, true, WAIT_FOR_FULL"
  })
  void soDoesASearch(int tiles, boolean warpgroups, Slip slip) {
    RandomPipeline pipeline =
        new RandomPipeline(1, tiles, 1, 1, true, warpgroups, 0, Release.EVERY_WARP, slip, 8);
    assertThat(QuickCheck.of(pipeline.program(true), Options.DEFAULT).verdict())
        .isEqualTo(verdictOf(pipeline));
  }

  @ParameterizedTest
  @CsvSource({
    "true, 1, EVERY_WARP, EARLY_RELEASE, leaves the newest group running",
    "true, 0, FIRST_THREAD, NONE, covers only its own warp's part",
    "false, 0, EVERY_THREAD, EARLY_RELEASE, before it has come to that load"
  })
  void aFindingNamesTheStageAndWhoStillReadsIt(
      boolean warpgroups, int lag, Release release, Slip slip, String words) {
    RandomPipeline pipeline =
        new RandomPipeline(2, 3, 1, 1, false, warpgroups, lag, release, slip, 8);
    Report report = Sampler.sample(pipeline.program(false), Options.DEFAULT, 1);
    assertThat(report.findings().get(0).links())
        .map(Diagnosis.Link::problem)
        .singleElement()
        .asString()
        .contains("handed back too early", "phase 0 of empty[0]", words);
  }

  private static Stream<RandomPipeline> drawn(
      long seed, int count, Predicate<RandomPipeline> wanted) {
    Random random = new Random(seed);
    return Stream.generate(() -> RandomPipeline.draw(random)).filter(wanted).limit(count);
  }

  private static Verdict verdictOf(RandomPipeline pipeline) {
    return pipeline.isRight() ? Verdict.PASS : Verdict.FAIL;
  }
}
