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
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class WholeProgramTest {
  @Test
  void aProgramThatLaunchesNothingDoesNotPass() {
    assertUndecided(check(host -> host.download(5, host.zeros(0, 1))), "launched no kernel");
  }

  @Test
  void variablesOutlastLaunchesAndConstantsCanChange() {
    Report report =
        check(
            host -> {
              long out = host.zeros(0, 1);
              long factor = host.gpus.variable(ScriptedHost.MODULE, "factor", 0).address();
              Ticket last = host.submit(5, new Work.Nothing());
              for (int value : new int[] {0, 0, 10, 10, 1}) {
                last = host.submit(6, upload(factor, value), last);
                last = host.submit(7, kernel("count", 1, 1, out, 0, 0), last);
              }
              return host.download(8, out, last) - 25;
            });
    assertPasses(report, 1);
  }

  @Test
  void aConstantThatIsSetBesideItsKernelRaces() {
    Report report =
        check(
            host -> {
              host.submit(6, kernel("count", 1, 1, host.zeros(0, 1), 0, 0));
              host.submit(
                  7, upload(host.gpus.variable(ScriptedHost.MODULE, "factor", 0).address(), 2));
              return 0;
            });
    assertFails(report, FindingKind.RACE, "factor", "main.cu:7");
  }

  @Test
  void memoryThatNothingWroteMayBeCopiedButNotUsed() {
    for (int words : new int[] {1, 2000}) {
      for (String name : List.of("add", "sum")) {
        Report report =
            check(
                host -> {
                  long fresh = host.allocate(DEVICE, 0, words + 1).address();
                  Ticket partly = host.submit(5, upload(fresh, 1));
                  host.submit(
                      6, kernel(name, 1, 1, fresh + 4L * words, fresh + 4L * words, 1), partly);
                  return 0;
                });
        assertFails(report, FindingKind.MISUSE, "global memory that nothing has written");
      }
    }
    Report copied =
        check(
            host -> {
              long fresh = host.allocate(DEVICE, 0, 2).address();
              host.download(6, fresh + 4, host.submit(5, kernel("fill", 1, 1, fresh, 0, 0)));
              return 0;
            });
    assertPasses(copied, 1);
    assertThat(copied.assumptions()).containsExactly("unused-readback");
  }

  @Test
  void managedMemoryIsUnwrittenUntilTheHostStoresToIt() {
    for (int words : new int[] {3, 3000}) {
      for (int used = 0; used < 3; used++) {
        long offset = 4L * used;
        Report report =
            check(
                host -> {
                  long data = host.allocate(MANAGED, 0, words).address();
                  host.store(4, data, 0xCD);
                  host.await(host.submit(5, new Work.Nothing()));
                  host.store(6, data + 4, 0xCDCDCD);
                  host.submit(7, kernel("sum", 1, 1, data + offset, 0, 1));
                  return 0;
                });
        if (used < 2) {
          assertPasses(report, 1);
        } else {
          assertFails(report, FindingKind.MISUSE, "nothing has written");
        }
      }
    }
  }

  @Test
  void theHostIsRunAgainForEachValueThatItCanRead() {
    for (int bad = 0; bad <= 3; bad++) {
      int fatal = bad;
      Report report =
          check(
              host -> {
                long word = host.zeros(0, 1);
                return host.download(6, word, host.submit(5, kernel("swap", 3, 1, word, 0, 0)))
                        == fatal
                    ? 1
                    : 0;
              });
      if (bad == 3) {
        assertPasses(report, 4);
      } else {
        assertFails(report, FindingKind.ASSERTION, "status 1", "data[0] is " + bad, "main.cu:6");
      }
    }
  }

  @Test
  void valuesThatNobodyReadsCostNoRun() {
    Report report =
        check(
            host -> {
              long words = host.zeros(0, 2);
              Ticket swap = host.submit(5, kernel("swap", 3, 1, words, 0, 0));
              Ticket sum = host.submit(6, kernel("sum", 64, 64, words + 4, 0, 2), swap);
              return host.download(7, words + 4, sum) - 8192;
            });
    assertPasses(report, 1);
  }

  @Test
  void aLaterKernelIsCheckedWithEachValue() {
    for (int room : new int[] {2, 3}) {
      Report report =
          check(
              host -> {
                long index = host.zeros(0, 1);
                long table = host.zeros(0, room);
                Ticket swap = host.submit(5, kernel("swap", 3, 1, index, 0, 0));
                host.submit(6, kernel("scatter", 1, 1, table, index, 0), swap);
                return 0;
              });
      if (room == 3) {
        assertPasses(report, 4);
      } else {
        assertFails(report, FindingKind.MISUSE, "out of bounds");
      }
    }
  }

  @Test
  void aRoundedSumThatIsReadBackNamesTheCallAndTwoValues() {
    Report report =
        check(
            host -> {
              long sum = host.zeros(0, 1);
              host.download(6, sum, host.submit(5, kernel("sumFloats", 40, 128, sum, 0, 0)));
              return 0;
            });
    assertUndecided(report, "cudaMemcpy at main.cu:6", "data[0] can be 0x", " or 0x");
  }

  @Test
  void anUnspecifiedValueThatIsReadBackIsNeitherAPassNorAFailure() {
    for (int status : new int[] {0, 1}) {
      Report report =
          check(
              host -> {
                long word = host.zeros(0, 1);
                host.download(6, word, host.submit(5, kernel("stamp", 1, 1, word, 0, 0)));
                return status;
              });
      assertUndecided(report, "%smid");
    }
  }

  @Test
  void aHostThatDoesNotRepeatItselfIsInconclusive() {
    AtomicInteger runs = new AtomicInteger();
    Report report =
        check(
            host -> {
              long words = host.zeros(0, 2);
              Ticket seed = host.submit(4, upload(words + 4, runs.incrementAndGet()));
              host.download(6, words, host.submit(5, kernel("swap", 2, 1, words, 0, 0), seed));
              return 0;
            });
    assertUndecided(report, "not deterministic", "main.cu:4");
  }

  @Test
  void aQueryHasBothAnswersAndOnlyYesOrders() {
    for (boolean waits : new boolean[] {true, false}) {
      Report report =
          check(
              host -> {
                long word = host.zeros(0, 1);
                for (int round = 0; round < 10; round++) {
                  List<Ticket> fill = List.of(host.submit(5, kernel("fill", 1, 1, word, 0, round)));
                  boolean ready = host.gpus.query(fill, "cudaStreamQuery", line(6));
                  while (waits && !ready) {
                    ready = host.gpus.query(fill, "cudaStreamQuery", line(6));
                  }
                }
                return 0;
              });
      if (waits) {
        assertPasses(report, 11);
        assertThat(report.assumptions()).containsExactly("repeated-query");
      } else {
        assertFails(report, FindingKind.RACE, "the query at main.cu:6 says not ready");
      }
    }
  }

  @Test
  void aKernelMayWaitForOneThatIsLaunchedAfterTheHostHasWaitedForOtherWork() {
    for (boolean launched : new boolean[] {true, false}) {
      Report report =
          check(
              host -> {
                long flags = host.zeros(0, 2);
                host.gpus.setPeerAccess(1, 0, true);
                Ticket first = host.launch(5, 0, kernel("meet", 1, 1, flags, flags + 4, 0));
                host.zeros(1, 1);
                if (!launched) {
                  host.await(first);
                }
                host.await(first, host.launch(6, 1, kernel("meet", 1, 1, flags + 4, flags, 0)));
                return host.download(7, flags) - 1;
              });
      if (launched) {
        assertPasses(report, 1);
      } else {
        assertFails(report, FindingKind.HANG, "k.ptx");
      }
    }
  }

  @Test
  void aPeerMustBeEnabledInItsDirection() {
    Report report =
        check(
            host -> {
              long word = host.zeros(0, 1);
              host.launch(4, 0, kernel("fill", 1, 1, word, 0, 0));
              host.gpus.setPeerAccess(0, 1, true);
              host.launch(5, 1, kernel("fill", 1, 1, host.zeros(0, 1), 0, 0));
              return 0;
            });
    assertFails(
        report, FindingKind.MISUSE, "cudaDeviceEnablePeerAccess(0, 0) on GPU 1", "main.cu:5");
  }

  @Test
  void freedMemoryMustNotBeUsedAfterOrMeanwhile() {
    for (String when : List.of("before", "meanwhile", "after")) {
      Report report =
          check(
              host -> {
                Allocation own = host.allocate(DEVICE, 0, 1);
                Work fill = kernel("fill", 1, 1, own.address(), 0, 0);
                Ticket first = host.submit(5, fill);
                Ticket free =
                    when.equals("meanwhile")
                        ? host.submit(6, new Work.Free(own, true))
                        : host.submit(6, new Work.Free(own, true), first);
                if (when.equals("after")) {
                  host.submit(7, fill, free);
                }
                return 0;
              });
      switch (when) {
        case "before" -> assertPasses(report, 1);
        case "meanwhile" -> assertFails(report, FindingKind.RACE, "main.cu:6");
        default -> assertFails(report, FindingKind.MISUSE, "use after free", "main.cu:6");
      }
    }
  }

  @Test
  void aHostThatPollsAKernelIsInconclusive() {
    Report report =
        check(
            host -> {
              long flag = host.shared(1);
              host.submit(5, kernel("raise", 1, 1, flag, 0, 0));
              return host.load(6, flag) - 1;
            });
    assertUndecided(report, "host and kernel communicate while the kernel runs");
  }

  @Test
  void pagesThatNoOpenWorkWritesAreReadWithFewFaults() {
    AtomicInteger faults = new AtomicInteger();
    Report report =
        check(
            host -> {
              int words = 1 << 16;
              long data = host.allocate(MANAGED, 0, words).address();
              host.await(host.submit(5, kernel("fill", words / 256, 256, data, 0, 1)));
              host.submit(6, kernel("add", 1, 1, host.zeros(0, 1), data, 0));
              int wrong = 0;
              for (int i = 0; i < words; i++) {
                wrong += host.load(7, data + 4L * i) == i + 1 ? 0 : 1;
              }
              faults.set(host.faults);
              return wrong;
            });
    assertPasses(report, 1);
    assertThat(faults.get()).isBetween(1, 4);
  }

  @Test
  void aConflictWithWorkLongPastIsStillFound() {
    Report report =
        check(
            host -> {
              long words = host.zeros(0, 2);
              Ticket last = host.submit(5, kernel("fill", 1, 1, words, 0, 0));
              for (int i = 0; i < 300; i++) {
                last = host.submit(6, upload(words + 4, i), last);
              }
              host.submit(7, upload(words, 1));
              return 0;
            });
    assertFails(report, FindingKind.RACE, "main.cu:5", "main.cu:7");
  }

  @Test
  void aSimulationGivesTheHostTheValuesOfOneExecution() {
    Set<Integer> seen = new HashSet<>();
    Report report =
        ScriptedHost.program(
                Options.DEFAULT,
                host -> {
                  long word = host.zeros(0, 1);
                  seen.add(
                      host.download(6, word, host.submit(5, kernel("swap", 3, 1, word, 0, 0))));
                  return 0;
                })
            .simulate(LongStream.range(0, 20).mapToObj(Schedule::hunting).iterator())
            .report();
    assertPasses(report, 20);
    assertThat(seen).isSubsetOf(0, 1, 2).hasSizeGreaterThan(1);
  }
}
