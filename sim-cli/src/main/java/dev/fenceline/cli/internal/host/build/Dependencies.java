package dev.fenceline.cli.internal.host.build;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** Reads the rule for make that {@code nvcc -M} writes. */
final class Dependencies {
  private static final Pattern WORD = Pattern.compile("(?:\\\\[ #]|[^\\s\\\\])++");

  private Dependencies() {}

  static List<Path> in(String rule) {
    return WORD.matcher(rule.substring(rule.indexOf(" :") + 2))
        .results()
        .map(word -> Path.of(word.group().replaceAll("\\\\(.)", "$1")))
        .toList();
  }
}
