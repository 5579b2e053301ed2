package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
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
import java.util.Random;
import java.util.function.Consumer;

/** Work that only the first or the last to arrive does, and that may depend on who that is. */
final class RandomWinners extends AtomicsKernel {
  RandomWinners(Random random) {
    super(random);
  }

  /** One thread finds that it is the last or the first, and the others may wait for it. */
  void winner() {
    boolean last = random.nextInt(4) > 0;
    boolean releases = random.nextBoolean();
    boolean drawsAgain = random.nextInt(4) == 0;
    Operand.Register kept = s.register();
    asParty(
        () -> {
          s.store(s.at(DATA, OWN, me()), number(1), Mode.WEAK);
          s.set(kept, drawsAgain ? me() : pick(number(1), number(1), me()));
          if (drawsAgain) {
            s.when(s.op(EQ, me(), pick(0, 1)), () -> s.atomic(ADD, SPARE, number(1), RELAXED));
          }
          if (slip()) {
            s.when(
                s.op(EQ, me(), pick(0, 1)),
                () -> s.atomic(ADD, COUNTER, number(pick(1, 0, 4)), RELAXED));
          }
          Operand old =
              arrive(
                  last ? ADD : pick(ADD, Operator.EXCH, Operator.OR, Operator.CAS),
                  number(1),
                  true);
          s.when(
              s.op(EQ, old, (last ? parties() - 1 : 0) + (slip() ? pick(-1, 1) : 0)),
              () -> {
                for (int i = pick(0, 1, 2); i > 0; i--) {
                  winnersWork(last, kept);
                }
                s.store(at(DATA, COMMON), number(1), Mode.WEAK);
                if (releases) {
                  release(mode -> s.store(FLAG, number(1), mode));
                }
                if (drawsAgain) {
                  s.set(kept, s.atomic(ADD, SPARE, number(1), RELAXED));
                } else if (slip()) {
                  s.set(kept, number(0));
                }
              },
              () -> losersWork(releases, last, kept));
          switch (drawsAgain ? 0 : random.nextInt(5)) {
            case 0 -> s.store(s.at(DATA, TILES, me()), kept, Mode.WEAK);
            case 1 -> s.check(s.load(s.at(DATA, OWN, neighbour()), Mode.WEAK), number(1));
            case 2 -> {
              if (releases || slip()) {
                s.check(s.load(at(DATA, COMMON), Mode.WEAK), number(1));
              }
            }
            default -> {}
          }
        });
  }

  /** Arrivals beside those of a winner's race: a second one, or one that does not look. */
  void stragglers() {
    int kind = random.nextInt(3);
    int idler = random.nextInt(parties());
    asParty(
        () -> {
          s.store(s.at(DATA, OWN, me()), number(1), Mode.WEAK);
          if (kind == 0) {
            s.check(
                s.op(Operator.LT, arrive(ADD, number(1), false), parties() * pick(1, 2)),
                number(1));
            arrive(ADD, number(1), false);
            return;
          }
          Runnable race =
              () ->
                  s.when(
                      s.op(EQ, arrive(ADD, number(1), random.nextBoolean()), parties() - 1),
                      () -> s.store(at(DATA, COMMON), number(1), Mode.WEAK),
                      () -> await(COUNTER, seen -> s.op(Operator.GE, seen, parties())));
          if (kind == 1) {
            s.when(s.op(EQ, me(), idler), () -> arrive(ADD, number(1), false), race);
          } else {
            race.run();
            s.check(s.load(s.at(DATA, OWN, neighbour()), Mode.WEAK), number(1));
          }
        });
  }

  /** Those who wait and those who only arrive draw at different instructions. */
  void twoRoles() {
    Consumer<Boolean> role =
        waits -> {
          s.store(s.at(DATA, OWN, me()), number(1), Mode.WEAK);
          Operand old =
              s.atomic(
                  ADD,
                  COUNTER,
                  number(1),
                  Mode.of(slip() ? Order.RELEASE : Order.ACQ_REL, scope()));
          s.when(
              s.op(EQ, old, parties() - 1),
              () -> {
                s.store(
                    at(DATA, COMMON),
                    s.op(ADD, s.load(at(DATA, OWN), Mode.WEAK), slip() ? 2 : 1),
                    Mode.WEAK);
                s.store(FLAG, number(1), Mode.of(slip() ? Order.RELAXED : Order.RELEASE, scope()));
              });
          if (waits) {
            await(FLAG, seen -> seen);
            s.check(s.load(at(DATA, COMMON), Mode.WEAK), number(2));
          }
        };
    asParty(
        () ->
            s.when(s.op(EQ, me(), pick(0, 1)), () -> role.accept(true), () -> role.accept(false)));
  }

