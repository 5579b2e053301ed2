package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.AccessClass;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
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
  private final Set<Orders.Edge> edges = new LinkedHashSet<>();

  /** By access, the edges that let it through. */
  private final Map<Integer, List<Orders.Edge>> carrying = new HashMap<>();

  RestrictedOrder(Execution execution) {
    this.execution = execution;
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
    carrying.clear();
  }

  /**
   * Whether base causality and these edges lead from an access to an event. A restricted release
   * passes on nothing that came by another of them, unless it is tcgen05's.
   */
  boolean orders(int access, int later, BiPredicate<Integer, Integer> base) {
    if (edges.isEmpty()
        || !(execution.event(access).isAccess() || isRestricted(execution.event(access)))) {
      return false;
    }
    List<Orders.Edge> left =
        carrying.computeIfAbsent(
            access,
            unused ->
                edges.stream()
                    .filter(edge -> covers(edge.from(), access) && covers(edge.to(), access))
                    .toList());
    Deque<Integer> reached = new ArrayDeque<>(List.of(access));
    while (!reached.isEmpty()) {
      int from = reached.remove();
      if (from != access && (from == later || base.test(from, later))) {
        return true;
      }
      List<Orders.Edge> untaken = new ArrayList<>();
      for (Orders.Edge edge : left) {
        Event head = execution.event(edge.from());
        if ((from == access || !isRestricted(head) || head.isOfTensorCores())
            && (from == edge.from() || base.test(from, edge.from()))) {
          reached.add(edge.to());
        } else {
          untaken.add(edge);
        }
      }
      left = untaken;
    }
    return false;
  }

  private boolean covers(int end, int access) {
    return covers(execution.threads(), execution.event(end), execution.event(access));
  }
}
