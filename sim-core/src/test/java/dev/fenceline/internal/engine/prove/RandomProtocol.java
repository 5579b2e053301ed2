package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.BlockScript.ADDRESS;
import static dev.fenceline.internal.engine.prove.BlockScript.HANDLE;
import static dev.fenceline.internal.engine.prove.BlockScript.OTHER;
import static dev.fenceline.internal.engine.prove.BlockScript.TEST;
import static dev.fenceline.internal.engine.prove.BlockScript.VALUE;
import static dev.fenceline.internal.engine.prove.BlockScript.constant;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.ClusterWait;
import dev.fenceline.internal.program.Instruction.Drain;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.ProxyFence;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Submit;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Draws a program by telling a story: a token is handed from thread to thread by flags, counters,
 * barriers and the rest, and its holder uses the data. Told with care it is correct. Now and then a
 * step slips, which puts the program just past one of the prover's conditions.
 */
final class RandomProtocol {
  private static final int DATA = 0;
  private static final int FLAGS = 1;
  private static final int SHARED = 2;
  private static final int WORDS = 8;
  private static final long STAGE = Region.address(SHARED, 16);

  private record Role(int gpu, int block, int thread) {}

  final Program program;
  final MemoryModel model;
  final List<String> assumptions = new ArrayList<>();

  private final Random random;
  private final double slips;
  private final int gpus;
  private final int blocks;
  private final int threads;
  private final boolean clustered;
  private final boolean sharesCode;
  private final BlockScript[][] scripts;
  private final long[][] phases;
  private final int[] rounds;
  private final List<Launch> launches = new ArrayList<>();
  private final long[] data = new long[WORDS];
  private final long[] flags = new long[WORDS];
  private final List<Integer> moves = new ArrayList<>();
  private Role holder;

  RandomProtocol(long seed) {
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    slips = pick(0.0, 0.03, 0.06, 0.12, 0.2);
    gpus = pick(1, 1, 2, 2, 3);
    blocks = gpus == 3 ? 1 : pick(1, 2, gpus == 1 ? 3 : 1);
    threads =
        gpus * blocks > 2 ? pick(1, 1, 2) : gpus * blocks == 2 ? pick(1, 2, 2) : pick(2, 3, 4);
    clustered = blocks == 2 && random.nextInt(4) == 0;
    sharesCode = random.nextBoolean();
    model = random.nextInt(16) == 0 ? MemoryModel.SC : MemoryModel.PTX;
    for (String name :
        List.of("atomic-8", "launch-fences", "plain-flags", "polls-acquire", "flags-release")) {
      if (random.nextInt(name.equals("atomic-8") ? 3 : 20) == 0) {
        assumptions.add(name);
      }
    }
    scripts = new BlockScript[gpus][blocks];
    phases = new long[gpus][blocks];
    rounds = new int[gpus];
    IntStream.range(0, gpus).forEach(this::begin);
    // A few kinds of move, so that they meet on one word.
    random.ints(1 + random.nextInt(3), 0, 19).forEach(moves::add);
    holder = anyone();
    use();
    for (int steps = 1 + random.nextInt(5); steps > 0; steps--) {
      move();
      use();
    }
    IntStream.range(0, gpus).forEach(this::end);
    int slots = blocks > 1 && !clustered && random.nextInt(6) == 0 ? blocks - 1 : 0;
    program =
        new Program(
            "seed " + seed,
            new Machine(1, gpus, slots, 1),
            List.of(
                region("data", Region.Space.GLOBAL),
                region("flags", Region.Space.GLOBAL),
                region("shared", Region.Space.SHARED)),
            launches,
            null);
  }

