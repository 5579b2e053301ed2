package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.prove.Try.End;
import dev.fenceline.internal.engine.prove.Try.State;
import dev.fenceline.internal.engine.prove.Try.Touch;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.analysis.Answers;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.internal.program.analysis.Loops;
import dev.fenceline.internal.program.analysis.Outlook;
import dev.fenceline.internal.program.analysis.Repetition;
import dev.fenceline.internal.program.analysis.Responses;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs one lane ahead on supposed values, and changes nothing. */
@SuppressWarnings("ReferenceEquality")
final class Probe {
  static final int MOST_LOADS = 8;

  private static final int MOST_STEPS = 2048;
  private static final int MOST_WORDS = Integer.SIZE;

  /** The words that its tries have read since it was aimed. */
  final List<PolledWord> words = new ArrayList<>();

  final SupposedRegisters registers = new SupposedRegisters();

  /** If set, the one atomic that its tries make. To aim it clears this. */
  @Nullable LockTry taking;

  private final ProofRun run;
  private final PathCondition.Recorder recorder = new PathCondition.Recorder();

  @SuppressWarnings("NullAway.Init")
  private Warp warp;

  private int lane;

  private List<Touch> touches = List.of();
  private int branchedOn;
  private boolean records;
  private boolean writes;
  private Answers answers = Answers.NONE;
  private long slept;
  private int checks;

  Probe(ProofRun run) {
    this.run = run;
  }

  void aimAt(Warp at, int itsLane) {
    warp = at;
    lane = itsLane;
    words.clear();
    taking = null;
    registers.aimAt(at, itsLane);
  }

  /** Whether an atomic only looks at its word, unless it finds what it is waiting for. */
  static boolean isPoll(FlatCode code, Step step, long operand) {
    Atomic atomic = (Atomic) step.instruction;
    return switch (atomic.operator()) {
      case CAS -> true;
      case ADD, SUB, OR, XOR ->
          !atomic.type().isFloat()
              && Arithmetic.normalise(atomic.type(), operand) == 0
              && isUsed(code, step);
      default -> false;
    };
  }

  static boolean isUsed(FlatCode code, Step atomic) {
    return atomic.outputs.length > 0
        && code.isLive(code.registerAt(atomic.outputs[0]), atomic.pc + 1);
  }

  /** A try of so many loads at most, with its {@link #condition}. */
  Try forLoads(State from, int loads) {
    return run(from, loads, null, true);
  }

  /** A try that goes on until it comes to a state, if it does. */
  Try towards(State from, @Nullable State goal, boolean withCondition) {
    return run(from, MOST_LOADS, goal, withCondition);
  }

  /**
   * What the first word must hold for the last try to go as it did. Null if the lane goes on with
   * more of the value than a truth, as with a packet: then no other value is likely to do.
   */
  @Nullable PathCondition condition(Try last) {
    return registers.requireTruths(last.state().pc(), recorder) ? recorder.build() : null;
  }

