package dev.fenceline.internal.device;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.check.FindingKind;
import dev.fenceline.device.Memory;
import dev.fenceline.device.Run.Step;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A thread or an agent of a {@link SteppedRun}, with real values in its registers. */
final class HostThread {

  /** How many waits pass between two looks at the other strands. */
  private static final int LOOK = 1024;

  /**
   * A loop is stuck after this many looks with no effect anywhere; more if its registers change.
   */
  private static final int IDLE_LOOKS = 8;

  private static final int BUSY_LOOKS = 2048;
  private static final Set<Class<?>> WITHOUT_EFFECT =
      Set.of(
          Instruction.Limit.class,
          Instruction.Warning.class,
          Instruction.ProxyFence.class,
          Instruction.AliasFence.class);
  private static final Set<Class<?>> RUNNABLE =
      Set.of(
          Instruction.Compute.class,
          Instruction.Convert.class,
          Instruction.Load.class,
          Instruction.Store.class,
          Atomic.class,
          Instruction.Fence.class,
          Instruction.RestrictedFence.class,
          Barrier.class,
          Instruction.ClusterWait.class,
          Instruction.Depart.class,
          Exchange.class,
          Instruction.Branch.class,
          Instruction.Choose.class,
          Instruction.Check.class,
          Instruction.Trap.class,
          Instruction.Fork.class,
          Instruction.Join.class,
          Instruction.Exit.class);

  final int place;
  private final SteppedRun run;
  private final int thread;
  private final Threads.Place where;
  private final List<Instruction> code;
  private final long[] registers;
  private final @Nullable HostSyncPoint end;
  private final List<HostThread> agents = new ArrayList<>();
  private int pc;
  private int turn;
  private @Nullable HostSyncPoint clusterPhase;

  /** The instruction that it last began, or -1. */
  private int current = -1;

  private volatile @Nullable HostSyncPoint awaited;
  private volatile boolean ended;

  /** How many effects the run had when this strand's loop was found to be stuck. */
  private volatile long stuckAt = -1;

  private int polls;
  private int repeats;
  private int quietLooks;
  private long effectsSeen = -1;
  private int registersSeen;

  /** A thread, which waits for {@code start} and tells {@code end}. */
  HostThread(
      SteppedRun run, int thread, @Nullable HostSyncPoint start, @Nullable HostSyncPoint end) {
    this.run = run;
    this.thread = thread;
    this.end = end;
    place = run.workload.placeOf(thread);
    where = run.workload.program().place(place);
    code = where.code().instructions();
    registers = new long[where.code().registers()];
    awaited = start;
  }

  static Optional<String> whyUnsupported(Instruction instruction) {
    if ((instruction instanceof Instruction.Load load && load.mode().undivided())
        || (instruction instanceof Instruction.Store store && store.mode().undivided())) {
      return Optional.of("a 128-bit access that must not tear");
    }
    boolean known =
        RUNNABLE.contains(instruction.getClass())
            || WITHOUT_EFFECT.contains(instruction.getClass());
    return known
        ? Optional.empty()
        : Optional.of("the instruction " + instruction.getClass().getSimpleName());
  }

  /** Agents take turns with the thread that started them. */
  Step stepWithAgents(Memory memory) {
    if (agents.isEmpty()) {
      return step(memory);
    }
    for (int tried = 0; tried <= agents.size(); tried++) {
      turn = (turn + 1) % (agents.size() + 1);
      if ((turn == 0 ? this : agents.get(turn - 1)).step(memory) == Step.RAN) {
        return Step.RAN;
      }
    }
    agents.removeIf(HostThread::hasEnded);
    return ended && agents.isEmpty() ? Step.ENDED : Step.WAITING;
  }

  private Step step(Memory memory) {
    if (ended) {
      return Step.ENDED;
    }
    HostSyncPoint gathering = awaited;
    if (gathering != null) {
      if (!gathering.isComplete()) {
        if (++polls % LOOK == 0) {
          run.endIfStuck();
        }
        return Step.WAITING;
      }
      awaited = null;
      leave(gathering, memory);
    }
    while (pc < code.size()) {
      current = pc;
      Step step = execute(code.get(pc++), memory);
      if (step != null) {
        return step;
      }
    }
    if (end != null) {
      memory.fence(Order.RELEASE, Scope.SYS);
      run.arrive(end);
    }
    ended = true;
    return agents.isEmpty() ? Step.ENDED : Step.RAN;
  }

