package dev.fenceline.internal.engine.explore;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.InconclusiveReasons;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Limits the work on reads of words on which a race has been reported. The program has failed
 * already, and n such reads have 2^n executions, which matter only for what else goes wrong in
 * them. So the search tries every combination for a while, and then ever fewer.
 */
final class RacyReads {
  /** Which branches of racy reads count as the same, so that only the first is taken. */
  private enum Stage {
    EVERY_COMBINATION,
    /** This still reaches the run in which every read takes another write. */
    EACH_SOURCE_AT_EACH_DEPTH,
    EACH_SOURCE,
    EACH_PAIR_OF_LINES
  }

  /** Every stage gets at least the allowed work divided by this, and only the first gets more. */
  private static final int SHARE_OF_A_STAGE = 16;

  private final SearchResults tally;
  private final long allowed;
  private final Set<Object> taken = new HashSet<>();
  private final Iterator<Stage> stages = List.of(Stage.values()).iterator();
  private Stage stage = stages.next();
  private long spent;
  private boolean skipped;
  private boolean hasPopped;

  /** How many of the branches that were open at the race still are, and the work since it fell. */
  private int untouched;

  private long spentOnBranch;

  /**
   * Every combination is tried for at most the {@code allowed} work, counted from the first race.
   */
  RacyReads(SearchResults tally, long allowed) {
    this.tally = tally;
    this.allowed = allowed;
  }

  boolean isFor(SearchResults search) {
    return tally == search;
  }

  /** Whether work is being counted, which must then all be done by one walker. */
  boolean counts() {
    return allowed != Long.MAX_VALUE && tally.hasRace();
  }

  /** Counts work if there is a race, and moves on to the next stage when it is time. */
  void spend(long work) {
    if (!counts() || stage == Stage.EACH_PAIR_OF_LINES) {
      return;
    }
    spent += work;
    spentOnBranch += work;
    // An older branch seldom has fewer executions, so it shows early that not all will fit.
    boolean fits = stage == Stage.EVERY_COMBINATION && spent + spentOnBranch * untouched <= allowed;
    if (!fits && spent > allowed / SHARE_OF_A_STAGE) {
      stage = stages.next();
      spent = 0;
      taken.clear();
    }
  }

  /** Notes that a branch has been taken off the stack, and how many are still on it. */
  void popped(int open) {
    if (open < untouched || !hasPopped) {
      untouched = open;
      spentOnBranch = 0;
      hasPopped = true;
    }
  }

  /** Whether a read is to go on with its newest source, which needs no search for orders. */
  boolean prefersNewest(Graph graph, Node read) {
    return stage != Stage.EVERY_COMBINATION && isRacy(graph, read, read.source);
  }

  /** Whether to leave out the branch that is due. If so, the search is told that it has a gap. */
  boolean skips(OpenBranch branch) {
    Node read = branch.revisited() == null ? branch.node() : branch.revisited();
    if (stage == Stage.EVERY_COMBINATION || !read.event.isRead()) {
      return false;
    }
    Node source = branch.revisited() == null ? read.source : branch.node();
    branch.graph().cutTo(branch.size());
    if (!isRacy(branch.graph(), read, source) || taken.add(key(branch, read, source))) {
      return false;
    }
    skipped = true;
    tally.gap(Point.of(read.event), InconclusiveReasons.RACY_READ);
    return true;
  }

  /** Whether the branch in which a read takes its default source may have been left out. */
  boolean mayLackDefault(Graph graph, Node read) {
    return skipped && isRacy(graph, read, read.source);
  }

  private Object key(OpenBranch branch, Node read, @Nullable Node source) {
    List<Node> pair = source == null ? List.of(read) : List.of(read, source);
    if (stage == Stage.EACH_PAIR_OF_LINES) {
      return FindingKey.of(
          tally.threads(),
          FindingKind.RACE,
          pair.stream().map(node -> Point.of(node.event)).toList());
    }
    return List.of(
        stage == Stage.EACH_SOURCE ? 0 : branch.trail().depth(),
        pair.stream().map(node -> List.of(node.thread(), node.event.index())).toList());
  }

  /**
   * Whether a read, or a write of its word, is at a line of a reported race. A race between two
   * writes gives ordered reads a choice too, and any race costs a flag its reduction.
   */
  private boolean isRacy(Graph graph, Node read, @Nullable Node source) {
    return tally.isInRace(Point.of(read.event))
        || (source != null && tally.isInRace(Point.of(source.event)))
        || graph.location(read.event).writes.stream()
            .anyMatch(write -> tally.isInRace(Point.of(write.event)));
  }
}
