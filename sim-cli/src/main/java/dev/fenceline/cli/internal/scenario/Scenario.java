package dev.fenceline.cli.internal.scenario;

import dev.fenceline.internal.verify.Costs;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What to run. A bare litmus test or kernel name is a scenario that gives nothing else.
 *
 * @param name replaces the program's own
 * @param settings sizes and params, no two with one key
 * @param forSimulation whether it is marked {@code command: simulate}
 */
public record Scenario(
    Optional<String> name,
    Source source,
    List<Setting> settings,
    List<String> assumptions,
    boolean strict,
    Optional<Expectation> expectation,
    boolean forSimulation,
    Optional<Target> machine) {
  public static Scenario of(Source source) {
    return new Scenario(
        Optional.empty(),
        source,
        List.of(),
        List.of(),
        false,
        Optional.empty(),
        false,
        Optional.empty());
  }

  /** Applies {@code --set} and {@code --assume}. Either voids the expectation. */
  public Scenario with(List<Setting> overrides, List<String> granted) {
    if (overrides.isEmpty() && granted.isEmpty()) {
      return this;
    }
    Stream<Setting> kept =
        settings.stream().filter(setting -> overrides.stream().noneMatch(setting::hasKeyOf));
    return new Scenario(
        name,
        source,
        Stream.concat(kept, overrides.stream()).toList(),
        Stream.concat(assumptions.stream(), granted.stream()).distinct().toList(),
        strict,
        Optional.empty(),
        forSimulation,
        machine);
  }

  /** Applies {@code --machine}, which voids the expectation too. */
  public Scenario on(Optional<Target> other) {
    return other.isEmpty()
        ? this
        : new Scenario(
            name, source, settings, assumptions, strict, Optional.empty(), forSimulation, other);
  }

  public Scenario withoutExpectation() {
    return new Scenario(
        name, source, settings, assumptions, strict, Optional.empty(), forSimulation, machine);
  }

  public Costs costs() {
    return machine.map(Target::costs).orElse(Costs.DEFAULT);
  }
}
