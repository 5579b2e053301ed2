package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.cli.internal.source.Variation;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
                Stream.concat(
                    outOfBranch(barrier, symptom.sources()).stream(),
                    outOfLoop(barrier, symptom.sources())))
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
    Optional<Statement> top = branchAround(barrier);
    Optional<List<String>> parts = top.flatMap(branch -> cut(branch, barrier, sources));
    if (top.isEmpty() || parts.isEmpty()) {
      return barrier
          .outwards()
          .filter(
              outer ->
                  outer.is(Statement.Kind.IF)
                      && Variation.of(outer.head()).exceeds(Variation.BLOCK))
          .findFirst()
          .map(
              branch ->
                  new Step(
                      why(branch),
                      "Take this barrier, with any loop that holds it, out of the `if`, and test the condition only around the work.",
                      barrier.span(),
                      List.of()));
    }
    List<Change> changes = Layout.instead(top.get(), parts.get());
    long barriers = top.get().descendants().filter(one -> isForAll(one, sources)).count();
    // A cut takes out the first barrier of each arm, and leaves the others in its second half.
    SourceFile file = new Patch(Set.copyOf(changes)).applied(barrier.file());
    for (int more = 1; more < barriers; more++) {
      Optional<Statement> next =
          file.functionAt(barrier.function().span().start()).stream()
              .flatMap(Statement::descendants)
              .filter(
                  one ->
                      one.span().start() >= top.get().span().start()
                          && isForAll(one, sources)
                          && branchAround(one).isPresent())
              .findFirst();
      Optional<List<Change>> again =
          next.flatMap(
              one ->
                  branchAround(one)
                      .flatMap(
                          branch ->
                              cut(branch, one, sources)
                                  .map(halves -> Layout.instead(branch, halves))));
      if (again.isPresent()) {
        file = new Patch(Set.copyOf(again.get())).applied(file);
        changes = List.of(barrier.file().changeTo(file));
      }
    }
    return Optional.of(
        new Step(
            why(top.get()),
            words(barrier.span().text(), parts.get(), barriers),
            barrier.span(),
            changes));
  }

  private static Optional<Statement> branchAround(Statement barrier) {
    return BranchSplit.divergentAround(
        barrier, barrier.span().has("(?i)grid|cluster") ? Variation.GRID : Variation.BLOCK);
  }

  private static Optional<List<String>> cut(Statement branch, Statement barrier, Sources sources) {
    Map<Statement, BranchSplit.Halves> cuts = new LinkedHashMap<>();
    branch
        .descendants()
        .filter(one -> isForAll(one, sources))
        .forEach(one -> cuts.put(one, BranchSplit.Halves.NONE));
    return BranchSplit.of(branch, cuts, barrier.span().text());
  }

  private static String why(Statement branch) {
    return "A barrier in a branch: all threads must reach this very barrier, and `%s` holds for only some."
        .formatted(branch.head().text());
  }

  private static String words(String code, List<String> parts, long barriers) {
    String how =
        parts.indexOf(code) == parts.size() - 1
            ? "put it after the `if`"
            : parts.indexOf(code) == 0
                ? "put it before the `if`"
                : "end the `if` before it, and test the condition again after it";
    return "Move `%s` out of the branch: %s%s."
        .formatted(
            code,
            how,
            barriers > 1
                ? ". Do so with every barrier in it; those of different arms become one"
                : "");
  }

  /** A loop such as {@code for (int i = threadIdx.x; i < n; i += blockDim.x)}. */
  private static Stream<Step> outOfLoop(Statement barrier, Sources sources) {
    String why = "A barrier in a loop that some threads go round more often than others.";
    String words =
        "Give this loop the same count in every thread of the block, and put the thread's own test around the work inside it, not around `%s`."
            .formatted(barrier.span().text());
    return barrier
        .loop()
        .filter(loop -> Variation.of(loop.head()).exceeds(Variation.BLOCK))
        .stream()
        .flatMap(
            loop ->
                Stream.concat(evened(loop, sources).stream(), Stream.of(List.<Change>of()))
                    .map(changes -> new Step(why, words, loop.span(), changes)));
  }

  /** Counts from zero, and guards each run of statements between the barriers. */
  private static Optional<List<Change>> evened(Statement loop, Sources sources) {
    Optional<Span.Match> head =
        loop.head()
            .match(
                "([\\w ]+?)\\s+(\\w+)\\s*=([^;]+);\\s*(\\2\\s*<([^;&|]+));\\s*\\2\\s*\\+=([^;,]+)");
    if (head.isEmpty()
        || loop.span().has(Expressions.JUMP)
        // From below zero, the last rounds would be lost.
        || head.get().span(3).has("-")
        || Expressions.mayChange(loop.children().get(0).span().text(), head.get().text(2))) {
      return Optional.empty();
    }
    Span.Match parts = head.get();
    String base = Layout.freshName(loop, "base");
    String indent = Layout.indent(loop.body().get(0));
    String unit = Layout.unit(loop.file());
    StringBuilder body =
        new StringBuilder(
            "%s %s = %s + %s;"
                .formatted(parts.text(1), parts.text(2), base, Expressions.operand(parts.text(3))));
    boolean open = false;
    for (Statement statement : loop.body()) {
      boolean works = !isForAll(statement, sources);
      body.append(works == open ? "" : works ? "\nif (" + parts.text(4) + ") {" : "\n}");
      body.append(("\n" + Layout.detached(statement)).replace("\n", works ? "\n" + unit : "\n"));
      open = works;
    }
    Statement last = loop.body().get(loop.body().size() - 1);
    Span whole = new Span(loop.file(), loop.body().get(0).span().start(), last.span().end());
    boolean onlyCode = !whole.verbatim().matches("(?s).*(#|//|/\\*).*");
    return Optional.of(
            List.of(
                loop.head()
                    .replace(
                        "%1$s %2$s = 0; %2$s < %3$s; %2$s += %4$s"
                            .formatted(parts.text(1), base, parts.text(5), parts.text(6))),
                whole.replace((body + (open ? "\n}" : "")).replace("\n", "\n" + indent))))
        .filter(unused -> onlyCode && loop.children().get(0).is(Statement.Kind.BLOCK));
  }
}
