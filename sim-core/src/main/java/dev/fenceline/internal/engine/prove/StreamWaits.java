package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Program;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A GPU may hold a launch back while one of another stream runs. That can hang only if the one that
 * runs waits for some other stream, on any GPU, and the held one is waited for.
 */
final class StreamWaits {
  /** A launch that waits, and one that could be held back for it and is waited for. */
  record Conflict(int waiting, int awaited, Position at) {}

  private final Program program;
  private final LaunchOrder order;
  private final List<List<Integer>> competing;
  private final Map<Integer, Position> waiting = new HashMap<>();
  private final BitSet awaited = new BitSet();

  StreamWaits(Program program, LaunchOrder order) {
    this.program = program;
    this.order = order;
    competing = order.competing().stream().filter(group -> group.size() > 1).toList();
  }

  /** Hears that a launch has waited for a write of another. */
  void add(int reader, int writer, Position wait) {
    if (!competing.isEmpty()
        && !order.inOneStream(reader, writer)
        && !order.precedes(writer, reader)) {
      awaited.set(writer);
      waiting.putIfAbsent(reader, wait);
    }
  }

  /**
   * After a whole run, one for each GPU that has any. Neighbours pick theirs from opposite ends.
   */
  List<Conflict> conflicts() {
    // To wait for a launch is to wait for all that it follows.
    for (int at = awaited.length() - 1; at >= 0; at = awaited.previousSetBit(at - 1)) {
      order.predecessors(at).forEach(awaited::set);
      if (order.primary(at) >= 0) {
        awaited.set(order.primary(at));
      }
    }
    Map<Integer, Conflict> byGpu = new TreeMap<>();
    for (List<Integer> group : competing) {
      for (int first : group) {
        Position wait = waiting.get(first);
        Launch launch = program.launches().get(first);
        for (int i = 0; wait != null && i < group.size(); i++) {
          int second = group.get(i);
          if (awaited.get(second)
              && !order.inOneStream(first, second)
              && order.mayOverlap(first, second)) {
            byGpu.merge(launch.gpu(), new Conflict(first, second, wait), this::preferred);
          }
        }
      }
    }
    return byGpu.isEmpty() || program.grounds().holds(Assumption.CONCURRENT_STREAMS)
        ? List.of()
        : new ArrayList<>(byGpu.values());
  }

  private Conflict preferred(Conflict one, Conflict other) {
    Launch a = program.launches().get(one.waiting());
    Launch b = program.launches().get(other.waiting());
    return (a.gpu() % 2 == 0 ? b.stream() < a.stream() : b.stream() > a.stream()) ? other : one;
  }
}