  private void move() {
    switch (moves.get(random.nextInt(moves.size()))) {
      case 0, 1 -> flag(0, true);
      case 2 -> flag(random.nextInt(2), random.nextInt(3) > 0);
      case 3 -> counter();
      case 4 -> toggle();
      case 5 -> barrier();
      case 6 -> packet();
      case 7 -> relaunch();
      case 8 -> mbarrier(false);
      case 9 -> mbarrier(true);
      case 10 -> peek();
      case 11 -> agent();
      case 12 -> bulkStore();
      case 13 -> overwrite();
      case 14 -> hearsay();
      case 15 -> straggler();
      case 16 -> chorus();
      case 17 -> semaphore();
      default -> updates();
    }
  }

  /** The holder, or after a slip anyone, reads or writes some data. */
  private void use() {
    Role user = rareSlip() ? anyone() : holder;
    int word = random.nextInt(3);
    int kind = random.nextInt(12);
    BlockScript s = script(user);
    if (kind < 5) {
      as(
          user,
          () ->
              s.add(
                  new Store(List.of(constant(++data[word])), Type.U32, at(DATA, word), Mode.WEAK)));
    } else if (kind == 5) {
      as(
          user,
          () ->
              s.add(
                  new Store(
                      List.of(constant(++data[0]), constant(++data[1])),
                      Type.U32,
                      at(DATA, 0),
                      Mode.WEAK)));
    } else if (kind < 11) {
      Mode mode = kind == 10 && (rounds[user.gpu()] > 1 || slip()) ? Mode.NON_COHERENT : Mode.WEAK;
      as(user, () -> expect(s, at(DATA, word), mode, data[word]));
    } else {
      // The whole block, each thread on its own word and then on its neighbour's.
      sync(s);
      s.compute(ADDRESS, Operator.MUL, Operand.Special.THREAD_INDEX, constant(slip() ? 0 : 4));
      s.compute(ADDRESS, Operator.ADD, ADDRESS, at(DATA, 3));
      s.add(new Store(List.of(Operand.ONE), Type.U32, ADDRESS, Mode.WEAK));
      sync(s);
      s.compute(ADDRESS, Operator.ADD, ADDRESS, constant(pick(0, 4)));
      s.add(new Load(List.of(0), Type.U32, ADDRESS, Mode.WEAK));
      sync(s);
    }
  }

  /** A move that does not order leaves the token where it is. */
  private void flag(int word, boolean orders) {
    Role from = orders || random.nextBoolean() ? holder : anyone();
    Role to = anyone();
    long value = ++flags[word];
    BlockScript s = script(from);
    as(
        from,
        () -> {
          Mode mode = orders ? release(s, from, to) : Mode.of(Order.RELAXED, Scope.SYS);
          switch (random.nextInt(6)) {
            case 0 ->
                s.add(
                    new Atomic(
                        pick(-1, 0),
                        Operator.ADD,
                        Type.U32,
                        at(FLAGS, word),
                        Operand.ONE,
                        Operand.ZERO,
                        mode));
            case 1 ->
                s.add(
                    new Atomic(
                        0,
                        Operator.EXCH,
                        Type.U32,
                        at(FLAGS, word),
                        constant(value),
                        Operand.ZERO,
                        mode));
            default ->
                s.add(
                    new Store(
                        List.of(constant(value)),
                        Type.U32,
                        at(FLAGS, word),
                        rareSlip() ? Mode.WEAK : mode));
          }
        });
    await(to, from, word, value, orders);
    if (random.nextInt(3) == 0) {
      await(anyone(), from, word, value, orders);
    }
    holder = orders ? to : holder;
  }

  /** A third thread raises the flag further, while the new holder may still be waiting for it. */
  private void overwrite() {
    Role signaller = holder;
    flag(0, true);
    Role third = anyone();
    if (!third.equals(signaller)) {
      await(third, signaller, 0, flags[0], random.nextInt(4) > 0);
    }
    BlockScript s = script(third);
    as(
        third,
        () ->
            s.add(
                new Store(
                    List.of(constant(++flags[0])),
                    Type.U32,
                    at(FLAGS, 0),
                    random.nextBoolean()
                        ? release(s, third, holder)
                        : Mode.of(Order.RELAXED, Scope.SYS))));
  }

