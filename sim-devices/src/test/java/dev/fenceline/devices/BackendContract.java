package dev.fenceline.devices;

import static dev.fenceline.devices.Workloads.onWords;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fenceline.check.FindingKind;
import dev.fenceline.device.Backend;
import dev.fenceline.device.Counts;
import dev.fenceline.internal.device.Observation;
import dev.fenceline.internal.device.OutcomeChecker;
import dev.fenceline.internal.device.ProgramWorkload;
import dev.fenceline.internal.report.DeviceReport;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BinaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every backend must do. It is skipped for one that is not available. */
public abstract class BackendContract {
  private static final int RUNS = 301;

  private final Backend backend;

  protected BackendContract(String name) {
    backend =
        ServiceLoader.load(Backend.class).stream()
            .map(ServiceLoader.Provider::get)
            .filter(one -> one.name().equals(name))
            .findFirst()
            .orElseThrow();
  }

  @BeforeEach
  void isAvailable() {
    Optional<String> missing = backend.whyUnavailable();
    assumeTrue(missing.isEmpty(), missing::orElseThrow);
  }

  protected final Optional<String> whyUnsupported(ProgramWorkload workload) {
    return backend.whyUnsupported(workload);
  }

  protected final Counts run(ProgramWorkload workload, long runs) {
    assertThat(backend.whyUnsupported(workload)).isEmpty();
    return backend.run(workload, runs, () -> false);
  }

  protected final void alwaysSucceeds(ProgramWorkload workload) {
    Counts counts = run(workload, RUNS);
    assertThat(counts.outcomes()).containsOnlyKeys(new Observation.Finished(List.of()));
    assertThat(counts.runs()).isEqualTo(RUNS);
  }