  /** Returns null if the step goes on. */
  private @Nullable Step execute(Instruction instruction, Memory memory) {
    if (instruction instanceof Instruction.Compute c) {
      registers[c.target()] =
          Arithmetic.apply(c.operator(), c.type(), read(c.a()), read(c.b()), read(c.c()));
    } else if (instruction instanceof Instruction.Load load) {
      return load(load, memory);
    } else if (instruction instanceof Instruction.Store store) {
      return store(store, memory);
    } else if (instruction instanceof Instruction.Branch branch) {
      pc = read(branch.condition()) == 0 ? pc : branch.destination();
      return pc <= current ? repeat() : null;
    } else if (instruction instanceof Atomic atomic) {
      return atomic(atomic, memory);
    } else if (instruction instanceof Instruction.Convert c) {
      registers[c.target()] = Arithmetic.convert(c.to(), c.from(), read(c.value()));
    } else if (instruction instanceof Instruction.Fence fence) {
      memory.fence(fence.order(), fence.scope());
    } else if (instruction instanceof Instruction.RestrictedFence) {
      memory.fence(Order.ACQ_REL, Scope.CLUSTER);
    } else if (instruction instanceof Barrier barrier) {
      return barrier(barrier, memory);
    } else if (instruction instanceof Instruction.ClusterWait) {
      awaited = clusterPhase;
      clusterPhase = null;
      return awaited == null ? stop(FindingKind.MISUSE, Observation.Fault.MEETING) : Step.RAN;
    } else if (instruction instanceof Instruction.Depart) {
      run.depart(where, clusterPhase);
    } else if (instruction instanceof Exchange exchange) {
      return exchange.kind() == Exchange.Kind.SUM || exchange.kind() == Exchange.Kind.LEAVE
          ? sum(exchange)
          : exchange(exchange);
    } else if (instruction instanceof Instruction.Check check) {
      if (Arithmetic.normalise(check.type(), read(check.actual()) ^ read(check.expected())) != 0) {
        run.report(fault(FindingKind.ASSERTION, check.messageAt(read(check.index()))), false);
      }
    } else if (instruction instanceof Instruction.Trap trap) {
      return stop(trap.kind(), trap.message());
    } else if (instruction instanceof Instruction.Choose choice) {
      registers[choice.target()] = run.choose(choice.options());
    } else if (instruction instanceof Instruction.Fork fork) {
      return fork(fork);
    } else if (instruction instanceof Instruction.Join join) {
      HostThread agent = run.agent(read(join.handle()));
      awaited = agent == null ? null : agent.end;
      return agent == null
          ? stop(FindingKind.MISUSE, "there is no asynchronous work to wait for")
          : Step.RAN;
    } else if (instruction instanceof Instruction.Exit) {
      pc = code.size();
    }
    return null;
  }

  private Step load(Instruction.Load load, Memory memory) {
    int size = load.type().bytes();
    int at = run.workload.locate(place, read(load.address()), size, load.targets().size());
    for (int element = 0; at >= 0 && element < load.targets().size(); element++) {
      long bits = memory.load(at + element * size, size, load.mode().order(), load.mode().scope());
      registers[load.targets().get(element)] = Arithmetic.normalise(load.type(), bits);
    }
    return at < 0 ? stop(FindingKind.MISUSE, Observation.Fault.ADDRESS) : Step.RAN;
  }

  private Step store(Instruction.Store store, Memory memory) {
    int size = store.type().bytes();
    int at = run.workload.locate(place, read(store.address()), size, store.values().size());
    for (int element = 0; at >= 0 && element < store.values().size(); element++) {
      memory.store(
          at + element * size,
          size,
          cut(read(store.values().get(element)), size),
          store.mode().order(),
          store.mode().scope());
    }
    run.noteEffect(thread);
    return at < 0 ? stop(FindingKind.MISUSE, Observation.Fault.ADDRESS) : Step.RAN;
  }

  private Step atomic(Atomic atomic, Memory memory) {
    int size = atomic.type().bytes();
    int at = run.workload.locate(place, read(atomic.address()), size, 1);
    if (at < 0) {
      return stop(FindingKind.MISUSE, Observation.Fault.ADDRESS);
    }
    Mode mode = atomic.mode();
    boolean once = atomic.operator() == Operator.CAS;
    long found =
        once
            ? cut(read(atomic.compare()), size)
            : memory.load(at, size, Order.RELAXED, mode.scope());
    long expected;
    long value;
    do {
      expected = found;
      value =
          cut(
              Arithmetic.apply(atomic.operator(), atomic.type(), expected, read(atomic.value()), 0),
              size);
      found = memory.compareAndExchange(at, size, expected, value, mode.order(), mode.scope());
    } while (!once && found != expected);
    if (found == expected && value != found) {
      run.noteEffect(thread);
    }
    if (atomic.target() != Instruction.NO_TARGET) {
      registers[atomic.target()] = Arithmetic.normalise(atomic.type(), found);
    }
    return Step.RAN;
  }

