package dev.fenceline.cli.internal.result;

import java.util.List;
import java.util.regex.Pattern;
import picocli.CommandLine.Help.Ansi.IStyle;
import picocli.CommandLine.Help.Ansi.Style;

/**
 * How text results are shown.
 *
 * @param quiet whether to leave out what went as it should, and all but the gist of the rest
 */
public record TextStyle(boolean coloured, boolean quiet) {
  public static final TextStyle PLAIN = new TextStyle(false, false);

  /** Source lines are indented further than any of these, so their text is never coloured. */
  private static final List<Highlight> HIGHLIGHTS =
      List.of(
          new Highlight("^(FAIL|NOT AS EXPECTED:)", Style.bold, Style.fg_red),
          new Highlight("^(PASS|As expected:)", Style.bold, Style.fg_green),
          new Highlight("^(INCONCLUSIVE|NOT CONFIRMED:)", Style.bold, Style.fg_yellow),
          new Highlight(
              "^(== .*|(\\[\\d+] )?(Data race|Assertion failed|Hang|Misuse))", Style.bold),
          new Highlight("(?<=^  )Why:", Style.bold),
          new Highlight("(?<=^  )Fix:", Style.bold, Style.fg_green),
          new Highlight("(?<=^  )(Caveat|Warning):", Style.fg_yellow),
          new Highlight("(?<=^ {6})[^ :]+:\\d+(?=  )", Style.fg_cyan),
          new Highlight("(?<=^ {4})> .*", Style.fg_red),
          new Highlight("^\\+.*", Style.fg_green),
          new Highlight("^-.*", Style.fg_red));

  private record Highlight(Pattern pattern, String on) {
    Highlight(String pattern, IStyle... styles) {
      this(Pattern.compile(pattern, Pattern.MULTILINE), Style.on(styles));
    }
  }

  /** The text of a report, with colours if they are wanted. */
  public String show(String text) {
    String shown = text;
    for (Highlight highlight : coloured ? HIGHLIGHTS : List.<Highlight>of()) {
      shown = highlight.pattern.matcher(shown).replaceAll(highlight.on + "$0" + Style.reset.on());
    }
    return shown;
  }
}
