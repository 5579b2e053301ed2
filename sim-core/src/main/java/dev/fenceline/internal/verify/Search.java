package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.InconclusiveReasons;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.engine.enumerate.Enumerator;
import dev.fenceline.internal.engine.explore.Explorer;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.interpreter.Waiting;
import dev.fenceline.internal.interpreter.admission.Admissions;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Spins;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** One search of a program under a model and some assumptions, by whichever engine suits it. */
final class Search {
  /** How a search came to stop. */
  enum End {
    COMPLETE,
    /** The caller had the findings that it wanted. */
    ENOUGH,
    OUT_OF_TIME,
    /** The search was complete, but time ran out in the work on its doubts. */
    OUT_OF_TIME_IN_DOUBT,
    OUT_OF_MEMORY,
    TOO_MANY_AGENTS
  }

  /**
   * @param doubts the load-buffering races that nothing settled
   * @param exact whether the reference enumerator gave it
   */
  record Outcome(
      SearchResults tally,
      Semantics semantics,
      End end,
      List<SearchResults.Doubt> doubts,
      boolean exact) {
    boolean isExhaustive() {
      return end == End.COMPLETE && doubts.isEmpty() && tally.gaps().isEmpty();
    }

    boolean passes() {
      return tally.findings().isEmpty() && ifNothingFails() == Verdict.PASS;
    }

    Verdict ifNothingFails() {
      return isExhaustive() ? Gaps.ifNothingFails(tally.threads().program()) : Verdict.INCONCLUSIVE;
    }
  }

  // The reference enumerator is cut off by work and not by time, so every machine picks alike.
  private static final int LITMUS_INSTRUCTIONS = 120;
  private static final long LITMUS_WORK = 200_000;

  // Its work is a product over threads, so with many it either ends at once or not at all.
  private static final int LITMUS_THREADS = 6;
  private static final long CROWDED_LITMUS_WORK = 10_000;
  private static final long LITMUS_DOUBT_WORK = 3_000_000;
  private static final long DOUBT_WORK = 300_000;
  private static final long PROMISE_WORK = 300_000;
  private static final long PROMISE_WORK_EACH = 30_000;
  private static final long RACY_WORK_PER_MINUTE = 4_000_000;
  private static final long FLAG_WORK = 100_000;
  private static final int MOST_FORKS = 256;

  private final MemoryModel model;
  private final List<Grant> grants;
  private final Options options;
  private final BooleanSupplier expired;
  private final SearchResults.Listener listener;
  private final AccessPartition cells = new AccessPartition();
  private Threads threads;
  private int forksEach = 1;
  private Waiting waiting = Waiting.ALONE;
  private boolean mayWiden = true;
  private long mostWork = Long.MAX_VALUE;

  /** How often a word that was taken for data has turned out to be a flag. */
  private int lateFlags;

  Search(
      Threads threads,
      MemoryModel model,
      List<Grant> grants,
      Options options,
      BooleanSupplier expired,
      SearchResults.Listener listener) {
    this.threads = threads;
    this.model = model;
    this.grants = grants;
    this.options = options;
    this.expired = expired;
    this.listener = listener;
  }

  /**
   * Searches again for as long as it turns out that some word was misjudged as a flag or as data.
   */
  Outcome run() {
    while (true) {
      Outcome outcome = search();
      if (mustSeparateVolatiles()) {
        cells.volatiles().separate();
      } else if (!mayLackFlags(outcome) || !findsMoreFlags()) {
        if (outcome.end() == End.COMPLETE && outcome.tally().findings().isEmpty()) {
          outcome.tally().noteWhatAcceptedHide();
        }
        return outcome;
      }
      listener.restarted();
    }
  }

  /** Limits the work of each exploration, which then ends as if out of time. */
  Search within(long work) {
    mostWork = work;
    return this;
  }

  private boolean mustSeparateVolatiles() {
    return cells.volatiles().mustSeparate(threads.program().grounds());
  }

  /**
   * Whether a search stopped at a race that a poll or a test, yet to be met, could do away with.
   */
  private boolean mayLackFlags(Outcome outcome) {
    return outcome.end() == End.ENOUGH
        && outcome.tally().hasRace()
        && (cells.volatiles().areSeparated()
            || (outcome.semantics().watchesPolledWords() && Spins.anyIn(threads)));
  }