  /** The winner of each pair draws again. */
  void tournament() {
    all |= blocks == 2 && threads == 2;
    asParty(
        () -> {
          Operand pair = s.op(Operator.SHR, me(), 1);
          Operand size =
              s.op(Operator.MIN, s.op(Operator.SUB, number(parties()), s.op(MUL, pair, 2)), 2);
          s.store(s.at(DATA, OWN, me()), number(1), Mode.WEAK);
          Operand old =
              s.atomic(
                  ADD,
                  s.at(SYNC, DONE, pair),
                  number(1),
                  Mode.of(slip() ? Order.RELEASE : Order.ACQ_REL, scope()));
          s.when(
              s.op(EQ, s.op(ADD, old, 1), size),
              () ->
                  s.when(
                      s.op(EQ, arrive(ADD, number(1), true), (parties() - 1) / 2),
                      () -> winnersWork(true, pick(number(1), pair))));
        });
  }

  /** The block that finishes last learns so through shared memory, and reads the others' parts. */
  void lastBlock() {
    all = false;
    Operand.Register kept = s.register();
    s.set(kept, pick(number(1), block()));
    scratch();
    asParty(
        () -> {
          s.store(s.at(DATA, OWN, block()), number(1), Mode.WEAK);
          Operand old = arrive(pick(ADD, Operator.INC), number(1), true);
          s.store(at(SHARED, 0), s.op(EQ, old, blocks - (slip() ? 2 : 1)), Mode.WEAK);
        });
    sync();
    s.when(
        s.load(at(SHARED, 0), Mode.WEAK),
        () -> {
          s.check(
              s.load(s.at(DATA, OWN, s.op(Operator.REM, THREAD, blocks)), Mode.WEAK), number(1));
          asParty(
              () -> {
                winnersWork(true, kept);
                if (random.nextBoolean()) {
                  s.store(at(DATA, COMMON + 2), s.load(at(SHARED, 1), Mode.WEAK), Mode.WEAK);
                }
              });
        });
  }

  /** A thread that does not draw waits for the winner, or the winner for it. */
  void onlooker() {
    shape(2, 2);
    if (random.nextBoolean()) {
      slots = 0;
      spread = pick(Spread.GPUS, Spread.STREAMS, Spread.STREAMS);
    }
    boolean winnerWaits = spread == Spread.NONE && random.nextBoolean();
    Runnable signal =
        () -> {
          s.store(at(DATA, COMMON), number(1), Mode.WEAK);
          release(mode -> s.store(FLAG, number(1), mode));
        };
    Runnable receive =
        () -> {
          if (random.nextBoolean()) {
            retryCounting(polling(FLAG, seen -> seen));
          } else {
            await(FLAG, seen -> seen);
          }
          s.check(s.load(at(DATA, COMMON), Mode.WEAK), number(1));
        };
    s.when(
        s.op(EQ, THREAD, leader),
        () ->
            s.when(
                s.op(EQ, arrive(ADD, number(1), true), pick(0, 1)), winnerWaits ? receive : signal),
        () -> s.when(s.op(EQ, block(), pick(0, 1)), winnerWaits ? signal : receive));
  }

  private void winnersWork(boolean last, Operand kept) {
    aside(kept);
    switch (random.nextInt(last || slip() ? 5 : 2)) {
      case 0 -> s.store(at(DATA, COMMON + 1), kept, Mode.WEAK);
      case 1 ->
          s.store(
              s.at(DATA, TILES, random.nextInt(3) == 0 ? me() : number(0)), number(2), Mode.WEAK);
      case 2 -> s.store(COUNTER, number(0), pick(Mode.WEAK, RELAXED));
      default -> s.check(s.load(at(DATA, OWN + random.nextInt(parties())), Mode.WEAK), number(1));
    }
  }

  private void losersWork(boolean released, boolean last, Operand.Register kept) {
    if (released && !slip()) {
      await(FLAG, seen -> seen);
    } else if (last && random.nextBoolean()) {
      await(COUNTER, seen -> s.op(Operator.GE, seen, parties()));
    }
    if (slip()) {
      s.store(s.at(DATA, TILES + 3, me()), number(3), Mode.WEAK);
    }
    if (slip()) {
      s.set(kept, number(2));
    }
  }

  /** Each block leaves a value in shared memory, and some may still be at a word of it. */
  private void scratch() {
    asParty(
        () -> {
          s.store(at(SHARED, 0), number(0), Mode.WEAK);
          s.store(at(SHARED, 1), pick(number(1), number(1), block()), Mode.WEAK);
        });
    sync();
    if (threads > 1 && random.nextInt(3) == 0) {
      s.when(
          s.op(AND, THREAD, pick(number(1), s.op(EQ, block(), pick(0, 1)))),
          () -> s.load(at(SHARED, pick(0, 1, 1)), Mode.WEAK));
    }
  }
}
