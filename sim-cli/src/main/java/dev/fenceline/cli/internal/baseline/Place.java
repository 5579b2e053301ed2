package dev.fenceline.cli.internal.baseline;

import dev.fenceline.cli.internal.io.FileNames;
import java.nio.file.Path;

/**
 * A line of source, named so that it is found again after it has moved.
 *
 * @param file canonical, or a bare name if the source is not at hand
 * @param text with no comment
 * @param occurrence which of the function's lines with that text it is, from 1
 * @param line its number, only where the source is not at hand; otherwise 0
 */
record Place(Path file, String function, String text, int occurrence, int line) {
  /** Equal for the same line. Blanks do not count, and the file only where no function does. */
  String key() {
    boolean inScenario = FileNames.extension(file).matches("ya?ml|json");
    String scope =
        function.isEmpty() || inScenario || line > 0
            ? FileNames.name(file) + "\0" + function
            : function;
    return String.join("\0", scope, withoutBlanks(text), occurrence + " " + line);
  }

  static String withoutBlanks(String text) {
    return text.replaceAll("(?U)\\s+", "");
  }

  String describe() {
    return (text.isEmpty() ? "line " + line : "`" + text + "`")
        + " in "
        + (function.isEmpty() ? FileNames.name(file) : function);
  }
}
