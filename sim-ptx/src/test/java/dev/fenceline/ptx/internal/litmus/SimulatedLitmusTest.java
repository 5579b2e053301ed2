package dev.fenceline.ptx.internal.litmus;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.engine.simulate.Campaign;
import dev.fenceline.internal.engine.simulate.Hardware;
import dev.fenceline.internal.engine.simulate.SampledFinding;
import dev.fenceline.internal.engine.simulate.Setup;
import dev.fenceline.internal.engine.simulate.Simulator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Holds the simulator's outcomes between those of hardware and those of the model. */
class SimulatedLitmusTest {
  private static final Setup SETUP = Setup.of(Hardware.GENERIC, MemoryModel.PTX);

  /** Without {@code fenceline.thorough}, only an outcome that is yet to show gets all its runs. */
  private static final int FIRST_RUNS =
      Boolean.getBoolean("fenceline.thorough") ? Integer.MAX_VALUE : 100;

  @TestFactory
  Stream<DynamicTest> showsWhatHardwareShowedAndNothingForbidden() throws IOException {
    String property = System.getProperty("fenceline.litmus", "");
    assumeTrue(!property.isEmpty(), "pass -Dfenceline.litmus=FOLDER to run the hardware tests");
    Path folder = Samples.ROOT.resolve(property).resolve("hardware");
    List<String> rows = Files.readAllLines(folder.resolve("observed-h200.csv"));
    assertThat(rows).hasSizeGreaterThan(1).startsWith("test,seen,runs");
    return rows.stream()
        .skip(1)
        .map(row -> row.split(",", -1))
        .map(
            row ->
                dynamicTest(
                    row[0],
                    () ->
                        compare(folder.resolve(row[0] + ".litmus"), 10_000, !row[1].equals("0"))));
  }

  @TestFactory
  Stream<DynamicTest> showsWhatTheShippedTestsAllowAndNoMore() throws IOException {
    return Samples.shipped().stream()
        .map(file -> dynamicTest(file.getFileName().toString(), () -> compare(file, 1000, true)));
  }

  /** With {@code expected}, the outcome that the test asks about must show if it is allowed. */
  private static void compare(Path file, int runs, boolean expected) throws IOException {
    Report model = Samples.check(file);
    Program program = Samples.read(Files.readString(file));
    boolean wanted = expected && requireNonNull(model.answer()).allowed();
    int tried = Math.min(FIRST_RUNS, runs);
    while (!shows(program, model, tried) && wanted) {
      assertThat(tried).as("the outcome should have come").isLessThan(runs);
      tried = Math.min(4 * tried, runs);
    }
  }

  /** Holds some runs to the model, and says whether one gave the outcome asked about. */
  private static boolean shows(Program program, Report model, int runs) {
    Report.Answer answer = requireNonNull(model.answer());
    Question question = requireNonNull(program.question());
    Campaign campaign = Simulator.runMany(program, SETUP, 1, runs, 1);
    List<List<Long>> seen =
        campaign.outcomes().stream()
            .map(Campaign.Outcome::values)
            .filter(question.filter()::holdsIn)
            .toList();

    assertThat(model.coverage()).isEqualTo(Report.Coverage.EXHAUSTIVE);
    assertThat(campaign.caveats()).isEmpty();
    assertThat(campaign.runs()).isEqualTo(runs);
    assertThat(seen).isSubsetOf(answer.outcomes().stream().map(Report.Outcome::values).toList());
    assertThat(campaign.findings().stream().map(SampledFinding::kind))
        .isSubsetOf(model.findings().stream().map(Diagnosis::kind).toList());
    boolean asked = question.quantifier() != Question.Quantifier.FORALL;
    return seen.stream().anyMatch(values -> question.condition().holdsIn(values) == asked);
  }
}
