package dev.fenceline.internal.engine.simulate;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The history of one cell. Coherence is total here, which is one of the orders that PTX allows. */
final class Cell {
  /** The position of the initial write. */
  static final int INITIAL = -1;

  /** The home of a cell of shared memory. */
  static final int SHARED = -2;

  private static final Stamp[] NO_READS = {};

  /** The GPU whose memory it is, -1 if it is no GPU's, or {@link #SHARED}. */
  final int home;

  /** The last writes in coherence order. A read takes one of these, or the initial write. */
  private List<Write> recent = List.of();

  // Most accesses need only these of that list, and a large run is bound by its cache misses.
  private @Nullable Write newest;
  private int last = INITIAL;

  /** The first position that can be read: {@link #INITIAL} until that write is too old. */
  int oldest = INITIAL;

  /** Earlier writes, and reads, that a later access might still race with. */
  List<Write> old = List.of();

  private Stamp[] reads = NO_READS;
  private int readsKept;

  /** The sizes at which those lists are next thinned out. */
  int oldLimit = 4;

  int readLimit = 16;

  /** How many reads there have been. */
  int readCount;

  @Nullable List<Waits.Watch> watches;

  Cell(int home) {
    this.home = home;
  }

  int last() {
    return last;
  }

  /** The write at a position, or null for the initial one. */
  @Nullable Write at(int position) {
    return position == last ? newest : position == INITIAL ? null : recent.get(position);
  }

  Write get(int position) {
    return requireNonNull(at(position));
  }

  /** The writes that can be read, in coherence order; not to be changed. */
  List<Write> recent() {
    return recent;
  }

  void insert(int position, Write write) {
    recent = last == INITIAL ? new ArrayList<>(2) : recent;
    recent.add(position, write);
    newest = recent.get(++last);
  }

  /** Makes the first of several recent writes too old to be read, and returns it. */
  Write dropOldest() {
    oldest = 0;
    last--;
    return recent.remove(0);
  }

  /** Returns how many reads are kept now. */
  int keep(Stamp read) {
    if (readsKept == reads.length) {
      reads = Arrays.copyOf(reads, 2 + readsKept + readsKept / 2);
    }
    reads[readsKept] = read;
    return ++readsKept;
  }

  /** Lets the caller thin out the reads that are kept, and returns how many are left. */
  int thinReads(Consumer<List<Stamp>> thin) {
    if (readsKept > 0) {
      List<Stamp> kept = new ArrayList<>(Arrays.asList(reads).subList(0, readsKept));
      thin.accept(kept);
      readsKept = kept.size();
      reads = kept.toArray(NO_READS);
    }
    return readsKept;
  }

  /** The position of a write; one that is no longer recent counts as the initial one. */
  int positionOf(@Nullable Write write) {
    return write == null ? INITIAL : recent.indexOf(write);
  }
}
