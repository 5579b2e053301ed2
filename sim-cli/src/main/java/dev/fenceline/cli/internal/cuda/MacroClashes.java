package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gets a param such as {@code N} out of the way of code that has a name of its own like that. The
 * macro is defined after the source's first includes, or left to the scenario's arithmetic. Neither
 * is done if the preprocessor tests it, since other code would then be checked.
 */
record MacroClashes(Nvcc nvcc, Source.Cuda source) {
  private static final Pattern ERROR = Pattern.compile("(?m)^(.+)\\((\\d{1,9})\\): error");
  private static final Pattern LAYOUT = Pattern.compile("(?m)^#(?:line)? \\d.*+|[ \\t]++|\\s");

  /** A unit to try in place of one that nvcc refused, if a macro is on the first faulty line. */
  Optional<Unit> avoid(Unit unit, String errors) {
    Matcher error = ERROR.matcher(errors);
    if (!error.find()) {
      return Optional.empty();
    }
    String line =
        new SourceFiles(source.path()).line(error.group(1), Integer.parseInt(error.group(2)));
    boolean inHeader = !error.group(1).equals(source.path().toAbsolutePath().toString());
    List<String> words = List.of(line.split("\\W+", -1));
    Unit next = unit;
    for (String macro : unit.macros().keySet().stream().filter(words::contains).toList()) {
      if (inHeader && !unit.late().contains(macro) && isUntested(unit, macro, Unit::opening)) {
        next = next.postponing(macro);
      } else if (source.plan().values().anyMatch(value -> Expression.mentions(value, macro))
          && isUntested(unit, macro, Unit::text)) {
        next = next.without(macro);
      }
    }
    return next.equals(unit) ? Optional.empty() : Optional.of(next);
  }

  /** Whether the macro only ever replaces its name, in some part of the unit. */
  private boolean isUntested(Unit unit, String macro, Function<Unit, String> part) {
    try {
      String marked = nvcc.preprocess(part.apply(unit.with(macro, Unit.MARK)));
      String plain = nvcc.preprocess(part.apply(unit.without(macro)));
      return tokens(marked.replace(Unit.MARK, macro)).equals(tokens(plain));
    } catch (BadInputException tested) {
      return false;
    }
  }

  private static String tokens(String preprocessed) {
    return LAYOUT.matcher(preprocessed).replaceAll("");
  }
}
