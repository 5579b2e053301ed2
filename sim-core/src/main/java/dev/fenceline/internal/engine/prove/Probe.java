package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.prove.Try.End;
import dev.fenceline.internal.engine.prove.Try.State;
import dev.fenceline.internal.engine.prove.Try.Touch;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs one lane ahead on supposed values, and changes nothing. */
@SuppressWarnings("ReferenceEquality")
final class Probe {
  static final int MOST_LOADS = 8;

  private static final int MOST_STEPS = 2048;
  private static final int MOST_WORDS = 24;

  /** The words that its tries have read since it was aimed. */
  final List<PolledWord> words = new ArrayList<>();

  private final ProofRun run;
  private final PathCondition.Recorder recorder = new PathCondition.Recorder();
  private final IntArrayList written = new IntArrayList();

  @SuppressWarnings("NullAway.Init")
  private Warp warp;

  private int lane;

  // By register, for those that this try has written: the value, the words that it depends on, and
  // its slot in the path condition.
  private boolean[] isWritten = {};
  private long[] values = {};
  private int[] sources = {};
  private int[] slots = {};

  private List<Touch> touches = List.of();
  private int branchedOn;
  private boolean records;
  private boolean writes;

  Probe(ProofRun run) {
    this.run = run;
  }

  void aimAt(Warp at, int itsLane) {
    warp = at;
    lane = itsLane;
    words.clear();
    forgetRegisters();
    int registers = at.code.code.registers();
    if (values.length < registers) {
      isWritten = new boolean[registers];
      values = new long[registers];
      sources = new int[registers];
      slots = new int[registers];
    }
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
    for (int i = 0; i < written.size(); i++) {
      int register = written.getInt(i);
      if (slots[register] != PathCondition.CONSTANT
          && warp.code.isLive(register, last.state().pc())) {
        if (values[register] >>> 1 != 0) {
          return null;
        }
        recorder.requireValue(slots[register], values[register]);
      }
    }
    return recorder.build();
  }

  /** Whether nothing that the lane does from here can tell two states apart. */
  boolean areAlike(State first, State second) {
    enter(first);
    return isAt(second, first.pc());
  }

  private Try run(State from, int mostLoads, @Nullable State goal, boolean withCondition) {
    enter(from);
    touches = new ArrayList<>(2);
    branchedOn = 0;
    writes = false;
    records = withCondition;
    recorder.clear();
    int loads = 0;
    int pc = from.pc();
    End end = null;
    for (int left = MOST_STEPS; end == null; left--) {
      Step step = warp.code.steps[pc];
      switch (left == 0
              || meetsTaint(step)
              || (run.open != null && run.open.stopsTry(warp, lane, step))
          ? Step.Kind.OTHER
          : step.kind) {
        case COMPUTE -> compute(step);
        case CONVERT -> convert(step);
        case BRANCH -> pc = isTaken(step.inputs[0]) ? warp.code.destination(step) - 1 : pc;
        case FENCE -> {
          Fence fence = (Fence) step.instruction;
          touches.add(new Touch(step, Mode.of(fence.order(), fence.scope()), null, 0, false));
        }
        case NOTHING -> step.reached = true;
        case LOAD, ATOMIC, TEST_PHASE -> {
          if (loads > 0 && goal != null && isAt(goal, pc)) {
            end = End.ARRIVES;
          } else {
            end = load(step, loads == 0, loads == mostLoads || writes);
            loads += end == null ? 1 : 0;
          }
        }
        case STORE, OTHER -> end = goal != null && isAt(goal, pc) ? End.ARRIVES : End.STOPS;
      }
      pc += end == null ? 1 : 0;
    }
    int[] registers = written.toIntArray();
    long[] contents = new long[registers.length];
    for (int i = 0; i < registers.length; i++) {
      contents[i] = values[registers[i]];
    }
    return new Try(end, new State(pc, registers, contents), touches, loads, writes, branchedOn);
  }

  /** A try follows no undefined or unspecified value, so it ends before one is made or read. */
  private boolean meetsTaint(Step step) {
    for (int i = 0; warp.taints != null && i < step.inputs.length; i++) {
      if (own(step.inputs[i]) < 0 && Taints.of(warp, step.inputs[i], lane) != null) {
        return true;
      }
    }
    return step.taints ? get(step.inputs[2]) != 0 : step.isGuarded() && get(step.inputs[1]) == 0;
  }

