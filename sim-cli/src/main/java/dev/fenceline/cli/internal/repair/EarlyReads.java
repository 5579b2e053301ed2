package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.kernel.Scope;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * A read of shared memory that nothing has written yet. The write that it was meant to follow may
 * not be in the execution, so it is looked for in the source.
 */
final class EarlyReads {
  private static final String UNWRITTEN = "shared memory that nothing has written";

  private EarlyReads() {}

  static Stream<Fix> fixes(Symptom symptom) {
    if (!symptom.is(FindingKind.MISUSE) || !symptom.finding().message().contains(UNWRITTEN)) {
      return Stream.empty();
    }
    return symptom.finding().sites().stream()
        .flatMap(site -> symptom.chain(site).stream())
        .flatMap(use -> writesBefore(use).limit(2).flatMap(write -> between(symptom, write, use)))
        .map(Fix::asGuess);
  }

  /** The nearest first. */
  private static Stream<Statement> writesBefore(Statement use) {
    return use.function()
        .descendants()
        .filter(
            one ->
                one.precedes(use)
                    && one.span()
                        .match(Expressions.ASSIGNMENT)
                        .flatMap(found -> Declared.of(found.span(1)))
                        .filter(Declared::isShared)
                        .isPresent())
        .sorted(Comparator.comparing(one -> -one.span().start()));
  }

  /** A value may be used some lines after it was read. */
  private static Stream<Fix> between(Symptom symptom, Statement write, Statement use) {
    String name =
        Expressions.root(write.span().match(Expressions.ASSIGNMENT).orElseThrow().text(1));
    Statement read =
        use.function()
            .descendants()
            .filter(
                one ->
                    write.precedes(one)
                        && !use.precedes(one)
                        && !one.is(Statement.Kind.BLOCK)
                        && one.head().mentions(name))
            .findFirst()
            .orElse(use);
    Scope distance = read.head().has("map_shared_rank|mapa") ? Scope.CLUSTER : Scope.CTA;
    Defect race =
        new Defect.Unordered(
            access(write, true), access(read, false), distance, false, Defect.Launches.SAME);
    return MissingBarriers.fixes(
        new Symptom(symptom.finding().withDefects(List.of(race)), symptom.sources()));
  }

  private static Defect.Access access(Statement statement, boolean writes) {
    return new Defect.Access(
        statement.span().site(), Defect.Access.Kind.PLAIN, writes, statement.name(), null);
  }
}
