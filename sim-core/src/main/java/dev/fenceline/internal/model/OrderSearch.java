package dev.fenceline.internal.model;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.model.Orders.Edge;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds a fence order and a coherence order under which the axioms allow an execution.
 *
 * <p>More fence edges only forbid more. So it guesses a whole fence order, and if that fails, finds
 * by halving an edge that has a part in the failure, and branches on that edge alone.
 */
public final class OrderSearch {
  /** A coherence order, and a ranking of events that suggests a fence order. */
  private record Attempt(Orders.Coherence coherence, Supplier<IntUnaryOperator> rank) {}

  /** A coherence order, with all the {@code fence.sc} in an order that it holds under. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Found(Orders.Coherence coherence, int[] fences) {}

  private final Execution execution;
  private final Causality unordered;
  private final MemoryModel model;
  private final Demands demands;
  private final Budget budget;
  private final int[] fences;
  private final Collection<IntList> cells;
  private final List<List<Edge>> forbidden = new ArrayList<>();

  private OrderSearch(
      Causality unordered,
      Collection<IntList> cells,
      MemoryModel model,
      Demands demands,
      Budget budget) {
    this.cells = cells;
    this.execution = unordered.execution();
    this.unordered = unordered;
    this.model = model;
    this.demands = demands;
    this.budget = budget;
    fences = FenceOrder.fences(execution);
    demands.notBefore().forEach(pair -> forbidden.add(List.of(pair)));
    if (demands.spanning() && model == MemoryModel.PTX) {
      forbidden.addAll(Indivisibility.tears(execution));
    }
  }

  /** Orders that meet the demands. No-thin-air is the caller's to check: no order bears on it. */
  public static Optional<Orders> find(
      Causality unordered, MemoryModel model, Demands demands, Budget budget) {
    return new OrderSearch(unordered, unordered.execution().cells(), model, demands, budget)
        .extend(List.of())
        .map(found -> new Orders(found.coherence(), openPairs(unordered, found.fences())));
  }

  /** Whether {@link #find} would give any. It is spared the list of all pairs of fences. */
  public static boolean exists(
      Causality unordered, MemoryModel model, Demands demands, Budget budget) {
    return exists(unordered, unordered.execution().cells(), model, demands, budget);
  }

  /** The same, where the caller knows that no fence order can break any but some cells. */
  public static boolean exists(
      Causality unordered,
      Collection<IntList> cells,
      MemoryModel model,
      Demands demands,
      Budget budget) {
    return new OrderSearch(unordered, cells, model, demands, budget).extend(List.of()).isPresent();
  }

  /** The pairs that a causality leaves open, ordered as in a list of the fences. */
  private static List<Edge> openPairs(Causality causality, int[] order) {
    Int2IntMap position = positions(order);
    return FenceOrder.openPairs(causality).stream()
        .map(pair -> position.get(pair.from()) < position.get(pair.to()) ? pair : pair.reversed())
        .toList();
  }

  private static Int2IntMap positions(int[] order) {
    return new Int2IntOpenHashMap(order, IntStream.range(0, order.length).toArray());
  }

  private Optional<Found> extend(List<Edge> decided) {
    Optional<Attempt> partial = attempt(decided);
    if (partial.isEmpty() || fences.length < 2) {
      return partial.map(attempt -> new Found(attempt.coherence(), fences));
    }
    int[] order = fences.clone();
    IntUnaryOperator rank = partial.get().rank().get();
    IntArrays.stableSort(order, (a, b) -> Integer.compare(rank.applyAsInt(a), rank.applyAsInt(b)));
    Optional<Attempt> whole = attempt(FenceOrder.chain(unordered, order));
    if (whole.isPresent()) {
      return Optional.of(new Found(whole.get().coherence(), order));
    }
    // Long edges go first, so that the one at fault is not blamed on the fences that it spans.
    Int2IntMap position = positions(order);
    List<Edge> guess = new ArrayList<>(decided);
    openPairs(unordered.withFenceOrder(decided), order).stream()
        .sorted(
            Comparator.comparingInt(edge -> position.get(edge.from()) - position.get(edge.to())))
        .forEach(guess::add);
    if (guess.size() == decided.size()) {
      return Optional.of(new Found(partial.get().coherence(), order));
    }
    int works = decided.size();
    int fails = guess.size();
    while (fails - works > 1) {
      int middle = (works + fails) >>> 1;
      if (attempt(guess.subList(0, middle)).isPresent()) {
        works = middle;
      } else {
        fails = middle;
      }
    }
    Edge culprit = guess.get(works);
    return extend(with(decided, culprit.reversed())).or(() -> extend(with(decided, culprit)));
  }

