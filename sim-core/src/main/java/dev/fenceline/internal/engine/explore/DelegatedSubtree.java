package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.SearchResults;
import org.jspecify.annotations.Nullable;

/**
 * A subtree that another thread explores, with a copy of all that the search has learnt. It stops
 * before any branch that teaches it something, and leaves that branch to the lender.
 */
final class DelegatedSubtree {
  private static final long STACK_BYTES = 64L << 20;

  private final Thread thread;
  private final BranchPath root;
  private volatile boolean stopped;
  private volatile long executions;

  // The rest belongs to the thread until it is joined.
  private final SearchResults tally;
  private long assertions;

  /** The first branch that has not been taken, or null once all have. */
  private @Nullable BranchPath next;

  DelegatedSubtree(Walker lender, BranchPath trail) {
    root = trail;
    next = trail;
    tally = lender.tally.copy(SearchResults.Listener.refusing());
    Walker walker = lender.copy(tally, new Budget(() -> stopped, Long.MAX_VALUE));
    thread = new Thread(null, () -> explore(walker), "fenceline-search", STACK_BYTES);
    thread.setDaemon(true);
    thread.start();
  }

  boolean isRunning() {
    return thread.isAlive();
  }

  long executions() {
    return executions;
  }

  void stop() {
    stopped = true;
  }

  /** Ends the loan. The lender, which has no branches left, gets its results and the rest of it. */
  void returnTo(Walker lender) {
    stop();
    try {
      thread.join();
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new Budget.Spent();
    }
    lender.tally.add(tally, executions, assertions);
    if (next != null) {
      lender.follow(next, root.depth() + 1);
    }
  }

  /** Ends the loan as if it had never been made. */
  void cancel(Walker lender) {
    stop();
    lender.follow(root, root.depth() + 1);
  }

  private void explore(Walker walker) {
    try {
      long version = walker.version();
      walker.follow(root, root.depth() + 1);
      while (!walker.branches.isEmpty() && !stopped) {
        walker.take(walker.branches.pop());
        if (walker.version() != version) {
          return;
        }
        executions = tally.executions();
        assertions = tally.assertions();
        next = walker.branches.isEmpty() ? null : walker.branches.element().trail();
      }
    } catch (RuntimeException | VirtualMachineError leftToTheLender) {
      // It takes the same branch, and so meets the same finding, restart or fault.
    }
  }
}
