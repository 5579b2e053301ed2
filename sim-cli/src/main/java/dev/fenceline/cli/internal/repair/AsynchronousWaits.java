package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Asynchronous work that is still under way: its wait is too lax, or there is none. */
final class AsynchronousWaits {
  private static final String GROUP_WAIT = "wait_group((?:\\.\\w+)*)\\s+(?:(\\d+)|%(\\d))";

  private final Symptom symptom;
  private final Defect.Access work;

  private AsynchronousWaits(Symptom symptom, Defect.Access work) {
    this.symptom = symptom;
    this.work = work;
  }

  static Stream<Fix> fixes(Symptom symptom) {
    boolean named =
        symptom.finding().links().stream()
            .anyMatch(
                link -> link.change().matches("(Commit|Wait) .*(wait_group|work to complete).*"));
    return symptom
        .accesses()
        .filter(access -> access.kind() == Defect.Access.Kind.ASYNCHRONOUS)
        .limit(1)
        .flatMap(access -> new AsynchronousWaits(symptom, access).steps())
        .map(step -> named ? Fix.of(step) : Fix.of(step).asGuess());
  }

  private Stream<Step> steps() {
    List<Statement> used =
        symptom.functionsAndCallees().stream()
            .flatMap(Statement::descendants)
            .filter(statement -> statement.is(Statement.Kind.SIMPLE))
            .toList();
    return Stream.of(
            used.stream()
                .filter(unused -> work.writes())
                .flatMap(AsynchronousWaits::awaitingWrites),
            used.stream().flatMap(AsynchronousWaits::counts).flatMap(AsynchronousWaits::lower),
            earlySignals(),
            symptom.pairs().stream().limit(1).flatMap(this::added))
        .flatMap(Function.identity());
  }

  private static Stream<Step> awaitingWrites(Statement wait) {
    String why =
        "The wait is only for reads: it says that the copy's source may be used again, and not that its writes are done.";
    return wait.span().findAll("([\\w.]*wait_group)[._]read\\b").stream()
        .map(found -> Step.replace(why, found.span(0), found.text(1)));
  }

  /** How many groups a wait leaves pending, where its own function says so. */
  private static Stream<Span> counts(Statement wait) {
    List<Span> operands =
        wait.span().findAll("\"\\w\"\\s*\\(").stream()
            .map(found -> found.span(0).end())
            .map(open -> new Span(wait.file(), open, wait.file().skip(open - 1) - 1))
            .toList();
    Stream<Span> inPtx =
        wait.span().findAll(GROUP_WAIT).stream()
            .flatMap(
                found ->
                    found.text(3).isEmpty()
                        ? Stream.of(found.span(2))
                        : operands.stream().skip(Integer.parseInt(found.text(3))).limit(1));
    Stream<Span> inCalls =
        Invocation.in(wait.span(), "\\w*[wW]ait\\w*").stream()
            .flatMap(
                call ->
                    call.inside()
                        .find("n32_t\\s*<([^<>]*)>")
                        .map(found -> Stream.of(found.span(1)))
                        .orElseGet(
                            () ->
                                (call.templateArguments().isEmpty()
                                            && call.name().has("(?i)prior|group")
                                        ? call.arguments()
                                        : call.templateArguments())
                                    .stream().limit(1)));
    return Stream.concat(inPtx, inCalls)
        .filter(
            count ->
                !count.text().equals("0")
                    && !(count.has("^\\s*\\D\\w*\\s*$")
                        && wait.function().head().mentions(count.text())));
  }

  private static Stream<Step> lower(Span count) {
    String why =
        "The wait lets too many groups stay pending: the work that this access needs is among the newest `%s`."
            .formatted(count.text());
    Optional<String> fewer =
        count
            .match("\\d{1,6}")
            .map(found -> String.valueOf(Integer.parseInt(found.text(0)) - 1))
            .or(
                () ->
                    count
                        .match("(\\w+)\\s*-\\s*(\\d{1,6})")
                        .map(
                            found -> found.text(1) + " - " + (Integer.parseInt(found.text(2)) + 1)))
            .or(() -> count.match("\\w+").map(found -> found.text(0) + " - 1"));
    return Stream.concat(fewer.stream(), Stream.of("0"))
        .map(
            other ->
                Step.replace(why, count, other)
                    .saying(
                        "Make the count of this wait `%s`, in place of `%s`."
                            .formatted(other, count.text())));
  }

  /** A signal that stands between the work and its wait moves below the wait. */
  private Stream<Step> earlySignals() {
    return symptom.finding().links().stream()
        .map(Diagnosis.Link::site)
        .filter(site -> site != null && !symptom.finding().sites().contains(site))
        .flatMap(site -> StatementPair.of(symptom.sources(), work.site(), site).stream().limit(1))
        .filter(
            pair -> pair.common().is(Statement.Kind.BLOCK) && pair.first().precedes(pair.second()))
        .map(pair -> pair.common().childWith(pair.second()))
        .flatMap(
            signal ->
                signal.siblings().stream()
                    .filter(
                        later ->
                            signal.precedes(later)
                                && later.span().has("wait_group|wait_all|wait_prior"))
                    .limit(1)
                    .map(
                        wait ->
                            new Step(
                                    symptom.why(),
                                    "Move this line below the wait on line "
                                        + wait.span().line()
                                        + ".",
                                    signal.span(),
                                    List.of(Layout.remove(signal)))
                                .with(Layout.after(wait, Layout.detached(signal)))));
  }

  private Stream<Step> added(StatementPair pair) {
    boolean first = symptom.accesses().findFirst().filter(work::equals).isPresent();
    Statement user = first ? pair.second() : pair.first();
    Statement issue = symptom.chain(work.site()).get(0);
    Stream<Statement> barriers =
        pair.between()
            .filter(
                one ->
                    (first ? pair.first() : pair.second()).precedes(one)
                        && Barrier.isOne(one, symptom.sources()))
            .limit(1);
    Statement common = pair.common();
    Statement late = common.is(Statement.Kind.BLOCK) ? common.childWith(user) : user;
    return waitFor(issue).stream()
        .flatMap(
            code ->
                Stream.concat(barriers, Stream.of(late, user))
                    .distinct()
                    .map(place -> Step.before(symptom.why(), place, code)));
  }

  /** The statements that complete what a statement starts, if it counts on no mbarrier. */
  private Optional<String> waitFor(Statement issue) {
    Span span = issue.span();
    boolean commits = symptom.sources().known().stream().anyMatch(file -> file.all().has("commit"));
    if (span.has("__pipeline_memcpy_async")) {
      return Optional.of((commits ? "" : "__pipeline_commit();\n") + "__pipeline_wait_prior(0);");
    } else if (span.has("::memcpy_async") && !span.has("cuda::memcpy_async")) {
      return span.find("([\\w:]+)::memcpy_async\\s*\\(([^,]+)")
          .map(found -> found.text(1) + "::wait(" + found.text(2) + ");");
    }
    String ptx;
    if (span.has("wgmma\\.mma_async")) {
      ptx =
          (commits ? "" : "wgmma.commit_group.sync.aligned; ") + "wgmma.wait_group.sync.aligned 0";
    } else if (span.has("bulk_group")) {
      ptx =
          (commits ? "" : "cp.async.bulk.commit_group; ")
              + "cp.async.bulk.wait_group"
              + (work.writes() ? " 0" : ".read 0");
    } else {
      ptx = span.has("cp\\.async\\.c[ag]") ? "cp.async.wait_all" : "";
    }
    return Optional.of(ptx)
        .filter(found -> !found.isEmpty())
        .map(found -> SignalPaths.instruction(found, issue));
  }
}
