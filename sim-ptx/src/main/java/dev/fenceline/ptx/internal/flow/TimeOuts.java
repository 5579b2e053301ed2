package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;
import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Warning;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Takes the retry counters and clocks out of spins, so that a failed pass changes nothing and the
 * interpreter sees a wait. A limit that ends in a trap never expires. Any other expires after one
 * failed pass, which stands for all that came before it.
 */
final class TimeOuts {
  private static final long AGES = (1L << 40) + (1L << 30);
  private static final int FEW_TRIES = 16;

  /** So low a limit may be meant as an assertion, which a correct run can reach. */
  static final Warning TRAPS_SOON =
      new Warning(
          "this traps after only a few tries; that was taken for a time-out that never expires");

  private final int clock;

  /** The counters whose limits have been dealt with. */
  private final Set<Integer> timers = new HashSet<>();

  private final Set<Integer> explored = new HashSet<>();

  TimeOuts(int clock) {
    this.clock = clock;
  }

  /** Returns whether it changed anything, after which the graph needs folding and another go. */
  boolean rewrite(Graph graph) {
    List<Cycle> cycles = Cycle.of(graph);
    if (cycles.isEmpty()) {
      return false;
    }
    Terms terms = new Terms(graph);
    Uses uses = new Uses(graph.nodes());
    Set<Node> rebuilt = new HashSet<>();
    for (Cycle cycle : cycles) {
      Cycle quiet = cycle.withoutEffects().orElse(cycle);
      for (Cycle part :
          quiet.rounds().size() == cycle.rounds().size() ? List.of(cycle) : List.of(cycle, quiet)) {
        if (Collections.disjoint(rebuilt, part.body())
            && rewrite(graph, uses, terms, new Spin(part, uses, clock))) {
          rebuilt.addAll(part.body());
        }
      }
    }
    if (!rebuilt.isEmpty()) {
      graph.reorder();
    }
    return !rebuilt.isEmpty();
  }

  /** Names a use of the clock that is left and that steers the thread. */
  void warnOfClock(Graph graph) {
    if (graph.nodes().stream().noneMatch(node -> node.reads().contains(clock))) {
      return;
    }
    Set<Integer> timed = new Uses(graph.nodes()).computedFrom(List.of(clock));
    graph.nodes().stream()
        .filter(node -> !node.isPure() && steering(node).anyMatch(timed::contains))
        .findFirst()
        .ifPresent(
            branch ->
                warn(
                    branch,
                    "this depends on the clock and is no time-out of a wait; only one timing was explored"));
    graph.reorder();
  }

  private boolean rewrite(Graph graph, Uses uses, Terms terms, Spin spin) {
    if (!spin.endsByPolling() && !spin.onlyComputes()) {
      return false;
    }
    Map<Spin.Limit, Expiry> expiries = new LinkedHashMap<>();
    List<Integer> unlimited = new ArrayList<>();
    for (int counter : spin.counters()) {
      Optional<List<Spin.Limit>> limits = spin.limitsOf(counter);
      limits.ifPresent(
          all -> all.forEach(limit -> expiries.put(limit, Expiry.of(terms, spin, limit))));
      if (limits.filter(List::isEmpty).isPresent()) {
        unlimited.add(counter);
      }
    }
    return (!expiries.isEmpty() && dropTraps(spin, expiries))
        || (spin.endsByPolling()
            && (unlimited.stream().anyMatch(counter -> freeze(graph, uses, spin, counter))
                || expiries.keySet().stream()
                    .anyMatch(limit -> explore(graph, uses, spin, limit, expiries))));
  }

