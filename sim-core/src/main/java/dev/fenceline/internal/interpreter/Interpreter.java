package dev.fenceline.internal.interpreter;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.async.TileResults;
import dev.fenceline.internal.interpreter.loop.LoopWatch;
import dev.fenceline.internal.interpreter.loop.WaitTime;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Answers;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.internal.program.analysis.Loops;
import dev.fenceline.internal.program.analysis.Responses;
import java.util.Arrays;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Steps threads. A thread is a function of the values that its events take. */
public final class Interpreter {
  /** The bound under which no loop raises {@link Action.PastBound}. */
  public static final int NO_BOUND = Integer.MAX_VALUE;

  static final ThreadState.Continuation ADVANCE = (state, events) -> state.advance();

  /** The loops of so many threads are found by number, and those of the rest by their code. */
  private static final int INDEXED_THREADS = 1 << 14;

  private final Threads threads;
  private final Semantics semantics;
  private final AccessPartition cells;
  private final int bound;
  private final Waiting waiting;
  private final boolean mayWiden;
  private final Budget budget;
  private final @Nullable Loops[] loops;
  private final IdentityHashMap<Code, Loops> loopsByCode = new IdentityHashMap<>();
  private final IdentityHashMap<Code, BitSet> observed;
  private final SyncInstructions meetings;
  private final Dispatcher dispatcher;
  private final TileResults tileResults = new TileResults();
  private @Nullable Successors successors;

  /**
   * Loops whose exit depends on reads raise {@link Action.PastBound} after {@code bound} repeats.
   */
  public Interpreter(
      Threads threads, Semantics semantics, AccessPartition cells, int bound, Budget budget) {
    this(threads, semantics, cells, bound, budget, Waiting.ALONE, false);
  }

  /**
   * @param mayWiden whether a loop that may be a {@linkplain Waiting#WIDE wide} wait restarts the
   *     search
   */
  public Interpreter(
      Threads threads,
      Semantics semantics,
      AccessPartition cells,
      int bound,
      Budget budget,
      Waiting waiting,
      boolean mayWiden) {
    this.waiting = waiting;
    this.mayWiden = mayWiden;
    this.threads = threads;
    this.semantics = semantics;
    this.cells = cells;
    this.bound = bound;
    this.budget = budget;
    loops = new Loops[Math.min(threads.count(), INDEXED_THREADS)];
    observed = observedRegisters(threads);
    meetings = new SyncInstructions(this);
    dispatcher = new Dispatcher(this);
  }

  /**
   * An interpreter for real memory. It learns nothing, so any number of Java threads may share it.
   * It leaves out no pass of a loop, and raises {@link Action.PastBound} before each repeat. As on
   * a GPU, the aligned 8 bytes of a vector do not tear, and any value may be used.
   */
  public static Interpreter forDevice(Threads threads) {
    List<Grant> whole = List.of(Grant.everywhere(Assumption.ATOMIC_8));
    Interpreter interpreter =
        new Interpreter(
            threads,
            Semantics.forgetful(threads, MemoryModel.PTX, whole),
            AccessPartition.none(),
            NO_BOUND,
            Budget.unlimited());
    IntStream.range(0, threads.count()).forEach(interpreter::loops);
    return interpreter;
  }

  boolean isForDevice() {
    return cells.isNone();
  }

  public Threads threads() {
    return threads;
  }

  public Semantics semantics() {
    return semantics;
  }

  public AccessPartition cells() {
    return cells;
  }

  public boolean isLockstep() {
    return waiting != Waiting.ALONE;
  }

  public Waiting waiting() {
    return waiting;
  }

  public boolean mayWiden() {
    return mayWiden;
  }

  /** Whether a read is part of an exchange whose result nobody uses. */
  public boolean overwritesBlindly(Event read) {
    return threads.instruction(read.thread(), read.pc()) instanceof Atomic atomic
        && atomic.operator() == Operator.EXCH
        && (atomic.target() == Instruction.NO_TARGET
            || !loops(read.thread()).liveBefore(read.pc() + 1).get(atomic.target()));
  }

  /** Whether an event is part of an atomic whose result its thread neither uses nor acquires. */
  public boolean discardsResult(Event access) {
    return threads.instruction(access.thread(), access.pc()) instanceof Atomic atomic
        && (access.access().role() == Action.Role.REDUCTION
            || (!atomic.mode().order().acquires() && ignoresResult(access, atomic)));
  }

  /** Whether a thread is at an atomic that always writes, and goes on alike whatever it reads. */
  public boolean isBlindUpdate(ThreadState state) {
    Event next = state.next();
    if (!(threads.instruction(next.thread(), next.pc()) instanceof Atomic atomic)
        || !ignoresResult(next, atomic)) {
      return false;
    }
    return switch (atomic.operator()) {
      case ADD, ADD_FTZ, SUB, XOR, AND, OR, MIN, MAX, INC, DEC -> true;
      default -> false;
    };
  }

