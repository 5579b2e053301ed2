package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Cancellation;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compiles a unit to PTX, or takes that from the cache. */
final class Nvcc {
  /** The version of the cache's layout. */
  private static final String FORMAT = "ptx-1";

  private static final int MOST_ERROR_LINES = 40;
  private static final String INPUT = "fenceline.cu";
  private static final String OUTPUT = "output";
  private static final String PHASE = "compiling with nvcc";
  private static final long POLL_MILLIS = 20;
  private static final long SIGNAL_MILLIS = 200;

  /**
   * Some PTX.
   *
   * @param file where it can be looked at
   * @param key stands for all that went into it
   */
  record Output(String file, String text, String key) {}

  private final Map<String, String> environment;
  private final Source.Cuda source;
  private final List<String> command = new ArrayList<>();
  private final List<String> oddFolders = new ArrayList<>();

  private final InputClock clock;
  private String version = "";

  /** When the runs of nvcc for the unit in hand began. */
  private long start;

  private interface Job<T> {
    T in(Path scratch) throws IOException;
  }

  Nvcc(Map<String, String> environment, Source.Cuda source, InputClock clock) {
    this.clock = clock;
    this.environment = environment;
    this.source = source;
    CudaPlan plan = source.plan();
    List<String> flags = NvccFlags.of(plan);
    command.addAll(List.of(program().toString(), "-lineinfo"));
    Stream.concat(
            plan.include().stream(), Stream.of(source.path().toAbsolutePath().resolveSibling(".")))
        .map(folder -> FileNames.canonical(folder).toString())
        .forEach(
            folder -> {
              if (NvccFlags.PLAIN.matcher(folder.replace(File.separatorChar, '/')).matches()) {
                command.add("-I" + folder);
              } else {
                oddFolders.add(folder);
              }
            });
    command.addAll(flags);
  }

  Output compile(Unit unit) {
    return clock.compiling(PHASE, () -> inScratch(scratch -> compile(unit, scratch)));
  }

  String preprocess(String text) {
    return clock.compiling(PHASE, () -> inScratch(scratch -> preprocess(text, scratch)));
  }

  /** Whether a unit would compile to the output that has a key. */
  boolean hasKey(Unit unit, String key) {
    try {
      return clock.compiling(PHASE, () -> inScratch(scratch -> key(unit, scratch))).equals(key);
    } catch (BadInputException refused) {
      return false;
    }
  }

  private <T> T inScratch(Job<T> job) {
    start = System.nanoTime();
    try {
      Path scratch = Files.createTempDirectory("fenceline");
      try {
        return job.in(scratch);
      } finally {
        try (Stream<Path> files = Files.walk(scratch)) {
          files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
        }
      }
    } catch (IOException e) {
      throw new UnavailableException(
          "%s: cannot run `%s`: %s".formatted(source.path(), command.get(0), FileNames.reason(e)));
    }
  }

  private String preprocess(String text, Path scratch) throws IOException {
    Path input = Files.writeString(scratch.resolve(INPUT), text);
    Path output = scratch.resolve(OUTPUT);
    run(with("-E", input, output), scratch);
    return Files.readString(output, StandardCharsets.ISO_8859_1).replace(scratch.toString(), "");
  }

  /** The preprocessor's output holds every included file, so it is the key. */
  private String key(Unit unit, Path scratch) throws IOException {
    if (version.isEmpty()) {
      version = run(List.of(command.get(0), "--version"), scratch);
    }
    StringBuilder content = new StringBuilder(preprocess(unit.text(), scratch));
    for (String file : NvccFlags.optionsFiles(source.plan())) {
      content.append(TextFiles.readSource(source.plan().folder().resolve(file)));
    }
    List<String> key =
        List.of(
            version,
            command.toString(),
            variable("NVCC_PREPEND_FLAGS").orElse(""),
            variable("NVCC_APPEND_FLAGS").orElse(""),
            content.toString());
    return digest(String.join("\0", key));
  }

  private Output compile(Unit unit, Path scratch) throws IOException {
    String key = key(unit, scratch);
    Path input = scratch.resolve(INPUT);
    Path output = scratch.resolve(OUTPUT);
    Path cached = cacheFolder().resolve(key + ".ptx");
    if (Files.isReadable(cached)) {
      return new Output(cached.toString(), TextFiles.readSource(cached), key);
    }
    List<String> words = new ArrayList<>(with("-ptx", input, output));
    if (!unit.probe().isEmpty()) {
      words.add("-G");
    }
    run(words, scratch);
    String text = TextFiles.readSource(output);
    try {
      Files.createDirectories(cacheFolder());
      OutputFiles.replace(cached, text);
      return new Output(cached.toString(), text, key);
    } catch (IOException | BadInputException readOnly) {
      return new Output(source.path() + " as PTX", text, key);
    }
  }

  private List<String> with(String phase, Path input, Path output) {
    return Stream.concat(
            command.stream(), Stream.of(phase, input.toString(), "-o", output.toString()))
        .toList();
  }

  private String run(List<String> words, Path scratch) throws IOException {
    Path log = scratch.resolve("log");
    ProcessBuilder builder =
        new ProcessBuilder(words)
            .directory(source.plan().folder().toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().putAll(environment);
    builder.environment().put("TMPDIR", scratch.toString());
    if (!oddFolders.isEmpty()) {
      builder
          .environment()
          .merge(
              "CPATH",
              String.join(File.pathSeparator, oddFolders),
              (old, own) -> own + File.pathSeparator + old);
    }
    Process process = builder.start();
    try {
      process.getOutputStream().close();
      while (!process.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        requireTime();
      }
      int status = process.exitValue();
      String said =
          new String(Files.readAllBytes(log), StandardCharsets.UTF_8)
              .replace(scratch + File.separator, "");
      if (status != 0) {
        // Ctrl-C reaches nvcc too, which may die of it before we have heard of it.
        Thread.sleep(SIGNAL_MILLIS);
        requireUninterrupted();
        throw source
            .given()
            .mistake(
                "nvcc could not compile `%s`:\n%s"
                    .formatted(
                        source.given().text(),
                        said.lines()
                            .filter(line -> !line.isBlank())
                            .limit(MOST_ERROR_LINES)
                            .collect(Collectors.joining("\n"))));
      }
      return said;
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

  private Path program() {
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
        .map(Path::toAbsolutePath)
        .orElseThrow(
            () ->
                new UnavailableException(
                    source.path()
                        + ": nvcc was not found. Install the CUDA Toolkit, which needs no GPU, and put its `bin` folder on PATH or set CUDA_HOME; or run `nvcc -ptx -lineinfo -arch="
                        + source.plan().arch()
                        + "` elsewhere and give the .ptx file as `source`"));
  }

  private Path cacheFolder() {
    return variable("XDG_CACHE_HOME")
        .map(Path::of)
        .orElseGet(
            () -> Path.of(variable("HOME").orElse(System.getProperty("user.home")), ".cache"))
        .resolve("fenceline")
        .resolve(FORMAT);
  }

  private Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
  }

  private static String digest(String text) {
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
}
