package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.ptx.internal.flow.PrivateMemory.Slab;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Finds the accesses that may touch a thread's own variables through a computed address. */
final class PrivateAccesses {
  private final Graph graph;
  private final PrivateMemory memory;
  private final Map<Integer, Set<Slab>> pointsTo = new HashMap<>();

  /** The variables whose addresses are stored in shared or global memory. */
  private final Set<Slab> escaped = new HashSet<>();

  private boolean changed;

  PrivateAccesses(Graph graph, PrivateMemory memory) {
    this.graph = graph;
    this.memory = memory;
  }

  /** Notes on each load and store the variables that it may touch, and counts those notes. */
  int mark() {
    do {
      Cancellation.check();
      changed = false;
      graph.nodes().forEach(this::follow);
    } while (changed);
    return graph.nodes().stream().mapToInt(node -> node.slabs.size()).sum();
  }

  /** Turns each marked access into a search among the addresses that it can have. */
  void expand() {
    long room = Graph.MOST_NODES;
    for (Node node : graph.nodes()) {
      if (node.slabs.isEmpty()) {
        continue;
      }
      Instruction access = node.instruction;
      int size = PrivateMemory.sizeOf(access);
      List<Long> addresses =
          node.slabs.stream()
              .flatMap(
                  slab ->
                      LongStream.range(0, slab.bytes() / size)
                          .mapToObj(i -> slab.address() + i * size))
              .toList();
      room -= addresses.size() * (4L + size / 2);
      if (room < 0) {
        throw new BadInputException(
            node.origin.describe()
                + ": too many accesses index local arrays or parameters of this size at run time; make the arrays smaller");
      }
      Node ordinary = new Node(access, node.origin);
      ordinary.then(node.next);
      Node stray = new Node(PrivateMemory.stray(node.slabs.get(0).name()), node.origin);
      Node own = addresses.isEmpty() ? stray : search(node, addresses, stray);
      node.jumpTo(
          test(
              node,
              LT,
              PrivateMemory.BASE,
              ordinary,
              test(node, LT, PrivateMemory.BASE + PrivateMemory.WINDOW, own, ordinary)));
      node.slabs = List.of();
    }
    graph.reorder();
  }

  private Node search(Node access, List<Long> addresses, Node stray) {
    int half = addresses.size() / 2;
    long middle = addresses.get(half);
    if (half > 0) {
      return test(
          access,
          LT,
          middle,
          search(access, addresses.subList(0, half), stray),
          search(access, addresses.subList(half, addresses.size()), stray));
    }
    Node first = Node.skip(access.origin);
    Node last = first;
    for (Instruction step :
        memory.resolve(access.instruction, memory.near(middle).orElseThrow(), middle)) {
      last = last.then(new Node(step, access.origin));
    }
    last.then(access.next);
    return test(access, EQ, middle, first, stray);
  }

  private Node test(Node access, Operator comparison, long address, Node yes, Node no) {
    int holds = graph.newRegister();
    Node test =
        new Node(
            PrivateMemory.step(
                holds,
                comparison,
                U64,
                Operands.of(access.instruction).get(0),
                new Operand.Constant(address)),
            access.origin);
    test.then(new Node(new Branch(new Operand.Register(holds), 0), access.origin).taking(yes))
        .then(no);
    return test;
  }

  private void follow(Node node) {
    List<Operand> inputs = Operands.of(node.instruction);
    if (node.isPure()) {
      if (!(node.instruction instanceof Compute compute && compute.operator().isComparison())) {
        inputs.forEach(input -> flow(targetsOf(input), node.writes().get(0)));
      }
    } else if (node.instruction instanceof Load || node.instruction instanceof Store) {
      node.slabs =
          targetsOf(inputs.get(0)).stream()
              .sorted(Comparator.comparingLong(Slab::address))
              .toList();
      Set<Slab> moved = new HashSet<>();
      if (node.instruction instanceof Load) {
        slots(node).forEach(slot -> moved.addAll(pointsTo.getOrDefault(slot, Set.of())));
        if (node.slabs.isEmpty() && movesPointers(node)) {
          moved.addAll(escaped);
        }
        node.writes().forEach(target -> flow(moved, target));
      } else {
        inputs.stream().skip(1).forEach(value -> moved.addAll(targetsOf(value)));
        slots(node).forEach(slot -> flow(moved, slot));
        changed |= node.slabs.isEmpty() && movesPointers(node) && escaped.addAll(moved);
      }
    }
  }

  private static boolean movesPointers(Node access) {
    return PrivateMemory.typeOf(access.instruction).bytes() == Long.BYTES;
  }

  private static IntStream slots(Node access) {
    return access.slabs.stream().flatMapToInt(Slab::registers);
  }

  private Set<Slab> targetsOf(Operand operand) {
    if (operand instanceof Operand.Constant constant) {
      // A pointer is kept in two slots, and the lower one tells the variable.
      long bits = constant.bits();
      return memory
          .near(
              bits >>> Integer.SIZE == 0
                  ? PrivateMemory.BASE >>> Integer.SIZE << Integer.SIZE | bits
                  : bits)
          .map(Set::of)
          .orElse(Set.of());
    }
    return pointsTo.getOrDefault(((Operand.Register) operand).index(), Set.of());
  }

  private void flow(Set<Slab> slabs, int register) {
    if (!slabs.isEmpty()) {
      changed |=
          pointsTo.computeIfAbsent(register, unused -> new HashSet<>()).addAll(List.copyOf(slabs));
    }
  }
}
