package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.ptx.internal.module.Origin;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Which files a compilation read, and which of their lines it kept. */
final class Preprocessed {
  private static final Pattern MARKER =
      Pattern.compile("#(?:line)? (\\d+) \"((?:[^\"\\\\]++|\\\\.)*+)\"(.*)");

  private final Map<String, BitSet> lines = new LinkedHashMap<>();
  private final Set<String> system = new HashSet<>();

  /**
   * @param output the preprocessor's, with a character for each byte
   */
  Preprocessed(String output) {
    BitSet kept = new BitSet();
    int number = 1;
    for (String line : (Iterable<String>) output.lines()::iterator) {
      Matcher marker = line.startsWith("#") ? MARKER.matcher(line) : null;
      if (marker != null && marker.matches()) {
        String name = marker.group(2).replaceAll("\\\\(.)", "$1");
        kept = lines.computeIfAbsent(name, unused -> new BitSet());
        number = Integer.parseInt(marker.group(1));
        if (marker.group(3).matches(" 1 3.*")) {
          system.add(name);
        }
      } else {
        kept.set(number, kept.get(number++) || !line.isBlank());
      }
    }
  }

  /** The user's files, as the preprocessor spelt them. */
  List<Path> files() {
    return lines.keySet().stream()
        .filter(name -> !system.contains(name) && !new Origin(name, 1, "", null).isInToolkit())
        .map(Preprocessed::path)
        .filter(Files::isRegularFile)
        .toList();
  }

  BitSet linesOf(Path file) {
    BitSet all = new BitSet();
    lines.forEach(
        (name, kept) -> {
          if (FileNames.canonical(path(name)).equals(FileNames.canonical(file))) {
            all.or(kept);
          }
        });
    return all;
  }

  private static Path path(String name) {
    return Path.of(
        new String(name.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8)
            .replaceAll("[<>\0]", "_"));
  }
}
