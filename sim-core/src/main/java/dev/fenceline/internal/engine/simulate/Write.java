package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.order.FabricPatterns;
import dev.fenceline.internal.order.LinkedClock;
import dev.fenceline.internal.order.ReleaseHeads;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A write in a cell's history. */
final class Write extends ClockedEvent {
  final long value;

  /** When it left its thread and when it reaches its memory, in picoseconds. */
  long sentAt;

  long landsAt;

  /** How much of that a hunt added. */
  long delay;

  /** Decides how much later than that each block sees it. */
  long noise;

  /** For a part of a write that must not tear, a number that grows with each such write; else 0. */
  long whole;

  /** Its number, and for an atomic that of the write that it read; the initial write is 0. */
  long number;

  long sourceNumber = -1;

  /** Shared with the writes that it observes through atomics, or that observe it so. */
  long chain;

  boolean extended;

  /** The first events of the release patterns that an observer of it synchronises with. */
  @Nullable ReleaseHeads<ClockedEvent> heads;

  /** How many more heads its chain may gather before they are pruned. */
  int headRoom;

  @Nullable FabricPatterns<ClockedEvent> ends;

  /** The morally strong reads of it that were not yet causally after it. */
  List<ClockedEvent> observers = List.of();

  int logged;

  Write(Event event, LinkedClock clock, long kind) {
    super(event, clock, kind);
    value = event.value();
  }

  void observedBy(ClockedEvent read) {
    if (observers.isEmpty()) {
      observers = new ArrayList<>(2);
    }
    observers.add(read);
  }
}
