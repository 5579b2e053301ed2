package dev.fenceline.cli.internal.source;

import java.util.List;

/**
 * A call or a kernel's launch, or the name and parameters of a function.
 *
 * @param configuration what stands between a launch's triple brackets
 * @param inside what stands between its parentheses
 */
public record Invocation(
    Span name, List<Span> templateArguments, List<Span> configuration, Span inside) {
  /** Those in a span whose names match a pattern that has no groups. */
  public static List<Invocation> in(Span span, String name) {
    return span
        .findAll(
            "\\b("
                + name
                + ")\\s*+(?:<(?!<)((?:[^<>;(){}]|<[^<>;]*+>)*+)>\\s*+)?(?:<<<([^;]*?)>>>\\s*+)?\\(")
        .stream()
        .map(
            found -> {
              int open = found.span(0).end();
              int close = Math.max(open, span.file().skip(open - 1) - 1);
              return new Invocation(
                  found.span(1),
                  parts(found, 2),
                  parts(found, 3),
                  new Span(span.file(), open, close));
            })
        .toList();
  }

  private static List<Span> parts(Span.Match found, int group) {
    return found.text(group).isEmpty() ? List.of() : found.span(group).split();
  }

  public List<Span> arguments() {
    return inside.split();
  }

  public Span span() {
    return new Span(name.file(), name.start(), Math.min(inside.end() + 1, name.file().all().end()));
  }
}
