package dev.fenceline.check;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.check.Verdicts.ONE_THREAD;
import static dev.fenceline.check.Verdicts.TWO_BLOCKS;
import static dev.fenceline.check.Verdicts.TWO_GPUS;
import static dev.fenceline.check.Verdicts.TWO_THREADS;
import static dev.fenceline.check.Verdicts.finds;
import static dev.fenceline.check.Verdicts.onWords;
import static dev.fenceline.check.Verdicts.passes;
import static dev.fenceline.kernel.GpuThread.ALL_LANES;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Order.SC;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Agent;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.kernel.Variable;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** Each way to order accesses passes, beside a twin without it that fails. */
class KernelOrderingTest {
  /** The first thread of the machine writes a word, and the last reads it. */
  private static Kernel handOver(
      BiConsumer<GpuThread, Address> publish, BiConsumer<GpuThread, Address> receive) {
    return onWords(
        (t, words) -> {
          Buffer shared = words.on(0);
          if (t.rank() + t.blockIdx() + t.threadIdx() == 0) {
            t.store(shared.at(0), 42);
            publish.accept(t, shared.at(1));
          } else {
            receive.accept(t, shared.at(1));
            t.checkEquals(t.load(shared.at(0)), 42, "the data");
          }
        });
  }

  private static Kernel byFlag(Order put, Order wait, Scope scope) {
    return handOver(
        (t, flag) -> t.store(flag, 1, put, scope),
        (t, flag) ->
            t.checkEquals(
                t.await(flag, wait, scope, seen -> seen.isNot(0)), 1, "what ended the wait"));
  }

  private static Kernel byMeeting(Consumer<GpuThread> meet) {
    return handOver((t, flag) -> meet.accept(t), (t, flag) -> meet.accept(t));
  }

  @Test
  void ordersAndScopes() {
    passes(TWO_GPUS, byFlag(RELEASE, ACQUIRE, SYS));
    passes(TWO_GPUS, byFlag(SC, SC, SYS));
    passes(TWO_BLOCKS, byFlag(RELEASE, ACQUIRE, GPU));
    finds(TWO_GPUS, byFlag(RELEASE, ACQUIRE, GPU), RACE, ASSERTION);
    finds(TWO_GPUS, byFlag(RELAXED, ACQUIRE, SYS), RACE, ASSERTION);
    finds(TWO_GPUS, byFlag(RELEASE, RELAXED, SYS), RACE, ASSERTION);
    passes(TWO_GPUS.model(MemoryModel.SC), byFlag(RELAXED, RELAXED, SYS));
  }

  @Test
  void fences() {
    passes(
        TWO_GPUS,
        handOver(
            (t, flag) -> {
              t.fence(RELEASE, SYS);
              t.red(AtomicOp.ADD, flag, 1, RELAXED, SYS);
            },
            (t, flag) -> {
              t.await(flag, RELAXED, SYS, seen -> seen.is(1));
              t.fence(ACQUIRE, SYS);
            }));
  }

  @Test
  void sequentiallyConsistentAccessesKeepBothOutOfACriticalSection() {
    BiFunction<Order, Order, Kernel> dekker =
        (put, get) ->
            onWords(
                (t, words) -> {
                  t.store(words.at(t.blockIdx()), 1, put, GPU);
                  t.when(
                      t.load(words.at(1 - t.blockIdx()), get, GPU).is(0),
                      () -> t.store(words.at(2), 1));
                });
    passes(TWO_BLOCKS, dekker.apply(SC, SC));
    finds(TWO_BLOCKS, dekker.apply(RELEASE, ACQUIRE), RACE);
  }

  @Test
  void barriers() {
    finds(TWO_THREADS, byMeeting(t -> {}), RACE, ASSERTION);
    passes(TWO_THREADS, byMeeting(GpuThread::syncThreads));
    passes(TWO_THREADS, byMeeting(t -> t.syncWarp(ALL_LANES)));
    finds(TWO_THREADS, byMeeting(t -> t.syncWarp(1 << t.threadIdx())), RACE, ASSERTION);
    passes(
        TWO_THREADS,
        handOver((t, flag) -> t.barrierArrive(3, 2), (t, flag) -> t.barrierSync(3, 2)));
    finds(
        TWO_THREADS,
        handOver((t, flag) -> t.barrierSync(3, 2), (t, flag) -> t.barrierArrive(3, 2)),
        RACE,
        ASSERTION);
    finds(TWO_THREADS, byMeeting(t -> t.barrierSync(t.threadIdx(), 2)), HANG);
    finds(TWO_BLOCKS, byMeeting(GpuThread::syncThreads), RACE, ASSERTION);
  }

