package dev.fenceline.cli.internal.document;

import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.internal.BadInputException;

/** Words the refusal of a file that is not well formed. */
@FunctionalInterface
public interface Mistakes {
  BadInputException at(Position position, String problem);
}
