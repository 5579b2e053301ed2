package dev.fenceline.internal;

import static dev.fenceline.kernel.AtomicOp.ADD;
import static dev.fenceline.kernel.Order.ACQ_REL;
import static dev.fenceline.kernel.Scope.GPU;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.engine.explore.Explorer;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ParallelSearchTest {
  /** Every order of the blocks' atomics is an execution. One order, found late, may fail. */
  private static Program tickets(int blocks, boolean fails) {
    Kernel kernel =
        host -> {
          Buffer next = host.buffer("next", Type.U32, 1);
          Buffer tickets = host.buffer("tickets", Type.U32, blocks);
          host.launch(
              "take",
              t -> t.store(tickets.at(t.blockIdx()), t.atom(ADD, next.at(0), 1, ACQ_REL, GPU)));
          host.launchAfter(
              "read",
              t -> {
                if (fails && t.blockIdx() == 0) {
                  t.check(
                      t.load(tickets.at(1)).isNot(4).or(t.load(tickets.at(3)).isNot(0)),
                      "an unlucky order");
                }
              });
        };
    return Stager.stage(
        kernel,
        new Settings(Map.of("gpus", 1, "blocks", blocks, "threads", 1, "repeat", 1), Map.of()));
  }

  private static SearchResults explore(
      Program program, Parallelism pace, SearchResults.Listener listener) {
    Threads threads = new Threads(program);
    SearchResults tally = new SearchResults(threads, listener);
    Interpreter interpreter =
        new Interpreter(
            threads,
            new Semantics(threads, MemoryModel.PTX, List.of()),
            new AccessPartition(),
            3,
            Budget.unlimited());
    assertThat(Explorer.explore(interpreter, tally, new Reductions(true), pace, 500)).isTrue();
    return tally;
  }

  @Test
  void otherWorkersTakeAShareAndNothingIsCountedTwice() {
    AtomicLong own = new AtomicLong();
    SearchResults tally =
        explore(
            tickets(7, false),
            new Parallelism(3, Parallelism.ALONE.progress()),
            new SearchResults.Listener() {
              @Override
              public void ended(Supplier<Execution> execution) {
                own.incrementAndGet();
              }
            });

    assertThat(tally.executions()).isEqualTo(5040);
    assertThat(own.get()).isLessThan(5040);
  }

  @Test
  void theFirstFailureIsTheSameForAnyNumberOfWorkers() {
    Report alone = Verifier.check(tickets(7, true), Options.DEFAULT);
    Report shared =
        Verifier.check(
            tickets(7, true), Options.DEFAULT.at(new Parallelism(4, Parallelism.ALONE.progress())));

    assertThat(alone.verdict()).isEqualTo(Verdict.FAIL);
    assertThat(alone.executions()).isGreaterThan(100);
    assertThat(shared.text()).isEqualTo(alone.text());
  }

  @Test
  void theEstimateIsNearTheCount() {
    double[] last = {Double.NaN};
    explore(
        tickets(7, false),
        new Parallelism(
            1,
            new Parallelism.Progress() {
              @Override
              public boolean isDue() {
                return true;
              }

              @Override
              public void report(long executions, double estimate) {
                last[0] = estimate;
              }
            }),
        new SearchResults.Listener() {});

    assertThat(last[0]).isBetween(5040 / 3.0, 5040 * 3.0);
  }

  @Test
  void aSearchThatIsCutShortNamesWhatMultipliesIt() {
    AtomicLong polls = new AtomicLong();
    Options cut =
        Options.DEFAULT.withReductions(false).withCancelled(() -> polls.incrementAndGet() > 200);

    assertThat(Verifier.check(tickets(12, false), cut).caveats())
        .anyMatch(
            caveat -> caveat.matches("ParallelSearchTest.java:\\d+: this atomic.* multiplies .*"));
  }
}
