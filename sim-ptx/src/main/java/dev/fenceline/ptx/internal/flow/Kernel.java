package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.module.Origin;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
   * @param calls each before the one that it is made in
   * @param earlyExits the input that is 1 if barriers must count the threads that have not exited
   */
  public Kernel(Graph graph, PrivateMemory memory, List<InlinedCall> calls, int earlyExits) {
    this.graph = graph;
    this.memory = memory;

    this.earlyExits = earlyExits;
    UnsetRegisters.markAtCalls(graph, memory, calls);
    Pruner.mergeCopies(graph);
    Pruner.dropValues(graph);
    UnsetRegisters.markWritten(graph, memory);
    new PrivateAccesses(graph, memory).mark();
    if (DroppedLoads.guard(graph)) {
      new PrivateAccesses(graph, memory).mark();
    }
    synchronising = graph.nodes().stream().filter(Node::synchronises).toList();
  }

  /** The code that all the threads of one launch run. */
  public Code specialise(LaunchInputs inputs, List<Region> regions, SourceText sources) {
    SortedMap<Integer, Long> all = new TreeMap<>(inputs.common());
    all.put(earlyExits, 0L);
    all.put(inputs.lanesDiverge(), 0L);
    Graph bound = bind(all, regions);
    Divergence divergence =
        new Divergence(bound, inputs.prologueOf(bound).nodes(), inputs.blockSize());
    boolean inBlock = divergence.inBlock();
    boolean inWarp = divergence.inWarp();
    if (inBlock || inWarp) {
      all.put(earlyExits, inBlock ? 1L : 0L);
      all.put(inputs.lanesDiverge(), inWarp ? 1L : 0L);
      bound = bind(all, regions);
    }
    ClockUses.mark(bound, memory, inputs.blockSize());
    Assertions.addChecks(bound);
    Prologue prologue = inputs.prologueOf(bound);
    Graph whole =
        prologue.setsConstants() ? fold(prologue.withKernel(), regions) : prologue.withKernel();
    Pruner.dropValues(whole);
    return code(whole, regions, sources);
  }

  /** The synchronising lines that the launch cannot reach go at the end, for a pass to name. */
  private Code code(Graph folded, List<Region> regions, SourceText sources) {
    ConstantLoads.hoist(folded, regions);
    UnsetRegisters.markRest(folded, memory);
    Set<Origin> listed = new HashSet<>();
    folded.nodes().stream().filter(Node::synchronises).forEach(node -> listed.add(node.origin));
    return CodeEmitter.of(
        folded, synchronising.stream().filter(node -> listed.add(node.origin)).toList(), sources);
  }

  private Folder folder(Graph unfolded, List<Region> regions) {
    return new Folder(unfolded, memory, regions);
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
