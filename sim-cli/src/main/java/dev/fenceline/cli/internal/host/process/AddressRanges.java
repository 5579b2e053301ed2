package dev.fenceline.cli.internal.host.process;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A number for every address, kept as runs of equal ones. */
final class AddressRanges {
  record Run(long start, long end, int value) {
    long bytes() {
      return end - start;
    }
  }

  private final NavigableMap<Long, Integer> starts = new TreeMap<>();

  AddressRanges(int everywhere) {
    starts.put(Long.MIN_VALUE, everywhere);
  }

  void set(long start, long end, int value) {
    if (start < end) {
      int after = at(end);
      starts.subMap(start, true, end, true).clear();
      if (at(start) != value) {
        starts.put(start, value);
      }
      if (after != value) {
        starts.put(end, after);
      }
    }
  }

  List<Run> within(long start, long end) {
    List<Run> runs = new ArrayList<>();
    for (long from = start; from < end; ) {
      Long next = starts.higherKey(from);
      long to = next == null ? end : Math.min(end, next);
      runs.add(new Run(from, to, at(from)));
      from = to;
    }
    return runs;
  }

  private int at(long address) {
    return requireNonNull(starts.floorEntry(address)).getValue();
  }
}
