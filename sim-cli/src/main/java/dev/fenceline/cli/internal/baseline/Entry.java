package dev.fenceline.cli.internal.baseline;

import dev.fenceline.check.FindingKind;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * One accepted finding.
 *
 * @param sites each a line and then its callers; they are kept in one order, with no repeats
 */
record Entry(FindingKind kind, List<List<Place>> sites, String reason) {
  Entry {
    // Lines that are alike in two files are two sites.
    Set<List<Place>> sorted =
        new TreeSet<>(
            Comparator.comparing(Entry::keyOf)
                .thenComparing(chain -> chain.stream().map(Place::file).toList().toString()));
    sorted.addAll(sites);
    sites = List.copyOf(sorted);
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
        .collect(
            Collectors.joining(
                " and ",
                word() + (sites.isEmpty() ? "" : " at "),
                reason.isBlank() ? "" : " (" + reason + ")"));
  }

  Entry because(String why) {
    return new Entry(kind, sites, why);
  }

  static String keyOf(List<Place> chain) {
    return chain.stream().map(Place::key).collect(Collectors.joining("\n"));
  }
}
