package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.MUL;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A random kernel whose blocks meet at unordered atomics: its shape, and the steps that all kinds
 * of them take. Each is written correctly but for a slip now and then.
 */
abstract class AtomicsKernel {
  /** Whether the blocks are one launch, or each is a launch of its own. */
  enum Spread {
    NONE,
    GPUS,
    STREAMS
  }

  static final int DATA = 0;
  static final int SYNC = 1;
  static final int SHARED = 2;
  static final int WORDS = 20;

  // In DATA: some words for all, one for each block, one for each ticket, and some for asides.
  static final int COMMON = 0;
  static final int OWN = 3;
  static final int TILES = 7;
  static final int ASIDE = 16;

  // In SYNC.
  static final Operand COUNTER = at(SYNC, 0);
  static final Operand FLAG = at(SYNC, 1);
  static final Operand LOCK = at(SYNC, 2);
  static final Operand SECOND_LOCK = at(SYNC, 3);
  static final int DONE = 4;
  static final Operand SPARE = at(SYNC, 16);
  static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.SYS);

  final Random random;
  final KernelScript s = new KernelScript();

  /** Set by the first instruction, which differs from stream to stream. */
  final Operand.Register stream = s.register();

  // A story may change these before it writes any code.
  int blocks;
  int threads;
  int slots;
  int launches;
  Spread spread;

  /** Whether every thread takes part, and not just the leader of each block. */
  boolean all;

  /** Whether the words of SYNC have been seen to count arrivals, and the digest arrives too. */
  boolean countsArrivals;

  private final double slips;
  private final boolean isTooNarrow;
  int leader;

  AtomicsKernel(Random random) {
    this.random = random;
    slips = pick(0.0, 0.0, 0.03, 0.06, 0.12, 0.2);
    isTooNarrow = rareSlip();
    int count = pick(1, 2, 2, 2, 2, 2, 2, 3);
    shape(count, count == 1 ? pick(2, 2, 3) : pick(1, 2, count == 2 ? 2 : 1));
    s.set(stream, number(0));
  }

  final void shape(int blockCount, int threadCount) {
    blocks = blockCount;
    threads = threadCount;
    all = blocks == 1;
    leader = pick(0, 0, threads - 1);
    slots = blocks > 1 && random.nextInt(5) == 0 ? blocks - 1 : 0;
    launches = blocks * threads == 2 && random.nextInt(12) == 0 ? 2 : 1;
    boolean apart = blocks > 1 && slots == 0 && random.nextInt(6) == 0;
    spread = apart ? pick(Spread.GPUS, Spread.GPUS, Spread.STREAMS) : Spread.NONE;
  }

  /** Now and then, a little of another story, done with some value. */
  void aside(Operand value) {
    Operand word = at(DATA, ASIDE);
    switch (random.nextInt(parties() == 2 ? 24 : 12)) {
      case 0 -> s.atomic(pick(ADD, MAX), at(DATA, ASIDE + 1), value, RELAXED);
      case 1 -> fence();
      case 2 -> s.when(s.op(EQ, value, pick(0, 1)), () -> s.store(word, number(1), Mode.WEAK));
      case 12 -> {
        acquire(mode -> s.repeat(() -> s.swap(SECOND_LOCK, number(0), number(1), mode)));
        s.store(word, s.op(ADD, s.load(word, Mode.WEAK), value), Mode.WEAK);
        release(mode -> s.store(SECOND_LOCK, number(0), mode));
      }
      case 13 -> {
        Operand slot = s.op(AND, s.atomic(ADD, SPARE, number(1), RELAXED), 3);
        s.store(s.at(DATA, ASIDE, slot), value, Mode.WEAK);
      }
      case 14 ->
          s.when(
              s.op(EQ, s.atomic(ADD, SPARE, number(1), RELAXED), pick(0, 1)),
              () -> s.store(word, value, Mode.WEAK));
      case 15 ->
          s.repeat(
              () -> {
                Operand old = s.load(word, RELAXED);
                return s.op(Operator.NE, s.swap(word, old, s.op(ADD, old, value), RELAXED), old);
              });
      default -> {}
    }
  }

  /** An atomic on the counter that releases, and may acquire. */
  Operand arrive(Operator operator, Operand operand, boolean acquires) {
    Operand value = operator == Operator.INC ? number(blocks - 1) : operand;
    if (random.nextBoolean()) {
      Order order =
          slip()
              ? pick(Order.RELAXED, Order.RELEASE, Order.ACQUIRE)
              : acquires ? Order.ACQ_REL : Order.RELEASE;
      return s.atomic(operator, COUNTER, value, Mode.of(order, scope()));
    }
    fence();
    Operand old = s.atomic(operator, COUNTER, value, Mode.of(Order.RELAXED, scope()));
    if (acquires) {
      fence();
    }
    return old;
  }

  void await(Operand word, UnaryOperator<Operand> ends) {
    if (random.nextInt(8) == 0) {
      retryCounting(polling(word, ends));
      return;
    }
    boolean looksAgain = random.nextInt(6) == 0;
    acquire(
        mode ->
            s.repeat(
                () -> {
                  Operand fails = polling(word, ends).apply(mode);
                  if (looksAgain) {
                    s.when(
                        fails,
                        () -> s.repeat(() -> s.op(EQ, ends.apply(s.load(word, RELAXED)), 0)));
                  }
                  return looksAgain && slip() ? number(0) : fails;
                }));
  }

  /** A try that gives whether it has failed. It may read by an atomic that changes nothing. */
  Function<Mode, Operand> polling(Operand word, UnaryOperator<Operand> ends) {
    return mode -> {
      Operand same = number(pick(0, 1, 9));
      Operand seen =
          switch (random.nextInt(24)) {
            case 0 -> s.atomic(ADD, word, number(0), mode);
            case 1 -> s.swap(word, same, same, mode);
            default -> s.load(word, mode);
          };
      return s.op(EQ, ends.apply(seen), 0);
    };
  }

  /** After some tries one party may give up, and the others try on or trap. */
  void retryCounting(Function<Mode, Operand> attempt) {
    Operand.Register tries = s.register();
    Operand.Register fails = s.register();
    s.set(tries, number(0));
    acquire(
        mode ->
            s.repeat(
                () -> {
                  s.set(fails, s.op(Operator.NE, attempt.apply(mode), 0));
                  s.set(tries, s.op(ADD, tries, 1));
                  int limit = pick(2, 1 << 20);
                  s.when(
                      s.op(AND, fails, s.op(Operator.GT, tries, limit)),
                      () -> {
                        s.set(fails, s.op(Operator.NE, me(), pick(1, 9)));
                        if (limit > 2) {
                          s.when(
                              fails,
                              () ->
                                  s.add(new Instruction.Trap(FindingKind.ASSERTION, "a watchdog")));
                        }
                      });
                  return fails;
                }));
  }

  /**
   * The leader tries for its block, which hears of each try by a vote, a shuffle or shared memory.
   */
  void retryTogether(Function<Mode, Operand> attempt) {
    Operand.Register fails = s.register();
    int kind = random.nextInt(5);
    Operand lanes = number((1 << threads) - 1);
    Operand stays = random.nextInt(4) == 0 ? s.op(Operator.NE, block(), pick(1, 9)) : null;
    acquire(
        mode ->
            s.repeat(
                () -> {
                  s.set(fails, number(0));
                  asParty(() -> s.set(fails, s.op(Operator.NE, attempt.apply(mode), 0)));
                  Operand again =
                      switch (kind) {
                        case 0 -> s.exchange(Exchange.Kind.ANY, lanes, fails, number(0));
                        case 1 ->
                            s.op(
                                EQ,
                                s.exchange(Exchange.Kind.ALL, lanes, s.op(EQ, fails, 0), number(0)),
                                0);
                        case 2 ->
                            s.exchange(
                                Exchange.Kind.SHUFFLE, lanes, fails, number(slip() ? 0 : leader));
                        case 3 -> {
                          Operand sum =
                              s.exchange(Exchange.Kind.SUM, number(threads), fails, number(0));
                          sync();
                          yield sum;
                        }
                        default -> {
                          asParty(() -> s.store(at(SHARED, 3), fails, Mode.WEAK));
                          sync();
                          Operand told = s.load(at(SHARED, 3), Mode.WEAK);
                          sync();
                          yield told;
                        }
                      };
                  s.set(fails, again);
                  if (stays != null) {
                    s.when(
                        fails,
                        () -> s.set(fails, s.exchange(Exchange.Kind.ANY, lanes, stays, number(0))));
                  }
                  return fails;
                }));
    sync();
  }

  void acquire(Consumer<Mode> read) {
    boolean fenced = random.nextBoolean();
    read.accept(Mode.of(fenced || slip() ? Order.RELAXED : Order.ACQUIRE, scope()));
    if (fenced) {
      fence();
    }
  }

  void release(Consumer<Mode> write) {
    boolean fenced = random.nextBoolean();
    if (fenced) {
      fence();
    }
    write.accept(Mode.of(fenced || slip() ? Order.RELAXED : Order.RELEASE, scope()));
  }

  void fence() {
    if (!slip()) {
      s.add(new Fence(pick(Order.ACQ_REL, Order.ACQ_REL, Order.SC), scope()));
    }
  }

  void sync() {
    if (threads > 1 && !slip()) {
      s.add(Barrier.of(0, threads, true));
    }
  }

  void asParty(Runnable body) {
    if (all || threads == 1) {
      body.run();
    } else {
      s.when(s.op(EQ, THREAD, leader), body);
    }
  }

  int parties() {
    return all ? blocks * threads : blocks;
  }

  /** The index that tells the blocks apart. */
  Operand block() {
    return switch (spread) {
      case NONE -> KernelScript.BLOCK;
      case GPUS -> Operand.Special.GPU_INDEX;
      case STREAMS -> stream;
    };
  }

  Operand me() {
    return all ? s.op(ADD, s.op(MUL, block(), threads), THREAD) : block();
  }

  Operand neighbour() {
    return s.op(Operator.REM, s.op(ADD, me(), 1), parties());
  }

  Scope scope() {
    boolean narrow = isTooNarrow || rareSlip() || (blocks == 1 && random.nextBoolean());
    if (spread == Spread.GPUS) {
      return narrow ? Scope.GPU : Scope.SYS;
    }
    return narrow ? Scope.CTA : Scope.GPU;
  }

  final boolean slip() {
    return random.nextDouble() < slips;
  }

  final boolean rareSlip() {
    return random.nextDouble() < slips / 2;
  }

  @SafeVarargs
  final <T> T pick(T... options) {
    return options[random.nextInt(options.length)];
  }
}
