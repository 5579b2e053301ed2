package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.flow.LanePaths.Fate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells which lanes a warp's votes and barriers wait for; they do not for those that have exited.
 */
final class Lanes {
  /** The lanes of a warp that may meet, and those that they wait for. */
  private record Masks(long meeting, long staying) {}

  private final Folder folder;
  private final LanePaths paths;

  /** By a warp's first thread, what holds whichever block it is in. */
  private final Map<Integer, Masks> inAnyBlock = new HashMap<>();

  /**
   * @param graph with the mask of the lanes that exist folded in
   */
  Lanes(Graph graph, Folder folder, List<Region> regions) {
    this.folder = folder;
    paths = new LanePaths(graph, regions);
  }

  boolean dependsOnBlock() {
    return paths.dependOnBlock();
  }

  /**
   * The mask of the lanes that may still be there. One that is wrongly in it shows as a hang, so a
   * lane is left out only if nothing that the others do after they meet can hold up its exit.
   */
  long staying(int block, int first, int width) {
    long all = (1L << width) - 1;
    if (paths.areAlike()) {
      return all;
    }
    long meeting = 0;
    long leaving = 0;
    long unknown = 0;
    for (int lane = 0; lane < width; lane++) {
      Fate fate = paths.follow(block, first + lane);
      meeting |= fate == Fate.MEETS ? 1L << lane : 0;
      leaving |= fate == Fate.LEAVES ? 1L << lane : 0;
      unknown |= fate == Fate.UNKNOWN ? 1L << lane : 0;
    }
    if (meeting == all || (meeting | unknown) == 0) {
      return all;
    } else if ((meeting | leaving) == all) {
      return meeting;
    }
    Masks general = inAnyBlock.computeIfAbsent(first, unused -> byFolding(Map.of(), first, width));
    if (general.meeting() == meeting || !dependsOnBlock()) {
      return general.staying();
    }
    return meeting == 0 && (general.meeting() & unknown) == 0
        ? all
        : byFolding(Map.of(Operand.Special.BLOCK_INDEX, (long) block), first, width).staying();
  }

  private Masks byFolding(Map<Operand.Special, Long> block, int first, int width) {
    List<Graph> warp = new ArrayList<>();
    long meeting = 0;
    for (int lane = 0; lane < width; lane++) {
      Map<Operand.Special, Long> indices = new HashMap<>(block);
      indices.put(Operand.Special.THREAD_INDEX, (long) first + lane);
      warp.add(folder.foldFor(indices));
      meeting |= meets(warp.get(lane)) ? 1L << lane : 0;
    }
    long all = (1L << width) - 1;
    if (meeting == 0 || meeting == all) {
      return new Masks(meeting, all);
    }
    long barriers =
        warp.stream()
            .filter(Lanes::meets)
            .mapToLong(Lanes::barriersBeforeMeeting)
            .min()
            .orElseThrow();
    long staying = meeting;
    for (int lane = 0; lane < width; lane++) {
      staying |= exitsAfter(warp.get(lane), barriers) ? 0 : 1L << lane;
    }
    return new Masks(meeting, staying);
  }

  private static boolean meets(Graph lane) {
    return lane.nodes().stream().anyMatch(Lanes::isMeeting);
  }

  /** How many block barriers a lane surely passes before it first meets its warp. */
  private static long barriersBeforeMeeting(Graph lane) {
    Dominators before = Dominators.before(lane, lane.predecessorPositions());
    List<Node> meetings = lane.nodes().stream().filter(Lanes::isMeeting).toList();
    return lane.nodes().stream()
        .filter(
            node ->
                isBarrier(node, 0)
                    && meetings.stream()
                        .allMatch(later -> before.dominates(node.index, later.index)))
        .count();
  }

  /** Whether a lane waits for nothing but some block barriers. */
  private static boolean exitsAfter(Graph lane, long barriers) {
    List<Node> waits =
        lane.nodes().stream()
            .filter(
                node ->
                    node.instruction instanceof Barrier && !isBarrier(node, Kernel.NAMED_BARRIERS))
            .toList();
    return waits.size() <= barriers
        && waits.stream().allMatch(node -> isBarrier(node, 0))
        && !repeatsWait(lane, waits);
  }

  /** Every cycle lies within the ranges of its jumps backwards. */
  private static boolean repeatsWait(Graph lane, List<Node> barriers) {
    for (int at = lane.size() - 1, head = lane.size(); at >= 0; at--) {
      Node node = lane.nodes().get(at);
      for (Node next : node.successors()) {
        head = next.index <= at ? Math.min(head, next.index) : head;
      }
      if (head <= at && (node.polls() || barriers.contains(node))) {
        return true;
      }
    }
    return false;
  }

  private static boolean isBarrier(Node node, int id) {
    return node.instruction instanceof Barrier barrier
        && barrier.level() == Scope.CTA
        && barrier.waits()
        && barrier.id().equals(new Operand.Constant(id));
  }

  static boolean isMeeting(Node node) {
    return node.instruction instanceof Exchange exchange
        ? exchange.kind() != Exchange.Kind.SUM && exchange.kind() != Exchange.Kind.LEAVE
        : node.instruction instanceof Barrier barrier && barrier.ofWarp();
  }
}
