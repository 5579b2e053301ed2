package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.ptx.internal.flow.Conditions.ALWAYS;
import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.flow.Conditions.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Follows the bytes of one load forwards, to find when each is used: when anything but arithmetic
 * reads a value that it went into. Whatever is not followed to its end counts as used.
 */
final class LoadUses {
  private static final int MOST_NODES = 512;
  private static final int MOST_COMPUTATIONS = 16;

  /** What the graph as a whole tells of a register. */
  interface Registers {
    /** Whether any path from a position may read the value that it has there. */
    boolean mayBeLive(int register, int position);

    /** Whether a load reads a parameter that nothing changes. */
    boolean readsArgument(Node load);
  }

  /** Some bytes of the load, the bits of a register that hold them, and when they do. */
  private record Flow(int bytes, long bits, long when, int computations) {}

  /** What is known before a node, of the registers that were written since the load. */
  private record State(Map<Integer, Value> values, Map<Integer, List<Flow>> flows) {}

  private final Graph graph;
  private final Registers registers;
  private final Conditions conditions;
  private final long[] used;
  private final Map<Operand, Value> atLoad = new HashMap<>();
  private final TreeMap<Integer, State> pending = new TreeMap<>();

  private LoadUses(Graph graph, Registers registers, Conditions conditions, int bytes) {
    this.graph = graph;
    this.registers = registers;
    this.conditions = conditions;
    used = new long[bytes];
  }

  /** For each byte of a load, a condition that holds whenever it is used. */
  static long[] of(Graph graph, Node node, Registers registers, Conditions conditions) {
    Load load = (Load) node.instruction;
    int width = load.type().bytes();
    LoadUses uses = new LoadUses(graph, registers, conditions, width * load.targets().size());
    State state = new State(new HashMap<>(), new HashMap<>());
    for (int element = 0; element < load.targets().size(); element++) {
      List<Flow> flows = new ArrayList<>();
      // A compiler widens a load only into a vector.
      for (int at = 0; at < width && load.targets().size() > 1; at++) {
        long bits = Arithmetic.normalise(load.type(), 0xFFL << (Byte.SIZE * at));
        flows.add(new Flow(1 << (element * width + at), bits, ALWAYS, 0));
      }
      int target = load.targets().get(element);
      state.flows.put(
          target, flows.isEmpty() ? List.of(new Flow((1 << width) - 1, -1, ALWAYS, 0)) : flows);
      state.values.put(target, Value.of(new Operand.Register(target), 1 << element));
    }
    uses.pass(state, node, node.next);
    uses.follow();
    return uses.used;
  }

  private void follow() {
    for (int left = MOST_NODES; !pending.isEmpty(); left--) {
      Map.Entry<Integer, State> first = requireNonNull(pending.pollFirstEntry());
      Node node = graph.nodes().get(first.getKey());
      State state = first.getValue();
      if (left <= 0 || node.instruction instanceof Fork) {
        giveUp(state);
      } else if (node.isPure()) {
        compute(state, node);
        pass(state, node, node.next);
      } else {
        act(state, node);
      }
    }
  }

  private void act(State state, Node node) {
    node.reads()
        .forEach(register -> state.flows.getOrDefault(register, List.of()).forEach(this::use));
    if (node.isBranch()) {
      Value condition = valueOf(state, node.condition());
      pass(where(state, conditions.mayBe(condition, true)), node, node.taken);
      pass(where(state, conditions.mayBe(condition, false)), node, node.next);
    } else if (!node.ends()) {
      boolean repeatable =
          registers.readsArgument(node)
              && valueOf(state, ((Load) node.instruction).address()).constant() != null;
      Value result = repeatable ? resultOf(state, node) : Value.UNKNOWN;
      for (int target : node.writes()) {
        state.flows.remove(target);
        state.values.put(target, result);
      }
      pass(state, node, node.next);
    }
  }

  private void compute(State state, Node node) {
    List<Operand> operands = Operands.of(node.instruction);
    List<Flow> flows = new ArrayList<>();
    for (int position = 0; position < operands.size(); position++) {
      if (operands.get(position) instanceof Operand.Register register) {
        for (Flow flow : state.flows.getOrDefault(register.index(), List.of())) {
          add(flows, through(state, node.instruction, position, flow));
        }
      }
    }
    int target = node.writes().get(0);
    state.values.put(target, resultOf(state, node));
    state.flows.put(target, flows);
  }

