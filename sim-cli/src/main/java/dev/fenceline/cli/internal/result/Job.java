package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.scenario.Setting;
import java.util.List;
import java.util.Optional;

/**
 * What gives one outcome: an input at one size of a sweep.
 *
 * @param swept the values that the sweep gives it
 * @param runs which of its simulated runs to make, where shards share them
 */
public record Job(Input input, List<Setting> swept, Optional<Runs> runs) {
  /** So many runs, after skipping some. */
  public record Runs(int skipped, int count) {}

  public static Job of(Input input) {
    return new Job(input, List.of(), Optional.empty());
  }

  /** The options that give its size. */
  public List<String> size() {
    return swept.stream()
        .flatMap(one -> List.of("--set", one.key().text() + "=" + one.value().text()).stream())
        .toList();
  }

  /** Tells it from the call's other jobs, as in {@code ring.yaml --set gpus=4}. */
  public String label() {
    return input.file()
        + (swept.isEmpty() ? "" : " " + String.join(" ", size()))
        + runs.map(own -> " (runs %s to %s)".formatted(own.skipped + 1, own.skipped + own.count))
            .orElse("");
  }
}
