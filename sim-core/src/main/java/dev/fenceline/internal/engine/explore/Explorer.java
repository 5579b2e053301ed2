package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.interpreter.Interpreter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The search: a {@link Walker} takes branch after branch, and lends the oldest to other workers.
 * Their work is taken back in the order in which it would have been done here, and they leave
 * anything new to be found here, so the result is the same for any number of them.
 */
public final class Explorer {
  /** The least work between two loans, each of which costs a few descents. */
  private static final long WORK_PER_LOAN = 20_000;

  private final Walker walker;
  private final SeparateGpus gpus;
  private final SearchResults tally;
  private final Budget budget;
  private final Parallelism pace;
  private final long workPerLoan;
  private final Estimator estimator;

  /** The newest first. All come after the walker's own branches. */
  private final Deque<DelegatedSubtree> loans = new ArrayDeque<>();

  private long lastLoan;

  private Explorer(Walker walker, SeparateGpus gpus, Parallelism pace, long workPerLoan) {
    this.gpus = gpus;
    this.walker = walker;
    this.pace = pace;
    this.workPerLoan = workPerLoan;
    tally = walker.tally;
    budget = walker.interpreter.budget();
    estimator = new Estimator(walker);
    lastLoan = budget.spent();
  }

  /** Explores the porf-acyclic executions, and returns whether it saw them all. */
  public static boolean explore(
      Interpreter interpreter, SearchResults tally, Reductions reductions) {
    return explore(interpreter, tally, reductions, Parallelism.ALONE);
  }

  /** The same, perhaps on several threads. */
  public static boolean explore(
      Interpreter interpreter, SearchResults tally, Reductions reductions, Parallelism pace) {
    return explore(
        interpreter,
        tally,
        reductions,
        pace,
        Math.max(WORK_PER_LOAN, 100L * interpreter.threads().count()));
  }

  /** The same, with a loan as often as a test likes. */
  public static boolean explore(
      Interpreter interpreter,
      SearchResults tally,
      Reductions reductions,
      Parallelism pace,
      long workPerLoan) {
    reductions.startAgain(interpreter.threads());
    return new Explorer(
            new Walker(interpreter, tally, reductions, null), reductions.gpus, pace, workPerLoan)
        .run();
  }

  /** Looks for findings in executions where a doubted read takes the later write's value. */
  public static void buildLoadBuffering(
      Interpreter interpreter, SearchResults tally, SearchResults.Doubt doubt) {
    LoadBufferingAttempt promise = new LoadBufferingAttempt(doubt, interpreter, tally);
    new Explorer(
            new Walker(interpreter, tally, new Reductions(false), promise),
            new SeparateGpus(false),
            Parallelism.ALONE,
            0)
        .run();
  }

  private boolean run() {
    try {
      walker.start();
      while (!tally.hasEnough()) {
        List<OpenBranch> turns = gpus.takeBranches();
        if (!turns.isEmpty()) {
          walker.branches.clear();
          walker.branches.addAll(turns);
        }
        if (walker.racyReads.counts()) {
          recall();
          finishWithinLimit();
          break;
        } else if (!walker.branches.isEmpty()) {
          lend();
          report();
          walker.take(walker.branches.pop());
        } else if (!loans.isEmpty()) {
          loans.pop().returnTo(walker);
        } else {
          break;
        }
      }
      if (!tally.hasEnough()) {
        gpus.exhausted();
      }
      return !gpus.leavesOut() && walker.branches.isEmpty() && loans.isEmpty() && !walker.abandoned;
    } catch (Budget.Spent spent) {
      loans.forEach(loan -> tally.addExecutions(loan.executions()));
      throw spent;
    } finally {
      loans.forEach(DelegatedSubtree::stop);
    }
  }

  private void finishWithinLimit() {
    walker.metDeadEnd = true;
    while (!tally.hasEnough() && !walker.branches.isEmpty()) {
      report();
      budget.poll();
      OpenBranch branch = walker.branches.pop();
      walker.racyReads.popped(walker.branches.size());
      // After a dead end, the next branch is how the run goes on at all.
      if (walker.metDeadEnd || !walker.racyReads.skips(branch)) {
        walker.take(branch);
      }
    }
  }

  /** Puts the lent branches back under the walker's own, and drops what was done on them. */
  private void recall() {
    if (loans.isEmpty()) {
      return;
    }
    List<OpenBranch> own = List.copyOf(walker.branches);
    walker.branches.clear();
    while (!loans.isEmpty()) {
      loans.removeLast().cancel(walker);
    }
    for (int i = own.size() - 1; i >= 0; i--) {
      walker.branches.push(own.get(i));
    }
  }

  private void lend() {
    if (pace.workers() == 1
        || gpus.watches()
        || walker.branches.size() < 2
        || budget.spent() - lastLoan < workPerLoan) {
      return;
    }
    lastLoan = budget.spent();
    for (long busy = loans.stream().filter(DelegatedSubtree::isRunning).count() + 1;
        busy < pace.workers() && walker.branches.size() > 1;
        busy++) {
      loans.push(new DelegatedSubtree(walker, walker.branches.removeLast().trail()));
    }
  }

  private void report() {
    if (pace.progress().isDue()) {
      long executions =
          tally.executions() + loans.stream().mapToLong(DelegatedSubtree::executions).sum();
      pace.progress().report(executions, gpus.hasSplit() ? Double.NaN : estimator.refine());
    }
  }
}