  private Flow through(State state, Instruction step, int position, Flow flow) {
    long bits = -1;
    long when = flow.when;
    if (step instanceof Convert convert && !convert.to().isFloat() && !convert.from().isFloat()) {
      bits = Arithmetic.convert(convert.to(), convert.from(), flow.bits);
    } else if (step instanceof Compute compute) {
      Operator operator = compute.operator();
      Value other = valueOf(state, position == 0 ? compute.b() : compute.a());
      Long constant = other.constant();
      if (operator == Operator.SELECT && position < 2) {
        when &= conditions.mayBe(valueOf(state, compute.c()), position == 0);
        bits = Arithmetic.normalise(compute.type(), flow.bits);
      } else if (compute.type() == Type.U8
          && (operator == Operator.AND || operator == Operator.OR)) {
        when &= conditions.mayBe(other, operator == Operator.AND);
      } else if (operator == Operator.MOVE || operator == Operator.OR) {
        bits = Arithmetic.normalise(compute.type(), flow.bits);
      } else if (constant != null
          && (operator == Operator.AND
              || (position == 0 && (operator == Operator.SHL || operator == Operator.SHR)))) {
        bits = Arithmetic.apply(operator, compute.type(), flow.bits, constant, 0);
      }
    }
    return new Flow(flow.bytes, bits, when, flow.computations + 1);
  }

  private void add(List<Flow> flows, Flow flow) {
    if (flow.bits == 0 || !matters(flow)) {
      return;
    } else if (flow.computations > MOST_COMPUTATIONS) {
      use(flow);
      return;
    }
    for (int i = 0; i < flows.size(); i++) {
      Flow other = flows.get(i);
      if (other.bits == flow.bits && (other.when == flow.when || other.bytes == flow.bytes)) {
        flows.set(
            i,
            new Flow(
                other.bytes | flow.bytes,
                flow.bits,
                other.when | flow.when,
                Math.max(other.computations, flow.computations)));
        return;
      }
    }
    flows.add(flow);
  }

  /** Hands a state on along an edge. Later passes of a loop are not followed. */
  private void pass(State state, Node from, Node to) {
    state
        .flows
        .entrySet()
        .removeIf(
            entry ->
                !registers.mayBeLive(entry.getKey(), to.index)
                    || entry.getValue().stream().noneMatch(this::matters));
    if (to.index <= from.index) {
      giveUp(state);
    } else if (!state.flows.isEmpty()) {
      pending.merge(to.index, state, this::join);
    }
  }

  private State join(State first, State second) {
    first.values.replaceAll(
        (register, value) -> value.equals(second.values.get(register)) ? value : Value.UNKNOWN);
    second.values.keySet().forEach(register -> first.values.putIfAbsent(register, Value.UNKNOWN));
    second.flows.forEach(
        (register, flows) -> {
          List<Flow> all = new ArrayList<>(first.flows.getOrDefault(register, List.of()));
          flows.forEach(flow -> add(all, flow));
          first.flows.put(register, all);
        });
    return first;
  }

  private static State where(State state, long condition) {
    Map<Integer, List<Flow>> flows = new HashMap<>();
    state.flows.forEach(
        (register, all) ->
            flows.put(
                register,
                all.stream()
                    .map(f -> new Flow(f.bytes, f.bits, f.when & condition, f.computations))
                    .toList()));
    return new State(new HashMap<>(state.values), flows);
  }

  private void giveUp(State state) {
    state.flows.values().forEach(flows -> flows.forEach(this::use));
  }

  private void use(Flow flow) {
    for (int left = flow.bytes; left != 0; left &= left - 1) {
      used[Integer.numberOfTrailingZeros(left)] |= flow.when;
    }
  }

  private boolean matters(Flow flow) {
    for (int left = flow.bytes; left != 0; left &= left - 1) {
      if ((flow.when & ~used[Integer.numberOfTrailingZeros(left)]) != 0) {
        return true;
      }
    }
    return false;
  }

  private Value resultOf(State state, Node node) {
    return Value.of(
        node.instruction,
        Operands.of(node.instruction).stream().map(operand -> valueOf(state, operand)).toList());
  }

  private Value valueOf(State state, Operand operand) {
    Value written =
        operand instanceof Operand.Register register ? state.values.get(register.index()) : null;
    return written != null ? written : atLoad.computeIfAbsent(operand, own -> Value.of(own, 0));
  }
}
