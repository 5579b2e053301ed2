package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.Cancellation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/**
 * A module with its outermost braces emptied: bodies, initial values and debug sections. They are
 * most of a large module, and a scenario needs few of them. What remains keeps its line and column.
 */
final class Outline {
  private final String module;
  private final StringBuilder outline = new StringBuilder();
  private final Map<List<Integer>, Excerpt> omitted = new HashMap<>();
  private final List<Excerpt> names = new ArrayList<>();
  private int copied;
  private int line = 1;
  private int column = 1;

  Outline(String module) {
    this.module = module;
    int section = -1;
    boolean assigned = false;
    for (int at = 0; at < module.length(); at = next(at)) {
      char c = module.charAt(at);
      if (c == '=' || c == ';') {
        assigned = c == '=';
      } else if (c == '.' && module.startsWith(".section", at)) {
        section = at;
      } else if (c == '{') {
        int close = section < 0 ? closing(at) : module.indexOf('}', at);
        if (close < 0) {
          // The parser will say what is wrong.
          break;
        }
        Excerpt excerpt = omit(at, close, assigned && close > at + 1 ? "{0" : "{");
        if (section >= 0 && module.substring(section, at).contains(".debug_str")) {
          names.add(excerpt);
        }
        section = -1;
        at = close;
      }
    }
    outline.append(module, copied, module.length());
  }

  Excerpt text() {
    return new Excerpt(outline.toString(), 0, outline.length(), 1, 1);
  }

  /** The braces that a token of the outline opens, with what they held, if they were emptied. */
  @Nullable Excerpt within(Token brace) {
    return omitted.get(List.of(brace.getLine(), brace.getCharPositionInLine() + 1));
  }

  /** The sections that name inlined functions. */
  List<Excerpt> debugNames() {
    return names;
  }

  private Excerpt omit(int open, int close, String stub) {
    outline.append(module, copied, open);
    advance(copied, open);
    Excerpt excerpt = new Excerpt(module, open, close + 1, line, column);
    omitted.put(List.of(line, column), excerpt);
    advance(open, close);
    int breaks = line - excerpt.line;
    int spaces = column - (breaks > 0 ? 1 : excerpt.column + stub.length());
    outline.append(stub).append("\n".repeat(breaks)).append(" ".repeat(Math.max(0, spaces)));
    copied = close;
    return excerpt;
  }

  /** Columns count code points, as the lexer's do. */
  private void advance(int from, int to) {
    for (int at = from; at < to; at++) {
      char c = module.charAt(at);
      if (c == '\n') {
        line++;
        column = 1;
      } else if (!Character.isLowSurrogate(c)) {
        column++;
      }
    }
  }

  private int closing(int open) {
    Cancellation.check();
    int depth = 0;
    for (int at = open; at < module.length(); at = next(at)) {
      char c = module.charAt(at);
      depth += c == '{' ? 1 : c == '}' ? -1 : 0;
      if (depth == 0) {
        return at;
      }
    }
    return -1;
  }

  /** The position after a character, or after the comment or the string that it starts. */
  private int next(int at) {
    char c = module.charAt(at);
    if (c == '"') {
      int end = at + 1;
      while (end < module.length() && module.charAt(end) != '"' && module.charAt(end) != '\n') {
        end++;
      }
      return end + 1;
    } else if (c == '/' && module.startsWith("//", at)) {
      return after("\n", at);
    } else if (c == '/' && module.startsWith("/*", at)) {
      return after("*/", at + 2);
    }
    return at + 1;
  }

  private int after(String end, int from) {
    int found = module.indexOf(end, from);
    return found < 0 ? module.length() : found + end.length();
  }
}
