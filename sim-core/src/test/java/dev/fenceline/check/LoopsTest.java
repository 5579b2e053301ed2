package dev.fenceline.check;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.check.Verdicts.ONE_THREAD;
import static dev.fenceline.check.Verdicts.TWO_BLOCKS;
import static dev.fenceline.check.Verdicts.TWO_THREADS;
import static dev.fenceline.check.Verdicts.finds;
import static dev.fenceline.check.Verdicts.isUndecided;
import static dev.fenceline.check.Verdicts.onWords;
import static dev.fenceline.check.Verdicts.passes;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.GPU;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.kernel.Variable;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Which loops are waits, which run to their end, and which get a bound. */
class LoopsTest {
  private static final String CUT = "cut at the bound";
  private static final int FLAG = 0;
  private static final int DATA = 7;

  private static Variable zero(GpuThread t) {
    return t.variable(t.constant(Type.U32, 0));
  }

  /** Block 1 publishes data with a flag of 6, and block 0 reads the data after {@code wait}. */
  private static Kernel handOver(BiConsumer<GpuThread, Buffer> wait) {
    return onWords(
        (t, words) -> {
          if (t.blockIdx() == 0) {
            wait.accept(t, words);
            t.checkEquals(t.load(words.at(DATA)), 1, "the data came");
          } else if (t.threadIdx() == 0) {
            t.store(words.at(DATA), 1);
            t.store(words.at(FLAG), 6, RELEASE, GPU);
          }
        });
  }

  /** Runs a loop, and asserts that it went round at least six times. */
  private static void countTo(GpuThread t, Supplier<Value> end, Runnable body) {
    Variable i = zero(t);
    t.loopWhile(
        () -> i.get().lessThan(end.get()),
        () -> {
          body.run();
          i.set(i.get().plus(1));
        });
    t.check(i.get().atLeast(6), "it ran to its end");
  }

  @Test
  void aTripCountFixedBeforeTheLoopHasNoBound() {
    passes(
        TWO_BLOCKS,
        handOver(
            (t, words) -> {
              Value count = t.await(words.at(FLAG), ACQUIRE, GPU, seen -> seen.isNot(0));
              countTo(t, () -> count, () -> t.store(words.at(1), 1));
            }));
    passes(
        TWO_THREADS,
        onWords(
            (t, words) -> {
              Value count = t.shuffle(-1, t.load(words.at(0)).plus(6), 0);
              countTo(t, () -> count, () -> {});
            }));
    passes(
        ONE_THREAD,
        onWords(
            (t, words) -> {
              Value count = t.choose(2).plus(6);
              countTo(t, () -> count, () -> {});
            }));
  }

  @Test
  void aLoopThatReloadsAnUnchangingCountMayHoldWaits() {
    passes(
        TWO_BLOCKS,
        handOver(
            (t, words) ->
                countTo(
                    t,
                    () -> t.load(words.at(1)).plus(6),
                    () -> t.await(words.at(FLAG), ACQUIRE, GPU, seen -> seen.is(6)))));
  }

  @Test
  void aLoopThatNeverRereadsItsFlagIsCut() {
    isUndecided(
        TWO_BLOCKS,
        handOver(
            (t, words) -> {
              Value seen = t.load(words.at(FLAG), ACQUIRE, GPU);
              t.loopWhile(() -> seen.is(0), () -> t.store(words.at(1), 1));
            }),
        CUT);
  }

  @Test
  void aReadThatEndsALoopThroughABranchBoundsIt() {
    Function<Order, Kernel> doneFlag =
        order ->
            handOver(
                (t, words) -> {
                  Variable done = zero(t);
                  t.loopWhile(
                      () -> done.get().is(0),
                      () -> {
                        t.store(words.at(1), t.load(words.at(1)).plus(1));
                        t.when(t.load(words.at(FLAG), order, GPU).is(6), () -> done.set(1));
                      });
                });
    isUndecided(TWO_BLOCKS, doneFlag.apply(ACQUIRE), CUT);
    finds(TWO_BLOCKS, doneFlag.apply(RELAXED), RACE, ASSERTION);
  }

  @Test
  void aReadThatEndsALoopThroughMemoryBoundsItUnlessItIsAWait() {
    Function<Boolean, Kernel> broadcast =
        counts ->
            handOver(
                (t, words) ->
                    t.loopWhile(
                        () -> {
                          if (t.threadIdx() == 0) {
                            t.store(words.at(1), t.load(words.at(FLAG), ACQUIRE, GPU));
                          } else if (counts) {
                            t.store(words.at(2), t.load(words.at(2)).plus(1));
                          }
                          t.syncThreads();
                          Value seen = t.load(words.at(1));
                          t.syncThreads();
                          return seen.is(0);
                        },
                        () -> {}));
    isUndecided(
        TWO_BLOCKS.threads(2).timeout(Duration.ofSeconds(Long.getLong("fenceline.seconds", 60))),
        broadcast.apply(true),
        CUT);
    passes(TWO_BLOCKS.threads(2), broadcast.apply(false));
  }

  /** The second thread ends only because the first stores again. */
  @Test
  void aStoreThatEachTryRepeatsMayBeSeen() {
    Kernel kernel =
        onWords(
            (t, words) -> {
              if (t.blockIdx() == 0) {
                t.loopWhile(
                    () -> t.load(words.at(FLAG), ACQUIRE, GPU).is(0),
                    () -> t.store(words.at(1), 1, RELAXED, GPU));
              } else {
                for (int round = 0; round < 3; round++) {
                  t.await(words.at(1), RELAXED, GPU, seen -> seen.is(1));
                  t.store(words.at(1), 0, RELAXED, GPU);
                }
                t.store(words.at(FLAG), 1, RELEASE, GPU);
              }
            });
    assertThat(TWO_BLOCKS.timeout(Duration.ofSeconds(2)).check(kernel).verdict())
        .isEqualTo(Verdict.INCONCLUSIVE);
  }

