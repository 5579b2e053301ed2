package dev.fenceline.models.testing;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.InstructionOrdering.Kind;
import dev.fenceline.internal.program.edit.Mutations.Use;
import dev.fenceline.kernel.Order;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Picks edits by kind and position, so that a test need not know a port's line numbers. */
@FunctionalInterface
public interface Weakening {
  List<Edit> among(List<Use> uses);

  static Weakening loads(Order order, Mode to) {
    return change(Set.of(Kind.LOAD), order, to);
  }

  static Weakening stores(Order order, Mode to) {
    return change(Set.of(Kind.STORE), order, to);
  }

  static Weakening atomics(Order order, Mode to) {
    return change(Set.of(Kind.ATOM, Kind.RED), order, to);
  }

  private static Weakening change(Set<Kind> kinds, Order order, Mode to) {
    return uses ->
        uses.stream()
            .filter(use -> kinds.contains(use.ordering().kind()) && use.ordering().order() == order)
            .map(use -> change(use, to))
            .toList();
  }

  static Edit change(Use use, Mode to) {
    return new Edit.Change(use.line(), use.ordering(), use.ordering().with(to.order(), to.scope()));
  }

  /** Drops the lines of one kind whose number, from 0 in program order, passes the test. */
  static Weakening drop(Kind kind, IntPredicate which) {
    return uses -> {
      List<Use> alike = ofKind(kind, uses);
      return IntStream.range(0, alike.size())
          .filter(which)
          .<Edit>mapToObj(i -> new Edit.Drop(alike.get(i).line(), alike.get(i).ordering()))
          .toList();
    };
  }

  static List<Use> ofKind(Kind kind, List<Use> uses) {
    return uses.stream().filter(use -> use.ordering().kind() == kind).toList();
  }
}