  /** Two threads take turns on one word, and say so through another, which may order nothing. */
  private void hearsay() {
    Role first = holder;
    Role second = anyone();
    Mode relaxed = Mode.of(Order.RELAXED, Scope.SYS);
    boolean orders = random.nextBoolean();
    Consumer<Role> access =
        role ->
            as(
                role,
                () -> {
                  BlockScript s = script(role);
                  if (random.nextBoolean()) {
                    s.add(
                        new Store(List.of(constant(++flags[0])), Type.U32, at(FLAGS, 0), relaxed));
                  } else {
                    expect(s, at(FLAGS, 0), relaxed, flags[0]);
                  }
                });
    access.accept(first);
    BlockScript s = script(first);
    as(
        first,
        () ->
            s.add(
                new Store(
                    List.of(constant(++flags[1])),
                    Type.U32,
                    at(FLAGS, 1),
                    orders ? release(s, first, second) : relaxed)));
    await(second, first, 1, flags[1], orders);
    access.accept(second);
    holder = orders ? second : holder;
  }

  /** One more arrival than a counter's waiter asked for. */
  private void straggler() {
    counter();
    Role late = anyone();
    flags[2] += 2;
    as(
        late,
        () ->
            script(late)
                .add(
                    new Atomic(
                        -1,
                        Operator.ADD,
                        Type.U32,
                        at(FLAGS, 2),
                        constant(2),
                        Operand.ZERO,
                        Mode.of(Order.RELAXED, Scope.SYS))));
  }

  /** Two threads store one value, as when each block resets a counter or raises a flag. */
  private void chorus() {
    int word = pick(0, 0, 2);
    long value = ++flags[word];
    Role to = anyone();
    Role other = anyone();
    boolean waitsFirst = random.nextBoolean();
    for (boolean first : List.of(true, false)) {
      Role role = first ? holder : other;
      BlockScript s = script(role);
      if (!first && waitsFirst) {
        await(to, holder, word, value, random.nextBoolean());
      }
      as(
          role,
          () ->
              s.add(
                  new Store(
                      List.of(constant(value)),
                      Type.U32,
                      at(FLAGS, word),
                      first ? release(s, role, to) : Mode.of(Order.RELAXED, Scope.SYS))));
      if (random.nextBoolean()) {
        as(role, () -> expect(s, at(FLAGS, word), Mode.of(Order.RELAXED, Scope.SYS), value));
      }
    }
    holder = waitsFirst && random.nextBoolean() ? to : holder;
  }

  /** Signals that are taken one at a time, or after a slip not all of them. */
  private void semaphore() {
    Role to = anyone();
    int signals = 2 + random.nextInt(2);
    for (int i = 0; i < signals; i++) {
      Role from = i == 0 ? holder : anyone();
      BlockScript s = script(from);
      as(
          from,
          () ->
              s.add(
                  new Atomic(
                      -1,
                      Operator.ADD,
                      Type.U32,
                      at(FLAGS, 2),
                      Operand.ONE,
                      Operand.ZERO,
                      release(s, from, to))));
    }
    for (int taken = 1; taken <= signals - (slip() ? 1 : 0); taken++) {
      await(to, holder, 2, flags[2] + taken, true);
      script(to)
          .add(new Check(Type.U32, Operand.ONE, Operand.ONE, false, "an effect between the waits"));
    }
    flags[2] += signals;
    holder = to;
  }

