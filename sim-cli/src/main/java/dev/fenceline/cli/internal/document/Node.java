package dev.fenceline.cli.internal.document;

import dev.fenceline.cli.internal.io.Position;
import java.util.List;

/** A value in a YAML or JSON file. */
public sealed interface Node {
  Position position();

  /** A string, number or boolean as written, so that {@code 1.10} stays {@code 1.10}. */
  record Scalar(Position position, String text, Type type) implements Node {
    public Scalar(Position position, String text) {
      this(position, text, Type.OTHER);
    }
  }

  /** What JSON's syntax says of a scalar. Those of YAML are all {@code OTHER}. */
  enum Type {
    STRING,
    INTEGER,
    BOOLEAN,
    OTHER
  }

  /** A null, or nothing after a key. */
  record Empty(Position position) implements Node {}

  /** A list. */
  record Sequence(Position position, List<Node> items) implements Node {}

  /** Keys with values, in the order written. No two keys are equal, even ignoring case. */
  record Mapping(Position position, List<Entry> entries) implements Node {}

  /** A key and its value. */
  record Entry(Scalar key, Node value) {}
}
