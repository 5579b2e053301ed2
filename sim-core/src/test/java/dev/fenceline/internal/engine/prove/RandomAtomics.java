package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.MUL;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Draws a kernel whose blocks meet at unordered atomics: a grid barrier, a winner, tickets, a lock
 * or a compare-and-swap loop. Each is written correctly but for a slip now and then, and around it
 * go accesses that may or may not depend on who is who.
 */
final class RandomAtomics {
  /** What the kernel does. */
  enum Story {
    GRID_BARRIER,
    WINNER,
    STRAGGLERS,
    TWO_ROLES,
    TOURNAMENT,
    LAST_BLOCK,
    TICKETS,
    WORK_COUNTER,
    SWAP_LOOP,
    LOCKS,
    LOCK_AND_SIGNAL
  }

  /** How many values the digest of the final memory can have. */
  static final int DIGESTS = 7;

  private static final int DATA = 0;
  private static final int SYNC = 1;
  private static final int SHARED = 2;
  private static final int WORDS = 16;

  // In DATA: some words for all, one for each block, and one for each ticket.
  private static final int COMMON = 0;
  private static final int OWN = 3;
  private static final int TILES = 7;

  // In SYNC.
  private static final Operand COUNTER = at(SYNC, 0);
  private static final Operand FLAG = at(SYNC, 1);
  private static final Operand LOCK = at(SYNC, 2);
  private static final Operand SECOND_LOCK = at(SYNC, 3);
  private static final int DONE = 4;

