package dev.fenceline.cli.internal.repair;

import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that one access or fence lacks.
 *
 * @param defects those of one line and one instruction
 */
record Need(List<Defect.WeakOrder> defects) {
  static List<Need> of(List<Defect.WeakOrder> defects) {
    Map<List<Object>, List<Defect.WeakOrder>> groups = new LinkedHashMap<>();
    defects.forEach(
        one ->
            groups
                .computeIfAbsent(List.of(one.site(), one.has()), unused -> new ArrayList<>())
                .add(one));
    return groups.values().stream().map(Need::new).toList();
  }

  Site site() {
    return defects.get(0).site();
  }

  InstructionOrdering has() {
    return defects.get(0).has();
  }

  String why() {
    return defects.get(0).why();
  }

  Optional<Defect.WeakOrder> release() {
    return defects.stream()
        .filter(one -> one.order().releases() && !has().order().releases())
        .findFirst();
  }

  Optional<Defect.WeakOrder> acquire() {
    return defects.stream()
        .filter(one -> one.order().acquires() && !has().order().acquires())
        .findFirst();
  }

  Order order() {
    if (release().isPresent() && acquire().isPresent()) {
      return Order.ACQ_REL;
    }
    return release().or(this::acquire).orElse(defects.get(0)).order();
  }

  Scope scope() {
    return defects.stream()
        .map(Defect.WeakOrder::scope)
        .max(Comparator.naturalOrder())
        .orElseThrow();
  }

  boolean lacksOrder() {
    return order() != has().order();
  }

  boolean lacksScope() {
    return !has().order().isStrong() || !has().scope().includes(scope());
  }
}
