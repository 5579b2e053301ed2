package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.Origin;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The user's files that one input is made from. Each is read once, and never written. */
public final class Sources {
  private final Scenario scenario;
  private final Supplier<String> preprocessor;
  private final Map<Path, Optional<SourceFile>> files = new LinkedHashMap<>();
  private @Nullable Preprocessed preprocessed;

  /**
   * @param preprocessor gives its output, or nothing if it cannot run; it is asked only if need be
   */
  public Sources(Scenario scenario, Supplier<String> preprocessor) {
    this.scenario = scenario;
    this.preprocessor = preprocessor;
  }

  Scenario scenario() {
    return scenario;
  }

  Preprocessed preprocessed() {
    if (preprocessed == null) {
      preprocessed = new Preprocessed(preprocessor.get());
    }
    return preprocessed;
  }

  Optional<SourceFile> file(Path given) {
    Path path = FileNames.canonical(given);
    if (!files.containsKey(path)) {
      files.put(path, SourceFile.read(path, new Compiled(path)));
    }
    return Objects.requireNonNull(files.get(path));
  }

  /** The file that the input names, and those that have been looked into. */
  List<SourceFile> known() {
    if (scenario.source() instanceof Source.Host host) {
      host.files().stream().filter(unused -> !host.isBuilt()).forEach(this::file);
    } else {
      scenario.source().file().ifPresent(this::file);
    }
    return files.values().stream()
        .flatMap(Optional::stream)
        .filter(file -> file.language() != SourceFile.Language.SCENARIO)
        .toList();
  }

  Stream<Statement> functions() {
    return known().stream().flatMap(file -> file.functions().stream());
  }

  Stream<Statement> functions(String name) {
    return functions().filter(function -> function.name().equals(name));
  }

  /** The statements that have code of their own on a line, the outermost first. */
  List<Statement> statements(Site.Frame frame) {
    return fileOf(frame).stream()
        .flatMap(SourceFile::statements)
        .filter(one -> !one.is(Statement.Kind.BLOCK) && !one.is(Statement.Kind.FUNCTION))
        .filter(one -> one.head().line() <= frame.line())
        .filter(one -> frame.line() <= one.file().lineOf(one.head().end()))
        .filter(one -> !isInLambdaOf(one, frame.line()))
        .toList();
  }

  private static boolean isInLambdaOf(Statement statement, int line) {
    return statement.is(Statement.Kind.SIMPLE)
        && statement.children().stream()
            .anyMatch(
                block ->
                    block.span().line() < line && line < block.file().lineOf(block.span().end()));
  }

  Optional<Statement> function(Site.Frame frame) {
    return fileOf(frame)
        .flatMap(
            file ->
                file.functionAt(file.line(frame.line()).end())
                    .or(() -> file.functionAt(file.line(frame.line()).strip().start())));
  }

  /** The functions of a call chain that are the user's, the innermost first. */
  Stream<Statement> functions(Site site) {
    return site.frames().stream().skip(site.main()).flatMap(frame -> function(frame).stream());
  }

  /** The statement of a site's own line. */
  Optional<Statement> statement(Site site) {
    return statement(site, site.main());
  }

  /** Of those on a frame's line, the one that makes its call, or else that touches memory. */
  Optional<Statement> statement(Site site, int level) {
    List<Statement> all = statements(site.frames().get(level));
    String callee = level == 0 ? "" : site.frames().get(level - 1).function();
    List<Predicate<Statement>> tests =
        List.of(
            one -> !callee.isEmpty() && one.head().mentions(callee),
            one -> level > 0 && one.head().has("\\w\\s*[(<]") && one.head().has("\\("),
            one -> one.is(Statement.Kind.SIMPLE) && !Expressions.memoryIn(one.head()).isEmpty(),
            one -> !Expressions.memoryIn(one.head()).isEmpty(),
            one -> one.is(Statement.Kind.SIMPLE),
            one -> true);
    return tests.stream().flatMap(test -> all.stream().filter(test)).findFirst();
  }

  /** Never one of the toolkit's. */
  private Optional<SourceFile> fileOf(Site.Frame frame) {
    return Optional.of(frame.path())
        .filter(path -> !path.isEmpty() && !new Origin(path, 1, "", null).isInToolkit())
        .flatMap(path -> file(Path.of(path)))
        .filter(file -> file.language() != SourceFile.Language.SCENARIO)
        .filter(file -> frame.line() >= 1 && frame.line() <= file.lines());
  }

  /** With no word from the preprocessor, every branch of a conditional counts. */
  private final class Compiled implements IntPredicate {
    private final Path path;
    private @Nullable BitSet lines;

    Compiled(Path path) {
      this.path = path;
    }

    @Override
    public boolean test(int line) {
      if (lines == null) {
        lines = preprocessed().linesOf(path);
      }
      return lines.isEmpty() || lines.get(line);
    }
  }
}
