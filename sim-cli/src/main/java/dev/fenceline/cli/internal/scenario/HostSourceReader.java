package dev.fenceline.cli.internal.scenario;

import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads the keys of a scenario that names a whole program. */
final class HostSourceReader {
  static final List<String> KEYS = List.of("args", "compileCommands");
  private static final List<String> OF_KERNELS =
      List.of("kernel", "source", "buffers", "setup", "launches", "globals");

  private HostSourceReader() {}

  static Source.Host read(Path scenario, Given key, Fields fields) {
    for (Given other : fields.keys()) {
      if (other.among(OF_KERNELS).isPresent()) {
        throw other.mistake(
            "`%s` does not go with `program`, whose own code allocates and launches"
                .formatted(other.text()));
      }
    }
    List<Given> names = fields.list("program");
    if (names.isEmpty()) {
      throw key.mistake("`program` is empty; name its sources, or a built binary");
    }
    List<Path> files = names.stream().map(name -> existing(scenario, name)).toList();
    if (files.size() > 1 && !files.stream().allMatch(Source.Host::isPart)) {
      throw key.mistake("`program` takes .cu, .cpp and .c files, or one built binary");
    }
    Path folder = scenario.toAbsolutePath().resolveSibling(".").normalize();
    List<String> flags = new ArrayList<>();
    fields.list("include").forEach(name -> flags.add("-I" + CudaPlanReader.folder(folder, name)));
    fields.value("arch").ifPresent(arch -> flags.add("-arch=" + CudaPlanReader.arch(arch)));
    fields
        .list("nvccFlags")
        .forEach(words -> flags.addAll(List.of(words.text().split("\\s+", -1))));
    return new Source.Host(
        names.get(0),
        files,
        fields.list("args").stream().map(Given::text).toList(),
        folder,
        flags,
        fields.value("compileCommands").map(name -> existing(scenario, name)));
  }

  private static Path existing(Path scenario, Given name) {
    try {
      Path path = scenario.resolveSibling(name.text());
      if (Files.isRegularFile(path)) {
        return path;
      }
      throw name.mistake("no such file `%s`; it is relative to the scenario".formatted(path));
    } catch (InvalidPathException e) {
      throw name.mistake("this is not a path: " + e.getReason());
    }
  }
}
