package dev.fenceline.cli.internal.host.build;

import dev.fenceline.cli.internal.cuda.Toolkit;
import dev.fenceline.cli.internal.io.FileNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs nvcc, and keeps what it built: in the cache if that can be written, or else in scratch. */
final class BuildFolders {
  private static final String LAYOUT = "programs-1";

  /** Of the builds that were not used for a day, this many stay. */
  private static final int KEPT = 50;

  interface Builder {
    void buildIn(Path folder) throws IOException;
  }

  final Toolkit toolkit;
  final Path scratch;
  private final Path nvcc;
  private final Path cache;
  private final String identity;

  BuildFolders(Toolkit toolkit, Path nvcc, Path scratch) throws IOException {
    this.toolkit = toolkit;
    this.nvcc = nvcc;
    this.scratch = scratch;
    cache = toolkit.cacheFolder(LAYOUT).toAbsolutePath();
    identity = nvcc + nvcc(scratch, List.of("--version")).said();
  }

  Toolkit.Result nvcc(Path folder, List<String> words) throws IOException {
    return toolkit.run(
        Stream.concat(Stream.of(nvcc.toString()), words.stream()).toList(),
        folder,
        List.of(),
        scratch);
  }

  /** As {@code CUDART_VERSION}, or 0 if nvcc does not say. */
  int version() {
    Matcher release = Pattern.compile("release (\\d+)\\.(\\d+)").matcher(identity);
    return release.find()
        ? 1000 * Integer.parseInt(release.group(1)) + 10 * Integer.parseInt(release.group(2))
        : 0;
  }

  /** The folder of the build that has these inputs. Others see it only when it is whole. */
  Path of(List<String> inputs, Builder builder) throws IOException {
    String key = toolkit.key(Stream.concat(Stream.of(identity), inputs.stream()).toList());
    Path cached = cache.resolve(key);
    if (Files.isDirectory(cached) && isOwn(cached)) {
      cached.toFile().setLastModified(System.currentTimeMillis());
      return cached;
    }
    Path built = uncached(key, builder);
    try {
      store(built, cached);
      prune();
      return cached;
    } catch (IOException readOnlyOrBuiltMeanwhile) {
      return built;
    }
  }

  Path uncached(String name, Builder builder) throws IOException {
    Path built = Files.createDirectory(scratch.resolve(name));
    builder.buildIn(built);
    return built;
  }

  /** What is there will be run, so it must not be another user's. */
  private boolean isOwn(Path folder) throws IOException {
    return Files.getOwner(folder).equals(Files.getOwner(scratch));
  }

  private void store(Path built, Path cached) throws IOException {
    Path draft = Files.createTempDirectory(Files.createDirectories(cache), ".draft");
    try (Stream<Path> files = Files.list(built)) {
      for (Path file : files.toList()) {
        Files.copy(file, draft.resolve(FileNames.name(file)));
      }
      Files.move(draft, cached, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      if (Files.exists(draft)) {
        Toolkit.delete(draft);
      }
    }
  }

  private void prune() throws IOException {
    long yesterday = System.currentTimeMillis() - Duration.ofDays(1).toMillis();
    Map<Path, Long> used = new HashMap<>();
    try (Stream<Path> builds = Files.list(cache)) {
      builds.forEach(build -> used.put(build, build.toFile().lastModified()));
    }
    used.values().removeIf(time -> time > yesterday);
    for (Path old :
        used.keySet().stream()
            .sorted(Comparator.comparing(used::get).reversed())
            .skip(KEPT)
            .toList()) {
      Toolkit.delete(old);
    }
  }
}
