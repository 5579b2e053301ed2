package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.kernel.Scope;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Tells which lanes a warp's votes and barriers wait for; they do not for those that have exited.
 */
final class Lanes {
  private final Folder folder;
  private final LanePaths paths;
  private final boolean dependsOnBlock;

  /**
   * @param graph with the mask of the lanes that exist folded in
   */
  Lanes(Graph graph, Folder folder) {
    this.folder = folder;
    paths = new LanePaths(graph);
    dependsOnBlock = !paths.areAlike() && branchesOnBlock(graph);
  }

  boolean dependsOnBlock() {
    return dependsOnBlock;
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
    Set<LanePaths.Fate> fates = EnumSet.noneOf(LanePaths.Fate.class);
    long meeting = 0;
    for (int lane = 0; lane < width; lane++) {
      LanePaths.Fate fate = paths.follow(block, first + lane);
      fates.add(fate);
      meeting |= fate == LanePaths.Fate.MEETS ? 1L << lane : 0;
    }
    if (!fates.contains(LanePaths.Fate.UNKNOWN) && (meeting == 0 || meeting == all)) {
      return all;
    } else if (fates.equals(EnumSet.of(LanePaths.Fate.MEETS, LanePaths.Fate.LEAVES))) {
      return meeting;
    }
    return staying(
        IntStream.range(first, first + width).mapToObj(lane -> folder.fold(block, lane)).toList());
  }

  private static boolean branchesOnBlock(Graph graph) {
    Uses uses = new Uses(graph.nodes());
    List<Integer> indices =
        graph.nodes().stream()
            .filter(node -> Operands.of(node.instruction).contains(Operand.Special.BLOCK_INDEX))
            .flatMap(node -> node.writes().stream())
            .toList();
    return uses.computedFrom(indices).stream()
        .anyMatch(register -> uses.readers(register).stream().anyMatch(Node::isBranch));
  }

  private static long staying(List<Graph> warp) {
    long all = (1L << warp.size()) - 1;
    List<Graph> meeting = warp.stream().filter(Lanes::meets).toList();
    if (meeting.isEmpty() || meeting.size() == warp.size()) {
      return all;
    }
    long barriers = meeting.stream().mapToLong(Lanes::barriersBeforeMeeting).min().orElseThrow();
    long staying = 0;
    for (int lane = 0; lane < warp.size(); lane++) {
      staying |= meets(warp.get(lane)) || !exitsAfter(warp.get(lane), barriers) ? 1L << lane : 0;
    }
    return staying;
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
