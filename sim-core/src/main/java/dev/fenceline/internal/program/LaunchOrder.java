package dev.fenceline.internal.program;

import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Which launches wait for which. Launches go by their positions, and one with no blocks only passes
 * order on.
 *
 * <p>A dependent launch starts after all that its <i>primary</i>, the kernel before it in its
 * stream, starts after. Whatever waits for a dependent launch waits for its primary too.
 */
public final class LaunchOrder {
  private static final int[] NOTHING = {};

  private final List<Launch> launches;
  private final List<List<Integer>> predecessors = new ArrayList<>();
  private final List<List<Integer>> followers = new ArrayList<>();
  private final int[] primaries;
  private final int[] dependents;
  private final int[] tracks;

  /** A number for each GPU and stream. */
  private final int[] streams;

  /** When a launch starts, those of its own stream below this position have ended. */
  private final int[] endedInStream;

  /**
   * The same for every other stream, by its number. Launches with no edge of their own share it.
   */
  private final int[][] endedElsewhere;

  private boolean hasDependents;

  public LaunchOrder(List<Launch> launches) {
    this.launches = launches;
    int count = launches.size();
    primaries = new int[count];
    dependents = new int[count];
    tracks = new int[count];
    streams = new int[count];
    endedInStream = new int[count];
    endedElsewhere = new int[count][];
    Arrays.fill(dependents, -1);
    Map<List<Integer>, Integer> lastOfStream = new HashMap<>();
    Map<List<Integer>, Integer> trackNumbers = new HashMap<>();
    int[] depths = new int[count];
    for (int at = 0; at < count; at++) {
      Launch launch = launches.get(at);
      Integer previous = lastOfStream.put(List.of(launch.gpu(), launch.stream()), at);
      streams[at] = previous == null ? lastOfStream.size() - 1 : streams[previous];
      add(at, previous == null ? -1 : previous);
      depths[at] = primaries[at] < 0 ? 0 : depths[primaries[at]] + 1;
      tracks[at] =
          trackNumbers.computeIfAbsent(
              List.of(streams[at], depths[at]), unused -> trackNumbers.size());
    }
  }

  /**
   * The launches whose ends its threads wait for before they start; the others follow from those.
   */
  public List<Integer> predecessors(int launch) {
    return predecessors.get(launch);
  }

  /** The launches that have this one among their predecessors. */
  public List<Integer> followers(int launch) {
    return followers.get(launch);
  }

  /** The launch that a dependent one may overlap, or -1. */
  public int primary(int launch) {
    return primaries[launch];
  }

  /** The launch whose primary this is, or -1. */
  public int dependent(int launch) {
    return dependents[launch];
  }

  public boolean hasDependents() {
    return hasDependents;
  }

  /** Whether any launch may wait for its end. */
  public boolean isFollowed(int launch) {
    return !followers(launch).isEmpty() || dependents[launch] >= 0;
  }

  /** Whether one launch always ends before another starts. */
  public boolean precedes(int earlier, int later) {
    return earlier
        < (streams[earlier] == streams[later]
            ? endedInStream[later]
            : get(endedElsewhere[later], streams[earlier]));
  }

  public boolean mayOverlap(int one, int other) {
    return one != other && !precedes(one, other) && !precedes(other, one);
  }

  /** Whether only dependent edges lead from one launch to another. */
  public boolean isPrerequisite(int earlier, int later) {
    return earlier < later && inOneStream(earlier, later) && !precedes(earlier, later);
  }

  public boolean inOneStream(int one, int other) {
    return streams[one] == streams[other];
  }

  /**
   * A number, from 0, that only launches share which never overlap. A stream has one track, and one
   * more for each dependent launch in a row.
   */
  public int track(int launch) {
    return tracks[launch];
  }

  /** A bound on the sum of some amount over those of a group that run at one time. */
  public long mostAtOnce(List<Integer> group, IntUnaryOperator amount) {
    Int2IntMap most = new Int2IntOpenHashMap();
    group.forEach(launch -> most.mergeInt(tracks[launch], amount.applyAsInt(launch), Math::max));
    return most.values().intStream().asLongStream().sum();
  }

