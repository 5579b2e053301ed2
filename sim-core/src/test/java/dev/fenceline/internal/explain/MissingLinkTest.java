package dev.fenceline.internal.explain;

import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.ACQ_REL;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Order.WEAK;
import static dev.fenceline.kernel.Scope.CTA;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static dev.fenceline.kernel.Type.U64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Value;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class MissingLinkTest {
  private static void publish(GpuThread t, Stage s) {
    t.store(s.data(), 7);
    t.store(s.flag(0), 1, RELEASE, SYS);
  }

  private static void consume(GpuThread t, Stage s) {
    t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.atLeast(1));
    t.load(s.data());
  }

  /** The race on the data has these causes, and doing as they say removes it. */
  private static void assertMended(Program program, String... causes) {
    Diagnosis race = assertCauses(program, causes);
    Report after = Stage.check(Mender.mend(program, race), Options.ALL_FAILURES);
    assertThat(after.verdict())
        .as(race.missingLink() + "\n" + after.text())
        .isEqualTo(Verdict.PASS);
  }

  private static Diagnosis assertCauses(Program program, String... causes) {
    Diagnosis race = dataRace(program).orElseThrow();
    assertThat(race.links()).as(race.missingLink()).hasSize(causes.length);
    for (int at = 0; at < causes.length; at++) {
      Diagnosis.Link link = race.links().get(at);
      assertThat(link.problem() + " " + link.change())
          .containsSubsequence(causes[at].split(" \\.\\.\\. ", -1));
    }
    return race;
  }

  static Optional<Diagnosis> dataRace(Program program) {
    return Stage.check(program, Options.ALL_FAILURES).findings().stream()
        .filter(
            finding ->
                finding.kind() == FindingKind.RACE && !finding.message().contains("on flags"))
        .findFirst();
  }

  @Test
  void noRelease() {
    assertMended(
        Stage.pair(
            (t, s) -> {
              t.store(s.data(), 7);
              t.store(s.flag(0), 1, RELAXED, SYS);
            },
            MissingLinkTest::consume),
        "No release: GPU 0 block 0 thread 0 ... flags[0] on GPU 0 ... Make this store RELEASE, SYS.");
  }

  @Test
  void noAcquire() {
    assertMended(
        Stage.pair(
            MissingLinkTest::publish,
            (t, s) -> {
              t.await(s.flag(0), RELAXED, SYS, flag -> flag.atLeast(1));
              t.load(s.data());
            }),
        "No acquire: GPU 1 block 0 thread 0 ... Make this load ACQUIRE, SYS.");
  }

  @Test
  void narrowFence() {
    assertMended(
        Stage.pair(
            (t, s) -> {
              t.store(s.data(), 7);
              t.fence(ACQ_REL, GPU);
              t.store(s.flag(0), 1, RELAXED, SYS);
            },
            MissingLinkTest::consume),
        "Scope too narrow ... scope gpu but needs sys ... Make this fence ACQ_REL, SYS.");
  }

  @Test
  void narrowLoad() {
    assertMended(
        Stage.pair(
            MissingLinkTest::publish,
            (t, s) -> {
              t.await(s.flag(0), ACQUIRE, CTA, flag -> flag.atLeast(1));
              t.load(s.data());
            }),
        "scope cta but needs sys ... Make this load ACQUIRE, SYS.");
  }

  @Test
  void fencesOnTheWrongSide() {
    assertMended(
        Stage.pair(
            (t, s) -> {
              t.store(s.data(), 7);
              t.store(s.flag(0), 1, RELAXED, SYS);
              t.fence(ACQ_REL, SYS);
            },
            (t, s) -> {
              t.fence(ACQ_REL, SYS);
              t.await(s.flag(0), RELAXED, SYS, flag -> flag.atLeast(1));
              t.load(s.data());
            }),
        "No release ... too late",
        "No acquire ... too early");
  }

  @Test
  void releaseAndStoreInDifferentThreads() {
    assertMended(
        Stage.program(
            2,
            2,
            1,
            (t, s) -> {
              if (t.rank() == 0 && t.threadIdx() == 0) {
                t.store(s.data(), 7);
                t.fence(RELEASE, SYS);
              }
              t.syncThreads();
              if (t.rank() == 0 && t.threadIdx() == 1) {
                t.store(s.flag(0), 1, RELAXED, SYS);
              } else if (t.rank() == 1) {
                consume(t, s);
              }
            }),
        "No release ... run by GPU 0 block 0 thread 0 ... must be in one thread");
  }

  @Test
  void plainFlagBehindFences() {
    assertMended(
        Stage.pair(
            (t, s) -> {
              t.store(s.data(), 7);
              t.fence(RELEASE, SYS);
              t.store(s.flag(0), 1);
            },
            (t, s) -> {
              t.await(s.flag(0), WEAK, CTA, flag -> flag.atLeast(1));
              t.load(s.data());
            }),
        "Plain access ... Make this store RELAXED, SYS.",
        "Plain access ... Make this load ACQUIRE, SYS.");
  }

  @Test
  void raceOnThePolledFlagItself() {
    Program program =
        Stage.pair(
            (t, s) -> t.store(s.data(), 1),
            (t, s) -> t.await(s.data(), RELAXED, GPU, flag -> flag.is(1)));
    assertMended(
        program,
        "Plain access to a flag ... Make this store RELAXED, SYS.",
        "Scope too narrow ... Make this load RELAXED, SYS.");
  }

  @Test
  void narrowAtomicPassesTheSignalAlong() {
    assertMended(
        Stage.program(
            3,
            1,
            1,
            (t, s) -> {
              if (t.rank() == 0) {
                t.store(s.data(), 7);
                t.red(AtomicOp.ADD, s.flag(0), 1, RELEASE, SYS);
              } else if (t.rank() == 1) {
                t.await(s.flag(0), RELAXED, SYS, flag -> flag.atLeast(1));
                t.red(AtomicOp.ADD, s.flag(0), 1, RELAXED, GPU);
              } else {
                t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.atLeast(2));
                t.load(s.data());
              }
            }),
        "passes the signal along at scope gpu ... Make this red RELAXED, SYS.");
  }

  @Test
  void redCannotAcquire() {
    Diagnosis race =
        dataRace(
                Stage.pair(
                    MissingLinkTest::publish,
                    (t, s) -> {
                      t.red(AtomicOp.ADD, s.flag(0), 1, RELAXED, SYS);
                      t.fence(ACQUIRE, SYS);
                      t.load(s.data());
                    }))
            .orElseThrow();
    assertThat(race.missingLink())
        .contains("A red cannot acquire", "atom that is ACQUIRE, SYS", "No wait");
  }

  @Test
  void mixedSizes() {
    assertCauses(
        Stage.pair(
            MissingLinkTest::publish,
            (t, s) -> {
              t.await(s.flag(0).as(U64), ACQUIRE, SYS, flag -> flag.atLeast(1));
              t.load(s.data());
            }),
        "Mixed sizes ... Make this load 4 bytes wide");
  }

  @Test
  void noProxyFenceAtEitherEndAndNoAliasFence() {
    assertMended(
        Stage.pair(
            (t, s) -> {
              t.store(s.data().via(Proxy.SURFACE), 7);
              t.store(s.flag(0), 1, RELEASE, SYS);
            },
            (t, s) -> {
              t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.atLeast(1));
              t.load(s.alias().via(Proxy.TEXTURE));
            }),
        "Add t.proxyFence(SURFACE) after",
        "Add t.aliasFence() after",
        "Add t.proxyFence(TEXTURE) before");
  }

  @Test
  void proxyFenceInTheWrongBlock() {
    assertMended(
        Stage.pair(
            (t, s) -> {
              t.store(s.data(), 7);
              t.proxyFence(Proxy.CONSTANT);
              t.store(s.flag(0), 1, RELEASE, SYS);
            },
            (t, s) -> {
              t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.atLeast(1));
              t.load(s.data().via(Proxy.CONSTANT));
            }),
        "no fence in its block ... Add t.proxyFence(CONSTANT) before");
  }

  @Test
  void noBlockBarrierOnEitherSide() {
    assertMended(
        Stage.program(
            2,
            2,
            1,
            (t, s) -> {
              if (t.rank() == 0 && t.threadIdx() == 1) {
                t.store(s.data(), 7);
              }
              if (t.rank() == 0 && t.threadIdx() == 0) {
                t.store(s.flag(0), 1, RELEASE, SYS);
              }
              if (t.rank() == 1 && t.threadIdx() == 0) {
                t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.atLeast(1));
              }
              if (t.rank() == 1 && t.threadIdx() == 1) {
                t.load(s.data());
              }
            }),
        "No block barrier before the signal",
        "No block barrier after the wait");
  }

  @Test
  void waitThatASliceLeavesOutIsFoundInTheCode() {
    Program program =
        Stage.program(
            2,
            2,
            1,
            (t, s) -> {
              // Enough events that the race is explained from a slice.
              for (int i = 0; t.rank() == 0 && i < 2000; i++) {
                t.load(s.flag(7));
              }
              if (t.rank() == 0 && t.threadIdx() == 0) {
                publish(t, s);
              }
              if (t.rank() == 1 && t.threadIdx() == 0) {
                t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.atLeast(1));
              }
              if (t.rank() == 1 && t.threadIdx() == 1) {
                t.load(s.data());
              }
            });
    Diagnosis race =
        assertCauses(program, "No block barrier after the wait: GPU 1 block 0 thread 0");
    assertThat(race.trace().lanes()).hasSize(2);
  }

  @Test
  void noBlockBarrierBetweenAReadAndALaterWrite() {
    assertMended(
        Stage.program(
            1,
            2,
            1,
            (t, s) -> {
              t.load(s.data().plus(1 - t.threadIdx()));
              t.store(s.data().plus(t.threadIdx()), 7);
            }),
        "No block barrier: ... wait for the load");
  }

  @Test
  void eachBrokenHopOfARelayIsListed() {
    assertMended(
        Stage.program(
            3,
            1,
            1,
            (t, s) -> {
              if (t.rank() == 0) {
                publish(t, s);
              } else if (t.rank() == 1) {
                t.await(s.flag(0), ACQUIRE, GPU, flag -> flag.atLeast(1));
                t.store(s.flag(1), 1, RELAXED, SYS);
              } else {
                t.await(s.flag(1), RELAXED, SYS, flag -> flag.atLeast(1));
                t.load(s.data());
              }
            }),
        "Scope too narrow: GPU 1",
        "No release: GPU 1",
        "No acquire: GPU 2");
  }

  @Test
  void waitThatAnOldValueSatisfies() {
    assertCauses(
        Stage.pair(
            MissingLinkTest::publish,
            (t, s) -> {
              t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.atLeast(0));
              t.load(s.data());
            }),
        "The wait ends too early ... the initial value");
  }

  @Test
  void bufferReusedByALaterLaunch() {
    assertCauses(
        Stage.program(
            2,
            1,
            2,
            (t, s) -> {
              if (t.rank() == 0) {
                t.store(s.data(), t.round());
                t.store(s.flag(t.round()), 1, RELEASE, SYS);
              } else {
                t.await(s.flag(t.round()), ACQUIRE, SYS, flag -> flag.atLeast(1));
                t.load(s.data());
              }
            }),
        "reused with no acknowledgement ... a barrier across GPUs");
  }

  @Test
  void bufferReusedWithinALaunch() {
    assertCauses(
        Stage.pair(
            (t, s) -> {
              publish(t, s);
              t.store(s.data(), 8);
            },
            MissingLinkTest::consume),
        "reused with no acknowledgement ... signal back");
  }

  @Test
  void asynchronousWorkThatNobodyWaitsFor() {
    assertCauses(
        Stage.pair(
            (t, s) -> {
              t.async(agent -> agent.store(s.data(), 7));
              t.store(s.flag(0), 1, RELEASE, SYS);
            },
            MissingLinkTest::consume),
        "No wait for asynchronous work");
  }

  @Test
  void storeBuffering() {
    assertMended(
        Stage.program(
            2,
            1,
            1,
            (t, s) -> {
              t.store(s.flag(t.rank()), 1, RELEASE, SYS);
              Value other = t.load(s.flag(1 - t.rank()), ACQUIRE, SYS);
              t.when(other.is(0), () -> t.store(s.data(), t.rank()));
            }),
        "Store buffering ... Add t.fence(SC, SYS) before");
  }

  @Test
  void counterWaitThatIsOneShort() {
    Diagnosis race =
        assertCauses(
            Stage.program(
                2,
                1,
                1,
                (t, s) -> {
                  t.store(s.data().plus(t.rank()), 5);
                  t.red(AtomicOp.ADD, s.flag(0), 1, RELEASE, SYS);
                  t.await(s.flag(0), ACQUIRE, SYS, count -> count.atLeast(1));
                  t.load(s.data().plus(1 - t.rank()));
                }),
            "The wait ends too early");
    assertThat(race.trace().lanes().get(0).steps().get(1).text()).startsWith("red.add.release.sys");
  }

  @Test
  void waitForThisRoundIsNotBlamedForReuseInTheNext() {
    assertCauses(
        Stage.program(
            2,
            1,
            1,
            (t, s) -> {
              for (int round : List.of(1, 2)) {
                t.store(s.data().plus(1 - t.rank()), round);
                t.store(s.flag(1 - t.rank()), round, RELEASE, SYS);
                t.await(s.flag(t.rank()), ACQUIRE, SYS, flag -> flag.atLeast(round));
                t.load(s.data().plus(t.rank()));
              }
            }),
        "reused with no acknowledgement");
  }

  @Test
  void twoWritersOnOneLine() {
    assertCauses(
        Stage.program(1, 2, 1, (t, s) -> t.store(s.data(), t.threadIdx())), "from the same line");
  }

  @Test
  void nothingConnects() {
    assertCauses(
        Stage.pair((t, s) -> t.store(s.data(), 7), (t, s) -> t.load(s.data())),
        "Nothing connects the two");
  }
}