  private Try run(State from, int mostLoads, @Nullable State goal, boolean withCondition) {
    registers.enter(from);
    touches = new ArrayList<>(2);
    branchedOn = 0;
    writes = false;
    answers = Answers.NONE;
    slept = 0;
    checks = 0;
    records = withCondition;
    recorder.clear();
    int loads = 0;
    int pc = from.pc();
    End end = null;
    int repeats = 0;
    for (int left = MOST_STEPS; end == null; left--) {
      Step step = warp.code.steps[pc];
      boolean stops =
          left == 0
              || meetsTaint(step)
              || (run.open != null && run.open.stopsTry(warp, lane, step))
              || (loads > 0 && readsClock(step) && endsBeforeClock(from, pc, goal));
      long[] operands = !stops && keepsAnswer(step) ? registers.operandsOf(step) : null;
      switch (stops ? Step.Kind.STORE : step.kind) {
        case COMPUTE -> compute(step);
        case CONVERT -> convert(step);
        case BRANCH -> {
          pc = isTaken(step.inputs[0]) ? warp.code.destination(step) - 1 : pc;
          if (pc < step.pc && Repetition.isTimeToSkip(++repeats)) {
            skipDelay(pc + 1);
          }
        }
        case FENCE -> {
          Fence fence = (Fence) step.instruction;
          touches.add(new Touch(step, Mode.of(fence.order(), fence.scope()), null, 0, false));
        }
        case NOTHING -> step.reached = true;
        case LOAD, ATOMIC, TEST_PHASE -> {
          if (loads > 0 && goal != null && registers.isAt(goal, pc)) {
            end = End.ARRIVES;
          } else {
            end = load(step, loads == 0, loads == mostLoads || writes);
            loads += end == null ? 1 : 0;
          }
        }
        case STORE, OTHER -> {
          if (step.kind != Step.Kind.OTHER || stops || !holds(step)) {
            end = goal != null && registers.isAt(goal, pc) ? End.ARRIVES : End.STOPS;
          }
        }
      }
      if (operands != null && end == null) {
        long[] results = Arrays.stream(step.outputs).mapToLong(registers::get).toArray();
        answers = answers.with(step.pc, operands, results, 1);
      }
      pc += end == null ? 1 : 0;
    }
    return new Try(
        end,
        registers.stateAt(pc),
        touches,
        loads,
        writes,
        branchedOn,
        answers,
        Outlook.TRY + slept,
        checks);
  }

  private static boolean readsClock(Step step) {
    return step.instruction instanceof Compute compute && compute.operator() == Operator.CLOCK;
  }

  /**
   * How long a wait took shows in the next reading of the clock, so states are compared before
   * that.
   */
  private boolean endsBeforeClock(State from, int pc, @Nullable State goal) {
    if (goal != null) {
      return registers.isAt(goal, pc);
    }
    Loop loop = warp.code.loops().around(from.pc(), pc);
    return records && (loop == null || !loop.isWait());
  }

  private boolean keepsAnswer(Step step) {
    return switch (step.kind) {
      case LOAD, ATOMIC, TEST_PHASE, FENCE, NOTHING -> warp.code.loops().hasCountingWait();
      default -> false;
    };
  }

  /** Whether an instruction is an assertion that holds, which a try goes past. */
  private boolean holds(Step step) {
    if (!(step.instruction instanceof Check check)
        || Arithmetic.normalise(
                check.type(), registers.get(step.inputs[0]) ^ registers.get(step.inputs[1]))
            != 0) {
      return false;
    }
    pin(step.inputs[0]);
    pin(step.inputs[1]);
    step.reached = true;
    checks++;
    return true;
  }

  private void skipDelay(int start) {
    if (warp.code.loops().startsDelay(start) && warp.taints == null) {
      long[] before = registers.all();
      long[] after = before.clone();
      warp.code.loops().repetition().skipDelay(start, after, responses(Answers.NONE));
      for (int register = 0; register < after.length; register++) {
        if (warp.code.isLive(register, start)) {
          pin(register * warp.code.width);
        }
        if (after[register] != before[register]) {
          registers.set(
              register * warp.code.width,
              after[register],
              registers.sourcesOf(register * warp.code.width),
              PathCondition.CONSTANT);
        }
      }
    }
  }

  /** A try from a poll to the first store or meeting, with its {@link #condition}. */
  Try toMeeting(State from) {
    return run(from, MOST_LOADS, null, true);
  }

  /** Whether an instruction would act on an undefined, unspecified or unknown value in a state. */
  boolean isMarked(State state, Step step) {
    registers.enter(state);
    return (step.kind != Step.Kind.LOAD && meetsTaint(step))
        || (Symbols.concern(warp, lane, step) && run.keeps(Rule.GROUP_TRIES_ARE_KNOWN));
  }

  Responses responses(Answers given) {
    Responses all = given.asResponses(0, index -> warp.read(warp.code.placeOf(index), lane));
    return warp.symbols == null || !run.keeps(Rule.SKIPPED_TRIES_ARE_KNOWN)
        ? all
        : new KnownResponses(all, warp, lane);
  }

  Loops loops() {
    return warp.code.loops();
  }

