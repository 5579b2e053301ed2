package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.kernel.Order;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** The pairs of {@code fence.sc} that an execution must order. */
public final class FenceOrder {
  private FenceOrder() {}

  /** Each morally strong pair, once. */
  public static List<Orders.Edge> pairs(Causality causality) {
    int[] fences = fences(causality.execution());
    List<Orders.Edge> pairs = new ArrayList<>();
    for (int second = 0; second < fences.length; second++) {
      for (int first = 0; first < second; first++) {
        if (causality.morallyStrong(fences[first], fences[second])) {
          pairs.add(new Orders.Edge(fences[first], fences[second]));
        }
      }
    }
    return pairs;
  }

  /** Those that base causality does not order yet. */
  public static List<Orders.Edge> openPairs(Causality causality) {
    return pairs(causality).stream()
        .filter(
            pair ->
                !causality.base(pair.from(), pair.to()) && !causality.base(pair.to(), pair.from()))
        .toList();
  }

  static int[] fences(Execution execution) {
    return IntStream.range(0, execution.size())
        .filter(id -> isScFence(execution.event(id)))
        .toArray();
  }

  /** As few edges as order each morally strong pair of some fences as they are listed. */
  static List<Orders.Edge> chain(Causality causality, int[] fences) {
    List<Orders.Edge> edges = new ArrayList<>();
    List<BitSet> earlier = new ArrayList<>();
    for (int second = 0; second < fences.length; second++) {
      BitSet known = new BitSet();
      for (int first = second - 1; first >= 0; first = known.previousClearBit(first - 1)) {
        if (causality.morallyStrong(fences[first], fences[second])) {
          edges.add(new Orders.Edge(fences[first], fences[second]));
          known.or(earlier.get(first));
          known.set(first);
        }
      }
      earlier.add(known);
    }
    return edges;
  }

  public static boolean isScFence(Event event) {
    return event.action() instanceof Action.Fence fence && fence.order() == Order.SC;
  }
}
