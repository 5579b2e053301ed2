package dev.fenceline.models.mscclpp;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.BLOCK_BARRIER;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static dev.fenceline.models.Platform.CUDA;
import static dev.fenceline.models.Platform.ROCM;
import static dev.fenceline.models.Variant.REPAIRED;
import static dev.fenceline.models.Variant.UPSTREAM;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Platform;
import dev.fenceline.models.Variant;
import dev.fenceline.models.mscclpp.MemorySemaphore.Version;
import dev.fenceline.models.testing.PortCheck;
import dev.fenceline.models.testing.Weakening;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test breaks one step of a repaired kernel. Leaving a wait early shows as a wrong value. */
class MscclppMutantsTest {
  private static PortCheck small(Kernel kernel) {
    return PortCheck.of(kernel).set("threads", 1).set("repeat", 1);
  }

  private static PortCheck with(Packet mutant) {
    return small(
        new PacketExchange(mutant.payloadWords()) {
          @Override
          Packet packet(Variant variant, Platform platform) {
            return mutant;
          }
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"first", "second", "either"})
  void ll16TestsTooFewFlags(String tested) {
    // ROCm's halves are separate accesses, so they come apart even without weak memory.
    with(testing(tested, ROCM)).failsOnAnyMachine(ASSERTION);
    with(testing(tested, CUDA)).failsOnlyWithWeakMemory(ASSERTION);
  }

  private static Packet testing(String tested, Platform platform) {
    return new Packet(2, REPAIRED, platform) {
      @Override
      public Attempt readOnce(GpuThread t, Address packet, Value flag) {
        List<Value> words = load(t, packet);
        Condition first = words.get(1).isNot(flag);
        Condition second = words.get(3).isNot(flag);
        Condition notReady =
            switch (tested) {
              case "first" -> first;
              case "second" -> second;
              default -> first.and(second);
            };
        return new Attempt(notReady, List.of(words.get(0), words.get(2)));
      }
    };
  }

  @Test
  void dataAndFlagAsSeparateWords() {
    Packet stored =
        new Packet(1, UPSTREAM, CUDA) {
          @Override
          public void write(GpuThread t, Address packet, List<Value> payload, Value flag) {
            t.store(packet.as(Type.U32), payload.get(0), RELAXED, SYS);
            t.store(packet.as(Type.U32).plus(1), flag, RELAXED, SYS);
          }
        };
    with(stored).assume("atomic-8").failsOnlyWithWeakMemory(ASSERTION);
    Packet loaded =
        new Packet(1, UPSTREAM, CUDA) {
          @Override
          List<Value> load(GpuThread t, Address packet) {
            Address data = packet.as(Type.U32);
            return List.of(t.load(data, RELAXED, SYS), t.load(data.plus(1), RELAXED, SYS));
          }
        };
    with(loaded).assume("atomic-8").failsOnAnyMachine(ASSERTION);
  }

  @Test
  void flagNotAdvanced() {
    Kernel frozen =
        new PacketAllReduce() {
          @Override
          void advance(GpuThread t, Buffer flags, Variant variant) {}
        };
    small(frozen).passes();
    small(frozen).set("repeat", 2).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void oneScratchHalf() {
    Kernel oneHalf =
        new PacketAllReduce() {
          @Override
          IntFunction<Address> half(Buffer scratch, Value flag) {
            return rank -> scratch.on(rank).at(0);
          }
        };
    small(oneHalf).set("repeat", 2).failsOnAnyMachine(HANG);
    small(oneHalf).set("algorithm", "two-phase").set("repeat", 3).passes();
  }

  @Test
  void semaphoreWeakerOrNarrower() {
    for (Weakening edit :
        List.of(
            Weakening.atomics(RELEASE, Mode.of(RELAXED, SYS)),
                Weakening.loads(ACQUIRE, Mode.of(RELAXED, SYS)),
            Weakening.atomics(RELEASE, Mode.of(RELEASE, GPU)),
                Weakening.loads(ACQUIRE, Mode.of(ACQUIRE, GPU)))) {
      small(new SemaphoreExchange()).edit(edit).failsOnlyWithWeakMemory(RACE, ASSERTION);
    }
  }

  private static PortCheck withSemaphore(Function<Host, MemorySemaphore> mutant) {
    return small(
        new SemaphoreExchange() {
          @Override
          MemorySemaphore semaphore(Host host, Variant variant, Version version, long epoch) {
            return mutant.apply(host);
          }
        });
  }

  @Test
  void semaphoreExpectedNotIncremented() {
    PortCheck trial =
        withSemaphore(
            host ->
                new MemorySemaphore(host, "s", REPAIRED, Version.V0_9_0, 0) {
                  @Override
                  Value increment(GpuThread t, Address count) {
                    return t.load(count, RELAXED, GPU).plus(1);
                  }
                });
    trial.passes();
    trial.set("repeat", 2).failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void semaphoreWaitsForEquality() {
    PortCheck trial =
        withSemaphore(
            host ->
                new MemorySemaphore(host, "s", REPAIRED, Version.V0_9_0, 0) {
                  @Override
                  Condition reached(Value seen, Value target) {
                    return seen.is(target);
                  }
                });
    trial.passes();
    trial.set("blocks", 2).failsOnAnyMachine(HANG);
  }

  @Test
  void syncerRelaxedAddOrPoll() {
    for (Weakening edit :
        List.of(
            Weakening.atomics(RELEASE, Mode.of(RELAXED, GPU)),
            Weakening.loads(ACQUIRE, Mode.of(RELAXED, GPU)))) {
      small(new SyncerExchange()).edit(edit).failsOnlyWithWeakMemory(RACE, ASSERTION);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void syncerBlockBarrierDropped(int dropped) {
    PortCheck.of(new SyncerExchange())
        .edit(Weakening.drop(BLOCK_BARRIER, number -> number == dropped))
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  private static PortCheck withSyncer(Function<Host, DeviceSyncer> mutant) {
    return small(
        new SyncerExchange() {
          @Override
          DeviceSyncer syncer(Host host, Variant variant, long epoch) {
            return mutant.apply(host);
          }
        });
  }

  @Test
  void syncerWithTwoCounters() {
    PortCheck trial =
        withSyncer(
            host ->
                new DeviceSyncer(host, "s", REPAIRED, 0) {
                  @Override
                  Value after(Value counter) {
                    return counter.plus(1).remainder(2);
                  }
                });
    trial.passes();
    trial.set("syncs", 2).failsOnAnyMachine(HANG);
  }

  @Test
  void syncerZeroesAfterTheAdd() {
    PortCheck trial =
        withSyncer(
            host ->
                new DeviceSyncer(host, "s", REPAIRED, 0) {
                  @Override
                  void arrive(GpuThread t, Address count, Address next) {
                    t.atom(AtomicOp.ADD, count, 1, RELEASE, GPU);
                    t.store(next, 0, RELAXED, GPU);
                  }
                });
    trial.passes();
    trial.set("syncs", 2).failsOnAnyMachine(HANG);
  }

  @Test
  void syncerNeverZeroes() {
    PortCheck trial =
        withSyncer(
            host ->
                new DeviceSyncer(host, "s", REPAIRED, 0) {
                  @Override
                  void arrive(GpuThread t, Address count, Address next) {
                    t.atom(AtomicOp.ADD, count, 1, RELEASE, GPU);
                  }
                });
    trial.set("syncs", 3).passes();
    trial.set("syncs", 4).failsOnAnyMachine(HANG);
  }
}
