package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.report.Defect;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A kernel that may start before the one it depends on has ended must wait before it reads. */
final class DependentLaunches {
  private static final String WAIT = "cudaGridDependencySynchronize|griddepcontrol\\.wait";
  private static final String WHY =
      "A programmatic dependent launch may start while the kernel before it still runs, and only `griddepcontrol.wait` (cudaGridDependencySynchronize) orders what follows after that kernel.";

  private DependentLaunches() {}

  static Stream<Fix> fixes(Symptom symptom) {
    if (symptom
        .unordered()
        .filter(race -> race.launches() == Defect.Launches.DEPENDENT)
        .isEmpty()) {
      return Stream.empty();
    }
    List<Defect.Access> accesses = new ArrayList<>(symptom.accesses().toList());
    Collections.reverse(accesses);
    return accesses.stream()
        .flatMap(
            access ->
                symptom.chain(access.site()).stream().reduce((inner, outer) -> outer).stream())
        .map(
            access ->
                Fix.of(
                    step(
                        access.function().children().get(0).childWith(access), symptom.sources())));
  }

  private static Step step(Statement access, Sources sources) {
    Optional<Statement> late =
        access.siblings().stream()
            .filter(
                one -> access.precedes(one) && one.is(Statement.Kind.SIMPLE) && waits(one, sources))
            .findFirst();
    String code =
        late.map(wait -> wait.span().text())
            .orElse(
                access.file().language() == SourceFile.Language.PTX
                    ? "griddepcontrol.wait;"
                    : "cudaGridDependencySynchronize();");
    Step step = Step.before(WHY, access, code);
    return late.map(
            wait ->
                step.with(List.of(Layout.remove(wait)))
                    .saying(
                        "Move `%s` from line %d to above this line."
                            .formatted(code, wait.span().line())))
        .orElse(step);
  }

  private static boolean waits(Statement statement, Sources sources) {
    return statement.span().has(WAIT)
        || Invocation.in(statement.span(), "\\w+").stream()
            .flatMap(call -> sources.functions(call.name().text()))
            .anyMatch(called -> called.body().size() == 1 && called.span().has(WAIT));
  }
}
