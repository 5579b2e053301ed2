package dev.fenceline.ptx.internal.decode;

import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Declaration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which registers may hold an address that came from where, whatever the order of the instructions.
 * It spares most accesses the checks that they could never fail.
 */
final class Provenance {
  /** Where an address can be, beside a register or a variable's name. */
  enum Place {
    /** The result of any conversion of a shared address to a generic one. */
    GENERIC_SHARED,
    MEMORY,
    /** An operand of the arithmetic with which code aligns an address by itself. */
    LOW_BITS
  }

  private static final Set<String> PASSING =
      Set.of("mov", "add", "sub", "mad", "selp", "cvt", "cvta", "mapa");
  private static final Set<String> ALIGNING =
      Set.of("and", "xor", "rem", "shr", "div", "bfe", "lop3");

  private final Map<Object, List<Object>> next = new HashMap<>();
  private final Map<Object, Set<Object>> reached = new HashMap<>();

  /** The results of conversions from generic addresses. */
  private final Set<Object> inSpace = new HashSet<>();

  /** Call this before the instruction's qualifiers are taken. */
  void follow(Step s) {
    if (s.count() < 2) {
      return;
    }
    boolean wide = s.has("u64") || s.has("b64") || s.has("s64");
    if (s.name().equals("st") && wide) {
      holders(s, s.argument(1)).forEach(value -> link(value, Place.MEMORY));
    } else if (s.name().equals("ld") && wide) {
      holders(s, s.argument(0)).forEach(target -> link(Place.MEMORY, target));
    } else if (PASSING.contains(s.name()) || ALIGNING.contains(s.name())) {
      List<Object> targets = new ArrayList<>(holders(s, s.argument(0)).toList());
      if (s.name().equals("cvta")
          && !s.has("to")
          && (s.has("shared") || s.has("shared::cta") || s.has("shared::cluster"))) {
        targets.forEach(target -> link(Place.GENERIC_SHARED, target));
      } else if (s.name().equals("cvta") && s.has("to")) {
        inSpace.addAll(targets);
      } else if (ALIGNING.contains(s.name())) {
        targets.add(Place.LOW_BITS);
      }
      IntStream.range(1, s.count())
          .mapToObj(s::argument)
          .flatMap(argument -> holders(s, argument))
          .forEach(source -> targets.forEach(target -> link(source, target)));
    }
  }

  /** The registers and variables that an operand names. */
  static Stream<Object> holders(Step s, Argument argument) {
    if (argument instanceof Argument.Group group) {
      return group.items().stream().flatMap(item -> holders(s, item));
    }
    Names.Meaning meaning = s.meaning(argument).orElse(null);
    return meaning instanceof Names.Register register
        ? Stream.of(register.index())
        : meaning instanceof Names.Variable variable
            ? Stream.of(variable.declaration().name())
            : Stream.empty();
  }

  /** Ask only once every instruction has been followed. */
  boolean reaches(Declaration variable, Object holder) {
    return from(variable.name()).contains(holder);
  }

  boolean reaches(Place place, Object holder) {
    return from(place).contains(holder);
  }

  /** Whether the kernel masks or divides the generic address of some shared memory. */
  boolean showsGenericLowBits() {
    return search(Place.GENERIC_SHARED, inSpace).contains(Place.LOW_BITS);
  }

  private Set<Object> from(Object source) {
    return reached.computeIfAbsent(source, unused -> search(source, Set.of()));
  }

  private Set<Object> search(Object source, Set<Object> avoided) {
    Set<Object> found = new HashSet<>(Set.of(source));
    for (Deque<Object> pending = new ArrayDeque<>(found); !pending.isEmpty(); ) {
      next.getOrDefault(pending.pop(), List.of()).stream()
          .filter(holder -> !avoided.contains(holder) && found.add(holder))
          .forEach(pending::push);
    }
    return found;
  }

  private void link(Object source, Object target) {
    next.computeIfAbsent(source, unused -> new ArrayList<>(2)).add(target);
  }
}
