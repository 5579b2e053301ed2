package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.report.Defect;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A kernel that may start before the one it depends on has ended must wait before it reads. */
final class DependentLaunches {
  private static final String WAIT = "cudaGridDependencySynchronize|griddepcontrol\\.wait";

  private DependentLaunches() {}

  static Stream<Fix> fixes(Symptom symptom) {
    if (symptom
        .unordered()
        .filter(race -> race.launches() == Defect.Launches.DEPENDENT)
        .isEmpty()) {
      return Stream.empty();
    }
    return symptom
        .accesses()
        .skip(1)
        .flatMap(
            access ->
                symptom.chain(access.site()).stream().reduce((inner, outer) -> outer).stream())
        .map(access -> access.function().children().get(0).childWith(access))
        .filter(
            access ->
                access.siblings().stream()
                    .noneMatch(one -> one.precedes(access) && waits(one, symptom.sources())))
        .map(access -> Fix.of(step(symptom.why(), access, symptom.sources())));
  }

  private static Step step(String why, Statement access, Sources sources) {
    Optional<Statement> late =
        access.siblings().stream()
            .filter(one -> access.precedes(one) && waits(one, sources))
            .findFirst();
    String code =
        late.map(wait -> wait.span().text())
            .orElse(
                access.file().language() == SourceFile.Language.PTX
                    ? "griddepcontrol.wait;"
                    : "cudaGridDependencySynchronize();");
    Step step = Step.before(why, access, code);
    return late.map(
            wait ->
                step.with(List.of(Layout.remove(wait)))
                    .saying(
                        "Move `%s` from line %d to above this line."
                            .formatted(code, wait.span().line())))
        .orElse(step);
  }

  /** Whether every thread that comes to a statement waits there. */
  private static boolean waits(Statement statement, Sources sources) {
    return statement.is(Statement.Kind.SIMPLE)
        && !statement.span().has("^@")
        && (statement.span().has(WAIT)
            || Invocation.in(statement.span(), "\\w+").stream()
                .flatMap(call -> sources.functions(call.name().text()))
                .anyMatch(called -> called.body().size() == 1 && called.span().has(WAIT)));
  }
}
