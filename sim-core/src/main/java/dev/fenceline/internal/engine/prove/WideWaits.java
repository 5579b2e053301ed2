package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.prove.Try.Touch;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.internal.program.analysis.WidePass;
import dev.fenceline.kernel.Type;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Waits that poll more words than could be tried in every combination, as one for a vector from
 * each GPU does. If any stale word fails a pass whatever the others hold, only the latest values
 * end it.
 */
@SuppressWarnings("ReferenceEquality")
final class WideWaits {
  private static final int FEWEST_WORDS = 13;
  private static final int MOST_KEPT = 4096;

  /** A word of a load, by its first target, with a value. */
  private record Stale(Step load, int target, long value) {}

  private final IdentityHashMap<Step, List<Step>> loadsFrom = new IdentityHashMap<>();
  private final Map<Stale, Boolean> failing = new HashMap<>();

  /** The loads of such a wait, if this is its first; otherwise none. */
  List<Step> loadsFrom(FlatCode code, Step first) {
    Loop loop = code.loops().around(first.pc, first.pc);
    if (loop == null || loop.end() - loop.head() < FEWEST_WORDS) {
      return List.of();
    }
    if (loadsFrom.size() > MOST_KEPT) {
      loadsFrom.clear();
    }
    return loadsFrom.computeIfAbsent(
        first,
        unused -> {
          List<Step> loads =
              IntStream.rangeClosed(loop.head(), loop.end())
                  .mapToObj(pc -> code.steps[pc])
                  .filter(step -> step.kind == Step.Kind.LOAD)
                  .toList();
          return loads.stream().mapToInt(load -> load.outputs.length).sum() >= FEWEST_WORDS
                  && loads.get(0) == first
                  && WidePass.suits(code.code.instructions(), loop)
              ? loads
              : List.of();
        });
  }

  /**
   * Whether a try makes just those loads and leaves the loop, and each earlier value of its words
   * would fail. They must have been listed, and are left with their least sources.
   */
  boolean endsOnlyAs(Try goal, FlatCode code, List<Step> loads) {
    Loop loop = requireNonNull(code.loops().around(loads.get(0).pc, loads.get(0).pc));
    int made = 0;
    int target = 0;
    for (Touch touch : goal.touches()) {
      Step step = touch.step();
      if (step.kind == Step.Kind.FENCE) {
        continue;
      } else if (made == loads.size() || step != loads.get(made)) {
        return false;
      }
      PolledWord polled = touch.polled();
      if (polled != null && !staleValuesFail(polled, code, loop, step, target)) {
        return false;
      }
      target += polled == null ? step.outputs.length : polled.word.bytes / step.type().bytes();
      made += target == step.outputs.length ? 1 : 0;
      target %= step.outputs.length;
    }
    return made == loads.size() && !loop.contains(goal.state().pc());
  }

  private boolean staleValuesFail(
      PolledWord polled, FlatCode code, Loop loop, Step load, int target) {
    polled.least = polled.values.size() - 1;
    if (failing.size() > MOST_KEPT) {
      failing.clear();
    }
    for (int i = 0; i < polled.least; i++) {
      Stale stale = new Stale(load, target, polled.values.getLong(i));
      if (!failing.computeIfAbsent(stale, unused -> fails(code, loop, stale, polled.word.bytes))) {
        return false;
      }
    }
    return true;
  }

  private static boolean fails(FlatCode code, Loop loop, Stale stale, int bytes) {
    Type type = stale.load().type();
    Map<Integer, Long> found = new HashMap<>();
    for (int i = 0; i < bytes / type.bytes(); i++) {
      found.put(
          code.registerAt(stale.load().outputs[stale.target() + i]),
          Arithmetic.normalise(type, stale.value() >>> (Byte.SIZE * type.bytes() * i)));
    }
    return WidePass.failsOn(code.code.instructions(), loop, stale.load().pc, found);
  }
}