  private boolean ignoresResult(Event access, Atomic atomic) {
    Loops own = loops(access.thread());
    return !own.polls(access.pc())
        && (atomic.target() == Instruction.NO_TARGET || !own.isEverRead(atomic.target()));
  }

  public long valueOf(ThreadState state, Operand operand) {
    return read(state, operand).bits();
  }

  /** An interpreter that knows what this one does, for another thread to use. */
  public Interpreter copy(Budget own) {
    Interpreter copy =
        new Interpreter(threads, semantics.copy(), cells.copy(), bound, own, waiting, mayWiden);
    copy.meetings.admitAs(meetings);
    copy.tileResults.addAll(tileResults);
    return copy;
  }

  /** A number that grows with whatever is learnt about memory and assumptions. */
  public long version() {
    return cells.version() + semantics.version();
  }

  public boolean isInLoop(Event event) {
    return loops(event.thread()).anyContains(event.pc());
  }

  /** Whether a read only ends a wait, and leaves no value behind. */
  public boolean onlyWaits(Event read) {
    Loops own = loops(read.thread());
    return own.isSolePoll(read.pc()) && !own.isUsedAfterWait(read.pc());
  }

  public Budget budget() {
    return budget;
  }

  /** A thread before its first event, or null for an agent, which only a fork starts. */
  public @Nullable ThreadState start(int thread) {
    Threads.Place place = threads.place(thread);
    if (place.agent() > 0) {
      return null;
    }
    ThreadState state = new ThreadState(thread, new Registers(place.code().registers()), 0);
    meetings.awaitPredecessors(state, dispatcher::begin);
    return run(state);
  }

  /** The thread after its next event, which is given with its value. */
  public ThreadState resume(ThreadState before, Event event) {
    ThreadState state = before.copy();
    if (event.value() != state.next().value() || event.hasMoreThanValue()) {
      state.batch = state.batch.clone();
      state.batch[state.position] = event;
    }
    if (++state.position == state.batch.length) {
      state.then.accept(state, state.batch);
    }
    return run(state);
  }

  /** As {@link #resume}, for a caller that will ask the same of one state again. */
  public ThreadState recall(ThreadState before, long value) {
    if (successors == null) {
      successors = new Successors();
    }
    ThreadState after = successors.get(before, value);
    if (after == null) {
      after = resume(before, before.next().withValue(value));
      successors.put(before, value, after);
    }
    return after;
  }

  /** Whether a running thread is about to read the one cell that its wait polls. */
  public boolean isSolePoll(ThreadState state) {
    return isPoll(state) && loops(state.thread).isSolePoll(state.next().pc());
  }

  /** The same, in a wait that may also load words that seem not to change. */
  public boolean isPoll(ThreadState state) {
    Event next = state.next();
    return next.isRead()
        && loops(state.thread).isMainPoll(next.pc())
        && next.access().parts() == 1
        && !next.access().spansCells()
        && state.waitingSince() >= 0;
  }

  /** For a poll: whether its value can matter once the wait has ended. */
  public boolean usesPolledValue(ThreadState state) {
    return loops(state.thread).isUsedAfterWait(state.next().pc());
  }

  public TileResults tileResults() {
    return tileResults;
  }

  public SyncInstructions meetings() {
    return meetings;
  }

  /** The thread after all the events of its next step, which are given with their values. */
  public ThreadState resumeStep(ThreadState before, Event[] step) {
    ThreadState state = before.copy();
    resumeInPlace(state, step);
    return state;
  }

  /** As {@link #resumeStep}, but changes the state itself, of which no copy may be in use. */
  public void resumeInPlace(ThreadState state, Event[] step) {
    state.forked = null;
    state.batch = step;
    state.position = step.length;
    state.then.accept(state, step);
    run(state);
  }

  /** Makes a state small that will be kept for long. No copy of it may be in use. */
  public void dropDeadRegisters(ThreadState state) {
    state.registers.retain(loops(state.thread).liveBefore(state.pc));
  }

  /** A spinning thread at the start of one more pass, which follows the one that failed. */
  public ThreadState retry(ThreadState spinning) {
    ThreadState state = spinning.copy();
    LoopWatch.again(state, requireNonNull(spinning.spinsSince));
    return run(state);
  }

  /** Lets go of the code of a block's threads, if the program is too large to keep it all. */
  public void release(int firstThread, int count) {
    List<Code> released = threads.release(firstThread);
    released.forEach(loopsByCode::remove);
    if (!released.isEmpty() && firstThread < loops.length) {
      Arrays.fill(loops, firstThread, Math.min(loops.length, firstThread + count), null);
    }
  }

  public Loops loops(int thread) {
    Loops known = thread < loops.length ? loops[thread] : null;
    if (known == null) {
      Code code = threads.place(thread).code();
      known = loopsByCode.get(code);
      if (known == null) {
        known = new Loops(code.instructions(), observed.getOrDefault(code, new BitSet()));
        loopsByCode.put(code, known);
      }
      if (thread < loops.length) {
        loops[thread] = known;
      }
    }
    return known;
  }