  /** Searches on past every failure, for a while. */
  private boolean findsMoreFlags() {
    int before = lateFlags;
    Reductions reductions = new Reductions(options.reductions(), FLAG_WORK);
    withRestarts(
        true,
        FLAG_WORK,
        new SearchResults.Listener() {},
        (interpreter, tally) ->
            Explorer.explore(interpreter, tally, reductions, Parallelism.ALONE));
    return lateFlags > before;
  }

  private Outcome search() {
    boolean litmus = Goal.of(threads.program()).asksExactModel();
    if (litmus && instructions(threads) <= LITMUS_INSTRUCTIONS) {
      Optional<Outcome> exact =
          enumerate(
              causality -> true,
              threads.count() <= LITMUS_THREADS ? LITMUS_WORK : CROWDED_LITMUS_WORK);
      if (exact.isPresent()) {
        return exact.get();
      }
    }
    Outcome explored = explore(litmus);
    boolean unsettled =
        !explored.doubts().isEmpty() || (litmus && !explored.tally().gaps().isEmpty());
    boolean complete =
        explored.end() == End.COMPLETE
            && !explored.tally().gaps().containsValue(InconclusiveReasons.RACY_READ);
    if (!complete || !unsettled || listener.hasEnough()) {
      return explored;
    }
    Optional<Outcome> exact =
        litmus
            ? enumerate(causality -> true, LITMUS_DOUBT_WORK)
            : enumerate(Enumerator::ntaPlus, DOUBT_WORK);
    return exact.orElseGet(() -> build(explored));
  }

  private Outcome explore(boolean litmus) {
    Reductions reductions = new Reductions(options.reductions(), racyWork());
    Outcome reduced = explore(reductions);
    if (reduced.isExhaustive()
        && reduced.tally().executions() == 0
        && reduced.tally().findings().isEmpty()) {
      // Every program ends or hangs, so this would be a pass of nothing.
      reduced.tally().gap(new Point(0, 0), "no execution was followed to its end");
    }
    boolean failed = !litmus && !reduced.tally().findings().isEmpty();
    if (waiting == Waiting.WIDE
        && reduced.end() == End.COMPLETE
        && !failed
        && !reduced.tally().gaps().isEmpty()) {

      // The loop was no wait, or not one that this decides. Up to the bound it may yet fail.
      waiting = Waiting.ALONE;
      listener.restarted();
      return explore(litmus);
    }
    if (reduced.end() == End.COMPLETE
        && waiting == Waiting.ALONE
        && reduced.tally().gaps().containsValue(InconclusiveReasons.OUT_OF_STEP)) {
      // Not from the start: it costs events, and fails lanes that meet from loops of different
      // shapes.
      waiting = Waiting.LOCKSTEP;
      listener.restarted();
      return explore(litmus);
    }
    if (reduced.end() != End.COMPLETE
        || reduced.isExhaustive()
        || failed
        || !reductions.wereApplied()) {
      return reduced;
    }
    // What is in doubt may be there only because a reduction allows too much.
    listener.restarted();
    return explore(new Reductions(false));
  }

  /** Whole minutes, so that equal options give equal output. */
  private long racyWork() {
    long minutes = Math.max(1, options.timeout().minusNanos(1).toMinutes() + 1);
    return Goal.of(threads.program()).needsEveryOutcome() || !options.reductions()
        ? Long.MAX_VALUE
        : RACY_WORK_PER_MINUTE * Math.min(minutes, Integer.MAX_VALUE);
  }

  private Outcome explore(Reductions reductions) {
    return withRestarts(
        true,
        mostWork,
        listener.orUntil(this::mustSeparateVolatiles),
        (interpreter, tally) -> Explorer.explore(interpreter, tally, reductions, options.pace()));
  }

  /** The reference enumerator's answer, if it has a whole one. */
  private Optional<Outcome> enumerate(Predicate<Causality> admits, long work) {
    Outcome outcome =
        withRestarts(
            false,
            work,
            new SearchResults.Listener() {},
            (interpreter, tally) -> {
              new Enumerator(interpreter, Axioms.of(model), admits, tally).run();
              return true;
            });
    if (!outcome.isExhaustive()) {
      return Optional.empty();
    }
    outcome.tally().findings().values().forEach(listener::found);
    return Optional.of(
        new Outcome(outcome.tally(), outcome.semantics(), outcome.end(), List.of(), true));
  }

