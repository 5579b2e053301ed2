package dev.fenceline.internal.interpreter;

import dev.fenceline.internal.program.Assumption;
import org.jspecify.annotations.Nullable;

/** An assumption, granted everywhere or for the instructions whose call chain has one line. */
public record Grant(Assumption assumption, @Nullable String file, int line) {
  public static Grant everywhere(Assumption assumption) {
    return new Grant(assumption, null, 0);
  }

  @Override
  public String toString() {
    return file == null ? assumption.toString() : assumption + "@" + file + ":" + line;
  }
}
