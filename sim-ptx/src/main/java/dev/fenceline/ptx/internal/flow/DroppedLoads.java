package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.ptx.internal.flow.Conditions.ALWAYS;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Operand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * nvcc hoists weak loads above their guards, and widens them over their neighbours. This has each
 * read only the bytes that are used, and only when they are. Its whole address is still checked.
 */
final class DroppedLoads implements LoadUses.Registers {
  private final Set<PrivateMemory.Slab> written = new HashSet<>();

  /** By register, the positions between which it may be live. */
  private final int[] first;

  private final int[] last;

  private DroppedLoads(Graph graph) {
    first = new int[graph.registers()];
    last = new int[graph.registers()];
    Arrays.fill(first, graph.size());
    Map<Integer, List<Node>> definitions = graph.definitions();
    Dominators dominators = Dominators.before(graph, graph.predecessorPositions());
    int[] ends = loopEnds(graph);
    List<Integer> heads = new ArrayList<>();
    for (Node node : graph.nodes()) {
      heads.removeIf(head -> ends[head] < node.index);
      if (ends[node.index] > node.index) {
        heads.add(node.index);
      }
      for (int register : node.reads()) {
        List<Node> writers = definitions.getOrDefault(register, List.of());
        int writer = writers.size() == 1 ? writers.get(0).index : node.index;
        int from =
            writer != node.index && dominators.dominates(writer, node.index) ? writer + 1 : 0;
        first[register] = Math.min(first[register], from);
        last[register] = Math.max(last[register], node.index);
        for (int head : heads) {
          last[register] = Math.max(last[register], head >= from ? ends[head] : -1);
        }
      }
      if (node.instruction instanceof Store) {
        written.addAll(node.slabs);
      }
    }
  }

  /** Takes a graph whose private accesses are marked, and returns whether it has changed. */
  static boolean guard(Graph graph) {
    DroppedLoads loads = new DroppedLoads(graph);
    Map<Node, List<Instruction>> changes = new LinkedHashMap<>();
    for (Node node : graph.nodes()) {
      if (node.instruction instanceof Load load
          && Operand.ONE.equals(load.used())
          && !load.mode().order().isStrong()
          && node.slabs.isEmpty()) {
        Cancellation.check();
        Conditions conditions = new Conditions();
        long[] used = LoadUses.of(graph, node, loads, conditions);
        int certain = certainElements(used, load.type().bytes());
        Arrays.setAll(used, at -> conditions.given(used[at], certain));
        if (Arrays.stream(used).anyMatch(when -> when != ALWAYS)) {
          changes.put(node, new GuardedLoad(graph, load, conditions).steps(used));
        }
      }
    }
    changes.forEach(
        (node, steps) -> {
          node.instruction = steps.get(0);
          Node end = node;
          for (Instruction step : steps.subList(1, steps.size())) {
            end = end.append(step);
          }
        });
    if (!changes.isEmpty()) {
      graph.reorder();
    }
    return !changes.isEmpty();
  }

  @Override
  public boolean mayBeLive(int register, int position) {
    return first[register] <= position && position <= last[register];
  }

  @Override
  public boolean readsArgument(Node node) {
    return node.instruction instanceof Load load
        && load.targets().size() == 1
        && !node.slabs.isEmpty()
        && node.slabs.stream().noneMatch(written::contains);
  }

  /** A bit for each element that is always used, so that a guard can ask for its value. */
  private static int certainElements(long[] used, int width) {
    int certain = -1;
    for (int at = 0; at < used.length; at++) {
      certain &= used[at] == ALWAYS ? -1 : ~(1 << (at / width));
    }
    return certain;
  }

  /** For the head of a loop, the last position from which jumps lead back to it. */
  private static int[] loopEnds(Graph graph) {
    int[] ends = new int[graph.size()];
    graph.nodes().forEach(node -> node.successors().forEach(next -> ends[next.index] = node.index));
    for (int head = ends.length - 1; head >= 0; head--) {
      for (int at = head + 1; at <= ends[head]; at = Math.max(at, ends[at]) + 1) {
        ends[head] = Math.max(ends[head], ends[at]);
      }
    }
    return ends;
  }
}
