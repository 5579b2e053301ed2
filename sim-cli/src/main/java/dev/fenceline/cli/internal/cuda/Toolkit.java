package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.internal.Cancellation;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds nvcc, and runs it within an input's time. */
public final class Toolkit {
  public static final String PHASE = "compiling with nvcc";

  private static final int MOST_ERROR_LINES = 40;
  private static final long POLL_MILLIS = 20;
  private static final long SIGNAL_MILLIS = 200;

  /** What a run printed, with no mention of its scratch folder. */
  public record Result(boolean succeeded, String said) {
    public String errors() {
      return said.lines()
          .filter(line -> !line.isBlank())
          .limit(MOST_ERROR_LINES)
          .collect(Collectors.joining("\n"));
    }
  }

  /** Work in a folder that is gone afterwards. */
  public interface Job<T> {
    T in(Path scratch) throws IOException;
  }

  private final Map<String, String> environment;
  private final InputClock clock;

  /** When the runs of nvcc for the source in hand began. */
  private long start = System.nanoTime();

  public Toolkit(Map<String, String> environment, InputClock clock) {
    this.environment = environment;
    this.clock = clock;
  }

  public Optional<Path> nvcc() {
    Stream<Path> folders =
        Stream.concat(
            variable("PATH").stream()
                .flatMap(path -> Stream.of(path.split(File.pathSeparator, -1)))
                .filter(folder -> !folder.isEmpty())
                .map(Path::of),
            Stream.of("CUDA_HOME", "CUDA_PATH")
                .flatMap(name -> variable(name).stream())
                .map(home -> Path.of(home, "bin")));
    return folders
        .flatMap(folder -> Stream.of(folder.resolve("nvcc"), folder.resolve("nvcc.exe")))
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst()
        .map(Path::toAbsolutePath);
  }

  public static String missing(Object file) {
    return file
        + ": nvcc was not found. Install the CUDA Toolkit, which needs no GPU, and put its `bin` folder on PATH or set CUDA_HOME";
  }

  public static <T> T inScratch(Job<T> job) throws IOException {
    Path scratch = Files.createTempDirectory("fenceline");
    try {
      return job.in(scratch);
    } finally {
      delete(scratch);
    }
  }

  public static void delete(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    }
  }

  /** Each source has the time-out to itself. */
  public void beginSource() {
    start = System.nanoTime();
  }

  /**
   * Runs a command in a folder.
   *
   * @param headers folders to search that nvcc's own shell would garble as flags
   */
  public Result run(List<String> words, Path folder, List<String> headers, Path scratch)
      throws IOException {
    Path log = scratch.resolve("log");
    ProcessBuilder builder =
        new ProcessBuilder(words)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().putAll(environment);
    builder.environment().put("TMPDIR", scratch.toString());
    if (!headers.isEmpty()) {
      builder
          .environment()
          .merge(
              "CPATH",
              String.join(File.pathSeparator, headers),
              (old, own) -> own + File.pathSeparator + old);
    }
    Process process = builder.start();
    try {
      process.getOutputStream().close();
      while (!process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        requireTime();
      }
      if (process.exitValue() != 0) {
        // Ctrl-C reaches nvcc too, which may die of it before we have heard of it.
        Thread.sleep(SIGNAL_MILLIS);
        requireUninterrupted();
      }
      String said = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
      return new Result(process.exitValue() == 0, said.replace(scratch + File.separator, ""));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new Cancellation.Requested();
    } finally {
      if (process.isAlive()) {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
      }
    }
  }

  private void requireUninterrupted() {
    if (clock.getAsBoolean()) {
      throw new StoppedException("interrupted while " + PHASE);
    }
  }

  private void requireTime() {
    requireUninterrupted();
    if (clock.nvccLimit().minusNanos(System.nanoTime() - start).isNegative()) {
      throw new StoppedException(
          "time ran out while "
              + PHASE
              + "; try a longer --timeout, after which the PTX is in the cache");
    }
  }

  /** The folder for what is cached in one layout. */
  public Path cacheFolder(String layout) {
    return variable("XDG_CACHE_HOME")
        .map(Path::of)
        .orElseGet(
            () -> Path.of(variable("HOME").orElse(System.getProperty("user.home")), ".cache"))
        .resolve("fenceline")
        .resolve(layout);
  }

  /** Stands for some text, and for the flags that nvcc takes from the environment. */
  public String key(List<String> parts) {
    String text =
        Stream.concat(
                Stream.of("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN")
                    .map(name -> variable(name).orElse("")),
                parts.stream())
            .collect(Collectors.joining("\0"));
    try {
      return HexFormat.of()
          .formatHex(
              MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8)),
              0,
              16);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  private Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
  }
}
