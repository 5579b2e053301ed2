package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Execution;
import java.util.List;

/** The two orders that an execution leaves open: coherence, and the order of {@code fence.sc}. */
public record Orders(Coherence coherence, List<Edge> fenceOrder) {
  /** One event before another. */
  public record Edge(int from, int to) {
    public Edge reversed() {
      return new Edge(to, from);
    }
  }

  /** A transitive, partial order on each cell's writes. */
  @FunctionalInterface
  public interface Coherence {
    /** Whether one write of a cell is before another; neither is the initial one. */
    boolean before(int first, int second);
  }

  /** Whether a write is co-before another of its cell; either may be the initial write. */
  public boolean co(int first, int second) {
    return second >= 0
        && (first == Execution.INITIAL
            || (first >= 0 && first != second && coherence.before(first, second)));
  }
}
