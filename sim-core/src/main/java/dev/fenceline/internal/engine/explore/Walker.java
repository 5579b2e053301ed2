package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.ProxyRule;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Walks the tree of executions. It adds one event at a time; a read branches over the writes that
 * are there, and a write over the earlier reads that could have taken it. Branches wait on a stack,
 * so memory grows with the depth of the search and not with the number of executions.
 */
final class Walker {
  /** Copying so many nodes to a new graph costs about as much as making one. */
  private static final int COPIES_PER_EVENT = 8;

  final Interpreter interpreter;
  final SearchResults tally;
  final Deque<OpenBranch> branches = new ArrayDeque<>();

  /** Whether a descent was left half done, as the tally had enough. */
  boolean abandoned;

  final RacyReads racyReads;

  /** Whether the last descent ended at a choice that leads nowhere. Not every branch has one. */
  boolean metDeadEnd;

  private final Reductions reductions;
  private final Counters counters;
  private final @Nullable LoadBufferingAttempt promise;
  private final FixedLoads fixedLoads;
  private final MonotoneFlags flags;
  private final Nodes nodes;
  private final Consistency consistency;
  private final Revisits revisits;
  private final Scheduler scheduler;
  private final RaceDetector suspects;
  private final Arrivals arrivals;
  private final FinalGraphs leaves;

  /** The branch being taken, and how many its descent has found. */
  private @Nullable BranchPath trail;

  private int found;

  /** The events that this descent has added or gone over. Unlike ticks, no cache changes it. */
  private long work;

  /** While following a trail, the ordinal of the branch at which a descent stops; otherwise -1. */
  private int sought = -1;

  Walker(
      Interpreter interpreter,
      SearchResults tally,
      Reductions reductions,
      @Nullable LoadBufferingAttempt promise) {
    this.interpreter = interpreter;
    this.tally = tally;
    this.reductions = reductions;
    this.promise = promise;
    nodes = new Nodes(interpreter);
    fixedLoads = new FixedLoads(interpreter, reductions);
    flags = new MonotoneFlags(interpreter, reductions, fixedLoads, nodes);
    counters = new Counters(interpreter, reductions, fixedLoads, nodes);
    consistency = new Consistency(interpreter, this::spend);
    racyReads = reductions.racyReads(tally);
    revisits = new Revisits(nodes, consistency, racyReads);
    scheduler = new Scheduler(interpreter, tally, flags, counters);
    suspects = new RaceDetector(interpreter, tally, consistency, reductions, this::spend);
    arrivals = new Arrivals(interpreter);
    leaves = new FinalGraphs(interpreter, tally, reductions, counters, consistency);
  }

  /** A walker that knows what this one does and shares nothing with it. It has no branches. */
  Walker copy(SearchResults ownTally, Budget budget) {
    return new Walker(interpreter.copy(budget), ownTally, reductions.copy(), null);
  }

  /** A number that grows with whatever is learnt about the program. */
  long version() {
    return interpreter.version() + reductions.version() + tally.version();
  }

  /** Makes the first descent. */
  void start() {
    @Nullable ThreadState[] starts = new ThreadState[interpreter.threads().count()];
    Arrays.setAll(starts, interpreter::start);
    begin(null);
    descend(new Graph(interpreter.threads(), starts));
  }

  void take(OpenBranch branch) {
    begin(branch.trail());
    Graph graph = branch.graph();
    graph.cutTo(branch.size());
    if (branch.revisited() != null) {
      revisit(graph, branch.revisited(), branch.node());
    } else if (add(graph, branch.node())) {
      descend(graph);
    } else {
      suspects.settle(graph, false);
    }
  }

