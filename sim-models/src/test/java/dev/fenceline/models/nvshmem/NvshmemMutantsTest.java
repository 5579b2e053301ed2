package dev.fenceline.models.nvshmem;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.BLOCK_BARRIER;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.FENCE;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.STORE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.SC;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Type.S64;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Mutations.Use;
import dev.fenceline.internal.report.Report;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Variant;
import dev.fenceline.models.testing.PortCheck;
import dev.fenceline.models.testing.Weakening;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each test breaks one step of a repaired kernel. Leaving a barrier early shows as a wrong value.
 */
class NvshmemMutantsTest {
  private static final PortCheck PUT_SIGNAL = PortCheck.of(new PutSignalKernel()).set("repeat", 1);

  /** Only thread 0 fences: first as the sender, then as the receiver. */
  private static Weakening dropFence(int which) {
    return Weakening.drop(FENCE, number -> number == which);
  }

  private static Weakening narrowFence(int which) {
    return uses ->
        List.of(Weakening.change(Weakening.ofKind(FENCE, uses).get(which), Mode.of(SC, GPU)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"put-signal", "fence", "quiet"})
  void sendersFenceDroppedNarrowedOrLate(String send) {
    Weakening late =
        uses -> {
          Use fence = Weakening.ofKind(FENCE, uses).get(0);
          Use signal = uses.get(uses.indexOf(fence) + 1);
          assertThat(signal.ordering().kind()).isEqualTo(STORE);
          return List.of(
              new Edit.Drop(fence.line(), fence.ordering()),
              new Edit.Add(signal.line(), true, fence.ordering()));
        };
    for (Weakening edit : List.of(dropFence(0), narrowFence(0), late)) {
      PUT_SIGNAL.set("send", send).edit(edit).failsOnlyWithWeakMemory(RACE, ASSERTION);
    }
  }

  @Test
  void noSyncAfterTheCopy() {
    PUT_SIGNAL
        .edit(Weakening.drop(BLOCK_BARRIER, number -> number == 1))
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  @ParameterizedTest
  @ValueSource(strings = {"signal-wait-until", "wait-until"})
  void receiversFenceDroppedOrNarrowed(String wait) {
    for (Weakening edit : List.of(dropFence(1), narrowFence(1))) {
      PUT_SIGNAL.set("wait", wait).edit(edit).failsOnlyWithWeakMemory(RACE);
    }
  }

  @Test
  void plainPolling() {
    Report report = PUT_SIGNAL.edit(Weakening.loads(RELAXED, Mode.WEAK)).failsOnAnyMachine(RACE);
    assertThat(report.findings()).anyMatch(race -> race.message().contains("signals"));
  }

  @Test
  void anotherComparison() {
    comparing(Comparison.GE).set("repeat", 3).passes();
    comparing(Comparison.GT).set("repeat", 1).failsOnAnyMachine(HANG);
    comparing(Comparison.EQ).set("repeat", 1).passes();
    comparing(Comparison.EQ).failsOnAnyMachine(HANG);
  }

  @Test
  void setForAddWithTwoSenders() {
    twoSenders(SignalOp.ADD).passes();
    twoSenders(SignalOp.SET).failsOnAnyMachine(HANG);
  }

  @Test
  void leavingTheLoopOnTimeout() {
    Spins leaving =
        new Spins(null) {
          @Override
          Value poll(
              GpuThread t, Address at, Function<Value, Condition> done, Value operand, int caller) {
            Condition expired = t.choose(2).is(1);
            return super.poll(t, at, seen -> done.apply(seen).or(expired), operand, caller);
          }
        };
    Kernel kernel =
        new PutSignalKernel() {
          @Override
          Spins spins(Host host, Variant variant) {
            return leaving;
          }
        };
    PortCheck.of(kernel).set("wait", "wait-until").set("repeat", 1).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void counterStartsAtZero() {
    barrier(
            state ->
                new Team(state, 2) {
                  @Override
                  Value count(GpuThread t) {
                    return t.constant(S64, t.round() - 1);
                  }
                })
        .failsOnAnyMachine(ASSERTION);
  }

  @Test
  void counterNotIncremented() {
    PortCheck stuck =
        barrier(
            state ->
                new Team(state, 2) {
                  @Override
                  void advance(GpuThread t) {}
                });
    stuck.passes();
    stuck.set("repeat", 2).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void lastRoundDropped() {
    barrier(
            state ->
                new Team(state, 2) {
                  @Override
                  void round(GpuThread t, List<Integer> shifts) {
                    if (shifts.contains(1)) {
                      super.round(t, shifts);
                    }
                  }
                })
        .set("gpus", 3)
        .failsOnAnyMachine(ASSERTION);
  }

  @Test
  void barrierWaitsForEquality() {
    PortCheck equality =
        barrier(
            state ->
                new Team(state, 2) {
                  @Override
                  Condition reached(Value seen, Value count) {
                    return seen.is(count);
                  }
                });
    equality.passes();
    equality.set("repeat", 2).failsOnAnyMachine(HANG);
  }

  @Test
  void barrierWaitsForThePeAhead() {
    PortCheck ahead =
        barrier(
            state ->
                new Team(state, 2) {
                  @Override
                  int sender(GpuThread t, int shift) {
                    return super.sender(t, -shift);
                  }
                });
    ahead.passes();
    ahead.set("gpus", 3).failsOnAnyMachine(HANG);
  }

  @Test
  void twoGroupsShareATeam() {
    Kernel shared =
        new BarrierKernel() {
          @Override
          Team teamOf(Team teams, int groupIdx) {
            return teams;
          }
        };
    PortCheck.of(shared)
        .set("blocks", 2)
        .set("threads", 1)
        .set("repeat", 1)
        .failsOnAnyMachine(ASSERTION);
  }

  private static PortCheck comparing(Comparison comparison) {
    return PortCheck.of(
        new PutSignalKernel() {
          @Override
          Goal goal(Variant variant, long value) {
            return new Goal(comparison, value);
          }
        });
  }

  private static PortCheck twoSenders(SignalOp op) {
    Kernel kernel =
        host -> {
          Nvshmem nvshmem = Nvshmem.declare(host, Variant.REPAIRED);
          Buffer data = host.buffer("data", U32, 3, (rank, i) -> rank);
          Buffer signal = host.buffer("signal", U64, 1);
          host.launch(
              "collect",
              t -> {
                if (t.rank() == 0) {
                  nvshmem.signalWaitUntil(t, signal.at(0), Comparison.GE, 2);
                  t.checkEquals(t.load(data.at(1)).plus(t.load(data.at(2))), 3, "the sum");
                } else {
                  Address remote = data.on(0).at(t.rank());
                  Value one = t.constant(U64, 1);
                  nvshmem.putSignal(
                      t, Group.THREAD, remote, data.at(0), 1, signal.on(0).at(0), one, op);
                }
              });
        };
    return PortCheck.of(kernel).set("gpus", 3).set("threads", 1);
  }

  private static PortCheck barrier(Function<Team.State, Team> mutant) {
    Kernel kernel =
        new BarrierKernel() {
          @Override
          Team teamOf(Team teams, int groupIdx) {
            return mutant.apply(super.teamOf(teams, groupIdx).state);
          }
        };
    return PortCheck.of(kernel)
        .set("group", "thread")
        .set("threads", 1)
        .set("elements", 1)
        .set("repeat", 1);
  }
}
