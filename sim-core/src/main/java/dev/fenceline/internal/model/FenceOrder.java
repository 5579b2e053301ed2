package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.kernel.Order;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The pairs of {@code fence.sc} that an execution must order. */
public final class FenceOrder {
  private FenceOrder() {}

  /** Each morally strong pair, once. */
  public static List<Orders.Edge> pairs(Causality causality) {
    Execution execution = causality.execution();
    int[] fences =
        IntStream.range(0, execution.size()).filter(id -> isScFence(execution.event(id))).toArray();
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

  public static boolean isScFence(Event event) {
    return event.action() instanceof Action.Fence fence && fence.order() == Order.SC;
  }
}