  /**
   * A count of passes measures time only if the passes are all alike, and no other count ends them.
   */
  private boolean dropTraps(Spin spin, Map<Spin.Limit, Expiry> expiries) {
    boolean idles =
        !spin.advances()
            && expiries.entrySet().stream()
                .noneMatch(
                    entry ->
                        entry.getKey().counter() != clock
                            && !traps(entry.getValue())
                            && !entry.getValue().can(Expiry.Fate.REPEATS));
    boolean changed = false;
    for (Map.Entry<Spin.Limit, Expiry> entry : expiries.entrySet()) {
      Spin.Limit limit = entry.getKey();
      Expiry expiry = entry.getValue();
      if (traps(expiry)
          && (limit.counter() == clock || (idles && !expiry.works()))
          && (spin.endsByPolling()
              || (expiries.size() == 1 && expiry.surelyTraps() && spin.exits() == 1))) {
        boolean soon =
            limit.counter() != clock && limit.step() > 0 && comparesWithFew(limit.test());
        limit.test().instruction =
            Node.moving(limit.comparison().target(), new Operand.Constant(1 - limit.expired()));
        if (!expiry.surelyTraps()) {
          limit
              .test()
              .append(
                  new Warning(
                      "this wait has a time-out that can end in a trap; it was taken never to expire, and its other ways out were not explored"));
        } else if (soon) {
          limit.test().append(TRAPS_SOON);
        }
        timers.add(limit.counter());
        changed = true;
      }
    }
    return changed;
  }

  private static boolean comparesWithFew(Node node) {
    return node.instruction instanceof Compute compute
        && compute.operator().isComparison()
        && Stream.of(compute.a(), compute.b())
            .anyMatch(
                side ->
                    side instanceof Operand.Constant bound
                        && bound.bits() >= 0
                        && bound.bits() <= FEW_TRIES);
  }

  private static boolean traps(Expiry expiry) {
    return expiry.surelyTraps()
        || (expiry.can(Expiry.Fate.TRAPS) && !expiry.can(Expiry.Fate.REPEATS));
  }

  /** Whether two passes, one before a limit and one after it, show all that the loop can do. */
  private boolean twoPassesSuffice(Spin spin, Spin.Limit limit, Map<Spin.Limit, Expiry> expiries) {
    Expiry expiry = requireNonNull(expiries.get(limit));
    if (explored.contains(limit.counter())
        || expiry.works()
        || expiry.isNeverReached()
        || spin.advances()
        || expiries.values().stream().anyMatch(TimeOuts::traps)
        || expiries.keySet().stream().filter(other -> other.counter() == limit.counter()).count()
            > 1) {
      return false;
    } else if (expiry.can(Expiry.Fate.REPEATS)) {
      return (!expiry.skips() || spin.isFinal(limit))
          && !spin.showsItsPasses(limit)
          && (spin.effects().isEmpty()
              || (!expiry.can(Expiry.Fate.UNKNOWN)
                  && spin.effects().stream().allMatch(Instruction.Store.class::isInstance)));
    }
    return spin.effects().isEmpty()
        && !spin.carriesReads()
        && spin.counters().stream()
            .noneMatch(other -> spin.limitsOf(other).orElse(List.of()).isEmpty());
  }

  private boolean explore(
      Graph graph, Uses uses, Spin spin, Spin.Limit limit, Map<Spin.Limit, Expiry> expiries) {
    if (!twoPassesSuffice(spin, limit, expiries)) {
      return false;
    }
    int failed = graph.newRegister();
    Operand passes = new Operand.Register(failed);
    Node enter = Node.move(failed, Operand.ZERO, spin.head.origin);
    Node repeat = Node.move(failed, Operand.ONE, spin.head.origin);
    for (Node node : uses.predecessors(spin.head)) {
      node.redirect(spin.head, spin.body.contains(node) ? repeat : enter);
    }
    enter.then(spin.head);
    repeat.then(spin.head);
    if (!requireNonNull(expiries.get(limit)).can(Expiry.Fate.REPEATS)) {
      int leap = graph.newRegister();
      leapToLimit(limit, leap);
      enter.append(Node.moving(leap, Operand.ZERO));
      repeat.append(
          PrivateMemory.step(
              limit.counter(),
              ADD,
              U64,
              new Operand.Register(limit.counter()),
              new Operand.Register(leap)));
      enter.append(
          new Warning(
              "this loop gives up after some tries or some time; that was explored as if it did so after two tries"));
    } else if (!spin.effects().isEmpty() || spin.comesOnce(limit)) {
      // Only the second pass expires; were all later ones to store, the loop would be no wait.
      repeat.instruction =
          new Compute(failed, Operator.SELECT, U64, new Operand.Constant(2), Operand.ONE, passes);
      if (!spin.effects().isEmpty()) {
        enter.append(
            new Warning(
                "after some tries or some time this loop stores and goes on waiting; that was explored as if it did so once"));
      }
    }
    limit.test().instruction =
        PrivateMemory.step(
            limit.comparison().target(), limit.expired() == 1 ? EQ : NE, U8, passes, Operand.ONE);
    explored.add(failed);
    timers.add(limit.counter());
    return true;
  }

