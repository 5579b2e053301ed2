package dev.fenceline.cli.internal.source;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.TextFiles;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A file that a fix may change, with every byte as it is. */
public final class SourceFile {
  /** How its fixes are spelt. */
  public enum Language {
    CUDA,
    PTX,
    JAVA,
    SCENARIO
  }

  private final Path path;
  private final String text;
  private final Charset charset;
  private final IntPredicate compiled;
  private final String code;
  private final String symbols;
  private final int[] lineStarts;
  private @Nullable List<Statement> functions;

  /**
   * @param compiled says by its number whether the preprocessor lets a line through
   */
  public SourceFile(Path path, String text, Charset charset, IntPredicate compiled) {
    this.path = path;
    this.text = text;
    this.charset = charset;
    this.compiled = compiled;
    code = Blanks.withoutDirectives(Blanks.withoutComments(text), compiled);
    symbols = Blanks.withoutLiterals(code);
    lineStarts =
        IntStream.rangeClosed(0, text.length())
            .filter(at -> at == 0 || text.charAt(at - 1) == '\n')
            .toArray();
  }

  /** Empty for a file that is not at hand, or in UTF-16, which no diff can change. */
  public static Optional<SourceFile> read(Path path, IntPredicate compiled) {
    try {
      if (!Files.isRegularFile(path) || Files.size(path) > TextFiles.MAX_BYTES) {
        return Optional.empty();
      }
      byte[] bytes = Files.readAllBytes(path);
      Charset charset =
          new String(bytes, StandardCharsets.UTF_8).indexOf('\uFFFD') < 0
              ? StandardCharsets.UTF_8
              : StandardCharsets.ISO_8859_1;
      return Optional.of(new String(bytes, charset))
          .filter(text -> text.indexOf('\0') < 0)
          .map(text -> new SourceFile(path, text, charset, compiled));
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }

  /**
   * The same file with other text.
   *
   * @param oldNumbers for each of its lines, the line of this one that it stands for
   */
  SourceFile with(String other, int[] oldNumbers) {
    return new SourceFile(path, other, charset, line -> compiled.test(oldNumbers[line - 1]));
  }

  /** The one change that makes it another form of itself. */
  public Change changeTo(SourceFile other) {
    int shorter = Math.min(text.length(), other.text.length());
    int start =
        (int)
            IntStream.range(0, shorter)
                .takeWhile(at -> text.charAt(at) == other.text.charAt(at))
                .count();
    start = line(lineOf(start)).start();
    int kept =
        (int)
            IntStream.rangeClosed(1, shorter - start)
                .takeWhile(
                    back ->
                        text.charAt(text.length() - back)
                            == other.text.charAt(other.text.length() - back))
                .count();
    kept -= text.startsWith("\n", text.length() - kept) ? 1 : 0;
    return new Span(this, start, text.length() - kept)
        .replace(new Span(other, start, other.text.length() - kept).verbatim());
  }

  public Path path() {
    return path;
  }

  public String name() {
    return FileNames.name(path);
  }

  public String text() {
    return text;
  }

  public Charset charset() {
    return charset;
  }

  public Language language() {
    return switch (FileNames.extension(path)) {
      case "java" -> Language.JAVA;
      case "ptx" -> Language.PTX;
      case "yaml", "yml", "json" -> Language.SCENARIO;
      default -> Language.CUDA;
    };
  }

  /** The text, with spaces for comments, directives and what they exclude. */
  String code() {
    return code;
  }

  /** A character of the code, or a space within a string; zero beyond its ends. */
  char symbol(int at) {
    return at >= 0 && at < symbols.length() ? symbols.charAt(at) : '\0';
  }

  /** The offset after a character, or after the whole bracket that it opens. */
  public int skip(int at) {
    int depth = 0;
    for (int next = at; next < symbols.length(); next++) {
      char symbol = symbols.charAt(next);
      depth += "([{".indexOf(symbol) >= 0 ? 1 : ")]}".indexOf(symbol) >= 0 ? -1 : 0;
      if (depth <= 0) {
        return next + 1;
      }
    }
    return symbols.length();
  }

  public Span all() {
    return new Span(this, 0, text.length());
  }

  public int lines() {
    return lineStarts.length;
  }

  /** A line, counted from 1, without its end. */
  public Span line(int number) {
    int start = lineStarts[number - 1];
    int end = number < lines() ? lineStarts[number] - 1 : text.length();
    return new Span(this, start, end > start && text.charAt(end - 1) == '\r' ? end - 1 : end);
  }

  public int lineOf(int offset) {
    int found = Arrays.binarySearch(lineStarts, offset);
    return found >= 0 ? found + 1 : -found - 1;
  }

  /** The white space with which the line of an offset starts. */
  public String indentAt(int offset) {
    String line = line(lineOf(offset)).verbatim();
    return line.substring(0, line.length() - line.stripLeading().length());
  }

  public List<Statement> functions() {
    if (functions == null) {
      functions = new StatementParser(this).functions();
    }
    return functions;
  }

  public Optional<Statement> functionAt(int offset) {
    return functions().stream()
        .filter(function -> function.span().contains(new Span(this, offset, offset)))
        .findFirst();
  }

  public Stream<Statement> statements() {
    return functions().stream().flatMap(Statement::descendants);
  }
}
