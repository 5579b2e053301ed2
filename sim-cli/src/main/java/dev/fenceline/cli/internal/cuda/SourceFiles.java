package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.SourceText;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Finds a module's sources where it says, or else beside the scenario's source. */
public final class SourceFiles implements SourceText {
  private record Found(String path, List<String> lines) {
    static final Found NOWHERE = new Found("", List.of());
  }

  private final Path source;
  private final Map<String, Found> files = new ConcurrentHashMap<>();

  public SourceFiles(Path source) {
    this.source = source;
  }

  @Override
  public String line(String path, int line) {
    List<String> lines = files.computeIfAbsent(path, this::read).lines();
    return line >= 1 && line <= lines.size() ? lines.get(line - 1).strip() : "";
  }

  @Override
  public String locate(String path) {
    return files.computeIfAbsent(path, this::read).path();
  }

  /** A place in a scenario; {@code part} tells it from others on its line, as a function would. */
  static Site site(Position position, String part, SourceText sources) {
    Path file = Path.of(position.file());
    String path = file.toAbsolutePath().toString();
    String text = sources.line(path, position.line());
    return new Site(
        List.of(
            new Site.Frame(
                FileNames.name(file), position.line(), part, text, sources.locate(path))),
        0);
  }

  private Found read(String path) {
    String name = path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
    try {
      return Stream.of(path, name)
          .map(source::resolveSibling)
          .filter(Files::isRegularFile)
          .findFirst()
          .map(
              file ->
                  new Found(
                      FileNames.canonical(file).toString(),
                      TextFiles.readSource(file).lines().toList()))
          .orElse(Found.NOWHERE);
    } catch (InvalidPathException | BadInputException unreadable) {
      return Found.NOWHERE;
    }
  }
}
