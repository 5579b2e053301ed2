package dev.fenceline.ptx.internal.module;

/** Finds the text of the lines that a module names. */
@FunctionalInterface
public interface SourceText {
  SourceText NONE = (path, line) -> "";

  /** The line, trimmed, or an empty string when the file is not at hand. */
  String line(String path, int line);

  /** Where the file that the compiler recorded is now, or an empty string. */
  default String locate(String path) {
    return "";
  }
}
