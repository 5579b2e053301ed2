package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.S16;
import static dev.fenceline.kernel.Type.S32;
import static dev.fenceline.kernel.Type.S64;
import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A loop that ends by what it reads, and the counters in it that only measure how long it takes.
 */
final class Spin {
  /**
   * A comparison that tells whether a counter or the clock has run out.
   *
   * @param counted which of its operands, 0 or 1, follows the counter
   * @param expired its value once time is up
   * @param slope 1 or -1 if that operand moves exactly with the counter or against it, else 0
   * @param step what a pass adds to the counter, or 0 if that varies
   */
  record Limit(Node test, int counter, int counted, long expired, int slope, long step) {
    Compute comparison() {
      return (Compute) test.instruction;
    }

    /** How far past the other operand the counted one must be. */
    long overshoot() {
      Operator operator = comparison().operator();
      boolean strict = operator == LT || operator == GT;
      return operator != EQ && operator != NE && strict == (expired == 1)
          ? Long.signum(step) * (long) slope
          : 0;
    }
  }

  /** How a register follows a counter: its sign is 0 if it does not go one way. */
  private record Trend(int sign, boolean exact) {}

  final Node head;
  final Set<Node> body;
  final int clock;
  private final Uses inGraph;
  private final Uses uses;
  private final Set<Integer> polled;
  private final Map<Integer, Optional<List<Limit>>> limits = new HashMap<>();
  private @Nullable List<Integer> carried;
  private @Nullable Set<Integer> sensed;
  private @Nullable Boolean advances;

  Spin(Cycle cycle, Uses inGraph, int clock) {
    head = cycle.head();
    body = cycle.body();
    this.clock = clock;
    this.inGraph = inGraph;
    uses = new Uses(body);
    polled = PolledRegisters.of(head, body, uses, clock);
  }

  /** Whether what it reads can end it, other than by a trap. */
  boolean endsByPolling() {
    return body.stream()
        .filter(node -> node.isBranch() && node.reads().stream().anyMatch(polled::contains))
        .flatMap(node -> node.successors().stream())
        .anyMatch(
            exit -> !body.contains(exit) && !(Graph.pastValues(exit).instruction instanceof Trap));
  }

  /** Whether a pass hands the next anything that it read. */
  boolean carriesReads() {
    return polled.stream().anyMatch(register -> inGraph.isLive(head, register));
  }

  /** The registers that each pass computes from their own earlier value. */
  List<Integer> counters() {
    return carried().stream().filter(register -> !polled.contains(register)).toList();
  }

  /** The tests of a counter, or empty if the loop uses it for anything else. */
  Optional<List<Limit>> limitsOf(int counter) {
    return limits.computeIfAbsent(counter, this::findLimits);
  }

  private Optional<List<Limit>> findLimits(int counter) {
    Map<Integer, Trend> trends = new HashMap<>(Map.of(counter, new Trend(1, true)));
    Set<Node> users = new LinkedHashSet<>();
    NavigableSet<Node> pending = new TreeSet<>(Comparator.comparingInt(node -> node.index));
    pending.addAll(uses.readers(counter));
    // In the order of a pass, and round again.
    for (Node node = head; !pending.isEmpty(); ) {
      node = Objects.requireNonNullElse(pending.ceiling(node), pending.first());
      pending.remove(node);
      if (!users.add(node)) {
        continue;
      }
      boolean tests = isComparison(node);
      if (!node.isPure()
          || node.reads().stream()
              .anyMatch(
                  register ->
                      polled.contains(register)
                          && !trends.containsKey(register)
                          && !(tests && isSetting(register)))) {
        return Optional.empty();
      } else if (!tests
          && trends.putIfAbsent(node.writes().get(0), trendOf(node, trends)) == null) {
        pending.addAll(uses.readers(node.writes().get(0)));
      }
    }
    long step = stepOf(counter);
    List<Limit> found = new ArrayList<>();
    for (Node test : users.stream().filter(Spin::isComparison).toList()) {
      Compute comparison = (Compute) test.instruction;
      Trend left = trendOf(comparison.a(), trends);
      Trend trend = left != null ? left : requireNonNull(trendOf(comparison.b(), trends));
      Operator operator = comparison.operator();
      long rising = (left != null ? 1L : -1L) * trend.sign() * Long.signum(step);
      if (operator != EQ && operator != NE && rising == 0) {
        return Optional.empty();
      }
      boolean expired =
          operator == EQ || (operator != NE && (rising > 0) == (operator == GT || operator == GE));
      found.add(
          new Limit(
              test,
              counter,
              left != null ? 0 : 1,
              expired ? 1 : 0,
              trend.exact() ? trend.sign() : 0,
              step));
    }
    return Optional.of(found);
  }

  boolean writes(int register) {
    return !uses.writers(register).isEmpty();
  }

  /** The instructions that keep a pass from being a wait. */
  List<Instruction> effects() {
    return body.stream().map(node -> node.instruction).filter(Operands::alwaysHasEffect).toList();
  }

  long exits() {
    return body.stream().filter(node -> !body.containsAll(node.successors())).count();
  }

  /** Whether it neither reads nor writes memory, as when a plain load was moved out of it. */
  boolean onlyComputes() {
    return body.stream().allMatch(node -> node.isPure() || node.isBranch());
  }

  /**
   * Whether passes differ by more than time, as those of a search do: some value moves on with each
   * one, and steers an access or a test of what was read.
   */
  boolean advances() {
    if (advances == null) {
      advances =
          carried().stream()
              .filter(register -> polled.contains(register) || limitsOf(register).isEmpty())
              .anyMatch(
                  register ->
                      accumulates(register) && usersOf(register).anyMatch(node -> !node.isPure()));
    }
    return advances;
  }