  private Counts alwaysFails(ProgramWorkload workload, FindingKind kind) {
    Counts counts = run(workload, RUNS);
    assertThat(counts.outcomes().keySet())
        .isNotEmpty()
        .allSatisfy(
            outcome ->
                assertThat(outcome)
                    .isInstanceOfSatisfying(
                        Observation.Fault.class,
                        fault -> assertThat(fault.kind()).isEqualTo(kind)));
    return counts;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "atomic-counter",
        "barrier-arrive",
        "barrier-exchange",
        "coherence-read-read",
        "independent-reads",
        "message-passing-release-acquire",
        "spin-lock",
        "store-buffering-sc"
      })
  void givesOnlyOutcomesThatTheModelAllows(String name) throws IOException {
    ProgramWorkload workload = Workloads.shipped("litmus/" + name);
    Counts counts = run(workload, 2000);
    assertThat(counts.runs()).isEqualTo(2000);
    assertThat(OutcomeChecker.judge(workload, counts, 2000, Options.DEFAULT).rows())
        .isNotEmpty()
        .allMatch(row -> row.standing() == DeviceReport.Standing.ALLOWED);
  }

  @Test
  void makesTheChoicesOfEachRunAfresh() {
    Counts counts =
        run(onWords(1, 1, 1, (t, words) -> t.checkEquals(t.choose(2), 0, "heads")), RUNS);
    assertThat(counts.outcomes().values()).hasSize(2).allMatch(count -> count > RUNS / 4);
  }

  @Test
  void startsEachRunWithTheFirstValues() {
    alwaysSucceeds(
        Workloads.of(
            2,
            1,
            1,
            host -> {
              Buffer words = host.buffer("words", Type.U32, 3, (rank, index) -> 10 * rank + index);
              host.launch(
                  "add",
                  t ->
                      t.checkEquals(
                          t.atom(AtomicOp.ADD, words.at(2), 1, RELAXED, GPU),
                          10 * t.rank() + 2,
                          "first"));
            }));
  }

  @Test
  void handsDataRoundARing() {
    alwaysSucceeds(
        onWords(
            3,
            1,
            2,
            (t, words) -> {
              Buffer next = words.on((t.rank() + 1) % t.ranks());
              t.store(next.at(1 + t.threadIdx()), 42);
              t.syncThreads();
              if (t.threadIdx() == 0) {
                t.store(next.at(0), 1, RELEASE, SYS);
              }
              t.await(words.at(0), ACQUIRE, SYS, flag -> flag.is(1));
              t.checkEquals(t.load(words.at(2 - t.threadIdx())), 42, "the data");
            }));
  }

  @Test
  void keepsTheOrderOfAStream() {
    alwaysSucceeds(
        Workloads.of(
            2,
            2,
            3,
            host -> {
              Buffer sum = host.buffer("sum", Type.U32, 1);
              host.launch("add", t -> t.red(AtomicOp.ADD, sum.at(0), 1, RELAXED, GPU));
              host.launch(
                  "read", t -> t.checkEquals(t.load(sum.at(0)), 6, "every thread has added"));
            }));
  }

  @Test
  void givesEachBlockItsSharedMemoryAndEachWarpItsVotes() {
    alwaysSucceeds(
        Workloads.of(
            1,
            2,
            34,
            host -> {
              Buffer shared = host.sharedBuffer("shared", Type.U32, 34);
              host.launch(
                  "swap",
                  t -> {
                    int other = 33 - t.threadIdx();
                    t.store(shared.at(t.threadIdx()), 100 * t.blockIdx() + t.threadIdx());
                    t.syncThreads();
                    Value got = t.load(shared.at(other));
                    t.checkEquals(got, 100 * t.blockIdx() + other, "shared memory");
                    boolean first = t.threadIdx() < 32;
                    int mask = first ? -1 : 3;
                    t.checkEquals(
                        t.ballot(mask, got.and(1).is(1)), first ? 0x5555_5555 : 1, "ballot");
                    t.checkEquals(
                        t.shuffle(mask, got, 1), 100 * t.blockIdx() + (first ? 32 : 0), "shuffle");
                  });
            }));
  }

  /** Constants are folded while staging, by the model's own arithmetic. */
  @ParameterizedTest
  @EnumSource(Type.class)
  void computesAsTheModelDoes(Type type) {
    List<BinaryOperator<Value>> operators =
        new ArrayList<>(
            List.of(
                Value::plus,
                Value::minus,
                Value::times,
                Value::dividedBy,
                Value::min,
                Value::max,
                (a, b) -> a.lessThan(b).select(a, b),
                (a, b) -> a.to(Type.S16),
                (a, b) -> a.to(Type.F32),
                (a, b) -> a.to(Type.U64)));
    if (!type.isFloat()) {
      operators.addAll(List.of(Value::remainder, Value::xor, Value::shiftLeft, Value::shiftRight));
    }
    alwaysSucceeds(
        Workloads.of(
            1,
            1,
            1,
            host -> {
              Buffer cells = host.buffer("cells", type, 2);
              host.launch(
                  "compute",
                  t -> {
                    List<Value> samples =
                        List.of(
                            t.constant(Type.S64, 7).to(type),
                            t.constant(Type.S64, -101).to(type),
                            t.constant(Type.F64, 33.3).to(type));
                    for (Value a : samples) {
                      for (Value b : samples) {
                        t.store(cells.at(0), a, RELAXED, SYS);
                        t.store(cells.at(1), b, RELAXED, SYS);
                        List<Value> loaded = t.loadVector(cells.at(0), 2, RELAXED, SYS);
                        for (int at = 0; at < operators.size(); at++) {
                          BinaryOperator<Value> operator = operators.get(at);
                          t.checkEquals(
                              operator.apply(loaded.get(0), loaded.get(1)),
                              operator.apply(a, b),
                              "operator " + at);
                        }
                      }
                    }
                  });
            }));
  }

  /** The operands are made from a loaded zero, so that nothing is folded. */
  @Test
  void computesWhatOnlyPtxCanAskFor() {
    alwaysSucceeds(
        Workloads.ptx(
            1,
            1,
            """
        ld.global.nc.u32 r1, [l0]; add.u32 r2, r1, 0x00F00100;
        popc.b32 r3, r2; setp.ne.u32 p, r3, 5; @p bra BAD;
        clz.b32 r3, r2; setp.ne.u32 p, r3, 8; @p bra BAD;
        clz.b32 r3, r1; setp.ne.u32 p, r3, 32; @p bra BAD;
        brev.b32 r3, r2; setp.ne.u32 p, r3, 0x00800F00; @p bra BAD;
        cvt.u64.u32 l1, r2; mul.hi.u64 l2, l1, -1; setp.ne.u64 p, l2, 0x00F000FF; @p bra BAD;
        add.u32 r2, r1, 0x3F800001;
        fma.rz.f32 r3, r2, r2, r1; setp.ne.u32 p, r3, 0x3F800002; @p bra BAD;
        fma.rp.f32 r3, r2, r2, r1; setp.ne.u32 p, r3, 0x3F800003; @p bra BAD;
        add.u32 r2, r1, 0x40C80000;
        sqrt.rn.f32 r3, r2; setp.ne.u32 p, r3, 0x40200000; @p bra BAD;
        cvt.rni.f32.f32 r3, r3; setp.ne.u32 p, r3, 0x40000000; @p bra BAD;
        """));
  }

  @Test
  void countsVotesAtABarrierThatSomeThreadsHaveLeft() {
    alwaysSucceeds(
        Workloads.ptx(
            1,
            5,
            """
        ld.volatile.global.u32 r1, [l0]; add.u32 r1, r1, r0;
        setp.eq.u32 p, r1, 4; @p ret;
        setp.lt.u32 p, r0, 3; bar.red.popc.u32 r2, 0, p; setp.ne.u32 p, r2, 3; @p bra BAD;
        setp.lt.u32 p, r0, 1; bar.red.popc.u32 r2, 0, p; setp.ne.u32 p, r2, 1; @p bra BAD;
        """));
  }

  @Test
  void reportsAWrongValueInEveryRun() {
    Counts counts =
        alwaysFails(
            onWords(1, 2, 1, (t, words) -> t.checkEquals(t.load(words.at(0)), 1, "one")),
            FindingKind.ASSERTION);
    assertThat(counts.runs()).isEqualTo(RUNS);
  }

  @Test
  void catchesAnAddressOutOfBounds() {
    alwaysFails(
        onWords(
            1,
            1,
            2,
            (t, words) -> {
              t.store(words.at(t.load(words.at(0)).plus(63 + t.threadIdx())), 1);
              t.syncThreads();
            }),
        FindingKind.MISUSE);
  }

  @Test
  void endsAWaitThatNothingAnswersAndThenRunsAgain() {
    alwaysFails(
        onWords(
            2,
            1,
            2,
            (t, words) -> {
              if (t.threadIdx() == 0) {
                t.await(words.at(0), ACQUIRE, SYS, flag -> flag.is(1));
              }
              t.syncThreads();
            }),
        FindingKind.HANG);
    handsDataRoundARing();
  }

  @Test
  void endsBarriersThatWaitForEachOther() {
    alwaysFails(
        onWords(1, 1, 2, (t, words) -> t.barrierSync(1 + t.threadIdx(), 2)), FindingKind.HANG);
  }

  @Test
  void stopsWhenAsked() throws IOException {
    AtomicInteger polls = new AtomicInteger();
    long endless = 1_000_000_000_000L;
    Counts counts =
        backend.run(
            Workloads.shipped("litmus/atomic-counter"), endless, () -> polls.incrementAndGet() > 3);
    assertThat(counts.runs()).isBetween(1L, endless - 1);
  }

  @Test
  void refusesAFabricOperationByName() throws IOException {
    assertThat(backend.whyUnsupported(Workloads.shipped("fabric/01-push-and-flag")))
        .get()
        .asString()
        .startsWith("a fabric operation at ");
  }
}