  /**
   * Stacks the branch that a trail names. Under it go those that a walker would still have had to
   * take, from the given depth down.
   */
  void follow(BranchPath target, int fromDepth) {
    int[] ordinals = target.ordinals();
    OpenBranch branch = null;
    for (int depth = 0; depth < ordinals.length; depth++) {
      int below = branches.size();
      sought = ordinals[depth];
      if (branch == null) {
        start();
      } else {
        take(branch);
      }
      if (found <= sought) {
        throw new IllegalStateException("a trail leads to no branch");
      }
      while (branches.size() > below + sought + 1) {
        branches.pop();
      }
      branch = branches.pop();
      while (depth < fromDepth && branches.size() > below) {
        branches.pop();
      }
    }
    sought = -1;
    branches.push(requireNonNull(branch));
  }

  private void begin(@Nullable BranchPath branch) {
    trail = branch;
    found = 0;
    work = 0;
  }

  private void spend(long events) {
    if (sought < 0) {
      work += events;
      racyReads.spend(events);
    }
  }

  private void push(Graph graph, Node node, @Nullable Node revisited) {
    branches.push(
        new OpenBranch(graph, graph.size(), node, revisited, BranchPath.below(trail, found++)));
    tally.branched((revisited == null ? node : revisited).event);
  }

  /** Extends a graph by first choices until it ends or is given up. */
  private void descend(Graph graph) {
    ThreadState state = scheduler.next(graph);
    if (sought >= 0) {
      while (state != null && step(graph, state) && found <= sought) {
        state = scheduler.next(graph);
      }
      return;
    }
    metDeadEnd = true;
    while (state != null && step(graph, state)) {
      if (suspects.settleEarly(graph, work) && tally.hasEnough()) {
        abandoned = true;
        return;
      }
      state = scheduler.next(graph);
    }
    if (state == null) {
      counters.ended(graph);
      spend(graph.threads.count());
      metDeadEnd = !graph.tears.isEmpty();
    }
    boolean wholeRun = state == null && graph.tears.isEmpty();
    suspects.settle(graph, wholeRun);
    if (wholeRun && promise != null) {
      promise.judge(graph);
    } else if (wholeRun && IdleWrites.areUnseen(interpreter, graph, tally)) {
      leaves.judge(graph);
    }
  }

  /** Adds a thread's next event and stacks the other choices; false if the path ends here. */
  private boolean step(Graph graph, ThreadState state) {
    Event event = state.next();
    Node previous = graph.last(state.thread());
    if (event.isRead()) {
      return stepRead(graph, state, previous);
    }
    if (event.action() instanceof Action.Arrive) {
      return stepArrival(
          graph, nodes.other(graph, arrivals.place(graph, state), previous, event.value()));
    }
    if (event.action() instanceof Action.Choice choice) {
      for (int option = choice.options() - 1; option > 0; option--) {
        push(graph, nodes.other(graph, state, previous, option), null);
      }
    }
    Node node = nodes.other(graph, state, previous, event.value());
    if (event.isWrite()) {
      counters.write(graph, node);

      // Even a write that is not allowed here revisits: that is how two atomics swap places.
      for (Node read : revisits.offeredBy(graph, node)) {
        push(graph, node, read);
      }
    }
    return add(graph, node);
  }

  /** A path ends where arrivals clash, as whatever followed would rest on a guess at who met. */
  private boolean stepArrival(Graph graph, Node arrival) {
    boolean alive = add(graph, arrival);
    Node other = arrivals.clashWith(graph, arrival);
    if (other != null && promise == null) {
      metDeadEnd = false;
      suspects.clashed(graph, other, arrival, !interpreter.isLockstep());
    }
    return alive && other == null;
  }

