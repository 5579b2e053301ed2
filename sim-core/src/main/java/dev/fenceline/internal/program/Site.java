package dev.fenceline.internal.program;

import dev.fenceline.check.SourceLine;
import java.util.List;

/**
 * Where an instruction came from.
 *
 * @param frames the call chain, never empty: the line that issued the instruction, then its callers
 * @param main the position of the frame to show first: the innermost one in the user's own code
 */
public record Site(List<Frame> frames, int main) implements SourceLine {
  /**
   * One line of a call chain.
   *
   * @param file the last part of the source's path
   * @param text the line's source, trimmed, or empty when the source is not at hand
   * @param path opens the source from the current folder, or is empty when no such file is known
   */
  public record Frame(String file, int line, String function, String text, String path) {
    public Frame(String file, int line, String function, String text) {
      this(file, line, function, text, "");
    }
  }

  public Site {
    frames = List.copyOf(frames);
  }

  public static Site of(String file, int line, String text) {
    return new Site(List.of(new Frame(file, line, "", text)), 0);
  }

  /** The frame to show first. */
  public Frame own() {
    return frames.get(main);
  }

  @Override
  public String file() {
    return frames.get(main).file();
  }

  @Override
  public int line() {
    return frames.get(main).line();
  }

  /** Whether the frames inside the user's line are CUDA's headers, and not a library of ports. */
  public boolean callsToolkit() {
    return main > 0 && !frames.get(0).file().endsWith(".java");
  }

  /** Whether any line of the call chain is the given one. */
  public boolean passesThrough(String file, int line) {
    return frames.stream().anyMatch(frame -> frame.line() == line && frame.file().equals(file));
  }
}
