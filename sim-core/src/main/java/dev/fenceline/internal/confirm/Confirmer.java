package dev.fenceline.internal.confirm;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.OrderSearch;
import dev.fenceline.internal.model.Orders;
import java.util.Optional;
import java.util.stream.IntStream;

/** Holds what an engine found against the axioms. */
public final class Confirmer {
  private final MemoryModel model;
  private final Budget budget;

  public Confirmer(Interpreter interpreter) {
    model = interpreter.semantics().model();
    budget = interpreter.budget();
  }

  /** Whether the demands can be met while loose reads stay loose. */
  public boolean isPossible(Execution execution, Demands demands) {
    return OrderSearch.exists(new Causality(execution, budget), model, demands, budget);
  }

  /** Orders under which every axiom holds, with every read exact, and the demands are met. */
  public Optional<Orders> orders(Execution execution, Demands demands) {
    Causality unordered = new Causality(execution.exact(), budget);
    Optional<Orders> found = OrderSearch.find(unordered, model, demands, budget);
    found.ifPresent(
        orders -> {
          OrderedExecution ordered =
              new OrderedExecution(unordered.withFenceOrder(orders.fenceOrder()), orders);
          Optional<Axioms.Axiom> broken = ordered.firstBroken(model);
          if (broken.isPresent() || !ordered.meets(demands)) {
            throw new IllegalStateException(
                "the search for orders broke "
                    + broken.map(Object::toString).orElse("its demands"));
          }
        });
    return found;
  }

  /** For demands that exact reads do not meet: whether they might, had some wait ended later. */
  public boolean needsOtherSources(Execution execution, Demands demands) {
    // Which write is last is for the order of a counter's updates to say, and only one was tried.
    boolean unordered =
        !demands.notBefore().isEmpty()
            && IntStream.range(0, execution.size()).anyMatch(execution::isUnordered);
    return unordered || (execution.hasLooseReads() && isPossible(execution, demands));
  }
}
