package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.cli.internal.source.Variation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A barrier that only some of its threads reach comes out of its branch. */
final class DivergentBarriers {
  private static final String FOR_ALL = "__syncthreads|\\bsyncThreads|(\\.|::)sync\\s*\\(";

  private DivergentBarriers() {}

  static Stream<Fix> fixes(Symptom symptom) {
    if (!symptom.is(FindingKind.MISUSE) && !symptom.is(FindingKind.HANG)) {
      return Stream.empty();
    }
    List<Statement> blamed =
        symptom.finding().sites().stream().flatMap(site -> symptom.chain(site).stream()).toList();
    if (blamed.stream().noneMatch(one -> Barrier.isOne(one, symptom.sources()))) {
      return Stream.empty();
    }
    // The threads that are blamed may be those at the next barrier, which is in no branch.
    return Stream.concat(
            blamed.stream(), symptom.functions().stream().flatMap(Statement::descendants))
        .distinct()
        .filter(statement -> isForAll(statement, symptom.sources()))
        .flatMap(
            barrier ->
                outOfBranch(barrier, symptom.sources()).or(() -> outOfLoop(barrier)).stream())
        .map(Fix::of);
  }

  private static boolean isForAll(Statement statement, Sources sources) {
    return Barrier.isOne(statement, sources)
        && (statement.span().has(FOR_ALL)
            || Invocation.in(statement.span(), "\\w+").stream()
                .flatMap(call -> sources.functions(call.name().text()))
                .anyMatch(called -> called.span().has(FOR_ALL)));
  }

  private static Optional<Step> outOfBranch(Statement barrier, Sources sources) {
    Variation allowed = barrier.span().has("(?i)grid|cluster") ? Variation.GRID : Variation.BLOCK;
    return BranchSplit.divergentAround(barrier, allowed)
        .flatMap(
            top -> {
              Map<Statement, BranchSplit.Halves> cuts = new LinkedHashMap<>();
              top.descendants()
                  .filter(one -> isForAll(one, sources))
                  .forEach(one -> cuts.put(one, BranchSplit.Halves.NONE));
              String code = barrier.span().text();
              String why =
                  "A barrier in a branch: all threads must reach this very barrier, and `%s` holds for only some."
                      .formatted(top.head().text());
              return BranchSplit.of(top, cuts, code)
                  .map(
                      parts ->
                          new Step(
                              why,
                              words(code, parts, cuts.size()),
                              barrier.span(),
                              Layout.instead(top, parts)));
            });
  }

  private static String words(String code, List<String> parts, int barriers) {
    String how =
        parts.indexOf(code) == parts.size() - 1
            ? "put it after the `if`"
            : parts.indexOf(code) == 0
                ? "put it before the `if`"
                : "end the `if` before it, and test the condition again after it";
    return "Move `%s` out of the branch: %s%s."
        .formatted(code, how, barriers > 1 ? ". It then serves every arm, so drop the others" : "");
  }

  /** A loop such as {@code for (int i = threadIdx.x; i < n; i += blockDim.x)}. */
  private static Optional<Step> outOfLoop(Statement barrier) {
    return barrier
        .loop()
        .filter(loop -> Variation.of(loop.head()).exceeds(Variation.BLOCK))
        .map(
            loop ->
                new Step(
                    "A barrier in a loop that some threads go round more often than others.",
                    "Give this loop the same count in every thread of the block, and put the thread's own test around the work inside it, not around `%s`"
                        .formatted(barrier.span().text()),
                    loop.span(),
                    List.of()));
  }
}
