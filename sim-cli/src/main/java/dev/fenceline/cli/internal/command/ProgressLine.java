package dev.fenceline.cli.internal.command;

import dev.fenceline.internal.Parallelism;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.Locale;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One line on a terminal, written over as the work goes on. With several, it shows the oldest. */
final class ProgressLine {
  private static final long NANOS_PER_SECOND = 1_000_000_000;
  private static final long INTERVAL = NANOS_PER_SECOND / 2;
  private static final int LONGEST_NAME = 24;
  private static final String ERASE = "\r\033[K";

  /** Its clock stands still, so no report is ever due. */
  static final ProgressLine NONE = new ProgressLine(new PrintWriter(Writer.nullWriter()), () -> 0);

  private final PrintWriter terminal;
  private final LongSupplier clock;
  private @Nullable Search owner;

  ProgressLine(PrintWriter terminal, LongSupplier clock) {
    this.terminal = terminal;
    this.clock = clock;
  }

  /** Java cannot tell whether standard error is a terminal, so the start scripts say. */
  static ProgressLine on(Console console) {
    return Boolean.getBoolean("fenceline.terminal")
        ? new ProgressLine(console.err(), System::nanoTime)
        : NONE;
  }

  /** The progress of one input, which leaves the line when it is closed. */
  final class Search implements Parallelism.Progress, AutoCloseable {
    private final String name;
    private long start = clock.getAsLong();
    private final long first = start;
    private volatile long due = start + 2 * INTERVAL;
    private long shown;
    private volatile String phase = "";
    private volatile double done = Double.NaN;

    /** Until when the line is left as it is. */
    private volatile long quiet = due;

    Search(String file) {
      String plain = file.replaceAll("\\p{Cntrl}", "?");
      name =
          plain.length() <= LONGEST_NAME
              ? plain
              : "..." + plain.substring(plain.length() - LONGEST_NAME + 3);
    }

    @Override
    public boolean isDue() {
      return clock.getAsLong() - due >= 0;
    }

    @Override
    public void report(long executions, double estimate) {
      long now = clock.getAsLong();
      // Fewer than before means that a new search has begun.
      start = executions < shown ? due - INTERVAL : start;
      shown = executions;
      due = now + INTERVAL;
      quiet = due + INTERVAL;
      double rate = (double) executions * NANOS_PER_SECOND / Math.max(1, now - start);
      String left =
          estimate > executions && rate > 0
              ? ", about " + time((estimate - executions) / rate) + " left"
              : "";
      show(
          this,
          String.format(
              Locale.ROOT, "%s: %,d executions, %,.0f/s%s", name, executions, rate, left));
    }

    @Override
    public void phase(String name, double done) {
      phase = name;
      this.done = done;
    }

    /** Shows the phase, unless a search is reporting its executions. */
    void refresh() {
      long now = clock.getAsLong();
      if (now - quiet >= 0) {
        quiet = now + INTERVAL;
        String share = Double.isNaN(done) ? "" : ", " + (int) (100 * done) + "%";
        show(
            this,
            name + ": " + phase + share + ", " + (now - first) / NANOS_PER_SECOND + " s so far");
      }
    }

    @Override
    public void close() {
      leave(this);
    }
  }

  /** Runs something that prints, with the line out of its way. */
  synchronized <T> T aside(Supplier<T> prints) {
    leave(owner);
    return prints.get();
  }

  private synchronized void show(Search search, String text) {
    if (owner == null || owner == search) {
      owner = search;
      terminal.print(ERASE + text);
      terminal.flush();
    }
  }

  private synchronized void leave(@Nullable Search search) {
    if (search != null && owner == search) {
      owner = null;
      terminal.print(ERASE);
      terminal.flush();
    }
  }

  private static String time(double seconds) {
    if (seconds < 100) {
      return (long) Math.ceil(seconds) + " s";
    }
    if (seconds < 6000) {
      return Math.round(seconds / 60) + " min";
    }
    return seconds < 360_000
        ? Math.round(seconds / 3600) + " h"
        : String.format(Locale.ROOT, "%.2g days", seconds / 86_400);
  }
}
