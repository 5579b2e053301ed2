package dev.fenceline.check;

import static dev.fenceline.check.Verdicts.ONE_THREAD;
import static dev.fenceline.check.Verdicts.TWO_BLOCKS;
import static dev.fenceline.check.Verdicts.TWO_GPUS;
import static dev.fenceline.check.Verdicts.finds;
import static dev.fenceline.check.Verdicts.onWords;
import static dev.fenceline.check.Verdicts.passes;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Exact counts, which catch both lost and repeated executions, and the verdicts short of a pass.
 */
class SearchTest {
  /** Each thread leaves a value of its own, so their order matters. */
  private static final Kernel EXCHANGES =
      onWords(
          (t, words) ->
              t.check(
                  t.atom(AtomicOp.EXCH, words.at(0), t.threadIdx() + 1, RELAXED, SYS).atLeast(0),
                  "a value"));

  @ParameterizedTest
  @CsvSource({"2,2", "3,6", "4,24", "5,120"})
  void exchangesHaveAnExecutionForEachOrder(int threads, long executions) {
    Kernel increments = onWords((t, words) -> t.atom(AtomicOp.ADD, words.at(0), 1, RELAXED, SYS));

    assertThat(ONE_THREAD.threads(threads).check(EXCHANGES).executions()).isEqualTo(executions);
    assertThat(ONE_THREAD.threads(threads).check(increments).executions()).isOne();
  }

  @Test
  void barriersAddNoExecutions() {
    Kernel rotate =
        onWords(
            (t, words) -> {
              for (int round = 1; round <= 4; round++) {
                t.store(words.at(t.threadIdx()), round);
                t.syncThreads();
                t.checkEquals(t.load(words.at((t.threadIdx() + 1) % 8)), round, "the neighbour's");
                t.syncThreads();
              }
            });
    Result result = ONE_THREAD.threads(8).check(rotate);

    assertThat(result.verdict()).isEqualTo(Verdict.PASS);
    assertThat(result.executions()).isEqualTo(1);
  }

  /** Unreduced, it has the 463 executions that GenMC 0.11 counts for the same protocol in C11. */
  @Test
  void aSignalBarrierIsOneExecutionOnceReduced() {
    int gpus = 4;
    Kernel signal =
        host -> {
          Buffer data = host.buffer("data", Type.U32, 2);
          Buffer flags = host.buffer("flags", Type.U32, gpus);
          host.launch(
              "signal",
              t -> {
                int[] peers = IntStream.range(0, gpus).filter(peer -> peer != t.rank()).toArray();
                for (int round : new int[] {1, 2}) {
                  t.store(data.at(round % 2), round);
                  Arrays.stream(peers)
                      .forEach(peer -> t.store(flags.on(peer).at(t.rank()), round, RELEASE, SYS));
                  Arrays.stream(peers)
                      .forEach(
                          peer ->
                              t.await(flags.at(peer), ACQUIRE, SYS, flag -> flag.atLeast(round)));
                  Arrays.stream(peers)
                      .forEach(
                          peer ->
                              t.checkEquals(t.load(data.on(peer).at(round % 2)), round, "data"));
                }
              });
        };
    Program program =
        Stager.stage(signal, new Settings(Map.of("gpus", gpus, "threads", 1), Map.of()));
    Options plain = Options.DEFAULT.withTimeout(Duration.ofMinutes(5)).withReductions(false);

    assertThat(Verifier.check(program, Options.DEFAULT).executions()).isEqualTo(1);
    assertThat(Verifier.check(program, plain).executions()).isEqualTo(463);
  }

  /**
   * The slot is read, acknowledged and written again; {@code busy} puts brute force out of reach.
   */
  private static Kernel slotReuse(Order poll, boolean checked, int busy) {
    return host -> {
      Buffer words = host.buffer("words", Type.U32, 2);
      Buffer scratch = host.buffer("scratch", Type.U32, 2);
      host.launch(
          "reuse",
          t -> {
            for (int i = 0; i < busy; i++) {
              t.store(scratch.at(t.blockIdx()), i);
            }
            if (t.blockIdx() == 0) {
              Value slot = t.load(words.at(0), RELAXED, SYS);
              t.check(checked ? slot.is(0) : slot.atLeast(0), "the slot's old value");
              t.store(words.at(1), 1, RELEASE, SYS);
            } else {
              t.await(words.at(1), poll, SYS, ack -> ack.is(1));
              t.store(words.at(0), 7, RELAXED, SYS);
            }
          });
    };
  }

  @ParameterizedTest
  @CsvSource({"0", "600"})
  void loadBufferingIsFoundWhereNothingRaces(int busy) {
    Result result = finds(TWO_BLOCKS, slotReuse(RELAXED, true, busy), FindingKind.ASSERTION);

    assertThat(result.findings().get(0).needsWeakMemory()).contains(true);
    passes(TWO_BLOCKS, slotReuse(ACQUIRE, true, busy));
  }

  @Test
  void harmlessLoadBufferingPassesOnlyWhereItCanBeSettled() {
    passes(TWO_BLOCKS, slotReuse(RELAXED, false, 0));
    passes(TWO_BLOCKS, slotReuse(RELAXED, false, 600));
    // The prover sees that the value makes no difference. The search alone cannot.
    Result large =
        Verifier.check(
            Stager.stage(
                slotReuse(RELAXED, false, 600),
                new Settings(Map.of("gpus", 1, "blocks", 2, "threads", 1), Map.of())),
            Options.DEFAULT.withReductions(false));

    assertThat(large.verdict()).isEqualTo(Verdict.INCONCLUSIVE);
    assertThat(large.caveats())
        .anyMatch(
            caveat ->
                caveat.matches(
                    "load buffering is not settled: the read at SearchTest.java:\\d+ might take the later write at SearchTest.java:\\d+.*"));
  }

  @Test
  void aCancelledSearchIsInconclusive() {
    Program program = Stager.stage(EXCHANGES, new Settings(Map.of("threads", 12), Map.of()));
    int[] polls = {0};
    Report report =
        Verifier.check(
            program,
            Options.DEFAULT.withTimeout(Duration.ofHours(1)).withCancelled(() -> ++polls[0] > 50));

    assertThat(report.verdict()).isEqualTo(Verdict.INCONCLUSIVE);
    assertThat(report.executions()).isPositive();
    assertThat(report.caveats().get(0)).startsWith("interrupted after");
    assertThat(report.caveats().get(1)).contains("this atomic", "multiplies the executions");
  }

  @ParameterizedTest
  @CsvSource({"0,1", "1,0"})
  void aUnitThatSpansCellsDoesNotTear(int flag, int data) {
    Kernel packet =
        host -> {
          Buffer line = host.buffer("line", Type.U64, 2);
          host.launch(
              "packet",
              t -> {
                if (t.rank() == 0) {
                  t.storeVector(
                      line.on(0).at(0),
                      Collections.nCopies(2, t.constant(Type.U64, 1)),
                      RELAXED,
                      SYS);
                } else {
                  List<Value> words = t.loadVector(line.on(0).at(0), 2, RELAXED, SYS);
                  t.when(
                      words.get(flag).is(1), () -> t.checkEquals(words.get(data), 1, "the data"));
                }
              });
        };

    finds(TWO_GPUS.assume("atomic-8"), packet, FindingKind.ASSERTION);
    passes(TWO_GPUS.assume("atomic-16"), packet);
    passes(TWO_GPUS.model(MemoryModel.SC), packet);
  }
}