  private static List<Edge> with(List<Edge> edges, Edge more) {
    return Stream.concat(edges.stream(), Stream.of(more)).toList();
  }

  private Optional<Attempt> attempt(List<Edge> fenceOrder) {
    budget.tick();
    Causality causality = unordered.withFenceOrder(fenceOrder);
    if (!demands.leavesRace(causality) || closesCycle(causality, fenceOrder)) {
      return Optional.empty();
    }
    return model == MemoryModel.SC ? interleave(fenceOrder) : cohere(causality);
  }

  private boolean closesCycle(Causality causality, List<Edge> fenceOrder) {
    return !fenceOrder.isEmpty()
        && causality.linearised(id -> id).size() < execution.size()
        && fenceOrder.stream().anyMatch(edge -> causality.base(edge.to(), edge.from()));
  }

  private Optional<Attempt> interleave(List<Edge> fenceOrder) {
    int[] instruction = Interleaving.instructions(execution, demands.spanning());
    IntUnaryOperator node =
        id -> id == Execution.INITIAL ? CellFacts.INITIAL_NODE : instruction[id] + 1;
    OrderProblem problem = new OrderProblem(execution.size() + 1, budget);
    Interleaving.constrain(problem, execution, node);
    fenceOrder.forEach(
        edge -> problem.require(node.applyAsInt(edge.from()), node.applyAsInt(edge.to())));
    for (Edge pair : demands.notBefore()) {
      problem.require(node.applyAsInt(pair.to()), node.applyAsInt(pair.from()));
      problem.require(CellFacts.INITIAL_NODE, node.applyAsInt(pair.to()));
    }
    return problem
        .solve()
        .map(
            order ->
                new Attempt(
                    (a, b) -> order.before(node.applyAsInt(a), node.applyAsInt(b)),
                    () -> id -> order.rank(node.applyAsInt(id))));
  }

  private Optional<Attempt> cohere(Causality causality) {
    for (IntList cell : cells) {
      for (int read : cell) {
        if (causality.source(read) >= 0 && causality.causes(read, execution.source(read))) {
          return Optional.empty();
        }
      }
    }
    // Only cells of one line can be tied together, so each line or cell is a problem of its own.
    Map<Long, List<IntList>> cellsByGroup = new LinkedHashMap<>();
    cells.forEach(
        cell ->
            cellsByGroup
                .computeIfAbsent(groupOf(cell.getInt(0)), unused -> new ArrayList<>())
                .add(cell));
    Map<Long, List<List<Edge>>> rulesByGroup =
        forbidden.stream().collect(Collectors.groupingBy(rule -> groupOf(rule.get(0).to())));
    int[] nodes = new int[execution.size()];
    IntUnaryOperator node = id -> id == Execution.INITIAL ? CellFacts.INITIAL_NODE : nodes[id];
    Map<Long, OrderProblem.Solution> solutions = new HashMap<>();
    for (Map.Entry<Long, List<IntList>> group : cellsByGroup.entrySet()) {
      int count = 1;
      for (IntList cell : group.getValue()) {
        for (int write : execution.writesAt(cell.getInt(0))) {
          nodes[write] = count++;
        }
      }
      OrderProblem problem = new OrderProblem(count, budget);
      for (IntList cell : group.getValue()) {
        causality.constrain(
            problem,
            cell,
            node,
            write -> demands.spanning() || execution.event(write).access().parts() == 1);
      }
      for (List<Edge> rule : rulesByGroup.getOrDefault(group.getKey(), List.of())) {
        Edge first = rule.get(0);
        Edge last = rule.get(rule.size() - 1);
        problem.forbidBoth(
            node.applyAsInt(first.from()),
            node.applyAsInt(first.to()),
            node.applyAsInt(last.from()),
            node.applyAsInt(last.to()));
      }
      Optional<OrderProblem.Solution> solution = problem.solve();
      if (solution.isEmpty()) {
        return Optional.empty();
      }
      solutions.put(group.getKey(), solution.get());
    }
    Orders.Coherence coherence =
        (a, b) -> requireNonNull(solutions.get(groupOf(a))).before(nodes[a], nodes[b]);
    return Optional.of(
        new Attempt(
            coherence,
            () -> FenceRanking.of(causality, cells, new Orders(coherence, List.of()), demands)));
  }

  private long groupOf(int access) {
    long cell = execution.event(access).access().cell();
    return forbidden.size() > demands.notBefore().size() ? cell / Indivisibility.LINE : cell;
  }
}
