package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.cli.internal.scenario.Size;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Program;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * A CUDA scenario's sizes and params, with {@code --set} applied.
 *
 * @param overridden the keys of the sizes that {@code --set} gave
 * @param limits the most {@code blocks} and {@code threads} that a launch's own size may be
 */
record Sizes(
    Machine machine,
    int repeat,
    Bindings bindings,
    Set<String> overridden,
    Map<String, Integer> limits) {
  private static final int USUAL_GPUS = 2;

  private static final List<String> GRID = List.of(Size.BLOCKS.key(), Size.THREADS.key());

  /**
   * @param resized replaces the sizes that the scenario and its machine give
   */
  static Sizes of(Scenario scenario, CudaPlan plan, Map<String, Integer> resized) {
    Map<String, Given> params = new TreeMap<>();
    scenario.settings().stream()
        .filter(setting -> setting.size().isEmpty())
        .forEach(param -> params.put(macroName(param, plan), param.value()));
    Bindings bindings = new Bindings(Map.of(), params);
    Map<String, Integer> shape = new HashMap<>();
    Set<String> overridden = new HashSet<>();
    for (Size size : Size.values()) {
      for (Setting setting : scenario.settings()) {
        if (setting.size().equals(Optional.of(size))) {
          Integer other = resized.get(size.key());
          int value =
              other != null
                  ? other
                  : (int) bindings.number(setting.value(), size.key(), 1, Program.MAX_BLOCKS);
          shape.put(size.key(), value);
          bindings = bindings.with(size.key(), value);
          if (!plan.settings().contains(setting)) {
            overridden.add(size.key());
          }
        }
      }
    }
    if (resized.values().stream().anyMatch(value -> value < 1)) {
      throw scenario.source().given().mistake("every size must be at least 1");
    }
    shape.putAll(resized);
    int usualPerSm = shape.containsKey(Size.SMS.key()) ? 1 : Machine.BY_OCCUPANCY;
    scenario.machine().ifPresent(machine -> machine.complete(shape));
    int nodes = shape.getOrDefault(Size.NODES.key(), 1);
    int gpus = shape.getOrDefault(Size.GPUS.key(), Math.max(nodes, USUAL_GPUS));
    if (gpus % nodes != 0 || gpus > Program.MAX_BLOCKS) {
      throw scenario
          .source()
          .given()
          .mistake(
              "`gpus` (%s) is the total, so it must be a multiple of `nodes` (%s), and at most 1,048,576"
                  .formatted(gpus, nodes));
    }
    int repeat = shape.getOrDefault(Size.REPEAT.key(), 1);
    Machine machine =
        new Machine(
            nodes,
            gpus,
            shape.getOrDefault(Size.SMS.key(), Occupancy.SMS),
            shape.getOrDefault(Size.BLOCKS_PER_SM.key(), usualPerSm));
    return new Sizes(
        machine,
        repeat,
        bindings.with("gpus", gpus).with("nodes", nodes).with("repeat", repeat),
        overridden,
        Map.of());
  }

  /** Keeps each launch within the {@code blocks} and {@code threads} that were changed. */
  Sizes changedFrom(Map<String, Integer> before, Map<String, Integer> after) {
    Map<String, Integer> changed = new HashMap<>(after);
    changed.keySet().retainAll(GRID);
    changed.entrySet().removeAll(before.entrySet());
    return new Sizes(machine, repeat, bindings, overridden, changed);
  }

  /**
   * By their keys; {@code blocks}, {@code threads} and {@code blocksPerSm} only if they are set.
   */
  Map<String, Integer> inForce() {
    Map<String, Integer> sizes = new LinkedHashMap<>();
    for (String key : Size.keys()) {
      Optional.ofNullable(bindings.numbers().get(key))
          .ifPresent(value -> sizes.put(key, value.intValue()));
    }
    sizes.put(Size.SMS.key(), machine.sms());
    return sizes;
  }

  /** {@code --set} takes a key in any letter case, and the compiler does not. */
  private static String macroName(Setting param, CudaPlan plan) {
    String name =
        plan.settings().stream().filter(param::hasKeyOf).findFirst().orElse(param).key().text();
    if (!name.matches("[A-Za-z_]\\w*")) {
      throw param
          .key()
          .mistake("`%s` cannot name a macro; use letters, digits and `_`".formatted(name));
    }
    return name;
  }
}
