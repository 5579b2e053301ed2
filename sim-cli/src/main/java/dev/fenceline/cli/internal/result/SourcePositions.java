package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Site;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Where an editor finds a site. */
final class SourcePositions {
  private final Map<String, List<String>> files = new HashMap<>();

  /** From the current folder; only the file's name if the source is not at hand. */
  static String path(Site site) {
    Site.Frame frame = site.own();
    return frame.path().isEmpty() ? frame.file() : FileNames.fromHere(Path.of(frame.path()));
  }

  /** The column is that of the line's first character that is no blank. */
  Position of(Site site) {
    List<String> lines = files.computeIfAbsent(site.own().path(), SourcePositions::read);
    int line = Math.max(1, site.line());
    String text = line <= lines.size() ? lines.get(line - 1) : "";
    return new Position(path(site), line, text.length() - text.stripLeading().length() + 1);
  }

  private static List<String> read(String path) {
    try {
      return !Files.isRegularFile(Path.of(path))
          ? List.of()
          : TextFiles.readSource(Path.of(path)).lines().toList();
    } catch (BadInputException unreadable) {
      return List.of();
    }
  }
}
