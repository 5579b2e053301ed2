package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Program;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Getting an SM orders nothing, so a run in which every block fits covers each order of admission
 * for races. Nor can any order hang, if the clusters that wait for others leave room for one more.
 */
final class Residency {
  private final Program program;
  private final LaunchOrder order;

  /** The run that this one plays again with only so many slots, if it does. */
  private final @Nullable Residency earlier;

  private final Int2IntMap resident = new Int2IntOpenHashMap();
  private final Int2ObjectMap<int[]> turns = new Int2ObjectOpenHashMap<>();

  /** By launch: the clusters that wait for something outside, and each block's cluster. */
  private final Int2ObjectMap<IntSet> waiting = new Int2ObjectOpenHashMap<>();

  private final Int2ObjectMap<int[]> clusters = new Int2ObjectOpenHashMap<>();
  private final Int2ObjectMap<Position> firstWaits = new Int2ObjectOpenHashMap<>();
  private final List<List<Integer>> crowded;
  private final StreamWaits streams;
  private List<StreamWaits.Conflict> conflicts = List.of();

  /** By launch, how many of its blocks have ended. */
  private final Int2IntMap ended = new Int2IntOpenHashMap();

  /** The groups of launches that would be crowded with one slot. */
  private final List<List<Integer>> sharing;

  Residency(Program program, LaunchOrder order, @Nullable Residency earlier) {
    this.program = program;
    this.earlier = earlier;
    this.order = order;
    streams = new StreamWaits(program, order);
    crowded = program.crowdedLaunches();
    sharing = program.launchesWiderThan(launch -> 1);
    for (List<Integer> group : sharing) {
      for (int launch : group) {
        clusters.put(launch, new int[program.launches().get(launch).blocks().size()]);
        waiting.put(launch, new IntOpenHashSet());
      }
    }
  }

  void waitsOutside(BlockPlace place, BlockPlace writer, Position wait) {
    streams.add(place.launch(), writer.launch(), wait);
    IntSet own = waiting.get(place.launch());
    if (own != null) {
      own.add(place.cluster());
      firstWaits.putIfAbsent(place.launch(), wait);
    }
  }

  void started(Block block) {
    resident.mergeInt(block.place.gpu(), 1, Integer::sum);
    int[] own = clusters.get(block.place.launch());
    if (own != null) {
      own[block.place.block()] = block.place.cluster();
    }
  }

  void ended(Block block) {
    resident.mergeInt(block.place.gpu(), -1, Integer::sum);
    ended.mergeInt(block.place.launch(), 1, Integer::sum);
  }

  /** After a whole run, a wait that some order of admission might leave without an end. */
  Optional<Position> waitInDoubt() {
    for (List<Integer> group : crowded) {
      if (slotsNeeded(group) > program.slots(group.get(0))) {
        return group.stream()
            .mapToInt(launch -> launch)
            .filter(firstWaits::containsKey)
            .mapToObj(firstWaits::get)
            .findFirst();
      }
    }
    conflicts = streams.conflicts();
    return conflicts.stream().map(StreamWaits.Conflict::at).findFirst();
  }

  /** After a whole run, how many resident blocks of a GPU suffice for every wait to end. */
  int slotsNeeded() {
    return sharing.stream().mapToInt(this::slotsNeeded).max().orElse(0);
  }

  private int slotsNeeded(List<Integer> group) {
    if (group.stream().allMatch(launch -> waiting.get((int) launch).isEmpty())) {
      return 0;
    }
    long held = order.mostAtOnce(group, launch -> waitingBlocks(launch, group));
    return (int)
        Math.min(
            held + group.stream().mapToInt(this::largestCluster).max().orElse(1),
            order.mostAtOnce(group, launch -> clusters.get(launch).length));
  }

  /**
   * Among other streams, each block of a dependent launch may hold an SM while its primary waits.
   */
  private int waitingBlocks(int launch, List<Integer> group) {
    return group.size() > 1 && order.primary(launch) >= 0
        ? clusters.get(launch).length
        : (int) Arrays.stream(clusters.get(launch)).filter(waiting.get(launch)::contains).count();
  }

  /** A run with slots starts blocks singly. */
  boolean canBeReplayed() {
    return crowded.stream().flatMap(List::stream).allMatch(launch -> largestCluster(launch) == 1);
  }

  boolean admits(LaunchRun launch) {
    return earlier == null
        || launch.launch.host()
        || (resident.get(launch.launch.gpu()) < program.slots(launch.index)
            && earlier.conflicts.stream().noneMatch(conflict -> holdsBack(conflict, launch.index)));
  }

  /** The stream that is waited for runs only once the one that waits has ended. */
  private boolean holdsBack(StreamWaits.Conflict conflict, int launch) {
    List<Launch> launches = program.launches();
    return order.inOneStream(launch, conflict.awaited())
        && IntStream.range(0, launches.size())
            .anyMatch(
                index ->
                    order.inOneStream(index, conflict.waiting())
                        && order.mayOverlap(index, launch)
                        && !launches.get(index).host()
                        && ended.get(index) < launches.get(index).blocks().size());
  }

  /**
   * Blocks that wait go first, and neighbouring GPUs start at opposite ends: that tends to hang.
   */
  int blockInTurn(LaunchRun launch, int turn) {
    if (earlier == null || !earlier.clusters.containsKey(launch.index)) {
      return turn;
    }
    int[] clusterOf = earlier.clusters.get(launch.index);
    IntSet waits = earlier.waiting.get(launch.index);
    int direction = launch.launch.gpu() % 2 == 0 ? 1 : -1;
    int[] blocks =
        turns.computeIfAbsent(
            launch.index,
            unused ->
                IntStream.range(0, clusterOf.length)
                    .boxed()
                    .sorted(
                        Comparator.comparing((Integer block) -> !waits.contains(clusterOf[block]))
                            .thenComparing(block -> direction * block))
                    .mapToInt(block -> block)
                    .toArray());
    return blocks[turn];
  }

  private int largestCluster(int launch) {
    Int2IntMap sizes = new Int2IntOpenHashMap();
    return Arrays.stream(clusters.get(launch))
        .map(cluster -> sizes.mergeInt(cluster, 1, Integer::sum))
        .max()
        .orElse(1);
  }
}
