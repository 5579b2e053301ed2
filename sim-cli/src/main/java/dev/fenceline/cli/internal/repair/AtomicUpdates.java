package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.kernel.Scope;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A read, a change and a write of one place become one atomic, which computes the same. */
final class AtomicUpdates {
  private static final String WHY =
      "A read-modify-write: two threads can both read the old value, and then one's update is lost.";
  private static final Map<String, String> NAMES =
      Map.of("+", "Add", "-", "Sub", "|", "Or", "&", "And", "^", "Xor", "max", "Max", "min", "Min");

  private AtomicUpdates() {}

  static Stream<Fix> fixes(Symptom symptom) {
    List<Update> updates =
        symptom
            .accesses()
            .filter(access -> access.site().main() == 0)
            .flatMap(access -> symptom.sources().statements(access.site().own()).stream())
            .filter(statement -> statement.file().language() == SourceFile.Language.CUDA)
            .flatMap(
                statement ->
                    Stream.concat(
                            Stream.of(statement),
                            Stream.of(1, 2).flatMap(places -> statement.neighbour(places).stream()))
                        .flatMap(one -> Update.at(one).stream())
                        .filter(update -> update.whole().line() <= statement.span().line())
                        .limit(1))
            .filter(update -> Expressions.isMemory(update.place()))
            .distinct()
            .toList();
    // An update that meets a plain read elsewhere lacks a barrier, and no atomic gives it one.
    boolean allUpdate =
        symptom
            .accesses()
            .allMatch(
                access ->
                    access.kind() == Defect.Access.Kind.STRONG
                        || updates.stream()
                            .anyMatch(update -> covers(update, access.site().line())));
    if (updates.isEmpty() || !allUpdate || symptom.unordered().isEmpty()) {
      return Stream.empty();
    }
    Scope scope = symptom.unordered().get().distance() == Scope.SYS ? Scope.SYS : Scope.GPU;
    return Stream.of(true, false)
        .map(
            builtIn ->
                new Fix(updates.stream().map(update -> step(update, builtIn, scope)).toList()));
  }

  private static boolean covers(Update update, int line) {
    return Stream.concat(Stream.of(update.whole()), update.rest().stream().map(Change::span))
        .anyMatch(span -> span.line() <= line && line <= span.file().lineOf(span.end()));
  }

  /** The built-in functions take only some types, and libcu++ takes the others. */
  private static Step step(Update update, boolean builtIn, Scope scope) {
    String name = Objects.requireNonNull(NAMES.get(update.operator()));
    Optional<Declared> declared = Declared.of(update.place());

    boolean negates =
        name.equals("Sub")
            && declared.filter(found -> found.type().matches("float|double")).isPresent();
    String atomic =
        builtIn
            ? "atomic%s%s(%s, %s)"
                .formatted(
                    negates ? "Add" : name,
                    scope == Scope.SYS ? "_system" : "",
                    Expressions.plainAddress(update.place()),
                    negates ? negated(update, declared.orElseThrow().type()) : update.operand())
            : "%s.fetch_%s(%s, cuda::memory_order_relaxed)"
                .formatted(
                    AtomicReferences.to(update.place(), scope),
                    name.toLowerCase(Locale.ROOT),
                    update.operand());
    Step step =
        Step.replace(WHY, update.whole(), update.form().formatted(atomic)).with(update.rest());
    step =
        update.rest().isEmpty()
            ? step
            : step.adding("It does the whole update, so drop the store below.");
    return builtIn ? step : step.including(AtomicReferences.HEADER);
  }

  /** An unsigned number would wrap, so one that is not known to be floating is converted first. */
  private static String negated(Update update, String type) {
    String operand = update.operand();
    boolean floating =
        operand.matches("[\\d.]+f?")
            || (operand.matches("\\w+(\\[[^\\[\\]]*])?")
                && Declared.named(Expressions.root(operand), update.place())
                    .filter(found -> found.type().matches("float|double"))
                    .isPresent());
    return floating ? "-" + operand : "-%s(%s)".formatted(type, operand);
  }
}
