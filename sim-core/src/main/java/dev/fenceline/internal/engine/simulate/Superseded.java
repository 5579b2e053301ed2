package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Forgets history. An event is superseded by a later one of its kind from the same thread, or from
 * a later launch of the same track: whatever is unordered with the one is unordered with the other.
 */
final class Superseded {
  /** The newest events of one kind. */
  private record Newest(IntOpenHashSet threads, Int2IntOpenHashMap launchOfTrack) {}

  private final LaunchIndex layout;
  private final boolean byValue;

  /** With {@code byValue}, an access can only be superseded by one of the same value. */
  Superseded(LaunchIndex layout, boolean byValue) {
    this.layout = layout;
    this.byValue = byValue;
  }

  /** Thins out a list that ends with its newest event. */
  <T extends Stamp> void remove(List<T> events) {
    Long2ObjectMap<Newest> byKind = new Long2ObjectOpenHashMap<>();
    List<T> kept = new ArrayList<>();
    for (int i = events.size() - 1; i >= 0; i--) {
      T event = events.get(i);
      long kind =
          byValue && event instanceof ClockedEvent act
              ? SeededHash.mix(act.kind(), act.event.value())
              : event.kind();
      Newest newest =
          byKind.computeIfAbsent(
              kind, unused -> new Newest(new IntOpenHashSet(), new Int2IntOpenHashMap()));
      Threads.Place place = layout.threads.place(event.thread);
      int track = layout.threads.order().track(place.launch());
      int latest = Math.max(newest.launchOfTrack().get(track), place.launch());
      newest.launchOfTrack().put(track, latest);
      // An agent may outlive its launch.
      if (newest.threads().add(event.thread) && (latest == place.launch() || place.agent() > 0)) {
        kept.add(event);
      }
    }
    Collections.reverse(kept);
    events.clear();
    events.addAll(kept);
  }
}
