package dev.fenceline.cli.internal.source;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import com.github.difflib.patch.AbstractDelta;
import dev.fenceline.cli.internal.io.FileNames;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** Changes to some files, no two of which clash. It changes no file itself. */
public record Patch(Set<Change> changes) {
  private static final int CONTEXT = 3;

  /** Marks a last line that has no end; no text holds it. */
  private static final String UNENDED = "\0";

  public List<SourceFile> files() {
    return changes.stream().map(change -> change.span().file()).distinct().toList();
  }

  /** What a file would hold. */
  public String text(SourceFile file) {
    StringBuilder text = new StringBuilder();
    int done = 0;
    for (Change change :
        changes.stream()
            .filter(one -> one.span().file().equals(file))
            .sorted(
                Comparator.comparingInt((Change one) -> one.span().start())
                    .thenComparing(one -> one.span().end())
                    .thenComparing(Change::rank))
            .toList()) {
      int line = Math.max(1, Math.min(change.span().line(), file.lines() - 1));
      boolean crlf = file.text().startsWith("\r", file.line(line).end());
      text.append(file.text(), done, change.span().start());
      text.append(crlf ? change.text().replace("\n", "\r\n") : change.text());
      done = change.span().end();
    }
    return text.append(file.text(), done, file.text().length()).toString();
  }

  /** The file as it would be, for a further change to start from. */
  public SourceFile applied(SourceFile file) {
    String text = text(file);
    return file.with(
        text, oldNumbers(List.of(file.text().split("\n", -1)), List.of(text.split("\n", -1))));
  }

  /**
   * The same code, in which each line keeps the number that it had. So a check of it names the
   * user's own lines, and an assumption for one line still applies.
   */
  public String textWithOldNumbers(SourceFile file) {
    String text = text(file);
    List<String> lines = List.of(text.split("\n", -1));
    int[] numbers = oldNumbers(List.of(file.text().split("\n", -1)), lines);
    List<String> code = List.of(Blanks.withoutComments(text).split("\n", -1));
    StringBuilder numbered = new StringBuilder();
    if (file.language() != SourceFile.Language.CUDA) {
      for (int at = 0; at < lines.size(); at++) {
        numbered.append("\n".repeat(numbers[at] - (at == 0 ? 1 : numbers[at - 1])));
        numbered.append(code.get(at).replace('\r', ' ')).append(' ');
      }
      return numbered.toString();
    }
    String path = file.path().toAbsolutePath().toString().replace(File.separatorChar, '/');
    int firstCode = file.all().strip().line();
    for (int at = 0; at < lines.size(); at++) {
      int previous = at == 0 ? 0 : numbers[at - 1];
      if (numbers[at] >= firstCode && (numbers[at] != previous + 1 || previous < firstCode)) {
        numbered.append(
            "#line %d \"%s\"\n".formatted(numbers[at], path.replaceAll("[\"\\\\\\p{Cntrl}]", "_")));
      }
      numbered.append(code.get(at)).append('\n');
    }
    return numbered.toString();
  }

  /** A new line has the number of the one that it replaces, or else comes before. */
  private static int[] oldNumbers(List<String> old, List<String> lines) {
    int[] numbers = new int[lines.size()];
    int at = 0;
    int number = 1;
    for (AbstractDelta<String> delta : DiffUtils.diff(old, lines).getDeltas()) {
      while (at < delta.getTarget().getPosition()) {
        numbers[at++] = number++;
      }
      for (int added = 0; added < delta.getTarget().size(); added++) {
        numbers[at++] = number + Math.max(0, Math.min(added, delta.getSource().size() - 1));
      }
      number += delta.getSource().size();
    }
    while (at < numbers.length) {
      numbers[at++] = number++;
    }
    return numbers;
  }

  /** A unified diff, in each file's own encoding, with paths from a folder. */
  public byte[] diff(Path folder) {
    ByteArrayOutputStream diff = new ByteArrayOutputStream();
    for (SourceFile file : files()) {
      String path =
          FileNames.canonical(folder)
              .relativize(FileNames.canonical(file.path()))
              .toString()
              .replace(File.separatorChar, '/');
      List<String> old = lines(file.text());
      List<String> lines =
          UnifiedDiffUtils.generateUnifiedDiff(
              quoted("a/" + path),
              quoted("b/" + path),
              old,
              DiffUtils.diff(old, lines(text(file))),
              CONTEXT);
      for (int at = 0; at < lines.size(); at++) {
        String line = lines.get(at).replace(UNENDED, "\n\\ No newline at end of file") + "\n";
        diff.writeBytes(line.getBytes(at < 2 ? StandardCharsets.UTF_8 : file.charset()));
      }
    }
    return diff.toByteArray();
  }

  private static List<String> lines(String text) {
    List<String> lines = new ArrayList<>(List.of((text + UNENDED).split("\n", -1)));
    lines.remove(UNENDED);
    return lines;
  }

  /** As Git writes a name that would not stand for itself. */
  private static String quoted(String path) {
    if (path.chars().noneMatch(c -> c < ' ' || c == '"' || c == '\\')) {
      return path.contains(" ") ? path + "\t" : path;
    }
    StringBuilder quoted = new StringBuilder("\"");
    path.chars()
        .forEach(
            c ->
                quoted.append(c < ' ' || c == '"' || c == '\\' ? "\\%03o".formatted(c) : (char) c));
    return quoted + "\"";
  }
}
