package dev.fenceline.ptx.internal.decode;

import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Declaration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the one variable that an address can have been computed from. Where {@link Provenance}
 * follows only the usual instructions, this must follow them all.
 */
final class AddressOwners {
  private static final Object MEMORY = Provenance.Place.MEMORY;
  private static final Set<String> WRITING = Set.of("st", "stmatrix", "atom", "red");

  private final Map<Object, List<Object>> next = new HashMap<>();
  private final Map<Declaration, Set<Object>> anyWay = new HashMap<>();
  private final Map<Declaration, Set<Object>> inRegisters = new HashMap<>();

  void follow(Step s) {
    if (s.count() < 2 || s.name().equals("setp")) {
      return;
    }
    Argument first =
        s.argument(0) instanceof Argument.Pair pair
            ? new Argument.Name(pair.first(), 0)
            : s.argument(0);
    List<Object> targets = new ArrayList<>(Provenance.holders(s, first).toList());
    if (WRITING.contains(s.name())) {
      targets.add(MEMORY);
    }
    for (int i = 1; i < s.count(); i++) {
      List<Object> sources =
          s.argument(i) instanceof Argument.Address
              ? List.of(MEMORY)
              : Provenance.holders(s, s.argument(i)).toList();
      sources.forEach(
          source -> next.computeIfAbsent(source, unused -> new ArrayList<>(2)).addAll(targets));
    }
  }

  /** Ask only once every instruction has been followed. A load alone shows no owner. */
  Optional<Declaration> of(List<Object> holders, Collection<Declaration> variables) {
    List<Declaration> possible =
        variables.stream().filter(variable -> reaches(variable, holders, true)).toList();
    return possible.size() == 1 && reaches(possible.get(0), holders, false)
        ? Optional.of(possible.get(0))
        : Optional.empty();
  }

  private boolean reaches(Declaration variable, List<Object> holders, boolean throughMemory) {
    Set<Object> reached =
        (throughMemory ? anyWay : inRegisters)
            .computeIfAbsent(variable, unused -> search(variable.name(), throughMemory));
    return !Collections.disjoint(reached, holders);
  }

  private Set<Object> search(Object source, boolean throughMemory) {
    Set<Object> found = new HashSet<>(Set.of(source));
    for (Deque<Object> pending = new ArrayDeque<>(found); !pending.isEmpty(); ) {
      for (Object holder : next.getOrDefault(pending.pop(), List.of())) {
        if ((throughMemory || !holder.equals(MEMORY)) && found.add(holder)) {
          pending.push(holder);
        }
      }
    }
    return found;
  }
}
