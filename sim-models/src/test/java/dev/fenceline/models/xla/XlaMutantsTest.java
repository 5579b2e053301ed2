package dev.fenceline.models.xla;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.BLOCK_BARRIER;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.FENCE;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.report.Report;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Platform;
import dev.fenceline.models.Variant;
import dev.fenceline.models.testing.PortCheck;
import dev.fenceline.models.testing.Weakening;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each test breaks one step of a repaired kernel. Leaving a barrier early shows as a wrong sum. */
class XlaMutantsTest {
  static Stream<PortCheck> allReduces() {
    return Stream.of(PortCheck.of(new OneShot()), PortCheck.of(new TwoShot()));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("allReduces")
  void weakerOrNarrowerPutOrWait(PortCheck kernel) {
    for (Weakening edit :
        List.of(
            Weakening.stores(RELEASE, Mode.of(RELAXED, SYS)),
                Weakening.loads(ACQUIRE, Mode.of(RELAXED, SYS)),
            Weakening.stores(RELEASE, Mode.of(RELEASE, GPU)),
                Weakening.loads(ACQUIRE, Mode.of(ACQUIRE, GPU)))) {
      kernel.set("repeat", 1).edit(edit).failsOnlyWithWeakMemory(RACE, ASSERTION);
    }
  }

  @Test
  void anyBlockBarrierDropped() {
    for (int barrier = 0; barrier < 4; barrier++) {
      int dropped = barrier;
      Weakening edit = Weakening.drop(BLOCK_BARRIER, number -> number == dropped);
      PortCheck.of(new TwoShot()).set("repeat", 1).edit(edit).failsOnAnyMachine(RACE, ASSERTION);
      if (barrier < 2) {
        PortCheck.of(new OneShot()).set("repeat", 1).edit(edit).failsOnAnyMachine(RACE, ASSERTION);
      }
    }
  }

  @Test
  void waitForEquality() {
    CollectiveSignal equality =
        new CollectiveSignal(Variant.REPAIRED, Platform.CUDA) {
          @Override
          Condition reached(Value seen, Value expected) {
            return seen.is(expected);
          }
        };
    with(new TwoShot(), equality).failsOnAnyMachine(HANG);
    with(new MultiGpuBarrier(), equality).failsOnAnyMachine(HANG);
    with(new OneShot(), equality).set("repeat", 3).passes();
  }

  @Test
  void waitBeforePut() {
    CollectiveSignal swapped =
        new CollectiveSignal(Variant.REPAIRED, Platform.CUDA) {
          @Override
          public void syncRemoteBlocks(GpuThread t, Buffer pads, Value value) {
            waitSignalFlag(t, pads.at(entry(t, t.threadIdx())), value);
            putSignalFlag(t, pads.on(t.threadIdx()).at(entry(t, t.rank())), value);
          }
        };
    with(new OneShot(), swapped).failsOnAnyMachine(HANG);
  }

  @Test
  void blockSmallerThanTheNumberOfRanks() {
    Kernel unguarded =
        new OneShot() {
          @Override
          void requireThreadForEachPeer(Host host) {}
        };
    PortCheck.of(unguarded).set("threads", 1).failsOnAnyMachine(HANG);
  }

  @Test
  void valueNotAdvanced() {
    Kernel stuck =
        new OneShot() {
          @Override
          long signalValue(long counter) {
            return 1;
          }
        };
    // Each pad's first use is sound, so it takes a third launch.
    PortCheck.of(stuck).set("repeat", 2).passes();
    PortCheck.of(stuck).set("repeat", 3).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void firstValueIsZero() {
    Kernel fromZero =
        new OneShot() {
          @Override
          long signalValue(long counter) {
            return counter;
          }
        };
    PortCheck.of(fromZero).set("repeat", 1).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void secondShotReusesTheValue() {
    Kernel reused =
        new TwoShot() {
          @Override
          void sync(GpuThread t, Arguments launch, long value) {
            super.sync(t, launch, launch.value());
          }
        };
    PortCheck.of(reused).set("repeat", 1).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void blockLeftOutOfTheIndex() {
    CollectiveSignal shared =
        new CollectiveSignal(Variant.REPAIRED, Platform.CUDA) {
          @Override
          int entry(GpuThread t, int sender) {
            return sender;
          }
        };
    with(new OneShot(), shared).passes();
    with(new OneShot(), shared).set("blocks", 2).set("repeat", 1).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void singleStagingSlot() {
    Kernel single =
        new OneShot() {
          @Override
          Buffer stagingOf(List<Buffer> staging, int slot) {
            return staging.get(0);
          }
        };
    PortCheck.of(single).set("repeat", 1).passes();
    PortCheck.of(single).failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void barrierKernelWithoutItsBlockBarrier() {
    Report report =
        PortCheck.of(new MultiGpuBarrier())
            .set("repeat", 1)
            .edit(Weakening.drop(BLOCK_BARRIER, number -> true))
            .failsOnAnyMachine(RACE, HANG);
    assertThat(report.findings())
        .filteredOn(finding -> finding.kind() == RACE)
        .anySatisfy(race -> assertThat(race.message()).contains("counter"));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("allReduces")
  void eitherRocmFenceCanGo(PortCheck kernel) {
    PortCheck rocm = kernel.set("platform", "rocm").set("repeat", 1);
    rocm.edit(Weakening.drop(FENCE, number -> number % 2 == 0)).passes();
    rocm.edit(Weakening.drop(FENCE, number -> number % 2 == 1)).passes();
  }

  private static PortCheck with(SignalKernel kernel, CollectiveSignal signal) {
    Kernel mutant = host -> kernel.define(host, Variant.REPAIRED, signal, 0);
    return PortCheck.of(mutant).set("repeat", 2);
  }
}
