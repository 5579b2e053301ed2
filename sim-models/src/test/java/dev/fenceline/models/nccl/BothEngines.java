package dev.fenceline.models.nccl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.engine.enumerate.Enumerator;
import dev.fenceline.internal.engine.explore.Explorer;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.models.testing.PortCheck;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Holds the explorer against the reference enumerator on one block, in both fabric profiles. */
final class BothEngines {
  private static final long WORK = 2_000_000;

  private BothEngines() {}

  /** The kinds of finding, which must be the same in all four searches. */
  static Set<FindingKind> kinds(Kernel kernel, int threads) {
    Program program = PortCheck.of(kernel).set("gpus", 1).set("threads", threads).program();
    Set<Set<FindingKind>> answers = new HashSet<>();
    for (boolean strict : List.of(false, true)) {
      Threads placed = new Threads(program.under(Grounds.profile(strict)));
      answers.add(
          search(
              placed,
              (interpreter, tally) ->
                  new Enumerator(interpreter, Axioms.of(MemoryModel.PTX), any -> true, tally)
                      .run()));
      answers.add(
          search(
              placed,
              (interpreter, tally) -> Explorer.explore(interpreter, tally, new Reductions(true))));
    }
    assertThat(answers).hasSize(1);
    return answers.iterator().next();
  }

  private static Set<FindingKind> search(
      Threads threads, BiConsumer<Interpreter, SearchResults> engine) {
    AccessPartition cells = new AccessPartition();
    Budget budget = new Budget(() -> false, WORK);
    while (true) {
      SearchResults tally = new SearchResults(threads, new SearchResults.Listener() {});
      try {
        cells.startAgain();
        engine.accept(
            new Interpreter(
                threads, new Semantics(threads, MemoryModel.PTX, List.of()), cells, 2, budget),
            tally);
      } catch (Restart learnt) {
        assertThat(learnt.reason()).isNotEqualTo(Restart.Reason.MORE_AGENTS);
        continue;
      }
      assertThat(tally.executions()).isPositive();
      return tally.findings().keySet().stream().map(FindingKey::kind).collect(Collectors.toSet());
    }
  }
}
