package dev.fenceline.internal;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Makes a list smaller or larger for as long as a test holds. It tries halves before single items,
 * so it takes about k log n tests where k of n items matter. The result is the list that it started
 * from or one that passed the test, even if the test is not monotone or starts to refuse
 * everything.
 */
public final class Shrinker {
  private Shrinker() {}

  /**
   * Leaves out each item that the test can do without, the last first. The rest keep their order.
   */
  public static <T> List<T> shrink(List<T> all, Predicate<List<T>> test) {
    return Collections.unmodifiableList(shrink(all, 0, all.size(), test));
  }

  private static <T> List<T> shrink(List<T> kept, int from, int to, Predicate<List<T>> test) {
    if (from == to) {
      return kept;
    }
    List<T> fewer = new ArrayList<>(kept);
    fewer.subList(from, to).clear();
    if (test.test(fewer)) {
      return fewer;
    }
    int middle = (from + to) >>> 1;
    return middle == from ? kept : shrink(shrink(kept, middle, to, test), from, middle, test);
  }

  /** Appends each of some more items that the test allows, the first first. */
  public static <T> List<T> grow(List<T> kept, List<T> more, Predicate<List<T>> test) {
    List<T> all = Stream.concat(kept.stream(), more.stream()).toList();
    if (more.isEmpty() || test.test(all)) {
      return all;
    }
    int half = more.size() / 2;
    return half == 0
        ? kept
        : grow(grow(kept, more.subList(0, half), test), more.subList(half, more.size()), test);
  }
}
