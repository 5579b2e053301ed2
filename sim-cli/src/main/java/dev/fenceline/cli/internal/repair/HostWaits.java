package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Defect;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Work that a whole program's host has queued, and that nothing waits for. */
final class HostWaits {
  private static final String DEFAULT_STREAM = "0";

  private HostWaits() {}

  static Stream<Fix> fixes(Symptom symptom) {
    return symptom
        .unordered()
        .filter(
            race ->
                race.launches() != Defect.Launches.SAME
                    && race.launches() != Defect.Launches.DEPENDENT)
        .stream()
        .flatMap(race -> steps(symptom, race))
        .map(Fix::of);
  }

  private static Stream<Step> steps(Symptom symptom, Defect.Unordered race) {
    Site first = race.first().call();
    Site second = race.second().call();
    if (first == null || second == null) {
      return Stream.empty();
    }
    Optional<Statement> earlier = symptom.sources().statement(first);
    Optional<Statement> later = symptom.sources().statement(second);
    if (earlier.isEmpty() || later.isEmpty()) {
      return Stream.empty();
    }
    String why = symptom.why().startsWith("Missing") ? symptom.why() : MissingEvents.WHY;
    Optional<String> from = stream(earlier.get());
    Optional<String> to = stream(later.get());
    Statement waiter =
        StatementPair.of(symptom.sources(), first, second).stream()
            .findFirst()
            .map(HostWaits::outsideItsLoops)
            .orElse(later.get());
    Stream<Step> events =
        from.isPresent()
                && to.isPresent()
                && !from.equals(to)
                && !later.get().span().has("cudaFree|cudaMemcpy\\s*\\(")
            ? MissingEvents.waits(from.get(), to.get(), later.get()).stream()
            : Stream.empty();
    Stream<Step> ofStream =
        from
            .filter(stream -> !stream.equals(DEFAULT_STREAM))
            .map(stream -> Step.before(why, waiter, "cudaStreamSynchronize(" + stream + ");"))
            .stream();
    // That waits for the current GPU, which may be the earlier call's only just after it.
    Step before = Step.before(why, waiter, "cudaDeviceSynchronize();");
    Step after = Step.after(why, earlier.get(), "cudaDeviceSynchronize();");
    boolean switches = waiter.function().span().has("cudaSetDevice") && to.isPresent();
    return Stream.of(
            events, ofStream, switches ? Stream.of(after, before) : Stream.of(before, after))
        .flatMap(Function.identity());
  }

  /** One wait serves a whole loop that reads the results. */
  private static Statement outsideItsLoops(StatementPair pair) {
    Statement common = pair.common();
    return common.is(Statement.Kind.BLOCK) ? common.childWith(pair.second()) : pair.second();
  }

  /** The stream on which a statement queues work; empty for the host's own accesses. */
  private static Optional<String> stream(Statement statement) {
    for (Invocation call : Invocation.in(statement.head(), "\\w+")) {
      List<Span> arguments = call.arguments();
      if (!call.configuration().isEmpty()) {
        return Optional.of(new Launchers.InHost(statement, call).stream());
      } else if (call.name().has("^cuda(Mem|Free|Graph)") && !arguments.isEmpty()) {
        Span last = arguments.get(arguments.size() - 1);
        boolean named =
            call.name().has("Async|Launch")
                && !last.has("cudaMemcpy|sizeof")
                && !(call.name().has("MemsetAsync") && arguments.size() < 4);
        return Optional.of(named ? last.text() : DEFAULT_STREAM);
      }
    }
    return Optional.empty();
  }
}
