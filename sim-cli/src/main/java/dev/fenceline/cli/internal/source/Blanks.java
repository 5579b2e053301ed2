package dev.fenceline.cli.internal.source;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Turns what is no code into spaces, so that every offset and line stays where it was. */
public final class Blanks {
  private static final String LITERAL =
      "(?<![\\w])R\"(\\w*)\\((?s:.*?)\\)\\1\"|\"(?:[^\"\\\\\\n]++|\\\\(?s:.))*+\""
          + "|(?<!\\w)'(?:[^'\\\\\\n]|\\\\.[0-9a-fA-F]*)'";
  private static final Pattern LITERALS = Pattern.compile(LITERAL);
  private static final Pattern COMMENTS =
      Pattern.compile(LITERAL + "|(//[^\\r\\n]*+|/\\*(?s:.*?)\\*/|\\A\uFEFF)");
  private static final Pattern DIRECTIVE =
      Pattern.compile("(?m)^[ \\t]*+#[ \\t]*+(\\w*+)(?:[^\\\\\\n]++|\\\\\\r?\\n?)*+");

  private Blanks() {}

  public static String withoutComments(String text) {
    StringBuilder code = new StringBuilder(text);
    COMMENTS
        .matcher(text)
        .results()
        .filter(found -> found.start(2) >= 0)
        .forEach(found -> blank(code, found.start(), found.end()));
    return code.toString();
  }

  /** Empties each string and character, and leaves its quotes. */
  static String withoutLiterals(String text) {
    StringBuilder code = new StringBuilder(text);
    LITERALS
        .matcher(text)
        .results()
        .forEach(found -> blank(code, found.start() + 1, found.end() - 1));
    return code.toString();
  }

  /**
   * Takes out the directives, and each branch of a conditional that has no compiled line.
   *
   * @param text has no comments
   * @param compiled tests a line's number
   */
  static String withoutDirectives(String text, IntPredicate compiled) {
    record Branch(int start, int line) {}
    StringBuilder code = new StringBuilder(text);
    Deque<Branch> open = new ArrayDeque<>();
    int line = 1;
    int counted = 0;
    for (Matcher directive = DIRECTIVE.matcher(text); directive.find(); ) {
      for (; counted < directive.start(); counted++) {
        line += text.charAt(counted) == '\n' ? 1 : 0;
      }
      String name = directive.group(1);
      if (name.matches("el(if\\w*|se)|endif") && !open.isEmpty()) {
        Branch branch = open.pop();
        if (IntStream.range(branch.line + 1, line).noneMatch(compiled)) {
          blank(code, branch.start, directive.start());
        }
      }
      if (name.matches("(el)?if\\w*|else")) {
        open.push(new Branch(directive.end(), line));
      }
      blank(code, directive.start(), directive.end());
    }
    return code.toString();
  }

  private static void blank(StringBuilder code, int start, int end) {
    for (int at = start; at < end; at++) {
      if (code.charAt(at) != '\n') {
        code.setCharAt(at, ' ');
      }
    }
  }
}
