package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A decoded kernel. It reads what differs between launches and threads from registers that nothing
 * writes.
 */
public final class Kernel {
  public static final int NAMED_BARRIERS = 16;

  private final Graph graph;
  private final PrivateMemory memory;
  private final List<Node> synchronising;

  private final int earlyExits;

  /**
   * @param earlyExits the input that is 1 if barriers must count the threads that have not exited
   */
  public Kernel(Graph graph, PrivateMemory memory, int earlyExits) {
    this.graph = graph;
    this.memory = memory;

    this.earlyExits = earlyExits;
    Pruner.mergeCopies(graph);
    Pruner.dropValues(graph);
    UnsetRegisters.markWritten(graph, memory);
    new PrivateAccesses(graph, memory).mark();
    if (DroppedLoads.guard(graph)) {
      new PrivateAccesses(graph, memory).mark();
    }
    synchronising = graph.nodes().stream().filter(Node::synchronises).toList();
  }

  /** The kernel as one launch runs it. */
  public Specialised specialise(
      Specialised.Inputs inputs, List<Region> regions, SourceText sources) {
    SortedMap<Integer, Long> all = new TreeMap<>(inputs.common());
    all.put(earlyExits, 0L);
    Graph bound = bind(all, regions);
    if (Divergence.mayLeaveEarly(bound, inputs.perThread(), inputs.blockSize())) {
      all.put(earlyExits, 1L);
      bound = bind(all, regions);
    }
    Assertions.addChecks(bound);
    return new Specialised(this, bound, inputs, regions, sources);
  }

  Folder folder(Graph unfolded, List<Region> regions) {
    return new Folder(unfolded, memory, regions);
  }

  PrivateMemory memory() {
    return memory;
  }

  List<Node> synchronising() {
    return synchronising;
  }

  private Graph bind(SortedMap<Integer, Long> inputs, List<Region> regions) {
    Graph bound = withoutPrivateAccesses(folder(graph, regions).fold(inputs), regions);
    while (Pruner.dropValuesAndBranches(bound)) {
      Cancellation.check();
    }
    PeeledPolls.merge(bound);
    return bound;
  }

  private Graph withoutPrivateAccesses(Graph folded, List<Region> regions) {
    Graph bound = folded;
    int marks =
        bound.nodes().stream().allMatch(node -> node.slabs.isEmpty()) ? 0 : Integer.MAX_VALUE - 1;
    // Each address that becomes known narrows what the others can touch.
    for (int before = Integer.MAX_VALUE; marks > 0 && marks < before; ) {
      before = marks;
      Pruner.dropValues(bound);
      marks = new PrivateAccesses(bound, memory).mark();
      bound = fold(bound, regions);
    }
    PrivateAccesses accesses = new PrivateAccesses(bound, memory);
    if (marks > 0 && accesses.mark() > 0) {
      accesses.expand();
      bound = fold(bound, regions);
    }
    return bound;
  }

  private Graph fold(Graph unfolded, List<Region> regions) {
    return folder(unfolded, regions).fold(new TreeMap<>());
  }
}
