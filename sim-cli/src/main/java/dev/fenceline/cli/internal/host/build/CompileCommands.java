package dev.fenceline.cli.internal.host.build;

import dev.fenceline.cli.internal.document.JsonDocument;
import dev.fenceline.cli.internal.document.Node;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.internal.BadInputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A {@code compile_commands.json}, as CMake and Bear write it. */
final class CompileCommands {
  private static final Pattern WORD =
      Pattern.compile("(?:[^\\s'\"\\\\]++|\\\\.|'[^']*+'|\"(?:[^\"\\\\]++|\\\\.)*+\")++");
  private static final Pattern QUOTED =
      Pattern.compile("\\\\(.)|'([^']*+)'|\"((?:[^\"\\\\]++|\\\\.)*+)\"");

  /**
   * Each of these takes the next word. They say where output goes, or what language the file is.
   */
  private static final Set<String> DROPPED_PAIRS = Set.of("-o", "-MF", "-MT", "-MQ", "-x");

  private static final Set<String> DROPPED = Set.of("-c", "-MD", "-MMD", "-MP");

  /** Of another compiler's flags, those that say what the code means. */
  private static final Pattern SHARED =
      Pattern.compile("-[DUI].+|-O[0-3]|-std=(c|gnu)\\+\\+\\d+|-isystem.+");

  private static final Set<String> SHARED_PAIRS = Set.of("-D", "-U", "-I", "-isystem", "-include");

  /** How one source is compiled: in which folder, and with what flags for nvcc. */
  record Entry(Path folder, List<String> flags, boolean isCuda) {}

  private final Path file;
  private final List<Node> entries;

  CompileCommands(Path given) {
    file = Files.isDirectory(given) ? given.resolve("compile_commands.json") : given;
    Node root = JsonDocument.parse(file.toString(), TextFiles.read(file));
    if (!(root instanceof Node.Sequence list)) {
      throw root.position().mistake("a compile_commands.json is a list of commands");
    }
    entries = list.items();
  }

  Entry of(Path source) {
    for (Node entry : entries) {
      Path folder = file.toAbsolutePath().resolveSibling(text(entry, "directory"));
      String named = text(entry, "file");
      Path listed = FileNames.canonical(folder.resolve(named));
      // A copy with a fix to try has its original's whole path, below a folder of its own.
      if (FileNames.canonical(source)
          .endsWith(listed.subpath(0, Math.max(1, listed.getNameCount())))) {
        List<String> words =
            field(entry, "arguments").orElse(null) instanceof Node.Sequence list
                ? list.items().stream().map(CompileCommands::text).toList()
                : split(text(entry, "command"));
        return entry(folder, words, listed);
      }
    }
    throw new BadInputException("%s: it has no command for %s".formatted(file, source));
  }

  private static Entry entry(Path folder, List<String> words, Path source) {
    int nvcc =
        IntStream.range(0, Math.min(2, words.size()))
            .filter(at -> words.get(at).matches("(.*/)?nvcc"))
            .findFirst()
            .orElse(-1);
    List<String> flags = new ArrayList<>();
    for (Iterator<String> rest = words.stream().skip(Math.max(0, nvcc) + 1L).iterator();
        rest.hasNext(); ) {
      String word = rest.next();
      if (DROPPED_PAIRS.contains(word) && rest.hasNext()) {
        rest.next();
      } else if (SHARED_PAIRS.contains(word) && rest.hasNext()) {
        flags.addAll(List.of(word, rest.next()));
      } else if (nvcc < 0 && SHARED.matcher(word).matches()) {
        flags.add(word.replace("=gnu++", "=c++").replaceFirst("^-isystem", "-I"));
      } else if (nvcc >= 0 && !DROPPED.contains(word) && !word.endsWith(FileNames.name(source))) {
        flags.add(word);
      }
    }
    return new Entry(folder, flags, Collections.indexOfSubList(words, List.of("-x", "cu")) >= 0);
  }

  /** As a shell would, with nothing expanded. */
  static List<String> split(String command) {
    return WORD.matcher(command)
        .results()
        .map(
            word ->
                QUOTED
                    .matcher(word.group())
                    .replaceAll(part -> Matcher.quoteReplacement(unquoted(part))))
        .toList();
  }

  private static String unquoted(MatchResult part) {
    return part.group(3) != null
        ? part.group(3).replaceAll("\\\\([\"\\\\$`])", "$1")
        : part.group(part.group(1) != null ? 1 : 2);
  }

  private static Optional<Node> field(Node entry, String key) {
    return entry instanceof Node.Mapping mapping
        ? mapping.entries().stream()
            .filter(one -> one.key().text().equals(key))
            .map(Node.Entry::value)
            .findFirst()
        : Optional.empty();
  }

  private static String text(Node entry, String key) {
    return text(
        field(entry, key)
            .orElseThrow(
                () -> entry.position().mistake("this command has no `%s`".formatted(key))));
  }

  private static String text(Node node) {
    if (node instanceof Node.Scalar scalar && !scalar.text().contains("\0")) {
      return scalar.text();
    }
    throw node.position().mistake("expected text here");
  }
}
