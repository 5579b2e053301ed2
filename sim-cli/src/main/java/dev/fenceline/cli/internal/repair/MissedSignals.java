package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.cli.internal.source.Variation;
import dev.fenceline.internal.report.Defect;
import java.util.Optional;
import java.util.stream.Stream;

/** A wait that never ends because what it waits for has come and gone. */
final class MissedSignals {
  private MissedSignals() {}

  static Stream<Fix> fixes(Symptom symptom) {
    if (!symptom.is(FindingKind.HANG)) {
      return Stream.empty();
    }
    Stream<Step> comparisons =
        symptom.defects(Defect.Overtaken.class).stream()
            .flatMap(
                defect ->
                    symptom.chain(defect.site()).stream()
                        .flatMap(poll -> widened(defect, poll).stream()));
    Stream<Step> barriers =
        symptom.finding().sites().stream()
            .flatMap(site -> symptom.chain(site).stream())
            .filter(wait -> !Barrier.isOne(wait, symptom.sources()))
            .flatMap(wait -> beforeLeader(wait, symptom.sources()));
    return Stream.concat(comparisons.map(Fix::of), barriers.map(step -> Fix.of(step).asGuess()));
  }

  /** A count that only grows is waited for with an inequality. */
  private static Optional<Step> widened(Defect.Overtaken defect, Statement poll) {
    return poll.outwards()
        .filter(outer -> outer.is(Statement.Kind.LOOP))
        .findFirst()
        .flatMap(
            loop ->
                loop.head()
                    .match("(.+?)\\s*!=\\s*([^&|]+)")
                    .flatMap(MissedSignals::inequality)
                    .map(test -> Step.replace(defect.why(), loop.head(), test)));
  }

  /** Turned the wrong way, or against zero, it would end the wait at once. */
  private static Optional<String> inequality(Span.Match test) {
    boolean pollsOnRight = polls(test.span(2)) && !polls(test.span(1));
    return Optional.of(test.text(1) + (pollsOnRight ? " > " : " < ") + test.text(2))
        .filter(unused -> !test.text(pollsOnRight ? 1 : 2).matches("0[uUlL]*"));
  }

  private static boolean polls(Span side) {
    return side.has("\\w\\s*\\(") || !Expressions.memoryIn(side).isEmpty();
  }

  /** Where many threads wait and then one answers for all, that one must wait for the others. */
  private static Stream<Step> beforeLeader(Statement wait, Sources sources) {
    String why =
        "A waiter can miss a whole phase: one thread hands the slot back for all, so the next signal can come before a slower warp has seen this one. Every waiter must be done first.";
    Statement whole = wait.loop().filter(loop -> loop.body().size() <= 1).orElse(wait);
    return whole.siblings().stream()
        .filter(whole::precedes)
        .takeWhile(later -> !Barrier.isOne(later, sources))
        .filter(
            later ->
                later.is(Statement.Kind.IF)
                    && Variation.of(later.head()) == Variation.LANE
                    && later.children().size() == 1)
        .limit(1)
        .flatMap(
            leader ->
                Stream.concat(
                        MissingBarriers.barriersFor(leader, sources),
                        Stream.of(Barrier.ofWarp(leader)))
                    .flatMap(
                        barrier ->
                            new BarrierPlacement(sources, barrier, why).before(leader).stream()));
  }
}
