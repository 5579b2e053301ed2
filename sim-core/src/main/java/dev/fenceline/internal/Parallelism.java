package dev.fenceline.internal;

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

    /**
     * Says what the check is busy with, for the progress line and for the message if it is stopped.
     * It is cheap, may be called from any thread, and need not wait for {@link #isDue}.
     *
     * @param name words that fit "time ran out while ...", such as "proving"
     * @param done from 0 to 1, or NaN if that is not known
     */
    default void phase(String name, double done) {}
  }
}
