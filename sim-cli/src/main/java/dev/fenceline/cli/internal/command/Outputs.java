package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.internal.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** The files that options name for output. Each replaces only a file of its own kind. */
enum Outputs {
  WITNESS("--witness", "witness", "run.witness", "\\{.*\"type\"\\s*:\\s*\"fenceline-witness\""),
  PATCH("--patch", "patch", "fix.patch", "diff -|--- [^\\n]*\\n\\+\\+\\+ "),
  TRACE("--trace", "trace", "trace.json", "\\{.*\"traceEvents\"\\s*:"),
  REPORT("--report", "web page", "report.html", "(?i)<(?:!doctype )?html");

  private static final int OPENING_BYTES = 1024;

  private final String option;
  private final String kind;
  private final String example;
  private final Pattern opening;

  Outputs(String option, String kind, String example, String opening) {
    this.option = option;
    this.kind = kind;
    this.example = example;
    this.opening = Pattern.compile(opening, Pattern.DOTALL);
  }

  /** Refuses a target that cannot be written, or whose contents would be a loss. */
  void requireSafe(Path target, List<Input> inputs) {
    OutputFiles.requireWritable(target);
    Path canonical = FileNames.canonical(target);
    boolean input =
        inputs.stream()
            .flatMap(one -> one.paths().stream())
            .anyMatch(path -> FileNames.canonical(path).equals(canonical));
    if (input || (Files.isRegularFile(target) && !isOwnKind(target))) {
      throw new BadInputException(
          "%s %s: that would overwrite %s; name another, such as `%s`"
              .formatted(
                  option, target, input ? "an input file" : "a file that is no " + kind, example));
    }
  }

  /** An empty file, as from {@code mktemp}, is of any kind. */
  private boolean isOwnKind(Path file) {
    try (InputStream stream = Files.newInputStream(file)) {
      String start = new String(stream.readNBytes(OPENING_BYTES), StandardCharsets.UTF_8);
      return start.isEmpty() || opening.matcher(start.replace("\uFEFF", "").strip()).lookingAt();
    } catch (IOException unreadable) {
      return false;
    }
  }
}
