package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.kernel.Type.U16;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Runs computations on symbolic values, spelling each comparison of integers in one way. */
final class Terms {
  private static final int DEEPEST_DEFINITION = 24;

  private record Key(Object head, Type type, List<Term> parts) {}

  private final Map<Key, Term> known = new HashMap<>();
  private final Map<Integer, Term> initial = new HashMap<>();
  private final Map<Integer, List<Node>> definitions;

  Terms(Graph graph) {
    definitions = graph.definitions();
  }

  Term constant(long bits) {
    return term(bits, U64, List.of());
  }

  Term unknown(Object name) {
    return term(name, U64, List.of());
  }

  /** An operand's value, given the registers that have been written since the start. */
  Term of(Operand operand, Map<Integer, Term> written) {
    if (operand instanceof Operand.Register register) {
      Term value = written.get(register.index());
      return value != null ? value : atStart(register, 0);
    }
    return constant(((Operand.Constant) operand).bits());
  }

  /** Runs a pure node. */
  void run(Node node, Map<Integer, Term> written) {
    written.put(node.writes().get(0), resultOf(node, written));
  }

  Term resultOf(Node node, Map<Integer, Term> written) {
    return result(node.instruction, operand -> of(operand, written));
  }

  Term equal(Type type, Term a, Term b) {
    return apply(EQ, type, a, b, constant(0));
  }

  Term not(Term truth) {
    return apply(EQ, U8, truth, constant(0), constant(0));
  }

  /** A register with one pure definition is that computation, if its inputs have one too. */
  private Term atStart(Operand operand, int depth) {
    if (!(operand instanceof Operand.Register register)) {
      return of(operand, Map.of());
    }
    Term value = initial.get(register.index());
    if (value == null) {
      List<Node> writers = definitions.getOrDefault(register.index(), List.of());
      boolean plain =
          depth < DEEPEST_DEFINITION
              && writers.size() == 1
              && writers.get(0).isPure()
              && writers.get(0).reads().stream()
                  .allMatch(
                      input ->
                          input != register.index()
                              && definitions.getOrDefault(input, List.of()).size() <= 1);
      value =
          plain
              ? result(writers.get(0).instruction, input -> atStart(input, depth + 1))
              : unknown(register);
      initial.put(register.index(), value);
    }
    return value;
  }

  private Term result(Instruction instruction, Function<Operand, Term> in) {
    if (instruction instanceof Compute compute) {
      return apply(
          compute.operator(),
          compute.type(),
          in.apply(compute.a()),
          in.apply(compute.b()),
          in.apply(compute.c()));
    }
    Convert convert = (Convert) instruction;
    Term value = in.apply(convert.value());
    if (value.constant().isPresent()) {
      return constant(
          Arithmetic.convert(convert.to(), convert.from(), value.constant().getAsLong()));
    }
    return value.isTruth() && !convert.to().isFloat() && !convert.from().isFloat()
        ? value
        : term(convert.from(), convert.to(), List.of(value));
  }

  private Term apply(Operator operator, Type type, Term a, Term b, Term c) {
    if (a.head instanceof Long x && b.head instanceof Long y && c.head instanceof Long z) {
      return constant(Arithmetic.apply(operator, type, x, y, z));
    }
    if (type.isFloat()) {
      return term(operator, type, List.of(a, b, c));
    }
    boolean commutes =
        List.of(EQ, Operator.AND, Operator.OR, Operator.XOR, Operator.ADD).contains(operator);
    if (commutes && b.constant().isEmpty() && (a.constant().isPresent() || a.serial > b.serial)) {
      return apply(operator, type, b, a, c);
    } else if (operator == Operator.OR && a.isTruth() && b.isTruth()) {
      return not(apply(Operator.AND, U8, not(a), not(b), c));
    }
    Term simpler =
        switch (operator) {
          case MOVE -> type == U64 || a.isTruth() ? a : null;
          case NE -> not(apply(EQ, type, a, b, c));
          case GE -> not(apply(LT, type, a, b, c));
          case GT -> apply(LT, type, b, a, c);
          case LE -> not(apply(LT, type, b, a, c));
          case EQ -> equality(type, a, b, c);
          case SELECT ->
              c.constant().isPresent()
                  ? (c.is(0) ? b : a)
                  : !c.isTruth()
                      ? null
                      : a.is(1) && b.is(0) ? c : a.is(0) && b.is(1) ? not(c) : null;
          case AND ->
              a.is(0) || b.is(0)
                  ? constant(0)
                  : a.is(1) && b.isTruth() ? b : b.is(1) && a.isTruth() ? a : null;
          case OR ->
              a.is(0) && b.isTruth()
                  ? b
                  : b.is(0) && a.isTruth()
                      ? a
                      : type == U8 && (a.is(1) || b.is(1)) ? constant(1) : null;
          case XOR -> a.isTruth() && b.is(1) ? not(a) : a.isTruth() && b.is(0) ? a : null;
          default -> null;
        };
    return simpler != null ? simpler : term(operator, type, List.of(a, b, c));
  }

  private Term equality(Type type, Term a, Term b, Term c) {
    if (a.isTruth() && (b.is(0) || b.is(1))) {
      return b.is(1) ? a : a.negated().orElseGet(() -> term(EQ, U8, List.of(a, b, c)));
    }
    return term(
        EQ,
        List.of(U8, U16, U32, U64).get(Integer.numberOfTrailingZeros(type.bytes())),
        List.of(a, b, c));
  }

  private Term term(Object head, Type type, List<Term> parts) {
    return known.computeIfAbsent(
        new Key(head, type, parts), key -> new Term(head, type, parts, known.size()));
  }
}
