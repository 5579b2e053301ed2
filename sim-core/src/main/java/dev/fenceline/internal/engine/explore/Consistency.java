package dev.fenceline.internal.engine.explore;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.CellFacts;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.OrderProblem;
import dev.fenceline.internal.model.OrderSearch;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/**
 * Decides whether the axioms allow a graph, leaving the rules that span cells for its end. Most
 * steps are settled by one cell's clocks; the rest go to a search for orders.
 */
final class Consistency {
  /** A search for orders goes over the graph about once more for so many pairs of sc fences. */
  private static final int PAIRS_PER_PASS = 16;

  private final MemoryModel model;
  private final Budget budget;

  private final LongConsumer work;

  /** {@code work} hears what each search for orders costs, in events. */
  Consistency(Interpreter interpreter, LongConsumer work) {
    this.work = work;
    model = interpreter.semantics().model();
    budget = interpreter.budget();
  }

  /** Whether causality or the model can forbid what one cell's clocks allow. */
  boolean needsWholeGraph(Graph graph) {
    return model == MemoryModel.SC || graph.outrunsClocks();
  }

  /** Whether the rules that span cells may forbid an allowed graph. */
  boolean maySpanWrongly(Graph graph) {
    return graph.spansCells() && (model == MemoryModel.SC || !TornReads.plainlyNone(graph));
  }

  /**
   * Whether an allowed graph stays so with an access that was just added, and that nothing follows.
   */
  boolean allows(Graph graph, Node access) {
    Location location = graph.location(access.event);
    Node read = access.event.isRead() ? access : access.readHalf();
    if (read == null
        || read.promised
        || read.isReduced()
        || (read != access && access.event.access().parts() > 1)) {
      return true;
    }
    // Taking the write that is last in every coherence order is always allowed.
    int others = location.writes.size() - (read == access ? 0 : 1);
    Node latest = others == 0 ? null : location.writes.get(others - 1);
    if (location.chained >= others && read.source == latest) {
      return true;
    }
    boolean readsChain = read == access && location.isChain();
    boolean cellAllows =
        readsChain ? !isHidden(graph, location, read) : coheres(graph, location, access, read);
    return cellAllows
        && (!needsWholeGraph(graph)
            || isBeyondFences(graph, location, read, readsChain)
            || hasOrders(graph));
  }

  /** Whether the cell's clocks have the last word, as no order of the fences can add to them. */
  private boolean isBeyondFences(Graph graph, Location location, Node read, boolean readsChain) {
    if (model == MemoryModel.SC
        || graph.hasWideReleases()
        || graph.threads.usesFabric()
        || graph.threads.usesTransfers()) {
      return false;
    }
    List<Node> accesses = new ArrayList<>(location.writes);
    if (!readsChain) {
      accesses.addAll(location.reads);
      return !ScFences.mayLead(graph, accesses, accesses);
    }
    // Only a later write, or a read that observes one, could hide the source.
    int taken = read.source == null ? -1 : read.source.stamp;
    accesses.removeIf(write -> write.stamp <= taken);
    location.reads.stream()
        .filter(other -> other.source != null && other.source.stamp > taken)
        .forEach(accesses::add);
    return !ScFences.mayLead(graph, accesses, List.of(read));
  }

  private boolean hasOrders(Graph graph) {
    long fences = graph.scFences.size();
    work.accept(graph.size() * (1 + fences * fences / PAIRS_PER_PASS));
    Execution execution = Snapshot.of(graph).execution;
    List<IntList> open =
        execution.cells().stream()
            .filter(
                cell ->
                    graph.threads.usesFabric()
                        || !isSettled(graph, graph.location(execution.event(cell.getInt(0)))))
            .toList();
    return OrderSearch.exists(
        new Causality(execution, budget), open, model, Demands.CELL_BY_CELL, budget);
  }

