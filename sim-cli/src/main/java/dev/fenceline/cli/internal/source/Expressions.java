package dev.fenceline.cli.internal.source;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Patterns for the parts of C++ expressions that fixes rewrite. */
public final class Expressions {
  private static final String INDEX = "\\[(?:[^\\[\\]]++|\\[(?:[^\\[\\]]++|\\[[^\\[\\]]*+])*+])*+]";
  private static final String GROUP = "\\((?:[^()]++|\\((?:[^()]++|\\([^()]*+\\))*+\\))*+\\)";

  /** A variable, an element, a member or a dereference. It has no groups. */
  public static final String PLACE =
      "(?:\\*\\s*+(?:%2$s\\s*+(?=[\\w&]))?&?)?(?:[A-Za-z_]\\w*+|%2$s)(?:\\s*+%1$s|\\.\\w++|->\\w++)*+"
          .formatted(INDEX, GROUP);

  /** A place that is assigned to, its operator if any, and the value. */
  public static final String ASSIGNMENT = "(" + PLACE + ")\\s*+([-+*/|&^]?)=(?!=)\\s*+(.*?)\\s*;";

  /** A statement that leaves out what follows it. */
  public static final String JUMP = "\\b(?:return|break|continue|goto)\\b";

  private Expressions() {}

  /** The variable or member that a place is, or is an element of. */
  public static String root(String place) {
    String bare = place.replaceAll(INDEX, "").replaceAll("\\s*[-+](?!>).*", "");
    return bare.replaceAll("(?s)\\W*$", "").replaceAll("(?s).*\\W", "");
  }

  /** A pointer to a place. */
  private static String address(String place) {
    String bare = withoutParentheses(place);
    return bare.startsWith("*") ? bare.substring(1).strip() : "&" + bare;
  }

  /** The same, in a form that the built-in atomics take. */
  public static String plainAddress(Span place) {
    return Declared.of(place)
            .filter(Declared::isVolatile)
            .map(found -> "(" + found.type() + "*) ")
            .orElse("")
        + address(place.text());
  }

  public static String withoutParentheses(String expression) {
    return expression.matches(GROUP)
        ? expression.substring(1, expression.length() - 1).strip()
        : expression;
  }

  /** An expression in a form that any operator can be put beside. */
  public static String operand(String expression) {
    return expression.matches("[\\w.]+|" + PLACE) ? expression : "(" + expression + ")";
  }

  /** Whether some code assigns to a variable, or takes its address. */
  public static boolean mayChange(String code, String name) {
    return code.matches(
        "(?s).*(\\b%1$s\\s*(([-+*/%%|&^]|<<|>>)?=[^=]|\\+\\+|--)|(\\+\\+|--|&)\\s*%1$s\\b).*"
            .formatted(name));
  }

  /** The same, for any of the names in an expression. */
  public static boolean mayChange(String code, Span expression) {
    return namesIn(expression).anyMatch(name -> mayChange(code, name.text()));
  }

  public static Stream<Span> namesIn(Span expression) {
    return expression.findAll("\\b[A-Za-z_]\\w*").stream().map(found -> found.span(0));
  }

  public static boolean areSame(String one, String other) {
    return withoutParentheses(one.strip())
        .replaceAll("\\s", "")
        .equals(withoutParentheses(other.strip()).replaceAll("\\s", ""));
  }

  /**
   * The places in a span that are memory which other threads may reach, but not their addresses.
   */
  public static List<Span> memoryIn(Span span) {
    return span
        .findAll(
            "(?<![\\w.>])(?!\\()"
                + PLACE.replace("(?:\\*", "(?:(?<![\\w)\\]]\\s?)\\*")
                + "(?!\\s*+[(:])")
        .stream()
        .map(found -> found.span(0))
        .filter(place -> !new Span(span.file(), span.start(), place.start()).has("(?<!&)&\\s*$"))
        .filter(Expressions::isMemory)
        .toList();
  }

  public static boolean isMemory(Span place) {
    Optional<Declared> declared = Declared.named(place.text().replaceFirst("\\..*", ""), place);
    return place.has("[*\\[]|->") || declared.filter(Declared::outlivesThread).isPresent();
  }
}
