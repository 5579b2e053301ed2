package dev.fenceline.cli.internal.scenario;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.verify.Assumptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Reads the assumptions that a scenario or {@code --assume} grants. */
public final class Grants {
  private Grants() {}

  /** Returns each as {@code name} or {@code name@file:line}, with the name in lower case. */
  public static List<String> read(List<Given> items) {
    List<String> grants = new ArrayList<>();
    for (SitedName entry : SitedName.readAll(items)) {
      String name = entry.name().text().toLowerCase(Locale.ROOT);
      List<String> forms =
          entry.lines().isEmpty()
              ? List.of(name)
              : entry.lines().stream().map(line -> name + "@" + line).toList();
      try {
        Assumptions.parse(forms);
      } catch (BadInputException e) {
        throw entry.name().mistake(requireNonNull(e.getMessage()));
      }
      grants.addAll(forms);
    }
    return List.copyOf(grants);
  }
}
