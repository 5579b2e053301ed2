package dev.fenceline.cli.internal.io;

import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Timekeeper;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The time that one input has used, and the phase that it is in. It stands still while a compiler
 * runs. The work and its watchdog share it.
 */
public final class InputClock implements Timekeeper, Parallelism.Progress {
  /** From when an engine has the program until it begins to run it. */
  public static final String SETTING_UP = "setting up";

  /** A short time-out is meant for the search, so nvcc has at least this. */
  private static final Duration LEAST_FOR_NVCC = Duration.ofSeconds(5);

  /** The reading is the system's clock less {@code offset}; or, while it stands, {@code offset}. */
  private record Reading(long offset, boolean stands) {}

  private final Duration timeout;
  private final BooleanSupplier interrupted;
  private final Parallelism.Progress shown;
  private final AtomicBoolean memoryLow = new AtomicBoolean();
  private volatile Reading reading = new Reading(System.nanoTime(), false);
  private volatile Duration leastForNvcc = LEAST_FOR_NVCC;
  private volatile String phase = "starting";
  private volatile boolean handedOver;
  private volatile boolean stopped;

  /**
   * @param interrupted true once the user has pressed Ctrl-C
   * @param shown hears of all progress
   */
  public InputClock(Duration timeout, BooleanSupplier interrupted, Parallelism.Progress shown) {
    this.timeout = timeout;
    this.interrupted = interrupted;
    this.shown = shown;
  }

  /** With the usual time-out, and nobody watching. */
  public static InputClock unwatched() {
    return new InputClock(Options.DEFAULT.timeout(), () -> false, Parallelism.ALONE.progress());
  }

  @Override
  public long nanoTime() {
    Reading now = reading;
    return now.stands ? now.offset : System.nanoTime() - now.offset;
  }

  /** How much of the time-out is left; negative once it is over. */
  public Duration left() {
    return timeout.minusNanos(nanoTime());
  }

  /** How long nvcc may take over one source. */
  public Duration nvccLimit() {
    return timeout.compareTo(leastForNvcc) > 0 ? timeout : leastForNvcc;
  }

  /** For a brief check of a source that had longer to compile at first. */
  public void allowNvcc(Duration time) {
    leastForNvcc = time.compareTo(LEAST_FOR_NVCC) > 0 ? time : LEAST_FOR_NVCC;
  }

  /** Runs a compiler, as a phase whose time does not count. Only one may run at a time. */
  public <T> T compiling(String name, Supplier<T> compiler) {
    String before = phase;
    long used = nanoTime();
    reading = new Reading(used, true);
    phase(name);
    T result;
    try {
      result = compiler.get();
    } finally {
      reading = new Reading(System.nanoTime() - used, false);
    }
    phase(before);
    return result;
  }

  /** Gives an engine the time that is left, and makes this its clock and its listener. */
  public Options handOver(Options options) {
    handedOver = true;
    phase(SETTING_UP);
    return options
        .withTimeout(left().isNegative() ? Duration.ZERO : left())
        .withCancelled(this)
        .at(new Parallelism(options.pace().workers(), this));
  }

  /** Whether an engine is running the program, so that there may be a result to lose. */
  public boolean isRunning() {
    return handedOver && !phase.equals(SETTING_UP);
  }

  public String phase() {
    return phase;
  }

  public void phase(String name) {
    phase(name, Double.NaN);
  }

  @Override
  public void phase(String name, double done) {
    phase = name;
    shown.phase(name, done);
  }

  @Override
  public boolean isDue() {
    return shown.isDue();
  }

  @Override
  public void report(long executions, double estimate) {
    shown.report(executions, estimate);
  }

  /** Makes the next poll fail as a full heap would, which an engine answers with what it has. */
  public void signalLowMemory() {
    memoryLow.set(true);
  }

  /** Whether the user has pressed Ctrl-C, or the work is to end. Any thread may ask. */
  public boolean isInterrupted() {
    return stopped || interrupted.getAsBoolean();
  }

  /** Ends every deadline under this clock. */
  public void stop() {
    stopped = true;
  }

  @Override
  public boolean getAsBoolean() {
    // An engine that polls is under way, whether or not it names its phases.
    if (phase.equals(SETTING_UP)) {
      phase("searching");
    }
    if (memoryLow.get() && memoryLow.getAndSet(false)) {
      throw new OutOfMemoryError("the heap is nearly full");
    }
    return isInterrupted();
  }
}
