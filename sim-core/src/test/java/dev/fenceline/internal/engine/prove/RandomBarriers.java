package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.MUL;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Barriers between blocks, at which all arrive by atomics. */
final class RandomBarriers extends AtomicsKernel {
  RandomBarriers(Random random) {
    super(random);
  }

  /** Arrivals whose results tell only the phase, perhaps with one that resets the count. */
  void gridBarrier() {
    int kind = random.nextInt(5);
    int rounds = parties() == 2 ? pick(1, 2) : 1;
    for (int round = 1; round <= rounds; round++) {
      int value = round;
      asParty(() -> s.store(s.at(DATA, round(value), me()), number(value), Mode.WEAK));
      sync();
      if (kind < 2 && threads > 1 && !all && random.nextBoolean()) {
        arriveAndWaitTogether(kind);
      } else {
        asParty(() -> arriveAndWait(kind, value));
        sync();
      }
      Operand word = s.at(DATA, round(value), neighbour());
      s.check(s.load(word, Mode.WEAK), number(value));
      asParty(() -> aside(me()));
    }
  }

  private int round(int number) {
    return number == 1 ? OWN : TILES;
  }

  private void arriveAndWait(int kind, int round) {
    int count = parties() + (slip() ? pick(-1, 1) : 0);
    if (kind == 0) {
      Operand share = s.op(ADD, s.op(MUL, s.op(EQ, me(), 0), 8 - count), 1);
      Operand old = arrive(ADD, share, false);
      await(COUNTER, seen -> s.op(AND, s.op(Operator.XOR, seen, old), slip() ? pick(1, 2, 9) : 8));
    } else if (kind == 1) {
      Operand old = arrive(ADD, number(1), false);
      Operand goal =
          s.op(MUL, s.op(ADD, s.op(Operator.DIV, old, Math.max(1, count)), 1), parties());
      await(COUNTER, seen -> s.op(Operator.GE, seen, goal));
    } else if (kind == 2) {
      // A latch waits for each change in turn, and then looks again.
      arrive(ADD, number(1), false);
      acquire(
          mode ->
              s.repeat(
                  () -> {
                    Operand seen = s.load(COUNTER, mode);
                    Operand more = s.op(Operator.NE, seen, (long) count * round);
                    s.when(more, () -> s.repeat(() -> s.op(EQ, s.load(COUNTER, RELAXED), seen)));
                    return slip() ? number(0) : more;
                  }));
    } else if (kind == 3) {
      // A sense that the last to arrive reverses.
      Operand old = arrive(ADD, number(1), true);
      s.when(
          s.op(EQ, old, count - 1),
          () -> {
            s.store(COUNTER, number(0), pick(Mode.WEAK, RELAXED));
            release(mode -> s.store(FLAG, number(round & 1), mode));
          },
          () -> await(FLAG, seen -> s.op(EQ, seen, round & 1)));
    } else {
      // The low bits count, and the last arrival carries into the phase; so it must add the rest.
      Operand old = arrive(ADD, number(1), true);
      s.when(
          s.op(EQ, s.op(AND, old, 3), count - 1),
          () -> s.atomic(ADD, COUNTER, number(4 - parties()), RELAXED));
      await(COUNTER, seen -> s.op(AND, s.op(Operator.XOR, seen, old), 4));
    }
  }

  private void arriveAndWaitTogether(int kind) {
    Operand.Register old = s.register();
    Operand share =
        kind == 0 ? s.op(ADD, s.op(MUL, s.op(EQ, me(), 0), 8 - parties()), 1) : number(1);
    asParty(() -> s.set(old, arrive(ADD, share, false)));
    retryTogether(
        polling(
            COUNTER,
            seen ->
                kind == 0
                    ? s.op(AND, s.op(Operator.XOR, seen, old), slip() ? 9 : 8)
                    : s.op(
                        Operator.GE,
                        seen,
                        s.op(MUL, s.op(ADD, s.op(Operator.DIV, old, parties()), 1), parties()))));
  }

