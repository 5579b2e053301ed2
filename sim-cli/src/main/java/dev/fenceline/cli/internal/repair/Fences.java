package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.kernel.Scope;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Puts fences beside accesses that take no order, such as {@code atomicExch} or a volatile store.
 */
record Fences(Symptom symptom) {
  static String code(Scope scope) {
    return switch (scope) {
      case CTA -> "__threadfence_block();";
      case CLUSTER, GPU -> "__threadfence();";
      case SYS -> "__threadfence_system();";
    };
  }

  Step release(Defect.WeakOrder defect, Statement signal) {
    return Step.before(defect.why(), signal, code(needed(defect)));
  }

  /** Whether the source has a fence between the first access and a signal, as if that would do. */
  boolean isFenced(Site signal) {
    return symptom.unordered().stream()
        .flatMap(
            race ->
                StatementPair.of(symptom.sources(), race.first().site(), signal).stream().limit(1))
        .flatMap(StatementPair::between)
        .anyMatch(one -> one.span().has("__threadfence") && one.parent().is(Statement.Kind.BLOCK));
  }

  /** The places for the fence that follows a read, the likeliest first. */
  List<Step> acquire(Defect.WeakOrder defect, Statement read) {
    String code = code(needed(defect));
    Optional<Statement> guarded =
        symptom
            .accesses()
            .skip(1)
            .flatMap(access -> symptom.chain(access.site()).stream())
            .filter(one -> one.function().equals(read.function()))
            .findFirst();
    Statement wait =
        read.is(Statement.Kind.LOOP)
            ? read
            : read.loop()
                .filter(
                    loop ->
                        !loop.head().has(";[^;]*;\\s*\\S")
                            && guarded.filter(loop::contains).isEmpty())
                .orElse(read);
    // With no wait, the read is a ticket or a try, and what relies on it stands in a branch.
    Stream<Step> inBranch =
        guarded.stream()
            .filter(unused -> !wait.is(Statement.Kind.LOOP))
            .flatMap(Statement::outwards)
            .filter(arm -> !arm.is(Statement.Kind.FUNCTION) && arm.parent().is(Statement.Kind.IF))
            .filter(arm -> wait.equals(arm.parent()) || wait.precedes(arm.parent()))
            .reduce((inner, outer) -> outer)
            .map(
                arm ->
                    Step.before(defect.why(), arm.items().get(0), code)
                        .saying("Add `" + code + "` before this line, first in its branch."))
            .stream();
    return Stream.concat(inBranch, Stream.of(Step.after(defect.why(), wait, code))).toList();
  }

  /** A volatile access has system scope, which its fence need not have. */
  private Scope needed(Defect.WeakOrder defect) {
    return symptom
        .unordered()
        .map(Defect.Unordered::distance)
        .filter(defect.scope()::includes)
        .orElse(defect.scope());
  }
}