  private void counter() {
    int word = 2;
    Role to = anyone();
    Operand step = constant(pick(1, 1, 2));
    for (int i = 1 + random.nextInt(3); i > 0; i--) {
      Role from = i == 1 ? holder : anyone();
      BlockScript s = script(from);
      Operand amount = random.nextInt(4) == 0 ? constant(3) : step;
      flags[word] += ((Operand.Constant) amount).bits();
      as(
          from,
          () ->
              s.add(
                  new Atomic(
                      pick(-1, 0),
                      Operator.ADD,
                      Type.U32,
                      at(FLAGS, word),
                      amount,
                      Operand.ZERO,
                      release(s, from, to))));
    }
    boolean everyone = gpus * blocks * threads <= 3 && random.nextBoolean();
    for (int i = 0; i < gpus * blocks * threads; i++) {
      Role waiter = new Role(i / threads / blocks, i / threads % blocks, i % threads);
      if (everyone || waiter.equals(to)) {
        await(waiter, holder, word, flags[word], true);
      }
    }
    holder = to;
    if (random.nextInt(4) == 0) {
      flags[word] = 0;
      as(
          to,
          () ->
              script(to)
                  .add(
                      new Store(
                          List.of(Operand.ZERO),
                          Type.U32,
                          at(FLAGS, word),
                          pick(Mode.WEAK, Mode.of(Order.RELAXED, Scope.SYS)))));
    }
  }

  /** Updates with no order, whose result is read after a counter has collected them. */
  private void updates() {
    int word = 3;
    Operator usual = pick(Operator.ADD, Operator.MAX, Operator.OR);
    Role to = anyone();
    for (int i = 0; i < 2; i++) {
      Role from = i == 1 ? holder : anyone();
      Operator operator =
          slip() || random.nextInt(4) == 0
              ? pick(Operator.ADD, Operator.MAX, Operator.EXCH)
              : usual;
      long operand = 1L + random.nextInt(3);
      flags[word] = Arithmetic.apply(operator, Type.U32, flags[word], operand, 0);
      flags[2]++;
      BlockScript s = script(from);
      as(
          from,
          () -> {
            s.add(
                new Atomic(
                    -1,
                    operator,
                    Type.U32,
                    at(FLAGS, word),
                    constant(operand),
                    Operand.ZERO,
                    Mode.of(Order.RELAXED, scope(from, to))));
            s.add(
                new Atomic(
                    -1,
                    Operator.ADD,
                    Type.U32,
                    at(FLAGS, 2),
                    Operand.ONE,
                    Operand.ZERO,
                    release(s, from, to)));
          });
    }
    await(to, holder, 2, flags[2], true);
    as(to, () -> expect(script(to), at(FLAGS, word), Mode.WEAK, flags[word]));
    holder = to;
  }

  private void toggle() {
    Role to = anyone();
    for (Role role : List.of(holder, to)) {
      BlockScript s = script(role);
      long found = flags[4];
      flags[4] = slip() ? found : 1 - found;
      Mode mode = Mode.of(slip() ? Order.RELAXED : Order.ACQ_REL, scope(holder, to));
      as(
          role,
          () -> {
            int head = s.here();
            s.add(
                new Atomic(
                    0,
                    Operator.CAS,
                    Type.U32,
                    at(FLAGS, 4),
                    constant(flags[4]),
                    constant(found),
                    mode));
            s.compute(TEST, Operator.NE, VALUE, constant(found));
            s.add(new Branch(TEST, head));
          });
    }
    holder = to;
  }

  private void barrier() {
    BlockScript s = script(holder);
    Role to =
        new Role(
            holder.gpu(), clustered ? random.nextInt(2) : holder.block(), random.nextInt(threads));
    if (to.block() != holder.block()) {
      for (BlockScript each : scripts[holder.gpu()]) {
        boolean split = random.nextBoolean();
        each.add(
            new Barrier(
                Scope.CLUSTER, Operand.ZERO, constant(2L * threads), 0, Operand.ZERO, !split));
        if (split && !slip()) {
          each.add(new ClusterWait());
        }
      }
    } else if (to.equals(holder) || random.nextInt(3) == 0) {
      sync(s);
    } else {
      int id = random.nextInt(3) == 0 ? 2 : 1;
      as(holder, () -> s.add(Barrier.of(id, 2, random.nextBoolean())));
      as(to, () -> s.add(Barrier.of(id, 2, !slip())));
    }
    holder = to;
  }

