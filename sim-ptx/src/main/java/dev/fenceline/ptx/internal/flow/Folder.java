package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.module.Origin;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Conditional constant propagation: makes a copy of a graph for known inputs, without what they
 * decide. The graph is only read, so several threads may fold it at once, each with a folder of its
 * own.
 */
final class Folder {
  private final Graph graph;
  private final PrivateMemory memory;
  private final List<Region> regions;
  private final BitSet leaders = new BitSet();

  /** For a register with several definitions, its position in a state; otherwise -1. */
  private final int[] positions;

  private final BitSet writtenOnce = new BitSet();
  private int varying;

  /** For each register with one definition, the leaders of the blocks that read it, if needed. */
  private @Nullable Map<Integer, List<Integer>> readers;

  Folder(Graph graph, PrivateMemory memory, List<Region> regions) {
    this.graph = graph;
    this.memory = memory;
    this.regions = regions;
    int[] definitions = new int[graph.registers()];
    definitions[memory.scratch()] = 2;
    leaders.set(0);
    for (Node node : graph.nodes()) {
      node.writes().forEach(register -> definitions[register] += node.slabs.isEmpty() ? 1 : 2);
      if (node.instruction instanceof Store) {
        node.slabs.forEach(slab -> slab.registers().forEach(slot -> definitions[slot] = 2));
      }
      if (node.ends() || node.forks() || node.next.index != node.index + 1) {
        leaders.set(node.index + 1);
        node.successors().forEach(next -> leaders.set(next.index));
      }
    }
    // The one store to a local variable need not come before every load of it.
    memory.localRegisters().stream().forEach(slot -> definitions[slot] *= 2);
    for (int register = 0; register < definitions.length; register++) {
      writtenOnce.set(register, definitions[register] == 1);
    }
    positions = new int[definitions.length];
    Arrays.setAll(positions, register -> definitions[register] > 1 ? varying++ : -1);
  }

  /** The graph where some registers that nothing writes start with given values. */
  Graph fold(SortedMap<Integer, Long> inputs) {
    return new Run().fold(inputs);
  }

  private List<Integer> readersOf(int register) {
    if (readers == null) {
      Map<Integer, List<Integer>> all = new HashMap<>();
      Map<PrivateMemory.Slab, int[]> defined = new HashMap<>();
      int leader = 0;
      for (Node node : graph.nodes()) {
        leader = leaders.get(node.index) ? node.index : leader;
        for (int read : node.reads()) {
          all.computeIfAbsent(read, unused -> new ArrayList<>(2)).add(leader);
        }
        for (PrivateMemory.Slab slab : node.slabs) {
          for (int slot :
              defined.computeIfAbsent(
                  slab, unused -> slab.registers().filter(writtenOnce::get).toArray())) {
            all.computeIfAbsent(slot, unused -> new ArrayList<>(2)).add(leader);
          }
        }
      }
      readers = all;
    }
    return readers.getOrDefault(register, List.of());
  }

  private final class Run {
    private final @Nullable Constants[] atLeader = new Constants[graph.size()];
    private final BitSet pending = new BitSet();
    private int firstPending;
    private final @Nullable Long[] fixed = new Long[graph.registers()];
    private final BitSet defined = new BitSet();
    private Constants state = Constants.none(varying);

    Graph fold(SortedMap<Integer, Long> inputs) {
      Origin origin = graph.entry().origin;
      List<Node> copies = new ArrayList<>(List.of(Node.skip(origin)));
      inputs.forEach(
          (register, value) -> {
            set(register, value);
            add(copies, Node.move(register, new Operand.Constant(value), origin));
          });
      merge(0);
      // The earliest block first, so that a loop settles before what follows it is looked at.
      for (int at = 0; at >= 0; at = pending.nextSetBit(firstPending)) {
        pending.clear(at);
        firstPending = at;
        block(at, node -> run(node, instruction -> {}));
      }
      Map<Node, Node> labels = new HashMap<>();
      Function<Node, Node> label =
          node -> labels.computeIfAbsent(node, unused -> Node.skip(node.origin));
      copies.get(copies.size() - 1).then(label.apply(graph.entry()));
      leaders.stream()
          .filter(at -> at < graph.size())
          .forEach(at -> block(at, node -> copy(node, copies, label)));
      return new Graph(copies, graph.registers());
    }

    private void block(int leader, Predicate<Node> visit) {
      Cancellation.check();
      Constants known = atLeader[leader];
      if (known != null) {
        state = known;
        for (int at = leader; visit.test(graph.nodes().get(at)) && !leaders.get(at + 1); ) {
          at++;
        }
      }
    }

