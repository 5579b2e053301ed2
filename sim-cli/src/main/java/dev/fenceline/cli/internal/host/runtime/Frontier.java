package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Task.Ticket;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Some tasks, which stand for themselves and for all that ends before they start. */
record Frontier(List<Ticket> tasks) {
  static final Frontier NONE = new Frontier(List.of());

  static Frontier of(Ticket task) {
    return new Frontier(List.of(task));
  }

  Frontier and(Frontier other) {
    return other.tasks.isEmpty()
        ? this
        : new Frontier(
            Stream.concat(tasks.stream(), other.tasks.stream())
                .distinct()
                .sorted(Comparator.comparingLong(Ticket::number))
                .toList());
  }

  Frontier without(Frontier other) {
    Set<Ticket> dropped = new HashSet<>(other.tasks);
    return new Frontier(tasks.stream().filter(task -> !dropped.contains(task)).toList());
  }
}
