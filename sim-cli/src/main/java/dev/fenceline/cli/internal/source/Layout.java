package dev.fenceline.cli.internal.source;

import dev.fenceline.cli.internal.source.Statement.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Puts new code beside statements, indented like them and with the braces that it needs. */
public final class Layout {
  private static final int OPENS = -1;
  private static final int CLOSES = 1;
  private static final Pattern DIRECTIVE =
      Pattern.compile("#[ \\t]*(include|if|endif|pragma once)[^\\n]*\\n");
  private static final Pattern GUARD =
      Pattern.compile("\\s*#\\s*ifndef\\s+(\\w+)\\s*#\\s*define\\s+\\1[ \\t\\r]*\\n");

  private Layout() {}

  public static List<Change> before(Statement statement, String code) {
    SourceFile file = statement.file();
    int line = statement.span().line();
    if (isBraced(statement) && startsLine(statement)) {
      // A pragma belongs to the statement below it.
      while (line > 1 && file.line(line - 1).verbatim().matches("\\s*#\\s*pragma\\b.*")) {
        line--;
      }
      return List.of(file.line(line).front().replace(indented(statement, code) + "\n"));
    }
    String lines = isBraced(statement) ? oneLine(code) : lines(statement, code + "\n");
    return braced(statement, statement.span().front().replace(lines));
  }

  public static List<Change> after(Statement statement, String code) {
    return braced(
        statement,
        isBraced(statement) && !endsLine(statement)
            ? statement.span().back().replace(" " + oneLine(code).strip())
            : end(statement).replace("\n" + indented(statement, code)));
  }

  /** Puts code last in a block, or after any other statement. */
  public static List<Change> last(Statement body, String code) {
    if (!body.is(Kind.BLOCK)) {
      return after(body, code);
    }
    SourceFile file = body.file();
    int close = body.span().end() - 1;
    Span line = file.line(file.lineOf(close));
    if (!new Span(file, line.start(), close).text().isEmpty()) {
      return List.of(new Span(file, close, close).replace(oneLine(code)));
    }
    String indent =
        body.children().isEmpty()
            ? file.indentAt(close) + unit(file)
            : indent(body.children().get(0));
    return List.of(line.front().replace(indent + code.replace("\n", "\n" + indent) + "\n"));
  }

  /** Puts statements in the place of one. Their later lines come with their indentation. */
  public static List<Change> instead(Statement statement, List<String> statements) {
    Change change = statement.span().replace(String.join("\n" + indent(statement), statements));
    return statements.size() > 1 ? braced(statement, change) : List.of(change);
  }

  public static Change remove(Statement statement) {
    SourceFile file = statement.file();
    int last = file.lineOf(statement.span().end());
    if (isBraced(statement)
        && startsLine(statement)
        && endsLine(statement)
        && last < file.lines()) {
      int start = file.line(statement.span().line()).start();
      return new Span(file, start, file.line(last + 1).start()).replace("");
    }
    return statement.span().replace(isBraced(statement) ? "" : "{}");
  }

  /** A statement's text, without the indentation that its first line has. */
  public static String detached(Statement statement) {
    return statement
        .span()
        .verbatim()
        .replace("\n" + statement.file().indentAt(statement.span().start()), "\n");
  }

  /** Adds an {@code #include} to those at the top of a file, unless it is among them. */
  public static List<Change> include(SourceFile file, String header) {
    int firstCode = file.all().strip().start();
    String opening = Blanks.withoutComments(file.text()).substring(0, firstCode);
    Matcher guard = GUARD.matcher(opening);
    int top = guard.lookingAt() ? guard.end() : 0;
    // With no include to follow, it goes below the comment that opens the file.
    Span first = file.line(file.lineOf(firstCode - opening.substring(top).stripLeading().length()));
    int position = first.verbatim().contains("*/") || first.start() < top ? top : first.start();
    int depth = 0;
    for (MatchResult directive :
        DIRECTIVE.matcher(opening).region(top, firstCode).results().toList()) {
      depth += directive.group(1).equals("if") ? 1 : directive.group(1).equals("endif") ? -1 : 0;
      if (depth == 0 && directive.group().contains("<" + header + ">")) {
        return List.of();
      } else if (depth == 0 && directive.group(1).matches("include|pragma once")) {
        position = directive.end();
      }
    }
    position = Math.max(position, file.text().startsWith("\uFEFF") ? 1 : 0);
    return List.of(
        new Change(new Span(file, position, position), "#include <" + header + ">\n", OPENS));
  }

  /** The indentation that a statement has, or will have once it is in braces. */
  public static String indent(Statement statement) {
    SourceFile file = statement.file();
    return startsLine(statement) || isBraced(statement)
        ? file.indentAt(statement.span().start())
        : file.indentAt(statement.parent().span().start()) + unit(file);
  }

  /** One step of the file's indentation. */
  public static String unit(SourceFile file) {
    return file.functions().stream()
        .flatMap(function -> function.body().stream().limit(1))
        .filter(Layout::startsLine)
        .map(
            first ->
                indent(first)
                    .replaceFirst("^" + file.indentAt(first.function().span().start()), ""))
        .filter(step -> !step.isEmpty())
        .findFirst()
        .orElse("  ");
  }

  private static List<Change> braced(Statement statement, Change change) {
    List<Change> changes = new ArrayList<>(List.of(change));
    if (!isBraced(statement)) {
      SourceFile file = statement.file();
      Span lead =
          new Span(file, statement.parent().span().start(), statement.span().start()).strip();
      Span gap = lead.gapTo(statement.span());
      changes.add(
          gap.verbatim().isBlank()
              ? new Change(gap, " {\n" + indent(statement), OPENS)
              : new Change(gap.front(), " {", OPENS));
      changes.add(
          new Change(
              end(statement),
              "\n"
                  + file.indentAt(
                      lead.end() - 1 > statement.parent().head().end()
                          ? lead.end() - 1
                          : lead.start())
                  + "}",
              CLOSES));
    }
    return changes;
  }

  /** Past the statement, and past a comment that ends its line. */
  private static Span end(Statement statement) {
    SourceFile file = statement.file();
    return endsLine(statement) && !rest(statement).verbatim().contains("/*")
        ? file.line(file.lineOf(statement.span().end())).back()
        : statement.span().back();
  }

  private static Span rest(Statement statement) {
    SourceFile file = statement.file();
    int end = statement.span().end();
    return new Span(file, end, Math.max(end, file.line(file.lineOf(end)).end()));
  }

  private static boolean isBraced(Statement statement) {
    return statement.parent().is(Kind.BLOCK);
  }

  private static boolean startsLine(Statement statement) {
    Span span = statement.span();
    return new Span(span.file(), span.file().line(span.line()).start(), span.start())
        .verbatim()
        .isBlank();
  }

  private static boolean endsLine(Statement statement) {
    return rest(statement).text().isEmpty();
  }

  private static String indented(Statement statement, String code) {
    return indent(statement) + lines(statement, code);
  }

  private static String lines(Statement statement, String code) {
    return code.replace("\n", "\n" + indent(statement));
  }

  private static String oneLine(String code) {
    return Blanks.withoutComments(code).replaceAll("\\s*\\n\\s*", " ") + " ";
  }

  /** A name that the function around a statement does not use yet. */
  public static String freshName(Statement statement, String wanted) {
    return Stream.iterate(1, number -> number + 1)
        .map(number -> number == 1 ? wanted : wanted + number)
        .filter(name -> !statement.function().span().mentions(name))
        .findFirst()
        .orElseThrow();
  }
}
