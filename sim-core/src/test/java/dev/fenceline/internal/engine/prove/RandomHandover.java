package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * A word that threads hand to each other, and reach by pointers, aliases and fabric operations; or
 * a barrier on multicast counters; or packets of sixteen bytes. Each is correct but for a slip now
 * and then.
 */
final class RandomHandover {
  // Global memory has the data in its first words, and flags after them.
  private static final int MEMORY = 0;
  private static final int ALIAS = 1;
  private static final int MULTICAST = 2;
  private static final int ENDPOINT = 3;
  private static final int OTHER_ENDPOINT = 4;
  private static final int SHARED = 5;
  private static final int WORDS = 64;
  private static final int FIRST_FLAG = 8;
  private static final int CHUNK = 8;
  private static final Operand RESULT = new Operand.Register(0);
  private static final Operand POLLED = new Operand.Register(1);

  /** Threads 0 and 1 share a block, 2 is on their GPU, 3 on another, and 4 in the next launch. */
  private static final int LATER = 4;

  final Program program;
  private final SplittableRandom random;
  private int slipsOneIn;
  private final List<Script> threads = new ArrayList<>();
  private int flags = FIRST_FLAG;
  private int barriers;
  private long value;

  RandomHandover(long seed) {
    this(seed, RandomHandover::draw);
  }

  private RandomHandover(long seed, Consumer<RandomHandover> protocol) {
    random = new SplittableRandom(seed);
    slipsOneIn = pick(8, 16, 32, 1000);
    for (int thread = 0; thread <= LATER; thread++) {
      threads.add(new Script(thread));
    }
    protocol.accept(this);

    Set<Assumption> on = Grounds.profile(random.nextInt(4) == 0);
    if (random.nextInt(8) == 0) {
      on.remove(Assumption.FETCH_NEEDS_NO_FENCE);
    }
    if (random.nextInt(4) == 0) {
      on.add(Assumption.MERGED_FABRIC_FENCES);
    }
    program = assemble().under(on);
  }

  /**
   * A relaxed load, and then a multicast reduction of its word with no alias fence between them.
   */
  static Program loadThenUpdate() {
    return new RandomHandover(
            0,
            drawn -> {
              drawn.slipsOneIn = Integer.MAX_VALUE;
              drawn.threads.get(0).expect(MEMORY, 0, 0, Order.RELAXED);
              drawn.threads.get(0).write(MULTICAST, 0, true, 1, Order.RELAXED);
            })
        .program.under(Grounds.profile(false));
  }

  private void draw() {
    if (random.nextInt(12) == 0) {
      counterBarrier();
    } else if (random.nextInt(10) == 0) {
      packets();
    } else {
      turns();
    }
  }

  private void turns() {
    Script holder = threads.get(random.nextInt(LATER));
    int route = route();
    access(holder, route);
    for (int turn = 1 + random.nextInt(3); turn > 0; turn--) {
      Script next =
          threads.get(holder.number == LATER ? LATER : pick(holder.number, 0, 1, 2, 3, 3, LATER));
      int nextRoute = random.nextInt(3) == 0 ? route : route();
      handOver(holder, next, proxyOf(route), proxyOf(nextRoute), route != nextRoute);
      holder = next;
      route = nextRoute;
      access(holder, route);
    }
  }

  private void access(Script by, int route) {
    int kind = random.nextInt(5);
    if (kind < 2) {
      by.expect(route, 0, value, random.nextInt(5) == 0 ? Order.RELAXED : Order.WEAK);
      return;
    }
    long operand = 1L + random.nextInt(3);
    value = kind == 2 ? value + operand : value + 4;
    Order order = kind == 2 || random.nextInt(5) == 0 ? Order.RELAXED : Order.WEAK;
    by.write(route, 0, kind == 2, kind == 2 ? operand : value, order);
    by.flush();
  }