  /**
   * Works out what takes the counter to its limit in the next pass, for code that reads it later.
   */
  private void leapToLimit(Spin.Limit limit, int leap) {
    List<Operand> sides = Operands.of(limit.comparison());
    Operand distance = new Operand.Register(leap);
    if (limit.slope() == 0) {
      limit
          .test()
          .append(Node.moving(leap, new Operand.Constant(limit.counter() == clock ? AGES : 0)));
      return;
    }
    limit
        .test()
        .append(
            PrivateMemory.step(
                leap, SUB, U64, sides.get(1 - limit.counted()), sides.get(limit.counted())))
        .append(PrivateMemory.step(leap, MUL, U64, distance, new Operand.Constant(limit.slope())))
        .append(
            PrivateMemory.step(
                leap,
                ADD,
                U64,
                distance,
                new Operand.Constant(limit.slope() * limit.overshoot() - limit.step())));
  }

  /** Stops a counter that later code still reads, as if the first pass always succeeded. */
  private boolean freeze(Graph graph, Uses uses, Spin spin, int counter) {
    boolean timer =
        counter == clock
            || (timers.contains(counter)
                && user(uses, counter, node -> node.isBranch() && !guardsTrap(node)).isEmpty());
    if (!timer
        || !spin.effects().isEmpty()
        || spin.stepsOf(counter).isEmpty()
        || spin.body.stream()
            .anyMatch(node -> node.writes().stream().anyMatch(explored::contains))) {
      return false;
    }
    int saved = graph.newRegister();
    Node enter = Node.move(saved, new Operand.Register(counter), spin.head.origin);
    Node restore = Node.move(counter, new Operand.Register(saved), spin.head.origin);
    uses.predecessors(spin.head)
        .forEach(node -> node.redirect(spin.head, spin.body.contains(node) ? restore : enter));
    enter.then(restore).then(spin.head);
    if (counter != clock) {
      user(
              uses,
              counter,
              node ->
                  (!node.isPure() && !node.isBranch())
                      || (spin.stepOf(counter) > 0 && comparesWithFew(node)))
          .ifPresent(
              user ->
                  warn(
                      user,
                      "this uses the number of tries that a wait took; only a wait that ends at once was explored"));
    }
    return true;
  }

  private static boolean guardsTrap(Node branch) {
    return branch.successors().stream()
        .anyMatch(
            side ->
                Graph.reach(List.of(side), node -> !node.isBranch()).stream()
                    .anyMatch(node -> node.instruction instanceof Instruction.Trap));
  }

  /** The first node of a kind that a register's value can flow into. */
  private static Optional<Node> user(Uses uses, int source, Predicate<Node> kind) {
    return uses.computedFrom(List.of(source)).stream()
        .flatMap(fed -> uses.readers(fed).stream().filter(node -> node.reads().contains(fed)))
        .filter(kind)
        .min(Comparator.comparingInt(node -> node.index));
  }

  /** The registers that a node reads, but for the values that it only stores. */
  private static Stream<Integer> steering(Node node) {
    return node.instruction instanceof Instruction.Store store
        ? node.reads().stream()
            .filter(register -> store.address().equals(new Operand.Register(register)))
        : node.reads().stream();
  }

  private static void warn(Node node, String message) {
    node.prepend(new Warning(message));
  }
}
