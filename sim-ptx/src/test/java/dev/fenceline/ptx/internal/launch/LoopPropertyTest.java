package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.engine.prove.Prover;
import dev.fenceline.internal.engine.prove.Rule;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.ptx.internal.module.PtxModule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A wait with a limit has the findings of its tries written out one after another. */
class LoopPropertyTest {
  private static final int KERNELS_A_FILE = 100;
  private static final String HEADER =
      """
      #include <cassert>
      #include <cstdint>
      #define LOAD(order) unsigned v; asm volatile("ld." order ".gpu.u32 %0, [%1];" : "=r"(v) : "l"(p) : "memory"); return v;
      #define STORE(order) asm volatile("st." order ".gpu.u32 [%0], %1;" :: "l"(p), "r"(v) : "memory");
      __device__ unsigned acquire(unsigned* p) { LOAD("acquire") }
      __device__ unsigned peek(unsigned* p) { LOAD("relaxed") }
      __device__ void release(unsigned* p, unsigned v) { STORE("release") }
      __device__ void put(unsigned* p, unsigned v) { STORE("relaxed") }
      __device__ bool tell(bool own, bool twice) {
        __shared__ unsigned over;
        if (threadIdx.x == 0) over = own;
        __syncthreads();
        own = over;
        if (twice) __syncthreads();
        return own;
      }
      __device__ uint64_t now() { uint64_t t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
      """;

  @Property(tries = 150, seed = "15", shrinking = ShrinkingMode.OFF)
  void aLoopHasTheFindingsOfItsUnrolling(@ForAll long seed) {
    RandomWait wait = RandomWait.draw(seed);
    assertThat(difference(wait, loop(wait))).as("%d: %s", seed, wait).isEmpty();
  }

  @Property(tries = 100, seed = "16", shrinking = ShrinkingMode.OFF)
  void aProofOnAnyScheduleIsRight(@ForAll long seed) {
    RandomWait wait = RandomWait.draw(seed);
    if (prover().proveShuffled(seed, loop(wait)) instanceof Attempt.Proved) {
      assertThat(firstFinding(unrolled(wait))).as("%d: %s", seed, wait).isEqualTo("PASS");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"TRIES_OF_EVERY_KIND", "GROUP_TRIES_FAIL", "GROUP_TRIES_DO_NOT_RACE"})
  void withoutARuleSomeProofIsWrong(Rule rule) {
    assertThat(
            LongStream.range(0, 3000)
                .mapToObj(RandomWait::draw)
                .anyMatch(
                    wait ->
                        prover().proveWithout(rule, loop(wait)) instanceof Attempt.Proved
                            && !firstFinding(unrolled(wait)).equals("PASS")))
        .isTrue();
  }

  @Test
  void aWatchdogThatWasUnrolledWholeMayPollSeveralWords() {
    String receives =
        """
        ld.acquire.gpu.global.u32 %r2, [%out]; setp.ne.u32 %p2, %r2, 1; @%p2 bra AGAIN#;
        ld.acquire.gpu.global.u32 %r3, [%out+4]; setp.eq.u32 %p3, %r3, 1; @%p3 bra END;
        AGAIN#: nanosleep.u32 SLEEP;
        """;
    String body =
        """
        mov.u32 %r1, %ctaid.x; setp.ne.u32 %p1, %r1, 0; @%p1 bra RECEIVE;
        st.release.gpu.global.u32 [%out], 1; st.release.gpu.global.u32 [%out+4], 1; bra END;
        RECEIVE:
        """
            + IntStream.range(0, 4)
                .mapToObj(i -> receives.replace("#", "" + i))
                .collect(Collectors.joining())
            + "trap; END:\n";
    assertThat(
            Stream.of("900000", "9000")
                .map(
                    sleep ->
                        firstFinding(
                            new OneKernel(1, 8, body.replace("SLEEP", sleep))
                                .launch(1, 2, 1)
                                .build())))
        .containsExactly("PASS", "ASSERTION");
  }

  @Test
  void theWaitsThatAreDrawnEndInEveryWay() {
    assertThat(
            LongStream.range(0, 30).mapToObj(seed -> firstFinding(unrolled(RandomWait.draw(seed)))))
        .contains("PASS", "RACE", "ASSERTION", "HANG");
  }

  /** Runs with {@code -Dfenceline.compiled=1000}, and needs nvcc. */
  @Test
  void soHasWhatNvccMakesOfIt(@TempDir Path folder) throws IOException, InterruptedException {
    int kernels = Integer.getInteger("fenceline.compiled", 0);
    assumeTrue(kernels > 0);
    List<String> wrong = new ArrayList<>();
    for (int first = 0; first < kernels; first += KERNELS_A_FILE) {
      List<RandomWait> waits =
          LongStream.range(first, Math.min(kernels, first + KERNELS_A_FILE))
              .mapToObj(RandomWait::draw)
              .toList();

      for (String level : List.of("-O3", "-G")) {
        PtxModule module = compile(waits, level, folder);
        for (int i = 0; i < waits.size(); i++) {
          RandomWait wait = waits.get(i);
          String difference = difference(wait, program(wait, new OneKernel(1, 8, module, "k" + i)));
          if (!difference.isEmpty()) {
            wrong.add("%d %s: %s; %s".formatted(first + i, level, difference, wait));
          }
        }
      }
    }
    assertThat(wrong).isEmpty();
  }

  static PtxModule compile(List<RandomWait> waits, String level, Path folder)
      throws IOException, InterruptedException {
    StringBuilder source = new StringBuilder(HEADER);
    for (int i = 0; i < waits.size(); i++) {
      source.append(WaitText.cuda(waits.get(i), "k" + i));
    }
    Files.writeString(folder.resolve("waits.cu"), source);
    Process nvcc =
        new ProcessBuilder("nvcc", "-ptx", "-w", "-arch=sm_90", level, "waits.cu")
            .directory(folder.toFile())
            .inheritIO()
            .start();
    assertThat(nvcc.waitFor()).isZero();
    return PtxModule.read("waits.ptx", Files.readString(folder.resolve("waits.ptx")));
  }

  static Program loop(RandomWait wait) {
    return program(wait, new OneKernel(1, 8, WaitText.loop(wait)));
  }

  static Program unrolled(RandomWait wait) {
    return program(wait, new OneKernel(1, 8, WaitText.unrolled(wait)));
  }

  static Program program(RandomWait wait, OneKernel kernel) {
    return kernel.launch(1, 2, wait.threads()).build();
  }

  static Prover prover() {
    return new Prover(
        MemoryModel.PTX, List.of(), new Budget(() -> false, Long.MAX_VALUE), done -> {});
  }

  /** Empty if a program passes as the unrolled wait does, or fails in one of its ways. */
  static String difference(RandomWait wait, Program program) {
    String found = firstFinding(program);
    String expected = firstFinding(unrolled(wait));
    boolean alike =
        found.equals(expected)
            || Verifier.check(unrolled(wait), Options.DEFAULT.withEnough(Options.ALL_FAILURES))
                .findings()
                .stream()
                .anyMatch(finding -> finding.kind().name().equals(found));
    return alike && !found.startsWith("INCONCLUSIVE") ? "" : found + ", not " + expected;
  }

  private static String firstFinding(Program program) {
    QuickCheck check = QuickCheck.of(program, Options.DEFAULT);
    return switch (check.verdict()) {
      case PASS -> "PASS";
      case FAIL ->
          check.explain(new Budget(() -> false, Long.MAX_VALUE)).orElseThrow().kind().name();
      default -> "INCONCLUSIVE " + check.caveats();
    };
  }
}
