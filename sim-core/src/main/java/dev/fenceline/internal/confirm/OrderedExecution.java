package dev.fenceline.internal.confirm;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.Orders;
import java.util.Optional;

/** An execution with its coherence and fence orders, and causality under them. */
public record OrderedExecution(Causality causality, Orders orders) {
  public Execution execution() {
    return causality.execution();
  }

  public Optional<Axioms.Axiom> firstBroken(MemoryModel model) {
    return new Axioms(causality, orders).firstBroken(Axioms.of(model));
  }

  public boolean meets(Demands demands) {
    return demands.areMetBy(causality, orders);
  }
}
