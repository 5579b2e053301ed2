package dev.fenceline.internal.engine;

/**
 * How a search shares the machine. Neither part changes its result.
 *
 * @param workers how many threads it may keep busy
 */
public record Parallelism(int workers, Progress progress) {
  public static final Parallelism ALONE = new Parallelism(1, new Progress() {});

  /** Hears how far a search has come. */
  public interface Progress {
    /** Asked often. An estimate takes work, so there is none unless this says yes. */
    default boolean isDue() {
      return false;
    }

    /** Takes the executions so far, and an estimate of them all, or NaN. */
    default void report(long executions, double estimate) {}
  }
}