  /** Returns null if the try goes on. */
  private @Nullable End load(Step step, boolean first, boolean enough) {
    long address = get(step.inputs[0]);
    int bytes = step.bytes();
    boolean atomic = step.kind == Step.Kind.ATOMIC;
    Storage storage = run.addresses.find(warp, step.pc, address, bytes, bytes);
    long offset = run.addresses.offset;
    if (storage == null
        || writes
        || (atomic
            && (storage.region.space() == Region.Space.CONSTANT
                || !isPoll(warp.code, step, get(step.inputs[1]))))) {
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
    boolean swaps = atomic && ((Atomic) step.instruction).operator() == Operator.CAS;
    boolean usable =
        step.kind == Step.Kind.TEST_PHASE
            ? word != null && word.mbarrier != null && !word.overwritten
            : word == null || word.mbarrier == null;
    if (enough
        || repeatsStep
        || !usable
        || (step.kind != Step.Kind.TEST_PHASE && run.taints.mayBeAt(storage, offset, bytes, strong))
        || (swaps && !first)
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
      set(
          step.outputs[i],
          Arithmetic.normalise(step.type(), page.get(offset + (long) i * width, width)),
          0,
          PathCondition.CONSTANT);
    }
    return null;
  }

  private boolean loadStrong(Step step, Mode mode, Storage storage, long offset) {
    Type type = step.type();
    int unit = run.qualifiers.unit(warp, step, mode);
    if (words.size() + step.bytes() / unit > MOST_WORDS) {
      return false;
    }
    Route route = run.addresses.routeOf(get(step.inputs[0]), false);
    long operand = step.inputs.length > 1 ? get(step.inputs[1]) : 0;
    long compare = step.inputs.length > 2 ? Arithmetic.normalise(type, get(step.inputs[2])) : 0;
    for (int done = 0; done < step.bytes(); done += unit) {
      PolledWord polled = polled(run.words.at(storage, offset + done, unit, type.bytes()), route);
      int slot = records && polled.index == 0 ? 0 : PathCondition.CONSTANT;
      long value = polled.value();
      boolean swaps =
          step.instruction instanceof Atomic atomic && atomic.operator() == Operator.CAS;
      touches.add(new Touch(step, mode, polled, operand, step.kind == Step.Kind.ATOMIC && !swaps));
      if (step.kind == Step.Kind.TEST_PHASE) {
        // All that follows a test depends on it, and no later phase is taken for this one.
        branchedOn |= 1 << polled.index;
        set(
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
        set(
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
    long a = get(in[0]);
    long b = get(in[1]);
    long c = get(in[2]);
    int from = sourcesOf(in[0]) | sourcesOf(in[1]) | sourcesOf(in[2]);
    int slot =
        records && (from & 1) != 0
            ? recorder.compute(
                compute.operator(),
                compute.type(),
                slotOf(in[0]),
                a,
                slotOf(in[1]),
                b,
                slotOf(in[2]),
                c)
            : PathCondition.CONSTANT;
    set(step.outputs[0], Arithmetic.apply(compute.operator(), compute.type(), a, b, c), from, slot);
  }

  private void convert(Step step) {
    Convert convert = (Convert) step.instruction;
    int slot = slotOf(step.inputs[0]);
    set(
        step.outputs[0],
        Arithmetic.convert(convert.to(), convert.from(), get(step.inputs[0])),
        sourcesOf(step.inputs[0]),
        slot == PathCondition.CONSTANT
            ? slot
            : recorder.convert(convert.to(), convert.from(), slot));
  }

  private boolean isTaken(int condition) {
    boolean taken = get(condition) != 0;
    branchedOn |= sourcesOf(condition);
    if (slotOf(condition) != PathCondition.CONSTANT) {
      recorder.requireTruth(slotOf(condition), taken);
    }
    return taken;
  }

  private void pin(int place) {
    if (slotOf(place) != PathCondition.CONSTANT) {
      recorder.requireValue(slotOf(place), get(place));
    }
  }

  private boolean isAt(State state, int pc) {
    if (state.pc() != pc) {
      return false;
    }
    int shared = 0;
    for (int i = 0; i < state.registers().length; i++) {
      int register = state.registers()[i];
      shared += isWritten[register] ? 1 : 0;
      if (state.values()[i] != get(register * warp.code.width) && warp.code.isLive(register, pc)) {
        return false;
      }
    }
    for (int i = 0; i < written.size() && shared < written.size(); i++) {
      int register = written.getInt(i);
      if (values[register] != warp.read(register * warp.code.width, lane)
          && warp.code.isLive(register, pc)
          && Arrays.stream(state.registers()).noneMatch(other -> other == register)) {
        return false;
      }
    }
    return true;
  }

  private void enter(State state) {
    forgetRegisters();
    for (int i = 0; i < state.registers().length; i++) {
      set(state.registers()[i] * warp.code.width, state.values()[i], 0, PathCondition.CONSTANT);
    }
  }

  private void forgetRegisters() {
    for (int i = 0; i < written.size(); i++) {
      isWritten[written.getInt(i)] = false;
    }
    written.clear();
  }

  /** The register at a place, if this try has written it; otherwise -1. */
  private int own(int place) {
    int register = warp.code.registerAt(place);
    return register < warp.code.code.registers() && isWritten[register] ? register : -1;
  }

  private long get(int place) {
    int register = own(place);
    return register < 0 ? warp.read(place, lane) : values[register];
  }

  private int sourcesOf(int place) {
    int register = own(place);
    return register < 0 ? 0 : sources[register];
  }

  private int slotOf(int place) {
    int register = own(place);
    return register < 0 ? PathCondition.CONSTANT : slots[register];
  }

  private void set(int place, long value, int from, int slot) {
    int register = warp.code.registerAt(place);
    if (!isWritten[register]) {
      isWritten[register] = true;
      written.add(register);
    }
    values[register] = value;
    sources[register] = from;
    slots[register] = slot;
  }
}
