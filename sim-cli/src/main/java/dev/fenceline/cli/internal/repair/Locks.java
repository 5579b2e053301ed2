package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.report.Defect;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A lock word that is taken by a test and a store, or given back by a plain store. */
final class Locks {
  private Locks() {}

  static Stream<Fix> fixes(Symptom symptom) {
    Stream<Fix> taken =
        symptom.functionsAndCallees().stream()
            .flatMap(Statement::descendants)
            .flatMap(loop -> testAndSet(loop).stream())
            .map(Fix::of);
    return Stream.concat(taken, plainUnlock(symptom).stream());
  }

  /** Such as {@code while (*lock); *lock = 1;}. */
  private static Optional<Step> testAndSet(Statement loop) {
    if (!loop.is(Statement.Kind.LOOP)
        || loop.body().stream().anyMatch(one -> !one.span().text().equals(";"))) {
      return Optional.empty();
    }
    Optional<Span.Match> test =
        loop.head().match("(" + Expressions.PLACE + ")\\s*(?:!=\\s*0|==\\s*1)?");
    return loop.neighbour(1)
        .flatMap(
            store ->
                store
                    .span()
                    .match(Expressions.ASSIGNMENT)
                    .filter(
                        set ->
                            test.isPresent()
                                && set.text(2).isEmpty()
                                && set.text(3).equals("1")
                                && Expressions.areSame(set.text(1), test.get().text(1)))
                    .map(
                        set ->
                            Step.replace(
                                    "A test and then a store take no lock: two threads can both find it free before either has stored.",
                                    loop.head(),
                                    "atomicCAS("
                                        + Expressions.plainAddress(set.span(1))
                                        + ", 0, 1) != 0")
                                .with(List.of(Layout.remove(store)))
                                .adding("It also takes the lock, so drop the store below.")));
  }

  private static Optional<Fix> plainUnlock(Symptom symptom) {
    String why =
        "A plain store gives back a lock that others try with an atomic. It races with their tries, and publishes nothing.";
    boolean tried =
        symptom
            .accesses()
            .flatMap(access -> symptom.sources().statement(access.site()).stream())
            .anyMatch(one -> one.head().has("atomic(CAS|Exch)"));
    return symptom
        .accesses()
        .filter(access -> tried && access.kind() == Defect.Access.Kind.PLAIN && access.writes())
        .flatMap(access -> symptom.sources().statement(access.site()).stream())
        .flatMap(
            store ->
                store
                    .span()
                    .match(Expressions.ASSIGNMENT)
                    .filter(set -> set.text(2).isEmpty() && set.text(3).equals("0"))
                    .map(
                        set -> {
                          List<String> code =
                              new ArrayList<>(
                                  List.of(
                                      "atomicExch("
                                          + Expressions.plainAddress(set.span(1))
                                          + ", 0);"));
                          if (store
                              .neighbour(-1)
                              .filter(one -> one.span().has("^__threadfence"))
                              .isEmpty()) {
                            code.add(0, Fences.code(symptom.unordered().orElseThrow().distance()));
                          }
                          return Fix.of(Step.replace(why, store, code));
                        })
                    .stream())
        .findFirst();
  }
}
