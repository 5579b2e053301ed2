package dev.fenceline.cli.internal.baseline;

import dev.fenceline.check.FindingKind;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * One accepted finding.
 *
 * @param sites each a line and then its callers; they are kept in one order, with no repeats
 */
record Entry(FindingKind kind, List<List<Place>> sites, String reason) {
  Entry {
    Map<String, List<Place>> sorted = new TreeMap<>();
    sites.forEach(chain -> sorted.putIfAbsent(keyOf(chain), chain));
    sites = List.copyOf(sorted.values());
  }

  /** Equal for the same finding. */
  String key() {
    return sites.stream()
        .map(Entry::keyOf)
        .collect(Collectors.joining("\n\n", word() + "\n\n", ""));
  }

  Set<Path> files() {
    return sites.stream().flatMap(List::stream).map(Place::file).collect(Collectors.toSet());
  }

  String word() {
    return kind.name().toLowerCase(Locale.ROOT);
  }

  String describe() {
    return sites.stream()
        .map(chain -> chain.get(0).describe())
        .collect(Collectors.joining(" and ", word() + (sites.isEmpty() ? "" : " at "), ""));
  }

  Entry because(String why) {
    return new Entry(kind, sites, why);
  }

  static String keyOf(List<Place> chain) {
    return chain.stream().map(Place::key).collect(Collectors.joining("\n"));
  }
}