  /** Whether a limit, once reached, stays so. */
  boolean isFinal(Limit limit) {
    Operator operator = limit.comparison().operator();
    return operator != EQ && operator != NE && isNeverReset(limit.counter());
  }

  /** Whether a limit is reached in one pass only. */
  boolean comesOnce(Limit limit) {
    return limit.slope() != 0 && isNeverReset(limit.counter()) && !isFinal(limit);
  }

  /** Whether what follows the loop can tell how many passes it took to get past a limit. */
  boolean showsItsPasses(Limit limit) {
    return carried().stream()
        .filter(register -> register != clock)
        .filter(
            register ->
                register == limit.counter()
                    ? limit.slope() != 0 && isNeverReset(register)
                    : accumulates(register))
        .anyMatch(register -> fedBy(List.of(register)).stream().anyMatch(this::isReadAfterwards));
  }

  private boolean accumulates(int register) {
    Set<Node> feeders = uses.feeding(register, node -> true, Spin::inputsOf);
    return usersOf(register).anyMatch(node -> !settles(node) && feeders.contains(node));
  }

  /** The nodes that a register's value flows into. */
  private Stream<Node> usersOf(int register) {
    return fedBy(List.of(register)).stream()
        .flatMap(fed -> uses.readers(fed).stream().filter(node -> inputsOf(node).contains(fed)));
  }

  private boolean isReadAfterwards(int register) {
    return body.stream()
        .flatMap(node -> node.successors().stream())
        .anyMatch(exit -> !body.contains(exit) && inGraph.isLive(exit, register));
  }

  private boolean isNeverReset(int counter) {
    return feeding(counter).stream()
        .noneMatch(
            node ->
                node.reads().isEmpty()
                    || (node.instruction instanceof Compute compute
                        && !List.of(ADD, SUB, Operator.MOVE).contains(compute.operator())));
  }

  /** The computations that lead to a counter's next value. */
  Set<Node> feeding(int counter) {
    return uses.feeding(counter, node -> node.isPure() && !isComparison(node), Node::reads);
  }

  /** The additions by which a counter advances. */
  List<Node> stepsOf(int counter) {
    return feeding(counter).stream()
        .filter(
            node ->
                node.instruction instanceof Compute compute
                    && (compute.operator() == ADD || compute.operator() == SUB)
                    && compute.b() instanceof Operand.Constant)
        .toList();
  }

  long stepOf(int counter) {
    return stepsOf(counter).stream()
        .map(node -> (Compute) node.instruction)
        .mapToLong(
            step ->
                Arithmetic.normalise(
                        step.type().bytes() == Long.BYTES
                            ? S64
                            : step.type().bytes() == Integer.BYTES ? S32 : S16,
                        ((Operand.Constant) step.b()).bits())
                    * (step.operator() == SUB ? -1 : 1))
        .sum();
  }

  /**
   * Whether a value comes only from plain loads, such as of a limit, beside a poll that is strong.
   */
  private boolean isSetting(int register) {
    if (sensed == null) {
      sensed =
          fedBy(body.stream().filter(Node::polls).flatMap(node -> node.writes().stream()).toList());
    }
    return !sensed.isEmpty()
        && !sensed.contains(register)
        && !uses.wasLive(head, register)
        && uses.writers(register).size() == 1;
  }

  private Set<Integer> fedBy(List<Integer> sources) {
    return uses.fedBy(sources, Spin::inputsOf);
  }

  /** What an atomic gives back depends only on its address. */
  private static List<Integer> inputsOf(Node node) {
    return node.instruction instanceof Instruction.Atomic atomic
        ? atomic.address() instanceof Operand.Register address
            ? List.of(address.index())
            : List.of()
        : node.reads();
  }

  /** Whether applying it again to its own result changes nothing more. */
  private static boolean settles(Node node) {
    return node.instruction instanceof Convert
        || (node.instruction instanceof Compute compute
            && switch (compute.operator()) {
              case MOVE, AND, OR, MIN, MAX, SELECT -> true;
              default -> compute.operator().isComparison();
            });
  }

  /** The registers that a pass writes, and the next may read. */
  private List<Integer> carried() {
    if (carried == null) {
      carried =
          body.stream()
              .flatMap(node -> node.writes().stream())
              .distinct()
              .filter(register -> uses.wasLive(head, register))
              .toList();
    }
    return carried;
  }

  private static boolean isComparison(Node node) {
    return node.instruction instanceof Compute compute && compute.operator().isComparison();
  }

  private static @Nullable Trend trendOf(Operand operand, Map<Integer, Trend> trends) {
    return operand instanceof Operand.Register register ? trends.get(register.index()) : null;
  }

  private static Trend trendOf(Node node, Map<Integer, Trend> trends) {
    if (node.instruction instanceof Convert convert) {
      Trend trend = requireNonNull(trendOf(convert.value(), trends));
      return new Trend(
          trend.sign(), trend.exact() && !convert.to().isFloat() && !convert.from().isFloat());
    }
    Compute compute = (Compute) node.instruction;
    Trend a = trendOf(compute.a(), trends);
    Trend b = trendOf(compute.b(), trends);
    Trend only = a == null ? b : b == null ? a : null;
    if (only == null) {
      return new Trend(0, false);
    }
    boolean byPositive =
        a != null
            && !(compute.b() instanceof Operand.Constant by
                && by.bits() < 0
                && compute.type().isSigned());
    return switch (compute.operator()) {
      case MOVE, ADD, SELECT -> only;
      case SUB -> a != null ? a : new Trend(-only.sign(), only.exact());
      case MUL, MUL_HIGH, DIV, SHL, SHR -> new Trend(byPositive ? only.sign() : 0, false);
      default -> new Trend(0, false);
    };
  }
}