  /** Whether base causality puts the writes in a row, and each read just after its source. */
  private static boolean isSettled(Graph graph, Location location) {
    List<Node> writes = location.writes;
    for (int i = 1; i < writes.size(); i++) {
      if (!graph.cause.proxyPreserved(writes.get(i - 1), writes.get(i))) {
        return false;
      }
    }
    for (Node read : location.reads) {
      int next = read.source == null ? 0 : writes.lastIndexOf(read.source) + 1;
      if ((read.source != null && !graph.cause.proxyPreserved(read.source, read))
          || (next < writes.size() && !graph.cause.proxyPreserved(read, writes.get(next)))) {
        return false;
      }
    }
    return !location.isCounter();
  }

  /**
   * Whether the clocks show that a graph stays allowed once its reduced reads are made exact. Each
   * then observes its source, which no later read of that cell may go behind, nor an earlier one
   * beyond.
   */
  boolean allowsExactReads(Graph graph) {
    for (Node node : graph.nodes) {
      if (!node.event.isRead() || !node.isReduced()) {
        continue;
      }
      if (needsWholeGraph(graph) || graph.spansCells() || graph.threads.usesTransfers()) {
        return false;
      }
      if (node.counted instanceof Counted.Unread
          && MoralStrength.startsAcquirePattern(node.event)) {
        return false;
      }
      int source = node.source == null ? -1 : node.source.stamp;
      if (node.counted == null) {
        for (Node other : graph.location(node.event).reads) {
          int taken = other.source == null ? -1 : other.source.stamp;
          if (other.counted == null
              && (taken < source
                  ? node.isBaseBefore(other)
                  : (taken > source && other.isInPrefixOf(node)))) {
            return false;
          }
        }
      }
    }
    return true;
  }

  /** In a chain: whether a write after the read's source is causally before the read. */
  private static boolean isHidden(Graph graph, Location location, Node read) {
    for (int i = location.writes.size() - 1; i >= 0 && location.writes.get(i) != read.source; i--) {
      if (graph.cause.causes(location.writes.get(i), read)) {
        return true;
      }
    }
    return false;
  }

  private boolean coheres(Graph graph, Location location, Node access, Node read) {
    if (read != access
        && location.writes.stream()
            .anyMatch(other -> other != access && tookSameSource(graph, access, read, other))) {
      return false;
    }
    List<Node> accesses = new ArrayList<>(location.writes);
    accesses.addAll(location.reads);
    OrderProblem problem = new OrderProblem(location.writes.size() + 1, budget);
    IntList all = IntArrayList.toList(IntStream.range(0, accesses.size()));
    new Facts(graph.cause, accesses)
        .constrain(
            problem,
            all,
            write -> write + 1,
            write -> accesses.get(write).event.access().parts() == 1);
    return problem.solve().isPresent();
  }

  /** Two morally strong atomics cannot both come straight after one write. */
  private static boolean tookSameSource(Graph graph, Node write, Node read, Node other) {
    Node otherRead = other.readHalf();
    Node source = read.source;
    return otherRead != null
        && !otherRead.promised
        && otherRead.source == source
        && graph.cause.morallyStrong(write, other)
        && (source == null
            || (graph.cause.morallyStrong(source, write)
                && graph.cause.morallyStrong(source, other)));
  }

  /** One cell's accesses, numbered with the writes first. */
  private record Facts(Cause cause, List<Node> accesses) implements CellFacts {
    @Override
    public boolean isWrite(int access) {
      return accesses.get(access).event.isWrite();
    }

    @Override
    public int source(int read) {
      if (accesses.get(read).waiter != null) {
        return Execution.NO_SOURCE;
      }
      Node source = accesses.get(read).source;
      return source == null ? Execution.INITIAL : accesses.indexOf(source);
    }

    @Override
    public int readHalf(int write) {
      Node read = accesses.get(write).readHalf();
      return read == null ? -1 : accesses.indexOf(read);
    }

    @Override
    public boolean morallyStrong(int a, int b) {
      return cause.morallyStrong(accesses.get(a), accesses.get(b));
    }

    @Override
    public boolean causes(int a, int b) {
      return cause.causes(accesses.get(a), accesses.get(b));
    }
  }
}