  /** A try follows no undefined or unspecified value, so it ends before one is made or read. */
  private boolean meetsTaint(Step step) {
    for (int i = 0; warp.taints != null && i < step.inputs.length; i++) {
      if (registers.own(step.inputs[i]) < 0 && Taints.of(warp, step.inputs[i], lane) != null) {
        return true;
      }
    }
    return step.taints
        ? registers.get(step.inputs[2]) != 0
        : step.isGuarded() && registers.get(step.inputs[1]) == 0;
  }

  /** Returns null if the try goes on. */
  private @Nullable End load(Step step, boolean first, boolean enough) {
    long address = registers.get(step.inputs[0]);
    int bytes = step.bytes();
    boolean atomic = step.kind == Step.Kind.ATOMIC;
    Storage storage = run.addresses.find(warp, step.pc, address, bytes, bytes);
    long offset = run.addresses.offset;
    if (storage == null
        || writes
        || (atomic && (storage.region.space() == Region.Space.CONSTANT || !polls(step)))) {
      return End.STOPS;
    }
    Mode mode = run.qualifiers.modeAt(warp, step, storage, offset);
    boolean strong = mode.order().isStrong();
    SyncWord word = null;
    if (strong) {
      Page page = storage.page(offset, Page.WIDEST_GRANULE);
      word = page.word(page.granuleOf(offset));
    }
    boolean repeatsStep = false;
    for (int i = 0; i < touches.size(); i++) {
      Touch earlier = touches.get(i);
      if (earlier.polled() == null
          ? earlier.step() == step && earlier.operand() == address
          : earlier.polled().word.overlaps(storage, offset, bytes)) {
        // By another address it is another read, which need not see what the first saw.
        if (earlier.polled() != null
            && earlier.polled().route != run.addresses.routeOf(address, false)) {
          return End.STOPS;
        }
        return earlier.step() == touches.get(0).step() ? End.REPEATS_FIRST : End.REPEATS_OTHER;
      }
      repeatsStep |= earlier.step() == step;
    }
    boolean usable =
        step.kind == Step.Kind.TEST_PHASE
            ? word != null && word.mbarrier != null && !word.overwritten
            : word == null || word.mbarrier == null;
    if (enough
        || repeatsStep
        || !usable
        || (step.kind != Step.Kind.TEST_PHASE && run.taints.mayBeAt(storage, offset, bytes, strong))
        || (swaps(step) && !first)
        || (strong ? mode.proxy() != Proxy.GENERIC : step.kind != Step.Kind.LOAD)) {
      return End.STOPS;
    }
    for (int input : step.inputs) {
      pin(input);
    }
    if (strong) {
      return loadStrong(step, mode, storage, offset) ? null : End.STOPS;
    }
    touches.add(new Touch(step, mode, null, address, false));
    int width = step.type().bytes();
    Page page = storage.page(offset, bytes);
    for (int i = 0; i < step.outputs.length; i++) {
      registers.set(
          step.outputs[i],
          Arithmetic.normalise(step.type(), page.get(offset + (long) i * width, width)),
          0,
          PathCondition.CONSTANT);
    }
    return null;
  }

  private boolean polls(Step atomic) {
    return taking == null
        ? isPoll(warp.code, atomic, registers.get(atomic.inputs[1]))
        : taking.isRepeatedBy(atomic, registers.operandsOf(atomic));
  }

  /** A {@code cas} that puts back what it compares with is a poll like an add of nothing. */
  private boolean swaps(Step step) {
    return taking == null
        && step.instruction instanceof Atomic atomic
        && atomic.operator() == Operator.CAS
        && Arithmetic.normalise(
                atomic.type(), registers.get(step.inputs[1]) ^ registers.get(step.inputs[2]))
            != 0;
  }

