package dev.fenceline.cli.internal.host.runtime;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An instantiated graph. Only its edges order its nodes, and its launches run in turn. */
final class ExecutableGraph {
  /** Values of {@code cudaGraphExecUpdateResult}. */
  static final int UPDATED = 0;

  private static final int TOPOLOGY_CHANGED = 2;
  private static final int NODE_TYPE_CHANGED = 3;

  final CudaGraph graph;
  final long flags;
  private final Gpus gpus;
  private Frontier lastLaunch = Frontier.NONE;
  private boolean hasFreed;

  ExecutableGraph(CudaGraph original, long flags, Gpus gpus) {
    this.graph = original.copy();
    this.flags = flags;
    this.gpus = gpus;
    graph.inOrder();
  }

  /** Submits every node, and returns what covers them all. */
  Frontier launch(Frontier after) {
    if (hasFreed) {
      throw CallFailure.unsupported("for a second time of a graph that frees memory");
    }
    lastLaunch = launch(graph, after.and(lastLaunch));
    return lastLaunch;
  }

  private Frontier launch(CudaGraph part, Frontier start) {
    Map<GraphNode, Frontier> ends = new HashMap<>();
    Map<GraphNode, StreamOrder.Launched> kernels = new HashMap<>();
    Frontier end = start;
    for (GraphNode node : part.inOrder()) {
      Frontier before = node.edges.isEmpty() ? start : Frontier.NONE;
      Frontier after = before;
      Ticket overlapped = null;
      for (Map.Entry<GraphNode, Boolean> edge : node.edges.entrySet()) {
        Frontier whole = requireNonNull(ends.get(edge.getKey()));
        StreamOrder.Launched kernel = edge.getValue() ? kernels.get(edge.getKey()) : null;
        before = before.and(whole);
        after = after.and(kernel == null ? whole : kernel.after());
        if (kernel != null && overlapped != null) {
          throw CallFailure.unsupported("of a node with several programmatic edges");
        }
        overlapped = kernel == null ? overlapped : kernel.kernel();
      }
      Frontier own;
      if (node.isEnabled && node.action instanceof NodeAction.Run run && run.kernel().isPresent()) {
        overlapped = overlapped == null || after.tasks().contains(overlapped) ? null : overlapped;
        Ticket task = submit(run, run.kernel().get(), after, overlapped);
        kernels.put(node, new StreamOrder.Launched(task, after));
        own = before.without(after).and(Frontier.of(task));
      } else {
        own = node.isEnabled ? perform(node.action, before) : before;
      }
      ends.put(node, own);
      end = end.without(before).and(own);
    }
    return end;
  }

  private Frontier perform(NodeAction action, Frontier before) {
    Frontier end = before;
    if (action instanceof NodeAction.Run run) {
      for (Work part : run.parts()) {
        hasFreed |= part instanceof Work.Free;
        end = Frontier.of(submit(run, part, end, null));
      }
    } else if (action instanceof NodeAction.Child child) {
      end = launch(child.graph(), before);
    } else if (action instanceof NodeAction.WaitForEvent wait) {
      end = before.and(wait.event().follows);
    } else if (action instanceof NodeAction.RecordEvent record) {
      record.event().record(before);
    }
    return end;
  }

  private Ticket submit(
      NodeAction.Run run, Work work, Frontier after, @Nullable Ticket overlapped) {
    return gpus.submit(
        new Task(work, run.gpu(), after.tasks(), overlapped, run.call(), run.site()));
  }

  /** Takes the parameters of a graph with the same shape, or says how it differs. */
  int update(CudaGraph other) {
    int result = compare(graph, other);
    if (result == UPDATED) {
      assign(graph, other);
    }
    return result;
  }

  /** Replaces what a node does by the like. */
  static void change(GraphNode node, NodeAction action) {
    if (action.type() != node.action.type()) {
      throw CudaError.INVALID_VALUE.misuse("the node is of another type");
    }
    if (node.action instanceof NodeAction.Child own && action instanceof NodeAction.Child other) {
      if (compare(own.graph(), other.graph()) != UPDATED) {
        throw CudaError.INVALID_VALUE.misuse("the child graph has another shape");
      }
      assign(own.graph(), other.graph());
    } else {
      node.action = action;
    }
  }

  private static void assign(CudaGraph own, CudaGraph other) {
    for (int at = 0; at < own.nodes.size(); at++) {
      change(own.nodes.get(at), other.nodes.get(at).action);
    }
  }

  private static int compare(CudaGraph own, CudaGraph other) {
    if (!shape(own).equals(shape(other))) {
      return TOPOLOGY_CHANGED;
    }
    int result = UPDATED;
    for (int at = 0; at < own.nodes.size() && result == UPDATED; at++) {
      NodeAction old = own.nodes.get(at).action;
      NodeAction fresh = other.nodes.get(at).action;
      if (old instanceof NodeAction.Child first && fresh instanceof NodeAction.Child second) {
        result = compare(first.graph(), second.graph());
      } else if (old.type() != fresh.type()) {
        result = NODE_TYPE_CHANGED;
      }
    }
    return result;
  }

  private static List<List<Map.Entry<Integer, Boolean>>> shape(CudaGraph graph) {
    Map<GraphNode, Integer> places = new HashMap<>();
    graph.nodes.forEach(node -> places.put(node, places.size()));
    return graph.nodes.stream()
        .map(
            node ->
                node.edges.entrySet().stream()
                    .map(
                        edge ->
                            Map.entry(requireNonNull(places.get(edge.getKey())), edge.getValue()))
                    .toList())
        .toList();
  }
}
