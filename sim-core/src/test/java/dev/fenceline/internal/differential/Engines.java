package dev.fenceline.internal.differential;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.engine.enumerate.Enumerator;
import dev.fenceline.internal.engine.explore.Explorer;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.interpreter.admission.Admissions;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Runs both engines on one program, with memory cut into the same cells. */
final class Engines {
  private static final long WORK = Long.getLong("fenceline.referenceWork", 10_000);
  private static final int BOUND = 2;

  /** What an engine saw; {@code executions} is sorted and keeps repeats. */
  record Seen(
      List<String> executions,
      Set<List<Long>> outcomes,
      Set<FindingKey> findings,
      boolean doubts,
      boolean gaps) {
    boolean has(FindingKind kind) {
      return findings.stream().anyMatch(key -> key.kind() == kind);
    }
  }

  private final Threads threads;
  private final MemoryModel model;
  private final List<Grant> grants;
  private final AccessPartition cells = new AccessPartition();

  Engines(Program program, MemoryModel model, List<Grant> grants) {
    this(new Threads(program), model, grants);
  }

  Engines(Threads threads, MemoryModel model, List<Grant> grants) {
    this.threads = threads;
    this.model = model;
    this.grants = grants;
  }

  Engines(Program program) {
    this(program, MemoryModel.PTX, List.of());
  }

  static boolean buffersNoLoad(Causality causality) {
    return ProgramOrder.withReadsFrom(causality.execution()).isAcyclic();
  }

  /** Empty if the program is too large for it. Run it first, as it makes the finer cuts. */
  Optional<Seen> reference(Predicate<Causality> admits) {
    return reference(Axioms.of(model), admits);
  }

  Optional<Seen> reference(Set<Axioms.Axiom> axioms, Predicate<Causality> admits) {
    return within(
        () ->
            run(
                WORK,
                (interpreter, tally) -> new Enumerator(interpreter, axioms, admits, tally).run()));
  }

  Seen explorer() {
    return explorer(new Reductions(false)).orElseThrow();
  }

  /** The explorer's findings, each with its execution. */
  List<Counterexample> findings() {
    List<Counterexample> found = new ArrayList<>();
    Reductions none = new Reductions(false);
    run(
        10 * WORK,
        (interpreter, tally) -> {
          Explorer.explore(interpreter, tally, none);
          found.addAll(tally.findings().values());
        });
    return found;
  }

  /** Empty if the program has too many executions for a quick test. */
  Optional<Seen> explorer(Reductions reductions) {
    return within(
        () ->
            run(
                10 * WORK,
                (interpreter, tally) -> Explorer.explore(interpreter, tally, reductions)));
  }

  /** All that a search tells its caller, in order, when it lends work as often as it can. */
  List<Object> inOrder(Reductions reductions, int workers) {
    Parallelism pace = new Parallelism(workers, Parallelism.ALONE.progress());
    List<Object> told = new ArrayList<>();
    run(
        Long.MAX_VALUE,
        (interpreter, tally) -> {
          told.clear();
          told.add(Explorer.explore(interpreter, tally, reductions, pace, 0));
          told.addAll(
              List.of(
                  tally.executions(),
                  tally.assertions(),
                  List.copyOf(tally.outcomes()),
                  tally.doubts().toString(),
                  tally.gaps()));
          tally.findings().values().forEach(found -> told.add(describe(found.execution())));
        });
    return told;
  }

  private static Optional<Seen> within(Supplier<Seen> search) {
    try {
      return Optional.of(search.get());
    } catch (Budget.Spent tooLarge) {
      return Optional.empty();
    }
  }

  private Seen run(long work, BiConsumer<Interpreter, SearchResults> engine) {
    while (true) {
      List<String> executions = new ArrayList<>();
      SearchResults tally =
          new SearchResults(
              threads,
              new SearchResults.Listener() {
                @Override
                public void ended(Supplier<Execution> execution) {
                  executions.add(describe(execution.get()));
                }
              });
      try {
        cells.startAgain();
        Interpreter interpreter =
            new Interpreter(
                threads,
                new Semantics(threads, model, grants),
                cells,
                BOUND,
                new Budget(() -> false, work));
        Admissions.forEach(
            interpreter,
            () -> {
              engine.accept(interpreter, tally);
              return true;
            },
            () -> false);
      } catch (Restart learnt) {
        continue;
      }
      Collections.sort(executions);
      return new Seen(
          executions,
          tally.outcomes(),
          tally.findings().keySet(),
          !tally.doubts().isEmpty(),
          !tally.gaps().isEmpty());
    }
  }

  private static String describe(Execution execution) {
    StringBuilder text = new StringBuilder("\n");
    for (int thread = 0; thread < execution.threads().count(); thread++) {
      text.append(" |");
      for (int id : execution.ofThread(thread)) {
        Event event = execution.event(id);
        text.append(' ')
            .append(event.pc())
            .append(event.isWrite() ? "w" : event.isRead() ? "r" : ".")
            .append(event.value());
        int source = execution.source(id);
        if (source >= 0) {
          text.append('<')
              .append(execution.event(source).thread())
              .append('.')
              .append(execution.event(source).index());
        }
      }
    }
    return text.toString();
  }
}
