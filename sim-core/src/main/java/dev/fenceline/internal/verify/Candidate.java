package dev.fenceline.internal.verify;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Axioms.Axiom;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.Dependencies;
import dev.fenceline.internal.model.FenceOrder;
import dev.fenceline.internal.model.OrderSearch;
import dev.fenceline.internal.model.Orders;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * An execution that would give a litmus outcome, whether or not a model allows it.
 *
 * @param last the writes whose values the outcome has as final
 */
record Candidate(Execution execution, List<Integer> last) {
  private static final int MOST_ORDERS = 48;

  /** The axioms whose cycles explain most come first. */
  private static final List<Axiom> TELLING =
      List.of(
          Axiom.NO_THIN_AIR,
          Axiom.COHERENCE,
          Axiom.ATOMICITY,
          Axiom.CAUSALITY,
          Axiom.FENCE_SC,
          Axiom.INDIVISIBILITY,
          Axiom.SEQUENTIAL_CONSISTENCY);

  /** One choice of both orders, and the axioms that it breaks. */
  record Attempt(Causality causality, Orders orders, List<Axiom> broken) {
    /** A coherence order that is wrong on its face teaches nothing, unless every one is. */
    int oddness() {
      return broken.size() + (broken.contains(Axiom.COHERENCE) ? TELLING.size() : 0);
    }
  }

  /** Orders under which PTX allows it. */
  Optional<Orders> allowed(Budget budget) {
    List<Orders.Edge> notBefore =
        last.stream()
            .flatMap(
                write ->
                    Arrays.stream(execution.writesAt(write))
                        .filter(other -> other != write)
                        .mapToObj(other -> new Orders.Edge(write, other)))
            .toList();
    return Dependencies.of(execution).isAcyclic()
        ? OrderSearch.find(
            new Causality(execution, budget), MemoryModel.PTX, Demands.notBefore(notBefore), budget)
        : Optional.empty();
  }

  /** The first few ways to order its fences, and all the writes of each cell. */
  List<Attempt> attempts() {
    List<Attempt> attempts = new ArrayList<>();
    orderFences(new Causality(execution), List.of(), attempts);
    return attempts;
  }

  private void orderFences(Causality causality, List<Orders.Edge> chosen, List<Attempt> attempts) {
    List<Orders.Edge> open = FenceOrder.openPairs(causality);
    if (open.isEmpty()) {
      // Causality's own order comes first.
      List<Integer> writes =
          IntStream.range(0, execution.size())
              .filter(id -> execution.event(id).isWrite())
              .boxed()
              .sorted(
                  Comparator.comparingLong(
                      id ->
                          Arrays.stream(execution.writesAt(id))
                              .filter(other -> causality.causes(other, id))
                              .count()))
              .toList();
      orderWrites(causality, chosen, writes, List.of(), attempts);
      return;
    }
    for (Orders.Edge edge : List.of(open.get(0), open.get(0).reversed())) {
      if (attempts.size() < MOST_ORDERS) {
        orderFences(causality.withFenceOrder(List.of(edge)), with(chosen, edge), attempts);
      }
    }
  }

  private void orderWrites(
      Causality causality,
      List<Orders.Edge> fenceOrder,
      List<Integer> left,
      List<Integer> placed,
      List<Attempt> attempts) {
    if (left.isEmpty()) {
      Orders orders = new Orders((a, b) -> placed.indexOf(a) < placed.indexOf(b), fenceOrder);
      Axioms axioms = new Axioms(causality, orders);
      attempts.add(
          new Attempt(
              causality,
              orders,
              TELLING.stream()
                  .filter(axiom -> axioms.firstBroken(Set.of(axiom)).isPresent())
                  .toList()));
      return;
    }
    long cell = execution.event(left.get(0)).access().cell();
    List<Integer> rivals =
        left.stream().filter(id -> execution.event(id).access().cell() == cell).toList();
    for (int next : rivals) {
      if (attempts.size() < MOST_ORDERS && (rivals.size() == 1 || !last.contains(next))) {
        orderWrites(
            causality,
            fenceOrder,
            left.stream().filter(id -> id != next).toList(),
            with(placed, next),
            attempts);
      }
    }
  }

  private static <T> List<T> with(List<T> list, T more) {
    return Stream.concat(list.stream(), Stream.of(more)).toList();
  }
}
