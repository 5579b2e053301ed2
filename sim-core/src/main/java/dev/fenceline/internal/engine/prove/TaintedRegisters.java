package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Taint;
import org.jspecify.annotations.Nullable;

/** The registers of a warp that hold undefined or unspecified values. */
final class TaintedRegisters {
  private final FlatCode code;

  /** By register: the lanes in which it is marked, and their marks. */
  private final int[] lanes;

  private final Taint[][] marks;
  private int marked;

  TaintedRegisters(FlatCode code) {
    this.code = code;
    lanes = new int[code.code.registers()];
    marks = new Taint[lanes.length][];
  }

  boolean isEmpty() {
    return marked == 0;
  }

  /** The lanes in which any of some operands is marked. */
  int lanesOf(int[] places) {
    int all = 0;
    for (int place : places) {
      all |= lanesOf(place);
    }
    return all;
  }

  @Nullable Taint get(int place, int lane) {
    return (lanesOf(place) >>> lane & 1) == 0 ? null : marks[code.registerAt(place)][lane];
  }

  void set(int place, int lane, Taint taint) {
    int register = code.registerAt(place);
    if (marks[register] == null) {
      marks[register] = new Taint[code.width];
    }
    marks[register][lane] = taint;
    marked += lanes[register] == 0 ? 1 : 0;
    lanes[register] |= 1 << lane;
  }

  void clear(int place, int cleared) {
    int register = code.registerAt(place);
    if ((lanes[register] & cleared) != 0) {
      lanes[register] &= ~cleared;
      marked -= lanes[register] == 0 ? 1 : 0;
    }
  }

  private int lanesOf(int place) {
    int register = code.registerAt(place);
    return register < lanes.length ? lanes[register] : 0;
  }
}