  public Word read(ThreadState state, Operand operand) {
    if (operand instanceof Operand.Register register) {
      return state.registers.get(register.index());
    }
    if (operand instanceof Operand.Constant constant) {
      return constant.bits() == 0 ? Word.ZERO : Word.constant(constant.bits());
    }
    return Word.constant(index(state.thread, (Operand.Special) operand));
  }

  private long index(int thread, Operand.Special which) {
    return switch (which) {
      case THREAD_INDEX -> threads.place(thread).thread();
      case BLOCK_INDEX -> threads.place(thread).block();
      case GPU_INDEX -> threads.launchOf(thread).gpu();
    };
  }

  public Code code(int thread) {
    return threads.place(thread).code();
  }

  public long[] registers(ThreadState state) {
    long[] registers = new long[code(state.thread).registers()];
    Arrays.setAll(registers, state::register);
    return registers;
  }

  /** What a thread has been given since one of its events. */
  public Responses responses(int thread, Answers answers, int since) {
    return answers.asResponses(since, which -> index(thread, which));
  }

  public boolean excusesWatchdogs() {
    return threads.program().grounds().holds(Assumption.LONG_WATCHDOG);
  }

  public boolean isSimulation() {
    return bound == NO_BOUND;
  }

  /** Whether a thread is at a poll that can be told to be a wait's only by running its tries. */
  public boolean isRetriedPoll(ThreadState state) {
    Event next = state.next();
    return next.isRead()
        && loops(state.thread).isRetried(next.pc())
        && next.access().role() == Action.Role.PLAIN
        && next.access().parts() == 1
        && !next.access().spansCells();
  }

  /** Whether a running thread is at a poll of any wait. */
  public boolean isPolling(ThreadState state) {
    return loops(state.thread).polls(state.next().pc());
  }

  /** Whether two states of a thread, each before an event, have the same future but for time. */
  public boolean areAlike(ThreadState first, ThreadState second) {
    if (first.status != second.status
        || first.pc != second.pc
        || first.batch.length - first.position != second.batch.length - second.position
        || (first.isRunning() && !first.next().action().equals(second.next().action()))) {
      return false;
    }
    return loops(first.thread).repetition().liveButForTime(first.pc).stream()
        .allMatch(register -> first.register(register) == second.register(register));
  }

  /** Reports a fault and stops the thread. */
  public static void trap(ThreadState state, FindingKind kind, String message, Sources cause) {
    state.emit(
        state.event(new Action.Fault(kind, message, null), 0, cause, Sources.NONE),
        (stopped, events) -> stopped.status = ThreadState.Status.TRAPPED);
  }

  static ThreadState.Continuation takeInto(int target) {
    return (state, events) -> {
      state.registers.set(target, Word.takenBy(events[0]));
      state.advance();
    };
  }

  private ThreadState run(ThreadState state) {
    Cancellation.check();
    List<Instruction> code = threads.place(state.thread).code().instructions();
    Loops own = loops(state.thread);
    while (state.isIdle()) {
      if (state.softFrom >= 0) {
        state.soft = state.soft.plus(state.effects - state.softFrom);
        state.softFrom = -1;
      }
      if (state.asked != null) {
        noteAnswer(state, state.asked, code.get(state.askedAt));
      }
      if (state.pc >= code.size()) {
        dispatcher.exit(state);
        continue;
      }
      if (isForDevice()) {
        dispatcher.execute(state, code.get(state.pc));
        continue;
      }
      Loop loop = own.startingAt(state.pc, state.startsPassed);
      if (loop != null) {
        budget.tick();
        state.startsPassed++;
        LoopWatch.atStart(this, state, loop, bound);
      } else if (!isStopped(state, code.get(state.pc), own)) {
        dispatcher.execute(state, code.get(state.pc));
      }
    }
    return state;
  }

  private boolean isStopped(ThreadState state, Instruction next, Loops own) {
    return (own.mayTimeOut() && WaitTime.stops(this, state, next))
        || (state.registers.tainted && TaintedUses.stop(state, code(state.thread), next));
  }

  private void noteAnswer(ThreadState state, long[] operands, Instruction instruction) {
    long[] results = Operands.written(instruction).stream().mapToLong(state::register).toArray();
    state.answers = state.answers.with(state.askedAt, operands, results, state.index);
    state.asked = null;
  }

  private static IdentityHashMap<Code, BitSet> observedRegisters(Threads threads) {
    IdentityHashMap<Code, BitSet> observed = new IdentityHashMap<>();
    Question question = threads.program().question();
    for (Question.Column column :
        question == null ? List.<Question.Column>of() : question.columns()) {
      if (column instanceof Question.Column.Register register) {
        observed
            .computeIfAbsent(
                threads.place(threads.ownerOf(register)).code(), unused -> new BitSet())
            .set(register.register());
      }
    }
    return observed;
  }
}
