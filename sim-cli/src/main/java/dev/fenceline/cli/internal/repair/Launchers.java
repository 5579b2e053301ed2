package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.cli.internal.scenario.CudaPlan;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Finds where kernels are launched: in a scenario's {@code launches}, and in host code. */
final class Launchers {
  private Launchers() {}

  /** A launch in host code, with the statement that it is. */
  record InHost(Statement statement, Invocation call) {
    String stream() {
      return call.configuration().size() > 3 ? call.configuration().get(3).text() : "0";
    }
  }

  /** An entry of a scenario, with its text. */
  record InScenario(CudaPlan.Launch launch, Span entry) {
    boolean runs(String kernel) {
      return launch.kernel().text().replaceFirst("<.*", "").replaceFirst(".*::", "").equals(kernel);
    }

    boolean isInBraces() {
      return entry.verbatim().startsWith("{");
    }

    /** The indentation that its keys have. */
    String indent() {
      return " ".repeat(entry.start() - entry.file().line(entry.line()).start());
    }

    Change adding(String key, String value) {
      return isInBraces()
          ? new Span(entry.file(), entry.end() - 1, entry.end() - 1)
              .replace(
                  entry.file().name().endsWith(".json")
                      ? ", \"%s\": \"%s\"".formatted(key, value)
                      : ", " + key + ": " + value)
          : entry.back().replace("\n" + indent() + key + ": " + value);
    }
  }

  static List<InHost> inHost(Sources sources, String kernel) {
    return sources
        .functions()
        .flatMap(Statement::descendants)
        .filter(statement -> statement.is(Statement.Kind.SIMPLE) && statement.children().isEmpty())
        .flatMap(
            statement ->
                Invocation.in(statement.span(), Pattern.quote(kernel)).stream()
                    .filter(call -> !call.configuration().isEmpty())
                    .map(call -> new InHost(statement, call)))
        .toList();
  }

  static List<InScenario> inScenario(Sources sources) {
    if (!(sources.scenario().source() instanceof Source.Cuda cuda)) {
      return List.of();
    }
    return cuda.plan().launches().stream()
        .flatMap(
            launch ->
                sources
                    .file(Path.of(launch.position().file()))
                    .map(file -> new InScenario(launch, entry(file, launch.position())))
                    .stream())
        .toList();
  }

  private static Span entry(SourceFile file, Position position) {
    int start = file.line(position.line()).start() + position.column() - 1;
    if (file.text().startsWith("{", start)) {
      return new Span(file, start, file.skip(start));
    }
    int last = position.line();
    for (int line = last + 1; line <= file.lines(); line++) {
      Span text = file.line(line);
      if (!text.verbatim().matches("\\s*(#.*)?")) {
        if (file.indentAt(text.start()).length() < position.column() - 1) {
          break;
        }
        last = line;
      }
    }
    return new Span(file, start, file.line(last).end());
  }

  /** Launches another kernel, in the same way, before or after each launch of one. */
  static List<Change> beside(Sources sources, String kernel, String other, boolean before) {
    String name = "\\b" + Pattern.quote(kernel) + "\\b";
    List<Change> changes = new ArrayList<>();
    for (InHost launch : inHost(sources, kernel)) {
      String code = Layout.detached(launch.statement).replaceFirst(name, other);
      changes.addAll(
          before ? Layout.before(launch.statement, code) : Layout.after(launch.statement, code));
    }
    for (InScenario launch : inScenario(sources)) {
      Span entry = launch.entry;
      String lead =
          new Span(entry.file(), entry.file().line(entry.line()).start(), entry.start()).verbatim();
      String gap = lead.matches("\\s*-\\s+") ? "\n" + lead : ", ";
      String copy = entry.verbatim().replaceFirst(name, other);
      if (launch.runs(kernel)) {
        changes.add(before ? entry.front().replace(copy + gap) : entry.back().replace(gap + copy));
      }
    }
    return changes;
  }
}
