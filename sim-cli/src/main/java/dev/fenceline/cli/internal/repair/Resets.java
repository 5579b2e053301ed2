package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A counter or a flag that is put back to zero while its next use may have begun. */
final class Resets {
  private static final String ZERO = "(?:0[uUlL]*|0?\\.0*f?|false)";
  private static final String CLEARS =
      "(?:%1$s\\s*=\\s*%2$s|atomicExch\\w*\\(.*,\\s*%2$s\\s*\\)|.*[.>]store\\(\\s*%2$s\\s*[,)].*)\\s*;"
          .formatted(Expressions.PLACE, ZERO);
  private static final String SIGNALS =
      "^(\\(void\\)\\s*)?atomic[A-Z]|[.>](store|exchange|fetch_\\w+)\\(|\\b(st|red|atom)\\.|mbarrier\\.arrive";
  private static final int FARTHEST = 3;

  private Resets() {}

  static Stream<Fix> fixes(Symptom symptom) {
    Stream<Site> racing = symptom.accesses().filter(Defect.Access::writes).map(Defect.Access::site);
    Stream<Site> wiping =
        symptom.defects(Defect.LateReset.class).stream().map(Defect.LateReset::site);
    boolean acrossBlocks =
        symptom.unordered().filter(race -> race.distance() == Scope.CTA).isEmpty();
    Stream<Fix> seen =
        Stream.concat(racing, wiping)
            .flatMap(site -> symptom.sources().statement(site).stream())
            .filter(
                statement ->
                    statement.file().language() == SourceFile.Language.CUDA
                        && statement.span().match(CLEARS).isPresent())
            .distinct()
            .flatMap(
                reset ->
                    Stream.concat(
                        beforeSignal(reset).stream(),
                        inOwnLaunch(reset, symptom.sources())
                            .filter(unused -> acrossBlocks)
                            .stream()))
            .map(Fix::of);
    // A wrong value that a host reads back names no store at all.
    Stream<Fix> guessed =
        symptom
            .sources()
            .functions()
            .filter(
                function ->
                    function.isInKernel()
                        && symptom.unordered().isEmpty()
                        && !symptom.is(FindingKind.MISUSE))
            .flatMap(Statement::descendants)
            .filter(statement -> statement.span().match(CLEARS).isPresent())
            .flatMap(reset -> inOwnLaunch(reset, symptom.sources()).stream())
            .map(step -> Fix.of(step).asGuess());
    return Stream.concat(seen, guessed);
  }

  /** A reset that follows the signal which lets the others go on moves above it. */
  private static Optional<Step> beforeSignal(Statement reset) {
    String why =
        "A reset races with the next round: the signal above it lets other threads go on, and what they write then can be wiped out.";
    return IntStream.rangeClosed(1, FARTHEST)
        .mapToObj(back -> reset.neighbour(-back))
        .flatMap(Optional::stream)
        .takeWhile(
            earlier ->
                earlier.is(Statement.Kind.SIMPLE) && !earlier.span().mentions(cleared(reset)))
        .filter(Resets::signals)
        .findFirst()
        .map(
            signal -> {
              Statement place =
                  signal.neighbour(-1).filter(one -> one.span().has("fence")).orElse(signal);
              String code = reset.span().text();
              return Step.before(why, place, code)
                  .with(List.of(Layout.remove(reset)))
                  .saying(
                      "Move `%s` from line %d to above this line, before the signal."
                          .formatted(code, reset.span().line()));
            });
  }

  private static String cleared(Statement reset) {
    return reset
        .span()
        .find("^(?:atomicExch\\w*\\(\\s*&?)?(" + Expressions.PLACE + ")")
        .map(found -> Expressions.root(found.text(1).replaceFirst("(\\.|->)store$", "")))
        .orElse("");
  }

  private static boolean signals(Statement statement) {
    return statement.span().has(SIGNALS)
        || statement
            .span()
            .match(Expressions.ASSIGNMENT)
            .flatMap(found -> Declared.of(found.span(1)))
            .filter(Declared::isVolatile)
            .isPresent();
  }