  /** Data beside its flag. Nothing is ordered, so the token stays. */
  private void packet() {
    Role from = random.nextBoolean() ? holder : anyone();
    Role to = anyone();
    long round = ++flags[7];
    Mode mode = Mode.of(Order.RELAXED, scope(from, to));
    boolean vector = moves.size() % 2 == 0;
    BlockScript s = script(to);
    as(
        from,
        () ->
            script(from)
                .add(
                    vector
                        ? new Store(
                            List.of(constant(round + 8), constant(round)),
                            Type.U32,
                            at(FLAGS, 6),
                            mode)
                        : new Store(
                            List.of(constant(round << 32 | (round + 8))),
                            Type.U64,
                            at(FLAGS, 6),
                            mode)));
    as(
        to,
        () -> {
          int head = s.here();
          s.add(
              new Load(
                  vector ? List.of(0, 1) : List.of(0),
                  vector ? Type.U32 : Type.U64,
                  at(FLAGS, 6),
                  mode));
          if (!vector) {
            s.compute(OTHER, Operator.SHR, VALUE, constant(32));
          }
          s.compute(TEST, pick(Operator.NE, Operator.LT), OTHER, constant(round));
          s.add(new Branch(TEST, head));
          s.add(new Check(Type.U32, VALUE, constant(round + 8), true, "packet"));
        });
    if (!slip()) {
      Role keeps = holder;
      holder = to;
      long value = ++flags[5];
      as(to, () -> s.add(new Store(List.of(constant(value)), Type.U32, at(FLAGS, 5), mode)));
      await(from, to, 5, value, false);
      holder = keeps;
    }
  }

  /** A strong read in no loop, of a flag that may or may not be settled. */
  private void peek() {
    Role reader = random.nextInt(3) == 0 ? anyone() : holder;
    int word = pick(0, 0, 1, 2);
    BlockScript s = script(reader);
    as(
        reader,
        () ->
            expect(
                s,
                at(FLAGS, word),
                pick(
                    Mode.WEAK,
                    Mode.of(Order.RELAXED, Scope.SYS),
                    Mode.of(Order.RELAXED, Scope.SYS)),
                flags[word]));
    Role keeps = holder;
    holder = reader;
    flag(1, random.nextBoolean());
    holder = reader.equals(keeps) ? holder : keeps;
    if (random.nextBoolean()) {
      flag(0, random.nextBoolean());
    }
  }

  private void relaunch() {
    end(holder.gpu());
    begin(holder.gpu());
    holder = new Role(holder.gpu(), random.nextInt(blocks), random.nextInt(threads));
  }

  private void agent() {
    BlockScript s = script(holder);
    as(
        holder,
        () ->
            s.agent(
                slip(),
                () ->
                    s.add(
                        new Store(
                            List.of(constant(++data[0])), Type.U32, at(DATA, 0), Mode.WEAK))));
    if (!slip()) {
      as(holder, () -> s.add(new Join(HANDLE)));
    }
  }

