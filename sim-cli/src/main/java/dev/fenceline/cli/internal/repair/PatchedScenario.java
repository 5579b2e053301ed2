package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.ScenarioReader;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.cli.internal.source.SourceFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Builds a scenario on copies of the files that a patch changes. The copies lie in the cache, under
 * a name that their contents decide, so that the compiler's output for them is found there again.
 */
public final class PatchedScenario {
  private static final Pattern INCLUDE_FLAG =
      Pattern.compile("(?<!\\S)(?:-I|--include-path[= ])\\s*(\\S+)");

  private final Sources sources;
  private final Map<Path, String> texts = new TreeMap<>();
  private final Path root;

  private PatchedScenario(Sources sources, Patch patch, Path cache) {
    this.sources = sources;
    patch.files().stream()
        .filter(file -> file.language() != SourceFile.Language.SCENARIO)
        .forEach(file -> texts.put(file.path(), patch.textWithOldNumbers(file)));
    root =
        cache.resolve(
            UUID.nameUUIDFromBytes(
                    (sources.scenario().source().file() + texts.toString())
                        .getBytes(StandardCharsets.UTF_8))
                .toString());
  }

  /** Empty if the patch is to files that the scenario is not built from, as with PTX from CUDA. */
  public static Optional<Scenario> of(Sources sources, Patch patch, Path cache) throws IOException {
    Scenario old = sources.scenario();
    return new PatchedScenario(sources, patch, cache)
        .source(patch)
        .map(
            source ->
                new Scenario(
                    old.name(),
                    source,
                    old.settings(),
                    old.assumptions(),
                    old.strict(),
                    Optional.empty(),
                    old.forSimulation(),
                    old.machine()));
  }

  private Optional<Source> source(Patch patch) throws IOException {
    Source source = sources.scenario().source();
    if (source instanceof Source.Java java && changesOnly(List.of(java.path()))) {
      return Optional.of(new Source.Java(java.given(), copy(java.path())));
    } else if (source instanceof Source.Cuda cuda
        && (!cuda.isPtx() || changesOnly(List.of(cuda.path())))) {
      CudaPlan plan = cuda.plan();
      CudaPlan launching = plan;
      for (SourceFile file : patch.files()) {
        if (file.language() == SourceFile.Language.SCENARIO
            && ScenarioReader.read(
                        file.path(), patch.text(file).replace("\r\n", "\n").replace("\uFEFF", ""))
                    .source()
                instanceof Source.Cuda edited) {
          launching = edited.plan();
        }
      }
      List<Path> include =
          includePath(
              List.of(cuda.path()),
              plan.include(),
              plan.folder(),
              plan.nvccFlags().stream().map(Given::text).toList());
      return Optional.of(
          new Source.Cuda(
              cuda.given(),
              texts.isEmpty() ? cuda.path() : copy(cuda.path()),
              new CudaPlan(
                  plan.folder(),
                  plan.settings(),
                  include,
                  plan.arch(),
                  plan.nvccFlags(),
                  plan.buffers(),
                  plan.globals(),
                  plan.setup(),
                  launching.launches())));
    } else if (source instanceof Source.Host host && !host.isBuilt()) {
      List<String> flags = new ArrayList<>();
      includePath(host.files(), List.of(), host.folder(), host.flags())
          .forEach(folder -> flags.add("-I" + FileNames.canonical(folder)));
      flags.addAll(host.flags());
      List<Path> files = new ArrayList<>();
      for (Path file : host.files()) {
        files.add(copy(file));
      }
      return Optional.of(
          new Source.Host(
              host.given(), files, host.arguments(), host.folder(), flags, host.compileCommands()));
    }
    return Optional.empty();
  }

  private boolean changesOnly(List<Path> files) {
    return files.stream().map(FileNames::canonical).toList().containsAll(texts.keySet());
  }

  /** A header is found beside the file that includes it, so if one changes, all are mirrored. */
  private List<Path> includePath(
      List<Path> compiled, List<Path> given, Path folder, List<String> flags) throws IOException {
    List<Path> folders = new ArrayList<>();
    compiled.forEach(file -> folders.add(file.toAbsolutePath().resolveSibling(".")));
    folders.addAll(given);
    if (texts.isEmpty()) {
      return given;
    } else if (changesOnly(compiled)) {
      return folders;
    }
    for (Path file : sources.preprocessed().files()) {
      copy(file);
    }
    INCLUDE_FLAG
        .matcher(String.join(" ", flags))
        .results()
        .forEach(found -> folders.add(folder.resolve(found.group(1))));
    return Stream.concat(
            folders.stream().map(FileNames::canonical).map(this::mirror), folders.stream())
        .toList();
  }

  private Path mirror(Path path) {
    Path absolute = path.toAbsolutePath();
    return root.resolve(Objects.requireNonNull(absolute.getRoot()).relativize(absolute));
  }

  private Path copy(Path file) throws IOException {
    Path real = FileNames.canonical(file);
    Path copy =
        mirror(
            FileNames.canonical(file.toAbsolutePath().resolveSibling("."))
                .resolve(FileNames.name(file)));
    Files.createDirectories(copy.resolveSibling("."));
    String text = texts.get(real);
    if (text != null) {
      OutputFiles.replace(copy, text);
    } else if (!Files.exists(copy)) {
      Files.createSymbolicLink(copy, real);
    }
    return copy;
  }
}
