package dev.fenceline.internal.interpreter.admission;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.interpreter.Successors;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Every way for some blocks of one GPU to pass its slots on, worked out as they are asked for. */
public final class SlotOrders {
  /** A block, by the ids that its threads' places give. */
  public record Block(int id, int cluster, int launch, int threads) {}

  /** A cluster starts only once a block has exited. */
  public record Handover(Block from, int toCluster) {}

  /**
   * Some first admissions.
   *
   * @param waiting clusters, as their blocks
   * @param holders the last block to take each slot that has been used
   */
  private record State(List<List<Block>> waiting, List<Block> holders, List<Handover> handovers) {}

  private static final Comparator<Handover> BY_IDS =
      Comparator.<Handover>comparingInt(handover -> handover.from().id());

  private final Program program;
  private final LaunchOrder order;
  private final Budget budget;
  private final Deque<Iterator<State>> stack = new ArrayDeque<>();
  private final Set<State> seen = new HashSet<>();
  private final Set<List<Handover>> known = new HashSet<>();
  private final List<List<Handover>> orders = new ArrayList<>();

  /** Takes the blocks in the program's order. */
  SlotOrders(Threads threads, List<Block> blocks, Budget budget) {
    program = threads.program();
    order = threads.order();
    this.budget = budget;
    Map<Integer, List<Block>> clusters = new LinkedHashMap<>();
    blocks.forEach(
        block -> clusters.computeIfAbsent(block.cluster(), unused -> new ArrayList<>()).add(block));
    stack.push(List.of(new State(List.copyOf(clusters.values()), List.of(), List.of())).iterator());
  }

  /** The order at a position, unless there are fewer. */
  Optional<List<Handover>> get(int position) {
    while (position >= orders.size() && !stack.isEmpty()) {
      budget.tick();
      if (!stack.element().hasNext()) {
        stack.pop();
        continue;
      }
      State state = stack.element().next();
      if (state.waiting().isEmpty()) {
        if (known.add(state.handovers())) {
          orders.add(state.handovers());
        }
      } else if (seen.add(state)) {
        stack.push(new Successors(state));
      }
    }
    return position < orders.size() ? Optional.of(orders.get(position)) : Optional.empty();
  }

  /** Whether one block always exits before another starts. */
  private boolean precedes(Block earlier, Block later) {
    return order.precedes(earlier.launch(), later.launch());
  }

  private boolean startsBefore(Block earlier, Block later) {
    return precedes(earlier, later) || order.isPrerequisite(earlier.launch(), later.launch());
  }

  /** Each cluster that can be next, with each set of blocks whose slots it can take. */
  private final class Successors implements Iterator<State> {
    private final State state;
    private int position = -1;
    private List<Block> busy = List.of();

    /** Ascending positions in {@code busy}, or null when no cluster is left. */
    private int @Nullable [] taken;

    Successors(State state) {
      this.state = state;
      nextCluster();
    }

    @Override
    public boolean hasNext() {
      return taken != null;
    }

    @Override
    public State next() {
      int[] picks = requireNonNull(taken);
      List<List<Block>> waiting = new ArrayList<>(state.waiting());
      List<Block> cluster = waiting.remove(position);
      Block first = cluster.get(0);
      List<Block> holders = new ArrayList<>(state.holders());
      List<Handover> handovers = new ArrayList<>(state.handovers());
      state.holders().stream()
          .filter(holder -> precedes(holder, first))
          .limit(cluster.size())
          .forEach(holders::remove);
      for (int pick : picks) {
        holders.remove(busy.get(pick));
        handovers.add(new Handover(busy.get(pick), first.cluster()));
      }
      holders.addAll(cluster);
      holders.sort(Comparator.comparingInt(Block::id));
      handovers.sort(BY_IDS);
      if (!nextSubset(picks)) {
        nextCluster();
      }
      return new State(waiting, holders, handovers);
    }

    private boolean nextSubset(int[] picks) {
      for (int i = picks.length - 1; i >= 0; i--) {
        if (picks[i] < busy.size() - picks.length + i) {
          picks[i]++;
          for (int j = i + 1; j < picks.length; j++) {
            picks[j] = picks[j - 1] + 1;
          }
          return true;
        }
      }
      return false;
    }

    private void nextCluster() {
      taken = null;
      while (taken == null && ++position < state.waiting().size()) {
        budget.tick();
        List<Block> cluster = state.waiting().get(position);
        Block first = cluster.get(0);
        if (state.waiting().stream().noneMatch(other -> startsBefore(other.get(0), first))) {
          // A slot that is surely free serves as well as any, so there is no choice while one is.
          busy = state.holders().stream().filter(holder -> !precedes(holder, first)).toList();
          taken =
              IntStream.range(0, cluster.size() - (program.slots(first.launch()) - busy.size()))
                  .toArray();
        }
      }
    }
  }
}
