package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.kernel.Scope;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Raises an order or widens a scope where the source spells one out. */
final class Qualifiers {
  private static final String SEMANTICS =
      "\\.(weak|volatile|relaxed|acquire|release|acq_rel|sc)\\b";
  private static final String SCOPE = "\\.(cta|cluster|gpu|gl|sys)\\b";
  private static final String ORDER_WORD = "(?i)relaxed|acquire(?!_rel)|release|consume";
  private static final String SCOPE_WORD =
      "(?<=thread_scope_)(?:thread|block|device)\\b|(?<=THREAD_SCOPE_)(?:THREAD|BLOCK|CLUSTER|DEVICE)\\b";
  private static final String BUILT_IN =
      "\\b(atomic[A-Z][A-Za-z]+|__threadfence)(?:_block)?(\\(\\)|(?=\\s*\\())";

  private Qualifiers() {}

  /** For an instruction in PTX, or in an {@code asm} statement. */
  static Optional<Step> inPtx(Need need, Statement statement) {
    String opcode =
        switch (need.has().kind()) {
          case LOAD -> "ld";
          case STORE -> "st";
          case ATOM, RED -> need.acquire().isPresent() ? "atom" : "(?:atom|red)";
          case FENCE -> "(?:fence|membar)(?!\\.proxy)";
          case MBARRIER_ARRIVE -> "mbarrier\\.arrive(?:\\.expect_tx)?";
          default -> "mbarrier\\.(?:try|test)_wait(?:\\.parity)?";
        };
    boolean ptx =
        statement.file().language() == SourceFile.Language.PTX
            || statement.span().has("\\basm\\b|__asm");
    return statement
        .span()
        .find("(?:(?<![\\w.])|(?<=\\\\[nt]))((?:multimem\\.)?" + opcode + ")((?:\\.[\\w:]+)+)")
        .filter(found -> ptx)
        .map(
            found -> {
              // A cache operator goes only with a weak access.
              String rest =
                  found
                      .text(2)
                      .replaceAll(SEMANTICS + "|" + SCOPE + "|\\.(ca|cg|cs|cv|lu|nc|wb|wt)\\b", "");
              String name = found.text(1).replace("membar", "fence");
              return Step.replace(
                  need.why(),
                  found.span(0),
                  name + "." + Words.of(need.order()) + "." + Words.of(need.scope()) + rest);
            });
  }

  static Optional<Step> inJava(Need need, Statement statement) {
    String methods =
        switch (need.has().kind()) {
          case LOAD -> "load\\w*|await";
          case STORE -> "store\\w*";
          case FENCE -> "fence";
          default -> "atom|red|cas";
        };
    for (Invocation call : Invocation.in(statement.head(), methods)) {
      Optional<Span.Match> given =
          call.inside()
              .find(
                  "\\b(Order\\.)?(?:WEAK|RELAXED|ACQUIRE|RELEASE|ACQ_REL|SC)\\s*,\\s*(Scope\\.)?(?:CTA|CLUSTER|GPU|SYS)\\b");
      if (given.isPresent()) {
        return Optional.of(
            Step.replace(
                need.why(),
                given.get().span(0),
                given.get().text(1) + need.order() + ", " + given.get().text(2) + need.scope()));
      } else if (!need.has().order().isStrong() && !call.name().has("await")) {
        String more =
            ", " + constant(statement, need.order()) + ", " + constant(statement, need.scope());
        return Optional.of(
            Step.replace(
                need.why(),
                call.span(),
                call.name().text() + "(" + call.inside().text() + more + ")"));
      }
    }
    return Optional.empty();
  }

  static String constant(Statement near, Enum<?> value) {
    String type = value.getDeclaringClass().getSimpleName();
    return (near.file().all().has("import static [\\w.]+\\." + type + "\\.(\\*|" + value + ")")
            ? ""
            : type + ".")
        + value;
  }

  /** Changes a word such as {@code relaxed} in an argument or in a function's name. */
  static Optional<Step> order(Need need, Statement statement, Sources sources) {
    String wanted = AtomicReferences.name(need.order());
    List<Span> calls =
        Invocation.in(
                statement.head(),
                need.has().kind() == InstructionOrdering.Kind.LOAD ? "load|wait" : "store")
            .stream()
            .map(Invocation::span)
            .toList();
    return Stream.concat(calls.stream(), Stream.of(statement.head()))
        .flatMap(span -> span.findAll("[\\w:]+").stream())
        .map(found -> found.span(0))
        .flatMap(
            name ->
                name
                    .find(ORDER_WORD)
                    .filter(word -> word.text(0).equalsIgnoreCase(Words.of(need.has().order())))
                    .map(word -> name.text().replace(word.text(0), inCaseOf(word.text(0), wanted)))
                    .filter(
                        other ->
                            other.matches("(?i).*(memory_order|ATOMIC_|sem_).*")
                                || sources.known().stream()
                                    .anyMatch(
                                        file -> file.all().mentions(other.replaceAll(".*:", ""))))
                    .map(other -> Step.replace(need.why(), name, other))
                    .stream())
        .findFirst();
  }

  private static String inCaseOf(String model, String word) {
    if (Character.isUpperCase(model.charAt(1))) {
      return word.toUpperCase(Locale.ROOT);
    }
    return Character.isUpperCase(model.charAt(0))
        ? Character.toUpperCase(word.charAt(0)) + word.substring(1)
        : word;
  }

  /** Widens the scope that a statement names, or that the type of a variable in it does. */
  static Optional<Step> scope(Need need, Statement statement) {
    String suffix = need.scope() == Scope.SYS ? "_system" : "";
    Optional<Step> builtIn =
        statement
            .head()
            .find(BUILT_IN)
            .map(
                found ->
                    Step.replace(
                        need.why(), found.span(0), found.text(1) + suffix + found.text(2)));
    return builtIn.or(
        () ->
            declarations(statement.head(), 2)
                .flatMap(span -> span.findAll("[\\w:]+").stream())
                .flatMap(
                    name ->
                        name
                            .span(0)
                            .find(SCOPE_WORD)
                            .map(
                                word ->
                                    name.text(0)
                                            .substring(
                                                0, word.span(0).start() - name.span(0).start())
                                        + inCaseOf(
                                            word.text(0), AtomicReferences.name(need.scope())))
                            .filter(other -> !other.equals(name.text(0)))
                            .map(other -> Step.replace(need.why(), name.span(0), other))
                            .stream())
                .findFirst());
  }

  /** A span, and what declares the names in it, as far as some steps lead. */
  private static Stream<Span> declarations(Span span, int steps) {
    Stream<Span> declared =
        span.findAll("\\b[A-Za-z_]\\w*").stream()
            .filter(unused -> steps > 0)
            .flatMap(
                name ->
                    Stream.concat(
                        Declared.named(name.text(0), span).map(Declared::span).stream(),
                        span
                            .file()
                            .all()
                            .find(
                                "\\b(?:using|auto)\\s+"
                                    + name.text(0)
                                    + "\\s*=[^;]*|\\btypedef[^;]*\\b"
                                    + name.text(0)
                                    + "\\s*;")
                            .map(alias -> alias.span(0))
                            .stream()));
    return Stream.concat(
        Stream.of(span), declared.flatMap(other -> declarations(other, steps - 1)));
  }
}