    private void revisit(int leader) {
      pending.set(leader);
      firstPending = Math.min(firstPending, leader);
    }

    private boolean copy(Node node, List<Node> copies, Function<Node, Node> label) {
      if (leaders.get(node.index)) {
        copies.add(label.apply(node));
      }
      int first = copies.size();
      boolean goesOn = run(node, instruction -> add(copies, new Node(instruction, node.origin)));
      Node last = copies.get(copies.size() - 1);
      if (node.forks()) {
        last.taking(label.apply(node.taken)).then(label.apply(node.next));
        if (node.isBranch() && last.condition() instanceof Operand.Constant known) {
          last.jumpTo(known.bits() != 0 ? last.taken : last.next);
        }
      } else if (goesOn && leaders.get(node.next.index)) {
        last.then(label.apply(node.next));
      }
      if (copies.size() > first
          && (last.instruction instanceof Load || last.instruction instanceof Store)) {
        last.slabs = node.slabs;
      }
      return goesOn;
    }

    /** Gives what a node comes to, passes the state on, and returns whether the thread goes on. */
    private boolean run(Node node, Consumer<Instruction> out) {
      List<Instruction> steps = resolve(node);
      for (Instruction step : steps) {
        out.accept(evaluate(step));
      }
      if (steps.get(0) instanceof Trap || node.ends()) {
        return false;
      }
      if (steps.get(0) instanceof Store store && valueOf(store.address()) == null) {
        node.slabs.forEach(slab -> slab.registers().forEach(slot -> set(slot, null)));
      }
      Long condition = node.isBranch() ? valueOf(node.condition()) : null;
      for (Node next :
          condition == null
              ? node.successors()
              : List.of(condition != 0 ? node.taken : node.next)) {
        if (leaders.get(next.index)) {
          merge(next.index);
        }
      }
      return true;
    }

    private List<Instruction> resolve(Node node) {
      Instruction instruction = node.instruction;
      Long address =
          instruction instanceof Load || instruction instanceof Store
              ? valueOf(Operands.of(instruction).get(0))
              : null;
      if (address == null) {
        return List.of(instruction);
      }
      Optional<PrivateMemory.Slab> own = memory.near(address).filter(node.slabs::contains);
      if (own.isPresent()) {
        return memory.resolve(instruction, own.get(), address);
      }
      return instruction instanceof Load load ? constants(load, address) : List.of(instruction);
    }

    private List<Instruction> constants(Load load, long address) {
      List<Long> values = Region.readOnly(regions, address, load.type(), load.targets().size());
      List<Instruction> moves = new ArrayList<>();
      for (long value : values) {
        moves.add(Node.moving(load.targets().get(moves.size()), new Operand.Constant(value)));
      }
      return moves.isEmpty() ? List.of(load) : moves;
    }

    private Instruction evaluate(Instruction step) {
      Instruction known = Operands.replace(step, this::operand, target -> target);
      Operand result = Operands.resultOf(known);
      for (int target : Operands.written(step)) {
        set(
            target,
            result instanceof Operand.Constant constant ? Long.valueOf(constant.bits()) : null);
      }
      return result == null ? known : Node.moving(Operands.written(step).get(0), result);
    }

    private Operand operand(Operand operand) {
      Long value = operand instanceof Operand.Constant ? null : valueOf(operand);
      return value == null ? operand : new Operand.Constant(value);
    }

    private @Nullable Long valueOf(Operand operand) {
      if (operand instanceof Operand.Register register) {
        int position = positions[register.index()];
        return position < 0 ? fixed[register.index()] : state.get(position);
      }
      return operand instanceof Operand.Special
          ? null
          : Long.valueOf(((Operand.Constant) operand).bits());
    }

    private void set(int register, @Nullable Long value) {
      if (positions[register] >= 0) {
        state = state.with(positions[register], value);
      } else if (!defined.get(register)) {
        defined.set(register);
        fixed[register] = value;
      } else if (fixed[register] != null && !Objects.equals(fixed[register], value)) {
        fixed[register] = null;
        readersOf(register).forEach(this::revisit);
      }
    }

    private void merge(int leader) {
      Constants known = atLeader[leader];
      Constants common = known == null ? state : known.meet(state);
      if (!common.equals(known)) {
        atLeader[leader] = common;
        revisit(leader);
      }
    }
  }

  private static void add(List<Node> copies, Node node) {
    copies.add(copies.get(copies.size() - 1).then(node));
  }
}
