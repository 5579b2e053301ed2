package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One way through some arithmetic and loads, with each value as a formula of the first ones. */
final class PollPath {
  /** A formula that is the opposite of a comparison. */
  private record Not(Object comparison) {}

  /** An integer comparison, as {@code EQ} or {@code LT}. */
  private record Comparison(Operator operator, Type type, Object left, Object right) {}

  final Map<Integer, Object> registers = new HashMap<>();
  final List<Object> loads = new ArrayList<>();
  private final Map<Object, Boolean> facts = new HashMap<>();

  PollPath copy() {
    PollPath copy = new PollPath();
    copy.registers.putAll(registers);
    copy.loads.addAll(loads);
    copy.facts.putAll(facts);
    return copy;
  }

  static boolean computes(Node node) {
    return node.isPure()
        && !(node.instruction instanceof Compute step
            && (step.operator() == Operator.CLOCK || step.operator() == Operator.SLEEP));
  }

  /** Runs a node that computes or loads; {@code result} names what a load takes. */
  void run(Node node, String result) {
    Instruction instruction = node.instruction;
    List<Object> inputs = Operands.of(instruction).stream().map(this::valueOf).toList();
    Object formula = List.of(Operands.replace(instruction, any -> Operand.ZERO, any -> 0), inputs);
    if (!node.isPure()) {
      loads.add(formula);
    }
    for (int part = 0; part < node.writes().size(); part++) {
      registers.put(
          node.writes().get(part),
          !node.isPure()
              ? List.of(result, loads.size(), part)
              : instruction instanceof Compute step ? simplified(step, formula) : formula);
    }
  }

  Object valueOf(Operand operand) {
    return operand instanceof Operand.Register register
        ? registers.getOrDefault(register.index(), operand)
        : operand;
  }

  /** Notes which way a branch goes; false if the path has already gone the other way. */
  boolean takes(Node branch, boolean taken) {
    Object condition = valueOf(branch.condition());
    boolean holds = taken != condition instanceof Not;
    Object fact = condition instanceof Not not ? not.comparison : condition;
    return fact instanceof Operand.Constant constant
        ? (constant.bits() != 0) == holds
        : facts.computeIfAbsent(fact, unused -> holds) == holds;
  }

  /** The compiler spells one test in several ways. */
  private Object simplified(Compute step, Object formula) {
    Object left = valueOf(step.a());
    Object right = valueOf(step.b());
    Type type = step.type();
    if (step.operator() == Operator.MOVE && type == Type.U64) {
      return left;
    } else if (type.isFloat()) {
      return formula;
    } else if (step.operator() == Operator.EQ
        && right.equals(Operand.ZERO)
        && (left instanceof Comparison || left instanceof Not)) {
      return not(left);
    }
    return switch (step.operator()) {
      case EQ -> new Comparison(Operator.EQ, type, left, right);
      case NE -> not(new Comparison(Operator.EQ, type, left, right));
      case LT -> new Comparison(Operator.LT, type, left, right);
      case GE -> not(new Comparison(Operator.LT, type, left, right));
      case LE -> atMost(type, left, right);
      case GT -> not(atMost(type, left, right));
      default -> formula;
    };
  }

  private static Object atMost(Type type, Object left, Object right) {
    boolean signed = type == Type.S32 || type == Type.S64;
    return signed && right instanceof Operand.Constant limit && limit.bits() == (short) limit.bits()
        ? new Comparison(Operator.LT, type, left, new Operand.Constant(limit.bits() + 1))
        : not(new Comparison(Operator.LT, type, right, left));
  }

  private static Object not(Object truth) {
    return truth instanceof Not not ? not.comparison : new Not(truth);
  }
}