  private boolean loadStrong(Step step, Mode mode, Storage storage, long offset) {
    Type type = step.type();
    int unit = run.qualifiers.unit(warp, step, mode);
    if (words.size() + step.bytes() / unit > MOST_WORDS) {
      return false;
    }
    Route route = run.addresses.routeOf(registers.get(step.inputs[0]), false);
    long operand = step.inputs.length > 1 ? registers.get(step.inputs[1]) : 0;
    long compare =
        step.inputs.length > 2 ? Arithmetic.normalise(type, registers.get(step.inputs[2])) : 0;
    boolean swaps = swaps(step);
    for (int done = 0; done < step.bytes(); done += unit) {
      PolledWord polled = polled(run.words.at(storage, offset + done, unit, type.bytes()), route);
      int slot = records && polled.index == 0 ? 0 : PathCondition.CONSTANT;
      long value = polled.value();
      touches.add(new Touch(step, mode, polled, operand, step.kind == Step.Kind.ATOMIC && !swaps));
      if (step.kind == Step.Kind.TEST_PHASE) {
        // All that follows a test depends on it, and no later phase is taken for this one.
        branchedOn |= 1 << polled.index;
        registers.set(
            step.outputs[0],
            MbarrierPhase.resultOfTest(value, operand),
            1 << polled.index,
            PathCondition.CONSTANT);
        return true;
      }
      if (swaps) {
        writes = Arithmetic.normalise(type, value) == compare;
        if (slot == 0) {
          // Another value might have made it write, or not.
          recorder.requireValue(0, value);
        }
      }
      for (int at = 0; at < unit && step.outputs.length > 0; at += type.bytes()) {
        int part =
            slot == 0 && at > 0 ? recorder.compute(Operator.SHR, Type.U64, 0, 8L * at) : slot;
        registers.set(
            step.outputs[(done + at) / type.bytes()],
            Arithmetic.normalise(type, value >>> (8 * at)),
            1 << polled.index,
            slot == 0 && (type.isSigned() || unit > type.bytes())
                ? recorder.compute(Operator.MOVE, type, part, 0)
                : part);
      }
    }
    return true;
  }

  private PolledWord polled(SyncWord word, Route route) {
    for (int i = 0; i < words.size(); i++) {
      if (words.get(i).word == word) {
        if (words.get(i).route != route) {
          throw run.refuse(Attempt.Reason.UNSUPPORTED, word.name(), warp.at(lane, warp.pcs[lane]));
        }
        return words.get(i);
      }
    }
    words.add(new PolledWord(word, route, words.size()));
    return words.get(words.size() - 1);
  }

  private void compute(Step step) {
    Compute compute = (Compute) step.instruction;
    int[] in = step.inputs;
    long a = registers.get(in[0]);
    long b = registers.get(in[1]);
    long c = registers.get(in[2]);
    slept += compute.operator() == Operator.SLEEP ? b : 0;
    if (step.taints) {
      // A later value must not make the result undefined, as a divisor of 0 would.
      pin(in[2]);
    }
    int from = registers.sourcesOf(in[0]) | registers.sourcesOf(in[1]) | registers.sourcesOf(in[2]);
    int slot =
        records && (from & 1) != 0
            ? recorder.compute(
                compute.operator(),
                compute.type(),
                registers.slotOf(in[0]),
                a,
                registers.slotOf(in[1]),
                b,
                registers.slotOf(in[2]),
                c)
            : PathCondition.CONSTANT;
    registers.set(
        step.outputs[0], Arithmetic.apply(compute.operator(), compute.type(), a, b, c), from, slot);
  }

  private void convert(Step step) {
    Convert convert = (Convert) step.instruction;
    int slot = registers.slotOf(step.inputs[0]);
    registers.set(
        step.outputs[0],
        Arithmetic.convert(convert.to(), convert.from(), registers.get(step.inputs[0])),
        registers.sourcesOf(step.inputs[0]),
        slot == PathCondition.CONSTANT
            ? slot
            : recorder.convert(convert.to(), convert.from(), slot));
  }

  private boolean isTaken(int condition) {
    boolean taken = registers.get(condition) != 0;
    branchedOn |= registers.sourcesOf(condition);
    if (registers.slotOf(condition) != PathCondition.CONSTANT) {
      recorder.requireTruth(registers.slotOf(condition), taken);
    }
    return taken;
  }

  private void pin(int place) {
    if (registers.slotOf(place) != PathCondition.CONSTANT) {
      recorder.requireValue(registers.slotOf(place), registers.get(place));
    }
  }
}
