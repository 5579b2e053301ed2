package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.model.TensorCoreOrder;
import dev.fenceline.internal.order.RestrictedClocks;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The fences and the operations of tcgen05 in a run, which order its accesses. */
final class TensorCoreEvents {
  private final Threads threads;
  private final Map<Long, List<ClockedEvent>> lists = new HashMap<>();
  private final TensorCoreOrder<ClockedEvent> order;

  TensorCoreEvents(Threads threads) {
    this.threads = threads;
    order =
        new TensorCoreOrder<>(
            threads,
            act -> act.event,
            (a, b) -> a.isBefore(b) || RestrictedClocks.orders(threads, a.event, b.clock::knows),
            key -> lists.getOrDefault(key, List.of()));
  }

  void note(ClockedEvent act) {
    long key = TensorCoreOrder.keyOf(threads, act.event);
    if (key != TensorCoreOrder.UNLISTED) {
      lists.computeIfAbsent(key, unused -> new ArrayList<>()).add(act);
    }
  }

  boolean orders(ClockedEvent a, ClockedEvent b) {
    return order.orders(a, b);
  }
}
