package dev.fenceline.internal.engine.prove;

import it.unimi.dsi.fastutil.ints.Int2ObjectAVLTreeMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectSortedMap;
import it.unimi.dsi.fastutil.ints.IntAVLTreeSet;
import it.unimi.dsi.fastutil.ints.IntSortedSet;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** Computes ahead for one lane, on terms, and changes nothing until it is told to. */
final class Lookahead {
  private static final int MOST_STEPS = 1024;

  final Warp warp;
  final int lane;
  int pc;

  /** By place, the registers that it has written. */
  private final Int2ObjectSortedMap<Term> written;

  Lookahead(Warp warp, int lane, int pc) {
    this.warp = warp;
    this.lane = lane;
    this.pc = pc;
    written = new Int2ObjectAVLTreeMap<>();
  }

  Lookahead copy() {
    Lookahead copy = new Lookahead(warp, lane, pc);
    copy.written.putAll(written);
    return copy;
  }

  Step step() {
    return warp.code.steps[pc];
  }

  Term get(int place) {
    Term own = written.get(place);
    if (own != null) {
      return own;
    }
    return isMarked(place) ? Term.UNKNOWN : new Term.Constant(warp.read(place, lane));
  }

  Term input(int position) {
    return get(step().inputs[position]);
  }

  /** Goes past the instruction at which it stands, which gives a value. */
  Lookahead give(Term value) {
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
   */
  Step advance(UnaryOperator<Term> decide) {
    for (int left = MOST_STEPS; left > 0 && !meetsMark(); left--) {
      Step step = step();
      if (step.kind == Step.Kind.COMPUTE) {
        give(decide.apply(Term.of(step.instruction, input(0), input(1), input(2))));
      } else if (step.kind == Step.Kind.CONVERT) {
        Term zero = new Term.Constant(0);
        give(decide.apply(Term.of(step.instruction, input(0), zero, zero)));
      } else if (step.kind == Step.Kind.NOTHING) {
        pc++;
      } else if (step.kind == Step.Kind.BRANCH && warp.code.destination(step) == pc + 1) {
        pc++;
      } else if (step.kind == Step.Kind.BRANCH && input(0) instanceof Term.Constant condition) {
        pc = condition.bits() == 0 ? pc + 1 : warp.code.destination(step);
      } else {
        break;
      }
    }
    return step();
  }

  /** Whether the next instruction has to do with a value that only the interpreter follows. */
  boolean meetsMark() {
    Step step = step();
    return (step.taints && !input(2).equals(new Term.Constant(0)))
        || Arrays.stream(step.inputs)
            .anyMatch(place -> !written.containsKey(place) && isMarked(place));
  }

  /** Forgets the live registers in which another differs; returns whether there were any. */
  boolean widenBy(Lookahead other) {
    boolean widened = false;
    IntSortedSet places = new IntAVLTreeSet(written.keySet());
    places.addAll(other.written.keySet());
    for (int place : places) {
      Term own = get(place);
      boolean same = own.equals(other.get(place));
      if (isLive(place) && (!same || !written.containsKey(place))) {
        widened |= !same && !own.equals(Term.UNKNOWN);
        written.put(place, same ? own : Term.UNKNOWN);
      }
    }
    return widened;
  }

  /** Changes each register that it has written, and drops the dead ones. */
  Map<Integer, Term> replaceLive(UnaryOperator<Term> change) {
    written.keySet().removeIf(place -> !isLive(place));
    written.int2ObjectEntrySet().forEach(entry -> entry.setValue(change.apply(entry.getValue())));
    return new TreeMap<>(written);
  }

  /** Takes the lane itself to where this stands. */
  void commit() {
    written.forEach(
        (place, term) -> {
          boolean known = term instanceof Term.Constant;
          warp.registers[place + lane] = known ? term.bits() : 0;
          Terms.set(warp, place, lane, known || !isLive(place) ? null : Term.UNKNOWN);
          Taints.set(warp, place, lane, null);
        });
    warp.pcs[lane] = pc;
  }

  /** Whether it would lose the mark of an undefined value that the lane may yet use. */
  boolean hidesTaint() {
    return written.int2ObjectEntrySet().stream()
        .anyMatch(
            entry ->
                Taints.of(warp, entry.getIntKey(), lane) != null
                    && entry.getValue().equals(Term.UNKNOWN)
                    && isLive(entry.getIntKey()));
  }

  private boolean isLive(int place) {
    return warp.code.isLive(warp.code.registerAt(place), pc);
  }

  private boolean isMarked(int place) {
    return Terms.of(warp, place, lane) != null || Taints.of(warp, place, lane) != null;
  }
}
