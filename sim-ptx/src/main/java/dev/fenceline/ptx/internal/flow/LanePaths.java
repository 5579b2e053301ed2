package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Region;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Looks for a way from a lane's start to a meeting of its warp, among those that its indices allow.
 * That settles most lanes at a small part of the cost of folding the graph for each.
 */
final class LanePaths {
  private static final int NEVER = Integer.MAX_VALUE;

  /** What a lane comes to. */
  enum Fate {
    /** What it reads may let it meet. */
    MEETS,
    /** It exits with no meeting, no barrier and no poll. */
    LEAVES,
    /** It never meets, but may wait for others. */
    AVOIDS,
    UNKNOWN
  }

  /** The nodes between a branch and the place where its ways join. */
  private record Detour(List<Integer> written, boolean meets, boolean waits) {}

  /** A way that is still to be tried. */
  private record Way(Node node, Constants values) {}

  private final Graph graph;
  private final List<Region> regions;
  private final Dominators after;
  private final BitSet surelyMeets = new BitSet();
  private final int[] toMeeting;
  private final int[] toWait;

  /** For each register that a branch depends on, its position among the values; otherwise -1. */
  private final int[] positions;

  private final Constants nothingKnown;
  private final BitSet branchesOnBlock = new BitSet();
  private final Map<Node, Detour> detours = new HashMap<>();
  private final Map<Integer, Fate> inEveryBlock = new HashMap<>();

  LanePaths(Graph graph, List<Region> regions) {
    this.graph = graph;
    this.regions = regions;
    after = Dominators.after(graph);
    for (int at = graph.size() - 1; at >= 0; at--) {
      Node node = graph.nodes().get(at);
      surelyMeets.set(
          at,
          Lanes.isMeeting(node)
              || after.join(node).filter(join -> surelyMeets.get(join.index)).isPresent());
    }
    int[][] predecessors = graph.predecessorPositions();
    toMeeting = distances(predecessors, Lanes::isMeeting);
    toWait = distances(predecessors, LanePaths::waits);
    positions = new int[graph.registers()];
    nothingKnown = Constants.none(areAlike() ? 0 : findInputsOfBranches());
  }

  /** Whether every lane meets, or none does, whatever its indices. */
  boolean areAlike() {
    return surelyMeets.get(0) || toMeeting[0] == NEVER;
  }

  boolean dependOnBlock() {
    return !branchesOnBlock.isEmpty();
  }

  Fate follow(int block, int thread) {
    Fate fate = inEveryBlock.get(thread);
    if (fate == null) {
      Walk walk = new Walk(block, thread);
      fate = walk.follow();
      if (!walk.passed.intersects(branchesOnBlock)) {
        inEveryBlock.put(thread, fate);
      }
    }
    return fate;
  }

  private final class Walk {
    private final int block;
    private final int thread;
    private final BitSet passed = new BitSet();
    private final Deque<Way> others = new ArrayDeque<>(0);
    private Constants values = nothingKnown;
    private boolean guessed;
    private boolean waited;

    Walk(int block, int thread) {
      this.block = block;
      this.thread = thread;
    }

    Fate follow() {
      Cancellation.check();
      Node node = graph.entry();
      while (!surelyMeets.get(node.index)) {
        boolean hopeless = toMeeting[node.index] == NEVER;
        if (hopeless && !guessed) {
          return waited || toWait[node.index] != NEVER ? Fate.AVOIDS : Fate.LEAVES;
        }
        Node next = hopeless ? null : step(node);
        if (next == null && others.isEmpty()) {
          return Fate.UNKNOWN;
        } else if (next == null) {
          values = others.element().values();
          next = others.pop().node();
        }
        node = next;
      }
      return Fate.MEETS;
    }

