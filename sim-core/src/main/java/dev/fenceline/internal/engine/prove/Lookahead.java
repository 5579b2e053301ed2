package dev.fenceline.internal.engine.prove;

import it.unimi.dsi.fastutil.ints.Int2ObjectArrayMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Computes ahead for one lane, on symbols, and changes nothing until it is told to. */
final class Lookahead {
  private static final int MOST_STEPS = 1024;

  final Warp warp;
  final int lane;
  int pc;

  /** An instruction at which it stops. */
  int limit = -1;

  /** By place, the registers that it has written. */
  private final Int2ObjectArrayMap<Symbol> written;

  Lookahead(Warp warp, int lane, int pc) {
    this(warp, lane, pc, new Int2ObjectArrayMap<>(4));
  }

  private Lookahead(Warp warp, int lane, int pc, Int2ObjectArrayMap<Symbol> written) {
    this.warp = warp;
    this.lane = lane;
    this.pc = pc;
    this.written = written;
  }

  Lookahead copy() {
    return new Lookahead(warp, lane, pc, written.clone());
  }

  Step step() {
    return warp.code.steps[pc];
  }

  Symbol get(int place) {
    Symbol own = written.get(place);
    if (own != null) {
      return own;
    }
    return isMarked(place) ? Symbol.UNKNOWN : new Symbol.Constant(warp.read(place, lane));
  }

  Symbol input(int position) {
    return get(step().inputs[position]);
  }

  /** Goes past the instruction at which it stands, which gives a value. */
  Lookahead give(Symbol value) {
    for (int place : step().outputs) {
      written.put(place, value);
    }
    pc++;
    return this;
  }

  /**
   * Goes on as far as computing takes it.
   *
   * @param decide may replace each result by a simpler one
   * @param guesses whether it goes on where the lane's own symbols are read, as if they were
   *     unknown
   */
  Step advance(UnaryOperator<Symbol> decide, boolean guesses) {
    for (int left = MOST_STEPS;
        left > 0 && pc != limit && !meetsTaint() && (guesses || !meets(Symbols::of));
        left--) {
      Step step = step();
      if (step.kind == Step.Kind.COMPUTE) {
        give(decide.apply(Symbol.of(step.instruction, input(0), input(1), input(2))));
      } else if (step.kind == Step.Kind.CONVERT) {
        Symbol zero = new Symbol.Constant(0);
        give(decide.apply(Symbol.of(step.instruction, input(0), zero, zero)));
      } else if (step.kind == Step.Kind.NOTHING) {
        pc++;
      } else if (step.kind == Step.Kind.BRANCH && warp.code.destination(step) == pc + 1) {
        pc++;
      } else if (step.kind == Step.Kind.BRANCH
          && decide.apply(Symbol.isSet(input(0))) instanceof Symbol.Constant condition) {
        pc = condition.bits() == 0 ? pc + 1 : warp.code.destination(step);
      } else {
        break;
      }
    }
    return step();
  }

  /** Whether the next instruction makes or reads an undefined or unspecified value. */
  boolean meetsTaint() {
    return (step().taints && !input(2).equals(new Symbol.Constant(0))) || meets(Taints::of);
  }

  /** Forgets the live registers in which another differs; returns whether there were any. */
  boolean widenBy(Lookahead other) {
    boolean widened = false;
    IntList places = new IntArrayList(written.keySet());
    places.addAll(other.written.keySet());
    for (int place : places) {
      Symbol own = get(place);
      boolean same = own.equals(other.get(place));
      if (isLive(place) && (!same || !written.containsKey(place))) {
        widened |= !same && !own.equals(Symbol.UNKNOWN);
        written.put(place, same ? own : Symbol.UNKNOWN);
      }
    }
    return widened;
  }

  void dropDead() {
    for (int place : written.keySet().toIntArray()) {
      if (!isLive(place)) {
        written.remove(place);
      }
    }
  }

  /** Changes each register that it has written, and drops the dead ones. */
  Map<Integer, Symbol> replaceLive(UnaryOperator<Symbol> change) {
    dropDead();
    for (int place : written.keySet().toIntArray()) {
      written.put(place, change.apply(written.get(place)));
    }
    return new TreeMap<>(written);
  }

  /**
   * Takes the lane itself to where this stands.
   *
   * @param value gives a symbol of the run for each variable
   */
  void commit(UnaryOperator<Symbol> value) {
    written.forEach(
        (place, supposed) -> {
          Symbol symbol = Symbol.replaced(supposed, value);
          warp.registers[place + lane] = symbol.equals(Symbol.UNKNOWN) ? 0 : symbol.bits();
          Symbols.set(warp, place, lane, isLive(place) ? symbol : null);
          Taints.set(warp, place, lane, null);
        });
    warp.pcs[lane] = pc;
  }

  boolean knowsAllLive() {
    return replaceLive(symbol -> symbol).values().stream()
        .allMatch(Symbol.Constant.class::isInstance);
  }

  /** Whether it would lose the mark of an undefined value that the lane may yet use. */
  boolean hidesTaint() {
    return written.int2ObjectEntrySet().stream()
        .anyMatch(
            entry ->
                Taints.of(warp, entry.getIntKey(), lane) != null
                    && entry.getValue().equals(Symbol.UNKNOWN)
                    && isLive(entry.getIntKey()));
  }

  private interface Marks {
    @Nullable Object of(Warp warp, int place, int lane);
  }

  private boolean meets(Marks marks) {
    for (int place : step().inputs) {
      if (marks.of(warp, place, lane) != null && !written.containsKey(place)) {
        return true;
      }
    }
    return false;
  }

  private boolean isLive(int place) {
    return warp.code.isLive(warp.code.registerAt(place), pc);
  }

  private boolean isMarked(int place) {
    return Symbols.of(warp, place, lane) != null || Taints.of(warp, place, lane) != null;
  }
}
