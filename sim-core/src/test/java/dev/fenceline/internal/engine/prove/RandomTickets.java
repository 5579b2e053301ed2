package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.MAX;

import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import java.util.Random;
import java.util.function.Supplier;

/** Tickets and work counters, whose holders may use one twice, or along with their own indices. */
final class RandomTickets extends AtomicsKernel {
  RandomTickets(Random random) {
    super(random);
  }

  /** Each block takes one ticket, and waits for the holder of the one before. */
  void tickets() {
    all |= blocks == 2 && threads == 2 && random.nextInt(6) == 0;
    Operand ticket = drawTicket();
    boolean chained = random.nextInt(4) > 0;
    boolean backwards = random.nextInt(4) == 0;
    boolean together = chained && threads > 1 && !all && random.nextBoolean();
    if (together) {
      s.when(
          s.op(Operator.NE, ticket, backwards ? parties() - 1 : 0),
          () -> {
            retryTogether(polling(s.at(SYNC, DONE + (backwards ? 1 : -1), ticket), seen -> seen));
            s.check(s.load(s.at(DATA, TILES + (backwards ? 1 : -1), ticket), Mode.WEAK), number(1));
          });
    }
    asParty(
        () -> {
          if (chained && !together) {
            s.when(
                s.op(Operator.NE, ticket, backwards ? parties() - 1 : 0),
                () -> {
                  await(s.at(SYNC, DONE + (backwards ? 1 : -1), ticket), seen -> seen);
                  s.check(
                      s.load(s.at(DATA, TILES + (backwards ? 1 : -1), ticket), Mode.WEAK),
                      number(1));
                });
          }
          tile(ticket);
          release(mode -> s.store(s.at(SYNC, DONE, ticket), number(1), mode));
        });
  }

  /** Blocks take tiles until none is left. */
  void workCounter() {
    int tiles = parties() == 3 ? pick(1, 2) : pick(1, 2, 3);
    Operand.Register count = s.register();
    Operand.Register previous = s.register();
    boolean remembers = !all && random.nextInt(3) == 0;
    if (remembers) {
      asParty(() -> s.store(at(SHARED, 2), number(0), Mode.WEAK));
      sync();
    }
    s.repeat(
        () -> {
          Operand ticket = drawTicket();
          Operand more = s.op(Operator.LT, ticket, tiles);
          s.when(
              more,
              () -> {
                asParty(
                    () -> {
                      tile(ticket);
                      if (slip()) {
                        tile(previous);
                      }
                      if (random.nextInt(3) == 0) {
                        Operand before = remembers ? s.load(at(SHARED, 2), Mode.WEAK) : count;
                        s.store(s.at(DATA, TILES + 4, ticket), before, Mode.WEAK);
                      }
                      if (remembers) {
                        s.store(at(SHARED, 2), number(1), Mode.WEAK);
                      }
                    });
                s.set(previous, ticket);
                s.set(count, s.op(ADD, count, 1));
                if (!all) {
                  sync();
                }
              });
          return more;
        });
    if (random.nextInt(4) == 0) {
      Operand passed =
          threads == 2 && random.nextBoolean()
              ? s.exchange(Exchange.Kind.SHUFFLE, number(3), count, s.op(Operator.XOR, THREAD, 1))
              : count;
      asParty(() -> s.atomic(pick(ADD, MAX), at(DATA, COMMON + 2), passed, RELAXED));
    }
  }

  private Operand drawTicket() {
    boolean ordered = random.nextInt(3) == 0;
    if (random.nextInt(3) == 0) {
      asParty(() -> s.store(s.at(DATA, OWN, me()), number(1), Mode.WEAK));
    }
    // A counter that wraps, or that is read and then raised, gives a ticket twice.
    Supplier<Operand> draw =
        () -> {
          if (rareSlip()) {
            return s.atomic(Operator.INC, COUNTER, number(pick(0, 1, 5)), RELAXED);
          } else if (rareSlip()) {
            Operand old = s.load(COUNTER, RELAXED);
            s.atomic(ADD, COUNTER, number(1), RELAXED);
            return old;
          }
          return ordered
              ? arrive(ADD, number(1), true)
              : s.atomic(ADD, COUNTER, number(1), RELAXED);
        };
    if (threads == 1 || all) {
      return draw.get();
    }
    asParty(() -> s.store(at(SHARED, 0), draw.get(), Mode.WEAK));
    sync();
    return s.load(at(SHARED, 0), Mode.WEAK);
  }

  /** Work on the word of a ticket; after a slip, on that of two tickets, or of a block. */
  private void tile(Operand ticket) {
    aside(pick(ticket, ticket, me()));
    Operand word = s.at(DATA, TILES, slip() ? pick(s.op(Operator.SHR, ticket, 1), me()) : ticket);
    s.store(word, s.op(ADD, s.load(word, Mode.WEAK), slip() ? me() : number(1)), Mode.WEAK);
    if (slip()) {
      int other = pick(OWN, OWN + 1);
      s.when(s.op(EQ, ticket, pick(0, 1)), () -> s.load(at(DATA, other), Mode.WEAK));
    }
  }
}
