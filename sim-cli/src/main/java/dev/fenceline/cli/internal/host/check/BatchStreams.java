package dev.fenceline.cli.internal.host.check;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** States the order of some tasks as a program does: by streams, and edges between those. */
final class BatchStreams {
  /**
   * @param after the positions of the tasks that it follows, besides its stream's last
   * @param dependent whether it may overlap that one
   */
  record Place(int stream, List<Integer> after, boolean dependent) {}

  /** By the position of a task. */
  final List<Place> places = new ArrayList<>();

  /** Whether a launch has lost the edge to its primary, which can have only one dependent. */
  boolean lacksEdge;

  private final List<Queued> tasks;

  /** The positions of each one's tasks. */
  private final List<List<Integer>> streams = new ArrayList<>();

  private final Map<Integer, Integer> streamOfChain = new HashMap<>();

  /** The positions of the tasks after which a stream is kept for a dependent launch. */
  private final Set<Integer> primaries = new HashSet<>();

  BatchStreams(List<Queued> tasks) {
    this.tasks = tasks;
    int[] primaryOf = new int[tasks.size()];
    for (int position = 0; position < tasks.size(); position++) {
      primaryOf[position] = primaryOf(position);
      primaries.add(primaryOf[position]);
    }
    for (int position = 0; position < tasks.size(); position++) {
      place(position, primaryOf[position]);
    }
  }

  private int primaryOf(int position) {
    Queued task = tasks.get(position);
    int at = task.task.dependsOn() == null ? -1 : position - 1;
    while (at >= 0 && !task.overlapsPrimary(tasks.get(at))) {
      at--;
    }
    return at;
  }

  private void place(int position, int primary) {
    Queued task = tasks.get(position);
    boolean dependent = primary >= 0 && last(places.get(primary).stream()) == primary;
    lacksEdge |= primary >= 0 && !dependent;
    int stream = dependent ? places.get(primary).stream() : streamAfter(task);
    List<Integer> after = new ArrayList<>();
    for (int other = 0; other < streams.size(); other++) {
      List<Integer> members = other != stream || dependent ? streams.get(other) : List.of();
      int at = members.size() - 1;
      while (at >= 0 && !task.follows(tasks.get(members.get(at)))) {
        at--;
      }
      if (at >= 0) {
        after.add(members.get(at));
      }
    }
    streams.get(stream).add(position);
    streamOfChain.put(task.chain, stream);
    places.add(new Place(stream, after, dependent));
  }

  /** That of its chain, if it can go on there, or else a new one. */
  private int streamAfter(Queued task) {
    Integer own = streamOfChain.get(task.chain);
    if (own != null && task.follows(tasks.get(last(own))) && !primaries.contains(last(own))) {
      return own;
    }
    streams.add(new ArrayList<>());
    return streams.size() - 1;
  }

  private int last(int stream) {
    List<Integer> members = streams.get(stream);
    return members.get(members.size() - 1);
  }
}