  @Test
  void clusterBarrier() {
    IntFunction<Kernel> inClustersOf =
        size ->
            host -> {
              Buffer words = host.buffer("words", Type.U32, 2);
              host.launch(
                      "test",
                      t -> {
                        t.store(words.at(t.blockIdx()), 1);
                        t.syncCluster();
                        t.load(words.at(1 - t.blockIdx()));
                      })
                  .clusterSize(size);
            };
    passes(TWO_BLOCKS, inClustersOf.apply(2));
    finds(TWO_BLOCKS, inClustersOf.apply(1), RACE);
  }

  @Test
  void votesAndShufflesPassValuesButOrderNoMemory() {
    passes(
        ONE_THREAD.threads(34),
        onWords(
            (t, words) -> {
              if (t.threadIdx() >= 32) {
                Value id = t.constant(Type.U32, t.threadIdx());
                t.check(t.voteAny(ALL_LANES, id.is(33)), "any");
                t.check(t.voteAll(ALL_LANES, id.is(33)).not(), "not all");
                t.check(t.voteAll(ALL_LANES, id.atLeast(32)), "all");
                t.checkEquals(t.ballot(ALL_LANES, id.is(33)), 0b10, "ballot");
                t.checkEquals(t.shuffle(0b11, id, 1), 33, "shuffle");
              }
            }));
    finds(
        TWO_THREADS,
        byMeeting(t -> t.shuffle(ALL_LANES, t.constant(Type.U32, 0), 0)),
        RACE,
        ASSERTION);
  }

  @Test
  void anAwaitMayHoldAVote() {
    passes(
        ONE_THREAD.threads(3),
        onWords(
            (t, words) -> {
              if (t.threadIdx() == 2) {
                t.store(words.at(0), 1, RELAXED, GPU);
                t.store(words.at(1), 1, RELAXED, GPU);
              } else {
                Value seen =
                    t.await(
                        words.at(t.threadIdx()), RELAXED, GPU, flag -> t.voteAll(0b11, flag.is(1)));
                t.checkEquals(seen, 1, "this lane's flag");
              }
            }));
  }

  @Test
  void aVectorTearsUnlessItIsOneAccess() {
    Function<Boolean, Kernel> packet =
        asOneWord ->
            onWords(
                (t, words) -> {
                  Address whole = words.at(0).as(Type.U64);
                  if (t.blockIdx() == 0 && asOneWord) {
                    t.store(whole, 0x1_0000_002AL, RELAXED, SYS);
                  } else if (t.blockIdx() == 0) {
                    t.storeVector(
                        words.at(0),
                        List.of(t.constant(Type.U32, 42), t.constant(Type.U32, 1)),
                        RELAXED,
                        SYS);
                  } else if (asOneWord) {
                    t.checkEquals(
                        t.await(whole, RELAXED, SYS, seen -> seen.shiftRight(32).is(1))
                            .to(Type.U32),
                        42,
                        "data");
                  } else {
                    List<Value> seen =
                        t.await(
                            () -> t.loadVector(words.at(0), 2, RELAXED, SYS),
                            both -> both.get(1).is(1));
                    t.checkEquals(seen.get(0), 42, "data");
                  }
                });
    passes(TWO_BLOCKS, packet.apply(true));
    finds(TWO_BLOCKS, packet.apply(false), ASSERTION);
  }

  @Test
  void spinLocks() {
    BiFunction<Boolean, Order, Kernel> lock =
        (byCas, order) ->
            onWords(
                (t, words) -> {
                  t.await(
                      () ->
                          byCas
                              ? t.cas(words.at(0), 0, 1, order, GPU)
                              : t.atom(AtomicOp.EXCH, words.at(0), 1, order, GPU),
                      old -> old.is(0));
                  t.store(words.at(1), t.load(words.at(1)).plus(1));
                  t.store(words.at(0), 0, RELEASE, GPU);
                });
    for (boolean byCas : List.of(true, false)) {
      passes(TWO_BLOCKS, lock.apply(byCas, ACQUIRE));
      finds(TWO_BLOCKS, lock.apply(byCas, RELAXED), RACE);
    }
  }

  @Test
  void aWaitThatNobodyEndsHangs() {
    finds(
        ONE_THREAD,
        onWords((t, words) -> t.await(words.at(0), ACQUIRE, GPU, seen -> seen.is(1))),
        HANG);
  }