  /** Goes on with the oldest allowed source, since bugs show there first. */
  private boolean stepRead(Graph graph, ThreadState state, @Nullable Node previous) {
    if (promise != null && promise.isFor(state.next())) {
      Node promised = nodes.other(graph, state, previous, promise.value());
      promised.promised = true;
      graph.add(promised);
      return true;
    }
    Node counted = counters.read(graph, state);
    if (counted != null) {
      return add(graph, counted);
    }
    if (flags.appliesTo(state)) {
      return add(graph, flags.read(graph, state));
    }
    Location location = graph.location(state.next());
    List<Node> writes = location.writes;
    boolean skipsFailures =
        location.isChain()
            && !reductions.keepsFailedTries()
            && DeadEnds.failsHarmlessly(interpreter, state, writes);
    List<Node> newestFirst = new ArrayList<>(2);
    for (int i = writes.size() - 1; i >= -1; i--) {
      Node source = i < 0 ? null : writes.get(i);
      long value = source == null ? state.next().access().initial() : source.event.value();
      // Later writes of the same value may be a spinner's own, and then this can be a fair hang.
      if (!newestFirst.isEmpty()
          && skipsFailures
          && value != writes.get(writes.size() - 1).event.value()
          && !new Tries(interpreter, graph, state, reductions.flags).ends(value)) {
        if (source != null
            && source.isBeforeWhatFollows(previous)
            && ProxyRule.needsNoFence(graph.threads, source.event, state.next())) {
          break;
        }
        continue;
      }
      Node read = nodes.read(graph, state, previous, graph.nextStamp(), source);
      read.stale =
          location.isChain() ? i < writes.size() - 1 : graph.cause.isOverwritten(source, writes);
      newestFirst.add(read);
      if (source != null && location.isChain() && isAlreadyBefore(graph, source, read)) {
        break;
      }
    }
    int last = newestFirst.size() - 1;
    if (last > 0 && sought < 0 && racyReads.prefersNewest(graph, newestFirst.get(last))) {
      Collections.reverse(newestFirst);
    }
    for (int i = 0; i < last; i++) {
      push(graph, newestFirst.get(i), null);
    }
    return add(graph, newestFirst.get(last));
  }

  /** Whether a read follows its source even without reading it, which hides all older writes. */
  private static boolean isAlreadyBefore(Graph graph, Node source, Node read) {
    boolean throughRead = source.thread() != read.thread() && read.hasAcquired();
    if (throughRead) {
      return source.event.step() <= read.pastAtStep.base().get(source.thread())
          && ProxyRule.needsNoFence(graph.threads, source.event, read.event);
    }
    return graph.cause.causes(source, read);
  }

  /** Adds a node; false if the graph is then not allowed, or can lead to nothing new. */
  private boolean add(Graph graph, Node node) {
    graph.add(node);
    spend(1);
    if (node.event.isAccess() && !consistency.allows(graph, node)) {
      graph.cutTo(graph.size() - 1);
      return false;
    }
    inspect(graph, node);
    return sought >= 0 || !isDeadEnd(graph, node);
  }

  private boolean isDeadEnd(Graph graph, Node node) {
    if (!reductions.keepsTears() && TornReads.isForGood(graph, node)) {
      return true;
    }
    return !reductions.keepsFailedTries()
        && ((DeadEnds.spinsForGood(graph, node) && !suspects.awaitWholeRun(graph, node.after))
            || FailedVotes.areForGood(interpreter, graph, node));
  }

  private void revisit(Graph graph, Node read, Node write) {
    Graph revisited = Revisits.prefix(graph, read, write);
    spend(graph.size() / COPIES_PER_EVENT);
    revisited.add(write);
    if (!consistency.allows(revisited, write)) {
      return;
    }
    inspect(revisited, write);
    Node replaced = revisits.replace(revisited, read, write);
    boolean alive = add(revisited, replaced);
    if (alive) {
      revisited.sinkLast();
      descend(revisited);
    } else {
      suspects.settle(revisited, false);
    }
  }

  private void inspect(Graph graph, Node node) {
    if (node.event.isWrite()) {
      fixedLoads.added(graph, node);
    }
    if (node.event.isAccess()) {
      if (node.counted == null
          && !(graph.hasCounters() && graph.location(node.event).isCounter())) {
        flags.added(graph, node);
      }
      if (node.event.access().spansCells() && promise == null) {
        TornReads.added(graph, node);
      }
    }
    if (promise == null) {
      suspects.added(graph, node);
    }
  }
}