  private void handOver(Script from, Script to, Proxy producer, Proxy consumer, boolean moves) {
    boolean plain = producer == Proxy.GENERIC && consumer == Proxy.GENERIC;
    boolean sameBlock = from.number == to.number || from.number + to.number == 1;
    boolean bridges = !plain && ((moves || !sameBlock) ? !slips() : random.nextBoolean());
    boolean fencesAliasFirst = random.nextBoolean();
    if (from.number != LATER && to.number == LATER && random.nextInt(4) > 0) {
      return;
    }
    if (plain && moves && fencesAliasFirst) {
      from.unlessSlip(new Instruction.AliasFence());
    }
    if (sameBlock && bridges && from.number == to.number && slips()) {
      from.fence(Order.ACQUIRE, producer, consumer);
      from.fence(Order.RELEASE, producer, consumer);
    } else if (sameBlock) {
      from.fenceIf(bridges, Order.RELEASE, producer, consumer);
      meet(from, to);
      to.fenceIf(bridges, Order.ACQUIRE, producer, consumer);
    } else {
      signal(from, to, bridges ? producer : Proxy.GENERIC, bridges ? consumer : Proxy.GENERIC);
    }
    if (plain && moves && !fencesAliasFirst) {
      to.unlessSlip(new Instruction.AliasFence());
    }
  }

  /** A neighbour in the block may raise the flag, or poll it. */
  private void signal(Script from, Script to, Proxy producer, Proxy consumer) {
    int flag = flags++;
    int route = pick(MEMORY, MULTICAST, ENDPOINT, ENDPOINT, slips() ? ALIAS : MEMORY);
    boolean byFences = producer != consumer || producer == Proxy.FABRIC || random.nextBoolean();
    from.fenceIf(byFences || route == ENDPOINT, Order.RELEASE, producer, consumer);
    Script raiser = orNeighbour(from);
    meet(from, raiser);
    boolean adds = random.nextBoolean();
    raiser.write(route, flag, adds, 1, byFences ? Order.RELAXED : Order.RELEASE);
    if (route == ENDPOINT && slips()) {
      // It waits for an answer before it submits.
      int answer = flags++;
      raiser.await(answer, 1, Order.RELAXED);
      to.await(flag, 1, Order.RELAXED);
      to.write(MEMORY, answer, false, 1, Order.RELAXED);
    }
    raiser.flush();
    if (random.nextInt(6) == 0) {
      raiser.write(slips() ? MEMORY : route, flag, adds, 2, Order.RELAXED);
      raiser.flush();
    }

    Script poller = orNeighbour(to);
    poller.await(flag, 1, byFences ? Order.RELAXED : Order.ACQUIRE);
    meet(poller, to);
    to.fenceIf(byFences, Order.ACQUIRE, producer, consumer);
  }

  /** Two threads arrive at the counters of two, one of which may then arrive again. */
  private void counterBarrier() {
    Script fast = threads.get(0);
    Script slow = threads.get(2);
    Script watcher = threads.get(3);
    boolean fabric = random.nextBoolean();
    Proxy consumer = fabric && random.nextBoolean() ? Proxy.FABRIC : Proxy.GENERIC;
    int route = fabric ? ENDPOINT : pick(MEMORY, MULTICAST);
    slow.write(MEMORY, 0, false, 7, Order.WEAK);
    slow.arrive(route, consumer);
    fast.arrive(route, consumer);
    fast.await(FIRST_FLAG, slips() ? 1 : 2, Order.RELAXED);
    fast.fence(Order.ACQUIRE, Proxy.GENERIC, consumer);
    long again = slips() ? 2 : 1;
    fast.fence(Order.RELEASE, Proxy.GENERIC, consumer);
    fast.write(route, FIRST_FLAG + 1, true, again, Order.RELAXED);
    fast.flush();
    if (slips()) {
      // It comes last, but knows nothing of the others.
      fast.write(MEMORY, FIRST_FLAG + 2, false, 1, Order.RELAXED);
      threads.get(1).await(FIRST_FLAG + 2, 1, Order.RELAXED);
      threads.get(1).write(route, FIRST_FLAG + 1, true, 1, Order.RELAXED);
    }

    watcher.await(FIRST_FLAG + 1, slips() ? pick(1, 3) : 2, Order.RELAXED);
    if (again == 2) {
      watcher.expectPolledOtherThan(3);
    }
    watcher.fence(Order.ACQUIRE, Proxy.GENERIC, consumer);
    watcher.expect(consumer == Proxy.FABRIC ? ENDPOINT : MEMORY, 0, 7, Order.WEAK);
    if (random.nextInt(3) == 0) {
      watcher.await(FIRST_FLAG + 1, slips() ? 2 : 3, Order.ACQUIRE);
      watcher.expect(MEMORY, FIRST_FLAG + 1, 3, pick(Order.WEAK, Order.RELAXED));
    }
  }

