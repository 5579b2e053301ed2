package dev.fenceline.cli.internal.source;

import dev.fenceline.cli.internal.source.Statement.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the functions of a source and their statements, in any language with C's braces. */
final class StatementParser {
  private static final int DEEPEST = 100;
  private static final String ENDS_SIGNATURE =
      "\\)\\s*+(?:(?:const|noexcept|override|volatile)\\b\\s*+|(?:->|throws|\\.\\w)[^)]*+)*+$";
  private static final String LABEL = "^(?:case\\b(?:[^:;]|::)++|[\\w$]++\\s*+):(?!:)";

  private final SourceFile file;
  private final int length;
  private int at;
  private int depth;

  StatementParser(SourceFile file) {
    this.file = file;
    length = file.text().length();
  }

  /** The braces of namespaces, classes and initialisers are only looked into. */
  List<Statement> functions() {
    List<Statement> functions = new ArrayList<>();
    int start = 0;
    while (at < length) {
      char symbol = file.symbol(at);
      if (symbol == '{' && span(start, at).has(ENDS_SIGNATURE)) {
        Span head = span(start, at).strip();
        Statement body = statement();
        functions.add(Statement.of(Kind.FUNCTION, span(head.start(), at), head, List.of(body)));
        start = at;
      } else if ("{};".indexOf(symbol) >= 0) {
        start = ++at;
      } else {
        at = file.skip(at);
      }
    }
    return functions;
  }

  private Statement statement() {
    depth++;
    skipLabels();
    Statement statement = depth > DEEPEST ? simple(at) : statement(at);
    depth--;
    return statement;
  }

  private Statement statement(int start) {
    List<Statement> children = new ArrayList<>();
    if (file.symbol(at) == '{') {
      at++;
      while (skipLabels() != '}' && at < length) {
        children.add(statement());
      }
      at = Math.min(length, at + 1);
      return Statement.of(Kind.BLOCK, span(start, at), span(start, start), children);
    } else if (take("if\\s*+(?:constexpr\\s*+)?(?=\\()")) {
      Span condition = parentheses();
      children.add(statement());
      if (take("else\\b")) {
        children.add(statement());
      }
      return Statement.of(Kind.IF, span(start, at), condition, children);
    } else if (take("(?:for|while)\\s*+(?=\\()")) {
      Span head = parentheses();
      children.add(statement());
      return Statement.of(Kind.LOOP, span(start, at), head, children);
    } else if (take("do\\b")) {
      children.add(statement());
      Span head = take("while\\s*+(?=\\()") ? parentheses() : span(at, at);
      take(";");
      return Statement.of(Kind.LOOP, span(start, at), head, children);
    }
    return simple(start);
  }

  private Statement simple(int start) {
    List<Statement> blocks = new ArrayList<>();
    int open = 0;
    while (at < length && (open > 0 || file.symbol(at) != '}')) {
      char symbol = file.symbol(at);
      if (symbol == '{' && depth <= DEEPEST && span(start, at).has("(?:[)\\]]|->|mutable)\\s*$")) {
        // A switch, or a macro that opens a loop, ends with its block.
        boolean ends = open == 0 && !span(start, at).has("^[^(]*[=\\[]");
        blocks.add(statement());
        if (ends) {
          break;
        }
        continue;
      }
      at++;
      open += "([{".indexOf(symbol) >= 0 ? 1 : ")]}".indexOf(symbol) >= 0 ? -1 : 0;
      if (symbol == ';' && open <= 0) {
        break;
      }
    }
    return Statement.of(Kind.SIMPLE, span(start, at), span(start, at), blocks);
  }

  private Span parentheses() {
    int start = at + 1;
    at = file.skip(at);
    return span(start, Math.max(start, at - 1)).strip();
  }

  /** Returns the next symbol. */
  private char skipLabels() {
    while (take(LABEL)) {}
    at = nextSymbol();
    return file.symbol(at);
  }

  private int nextSymbol() {
    int next = at;
    while (Character.isWhitespace(file.symbol(next))) {
      next++;
    }
    return next;
  }

  private boolean take(String pattern) {
    int next = nextSymbol();
    Optional<Span.Match> found = span(next, Math.min(length, next + 80)).find("^" + pattern);
    found.ifPresent(match -> at = match.span(0).end());
    return found.isPresent();
  }

  private Span span(int start, int end) {
    return new Span(file, start, end);
  }
}