  /** Hands over within a block by an mbarrier of two arrivals, perhaps with a bulk copy. */
  private void mbarrier(boolean copies) {
    BlockScript s = script(holder);
    Operand barrier = at(SHARED, 0);
    Role to = new Role(holder.gpu(), holder.block(), random.nextInt(threads));
    Role helper = new Role(holder.gpu(), holder.block(), random.nextInt(threads));
    long phase = phases[holder.gpu()][holder.block()]++;
    if (phase == 0) {
      as(
          to,
          () ->
              s.add(
                  new Mbarrier(
                      Mbarrier.Kind.INIT, barrier, constant(2), Operand.ZERO, Order.RELAXED)));
    }
    if (phase == 0 || random.nextInt(3) == 0) {
      sync(s);
    }
    boolean apart = copies && random.nextInt(3) == 0;
    if (apart) {
      Role announcer =
          random.nextBoolean()
              ? holder
              : new Role(holder.gpu(), holder.block(), random.nextInt(threads));
      as(
          announcer,
          () ->
              s.add(
                  new Mbarrier(
                      Mbarrier.Kind.EXPECT_TX,
                      barrier,
                      Operand.ZERO,
                      constant(16),
                      Order.RELAXED)));
    }
    for (boolean first : List.of(true, false)) {
      Role role = first ? holder : helper;
      long bytes = copies && !apart && first ? 16 : 0;
      as(
          role,
          () ->
              s.add(
                  new Mbarrier(
                      Mbarrier.Kind.ARRIVE,
                      barrier,
                      Operand.ONE,
                      constant(bytes),
                      slip() ? Order.RELAXED : Order.RELEASE)));
    }
    if (copies) {
      as(holder, () -> copy(s, true, barrier));
    }
    s.by(
        1 << to.thread() | (random.nextBoolean() ? s.all() : 0),
        () -> {
          int head = s.here();
          Order order = pick(Order.ACQUIRE, Order.ACQUIRE, Order.RELAXED);
          s.add(new TestPhase(0, barrier, constant(phase & 1), order));
          s.compute(TEST, Operator.AND, VALUE, Operand.ONE);
          s.compute(TEST, Operator.EQ, TEST, Operand.ZERO);
          s.add(new Branch(TEST, head));
          if (order == Order.RELAXED && !slip()) {
            s.add(new Fence(Order.ACQUIRE, Scope.CTA));
          }
        });
    if (copies) {
      as(to, () -> expect(s, constant(STAGE), Mode.WEAK, data[0]));
    }
    holder = to;
  }

  private void bulkStore() {
    BlockScript s = script(holder);
    as(
        holder,
        () -> {
          s.add(
              new Store(
                  IntStream.range(0, 4).mapToObj(word -> constant(++data[word])).toList(),
                  Type.U32,
                  constant(STAGE),
                  Mode.WEAK));
          copy(s, false, null);
          s.add(new Submit(Proxy.ASYNC));
          s.add(new Drain(Proxy.ASYNC, slip(), slip() ? 1 : 0));
        });
  }

  private void copy(BlockScript s, boolean fetches, Operand barrier) {
    if (!slip()) {
      s.add(
          new ProxyFence(
              Proxy.ASYNC, slip() ? pick(Region.Space.SHARED, Region.Space.GLOBAL) : null));
    }
    s.add(
        new Transfer(
            Proxy.ASYNC,
            fetches,
            constant(STAGE),
            List.of(at(DATA, 0)),
            constant(16),
            16,
            Transfer.WHOLE_CHUNK,
            Operator.MOVE,
            Type.U32,
            barrier,
            false));
  }

  private void await(Role waiter, Role signaller, int word, long value, boolean acquires) {
    BlockScript s = script(waiter);
    boolean byFence = acquires && random.nextInt(3) == 0;
    Mode mode =
        Mode.of(
            acquires && !byFence && !slip() ? Order.ACQUIRE : Order.RELAXED,
            scope(waiter, signaller));
    Operator fails = random.nextInt(5) == 0 ? Operator.NE : Operator.LT;
    Operand wanted = constant(slip() ? value - 1 : value);
    int form = random.nextInt(12);
    Runnable poll =
        () -> {
          if (form == 0) {
            s.add(
                new Atomic(
                    0, Operator.ADD, Type.U32, at(FLAGS, word), Operand.ZERO, Operand.ZERO, mode));
          } else {
            s.add(new Load(List.of(0), Type.U32, at(FLAGS, word), mode));
          }
        };
    Runnable loop =
        () -> {
          int head = s.here();
          poll.run();
          if (form == 2 || form == 3) {
            s.add(
                new Load(
                    List.of(1),
                    Type.U32,
                    form == 2 ? at(FLAGS, 1) : at(DATA, 7),
                    form == 2 ? mode : Mode.WEAK));
            s.compute(OTHER, Operator.GT, OTHER, constant(flags[1]));
            s.compute(VALUE, Operator.ADD, VALUE, OTHER);
          }
          s.compute(TEST, fails, VALUE, wanted);
          s.add(new Branch(TEST, head));
        };
    as(
        waiter,
        () -> {
          if (form == 1) {
            poll.run();
            s.compute(TEST, fails == Operator.NE ? Operator.EQ : Operator.GE, VALUE, wanted);
            s.unless(TEST, loop);
          } else {
            loop.run();
          }
          if (form == 4) {
            s.add(new Check(Type.U32, VALUE, wanted, true, "flag"));
          }
          if (byFence && !slip()) {
            s.add(
                new Fence(pick(Order.ACQUIRE, Order.ACQ_REL, Order.SC), scope(waiter, signaller)));
          }
        });
  }

