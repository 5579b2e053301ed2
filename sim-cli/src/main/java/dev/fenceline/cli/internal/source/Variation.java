package dev.fenceline.cli.internal.source;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The smallest group of threads that seems to agree on the value of an expression. */
public enum Variation {
  GRID,
  BLOCK,
  WARP,
  LANE;

  private static final String WARP_SIZE = "(?:32u?|(?i:\\w*warp_?size\\w*|k?warp|k?lanes))\\b";

  /** What follows a thread's index, and leaves only its warp to matter. */
  private static final String BY_WARP =
      "^\\s*+(?:/\\s*+%1$s|>>\\s*+5\\b|(?:<|>=)\\s*+(?:%1$s|64\\b|96\\b|128\\b|256\\b))"
          .formatted(WARP_SIZE);

  public boolean exceeds(Variation other) {
    return compareTo(other) > 0;
  }

  public static Variation of(Span expression) {
    return of(expression, new HashSet<>());
  }

  private static Variation of(Span expression, Set<Span> seen) {
    if (!seen.add(expression)) {
      return GRID;
    }
    return widest(
        expression.findAll("\\b[A-Za-z_]\\w*+(?:\\.[xyz]\\b)?").stream()
            .map(
                name -> {
                  Variation own = ofName(name.span(0), seen);
                  Span rest = new Span(expression.file(), name.span(0).end(), expression.end());
                  return own == LANE && rest.has(BY_WARP) ? WARP : own;
                }));
  }

  private static Variation ofName(Span name, Set<Span> seen) {
    if (name.has("^threadIdx\\.[yz]")) {
      return WARP;
    } else if (name.has("^(threadIdx|thread_rank|elect\\w*|lane_?[iI]d)\\b")) {
      return LANE;
    } else if (name.has("^(blockIdx|block_rank)\\b")) {
      return BLOCK;
    }
    return widest(valuesOf(name).map(value -> of(value, seen)));
  }

  /** What is assigned to a variable, or passed for a parameter. */
  public static Stream<Span> valuesOf(Span name) {
    return name.file().functionAt(name.start()).stream()
        .flatMap(function -> values(name.text(), function));
  }

  private static Stream<Span> values(String name, Statement function) {
    Stream<Span> assigned =
        function.span().findAll("(?<![\\w.>])" + name + "\\s*+[-+|^]?=(?!=)([^;]++)").stream()
            .flatMap(found -> found.span(1).split().stream().limit(1));
    List<Span> parameters = function.signature().map(Invocation::arguments).orElse(List.of());
    Stream<Span> passed =
        IntStream.range(0, parameters.size())
            .filter(at -> parameters.get(at).has("\\b" + name + "$"))
            .boxed()
            .flatMap(
                at ->
                    Invocation.in(function.file().all(), function.name()).stream()
                        .filter(call -> !function.span().contains(call.name()))
                        .flatMap(call -> call.arguments().stream().skip(at).limit(1)));
    return Stream.concat(assigned, passed);
  }

  private static Variation widest(Stream<Variation> some) {
    return some.max(Comparator.naturalOrder()).orElse(GRID);
  }
}
