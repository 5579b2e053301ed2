package dev.fenceline.internal.engine.enumerate;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Axioms.Axiom;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Digraph;
import dev.fenceline.internal.model.FenceOrder;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.Orders.Edge;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Every fence order and every least coherence order under which some axioms allow an execution. */
final class AllOrders {
  /** Once one of these is broken, no further edge mends it. */
  private static final Set<Axiom> MONOTONE = Set.of(Axiom.ATOMICITY, Axiom.CAUSALITY);

  private final Set<Axiom> early;
  private final Set<Axiom> late;
  private final Budget budget;

  AllOrders(Set<Axiom> axioms, Budget budget) {
    early = EnumSet.copyOf(axioms);
    early.retainAll(MONOTONE);
    late = EnumSet.copyOf(axioms);
    late.removeAll(MONOTONE);
    this.budget = budget;
  }

  /** Calls {@code action} with each allowed pair of orders, and causality under its fence order. */
  void forEach(Causality unordered, BiConsumer<Causality, Orders> action) {
    orderFences(unordered, List.of(), action);
  }

  private void orderFences(
      Causality causality, List<Edge> chosen, BiConsumer<Causality, Orders> action) {
    budget.tick();
    List<Edge> open = FenceOrder.openPairs(causality);
    if (open.isEmpty()) {
      startCoherence(causality, chosen, action);
      return;
    }
    for (Edge edge : List.of(open.get(0), open.get(0).reversed())) {
      orderFences(
          causality.withFenceOrder(List.of(edge)),
          Stream.concat(chosen.stream(), Stream.of(edge)).toList(),
          action);
    }
  }

  private void startCoherence(
      Causality causality, List<Edge> fenceOrder, BiConsumer<Causality, Orders> action) {
    boolean total = late.contains(Axiom.SEQUENTIAL_CONSISTENCY);
    Execution execution = causality.execution();
    Digraph forced = new Digraph(execution.size());
    List<Edge> pairs = new ArrayList<>();
    for (IntList cell : execution.cells()) {
      int[] writes = execution.writesAt(cell.getInt(0));
      for (int a : writes) {
        for (int b : writes) {
          if (a != b && causality.causes(a, b)) {
            forced.add(a, b);
          }
          if (a < b && (total || causality.morallyStrong(a, b))) {
            pairs.add(new Edge(a, b));
          }
        }
      }
    }
    if (forced.isAcyclic()) {
      orderWrites(causality, fenceOrder, forced, pairs, action);
    }
  }

  private void orderWrites(
      Causality causality,
      List<Edge> fenceOrder,
      Digraph co,
      List<Edge> pairs,
      BiConsumer<Causality, Orders> action) {
    budget.tick();
    Orders orders = new Orders(co::reaches, fenceOrder);
    Axioms axioms = new Axioms(causality, orders);
    if (axioms.firstBroken(early).isPresent()) {
      return;
    }
    for (Edge pair : pairs) {
      if (!co.reaches(pair.from(), pair.to()) && !co.reaches(pair.to(), pair.from())) {
        for (Edge edge : List.of(pair, pair.reversed())) {
          Digraph extended = co.copy();
          extended.add(edge.from(), edge.to());
          orderWrites(causality, fenceOrder, extended, pairs, action);
        }
        return;
      }
    }
    if (axioms.firstBroken(late).isEmpty()) {
      action.accept(causality, orders);
    }
  }
}
