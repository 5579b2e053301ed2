package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A loop that waits for a plain variable. The compiler reads that once or not at all, so the
 * execution holds no such loop, and only the source shows it.
 */
final class PlainSpins {
  private static final String IDLE = ";|continue;|break;|__nanosleep\\(.*|__threadfence\\w*\\(\\);";

  private PlainSpins() {}

  static Stream<Fix> fixes(Symptom symptom) {
    return symptom.functionsAndCallees().stream()
        .filter(function -> function.file().language() == SourceFile.Language.CUDA)
        .flatMap(Statement::descendants)
        .flatMap(loop -> flagOf(loop).stream())
        .flatMap(flag -> scopes(symptom, flag).map(scope -> fix(symptom, flag, scope)));
  }

  private static Optional<Span> flagOf(Statement loop) {
    if (!loop.is(Statement.Kind.LOOP) || loop.head().has(";[^;]*;\\s*\\S")) {
      return Optional.empty();
    }
    List<Span> read = new ArrayList<>(List.of(loop.head()));
    for (Statement inner : loop.children().get(0).descendants().toList()) {
      Optional<Span.Match> copy =
          inner.span().match("[\\w\\s]+=\\s*(" + Expressions.PLACE + ")\\s*;");
      if (inner.is(Statement.Kind.IF)) {
        read.add(inner.head());
      } else if (copy.isPresent()) {
        read.add(copy.get().span(1));
      } else if (!inner.is(Statement.Kind.BLOCK) && inner.span().match(IDLE).isEmpty()) {
        return Optional.empty();
      }
    }
    if (read.stream().anyMatch(span -> span.has("\\w\\s*[(<]\\S*\\(|\\w\\(|\\+\\+|--|volatile"))) {
      return Optional.empty();
    }
    return read.stream()
        .flatMap(span -> Expressions.memoryIn(span).stream())
        .filter(place -> Declared.of(place).filter(Declared::isVolatile).isEmpty())
        .findFirst();
  }

  private static Stream<Scope> scopes(Symptom symptom, Span flag) {
    if (Declared.of(flag).filter(Declared::isShared).isPresent()) {
      return Stream.of(Scope.CTA);
    }
    boolean far = symptom.unordered().filter(race -> race.distance() == Scope.SYS).isPresent();
    return far ? Stream.of(Scope.SYS) : Stream.of(Scope.GPU, Scope.SYS);
  }

  private static Fix fix(Symptom symptom, Span flag, Scope scope) {
    String why =
        "A spin on a plain variable: `%s` is neither atomic nor volatile, so the compiler reads it once or drops the `while` loop. A volatile flag would also need a fence on each side."
            .formatted(flag.text());
    String name = Expressions.root(flag.text());
    Stream<Step> stores =
        symptom
            .sources()
            .functions()
            .filter(function -> function.head().has("__global__|__device__"))
            .flatMap(Statement::descendants)
            .filter(
                one ->
                    one.span()
                        .match(Expressions.ASSIGNMENT)
                        .filter(
                            found ->
                                Expressions.root(found.text(1)).equals(name)
                                    && Expressions.isMemory(found.span(1))
                                    && !found.text(3).matches("0|false"))
                        .isPresent())
            .filter(
                one ->
                    symptom.functions().contains(one.function())
                        || one.function().span().contains(flag))
            .flatMap(one -> AtomicReferences.store(why, one, Order.RELEASE, scope).stream())
            .map(step -> step.saying(step.words().replaceFirst(" Include .*", "")));
    Stream<Step> fences =
        symptom.functionsAndCallees().stream()
            .flatMap(Statement::descendants)
            .filter(
                one ->
                    one.is(Statement.Kind.SIMPLE)
                        && one.span().has("^atomic[A-Z]\\w*\\([^,]*\\b" + name + "\\b"))
            .filter(
                one ->
                    !new Span(one.file(), one.function().span().start(), one.span().start())
                        .has("fence"))
            .map(one -> Step.before(why, one, Fences.code(scope)));
    return new Fix(
        Stream.of(Stream.of(AtomicReferences.load(why, flag, Order.ACQUIRE, scope)), stores, fences)
            .flatMap(Function.identity())
            .toList());
  }
}
