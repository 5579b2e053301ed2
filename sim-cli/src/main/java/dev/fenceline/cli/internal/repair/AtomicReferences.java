package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.Words;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.Optional;

/** Spells {@code cuda::atomic_ref}, and libcu++'s orders and scopes. */
final class AtomicReferences {
  static final String HEADER = "cuda/atomic";

  private AtomicReferences() {}

  /** Without the type, the reference has system scope, which serves anywhere. */
  static String to(Span place, Scope scope) {
    String arguments =
        Declared.of(place)
            .flatMap(Declared::knownType)
            .map(type -> "<" + type + ", cuda::thread_scope_" + name(scope) + ">")
            .orElse("");
    return "cuda::atomic_ref" + arguments + "(" + place.text() + ")";
  }

  static String name(Scope scope) {
    return switch (scope) {
      case CTA -> "block";
      case CLUSTER, GPU -> "device";
      case SYS -> "system";
    };
  }

  static String name(Order order) {
    return order == Order.SC ? "seq_cst" : Words.of(order);
  }

  static Step load(String why, Span place, Order order, Scope scope) {
    return Step.replace(
            why, place, to(place, scope) + ".load(cuda::memory_order_" + name(order) + ")")
        .including(HEADER);
  }

  /** Empty unless the statement is a plain assignment. */
  static Optional<Step> store(String why, Statement statement, Order order, Scope scope) {
    return statement
        .span()
        .match(Expressions.ASSIGNMENT)
        .filter(found -> found.text(2).isEmpty())
        .map(
            found ->
                Step.replace(
                        why,
                        statement.span(),
                        "%s.store(%s, cuda::memory_order_%s);"
                            .formatted(to(found.span(1), scope), found.text(3), name(order)))
                    .including(HEADER));
  }
}
