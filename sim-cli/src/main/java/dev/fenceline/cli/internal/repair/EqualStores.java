package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.cli.internal.source.Variation;
import dev.fenceline.internal.report.Defect;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/** Every thread of a block stores the same value in one shared variable, where one would do. */
final class EqualStores {
  private EqualStores() {}

  static Stream<Fix> fixes(Symptom symptom) {
    String why =
        "Every thread of the block stores the same value in one place, and even equal stores race.";
    return symptom.pairs().stream()
        .limit(1)
        .filter(pair -> pair.isOne() && symptom.accesses().allMatch(Defect.Access::writes))
        .map(StatementPair::first)
        .filter(EqualStores::isAlikeInEveryThread)
        .map(
            store ->
                Fix.of(
                    Step.replace(
                        why, store.span(), "if (threadIdx.x == 0) " + store.span().text())));
  }

  private static boolean isAlikeInEveryThread(Statement store) {
    return store.isInKernel()
        && store.parent().is(Statement.Kind.BLOCK)
        && store
            .span()
            .match(Expressions.ASSIGNMENT)
            .filter(found -> found.text(2).isEmpty())
            .flatMap(found -> Declared.of(found.span(1)))
            .filter(Declared::isShared)
            .isPresent()
        && !store.span().has("\\w\\s*\\(|\\+\\+|--")
        && store
            .outwards()
            .filter(outer -> !outer.is(Statement.Kind.FUNCTION))
            .allMatch(outer -> isUniform(outer.head(), store.function(), new HashSet<>()))
        && divergent(store.function())
            .noneMatch(
                branch -> branch.span().has(Expressions.JUMP) && mayComeFirst(branch, store));
  }

  private static boolean mayComeFirst(Statement branch, Statement store) {
    return branch.precedes(store) || store.loop().isPresent();
  }

  /** A value also differs if a call gives it, or if only some threads assign it. */
  private static boolean isUniform(Span value, Statement function, Set<String> seen) {
    return !Variation.of(value).exceeds(Variation.BLOCK)
        && !value.has("\\w\\s*\\(")
        && Expressions.namesIn(value)
            .filter(name -> Declared.of(name).filter(Declared::isShared).isEmpty())
            .filter(name -> seen.add(name.text()))
            .allMatch(
                name ->
                    Variation.valuesOf(name).allMatch(given -> isUniform(given, function, seen))
                        && divergent(function)
                            .noneMatch(
                                branch ->
                                    Expressions.mayChange(branch.span().text(), name.text())));
  }

  private static Stream<Statement> divergent(Statement function) {
    return function
        .descendants()
        .filter(one -> one.is(Statement.Kind.IF) || one.is(Statement.Kind.LOOP))
        .filter(one -> Variation.of(one.head()).exceeds(Variation.BLOCK));
  }
}
