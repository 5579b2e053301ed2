package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A helper whose fence or order turns on a parameter is mended where it is called. */
final class Switches {
  private static final String FENCES = "(?i)threadfence|membar|fence\\.|acq_rel|seq_cst|";

  private static final String ONLY_ORDERS = "^[\\w:.]*(?:fence|sync)\\w*\\(";

  /** A string, or as its group a word that names no function. */
  private static final String OPERAND = "\"[^\"]*+\"|\\b([\\w:]++)(?!\\s*+\\()";

  private Switches() {}

  /**
   * @param chain the statements that lead to the access, the innermost first
   */
  static Stream<Step> flipped(Need need, List<Statement> chain) {
    String effect = FENCES + (need.release().isPresent() ? "release" : "acquire");
    return IntStream.range(1, chain.size())
        .boxed()
        .flatMap(
            level -> {
              Statement helper = chain.get(level - 1).function();
              return switchesOf(helper, effect)
                  .filter(
                      name -> decidesOnlyOrder(helper, name, name + "\\s*\\?.*(?:" + effect + ")"))
                  .flatMap(name -> flip(need, name, chain.subList(level - 1, chain.size())));
            });
  }

  /** The names that decide whether a function has some effect. */
  private static Stream<String> switchesOf(Statement helper, String effect) {
    return helper
        .descendants()
        .filter(statement -> statement.span().has(effect))
        .flatMap(
            statement ->
                statement.is(Statement.Kind.IF)
                    ? Stream.of(statement.head())
                    : statement.head().findAll("\\w+\\s*\\?").stream()
                        .filter(unused -> statement.is(Statement.Kind.SIMPLE))
                        .map(found -> found.span(0)))
        .flatMap(condition -> condition.findAll("\\w+").stream())
        .map(found -> found.text(0))
        .distinct();
  }

  /**
   * Otherwise another value could pass the check by leaving work out, or by doing other work.
   *
   * @param allowed matches the plain statements that may use the name
   */
  private static boolean decidesOnlyOrder(Statement function, String name, String allowed) {
    return function
        .children()
        .get(0)
        .descendants()
        .filter(one -> one.head().mentions(name))
        .allMatch(
            one ->
                one.is(Statement.Kind.IF)
                    ? operands(one.children().subList(0, 1))
                        .equals(operands(one.children().subList(1, one.children().size())))
                    : one.head().has("^static_assert|" + allowed));
  }

  /** The variables and numbers that some arms work on, outside their fences and barriers. */
  private static Set<String> operands(List<Statement> arms) {
    return arms.stream()
        .flatMap(Statement::descendants)
        .filter(one -> !one.head().has(ONLY_ORDERS))
        .flatMap(one -> one.head().findAll(OPERAND).stream())
        .map(found -> found.text(1))
        .filter(word -> !word.matches("|asm|volatile|.*(memory_order|thread_scope).*"))
        .collect(Collectors.toSet());
  }

  /** Follows a parameter out to the call that gives it a value. */
  private static Stream<Step> flip(Need need, String name, List<Statement> chain) {
    Statement helper = chain.get(0).function();
    List<Span> ordinary = helper.signature().map(Invocation::arguments).orElse(List.of());
    List<Span> template =
        helper
            .head()
            .find("template\\s*<([^<>]*)>")
            .map(found -> found.span(1).split())
            .orElse(List.of());
    boolean isTemplate = template.stream().anyMatch(one -> one.mentions(name));
    List<Span> parameters = isTemplate ? template : ordinary;
    int position =
        IntStream.range(0, parameters.size())
            .filter(at -> parameters.get(at).has("\\b(bool|int)\\s+" + Pattern.quote(name) + "\\b"))
            .findFirst()
            .orElse(-1);
    if (position < 0 || chain.size() < 2) {
      return Stream.empty();
    }
    String why =
        need.why()
            + " The order in `"
            + helper.name()
            + "` is its caller's choice, through `"
            + name
            + "`.";
    return Invocation.in(chain.get(1).head(), helper.name()).stream()
        .flatMap(
            call -> {
              List<Span> given = isTemplate ? call.templateArguments() : call.arguments();
              if (position < given.size()) {
                Span argument = given.get(position);
                Step here =
                    Step.replace(why, argument, opposite(argument))
                        .saying(
                            "Pass `%s` for `%s` in this call, in place of `%s`."
                                .formatted(opposite(argument), name, argument.text()));
                Statement caller = chain.get(1);
                boolean passesOn =
                    decidesOnlyOrder(
                        caller.function(), argument.text(), Pattern.quote(helper.name()));
                return Stream.concat(
                    passesOn
                        ? flip(need, argument.text(), chain.subList(1, chain.size()))
                        : Stream.empty(),
                    Stream.of(here));
              }
              String value = opposite(parameters.get(position));
              Change change =
                  given.isEmpty()
                      ? (isTemplate
                          ? call.name().back().replace("<" + value + ">")
                          : call.inside().replace(value))
                      : given.get(given.size() - 1).back().replace(", " + value);
              return Stream.of(
                      new Step(
                          why,
                          "Pass `%s` for `%s` in this call.".formatted(value, name),
                          call.span(),
                          List.of(change)))
                  .filter(unused -> position == given.size());
            });
  }

  private static String opposite(Span value) {
    return value.has("\\b(true|1)$") ? "false" : "true";
  }
}