  /** Tries to make each doubted read take its later write. */
  private Outcome build(Outcome explored) {
    SearchResults tally = explored.tally();
    // The doubts share the work, and one for each pair of lines goes before any second one.
    List<SearchResults.Doubt> doubts = new ArrayList<>();
    List<SearchResults.Doubt> repeats = new ArrayList<>();
    Set<FindingKey> lines = new HashSet<>();
    for (SearchResults.Doubt doubt : explored.doubts()) {
      if (doubt.write().isWrite()) {
        List<Point> pair = List.of(Point.of(doubt.read()), Point.of(doubt.write()));
        (lines.add(FindingKey.of(tally.threads(), FindingKind.RACE, pair)) ? doubts : repeats)
            .add(doubt);
      }
    }
    doubts.addAll(repeats);
    long left = PROMISE_WORK;
    for (int i = 0;
        i < doubts.size() && left > 0 && !tally.hasEnough() && !expired.getAsBoolean();
        i++) {
      SearchResults.Doubt doubt = doubts.get(i);
      Budget budget = new Budget(expired, Math.max(PROMISE_WORK_EACH, left / (doubts.size() - i)));
      try {
        Interpreter interpreter =
            new Interpreter(
                tally.threads(),
                explored.semantics(),
                cells,
                options.bound(),
                budget,
                waiting,
                false);
        Admissions.forEach(
            interpreter,
            () -> {
              Explorer.buildLoadBuffering(interpreter, tally, doubt);
              return true;
            },
            tally::hasEnough);
      } catch (Budget.Spent | Restart gaveUp) {
        // The doubt stays in the outcome either way.
      }
      left -= budget.spent();
    }
    return expired.getAsBoolean() && !tally.hasEnough()
        ? new Outcome(
            tally, explored.semantics(), End.OUT_OF_TIME_IN_DOUBT, explored.doubts(), false)
        : explored;
  }

  private Outcome withRestarts(
      boolean explores,
      long work,
      SearchResults.Listener hears,
      BiPredicate<Interpreter, SearchResults> engine) {
    Budget budget = new Budget(expired, work);
    while (true) {
      SearchResults tally = new SearchResults(threads, hears, options.acceptance());
      Semantics semantics = new Semantics(threads, model, grants);
      End end;
      try {
        cells.startAgain();
        Interpreter interpreter =
            new Interpreter(
                threads,
                semantics,
                cells,
                options.bound(),
                budget,
                explores || waiting != Waiting.WIDE ? waiting : Waiting.LOCKSTEP,
                explores && mayWiden);
        end =
            Admissions.forEach(interpreter, () -> engine.test(interpreter, tally), tally::hasEnough)
                ? End.COMPLETE
                : End.ENOUGH;
      } catch (Budget.Spent spent) {
        end = End.OUT_OF_TIME;
      } catch (OutOfMemoryError full) {
        end = End.OUT_OF_MEMORY;
      } catch (Restart restart) {
        if (restart.reason() == Restart.Reason.WIDER_WAITS) {
          waiting = Waiting.WIDE;
          mayWiden = false;
        }
        lateFlags += restart.reason() == Restart.Reason.POLLED_WORD ? 1 : 0;
        if (restart.reason() != Restart.Reason.MORE_AGENTS || makeRoomForAgents()) {
          hears.restarted();
          continue;
        }
        end = End.TOO_MANY_AGENTS;
      }
      return new Outcome(tally, semantics, end, List.copyOf(tally.doubts()), false);
    }
  }

  private boolean makeRoomForAgents() {
    if (forksEach == MOST_FORKS) {
      return false;
    }
    forksEach *= 2;
    threads = new Threads(threads.program(), forksEach);
    return true;
  }

  /** Whether a program is of the size for which the reference enumerator is meant. */
  static boolean isLitmusSized(Threads threads) {
    return threads.count() <= LITMUS_THREADS && instructions(threads) <= LITMUS_INSTRUCTIONS;
  }

  private static long instructions(Threads threads) {
    return IntStream.range(0, threads.count())
        .mapToLong(thread -> threads.place(thread).code().instructions().size())
        .sum();
  }
}
