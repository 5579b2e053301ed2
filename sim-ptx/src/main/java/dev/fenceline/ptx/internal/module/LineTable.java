package dev.fenceline.ptx.internal.module;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Follows {@code .file} and {@code .loc}, to know the source line of each instruction of a routine.
 */
final class LineTable {
  private static final int DEEPEST_CHAIN = 200;

  /** A chain, with its length. */
  private record Known(Origin origin, int depth) {}

  private final Arguments arguments;
  private final Map<Long, String> files;
  private final Supplier<DebugNames> functions;
  private final Map<List<Long>, Known> latest = new HashMap<>();
  private final String routine;
  private @Nullable Origin current;

  LineTable(
      String symbol, Map<Long, String> files, Supplier<DebugNames> functions, Arguments arguments) {
    routine = SourceName.of(symbol).simple();
    this.files = files;
    this.functions = functions;
    this.arguments = arguments;
  }

  /** The path in a {@code .file} directive. */
  static String path(PtxParser.ItemContext file) {
    String quoted = file.STRING().getText();
    return unescape(quoted.substring(1, quoted.length() - 1));
  }

  void move(PtxParser.LocationContext location) {
    List<Long> at = numbers(location.position(0));
    Known caller = location.function == null ? null : callerAt(numbers(location.position(1)));
    String function =
        location.function == null ? routine : functions.get().at(location.function.getText());
    String path = files.get(at.get(0));
    // The compiler gives line 0 to code that it merged from several lines.
    if (path != null && at.get(1) > 0) {
      Known known =
          caller != null && caller.depth >= DEEPEST_CHAIN
              ? caller
              : new Known(
                  new Origin(
                      path, at.get(1).intValue(), function, caller == null ? null : caller.origin),
                  caller == null ? 1 : caller.depth + 1);
      latest.put(at, known);
      current = known.origin;
    }
  }

  /** Without line information, an instruction stands for itself. */
  Origin at(Spot spot) {
    return current != null ? current : new Origin(spot.file(), spot.line(), routine, null);
  }

  private @Nullable Known callerAt(List<Long> at) {
    String path = files.get(at.get(0));
    Known plain =
        path == null || at.get(1) == 0
            ? null
            : new Known(new Origin(path, at.get(1).intValue(), routine, null), 1);
    return latest.getOrDefault(at, plain);
  }

  private List<Long> numbers(PtxParser.PositionContext position) {
    return position.NUMBER().stream()
        .map(number -> arguments.count(number.getSymbol(), Integer.MAX_VALUE))
        .toList();
  }

  /** A path's bytes beyond ASCII are written in octal. */
  private static String unescape(String path) {
    String bytes = new String(path.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
    String plain =
        Pattern.compile("\\\\([0-3][0-7]{2}|\\\\)")
            .matcher(bytes)
            .replaceAll(
                escape ->
                    Matcher.quoteReplacement(
                        escape.group(1).length() == 1
                            ? "\\"
                            : Character.toString(Integer.parseInt(escape.group(1), 8))));
    return new String(plain.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8);
  }
}
