package dev.fenceline.cli.internal.scenario;

import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.Figure;
import dev.fenceline.internal.verify.Preset;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The machine that a scenario or {@code --machine} names. */
public record Target(Costs costs) {
  static final String PRESET = "preset";
  static final List<String> PRESETS = Stream.of(Preset.values()).map(Preset::toString).toList();
  static final List<String> KEYS =
      Stream.concat(Stream.of(PRESET), Stream.of(Figure.values()).map(Figure::key)).toList();

  public static Target named(Given name) {
    return new Target(new Costs(preset(name), Map.of()));
  }

  /** Reads a mapping of a preset and the figures to change in it. */
  static Target adjusted(Given key, List<Setting> entries) {
    Preset preset = null;
    Map<Figure, Long> figures = new EnumMap<>(Figure.class);
    for (Setting entry : entries) {
      if (entry.size().isPresent()) {
        throw entry
            .key()
            .mistake(
                "`%s` is not a key of `machine`; move it to the top level"
                    .formatted(entry.key().text()));
      }
      String name = entry.key().oneOf("key of `machine`", KEYS);
      if (name.equals(PRESET)) {
        preset = preset(entry.value());
      } else {
        figures.put(
            Stream.of(Figure.values())
                .filter(figure -> figure.key().equals(name))
                .findFirst()
                .orElseThrow(),
            (long) entry.value().count(name, Figure.MAX));
      }
    }
    if (preset == null) {
      throw key.mistake(
          "`machine` needs a `preset` to adjust; use one of " + String.join(", ", PRESETS));
    }
    return new Target(new Costs(preset, figures));
  }

  private static Preset preset(Given name) {
    String chosen = name.oneOf("machine", PRESETS);
    return Stream.of(Preset.values())
        .filter(preset -> preset.toString().equals(chosen))
        .findFirst()
        .orElseThrow();
  }

  /** Adds the machine's own sizes where a shape has none. */
  public void complete(Map<String, Integer> shape) {
    Preset preset = costs.preset();
    Integer gpus = shape.get(Size.GPUS.key());
    int nodes =
        shape.computeIfAbsent(
            Size.NODES.key(),
            unused -> gpus == null ? preset.nodes() : 1 + (gpus - 1) / preset.gpusPerNode());
    shape.putIfAbsent(Size.GPUS.key(), nodes * preset.gpusPerNode());
    shape.putIfAbsent(Size.SMS.key(), preset.sms());
  }
}
