package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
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
