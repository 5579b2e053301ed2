package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Compiles a unit to PTX, or takes that from the cache. */
final class Nvcc {
  /** The version of the cache's layout. */
  private static final String FORMAT = "ptx-1";

  private static final String INPUT = "fenceline.cu";
  private static final String OUTPUT = "output";

  /**
   * Some PTX.
   *
   * @param file where it can be looked at
   * @param key stands for all that went into it
   */
  record Output(String file, String text, String key) {}

  private final Toolkit toolkit;
  private final Source.Cuda source;
  private final List<String> command = new ArrayList<>();
  private final List<String> oddFolders = new ArrayList<>();

  private final InputClock clock;
  private String version = "";

  Nvcc(Map<String, String> environment, Source.Cuda source, InputClock clock) {
    this.clock = clock;
    toolkit = new Toolkit(environment, clock);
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
    return clock.compiling(Toolkit.PHASE, () -> inScratch(scratch -> compile(unit, scratch)));
  }

  String preprocess(String text) {
    return clock.compiling(Toolkit.PHASE, () -> inScratch(scratch -> preprocess(text, scratch)));
  }

  /** Whether a unit would compile to the output that has a key. */
  boolean hasKey(Unit unit, String key) {
    try {
      return clock
          .compiling(Toolkit.PHASE, () -> inScratch(scratch -> key(unit, scratch)))
          .equals(key);
    } catch (BadInputException refused) {
      return false;
    }
  }

  private <T> T inScratch(Toolkit.Job<T> job) {
    toolkit.beginSource();
    try {
      return Toolkit.inScratch(job);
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
    return toolkit.key(List.of(version, command.toString(), content.toString()));
  }

  private Output compile(Unit unit, Path scratch) throws IOException {
    String key = key(unit, scratch);
    Path input = scratch.resolve(INPUT);
    Path output = scratch.resolve(OUTPUT);
    Path cached = toolkit.cacheFolder(FORMAT).resolve(key + ".ptx");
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
      Files.createDirectories(toolkit.cacheFolder(FORMAT));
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
    Toolkit.Result result = toolkit.run(words, source.plan().folder(), oddFolders, scratch);
    if (!result.succeeded()) {
      throw source
          .given()
          .mistake(
              "nvcc could not compile `%s`:\n%s".formatted(source.given().text(), result.errors()));
    }
    return result.said();
  }

  private Path program() {
    return toolkit
        .nvcc()
        .orElseThrow(
            () ->
                new UnavailableException(
                    Toolkit.missing(source.path())
                        + "; or run `nvcc -ptx -lineinfo -arch="
                        + source.plan().arch()
                        + "` elsewhere and give the .ptx file as `source`"));
  }
}
