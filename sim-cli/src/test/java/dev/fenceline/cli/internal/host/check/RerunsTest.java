package dev.fenceline.cli.internal.host.check;

import static dev.fenceline.cli.internal.host.check.ScriptedHost.check;
import static dev.fenceline.cli.internal.host.check.ScriptedHost.kernel;
import static dev.fenceline.cli.internal.host.check.ScriptedHost.line;
import static dev.fenceline.cli.internal.host.check.Verdicts.assertFails;
import static dev.fenceline.cli.internal.host.check.Verdicts.assertPasses;
import static dev.fenceline.cli.internal.host.check.Verdicts.assertUndecided;
import static dev.fenceline.cli.internal.host.work.Allocation.Kind.PINNED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;

/** Which answers the host is run again for, and what one run may take over from another. */
class RerunsTest {
  @Test
  void aValueThatVariesAfterAPollIsTriedToo() {
    Report report =
        check(
            host -> {
              long word = host.zeros(0, 1);
              host.poll(5, host.submit(4, kernel("fill", 1, 1, word, 0, 0)));
              return host.download(7, word, host.submit(6, kernel("swap", 2, 1, word, 0, 0))) / 2;
            });
    assertThat(report.verdict()).as(report.text()).isEqualTo(Verdict.PASS);
  }

  @Test
  void aQueryThatOnlyALongWaitLeadsToHasBothAnswers() {
    Report report =
        check(
            host -> {
              long word = host.zeros(0, 1);
              Work fill = kernel("fill", 1, 1, word, 0, 0);
              Ticket first = host.submit(4, fill);
              if (!host.query(5, first)) {
                host.poll(6, first);
                host.query(8, host.submit(7, fill));
                host.submit(9, fill);
              }
              return 0;
            });
    assertFails(report, FindingKind.RACE, "the query at main.cu:8 says not ready");
  }

  @Test
  void aFewQueriesOfWorkThatCannotEndYetAreNoHang() {
    for (boolean givesUp : new boolean[] {true, false}) {
      Report report =
          check(
              host -> {
                long flag = host.shared(1);
                Ticket waiter = host.launch(4, 0, kernel("await", 1, 1, flag, 0, 0));
                for (int tries = 0; !givesUp || tries < 3; tries++) {
                  if (host.query(5, waiter)) {
                    return 1;
                  }
                }
                host.launch(6, 1, kernel("raise", 1, 1, flag, 0, 0));
                return 0;
              });
      if (givesUp) {
        assertPasses(report, 1);
      } else {
        assertFails(report, FindingKind.HANG, "may block in cudaStreamQuery at main.cu:5");
      }
    }
  }

  @Test
  void onlyTheLaunchThatAValueComesFromIsSplit() {
    Report report =
        check(
            host -> {
              long word = host.zeros(0, 1);
              long copies = host.zeros(0, 8192);
              long unread = host.zeros(0, 1);
              Ticket last = host.submit(4, kernel("swap", 3, 1, word, 0, 0));
              last = host.submit(5, kernel("spread", 32, 256, copies, word, 0), last);
              last = host.submit(6, kernel("sumFloats", 40, 128, unread, 0, 0), last);
              return host.download(7, copies, last) / 3;
            });
    assertPasses(report, 4);
  }

  @Test
  void aLaunchThatWasOnlySampledIsCheckedInTheNextRun() {
    Report report =
        check(
            host -> {
              long word = host.zeros(0, 1);
              long slots = host.zeros(0, 32);
              host.download(5, word, host.submit(4, kernel("swap", 2, 1, word, 0, 0)));
              Ticket elected = host.submit(6, kernel("elected", 1, 32, slots, 0, 0));
              return host.download(7, slots + 4 * 7, elected);
            });
    assertFails(report, FindingKind.ASSERTION, "status 1");
  }

  @Test
  void whatWasReadBackBesideAWaitingKernelMayHaveBeenOtherwise() {
    Report report =
        check(
            host -> {
              long words = host.shared(3);
              host.launch(4, 0, kernel("drawAndAwait", 1, 1, words, words + 4, 0));
              Ticket draw = host.launch(5, 1, kernel("draw", 1, 1, words, words + 8, 0));
              int ticket = host.download(6, words + 8, draw);
              host.launch(7, 1, kernel("raise", 1, 1, words + 4, 0, 0));
              return ticket;
            });
    assertUndecided(report, "what the host has read back may depend on");
  }

  @Test
  void anAcceptedFindingOfTheHostHidesNoOther() {
    Options accepting =
        Options.DEFAULT
            .withoutFollowUps()
            .withAcceptance((kind, sites) -> !sites.contains(line(9)));
    assertPasses(checkAfterFill(accepting, host -> 3), 1);
    assertUndecided(checkAfterFill(accepting, host -> ScriptedHost.CRASH), "crashes with SIGSEGV");
    assertUndecided(
        checkAfterFill(
            accepting,
            host -> {
              throw host.gpus.misuse("a second free", line(8));
            }),
        "past the accepted misuse at main.cu:8");
    assertFails(
        checkAfterFill(
            accepting,
            host -> {
              throw host.gpus.misuse("a second free", line(9));
            }),
        FindingKind.MISUSE,
        "main.cu:9");
    assertUndecided(
        checkAfterFill(
            accepting,
            host -> {
              long word = host.allocate(PINNED, 0, 1).address();
              host.submit(6, kernel("fill", 1, 1, word, 0, 1));
              return host.load(7, word) - 1;
            }),
        "at main.cu:7 in an accepted race");
  }

  private static Report checkAfterFill(Options options, ToIntFunction<ScriptedHost> rest) {
    return ScriptedHost.program(
            options,
            host -> {
              host.submit(4, kernel("fill", 1, 1, host.zeros(0, 1), 0, 0));
              return rest.applyAsInt(host);
            })
        .check()
        .report();
  }
}
