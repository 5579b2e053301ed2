package dev.fenceline.cli.internal.command;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.StoppedException;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Holds the work on an input to its time-out, to Ctrl-C and to the heap, in every phase. A running
 * engine is given a moment to stop by itself, with what it has covered.
 */
record Watchdog(Duration timeout, BooleanSupplier interrupted, ProgressLine progress) {
  private static final Duration GRACE = Duration.ofSeconds(2);

  private enum Cause {
    TIME("time ran out", "; try a longer --timeout, or a smaller size with --set"),
    INTERRUPT("interrupted", ""),
    MEMORY(
        "memory ran out",
        "; try a smaller size with --set, fewer --workers, or more memory with"
            + " FENCELINE_JAVA_OPTS=-Xmx16g");

    private final String words;
    private final String advice;

    Cause(String words, String advice) {
      this.words = words;
      this.advice = advice;
    }

    StoppedException during(String phase) {
      return new StoppedException(words + " while " + phase + advice);
    }
  }

  /**
   * Does the work on a thread of its own, which has ended when this returns.
   *
   * @throws StoppedException if it was stopped with no result
   * @throws CompletionException with whatever else the work throws
   */
  <T> T call(String file, Function<InputClock, T> work) {
    if (interrupted.getAsBoolean()) {
      throw new StoppedException("interrupted before its search began");
    }
    try (ProgressLine.Search line = progress.new Search(file)) {
      InputClock clock = new InputClock(timeout, interrupted, line);
      FutureTask<T> task = new FutureTask<>(() -> work.apply(clock));
      InputThread thread = new InputThread(task);
      Cause cause = watch(thread, clock, line);
      if (cause != null && !task.isDone()) {
        throw stop(thread, clock, cause);
      }
      return result(task, clock.phase());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StoppedException(Cause.INTERRUPT.words);
    }
  }

  /** Returns why the work must be stopped, or null if it has ended. */
  private @Nullable Cause watch(InputThread thread, InputClock clock, ProgressLine.Search line)
      throws InterruptedException {
    HeapWatch heap = new HeapWatch();
    Cause cause = null;
    long since = 0;
    while (!thread.hasEnded()) {
      try {
        line.refresh();
        if (cause != Cause.MEMORY && heap.isThrashing()) {
          clock.signalLowMemory();
          since = cause == null ? System.nanoTime() : since;
          cause = Cause.MEMORY;
        } else if (cause == null && (interrupted.getAsBoolean() || isLate(clock))) {
          since = System.nanoTime();
          cause = interrupted.getAsBoolean() ? Cause.INTERRUPT : Cause.TIME;
        }
      } catch (OutOfMemoryError full) {
        return Cause.MEMORY;
      }
      if (cause != null && (!clock.isRunning() || System.nanoTime() - since > GRACE.toNanos())) {
        return cause;
      }
    }
    return null;
  }

  /** An engine may take a quarter more, to explain or to trace what it found. */
  private boolean isLate(InputClock clock) {
    return clock.left().plus(clock.isRunning() ? timeout.dividedBy(4) : Duration.ZERO).isNegative();
  }

  private static StoppedException stop(InputThread thread, InputClock clock, Cause cause)
      throws InterruptedException {
    String phase = clock.phase();
    clock.stop();
    return thread.stop() && cause != Cause.MEMORY
        ? new StoppedException(
            cause.words + " in the kernel's own code; look for a Java loop that never ends")
        : cause.during(phase);
  }

  private <T> T result(FutureTask<T> task, String phase) throws InterruptedException {
    try {
      return task.get();
    } catch (ExecutionException e) {
      Throwable thrown = requireNonNull(e.getCause());
      if (thrown instanceof StoppedException stopped) {
        throw stopped;
      }
      // A parallel part hands on its failure inside another.
      for (Throwable inner = thrown; inner != null; inner = inner.getCause()) {
        if (inner instanceof OutOfMemoryError) {
          throw Cause.MEMORY.during(phase);
        }
      }
      throw new CompletionException(thrown);
    }
  }
}