  /**
   * The kernels, in groups that compete for the SMs of one GPU. A dependent launch does not compete
   * with its primary, all of whose blocks have started before it.
   */
  public List<List<Integer>> competing() {
    Map<Integer, List<Integer>> byGpu = new TreeMap<>();
    IntStream.range(0, launches.size())
        .filter(this::isKernel)
        .forEach(
            at -> byGpu.computeIfAbsent(launches.get(at).gpu(), gpu -> new ArrayList<>()).add(at));
    List<List<Integer>> groups = new ArrayList<>();
    for (List<Integer> own : byGpu.values()) {
      for (List<Integer> group : overlapping(own)) {
        if (group.stream().allMatch(at -> inOneStream(at, group.get(0)))) {
          group.forEach(at -> groups.add(List.of(at)));
        } else {
          groups.add(group);
        }
      }
    }
    groups.sort(Comparator.comparing(group -> group.get(0)));
    return groups;
  }

  /** Cuts a list of launches wherever all before the cut precede all after it. */
  private List<List<Integer>> overlapping(List<Integer> own) {
    List<List<Integer>> groups = new ArrayList<>();
    // By stream, the earliest launch of the group that is being gathered, from its end.
    Map<Integer, Integer> firsts = new TreeMap<>();
    Map<Integer, TreeSet<Integer>> left = new TreeMap<>();
    own.forEach(at -> left.computeIfAbsent(streams[at], unused -> new TreeSet<>()).add(at));
    for (int i = own.size() - 1, end = own.size(); i >= 0; i--) {
      int at = own.get(i);
      firsts.put(streams[at], at);
      left.computeIfPresent(
          streams[at], (stream, rest) -> rest.remove(at) && rest.isEmpty() ? null : rest);
      if (left.values().stream()
          .allMatch(
              rest -> firsts.values().stream().allMatch(first -> precedes(rest.last(), first)))) {
        groups.add(own.subList(i, end));
        end = i;
        firsts.clear();
      }
    }
    return groups;
  }

  private void add(int at, int previous) {
    Launch launch = launches.get(at);
    int[] ended = previous < 0 ? NOTHING : endedElsewhere[previous];
    for (int other : launch.after()) {
      if (other < 0 || other >= at) {
        throw new IllegalArgumentException("launch " + at + " cannot follow launch " + other);
      }
      ended = raised(joined(ended, endedElsewhere[other]), streams[other], other + 1);
    }
    boolean overlaps =
        launch.dependent()
            && previous >= get(ended, streams[at])
            && isKernel(previous)
            && isKernel(at);
    primaries[at] = overlaps ? previous : -1;
    endedElsewhere[at] = ended;
    endedInStream[at] = overlaps ? Math.max(endedInStream[previous], get(ended, streams[at])) : at;
    SortedSet<Integer> awaited = new TreeSet<>();
    if (overlaps) {
      hasDependents = true;
      dependents[previous] = at;
      awaited.addAll(predecessors(previous));
    } else if (previous >= 0) {
      addEnds(previous, awaited);
    }
    launch.after().forEach(other -> addEnds(other, awaited));
    predecessors.add(launch.after().isEmpty() ? List.copyOf(awaited) : withoutImplied(awaited));
    followers.add(new ArrayList<>(0));
    if (!launch.blocks().isEmpty()) {
      predecessors(at).forEach(other -> followers(other).add(at));
    }
  }

  /** Adds the launches whose ends make up what it means to follow one. */
  private void addEnds(int launch, Collection<Integer> ends) {
    if (launches.get(launch).blocks().isEmpty()) {
      ends.addAll(predecessors(launch));
    } else {
      for (int at = launch; at >= 0; at = primaries[at]) {
        ends.add(at);
      }
    }
  }

  private List<Integer> withoutImplied(Collection<Integer> awaited) {
    int[] ended = NOTHING;
    for (int at : awaited) {
      ended = raised(joined(ended, endedElsewhere[at]), streams[at], endedInStream[at]);
    }
    int[] implied = ended;
    return awaited.stream().filter(at -> at >= get(implied, streams[at])).toList();
  }

  private boolean isKernel(int launch) {
    return !launches.get(launch).host() && !launches.get(launch).blocks().isEmpty();
  }

  private static int get(int[] bounds, int stream) {
    return stream < bounds.length ? bounds[stream] : 0;
  }

  private static int[] joined(int[] one, int[] other) {
    return IntStream.range(0, Math.max(one.length, other.length))
        .map(stream -> Math.max(get(one, stream), get(other, stream)))
        .toArray();
  }

  private static int[] raised(int[] bounds, int stream, int bound) {
    int[] raised = Arrays.copyOf(bounds, Math.max(bounds.length, stream + 1));
    raised[stream] = Math.max(raised[stream], bound);
    return raised;
  }
}
