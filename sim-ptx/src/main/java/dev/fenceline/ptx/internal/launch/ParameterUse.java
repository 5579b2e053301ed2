package dev.fenceline.ptx.internal.launch;

import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** How a kernel reads one of its parameters. */
final class ParameterUse {
  private final NavigableMap<Integer, Type> loads = new TreeMap<>();

  /** The names that hold an address in the parameter, with its offset. */
  private final Map<String, Long> bases = new HashMap<>();

  /** How many instructions have each name as their first operand. */
  private final Map<String, Long> writes = new HashMap<>();

  private boolean escapes;

  ParameterUse(Routine kernel, Declaration parameter) {
    bases.put(parameter.name(), 0L);
    kernel
        .body()
        .operations()
        .forEach(
            operation -> {
              if (!operation.arguments().isEmpty()
                  && operation.arguments().get(0) instanceof Argument.Name target) {
                writes.merge(target.text(), 1L, Long::sum);
              }
            });
    kernel.body().operations().forEach(this::note);
  }

  /** By offset, the types in which the kernel loads its parts. */
  NavigableMap<Integer, Type> loads() {
    return loads;
  }

  /** Whether the kernel computes with its address, and so may read any part. */
  boolean escapes() {
    return escapes;
  }

  boolean mayRead(int start, int end) {
    return escapes
        || loads.headMap(end).entrySet().stream()
            .anyMatch(load -> load.getKey() + load.getValue().bytes() > start);
  }

  private void note(Statement.Operation operation) {
    String opcode = operation.opcode();
    List<Argument> arguments = operation.arguments();
    if (arguments.size() == 2
        && opcode.startsWith("mov.")
        && arguments.get(0) instanceof Argument.Name to
        && arguments.get(1) instanceof Argument.Name from
        && bases.containsKey(from.text())) {
      bases.put(to.text(), bases.get(from.text()) + from.offset());
    } else if (arguments.size() == 3
        && opcode.startsWith("add.")
        && arguments.get(0) instanceof Argument.Name to
        && arguments.get(1) instanceof Argument.Name from
        && arguments.get(2) instanceof Argument.Whole step
        && bases.containsKey(from.text())
        && writes.getOrDefault(to.text(), 0L) == 1
        && writes.getOrDefault(from.text(), 0L) <= 1) {
      bases.put(to.text(), bases.get(from.text()) + from.offset() + step.value());
    } else if (arguments.size() == 2
        && opcode.startsWith("ld.param")
        && arguments.get(1) instanceof Argument.Address address
        && address.parts().get(0) instanceof Argument.Name name
        && bases.containsKey(name.text())) {
      int length = arguments.get(0) instanceof Argument.Group group ? group.items().size() : 1;
      int start = (int) (bases.get(name.text()) + name.offset());
      Type type = Fields.named(opcode.substring(opcode.lastIndexOf('.') + 1)).orElse(null);
      for (int i = 0; type != null && i < length; i++) {
        loads.merge(start + i * type.bytes(), type, (a, b) -> a.bytes() >= b.bytes() ? a : b);
      }
    } else {
      escapes |=
          arguments.stream()
              .anyMatch(
                  argument ->
                      argument instanceof Argument.Name name && bases.containsKey(name.text()));
    }
  }
}