  /**
   * A reset at the start or the end of a kernel becomes a kernel, launched just before or after.
   */
  private static Optional<Step> inOwnLaunch(Statement reset, Sources sources) {
    Statement kernel = reset.function();
    Statement top = kernel.children().get(0).childWith(reset);
    List<Statement> body = kernel.body();
    List<Statement> earlier = body.subList(0, body.indexOf(top));
    boolean first = earlier.stream().allMatch(one -> onlyClears(one) || isDeclaration(one));
    boolean last = body.stream().filter(top::precedes).allMatch(Resets::onlyClears);
    if (!reset.isInKernel()
        || !onlyClears(top)
        || !(first || last)
        || earlier.stream().anyMatch(one -> one.span().has("\\breturn\\b"))) {
      return Optional.empty();
    }
    List<Statement> moved =
        (first
                ? body.stream().takeWhile(one -> onlyClears(one) || isDeclaration(one))
                : body.stream().dropWhile(one -> !one.equals(top)))
            .filter(one -> onlyClears(one) && !touchesShared(one))
            .filter(one -> !first || !isReadFirst(one, body))
            .toList();
    String name = kernel.name() + "Reset";
    List<Change> launches = Launchers.beside(sources, kernel.name(), name, first);
    if (!moved.contains(top) || launches.isEmpty()) {
      return Optional.empty();
    }
    List<Statement> copied = declarationsFor(moved, body);
    if (!first && !areSameLater(copied, earlier, moved)) {
      return Optional.empty();
    }
    List<Change> changes = new ArrayList<>(launches);
    moved.forEach(statement -> changes.add(Layout.remove(statement)));
    changes.add(
        kernel
            .span()
            .back()
            .replace(
                "\n\n"
                    + kernelOf(
                        name, kernel, Stream.concat(copied.stream(), moved.stream()).toList())));
    return Optional.of(
        new Step(
            "A reset races with the other blocks: they run in any order, so one may have "
                + (first
                    ? "added its part before this clears it."
                    : "yet to use what this clears."),
            "Clear it %1$s the launch, and not in this kernel: with `cudaMemsetAsync` on the same stream, or by moving the reset into a kernel of its own that is launched %1$s this one."
                .formatted(first ? "before" : "after"),
            reset.span(),
            changes));
  }

  /** Whether a declaration above some resets reads what they clear. */
  private static boolean isReadFirst(Statement resets, List<Statement> body) {
    return resets
        .descendants()
        .filter(one -> one.is(Statement.Kind.SIMPLE))
        .map(Resets::cleared)
        .anyMatch(
            name ->
                body.stream()
                    .anyMatch(
                        one ->
                            one.precedes(resets)
                                && isDeclaration(one)
                                && one.span().mentions(name)));
  }

  /** Whether a later kernel gets from some declarations the values that the resets had here. */
  private static boolean areSameLater(
      List<Statement> copied, List<Statement> earlier, List<Statement> moved) {
    List<Span> used =
        Stream.concat(copied.stream(), moved.stream())
            .map(Statement::span)
            .flatMap(Expressions::namesIn)
            .filter(
                name ->
                    Declared.of(name)
                        .filter(found -> !found.span().has("\\*|__device__"))
                        .isPresent())
            .toList();
    return copied.stream()
            .flatMap(one -> one.span().find("=(.*)").stream())
            .allMatch(value -> Expressions.memoryIn(value.span(1)).isEmpty())
        && earlier.stream()
            .filter(one -> !copied.contains(one))
            .noneMatch(
                one ->
                    used.stream()
                        .anyMatch(name -> Expressions.mayChange(one.span().text(), name.text())));
  }

  private static List<Statement> declarationsFor(List<Statement> moved, List<Statement> body) {
    List<Statement> statements = new ArrayList<>(moved);
    for (int at = body.indexOf(moved.get(0)) - 1; at >= 0; at--) {
      Statement earlier = body.get(at);
      boolean needed =
          earlier.span().findAll("(\\w+)\\s*=(?!=)").stream()
              .anyMatch(
                  found ->
                      statements.stream().anyMatch(user -> user.span().mentions(found.text(1))));
      if (needed && isDeclaration(earlier)) {
        statements.add(0, earlier);
      }
    }
    return statements.subList(0, statements.size() - moved.size());
  }

  private static String kernelOf(String name, Statement kernel, List<Statement> statements) {
    String indent = Layout.indent(statements.get(0));
    return kernel.head().verbatim().replaceFirst("\\b" + kernel.name() + "\\b", name)
        + " {\n"
        + statements.stream()
            .map(one -> indent + one.span().verbatim() + "\n")
            .collect(Collectors.joining())
        + "}";
  }

  private static boolean onlyClears(Statement statement) {
    return statement
        .descendants()
        .filter(one -> one.is(Statement.Kind.SIMPLE))
        .allMatch(one -> one.span().match(CLEARS).isPresent());
  }

  private static boolean touchesShared(Statement statement) {
    return statement.span().findAll("\\w+").stream()
        .flatMap(name -> Declared.of(name.span(0)).stream())
        .anyMatch(Declared::isShared);
  }

  private static boolean isDeclaration(Statement statement) {
    return statement.is(Statement.Kind.SIMPLE)
        && statement.span().has("^[\\w:<>]+[\\s*&]+[\\w*&]")
        && !statement.span().has("atomic");
  }
}