  /** The second word of a packet is its flag. */
  private void packets() {
    Script sender = threads.get(0);
    Script receiver = threads.get(pick(1, 2, 3));
    for (int round = 1, rounds = pick(1, 2); round <= rounds; round++) {
      if (round > 1 && !slips()) {
        receiver.write(MEMORY, FIRST_FLAG, false, 1, Order.RELEASE);
        sender.await(FIRST_FLAG, 1, Order.ACQUIRE);
      }
      sender.send(10L * round, round);
      receiver.receive(10L * round, round);
      if (slips()) {
        pick(sender, threads.get(LATER)).write(MEMORY, 1, false, round, Order.RELAXED);
      }
    }
  }

  private Script orNeighbour(Script thread) {
    return thread.number < 2 && random.nextInt(3) == 0 ? threads.get(1 - thread.number) : thread;
  }

  private void meet(Script one, Script other) {
    if (one.number != other.number && !slips()) {
      Instruction barrier = Instruction.Barrier.of(barriers++, 2, true);
      one.code.add(barrier);
      other.code.add(barrier);
    }
  }

  private int route() {
    return pick(
        MEMORY, MEMORY, MEMORY, ALIAS, MULTICAST, ENDPOINT, ENDPOINT, ENDPOINT, OTHER_ENDPOINT);
  }

  private static Proxy proxyOf(int route) {
    return route >= ENDPOINT ? Proxy.FABRIC : Proxy.GENERIC;
  }

