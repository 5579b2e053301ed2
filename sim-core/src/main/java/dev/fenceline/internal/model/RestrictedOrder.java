package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.AccessClass;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;

/**
 * PTX ISA 9.7.13.4: synchronisation with a restricted fence at one end or both. It carries only the
 * accesses that those fences cover, so it is no part of the graph of base causality.
 */
public final class RestrictedOrder {
  private final Execution execution;
  private final Set<Orders.Edge> edges;

  /** By access, the ends of edges that it reaches, but for some that follow another. */
  private final Map<Integer, List<Integer>> ends = new HashMap<>();

  RestrictedOrder(Execution execution) {
    this(execution, new LinkedHashSet<>());
  }

  private RestrictedOrder(Execution execution, Set<Orders.Edge> edges) {
    this.execution = execution;
    this.edges = edges;
  }

  /** The same edges, to be asked about with another base causality. */
  RestrictedOrder afresh() {
    return new RestrictedOrder(execution, edges);
  }

  public static boolean isRestricted(Event event) {
    return event.action() instanceof Action.RestrictedFence;
  }

  /** Whether an end of some synchronisation lets an access through that comes before it. */
  public static boolean covers(Threads threads, Event end, Event access) {
    if (!(end.action() instanceof Action.RestrictedFence fence)) {
      return true;
    }
    boolean own = access.thread() == end.thread();
    return switch (fence.restriction()) {
      case OWN_SHARED -> own && AccessClass.OWN_SHARED.includes(threads, access);
      case CLUSTER_SHARED ->
          AccessClass.SHARED.includes(threads, access) || access.isOfTensorCores();
      case BEFORE_THREAD_SYNC, AFTER_THREAD_SYNC, COMMITTED, WAIT_FOR_LOADS, WAIT_FOR_STORES ->
          access.isOfTensorCores();
      case MBARRIER_INIT -> own && AccessClass.MBARRIER_INIT.includes(threads, access);
      case ASYNC_STORE -> own;
      case RELEASE_TO_ASYNC, ACQUIRE_FOR_ASYNC -> true;
      case COPIES ->
          access.thread() < end.thread()
              && access.thread() > end.thread() - threads.place(end.thread()).agent();
    };
  }

  void add(int head, int point) {
    edges.add(new Orders.Edge(head, point));
    ends.clear();
  }

  /**
   * Whether these edges lead from an access to an event that base causality alone does not. A
   * restricted release passes on nothing that came by another of them, unless it is tcgen05's.
   */
  boolean orders(int access, int later, BiPredicate<Integer, Integer> base) {
    if (edges.isEmpty()
        || !(execution.event(access).isAccess() || isRestricted(execution.event(access)))) {
      return false;
    }
    for (int end : ends.computeIfAbsent(access, unused -> endsReached(access, base))) {
      if (end == later || base.test(end, later)) {
        return true;
      }
    }
    return false;
  }

  private List<Integer> endsReached(int access, BiPredicate<Integer, Integer> base) {
    List<Orders.Edge> left =
        edges.stream()
            .filter(edge -> covers(edge.from(), access) && covers(edge.to(), access))
            .toList();
    List<Integer> reached = new ArrayList<>(List.of(access));
    for (int i = 0; i < reached.size(); i++) {
      int from = reached.get(i);
      List<Orders.Edge> untaken = new ArrayList<>();
      for (Orders.Edge edge : left) {
        Event head = execution.event(edge.from());
        if (!((from == access || !isRestricted(head) || head.isOfTensorCores())
            && (from == edge.from() || base.test(from, edge.from())))) {
          untaken.add(edge);
        } else if (!base.test(access, edge.to())
            && reached.stream()
                .skip(1)
                .noneMatch(end -> end == edge.to() || base.test(end, edge.to()))) {
          reached.add(edge.to());
        }
      }
      left = untaken;
    }
    return reached.subList(1, reached.size());
  }

  private boolean covers(int end, int access) {
    return covers(execution.threads(), execution.event(end), execution.event(access));
  }
}
