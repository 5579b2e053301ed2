package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A finding, beside the sources that it was found in. */
record Symptom(Diagnosis finding, Sources sources) {
  boolean is(FindingKind kind) {
    return finding.kind() == kind;
  }

  <T extends Defect> List<T> defects(Class<T> kind) {
    return finding.defects().stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  Optional<Defect.Unordered> unordered() {
    return defects(Defect.Unordered.class).stream().findFirst();
  }

  /** The two accesses that nothing orders, if there are such. */
  Stream<Defect.Access> accesses() {
    return unordered().stream().flatMap(pair -> Stream.of(pair.first(), pair.second()));
  }

  /** The statements of those two, from where their call chains part. */
  List<StatementPair> pairs() {
    return unordered()
        .map(pair -> StatementPair.of(sources, pair.first().site(), pair.second().site()))
        .orElse(List.of());
  }

  /** The functions that its lines are in, or are called from. */
  List<Statement> functions() {
    return finding.sites().stream().flatMap(sources::functions).distinct().toList();
  }

  /** Those, and the functions that they call. */
  List<Statement> functionsAndCallees() {
    List<Statement> own = functions();
    Stream<Statement> called =
        own.stream()
            .flatMap(function -> Invocation.in(function.span(), "\\w+").stream())
            .map(call -> call.name().text())
            .distinct()
            .flatMap(sources::functions);
    return Stream.concat(own.stream(), called).distinct().toList();
  }

  /** The chain of a read that is tested, which is in a condition if its line has one that reads. */
  List<Statement> chainOfTest(Site site) {
    List<Statement> chain = new ArrayList<>(chain(site));
    sources.statements(site.own()).stream()
        .filter(
            one ->
                site.main() == 0
                    && !one.is(Statement.Kind.SIMPLE)
                    && !Expressions.memoryIn(one.head()).isEmpty())
        .findFirst()
        .ifPresent(test -> chain.set(0, test));
    return chain;
  }

  /** The statements on a site's call chain, the innermost first. */
  List<Statement> chain(Site site) {
    return IntStream.range(site.main(), site.frames().size())
        .mapToObj(level -> sources.statement(site, level))
        .flatMap(Optional::stream)
        .toList();
  }

  /** The explanation's own first cause. */
  String why() {
    return finding.links().stream().map(Diagnosis.Link::problem).findFirst().orElse("");
  }
}
