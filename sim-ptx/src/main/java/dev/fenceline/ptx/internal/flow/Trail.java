package dev.fenceline.ptx.internal.flow;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Records changes to some maps, so that a search can go back to a fork without having copied them.
 */
final class Trail {
  private record Change<K, V>(Map<K, V> map, K key, @Nullable V before) {
    void undo() {
      if (before == null) {
        map.remove(key);
      } else {
        map.put(key, before);
      }
    }
  }

  private final Deque<Change<?, ?>> changes = new ArrayDeque<>();

  /** Returns the value that the key had. */
  <K, V> @Nullable V put(Map<K, V> map, K key, V value) {
    V before = map.put(key, value);
    changes.push(new Change<>(map, key, before));
    return before;
  }

  int length() {
    return changes.size();
  }

  void goBackTo(int length) {
    while (changes.size() > length) {
      changes.pop().undo();
    }
  }
}