  @Test
  void agents() {
    Function<Boolean, Kernel> copy =
        joins ->
            onWords(
                (t, words) -> {
                  t.store(words.at(0), 40);
                  Value two = t.load(words.at(2)).plus(2);
                  Agent agent = t.async(a -> a.store(words.at(1), a.load(words.at(0)).plus(two)));
                  if (joins) {
                    t.join(agent);
                  }
                  t.checkEquals(t.load(words.at(1)), 42, "the copy");
                });
    passes(ONE_THREAD, copy.apply(true));
    finds(ONE_THREAD, copy.apply(false), RACE, ASSERTION);
  }

  @Test
  void aRelaxedAgentFollowsNoneOfItsIssuersAccesses() {
    finds(
        ONE_THREAD,
        onWords(
            (t, words) -> {
              t.store(words.at(0), 42);
              t.asyncRelaxed(a -> a.checkEquals(a.load(words.at(0)), 42, "the issuer's store"));
            }),
        RACE,
        ASSERTION);
  }

  @Test
  void anAgentCanWaitForAnEarlierOne() {
    passes(
        ONE_THREAD,
        onWords(
            (t, words) -> {
              Agent put = t.async(a -> a.store(words.at(0), 42));
              t.async(
                  a -> {
                    a.join(put);
                    a.store(words.at(1), 1, RELEASE, SYS);
                  });
              t.await(words.at(1), ACQUIRE, SYS, seen -> seen.is(1));
              t.checkEquals(t.load(words.at(0)), 42, "the payload came before the signal");
            }));
  }

  @Test
  void proxiesAndAliasesNeedTheirFences() {
    BiFunction<Boolean, Consumer<GpuThread>, Kernel> readBack =
        (byAlias, fence) ->
            host -> {
              Buffer word = host.buffer("word", Type.U32, 1);
              Address other =
                  byAlias ? host.alias("again", word).at(0) : word.at(0).via(Proxy.TEXTURE);
              host.launch(
                  "test",
                  t -> {
                    t.store(word.at(0), 1);
                    fence.accept(t);
                    t.checkEquals(t.load(other), 1, "its own store");
                  });
            };
    passes(TWO_GPUS, readBack.apply(true, GpuThread::aliasFence));
    passes(ONE_THREAD, readBack.apply(false, t -> t.proxyFence(Proxy.TEXTURE)));
    finds(ONE_THREAD, readBack.apply(true, t -> t.fence(SC, SYS)), RACE, ASSERTION);
    finds(ONE_THREAD, readBack.apply(false, t -> t.proxyFence(Proxy.SURFACE)), RACE, ASSERTION);
  }

  @Test
  void everyBlockHasItsOwnSharedMemory() {
    Kernel scratch =
        host -> {
          Buffer cell = host.sharedBuffer("cell", Type.U32, 1);
          host.launch("test", t -> t.store(cell.at(0), t.blockIdx()));
        };
    passes(TWO_BLOCKS.gpus(2), scratch);
    finds(TWO_THREADS, scratch, RACE);
  }

  @Test
  void launchesRepeatInStreamOrder() {
    IntFunction<Kernel> lastOnStream =
        stream ->
            host -> {
              Buffer total = host.buffer("total", Type.U32, 1);
              host
                  .launchAfter(
                      "read",
                      t -> t.checkEquals(t.load(total.at(0)), 100 * t.rank() + 6, "1 + 2 + 3"))
                  .stream(stream);
              host.launch("add", t -> t.store(total.at(0), t.load(total.at(0)).plus(t.round())));
              host.launchBefore("seed", t -> t.store(total.at(0), 100)).ranks(1);
            };
    passes(TWO_GPUS.repeat(3), lastOnStream.apply(0));
    finds(TWO_GPUS.repeat(3), lastOnStream.apply(1), RACE, ASSERTION);
  }

  @Test
  void aLoopOnAContestedReadIsBounded() {
    Kernel countsPolls =
        onWords(
            (t, words) -> {
              if (t.blockIdx() == 0) {
                t.store(words.at(0), 1, RELAXED, GPU);
              } else {
                Variable polls = t.variable(t.constant(Type.U32, 0));
                t.loopWhile(
                    () -> t.load(words.at(0), RELAXED, GPU).is(0),
                    () -> {
                      polls.set(polls.get().plus(1));
                      t.store(words.at(1), polls.get());
                    });
                t.check(polls.get().lessThan(6), "few polls");
              }
            });
    assertThat(TWO_BLOCKS.bound(2).check(countsPolls).verdict()).isEqualTo(Verdict.INCONCLUSIVE);
    finds(TWO_BLOCKS.bound(8), countsPolls, ASSERTION);
  }
}
