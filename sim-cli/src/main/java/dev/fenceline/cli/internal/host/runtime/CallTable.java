package dev.fenceline.cli.internal.host.runtime;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The supported functions, by name. */
final class CallTable {
  private final Map<String, Consumer<HostCall>> functions = new HashMap<>();

  /** As {@code CUDART_VERSION}. */
  final int version;

  CallTable(int version) {
    this.version = version;
  }

  void add(String name, Consumer<HostCall> function) {
    functions.put(name, function);
  }

  /** For a function whose present parameters had a suffix to its name before CUDA 13. */
  void addRenamed(String name, String suffix, Consumer<HostCall> function) {
    add(version < 13_000 ? name + suffix : name, function);
  }

  /** For functions that change only speed. */
  void ignore(String... names) {
    Stream.of(names).forEach(name -> add(name, call -> {}));
  }

  Optional<Consumer<HostCall>> find(String name) {
    return Optional.ofNullable(functions.get(name));
  }
}
