package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.prove.Try.State;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.Arrays;
import java.util.stream.IntStream;

/** A lane's registers, under those that a {@link Probe} has written. */
final class SupposedRegisters {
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

  void aimAt(Warp at, int itsLane) {
    warp = at;
    lane = itsLane;
    forgetRegisters();
    int registers = at.code.code.registers();
    if (values.length < registers) {
      isWritten = new boolean[registers];
      values = new long[registers];
      sources = new int[registers];
      slots = new int[registers];
    }
  }

  /** Notes the live truths that a polled value has given; false if more of the value is live. */
  boolean requireTruths(int pc, PathCondition.Recorder recorder) {
    for (int i = 0; i < written.size(); i++) {
      int register = written.getInt(i);
      if (slots[register] != PathCondition.CONSTANT && warp.code.isLive(register, pc)) {
        if (values[register] >>> 1 != 0) {
          return false;
        }
        recorder.requireValue(slots[register], values[register]);
      }
    }
    return true;
  }

  void enter(State state) {
    forgetRegisters();
    for (int i = 0; i < state.registers().length; i++) {
      set(state.registers()[i] * warp.code.width, state.values()[i], 0, PathCondition.CONSTANT);
    }
  }

  State stateAt(int pc) {
    int[] registers = written.toIntArray();
    long[] contents = new long[registers.length];
    for (int i = 0; i < registers.length; i++) {
      contents[i] = values[registers[i]];
    }
    return new State(pc, registers, contents);
  }

  /** Whether nothing that the lane does from here can tell two states apart. */
  boolean areAlike(State first, State second) {
    enter(first);
    return isAt(second, first.pc(), true);
  }

  boolean areAlikeButForTime(State first, State second) {
    enter(first);
    return isAt(second, first.pc());
  }

  long[] operands(State state, Step step) {
    enter(state);
    return operandsOf(step);
  }

  long[] operandsOf(Step step) {
    return Arrays.stream(step.inputs).mapToLong(this::get).toArray();
  }

  /** The state after an instruction that gives some values. */
  State past(State state, Step step, long[] results) {
    enter(state);
    for (int i = 0; i < results.length; i++) {
      set(step.outputs[i], results[i], 0, PathCondition.CONSTANT);
    }
    return stateAt(step.pc + 1);
  }

  /** A state in which no time has passed. */
  State withoutTime(State state) {
    int[] kept =
        IntStream.range(0, state.registers().length)
            .filter(i -> matters(state.registers()[i], state.pc(), false))
            .toArray();
    return new State(
        state.pc(),
        Arrays.stream(kept).map(i -> state.registers()[i]).toArray(),
        Arrays.stream(kept).mapToLong(i -> state.values()[i]).toArray());
  }

  /** All the lane's registers in a state. */
  long[] all(State state) {
    enter(state);
    return all();
  }

  long[] all() {
    long[] all = new long[warp.code.code.registers()];
    Arrays.setAll(all, register -> get(register * warp.code.width));
    return all;
  }

  /** The state in which the lane has some registers. */
  State stateOf(int pc, long[] all) {
    int[] changed =
        IntStream.range(0, all.length)
            .filter(r -> all[r] != warp.read(r * warp.code.width, lane) && warp.code.isLive(r, pc))
            .toArray();
    return new State(pc, changed, Arrays.stream(changed).mapToLong(r -> all[r]).toArray());
  }

  boolean isAt(State state, int pc) {
    return isAt(state, pc, false);
  }

  private boolean isAt(State state, int pc, boolean withTime) {
    if (state.pc() != pc) {
      return false;
    }
    int shared = 0;
    for (int i = 0; i < state.registers().length; i++) {
      int register = state.registers()[i];
      shared += isWritten[register] ? 1 : 0;
      if (state.values()[i] != get(register * warp.code.width) && matters(register, pc, withTime)) {
        return false;
      }
    }
    for (int i = 0; i < written.size() && shared < written.size(); i++) {
      int register = written.getInt(i);
      if (values[register] != warp.read(register * warp.code.width, lane)
          && matters(register, pc, withTime)
          && Arrays.stream(state.registers()).noneMatch(other -> other == register)) {
        return false;
      }
    }
    return true;
  }

  private boolean matters(int register, int pc, boolean withTime) {
    return warp.code.isLive(register, pc)
        && (withTime
            || !warp.code.loops().sleeps()
            || warp.code.loops().repetition().liveButForTime(pc).get(register));
  }

  private void forgetRegisters() {
    for (int i = 0; i < written.size(); i++) {
      isWritten[written.getInt(i)] = false;
    }
    written.clear();
  }

  /** The register at a place, if this try has written it; otherwise -1. */
  int own(int place) {
    int register = warp.code.registerAt(place);
    return register < warp.code.code.registers() && isWritten[register] ? register : -1;
  }

  long get(int place) {
    int register = own(place);
    return register < 0 ? warp.read(place, lane) : values[register];
  }

  int sourcesOf(int place) {
    int register = own(place);
    return register < 0 ? 0 : sources[register];
  }

  int slotOf(int place) {
    int register = own(place);
    return register < 0 ? PathCondition.CONSTANT : slots[register];
  }

  void set(int place, long value, int from, int slot) {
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
