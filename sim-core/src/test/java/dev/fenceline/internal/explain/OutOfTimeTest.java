package dev.fenceline.internal.explain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.engine.explore.Explorer;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The work that follows a suspicion ends with the time, too. */
class OutOfTimeTest {
  private static Budget expired() {
    return new Budget(() -> true, Long.MAX_VALUE);
  }

  private static Counterexample wrongCount() {
    Threads threads =
        new Threads(
            Stage.program(
                1,
                1,
                1,
                (t, stage) -> {
                  for (int i = 0; i < 40; i++) {
                    t.red(AtomicOp.ADD, stage.data(), 1, Order.RELAXED, Scope.GPU);
                  }
                  t.checkEquals(t.load(stage.data()), 0, "nothing was added");
                }));
    SearchResults tally = new SearchResults(threads, new SearchResults.Listener() {});
    Semantics semantics = new Semantics(threads, MemoryModel.PTX, List.of());
    Explorer.explore(
        new Interpreter(threads, semantics, new AccessPartition(), 3, Budget.unlimited()),
        tally,
        new Reductions(false));
    return tally.findings().values().iterator().next();
  }

  @Test
  void theAxiomsStop() {
    Counterexample found = wrongCount();
    assertThatThrownBy(
            () ->
                new Axioms(new Causality(found.execution(), expired()), found.orders())
                    .firstBroken(Axioms.of(MemoryModel.PTX)))
        .isInstanceOf(Budget.Spent.class);
  }

  @Test
  void aFindingThatThereIsNoTimeToExplainKeepsItsLine() {
    Counterexample found = wrongCount();
    Diagnosis brief = Explainer.explain(found, expired());
    assertThat(brief.kind()).isEqualTo(FindingKind.ASSERTION);
    assertThat(brief.message()).contains("time ran out before it was explained");
    assertThat(brief.sites()).containsExactly(Explainer.explain(found).sites().get(0));
  }
}
