package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Finds the launches that {@code after} names, as the calls of a scenario are made in their order.
 */
final class LaunchNames {
  private final CudaPlan plan;
  private final int gpus;
  private final List<String> names = new ArrayList<>();

  /** By name and GPU, the position of the latest such call. */
  private final Map<String, Map<Integer, Integer>> latest = new HashMap<>();

  LaunchNames(CudaPlan plan, int gpus) {
    this.plan = plan;
    this.gpus = gpus;
    for (CudaPlan.Launch launch : plan.everyLaunch()) {
      launch.after().forEach(awaited -> requireEarlier(nameIn(awaited)));
      launch.name().ifPresent(this::declare);
    }
  }

  /** Hears that a launch is about to be made on its GPUs, in another repeat. */
  void begin(CudaPlan.Launch launch) {
    launch.name().ifPresent(name -> latest.put(name.text(), new TreeMap<>()));
  }

  void made(CudaPlan.Launch launch, int gpu, int position) {
    launch.name().map(this::callsOf).ifPresent(calls -> calls.put(gpu, position));
  }

  /** The positions of the calls that one GPU's call of a launch waits for. */
  List<Integer> after(CudaPlan.Launch launch, Bindings bindings) {
    return launch.after().stream()
        .flatMap(awaited -> positions(awaited, bindings).stream())
        .distinct()
        .toList();
  }

  private List<Integer> positions(Given awaited, Bindings bindings) {
    Given name = nameIn(awaited);
    Map<Integer, Integer> calls = callsOf(name);
    int rank = bindings.rank();
    int at = awaited.text().indexOf('@');
    Given which =
        new Given(at < 0 ? "rank" : awaited.text().substring(at + 1).strip(), awaited.blame());
    String word = which.among(List.of("each", "all", "next", "prev")).orElse("");
    if (word.equals("each") || word.equals("all") || (at < 0 && !calls.containsKey(rank))) {
      return List.copyOf(calls.values());
    }
    int gpu =
        switch (word) {
          case "next" -> (rank + 1) % gpus;
          case "prev" -> (rank + gpus - 1) % gpus;
          default -> (int) bindings.number(which, "the rank after @", 0, gpus - 1);
        };
    Integer position = calls.get(gpu);
    if (position == null) {
      throw awaited.mistake(
          "`%s` does not run on GPU %s; see its `ranks`".formatted(name.text(), gpu));
    }
    return List.of(position);
  }

  private Map<Integer, Integer> callsOf(Given name) {
    return latest.computeIfAbsent(name.oneOf("launch", names), unused -> new TreeMap<>());
  }

  private void declare(Given name) {
    if (!name.text().matches("[\\p{L}\\w.-]+")) {
      throw name.mistake("a launch's name has only letters, digits, `_`, `-` and `.`");
    } else if (name.among(names).isPresent()) {
      throw name.mistake(
          "two launches are named `%s`; give each its own name".formatted(name.text()));
    }
    names.add(name.text());
  }

  private void requireEarlier(Given name) {
    if (name.among(names).isPresent()) {
      return;
    }
    List<CudaPlan.Launch> all = plan.everyLaunch();
    if (name.among(
            all.stream()
                .map(CudaPlan.Launch::name)
                .flatMap(Optional::stream)
                .map(Given::text)
                .toList())
        .isPresent()) {
      throw name.mistake(
          "`%s` is not listed before this launch; `after` takes only earlier launches, so that the waits form no cycle"
              .formatted(name.text()));
    } else if (all.stream().anyMatch(launch -> launch.kernel().text().equals(name.text()))) {
      throw name.mistake(
          "no launch is named `%1$s`; add `name: %1$s` to the launch of that kernel"
              .formatted(name.text()));
    }
    name.oneOf("launch", names);
  }

  private static Given nameIn(Given awaited) {
    return new Given(awaited.text().replaceFirst("(?s)\\s*@.*", ""), awaited.blame());
  }
}
