package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.MUL;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import java.util.Random;

/** Spin locks, ticket locks and compare-and-swap loops, with sections that may wait. */
final class RandomLocks extends AtomicsKernel {
  RandomLocks(Random random) {
    super(random);
  }

  /** The kinds of lock from this one on have a ticket. */
  private static final int TICKET_LOCK = 5;

  /** A sum or a maximum by compare-and-swap. */
  void swapLoop() {
    all |= blocks == 2 && threads == 2 && random.nextInt(4) == 0;
    int kind = random.nextInt(4);
    int step = pick(1, 1, -1, 0);
    boolean resets = random.nextInt(3) == 0;
    Operand.Register seen = s.register();
    asParty(
        () -> {
          Operand mine = s.op(ADD, s.op(MUL, me(), step), 3);
          Mode mode = Mode.of(Order.RELAXED, scope());
          Mode swaps = Mode.of(pick(Order.RELAXED, Order.RELEASE), scope());
          s.set(
              seen,
              random.nextBoolean()
                  ? number(pick(0, 0, 3))
                  : s.load(COUNTER, slip() ? Mode.WEAK : mode));
          s.repeat(
              () -> {
                Operand.Register again = s.register();
                s.set(again, number(0));
                s.when(
                    kind == 0
                        ? s.op(slip() ? pick(Operator.NE, Operator.LE) : Operator.LT, seen, mine)
                        : number(1),
                    () -> {
                      Operand next =
                          kind == 0
                              ? mine
                              : s.op(slip() ? pick(MUL, Operator.SUB) : pick(ADD, MAX), seen, mine);
                      Operand old =
                          s.swap(COUNTER, seen, slip() ? s.op(MUL, next, 2) : next, swaps);
                      s.set(again, slip() ? number(0) : s.op(Operator.NE, old, seen));
                      s.set(seen, kind == 3 ? s.load(COUNTER, mode) : old);
                    });
                return again;
              });
          if (slip()) {
            s.store(s.at(DATA, OWN, me()), seen, Mode.WEAK);
          }
          if (resets) {
            long sum = 3L * parties() + (parties() - 1L) * parties() * step / 2;
            s.when(
                s.op(EQ, me(), pick(0, 1)),
                () -> {
                  await(COUNTER, total -> s.op(EQ, total, sum));
                  s.store(COUNTER, number(0), pick(Mode.WEAK, Mode.WEAK, RELAXED));
                });
          }
        });
  }

  /** A flag that is raised, and one that is waited for, each before, in or after a section. */
  void lockAndSignal() {
    all |= blocks == 2 && threads == 2 && random.nextInt(6) == 0;
    int kind = random.nextInt(6);
    int raised = random.nextInt(3);
    int awaited = random.nextInt(3);
    int raiser = random.nextInt(parties());
    int waiter = random.nextInt(blocks * threads);
    boolean meets = threads > 1 && !all && random.nextBoolean();
    Operand.Register ticket = s.register();
    for (int stage = 0; stage < 3; stage++) {
      if (stage == raised) {
        asParty(() -> s.when(s.op(EQ, me(), raiser), () -> s.store(FLAG, number(1), RELAXED)));
      }
      if (stage == awaited) {
        s.when(
            s.op(EQ, s.op(ADD, s.op(MUL, block(), threads), THREAD), waiter),
            () -> await(FLAG, seen -> seen));
      }
      if (stage == 0) {
        lockForBlock(LOCK, kind, ticket);
      } else if (stage == 1) {
        if (meets) {
          sync();
        }
        asParty(() -> unlock(LOCK, kind, ticket));
      }
    }
  }

  void locks() {
    all |= blocks == 2 && threads == 2 && random.nextInt(6) == 0;
    int kind = random.nextInt(7);
    boolean wholeBlock = threads > 1 && (!all || slip()) && random.nextBoolean();
    Operand.Register ticket = s.register();
    for (int round = parties() == 2 ? pick(1, 1, 2) : 1; round > 0; round--) {
      Operand lock = rareSlip() ? SECOND_LOCK : LOCK;
      // After a slip, one party makes its section without the fences.
      Operand careful = slip() ? s.op(Operator.NE, me(), pick(0, 1, 2)) : null;
      Runnable section =
          () -> {
            lockForBlock(lock, kind, ticket);
            if (wholeBlock) {
              sync();
              guarded(s.op(ADD, THREAD, pick(0, 0, 1)));
              sync();
            } else {
              asParty(() -> guarded(number(pick(0, 0, 1))));
            }
            if (slip()) {
              asParty(() -> aside(me()));
            }
            asParty(() -> unlock(lock, kind, ticket));
          };
      if (careful == null || wholeBlock || kind >= TICKET_LOCK) {
        section.run();
      } else {
        s.when(
            careful,
            section,
            () ->
                asParty(
                    () -> {
                      s.repeat(() -> s.swap(lock, number(0), number(1), RELAXED));
                      s.store(lock, number(0), RELAXED);
                    }));
      }
    }
    if (slip()) {
      Runnable stray =
          pick(
              () -> s.load(at(DATA, COMMON), Mode.WEAK),
              () -> s.store(LOCK, number(0), RELAXED),
              () -> s.check(s.load(LOCK, RELAXED), number(0)));
      s.when(s.op(EQ, me(), pick(0, parties() - 1)), () -> asParty(stray));
    }
  }

