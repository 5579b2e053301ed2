package dev.fenceline.cli.internal.scenario;

import dev.fenceline.internal.program.Program;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The numbers that shape a run. Each has a default. */
public enum Size {
  NODES,
  GPUS,
  BLOCKS,
  THREADS,
  REPEAT,
  SMS,
  BLOCKS_PER_SM;

  public String key() {
    return this == BLOCKS_PER_SM ? "blocksPerSm" : name().toLowerCase(Locale.ROOT);
  }

  public static List<String> keys() {
    return Stream.of(values()).map(Size::key).toList();
  }

  static Optional<Size> named(String key) {
    return Stream.of(values()).filter(size -> size.key().equalsIgnoreCase(key)).findFirst();
  }

  public int read(Given value) {
    return value.count(key(), Program.MAX_BLOCKS);
  }
}
