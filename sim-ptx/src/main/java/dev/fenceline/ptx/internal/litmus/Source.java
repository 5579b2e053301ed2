package dev.fenceline.ptx.internal.litmus;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Suggestions;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.litmus.LitmusParser.TestContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.TitleContext;
import java.io.File;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.atn.PredictionMode;

/** One file's tokens: their text, their values and errors that point at them. */
final class Source {
  private static final int LONGEST_QUOTE = 60;

  private final String path;
  private final String file;
  private final CommonTokenStream tokens;

  Source(String path, String text) {
    this.path = path;
    file =
        path.substring(Math.max(path.lastIndexOf('/'), path.lastIndexOf(File.separatorChar)) + 1);
    String clean = text.startsWith("\uFEFF") ? text.substring(1) : text;
    clean = clean.replace("\r\n", "\n").replace('\r', '\n');
    tokens = new CommonTokenStream(new LitmusLexer(CharStreams.fromString(clean)));
  }

  TestContext parse() {
    LitmusParser parser = new LitmusParser(tokens);
    parser.getInterpreter().setPredictionMode(PredictionMode.SLL);
    SyntaxGuard guard = new SyntaxGuard(this);
    parser.removeErrorListeners();
    parser.addErrorListener(guard);
    parser.addParseListener(guard);
    return parser.test();
  }

  /** What follows {@code PTX} on its line, or else the file's name. */
  String name(TitleContext title) {
    int first = title.getStart().getTokenIndex();
    int last = first;
    while (last < title.getStop().getTokenIndex()
        && tokens.get(last + 1).getLine() == title.getStart().getLine()) {
      last++;
    }
    return last > first ? text(first + 1, last) : file.replaceFirst("(?i)\\.litmus$", "");
  }

  /** As written, with one space for each run of blanks and comments. */
  String text(ParserRuleContext part) {
    return text(part.getStart().getTokenIndex(), part.getStop().getTokenIndex());
  }

  private String text(int first, int last) {
    StringBuilder text = new StringBuilder(tokens.get(first).getText());
    for (int i = first + 1; i <= last; i++) {
      if (tokens.get(i).getStartIndex() > tokens.get(i - 1).getStopIndex() + 1) {
        text.append(' ');
      }
      text.append(tokens.get(i).getText());
    }
    return text.toString();
  }

  /** The place of a part; {@code thread} tells apart the cells of one line. */
  Site site(ParserRuleContext part, String thread) {
    return new Site(
        List.of(new Site.Frame(file, part.getStart().getLine(), thread, text(part), path)), 0);
  }

  Site site(int line, String text) {
    return new Site(List.of(new Site.Frame(file, line, "", text, path)), 0);
  }

  /** A 64-bit pattern, written as a signed or an unsigned number. */
  long number(Token token) {
    String text = lowerCase(token).replace("\"", "");
    boolean negative = text.startsWith("-");
    String size = text.substring(negative ? 1 : 0);
    int radix = size.startsWith("0x") ? 16 : 10;
    String digits = size.substring(radix == 16 ? 2 : 0);
    if (digits.isEmpty() || !digits.chars().allMatch(c -> Character.digit(c, radix) >= 0)) {
      throw error(
          token, "%s is not a whole number; write one like `7`, `-7` or `0x7f`", quote(token));
    }
    try {
      return negative ? Long.parseLong("-" + digits, radix) : Long.parseUnsignedLong(digits, radix);
    } catch (NumberFormatException tooLarge) {
      throw error(token, "%s is out of range; use a number that fits in 64 bits", quote(token));
    }
  }

  /** Checks the value of a token that counts or numbers something. */
  int inRange(Token token, long value, String what, int lowest, int highest) {
    if (value < lowest || value > highest) {
      throw error(token, "%s %d is out of range; use %d to %d", what, value, lowest, highest);
    }
    return (int) value;
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be one more dependency.
  BadInputException error(Token at, String format, Object... arguments) {
    return new BadInputException(
        path,
        at.getLine(),
        at.getCharPositionInLine() + 1,
        String.format(Locale.ROOT, format, arguments));
  }

  static boolean isNumber(Token token) {
    return token.getType() == LitmusLexer.NUMBER;
  }

  static String lowerCase(Token token) {
    return token.getText().toLowerCase(Locale.ROOT);
  }

  static String quote(Token token) {
    return quote(token.getText());
  }

  static String quote(String text) {
    return "`"
        + (text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text)
        + "`";
  }

  static String count(int number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  /** Ends a message with the nearest known word, or else with some general advice. */
  static String suggest(String word, Collection<String> known, String otherwise) {
    String nearest = word.length() > LONGEST_QUOTE ? "" : Suggestions.didYouMean(word, known);
    return nearest.isEmpty() ? "; " + otherwise : nearest;
  }
}
