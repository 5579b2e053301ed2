package dev.fenceline.internal.engine.prove;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;

/** A word that a lane may read before its next effect, and the values that it could find there. */
final class PolledWord {
  final SyncWord word;
  final Route route;

  /** Its position among the words of the wait. */
  final int index;

  /** From the floor on, in the order of the chain; a version's partial values before its own. */
  final LongArrayList values = new LongArrayList(4);

  final List<Version> versions = new ArrayList<>(4);

  /** The value that a probe is to take, or -1 for the latest. */
  int choice = -1;

  /** The first value that can end the wait. */
  int least;

  /** Whether each try that reads it waits for its value before going on. */
  boolean gates = true;

  /** See {@link Tearing#rulesOut}. */
  boolean vouches;

  PolledWord(SyncWord word, Route route, int index) {
    this.route = route;
    this.word = word;
    this.index = index;
  }

  long value() {
    return choice < 0 ? word.last.value : values.getLong(choice);
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isWhole(int candidate) {
    return candidate + 1 == versions.size()
        || versions.get(candidate + 1) != versions.get(candidate);
  }
}
