package dev.fenceline.internal.report;

import dev.fenceline.internal.program.Site;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An execution in words, thread by thread. */
public record Trace(List<Lane> lanes, LazyPicture drawing) {
  public Trace(List<Lane> lanes) {
    this(lanes, LazyPicture.NONE);
  }

  /** The drawing is only another view of the lanes, and not worth making to compare. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Trace trace && lanes.equals(trace.lanes);
  }

  @Override
  public int hashCode() {
    return lanes.hashCode();
  }

  @Override
  public String toString() {
    return lanes.toString();
  }

  /** One thread's steps, in program order. */
  public record Lane(String thread, List<Step> steps) {}

  /**
   * One instruction that ran.
   *
   * @param id unique in the trace; ascending in an order that the steps can run in, if there is one
   * @param sources the steps whose writes it read, or whose arrivals it waited for
   * @param culprit whether the finding is about this step
   * @param matters whether a trace that is cut short keeps it
   */
  public record Step(
      int id, String text, Site site, List<Integer> sources, boolean culprit, boolean matters) {
    public Step(int id, String text, Site site, List<Integer> sources, boolean culprit) {
      this(id, text, site, sources, culprit, true);
    }
  }
}