  private Step barrier(Barrier barrier, Memory memory) {
    long members = read(barrier.members());
    if (members < 1) {
      return stop(FindingKind.MISUSE, Observation.Fault.MEETING);
    }
    Scope level = barrier.level();
    memory.fence(Order.RELEASE, level);
    HostSyncPoint phase =
        run.arrive(
            new SteppedRun.Key(
                level == Scope.CTA ? where.blockId() : where.clusterId(),
                level,
                read(barrier.id()),
                members),
            level,
            0,
            0);
    awaited = barrier.waits() ? phase : null;
    clusterPhase = level == Scope.CTA || barrier.waits() ? clusterPhase : phase;
    return Step.RAN;
  }

  private Step sum(Exchange exchange) {
    SteppedRun.Key key =
        new SteppedRun.Key(
            where.blockId(), Exchange.Kind.SUM, read(exchange.lane()), read(exchange.lanes()));
    awaited = run.arrive(key, null, 0, read(exchange.value()));
    return Step.RAN;
  }

  private Step exchange(Exchange exchange) {
    int lanes = (int) read(exchange.lanes());
    int own = where.thread() % WARP;
    long source = exchange.kind() == Exchange.Kind.SHUFFLE ? read(exchange.lane()) : own;
    if ((lanes >>> own & 1) == 0 || source < 0 || source >= WARP || (lanes >>> source & 1) == 0) {
      return stop(FindingKind.MISUSE, Observation.Fault.MEETING);
    }
    awaited =
        run.arrive(
            new SteppedRun.Key(
                where.blockId(),
                exchange.kind(),
                exchange.meetingId(where.thread() / WARP, lanes),
                Integer.bitCount(lanes)),
            null,
            own,
            read(exchange.value()));
    return Step.RAN;
  }

  private void leave(HostSyncPoint gathering, Memory memory) {
    if (gathering.scope != null) {
      memory.fence(Order.ACQUIRE, gathering.scope);
      return;
    }
    Exchange exchange = (Exchange) code.get(current);
    if (exchange.kind() == Exchange.Kind.LEAVE) {
      pc = gathering.values[0] == 0 ? pc : current;
      return;
    }
    long ballot = 0;
    for (int lane = 0; lane < WARP; lane++) {
      ballot |= gathering.values[lane] == 0 ? 0 : 1L << lane;
    }
    registers[exchange.target()] =
        switch (exchange.kind()) {
          case ALL -> (int) ballot == (int) read(exchange.lanes()) ? 1 : 0;
          case ANY -> ballot == 0 ? 0 : 1;
          case BALLOT -> ballot;
          case SUM -> gathering.values[0];
          default -> gathering.values[(int) read(exchange.lane())];
        };
  }

  private Step fork(Instruction.Fork fork) {
    HostThread agent = new HostThread(run, thread, null, new HostSyncPoint(1, Scope.SYS));
    System.arraycopy(registers, 0, agent.registers, 0, registers.length);
    agent.pc = fork.entry();
    agents.add(agent);
    int handle = run.add(agent);
    if (fork.target() != Instruction.NO_TARGET) {
      registers[fork.target()] = handle;
    }
    return Step.RAN;
  }

  private Step repeat() {
    if (++repeats % LOOK == 0) {
      long effects = run.effects();
      int hash = Arrays.hashCode(registers);
      quietLooks = effects == effectsSeen ? quietLooks + 1 : 0;
      stuckAt = quietLooks >= (hash == registersSeen ? IDLE_LOOKS : BUSY_LOOKS) ? effects : -1;
      effectsSeen = effects;
      registersSeen = hash;
      if (stuckAt >= 0) {
        run.endIfStuck();
      }
    }
    return Step.WAITING;
  }

  private Step stop(FindingKind kind, String message) {
    run.report(fault(kind, message), true);
    return Step.ENDED;
  }

  private long read(Operand operand) {
    if (operand instanceof Operand.Register register) {
      return registers[register.index()];
    }
    if (operand instanceof Operand.Constant constant) {
      return constant.bits();
    }
    return switch ((Operand.Special) operand) {
      case THREAD_INDEX -> where.thread();
      case BLOCK_INDEX -> where.block();
      case GPU_INDEX -> run.workload.program().launchOf(place).gpu();
    };
  }

  private static long cut(long bits, int bytes) {
    return bits & (-1L >>> (Long.SIZE - Byte.SIZE * bytes));
  }

  long register(int index) {
    return registers[index];
  }

  Observation.Fault fault(FindingKind kind, String message) {
    return new Observation.Fault(kind, message, place, Math.max(0, current));
  }

  boolean hasBegun() {
    return current >= 0;
  }

  boolean hasEnded() {
    return ended;
  }

  boolean isBlocked() {
    HostSyncPoint gathering = awaited;
    return gathering != null && !gathering.isComplete();
  }

  boolean spinsAt(long effects) {
    return stuckAt == effects;
  }
}