  private static void isAPoll(Checker checker, BiConsumer<GpuThread, Buffer> relaxedWait) {
    finds(checker, handOver(relaxedWait), RACE, ASSERTION);
    passes(checker.assume("polls-acquire"), handOver(relaxedWait));
  }

  @Test
  void aLoopThatOnlyReloadsARegisterIsAWait() {
    isAPoll(
        TWO_BLOCKS,
        (t, words) -> {
          Variable seen = zero(t);
          t.loopWhile(() -> seen.get().is(0), () -> seen.set(t.load(words.at(FLAG), RELAXED, GPU)));
        });
  }

  @Test
  void aLoopThatTakesSamplesIsNoWait() {
    finds(
        TWO_BLOCKS.assume("polls-acquire"),
        handOver(
            (t, words) -> {
              Variable seen = zero(t);
              Variable samples = zero(t);
              t.loopWhile(
                  () -> samples.get().lessThan(2),
                  () -> {
                    seen.set(seen.get().plus(t.load(words.at(FLAG), RELAXED, GPU)));
                    samples.set(samples.get().plus(1));
                  });
            }),
        RACE,
        ASSERTION);
  }

  @Test
  void anAwaitAtTheTopOfALoopIsAWait() {
    isAPoll(
        TWO_BLOCKS,
        (t, words) -> {
          Variable i = zero(t);
          t.loopWhile(
              () -> t.await(words.at(FLAG), RELAXED, GPU, seen -> seen.is(6)).greaterThan(i.get()),
              () -> i.set(i.get().plus(3)));
        });
  }

  @Test
  void aCountOfTriesMattersOnlyIfItIsUsed() {
    Function<Boolean, Kernel> counting =
        used ->
            handOver(
                (t, words) -> {
                  Variable tries = zero(t);
                  t.loopWhile(
                      () -> t.load(words.at(FLAG), ACQUIRE, GPU).is(0),
                      () -> tries.set(tries.get().plus(1)));
                  t.store(words.at(1), tries.get());
                  if (used) {
                    t.check(t.load(words.at(1)).lessThan(5000), "few tries");
                  }
                });
    passes(TWO_BLOCKS, counting.apply(false));
    isUndecided(TWO_BLOCKS, counting.apply(true), "number of tries");
  }

  @Test
  void aCasThatChangesNothingIsAPoll() {
    BiConsumer<GpuThread, Buffer> poll =
        (t, words) -> t.await(() -> t.cas(words.at(FLAG), 0, 0, ACQUIRE, GPU), seen -> seen.is(6));
    passes(TWO_BLOCKS, handOver(poll));
    finds(TWO_BLOCKS, onWords(poll), HANG);
  }

  /** The load can only come once the poll has ended, and so races with a failed try alone. */
  @Test
  void theWriteOfAFailedCasPollStillRaces() {
    finds(
        TWO_BLOCKS,
        onWords(
            (t, words) -> {
              if (t.blockIdx() == 0) {
                t.await(() -> t.cas(words.at(FLAG), 0, 0, RELAXED, GPU), seen -> seen.is(6));
                t.store(words.at(1), 1, RELAXED, GPU);
              } else {
                t.store(words.at(FLAG), 6, RELAXED, GPU);
                t.await(words.at(1), RELAXED, GPU, seen -> seen.is(1));
                t.load(words.at(FLAG));
              }
            }),
        RACE);
  }

  @Test
  void oneLaneMayPollForItsWarp() {
    passes(
        TWO_BLOCKS.threads(2),
        handOver(
            (t, words) -> {
              Variable seen = zero(t);
              t.loopWhile(
                  () -> seen.get().is(0),
                  () ->
                      seen.set(
                          t.shuffle(
                              -1,
                              t.threadIdx() == 0
                                  ? t.load(words.at(FLAG), ACQUIRE, GPU)
                                  : t.constant(Type.U32, 0),
                              0)));
              t.syncThreads();
            }));
  }

  /** Each lane of block 0 polls a flag of its own, and block 1 sets the first {@code set}. */
  private static Kernel votingOn(int set, Order order) {
    return onWords(
        (t, words) -> {
          int lane = t.threadIdx();
          if (t.blockIdx() == 0) {
            Variable seen = zero(t);
            t.loopWhile(
                () -> t.voteAny(-1, seen.get().is(0)),
                () -> seen.set(t.load(words.at(lane), order, GPU)));
            t.load(words.at(2 + lane));
          } else if (lane < set) {
            t.store(words.at(2 + lane), 1);
            t.store(words.at(lane), 1, RELEASE, GPU);
          }
        });
  }

  @Test
  void lanesWhoseFlagsComeAtDifferentTimesStayInStep() {
    Checker warps = TWO_BLOCKS.threads(2);
    passes(warps, votingOn(2, ACQUIRE));
    finds(warps, votingOn(1, ACQUIRE), HANG);
    finds(warps, votingOn(2, RELAXED), RACE);
    passes(warps.assume("polls-acquire"), votingOn(2, RELAXED));
  }

  @Test
  void lanesThatVoteFromLoopsOfDifferentShapesAreNoHang() {
    passes(
        TWO_BLOCKS.threads(2),
        handOver(
            (t, words) -> {
              Supplier<Value> vote = () -> t.ballot(-1, t.load(words.at(FLAG), ACQUIRE, GPU).is(6));
              if (t.threadIdx() == 0) {
                t.await(vote, votes -> votes.is(3));
              } else {
                t.when(vote.get().isNot(3), () -> t.await(vote, votes -> votes.is(3)));
              }
            }));
  }
}