  /** The other lane of the holder's warp runs an access along with it. */
  void laneBesideLock() {
    shape(2, 2);
    int kind = random.nextInt(7);
    Operand.Register ticket = s.register();
    asParty(() -> lock(LOCK, kind, ticket));
    if (random.nextInt(3) == 0) {
      sync();
    }
    Operand word = s.at(DATA, COMMON, pick(number(0), number(0), THREAD));
    s.when(
        s.op(EQ, block(), pick(0, 1)),
        () -> s.load(word, Mode.WEAK),
        () -> asParty(() -> guarded(number(0))));
    if (random.nextBoolean()) {
      sync();
    }
    asParty(() -> unlock(LOCK, kind, ticket));
  }

  private void lock(Operand lock, int kind, Operand.Register ticket) {
    if (kind >= TICKET_LOCK) {
      if (!rareSlip()) {
        s.set(
            ticket,
            s.atomic(ADD, COUNTER, number(rareSlip() ? 2 : 1), Mode.of(Order.RELAXED, scope())));
      }
      await(lock, seen -> s.op(slip() ? Operator.LE : EQ, seen, ticket));
      if (slip()) {
        s.store(s.at(DATA, OWN, me()), ticket, Mode.WEAK);
      }
      return;
    }
    if (random.nextInt(5) == 0) {
      retryCounting(mode -> tryLock(lock, kind, mode));
    } else {
      acquire(mode -> s.repeat(() -> tryLock(lock, kind, mode)));
    }
  }

  /** The same for a whole block, which may hear of each try. */
  private void lockForBlock(Operand lock, int kind, Operand.Register ticket) {
    if (kind < TICKET_LOCK && threads > 1 && !all && random.nextBoolean()) {
      retryTogether(mode -> tryLock(lock, kind, mode));
    } else {
      asParty(() -> lock(lock, kind, ticket));
    }
  }

  /** Gives what is not zero if it fails. */
  private Operand tryLock(Operand lock, int kind, Mode mode) {
    if (kind == 2) {
      s.repeat(() -> s.load(lock, RELAXED));
    }
    return switch (kind) {
      case 0, 2 -> s.swap(lock, number(0), number(1), mode);
      case 1 -> s.atomic(pick(Operator.EXCH, Operator.OR), lock, number(1), mode);
      case 3 -> s.swap(lock, number(0), s.op(ADD, me(), slip() ? 0 : 1), mode);
      default -> {
        Operand mark = slip() ? s.op(ADD, me(), 1) : number(1);
        yield s.op(EQ, s.swap(lock, number(0), mark, mode), mark);
      }
    };
  }

  private void unlock(Operand lock, int kind, Operand ticket) {
    boolean late = slip();
    release(
        mode -> {
          if (late) {
            guarded(number(0));
          }
          switch (kind >= TICKET_LOCK ? pick(3, 4, 5) : random.nextInt(kind == 3 ? 2 : 3)) {
            case 3 -> s.store(lock, s.op(ADD, slip() ? me() : ticket, 1), mode);
            case 4 -> s.store(lock, s.op(ADD, s.load(lock, RELAXED), rareSlip() ? 2 : 1), mode);
            case 5 -> s.atomic(ADD, lock, number(1), mode);
            case 0 -> s.store(lock, number(0), rareSlip() ? Mode.WEAK : mode);
            case 1 -> s.atomic(Operator.EXCH, lock, number(0), mode);
            default -> s.swap(lock, number(1), number(0), mode);
          }
        });
  }

  /** Something done to a word under the lock. */
  private void guarded(Operand index) {
    Operand word = s.at(DATA, COMMON, index);
    Operand mine = s.op(ADD, me(), 1);
    switch (random.nextInt(14)) {
      case 6, 7 -> {
        // Nobody else is inside.
        Operand inside = s.load(word, Mode.WEAK);
        s.when(s.op(Operator.NE, me(), pick(0, 1, 9)), () -> s.check(inside, number(0)));
        s.store(word, number(1), Mode.WEAK);
        s.store(word, slip() ? s.op(EQ, me(), pick(0, 1)) : pick(number(0), inside), Mode.WEAK);
      }
      case 4, 5 ->
          s.when(
              s.op(
                  slip() ? pick(Operator.NE, Operator.GT) : pick(Operator.LT, Operator.LE),
                  s.load(word, Mode.WEAK),
                  slip() ? number(2) : mine),
              () -> {
                s.store(word, s.op(ADD, mine, pick(0, 0, 1)), Mode.WEAK);
                if (random.nextBoolean()) {
                  s.store(slip() ? s.at(DATA, OWN, me()) : at(DATA, COMMON + 2), mine, Mode.WEAK);
                }
              });
      case 0 -> s.store(word, pick(mine, number(1)), Mode.WEAK);
      case 1 -> s.store(s.at(DATA, OWN, me()), s.load(word, Mode.WEAK), Mode.WEAK);
      case 2 -> s.store(word, s.op(ADD, s.op(MUL, s.load(word, Mode.WEAK), 2), mine), Mode.WEAK);
      case 3 ->
          s.when(
              s.op(EQ, me(), pick(0, 1)),
              () -> s.check(s.load(word, Mode.WEAK), number(pick(0, 1))),
              () ->
                  s.when(s.op(EQ, me(), pick(0, 1, 2)), () -> s.store(word, number(1), Mode.WEAK)));
      default ->
          s.store(
              word,
              s.op(pick(ADD, ADD, ADD, MAX, Operator.XOR), s.load(word, Mode.WEAK), mine),
              Mode.WEAK);
    }
  }
}
