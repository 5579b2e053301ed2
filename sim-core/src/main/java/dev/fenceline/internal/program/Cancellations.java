package dev.fenceline.internal.program;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One way for {@code clusterlaunchcontrol.try_cancel} to share out a launch's clusters. Each that
 * runs takes some others in turn, and then its tries fail. Clusters are numbered along x first.
 *
 * @param stride if positive, so many clusters run, and each takes every such one after itself; if
 *     -1, the last takes all, downwards; if 0, {@code successors} say
 * @param successors for each of the first {@link #FEW} clusters, four bits: the one taken after it
 */
public record Cancellations(int stride, int successors) {
  /** Up to so many clusters, every way is tried. */
  public static final int FEW = 4;

  public static final int BITS = 4;

  /** In the place of a cluster. */
  public static final int NONE = (1 << BITS) - 1;

  /** The first cluster takes all, which reuses its memory most. */
  public static final Cancellations USUAL = new Cancellations(1, 0);

  /** What a check says of a way that the kernel does not keep to. */
  public static final String IMPOSSIBLE =
      "a cluster ends before its `try_cancel` has failed, and such a kernel is checked only with up to 4 clusters";

  private static final Cancellations NEVER = new Cancellations(Integer.MAX_VALUE, 0);

  /**
   * Every way for a few clusters, and otherwise some that differ much. The first is the usual, and
   * the second cancels nothing.
   */
  public static List<Cancellations> of(long clusters) {
    if (clusters > FEW) {
      return List.of(USUAL, NEVER, new Cancellations(2, 0), new Cancellations(-1, 0));
    }
    List<Cancellations> ways = new ArrayList<>(List.of(USUAL));
    addWays((int) clusters, 0, -1, ways);
    return ways;
  }

  /** As {@code successors}, the one after which each is taken. */
  public int predecessors() {
    int table = -1;
    for (int cluster = 0; cluster < FEW; cluster++) {
      int next = after(successors, cluster);
      table = next == NONE ? table : with(table, next, cluster);
    }
    return table;
  }

  public String describe() {
    if (stride != 0) {
      return switch (stride) {
        case 1 -> "the first cluster cancels all others";
        case -1 -> "the last cluster cancels all others, downwards";
        case Integer.MAX_VALUE -> "no cluster is cancelled";
        default -> "the first " + stride + " clusters cancel all others";
      };
    }
    List<String> parts = new ArrayList<>();
    for (int first = 0; first < FEW; first++) {
      List<String> taken = new ArrayList<>();
      for (int next = after(successors, first); next != NONE; next = after(successors, next)) {
        taken.add(String.valueOf(next));
      }
      if (after(predecessors(), first) == NONE && !taken.isEmpty()) {
        parts.add("cluster " + first + " cancels " + String.join(", then ", taken));
      }
    }
    return parts.isEmpty() ? NEVER.describe() : String.join(" and ", parts);
  }

  /** Gives each cluster from one on a successor or none, so that all lie in open chains. */
  private static void addWays(int clusters, int cluster, int table, List<Cancellations> ways) {
    if (cluster == clusters) {
      if (!IntStream.range(1, clusters).allMatch(next -> after(table, next - 1) == next)) {
        ways.add(new Cancellations(0, table));
      }
      return;
    }
    addWays(clusters, cluster + 1, table, ways);
    for (int next = 0; next < clusters; next++) {
      int end = next;
      while (after(table, end) != NONE) {
        end = after(table, end);
      }
      if (end != cluster && after(new Cancellations(0, table).predecessors(), next) == NONE) {
        addWays(clusters, cluster + 1, with(table, cluster, next), ways);
      }
    }
  }

  private static int after(int table, int cluster) {
    return table >>> (BITS * cluster) & NONE;
  }

  private static int with(int table, int cluster, int value) {
    return (table & ~(NONE << (BITS * cluster))) | value << (BITS * cluster);
  }
}
