package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Taint;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;

/** Makes a register start undefined if some path reads it before it is written. */
final class UnsetRegisters {
  /** Up to so many definitions, it is quicker to ask if one dominates a read than to walk back. */
  private static final int FEW_DEFINITIONS = 4;

  private final Graph graph;
  private final Map<Integer, List<Node>> definitions;
  private final int[][] predecessors;
  private final Dominators dominators;

  /** By position, 1 plus the last register that was followed there. */
  private final int[] visited;

  private UnsetRegisters(Graph graph) {
    this.graph = graph;
    definitions = graph.definitions();
    predecessors = graph.predecessorPositions();
    dominators = Dominators.before(graph, predecessors);
    visited = new int[graph.size()];
  }

  /** For a kernel as decoded, whose inputs are the registers that nothing writes. */
  static void markWritten(Graph graph, PrivateMemory memory) {
    UnsetRegisters unset = new UnsetRegisters(graph);
    unset.mark(unset.definitions::containsKey, memory);
  }

  /** For a kernel that has all its inputs, and its local memory in registers. */
  static void markRest(Graph graph, PrivateMemory memory) {
    UnsetRegisters unset = new UnsetRegisters(graph);
    BitSet local = memory.localRegisters();
    unset.mark(register -> local.get(register) || !unset.definitions.containsKey(register), memory);
  }

  /** A function that is called in a loop keeps nothing of the call before. */
  static void markAtCalls(Graph graph, PrivateMemory memory, List<InlinedCall> calls) {
    Set<Node> inLoops = new HashSet<>();
    if (!calls.isEmpty()) {
      Cycle.of(graph).forEach(cycle -> inLoops.addAll(cycle.body()));
    }
    if (calls.stream().map(InlinedCall::entry).noneMatch(inLoops::contains)) {
      return;
    }
    UnsetRegisters search = new UnsetRegisters(graph);
    BitSet unset = (BitSet) memory.localRegisters().clone();
    search.firstReads(search.definitions::containsKey).keySet().forEach(unset::set);
    for (InlinedCall call : calls) {
      if (inLoops.contains(call.entry())) {
        unset.get(call.firstRegister(), call.end()).stream()
            .forEach(own -> unset(graph, memory, call.entry(), call.firstRegister() + own));
      }
      unset.clear(call.firstRegister(), call.end());
    }
    graph.reorder();
  }

  /** Local memory is not in its registers yet, so it takes a store. */
  private static void unset(Graph graph, PrivateMemory memory, Node after, int register) {
    if (!memory.localRegisters().get(register)) {
      after.append(marking(register, Taint.Origin.UNSET_REGISTER));
      return;
    }
    int value = graph.newRegister();
    Node last = after.append(marking(value, Taint.Origin.UNWRITTEN_LOCAL));
    for (Instruction store : memory.storesTo(register, new Operand.Register(value))) {
      last = last.append(store);
    }
  }

  private void mark(IntPredicate candidate, PrivateMemory memory) {
    List<Node> starts = new ArrayList<>();
    BitSet local = memory.localRegisters();
    firstReads(candidate)
        .forEach(
            (register, read) -> {
              Taint.Origin origin =
                  local.get(register) ? Taint.Origin.UNWRITTEN_LOCAL : Taint.Origin.UNSET_REGISTER;
              starts.add(new Node(marking(register, origin), read.origin));
            });
    graph.startWith(starts);
  }

  private static Instruction marking(int register, Taint.Origin origin) {
    return Taint.marking(register, new Operand.Constant(Taint.GARBAGE), origin, Operand.ONE);
  }

  /** For each register that may be read before it is written, the first read in doubt. */
  private Map<Integer, Node> firstReads(IntPredicate candidate) {
    Map<Integer, List<Integer>> doubtful = new TreeMap<>();
    for (Node node : graph.nodes()) {
      for (int register : node.reads()) {
        if (candidate.test(register) && !isDominated(node, register)) {
          doubtful.computeIfAbsent(register, unused -> new ArrayList<>()).add(node.index);
        }
      }
    }
    Map<Integer, Node> first = new TreeMap<>();
    doubtful.forEach(
        (register, reads) -> {
          if (reachesEntry(register, reads)) {
            first.put(register, graph.nodes().get(reads.get(0)));
          }
        });
    return first;
  }

  private boolean isDominated(Node reader, int register) {
    List<Node> writers = definitions.getOrDefault(register, List.of());
    for (int i = 0; i < Math.min(writers.size(), FEW_DEFINITIONS); i++) {
      int writer = writers.get(i).index;
      if (writer != reader.index && dominators.dominates(writer, reader.index)) {
        return true;
      }
    }
    return false;
  }

  private boolean reachesEntry(int register, List<Integer> reads) {
    Cancellation.check();
    Deque<Integer> pending = new ArrayDeque<>(reads);
    while (!pending.isEmpty()) {
      int at = pending.pop();
      if (at == graph.entry().index || !definitions.containsKey(register)) {
        return true;
      }
      for (int earlier : predecessors[at]) {
        if (visited[earlier] != register + 1
            && !graph.nodes().get(earlier).writes().contains(register)) {
          visited[earlier] = register + 1;
          pending.push(earlier);
        }
      }
    }
    return false;
  }
}