  private boolean slips() {
    return random.nextInt(slipsOneIn) == 0;
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private Program assemble() {
    List<Region> regions = new ArrayList<>();
    for (int index = 0; index <= SHARED; index++) {
      regions.add(
          new Region(
              "r" + index,
              index == SHARED ? Region.Space.SHARED : Region.Space.GLOBAL,
              0,
              Type.U64,
              WORDS,
              List.of(),
              0,
              index == MEMORY || index == SHARED ? Region.NO_ALIAS : MEMORY,
              index == MULTICAST));
    }
    List<Launch> launches =
        List.of(
            new Launch("first", 0, 0, 1, false, List.of(block(0, 0, 1), block(1, 2))),
            new Launch("peer", 1, 0, 1, false, List.of(block(0, 3))),
            new Launch("second", 0, 0, 2, false, List.of(block(0, LATER))));
    return new Program("handover", new Machine(1, 2), regions, launches, null);
  }

  private Launch.Block block(int cluster, int... members) {
    List<Code> codes = new ArrayList<>();
    for (int member : members) {
      Script script = threads.get(member);
      script.flushSurely();
      codes.add(new Code(script.code, 2, pc -> Site.of("T" + member, pc + 1, "")));
    }
    return new Launch.Block(cluster, codes);
  }

  private static Operand address(int region, int word) {
    return constant(Region.address(region, (long) CHUNK * word));
  }

  private static Operand constant(long bits) {
    return new Operand.Constant(bits);
  }

  /** One thread's code. It has an mbarrier and a few buffers of its own. */
  private final class Script {
    final int number;
    final List<Instruction> code = new ArrayList<>();
    private final int mbarrier;
    private int buffer;
    private int units;
    private int phases;
    private boolean hasMbarrier;

    Script(int number) {
      this.number = number;
      mbarrier = number % 2 * (WORDS / 2);
      buffer = mbarrier + 1;
    }

    void write(int route, int word, boolean adds, long operand, Order order) {
      Operator operator = adds ? Operator.ADD : Operator.MOVE;
      Mode mode = order.isStrong() ? Mode.of(order, slips() ? Scope.GPU : Scope.SYS) : Mode.WEAK;
      if (proxyOf(route) == Proxy.FABRIC) {
        buffer += random.nextBoolean() ? 1 : 0;
        store(address(SHARED, buffer), operand, Mode.WEAK);
        unlessSlip(
            random.nextInt(5) == 0
                ? new Instruction.FabricFence(Order.RELEASE, Proxy.GENERIC, Proxy.FABRIC)
                : new Instruction.ProxyFence(Proxy.ASYNC));
        transfer(false, operator, List.of(address(route, word)));
      } else if (adds) {
        add(address(route, word), operand, mode);
      } else {
        store(address(route, word), operand, mode);
      }
    }

    void expect(int route, int word, long expected, Order order) {
      Operand from = address(route, word);
      Mode mode = order.isStrong() ? Mode.of(order, Scope.SYS) : Mode.WEAK;
      if (proxyOf(route) == Proxy.FABRIC) {
        from = address(SHARED, ++buffer);
        mode = Mode.WEAK;
        store(from, 99, Mode.WEAK);
        unlessSlip(new Instruction.ProxyFence(Proxy.ASYNC));
        transfer(true, Operator.MOVE, List.of(address(route, word)));
        flush();
        if (random.nextBoolean()) {
          code.add(new Instruction.ProxyFence(Proxy.ASYNC));
        }
      }
      code.add(new Instruction.Load(List.of(0), Type.U64, from, mode));
      code.add(new Instruction.Check(Type.U64, RESULT, constant(expected), true, "the data"));
    }

    /** Adds to two counters in no order, as one instruction on a multicast address does. */
    void arrive(int route, Proxy consumer) {
      List<Operand> counters = List.of(address(route, FIRST_FLAG), address(route, FIRST_FLAG + 1));
      if (route == ENDPOINT) {
        fence(Order.RELEASE, Proxy.GENERIC, consumer);
        store(address(SHARED, ++buffer), 1, Mode.WEAK);
        code.add(new Instruction.ProxyFence(Proxy.ASYNC));
        transfer(false, Operator.ADD, counters);
        flush();
        return;
      }
      Mode mode = Mode.of(slips() ? Order.RELAXED : Order.RELEASE, slips() ? Scope.GPU : Scope.SYS);
      for (Operand counter : counters) {
        code.add(new Instruction.Fork(Instruction.NO_TARGET, code.size() + 2));
        code.add(new Instruction.Branch(Operand.ONE, code.size() + 3));
        add(counter, 1, mode);
        code.add(new Instruction.Exit());
      }
    }

    void await(int flag, long least, Order order) {
      int head = code.size();
      Mode mode = Mode.of(slips() ? Order.RELAXED : order, slips() ? Scope.GPU : Scope.SYS);
      code.add(new Instruction.Load(List.of(1), Type.U64, address(MEMORY, flag), mode));
      compute(slips() ? Operator.NE : Operator.LT, POLLED, least);
      code.add(new Instruction.Branch(RESULT, head));
    }

    void send(long data, long flag) {
      code.add(
          new Instruction.Store(
              List.of(constant(data), constant(flag)), Type.U64, address(MEMORY, 0), packetMode()));
    }

    void receive(long data, long flag) {
      int head = code.size();
      code.add(new Instruction.Load(List.of(1, 0), Type.U64, address(MEMORY, 0), packetMode()));
      compute(pick(Operator.NE, Operator.LT), RESULT, flag);
      code.add(new Instruction.Branch(RESULT, head));
      code.add(new Instruction.Check(Type.U64, POLLED, constant(data), true, "the packet"));
    }

    private Mode packetMode() {
      Mode mode = Mode.of(Order.RELAXED, slips() ? Scope.GPU : Scope.SYS);
      return slips() ? mode : mode.whole();
    }

    void expectPolledOtherThan(long unwanted) {
      compute(Operator.EQ, POLLED, unwanted);
      code.add(new Instruction.Check(Type.U64, RESULT, Operand.ZERO, false, "the count"));
    }

    void fenceIf(boolean wanted, Order order, Proxy producer, Proxy consumer) {
      if (wanted) {
        fence(order, producer, consumer);
      }
    }

    void fence(Order order, Proxy producer, Proxy consumer) {
      Proxy from = slips() ? pick(Proxy.GENERIC, Proxy.FABRIC) : producer;
      Proxy to = slips() ? pick(Proxy.GENERIC, Proxy.FABRIC) : consumer;
      unlessSlip(
          from == Proxy.GENERIC && to == Proxy.GENERIC
              ? new Instruction.Fence(order, slips() ? Scope.GPU : Scope.SYS)
              : new Instruction.FabricFence(order, from, to));
    }

    void unlessSlip(Instruction instruction) {
      if (!slips()) {
        code.add(instruction);
      }
    }

    void flush() {
      if (units > 0 && slips()) {
        unlessSlip(new Instruction.Submit(Proxy.FABRIC));
        code.add(new Instruction.Drain(Proxy.FABRIC, true, 0));
      } else {
        flushSurely();
      }
    }

    void flushSurely() {
      if (units == 0) {
        return;
      }
      Operand at = address(SHARED, mbarrier);
      boolean late = slips();
      if (!late) {
        code.add(new Instruction.Submit(Proxy.FABRIC));
      }
      code.add(
          new Instruction.Mbarrier(
              Instruction.Mbarrier.Kind.ARRIVE, at, Operand.ONE, constant(units), Order.RELAXED));
      if (late) {
        unlessSlip(new Instruction.Submit(Proxy.FABRIC));
      }
      int head = code.size();
      Order order = slips() ? Order.RELAXED : Order.ACQUIRE;
      code.add(new Instruction.TestPhase(0, at, constant(phases++ % 2), order));
      compute(Operator.AND, RESULT, Instruction.TestPhase.ENDED);
      compute(Operator.EQ, RESULT, 0);
      code.add(new Instruction.Branch(RESULT, head));
      units = 0;
    }

    private void transfer(boolean fetches, Operator operator, List<Operand> remote) {
      Operand at = address(SHARED, mbarrier);
      if (!hasMbarrier) {
        hasMbarrier = true;
        code.add(
            new Instruction.Mbarrier(
                Instruction.Mbarrier.Kind.INIT, at, Operand.ONE, Operand.ZERO, Order.RELAXED));
      }
      code.add(
          new Instruction.Transfer(
              Proxy.FABRIC,
              fetches,
              address(SHARED, buffer),
              remote,
              constant(CHUNK),
              CHUNK,
              Instruction.Transfer.WHOLE_CHUNK,
              operator,
              Type.U64,
              at,
              false));
      units += fetches ? CHUNK : 1;
    }

    private void store(Operand to, long bits, Mode mode) {
      code.add(new Instruction.Store(List.of(constant(bits)), Type.U64, to, mode));
    }

    private void add(Operand to, long bits, Mode mode) {
      code.add(
          new Instruction.Atomic(
              Instruction.NO_TARGET,
              Operator.ADD,
              Type.U64,
              to,
              constant(bits),
              Operand.ZERO,
              mode));
    }

    private void compute(Operator operator, Operand of, long operand) {
      code.add(new Instruction.Compute(0, operator, Type.U64, of, constant(operand), Operand.ZERO));
    }
  }
}
