package dev.fenceline.cli.internal.host.process;

import dev.fenceline.cli.internal.io.InputClock;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A running program, under supervisor.c. It is stopped if it is silent when time runs out. */
final class HostProcess implements AutoCloseable {
  private static final long POLL_MILLIS = 50;
  private static final Duration SILENCE = Duration.ofMillis(200);
  private static final long END_SECONDS = 2;
  private static final int KEPT_BYTES = 2000;

  final Channel channel;
  private final Process process;
  private final InputClock clock;
  private final Thread output;
  private final ByteArrayOutputStream firstOutput = new ByteArrayOutputStream();
  private volatile boolean wasStopped;

  /**
   * @param shown gets what the program prints
   */
  HostProcess(List<String> command, Path folder, InputClock clock, PrintStream shown)
      throws IOException {
    this.clock = clock;
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    // A program may open the driver as libcuda.so, or by its path: the stand-in, or no GPU.
    builder.environment().put("CUDA_VISIBLE_DEVICES", "");
    builder
        .environment()
        .merge(
            "LD_LIBRARY_PATH",
            Path.of(command.get(0)).resolveSibling(".").toString(),
            (old, own) -> old.isEmpty() ? own : own + File.pathSeparator + old);
    process = builder.start();
    channel = new Channel(process.getInputStream(), process.getOutputStream());
    output = daemon(() -> passOn(shown));
    daemon(this::watch);
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "fenceline-host");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private void passOn(PrintStream shown) {
    byte[] piece = new byte[ProcessMemory.PAGE];
    int last = '\n';
    try (InputStream printed = process.getErrorStream()) {
      for (int count; (count = printed.read(piece)) > 0; last = piece[count - 1]) {
        firstOutput.write(piece, 0, Math.min(count, KEPT_BYTES - firstOutput.size()));
        shown.write(piece, 0, count);
      }
    } catch (IOException ended) {
      // The process is gone.
    }
    shown.print(last == '\n' ? "" : "\n");
    shown.flush();
  }

  private void watch() {
    try {
      while (!process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        if (channel.silence().compareTo(SILENCE) > 0
            && (clock.isInterrupted() || clock.left().isNegative())) {
          stop();
        }
      }
    } catch (InterruptedException e) {
      stop();
    }
  }

  private void stop() {
    wasStopped = true;
    process.toHandle().destroy();
  }

  boolean wasStopped() {
    return wasStopped;
  }

  /** Once the channel has closed: the exit status, or 128 and the signal. */
  int status() {
    close();
    return process.onExit().join().exitValue();
  }

  /** The start of what it printed. */
  String said() {
    return firstOutput.toString(StandardCharsets.UTF_8).strip();
  }

  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    // The supervisor kills the rest before it ends.
    process.toHandle().destroy();
    try {
      if (!process.waitFor(END_SECONDS, TimeUnit.SECONDS)) {
        process.toHandle().destroyForcibly();
      }
      output.join(TimeUnit.SECONDS.toMillis(END_SECONDS));
    } catch (InterruptedException e) {
      interrupted = true;
    }
    process.destroyForcibly();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