    /** Returns null where the way has been tried. */
    private @Nullable Node step(Node node) {
      boolean again = passed.get(node.index);
      passed.set(node.index);
      if (again && guessed) {
        return null;
      } else if (!node.isBranch()) {
        waited |= waits(node);
        run(node);
        return node.next;
      } else if (!again && valueOf(node.condition()) instanceof Operand.Constant holds) {
        return holds.bits() != 0 ? node.taken : node.next;
      }
      Detour detour = detours.computeIfAbsent(node, LanePaths.this::detour);
      Node join = after.join(node).orElse(null);
      if (!detour.meets() && join != null) {
        for (int position : detour.written()) {
          values = values.with(position, null);
        }
        waited |= detour.waits();
        return join;
      } else if (again) {
        return null;
      }
      guessed = true;
      boolean takes = toMeeting[node.taken.index] < toMeeting[node.next.index];
      others.push(new Way(takes ? node.next : node.taken, values));
      return takes ? node.taken : node.next;
    }

    private void run(Node node) {
      List<Integer> targets = node.writes();
      Instruction known = null;
      for (int element = 0; element < targets.size(); element++) {
        int position = positions[targets.get(element)];
        if (position >= 0) {
          known =
              known != null
                  ? known
                  : Operands.replace(node.instruction, this::valueOf, same -> same);
          values = values.with(position, Operands.knownResult(known, element, regions));
        }
      }
    }

    private Operand valueOf(Operand operand) {
      if (operand instanceof Operand.Register register) {
        int position = positions[register.index()];
        Long bits = position < 0 ? null : values.get(position);
        return bits == null ? operand : new Operand.Constant(bits);
      }
      return operand instanceof Operand.Special
          ? new Operand.Constant(operand == Operand.Special.THREAD_INDEX ? thread : block)
          : operand;
    }
  }

  /** Numbers the registers that branches depend on, and returns how many there are. */
  private int findInputsOfBranches() {
    Uses uses = new Uses(graph.nodes());
    Deque<Integer> pending = new ArrayDeque<>();
    List<Integer> fromBlock = new ArrayList<>();
    for (Node node : graph.nodes()) {
      if (node.isBranch()) {
        pending.addAll(node.reads());
      } else if (Operands.of(node.instruction).contains(Operand.Special.BLOCK_INDEX)) {
        fromBlock.addAll(node.writes());
      }
    }
    for (int register :
        uses.fedBy(fromBlock, node -> isForeseeable(node) ? node.reads() : List.of())) {
      uses.readers(register).stream()
          .filter(Node::isBranch)
          .forEach(branch -> branchesOnBlock.set(branch.index));
    }
    Arrays.fill(positions, -1);
    int count = 0;
    while (!pending.isEmpty()) {
      int register = pending.pop();
      if (positions[register] < 0) {
        positions[register] = count++;
        uses.writers(register).forEach(writer -> pending.addAll(writer.reads()));
      }
    }
    return count;
  }

  /** Whether known operands can make its result known. */
  private static boolean isForeseeable(Node node) {
    return node.isPure() || (node.instruction instanceof Load && !node.polls());
  }

  private Detour detour(Node branch) {
    Set<Node> nodes = after.steeredBy(branch);
    return new Detour(
        nodes.stream()
            .flatMap(node -> node.writes().stream())
            .map(register -> positions[register])
            .filter(position -> position >= 0)
            .distinct()
            .toList(),
        nodes.stream().anyMatch(Lanes::isMeeting),
        nodes.stream().anyMatch(LanePaths::waits));
  }

  /** By position, the number of steps to the nearest node of a kind. */
  private int[] distances(int[][] predecessors, Predicate<Node> goal) {
    int[] distances = new int[graph.size()];
    Queue<Integer> pending = new ArrayDeque<>();
    for (Node node : graph.nodes()) {
      distances[node.index] = goal.test(node) ? 0 : NEVER;
      if (distances[node.index] == 0) {
        pending.add(node.index);
      }
    }
    while (!pending.isEmpty()) {
      int at = pending.remove();
      for (int earlier : predecessors[at]) {
        if (distances[earlier] == NEVER) {
          distances[earlier] = distances[at] + 1;
          pending.add(earlier);
        }
      }
    }
    return distances;
  }

  private static boolean waits(Node node) {
    return node.instruction instanceof Barrier || node.polls();
  }
}
