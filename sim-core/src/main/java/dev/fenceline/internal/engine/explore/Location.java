package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The accesses of one cell in a graph, in the order of their stamps. */
final class Location {
  final List<Node> writes = new ArrayList<>();
  final List<Node> reads = new ArrayList<>();

  /** The polls whose waits {@linkplain FixedLoads rely on} the cell's not changing. */
  final List<Node> fixedFor = new ArrayList<>();

  /** How many of the first writes each follow the one before by causality. */
  int chained;

  /** How many of the writes are updates of a {@linkplain Counters counter}. */
  int updates;

  /** Whether causality alone fixes the coherence order. */
  boolean isChain() {
    return chained == writes.size();
  }

  boolean isCounter() {
    return updates > 0;
  }

  @Nullable Node latest() {
    return writes.isEmpty() ? null : writes.get(writes.size() - 1);
  }

  /** How many writes there are up to the last that is no update. */
  int stored() {
    int count = writes.size();
    while (count > 0 && writes.get(count - 1).counted != null) {
      count--;
    }
    return count;
  }

  Operation operation(int position) {
    return ((Counted.Update) requireNonNull(writes.get(position).counted)).operation();
  }

  /** What a counter holds after its first writes, which take in every store. */
  long valueAfter(int count) {
    return Operation.applyAll(storedValue(), operations(count));
  }

  boolean commutes(int count) {
    return Operation.commute(storedValue(), operations(count));
  }

  private long storedValue() {
    int stored = stored();
    return stored == 0
        ? writes.get(0).event.access().initial()
        : writes.get(stored - 1).event.value();
  }

  private List<Operation> operations(int count) {
    List<Operation> operations = new ArrayList<>();
    for (int position = stored(); position < count; position++) {
      operations.add(operation(position));
    }
    return operations;
  }
}
