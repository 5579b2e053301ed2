package dev.fenceline.cli.internal.host.check;

import static dev.fenceline.cli.internal.host.check.ScriptedHost.check;
import static dev.fenceline.cli.internal.host.check.ScriptedHost.kernel;
import static dev.fenceline.cli.internal.host.check.ScriptedHost.line;
import static dev.fenceline.cli.internal.host.check.ScriptedHost.upload;
import static dev.fenceline.cli.internal.host.check.Verdicts.assertFails;
import static dev.fenceline.cli.internal.host.check.Verdicts.assertPasses;
import static dev.fenceline.cli.internal.host.check.Verdicts.assertUndecided;
import static dev.fenceline.cli.internal.host.work.Allocation.Kind.DEVICE;
import static dev.fenceline.cli.internal.host.work.Allocation.Kind.MANAGED;
import static dev.fenceline.cli.internal.host.work.Allocation.Kind.PINNED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.report.Report;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Which tasks are checked together, and when they are let go. */
class BacklogTest {
  @Test
  void aKernelThatWaitsMayHoldBackOneThatTheHostWaitsFor() {
    for (int gpu = 0; gpu < 2; gpu++) {
      int other = gpu;
      Report report =
          check(
              host -> {
                long flag = host.shared(1);
                long word = host.zeros(other, 1);
                host.launch(4, 0, kernel("await", 1, 1, flag, 0, 0));
                host.await(host.launch(5, other, kernel("fill", 1, 1, word, 0, 0)));
                host.launch(6, 1, kernel("raise", 1, 1, flag, 0, 0));
                return 0;
              });
      if (other == 0) {
        assertFails(report, FindingKind.HANG, "k.ptx");
      } else {
        assertPasses(report, 1);
      }
    }
  }

  @Test
  void twoCollectivesInUnorderedStreamsMayBlockEachOther() {
    for (boolean ordered : new boolean[] {true, false}) {
      Report report =
          check(
              host -> {
                long flags = host.shared(4);
                Ticket[] last = {};
                for (long own = flags; own < flags + 16; own += 8) {
                  Ticket[] pair = {
                    host.launch(4, 0, kernel("meet", 1, 1, own, own + 4, 0), last),
                    host.launch(5, 1, kernel("meet", 1, 1, own + 4, own, 0), last)
                  };
                  last = ordered ? pair : last;
                  host.zeros(0, 1);
                }
                return 0;
              });
      if (ordered) {
        assertPasses(report, 1);
      } else {
        assertFails(report, FindingKind.HANG, "k.ptx");
      }
    }
  }

  @Test
  void aSecondDependentOfOneKernelIsNoFalseRace() {
    Report report =
        check(
            host -> {
              long words = host.zeros(0, 3);
              Ticket first = host.submit(4, kernel("fill", 1, 1, words, 0, 1));
              host.launchDependent(5, 0, kernel("addLate", 1, 1, words + 4, words, 1), first);
              host.launchDependent(6, 0, kernel("addLate", 1, 1, words + 8, words, 1), first);
              return 0;
            });
    assertUndecided(report, "several dependent launches");
  }

  @Test
  void freedMemoryMakesRoom() {
    Report report =
        check(
            host -> {
              for (int round = 0; round < 2 * GpuMemory.MOST_ON_HOST; round++) {
                Allocation pinned = host.allocate(PINNED, 0, 1);
                Allocation large = host.allocate(DEVICE, 0, 8 << 20);
                if (round % 50 == 0) {
                  host.await(host.submit(4, kernel("fill", 1, 1, pinned.address(), 0, 0)));
                }
                host.submit(5, new Work.Free(pinned, false));
                host.submit(6, new Work.Free(large, false));
              }
              return 0;
            });
    assertPasses(report, 1);
  }

  @Test
  void aFreeOutsideStreamsEndsItsMemoryAndOrdersNothing() {
    for (boolean usesFreed : new boolean[] {true, false}) {
      Report report =
          check(
              host -> {
                Allocation own = host.allocate(DEVICE, 0, 1);
                long word = host.zeros(0, 1);
                Ticket first = host.submit(4, kernel("fill", 1, 1, word, 0, 0));
                host.submit(5, new Work.Free(own, false), first);
                host.submit(6, kernel("fill", 1, 1, usesFreed ? own.address() : word, 0, 0));
                return 0;
              });
      if (usesFreed) {
        assertFails(report, FindingKind.MISUSE, "use after free", "main.cu:5");
      } else {
        assertFails(report, FindingKind.RACE, "main.cu:4", "main.cu:6");
      }
    }
  }

  @Test
  void memoryFromAPoolMustBeAwaitedAndStaysUnwrittenInABatch() {
    for (boolean awaited : new boolean[] {true, false}) {
      Report report =
          check(
              host -> {
                long flag = host.shared(2);
                Allocation own = host.allocate(DEVICE, 1, 1);
                host.launch(4, 0, kernel("await", 1, 1, flag, 0, 0));
                Ticket raise = host.launch(5, 1, kernel("raise", 1, 1, flag, 0, 0));
                Ticket made = host.launch(6, 1, new Work.Allocate(own), raise);
                host.launch(
                    7, 1, kernel("add", 1, 1, flag + 4, own.address(), 1), awaited ? made : raise);
                return 0;
              });
      assertFails(
          report,
          FindingKind.MISUSE,
          awaited ? "nothing has written" : "does not follow its allocation at main.cu:6");
    }
  }

  @Test
  void memoryStaysWatchedWhenItsNeighbourOnAPageIsUnregistered() {
    Report report =
        check(
            host -> {
              long page = 0x5555_5555_0000L;
              Allocation first = host.gpus.register(0, page, 64, "first", line(1));
              Allocation second = host.gpus.register(0, page + 64, 64, "second", line(2));
              host.await(host.submit(4, kernel("fill", 1, 1, second.address(), 0, 7)));
              host.submit(5, new Work.Free(first, false));
              return host.load(6, page + 64) - 7;
            });
    assertPasses(report, 1);
  }

  @Test
  void theResultsOfOneKernelOfABatchCanBeReadBesideAnother() {
    for (int awaited : new int[] {2048, 2049}) {
      AtomicInteger faults = new AtomicInteger();
      Report report =
          check(
              host -> {
                long counter = host.zeros(0, 1);
                long data = host.allocate(MANAGED, 0, 4096).address();
                Ticket first = host.submit(4, kernel("sumAndFill", 8, 256, data, counter, 0));
                host.submit(5, kernel("sumAndFill", 1, 1, data + 4 * 2048, counter, 0));
                host.await(first);
                int wrong = 0;
                for (int i = 0; i < awaited; i++) {
                  wrong |= host.load(6, data + 4L * i) ^ i;
                }
                faults.set(host.faults);
                return wrong;
              });
      if (awaited == 2048) {
        assertPasses(report, 1);
        assertThat(faults.get()).isEqualTo(1);
      } else {
        assertFails(report, FindingKind.RACE, "main.cu:5", "main.cu:6");
      }
    }
  }

  @Test
  void aConflictWithAnEarlyRoundOfALoopIsStillFound() {
    Report report =
        check(
            host -> {
              long words = host.zeros(0, 2);
              Ticket last = host.submit(4, new Work.Nothing());
              Ticket early = last;
              for (int round = 0; round < 60; round++) {
                last = host.submit(5, upload(words + (round < 30 ? 0 : 4), round), last);
                early = round == 28 ? last : early;
              }
              host.submit(6, kernel("fill", 1, 1, words, 0, 0), early);
              return 0;
            });
    assertFails(report, FindingKind.RACE, "main.cu:5", "main.cu:6");
  }
}
