package dev.fenceline.cli.internal.baseline;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.Origin;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Names the lines of findings as a baseline does. */
public final class Places {
  /** A string, which is kept, or a comment. */
  private static final Pattern COMMENT =
      Pattern.compile("(\"(?:[^\"\\\\]++|\\\\.)*+\"|'(?:[^'\\\\]|\\\\.)')|//.*|/\\*.*?(?:\\*/|$)");

  /** The same in Python and in scenarios, where {@code //} divides. */
  private static final Pattern HASH_COMMENT =
      Pattern.compile("(\"(?:[^\"\\\\]++|\\\\.)*+\"|'[^']*+')|#.*");

  private final Map<String, List<String>> files = new ConcurrentHashMap<>();
  private final Map<Site.Frame, Place> places = new ConcurrentHashMap<>();

  /** What stays the same for some sites while their lines move. */
  public String keyOf(Collection<Site> sites) {
    return sites.stream()
        .map(this::chainOf)
        .map(Entry::keyOf)
        .distinct()
        .sorted()
        .collect(Collectors.joining("\n\n"));
  }

  Entry entryFor(FindingKind kind, Collection<Site> sites) {
    return new Entry(kind, sites.stream().map(this::chainOf).toList(), "");
  }

  /** The lines of a toolkit or a library change with its version, so the user's own name a site. */
  private List<Place> chainOf(Site site) {
    List<Site.Frame> own =
        site.frames().stream()
            .filter(frame -> !frame.path().isEmpty())
            .filter(frame -> !new Origin(frame.path(), 0, "", null).isInToolkit())
            .toList();
    return (own.isEmpty() ? site.frames() : own)
        .stream().map(frame -> places.computeIfAbsent(frame, this::placeOf)).toList();
  }

  private Place placeOf(Site.Frame frame) {
    String text = withoutComments(frame.text(), frame.file());
    List<String> lines =
        !Files.isRegularFile(Path.of(frame.path()))
            ? List.of()
            : files.computeIfAbsent(frame.path(), Places::read);
    int index = frame.line() - 1;
    if (index < 0 || index >= lines.size() || !lines.get(index).equals(Place.withoutBlanks(text))) {
      return new Place(Path.of(frame.file()), frame.function(), text, 1, Math.max(1, frame.line()));
    }
    // A function's lines come after the first mention of its name, and need no parser to find.
    int start = 0;
    while (start < lines.size() && !lines.get(start).contains(frame.function() + "(")) {
      start++;
    }
    boolean isAfter = start <= index && !frame.function().isEmpty();
    int occurrence =
        (int)
            lines.subList(isAfter ? start : 0, index + 1).stream()
                .filter(lines.get(index)::equals)
                .count();
    // Counted from two starts, two lines must not get one number.
    boolean isBefore = !isAfter && start < lines.size() && !frame.function().isEmpty();
    return new Place(
        FileNames.canonical(Path.of(frame.path())),
        frame.function(),
        text,
        isBefore ? -occurrence : occurrence,
        0);
  }

  private static List<String> read(String path) {
    try {
      return TextFiles.readSource(Path.of(path))
          .lines()
          .map(line -> Place.withoutBlanks(withoutComments(line.strip(), path)))
          .toList();
    } catch (BadInputException unreadable) {
      return List.of();
    }
  }

  private static String withoutComments(String line, String file) {
    return (Stream.of(".py", ".yaml", ".yml").anyMatch(file::endsWith) ? HASH_COMMENT : COMMENT)
        .matcher(line)
        .replaceAll(found -> found.group(1) == null ? " " : Matcher.quoteReplacement(found.group()))
        .strip();
  }
}
