package dev.fenceline.internal;

/**
 * Lets a long loop that has no {@link Budget} be stopped, by interrupting its thread: parsing,
 * analysis, staging and set-up.
 */
public final class Cancellation {
  /** An error, so that neither a kernel's code nor a fallback takes it for a fault to handle. */
  public static final class Requested extends Error {
    public Requested() {
      super("the thread was interrupted", null, false, false);
    }
  }

  private Cancellation() {}

  /** Throws if this thread has been interrupted, which it stays. It costs one read of a field. */
  public static void check() {
    if (Thread.currentThread().isInterrupted()) {
      throw new Requested();
    }
  }
}