  /** The kinds of lock from this one on have a ticket. */
  private static final int TICKET_LOCK = 5;

  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.SYS);

  final MemoryModel model;
  final List<String> assumptions;

  private final long seed;
  private final Random random;
  private final KernelScript s = new KernelScript();
  private final double slips;
  private final int blocks;
  private final int threads;
  private final int slots;
  private final int launches;

  /** Whether each block is a launch on a GPU of its own; and the index that tells them apart. */
  private final boolean spread;

  private final Operand block;

  /** Whether every thread takes part, and not just the first of each block. */
  private boolean all;

  RandomAtomics(long seed) {
    this(seed, Story.values()[(int) (seed % Story.values().length)]);
  }

  RandomAtomics(long seed, Story story) {
    this.seed = seed;
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    slips = pick(0.0, 0.03, 0.06, 0.12, 0.2);
    blocks = pick(1, 2, 2, 2, 2, 3, 3);
    threads = blocks == 1 ? pick(2, 3) : pick(1, 2, blocks == 2 ? 2 : 1);
    all = blocks == 1;
    model = random.nextInt(16) == 0 ? MemoryModel.SC : MemoryModel.PTX;
    slots = blocks > 1 && random.nextInt(5) == 0 ? blocks - 1 : 0;
    launches = blocks * threads == 2 && random.nextInt(8) == 0 ? 2 : 1;
    spread = blocks > 1 && slots == 0 && random.nextInt(8) == 0;
    block = spread ? Operand.Special.GPU_INDEX : KernelScript.BLOCK;
    switch (story) {
      case GRID_BARRIER -> gridBarrier();
      case WINNER -> winner();
      case STRAGGLERS -> stragglers();
      case TWO_ROLES -> twoRoles();
      case TOURNAMENT -> tournament();
      case LAST_BLOCK -> lastBlock();
      case TICKETS -> tickets();
      case WORK_COUNTER -> workCounter();
      case SWAP_LOOP -> swapLoop();
      case LOCKS -> locks();
      case LOCK_AND_SIGNAL -> lockAndSignal();
    }
    assumptions =
        Stream.of("launch-fences", "plain-flags", "polls-acquire", "flags-release")
            .filter(name -> random.nextInt(20) == 0)
            .toList();
  }

  /** The kernel, and then a check that the digest of memory has some value, unless that is -1. */
  Program program(int digest) {
    List<Launch> grids = new ArrayList<>();
    for (int gpu = 0; gpu < (spread ? blocks : 1); gpu++) {
      grids.addAll(
          Collections.nCopies(launches, s.launch("random", gpu, spread ? 1 : blocks, threads)));
    }
    if (digest >= 0) {
      KernelScript last = new KernelScript();
      Operand sum = last.load(COUNTER, Mode.WEAK);
      for (int word = 0; word < WORDS; word++) {
        sum =
            last.op(
                ADD,
                sum,
                last.op(MUL, last.load(at(DATA, word), Mode.WEAK), 1 + word % (DIGESTS - 1)));
      }
      last.check(last.op(Operator.REM, last.op(AND, sum, 0xFFFF), DIGESTS), number(digest));
      grids.add(last.launch("digest", 0, 1, 1));
    }
    return new Program(
        "seed " + seed,
        new Machine(1, spread ? blocks : 1, slots, 1),
        List.of(
            KernelScript.region("data", Region.Space.GLOBAL, WORDS),
            KernelScript.region("sync", Region.Space.GLOBAL, WORDS),
            KernelScript.region("shared", Region.Space.SHARED, WORDS)),
        grids,
        null);
  }

  /** Arrivals whose results tell only the phase, perhaps with one that resets the count. */
  private void gridBarrier() {
    int kind = random.nextInt(5);
    int rounds = parties() == 2 ? pick(1, 2) : 1;
    for (int round = 1; round <= rounds; round++) {
      int value = round;
      asParty(() -> s.store(s.at(DATA, round(value), me()), number(value), Mode.WEAK));
      sync();
      asParty(() -> arriveAndWait(kind, value));
      sync();
      asParty(
          () -> s.check(s.load(s.at(DATA, round(value), neighbour()), Mode.WEAK), number(value)));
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

  /** One thread finds that it is the last or the first, and the others may wait for it. */
  private void winner() {
    boolean last = random.nextInt(4) > 0;
    boolean releases = random.nextBoolean();
    Operand.Register kept = s.register();
    asParty(
        () -> {
          s.store(s.at(DATA, OWN, me()), number(1), Mode.WEAK);
          s.set(kept, pick(number(1), number(1), me()));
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
                if (slip()) {
                  s.set(kept, number(0));
                }
              },
              () -> losersWork(releases, last, kept));
          switch (random.nextInt(5)) {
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
  private void stragglers() {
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
  private void twoRoles() {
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
  private void tournament() {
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

  private void winnersWork(boolean last, Operand kept) {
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

  /** The block that finishes last learns so through shared memory, and reads the others' parts. */
  private void lastBlock() {
    all = false;
    Operand.Register kept = s.register();
    s.set(kept, pick(number(1), block));
    scratch();
    asParty(
        () -> {
          s.store(s.at(DATA, OWN, block), number(1), Mode.WEAK);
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

  /** Each block leaves a value in shared memory, and some may still be at a word of it. */
  private void scratch() {
    asParty(
        () -> {
          s.store(at(SHARED, 0), number(0), Mode.WEAK);
          s.store(at(SHARED, 1), pick(number(1), number(1), block), Mode.WEAK);
        });
    sync();
    if (threads > 1 && random.nextInt(3) == 0) {
      s.when(
          s.op(AND, THREAD, pick(number(1), s.op(EQ, block, pick(0, 1)))),
          () -> s.load(at(SHARED, pick(0, 1, 1)), Mode.WEAK));
    }
  }

  /** Each block takes one ticket, and waits for the holder of the one before. */
  private void tickets() {
    all |= blocks == 2 && threads == 2 && random.nextInt(6) == 0;
    Operand ticket = drawTicket();
    boolean chained = random.nextInt(4) > 0;
    boolean backwards = random.nextInt(4) == 0;
    asParty(
        () -> {
          if (chained) {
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
  private void workCounter() {
    int tiles = parties() == 3 ? pick(1, 2) : pick(1, 2, 3);
    Operand.Register count = s.register();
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
                      if (random.nextInt(3) == 0) {
                        Operand before = remembers ? s.load(at(SHARED, 2), Mode.WEAK) : count;
                        s.store(s.at(DATA, TILES + 4, ticket), before, Mode.WEAK);
                      }
                      if (remembers) {
                        s.store(at(SHARED, 2), number(1), Mode.WEAK);
                      }
                    });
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
              ? s.shuffle(3, count, s.op(Operator.XOR, THREAD, 1))
              : count;
      asParty(() -> s.atomic(pick(ADD, MAX), at(DATA, COMMON + 2), passed, RELAXED));
    }
  }

  private Operand drawTicket() {
    boolean ordered = random.nextInt(3) == 0;
    if (random.nextInt(3) == 0) {
      asParty(() -> s.store(s.at(DATA, OWN, me()), number(1), Mode.WEAK));
    }
    Supplier<Operand> draw =
        () -> ordered ? arrive(ADD, number(1), true) : s.atomic(ADD, COUNTER, number(1), RELAXED);
    if (threads == 1 || all) {
      return draw.get();
    }
    asParty(() -> s.store(at(SHARED, 0), draw.get(), Mode.WEAK));
    sync();
    return s.load(at(SHARED, 0), Mode.WEAK);
  }

  /** Work on the word of a ticket; after a slip, on that of two tickets, or of a block. */
  private void tile(Operand ticket) {
    Operand word = s.at(DATA, TILES, slip() ? pick(s.op(Operator.SHR, ticket, 1), me()) : ticket);
    s.store(word, s.op(ADD, s.load(word, Mode.WEAK), slip() ? me() : number(1)), Mode.WEAK);
    if (slip()) {
      int other = pick(OWN, OWN + 1);
      s.when(s.op(EQ, ticket, pick(0, 1)), () -> s.load(at(DATA, other), Mode.WEAK));
    }
  }

  /** A sum or a maximum by compare-and-swap. */
  private void swapLoop() {
    all |= blocks == 2 && threads == 2 && random.nextInt(4) == 0;
    int kind = random.nextInt(4);
    Operand.Register seen = s.register();
    asParty(
        () -> {
          Operand mine = s.op(ADD, s.op(MUL, me(), pick(1, 1, -1, 0)), 3);
          Mode mode = Mode.of(Order.RELAXED, scope());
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
                      Operand old = s.swap(COUNTER, seen, slip() ? s.op(MUL, next, 2) : next, mode);
                      s.set(again, slip() ? number(0) : s.op(Operator.NE, old, seen));
                      s.set(seen, kind == 3 ? s.load(COUNTER, mode) : old);
                    });
                return again;
              });
          if (slip()) {
            s.store(s.at(DATA, OWN, me()), seen, Mode.WEAK);
          }
        });
  }

  /** A flag that is raised, and one that is waited for, each before, in or after a section. */
  private void lockAndSignal() {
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
            s.op(EQ, s.op(ADD, s.op(MUL, block, threads), THREAD), waiter),
            () -> await(FLAG, seen -> seen));
      }
      if (stage == 0) {
        asParty(() -> lock(LOCK, kind, ticket));
      } else if (stage == 1) {
        if (meets) {
          sync();
        }
        asParty(() -> unlock(LOCK, kind, ticket));
      }
    }
  }

  private void locks() {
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
            asParty(() -> lock(lock, kind, ticket));
            if (wholeBlock) {
              sync();
              guarded(s.op(ADD, THREAD, pick(0, 0, 1)));
              sync();
            } else {
              asParty(() -> guarded(number(pick(0, 0, 1))));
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

  private void lock(Operand lock, int kind, Operand.Register ticket) {
    if (kind >= TICKET_LOCK) {
      s.set(
          ticket,
          s.atomic(ADD, COUNTER, number(rareSlip() ? 2 : 1), Mode.of(Order.RELAXED, scope())));
      await(lock, seen -> s.op(slip() ? Operator.LE : EQ, seen, ticket));
      if (slip()) {
        s.store(s.at(DATA, OWN, me()), ticket, Mode.WEAK);
      }
      return;
    }
    acquire(
        mode ->
            s.repeat(
                () -> {
                  if (kind == 2) {
                    s.repeat(() -> s.load(lock, RELAXED));
                  }
                  return switch (kind) {
                    case 0, 2 -> s.swap(lock, number(0), number(1), mode);
                    case 1 -> s.atomic(pick(Operator.EXCH, Operator.OR), lock, number(1), mode);
                    case 3 -> s.swap(lock, number(0), s.op(ADD, me(), slip() ? 0 : 1), mode);
                    default ->
                        s.op(
                            EQ,
                            s.swap(lock, number(0), slip() ? s.op(ADD, me(), 1) : number(1), mode),
                            1);
                  };
                }));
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

  /** An atomic on the counter that releases, and may acquire. */
  private Operand arrive(Operator operator, Operand operand, boolean acquires) {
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

  private void await(Operand word, UnaryOperator<Operand> ends) {
    boolean looksAgain = random.nextInt(6) == 0;
    acquire(
        mode ->
            s.repeat(
                () -> {
                  Operand fails = s.op(EQ, ends.apply(s.load(word, mode)), 0);
                  if (looksAgain) {
                    s.when(
                        fails,
                        () -> s.repeat(() -> s.op(EQ, ends.apply(s.load(word, RELAXED)), 0)));
                  }
                  return looksAgain && slip() ? number(0) : fails;
                }));
  }

  private void acquire(Consumer<Mode> read) {
    boolean fenced = random.nextBoolean();
    read.accept(Mode.of(fenced || slip() ? Order.RELAXED : Order.ACQUIRE, scope()));
    if (fenced) {
      fence();
    }
  }

  private void release(Consumer<Mode> write) {
    boolean fenced = random.nextBoolean();
    if (fenced) {
      fence();
    }
    write.accept(Mode.of(fenced || slip() ? Order.RELAXED : Order.RELEASE, scope()));
  }

  private void fence() {
    if (!slip()) {
      s.add(new Fence(pick(Order.ACQ_REL, Order.ACQ_REL, Order.SC), scope()));
    }
  }

  private void sync() {
    if (threads > 1 && !slip()) {
      s.add(Barrier.of(0, threads, true));
    }
  }

  private void asParty(Runnable body) {
    if (all || threads == 1) {
      body.run();
    } else {
      s.when(s.op(EQ, THREAD, 0), body);
    }
  }

  private int parties() {
    return all ? blocks * threads : blocks;
  }

  private Operand me() {
    return all ? s.op(ADD, s.op(MUL, block, threads), THREAD) : block;
  }

  private Operand neighbour() {
    return s.op(Operator.REM, s.op(ADD, me(), 1), parties());
  }

  private Scope scope() {
    return rareSlip() || (blocks == 1 && random.nextBoolean())
        ? (spread ? Scope.GPU : Scope.CTA)
        : spread ? Scope.SYS : Scope.GPU;
  }

  private boolean slip() {
    return random.nextDouble() < slips;
  }

  private boolean rareSlip() {
    return random.nextDouble() < slips / 2;
  }

  @SafeVarargs
  private <T> T pick(T... options) {
    return options[random.nextInt(options.length)];
  }

  @Override
  public String toString() {
    return "seed %d: %d x %d, %d slots, %d launches, %s\n%s"
        .formatted(seed, blocks, threads, slots, launches, model, s);
  }
}
