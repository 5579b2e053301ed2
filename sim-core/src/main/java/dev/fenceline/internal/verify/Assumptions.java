package dev.fenceline.internal.verify;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Suggestions;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the assumptions that a user grants. */
public final class Assumptions {
  private static final Pattern LINE = Pattern.compile("(.+):\\s*([1-9][0-9]{0,8})");

  private Assumptions() {}

  /** Parses names, each perhaps with {@code @file:line}, and drops repeats. */
  public static List<Grant> parse(List<String> texts) {
    return texts.stream().map(Assumptions::parse).distinct().toList();
  }

  /** A program under the readings and program-wide assumptions that some options put in force. */
  public static Program applied(Program program, Options options) {
    return program.under(inForce(options));
  }

  public static Set<Assumption> inForce(Options options) {
    return inForce(options.strict(), parse(options.assumptions()));
  }

  /** As a report lists them. */
  public static List<String> granted(Options options) {
    return parse(options.assumptions()).stream().map(Grant::toString).toList();
  }

  public static Set<Assumption> inForce(boolean strict, List<Grant> grants) {
    Set<Assumption> on = Grounds.profile(strict);
    grants.stream().map(Grant::assumption).filter(Assumption::isProgramWide).forEach(on::add);
    return on;
  }

  private static Grant parse(String text) {
    String[] parts = text.split("@", 2);
    String name = parts[0].strip();
    List<String> names = Arrays.stream(Assumption.values()).map(Assumption::toString).toList();
    int index = names.indexOf(name.toLowerCase(Locale.ROOT));
    if (index < 0) {
      String hint = Suggestions.didYouMean(name, names);
      throw new BadInputException(
          "unknown assumption `"
              + name
              + "`"
              + (hint.isEmpty() ? "; the assumptions are " + String.join(", ", names) : hint));
    }
    Assumption assumption =
        Assumption.valueOf(names.get(index).toUpperCase(Locale.ROOT).replace('-', '_'));
    if (parts.length == 1) {
      return Grant.everywhere(assumption);
    }
    if (assumption.isProgramWide()) {
      throw new BadInputException(
          "`"
              + assumption
              + "` holds for the whole program or not at all; leave out the `@` and the line");
    }
    Matcher line = LINE.matcher(parts[1].strip());
    if (!line.matches()) {
      throw new BadInputException(
          "`"
              + text
              + "` must end in a file and a line, as in `"
              + assumption
              + "@Kernel.java:12`");
    }
    return new Grant(assumption, line.group(1).strip(), Integer.parseInt(line.group(2)));
  }
}