  private Mode release(BlockScript s, Role from, Role to) {
    boolean byFence = random.nextInt(3) == 0;
    if (byFence && !slip()) {
      s.add(new Fence(pick(Order.RELEASE, Order.ACQ_REL, Order.SC), scope(from, to)));
    }
    return Mode.of(byFence || slip() ? Order.RELAXED : Order.RELEASE, scope(from, to));
  }

  private Scope scope(Role a, Role b) {
    if (slip() && random.nextBoolean()) {
      return pick(Scope.values());
    }
    Scope least =
        a.gpu() != b.gpu()
            ? Scope.SYS
            : a.block() == b.block() ? Scope.CTA : clustered ? Scope.CLUSTER : Scope.GPU;
    return random.nextInt(6) == 0 ? least : Scope.SYS;
  }

  private void expect(BlockScript s, Operand address, Mode mode, long value) {
    s.add(new Load(List.of(0), Type.U32, address, mode));
    s.add(new Check(Type.U32, VALUE, constant(value), true, "value"));
  }

  private void sync(BlockScript s) {
    if (!slip()) {
      s.add(Barrier.of(random.nextInt(4) == 0 ? Barrier.warpId(0, s.all()) : 0, threads, true));
    }
  }

  private void begin(int gpu) {
    rounds[gpu]++;
    Arrays.fill(phases[gpu], 0);
    Arrays.setAll(scripts[gpu], block -> new BlockScript(threads));
  }

  private void end(int gpu) {
    List<Launch.Block> grid =
        IntStream.range(0, blocks)
            .mapToObj(
                block ->
                    scripts[gpu][block].block(
                        "g%d.r%d.b%d".formatted(gpu, rounds[gpu], block),
                        clustered ? 0 : block,
                        sharesCode))
            .toList();
    launches.add(new Launch("random", gpu, 0, rounds[gpu], false, grid));
  }

  private void as(Role role, Runnable statement) {
    script(role).by(1 << role.thread(), statement);
  }

  private BlockScript script(Role role) {
    return scripts[role.gpu()][role.block()];
  }

  private Role anyone() {
    return new Role(random.nextInt(gpus), random.nextInt(blocks), random.nextInt(threads));
  }

  private boolean rareSlip() {
    boolean first = slip();
    return first && slip();
  }

  private boolean slip() {
    return random.nextDouble() < slips;
  }

  @SafeVarargs
  private <T> T pick(T... options) {
    return options[random.nextInt(options.length)];
  }

  private static Operand at(int region, int word) {
    return constant(Region.address(region, 4L * word));
  }

  private static Region region(String name, Region.Space space) {
    return new Region(name, space, Region.NO_GPU, Type.U32, WORDS, List.of(), 0, Region.NO_ALIAS);
  }

  @Override
  public String toString() {
    StringBuilder text =
        new StringBuilder(
            program.name() + " " + model + " " + assumptions + " " + program.machine());
    for (Launch launch : program.launches()) {
      for (Launch.Block block : launch.blocks()) {
        Code code = block.threads().get(0);
        text.append("\n%s, %d threads".formatted(code.sites().at(0).file(), threads));
        for (int pc = 0; pc < code.instructions().size(); pc++) {
          text.append("\n  %d %s".formatted(pc + 1, code.instructions().get(pc)));
        }
      }
    }
    return text.toString();
  }
}