  /** Each of two adds to its own word, takes from the other's, and waits for its own to balance. */
  void balance() {
    shape(2, pick(1, 1, 2));
    int size = pick(1, 2);
    int rounds = launches == 1 ? pick(1, 2, 2) : 1;
    for (int round = 1; round <= rounds; round++) {
      int value = round;
      Operand own = s.at(SYNC, DONE, me());
      asParty(
          () -> {
            s.store(s.at(DATA, round(value), me()), number(value), Mode.WEAK);
            List<Runnable> steps =
                new ArrayList<>(
                    List.of(
                        () -> s.atomic(ADD, own, number(slip() ? 3 - size : size), RELAXED),
                        () ->
                            release(
                                mode ->
                                    s.atomic(
                                        Operator.SUB,
                                        s.at(SYNC, DONE, neighbour()),
                                        number(size),
                                        mode))));
            Collections.rotate(steps, slip() ? 1 : 0);
            steps.forEach(Runnable::run);
          });
      Operator test =
          slip() ? pick(EQ, Operator.GE) : pick(Operator.LE, Operator.LE, Operator.LE, EQ);
      if (threads > 1 && random.nextBoolean()) {
        retryTogether(polling(own, seen -> s.op(test, seen, 0)));
      } else {
        asParty(() -> await(own, seen -> s.op(test, seen, 0)));
      }
      asParty(
          () -> s.check(s.load(s.at(DATA, round(value), neighbour()), Mode.WEAK), number(value)));
    }
  }

  /** Unequal updates of one word, of which a read may follow or precede some. */
  void unequalUpdates() {
    all |= blocks * threads == 2;
    int reader = random.nextInt(parties());
    asParty(
        () -> {
          for (int party = 0; party < parties(); party++) {
            boolean reads = party == reader;
            s.when(
                s.op(EQ, me(), party),
                () -> {
                  int updates = pick(1, parties() == 2 ? 2 : 1);
                  int readAt = reads ? random.nextInt(updates + 1) : -1;
                  for (int i = 0; i <= updates; i++) {
                    if (i == readAt) {
                      Operator test = pick(Operator.NE, Operator.NE, Operator.LE, Operator.GE);
                      s.check(
                          s.op(test, s.load(COUNTER, RELAXED), random.nextInt(7) - 3), number(1));
                    }
                    if (i < updates) {
                      s.atomic(ADD, COUNTER, number(pick(1, 2, -1, -3)), RELAXED);
                    }
                  }
                });
          }
        });
  }

  /** Arrivals at a counter that says only how many have come, and to which a winner may add. */
  void countedArrivals() {
    shape(2, 1);
    countsArrivals = true;
    launches = 1;
    spread = Spread.NONE;
    slots = pick(0, 1);
    boolean wins = random.nextInt(3) == 0;
    if (wins) {
      s.when(
          s.op(EQ, s.atomic(ADD, at(DATA, COMMON), number(1), RELAXED), pick(0, 1)),
          () -> s.atomic(ADD, COUNTER, s.op(ADD, pick(me(), number(0)), 1), RELAXED));
      return;
    }
    for (int party = 0; party < 2; party++) {
      s.when(
          s.op(EQ, me(), party),
          () -> {
            s.store(s.at(DATA, OWN, me()), number(1), Mode.WEAK);
            s.atomic(
                ADD, COUNTER, number(1), Mode.of(pick(Order.RELAXED, Order.RELEASE), Scope.SYS));
            if (random.nextBoolean()) {
              s.repeat(
                  () ->
                      s.op(
                          Operator.LT,
                          s.load(COUNTER, Mode.of(Order.ACQUIRE, Scope.SYS)),
                          pick(1, 2, 2)));
            }
            if (random.nextInt(4) == 0) {
              s.check(s.load(s.at(DATA, OWN, neighbour()), Mode.WEAK), number(1));
            }
          });
    }
  }
}
