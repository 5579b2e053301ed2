package dev.fenceline.internal.confirm;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Takes events out of a slice. Each step keeps every path of causality between the culprits, so a
 * race in what is left is a race in the run. A read that loses its source is left open.
 */
final class Narrowing {
  /** A way from one meeting to a later one, through some thread of a block. */
  private record Hop(int block, Action from, Action to) {}

  private final Threads threads;
  private final RecordedRun run;
  private final BitSet kept;
  private final List<Integer> culprits;

  Narrowing(Threads threads, RecordedRun run, BitSet kept, List<Integer> culprits) {
    this.threads = threads;
    this.run = run;
    this.kept = kept;
    this.culprits = culprits;
  }

  /** Drops the instructions that order nothing, and access no cell that a culprit turns on. */
  void dropOtherData() {
    LongSet cells = new LongOpenHashSet();
    culprits.forEach(culprit -> cells.addAll(run.cellsBehind(culprit)));
    for (int thread : keptThreads()) {
      IntList own = keptOf(thread);
      for (int from = 0, to = 0; from < own.size(); from = to) {
        boolean needed = false;
        for (; to < own.size() && stepAt(own, to) == stepAt(own, from); to++) {
          Event event = run.event(own.getInt(to));
          needed |=
              Slice.canOrder(threads, event)
                  || culprits.contains(own.getInt(to))
                  || (event.isAccess() && cells.contains(event.access().cell()));
        }
        if (!needed) {
          drop(own.subList(from, to));
        }
      }
    }
  }

  /** Drops each thread that only goes from barrier to barrier as others of its block do. */
  void dropBystanders() {
    Set<Hop> hops = new HashSet<>();
    IntList bystanders = new IntArrayList();
    for (int thread : keptThreads()) {
      IntList own = keptOf(thread);
      if (own.intStream().allMatch(this::onlyMeets)) {
        bystanders.add(thread);
      } else {
        addHops(own, hops);
      }
    }
    for (int thread : bystanders) {
      IntList own = keptOf(thread);
      if (!addHops(own, hops)) {
        drop(own);
      }
    }
  }

  /**
   * Drops the threads that do nothing after one of two culprits, but for the writes that the other
   * threads read.
   */
  void dropThreadsOffThePaths() {
    BitSet reached = new BitSet();
    culprits.forEach(reached::set);
    // What is said of a transfer starts from its issue.
    for (int culprit : culprits) {
      List<Event> issue = run.arrivals(run.ofThread(run.event(culprit).thread()).getInt(0));
      if (issue != null && Fabric.isAsynchronous(threads, run.event(culprit))) {
        reached.set(run.positionOf(issue.get(0)));
      }
    }
    // A load that completed late may be recorded before its source.
    boolean grew = true;
    while (grew) {
      grew = spread(reached);
    }
    BitSet left = new BitSet();
    for (int thread : keptThreads()) {
      IntList own = keptOf(thread);
      if (reached.get(own.getInt(own.size() - 1))) {
        own.forEach((int position) -> left.set(position));
      }
    }
    for (int read : left.stream().filter(position -> run.source(position) >= 0).toArray()) {
      Event source = run.event(run.source(read));
      int step = source.step();
      int first = source.access().role() == Action.Role.PLAIN ? step : step - 1;
      for (int position : run.ofThread(source.thread())) {
        if (first <= run.event(position).step() && run.event(position).step() <= step) {
          left.set(position);
        }
      }
    }
    kept.and(left);
  }

  /** Adds what follows the events that are reached, and returns whether there was any. */
  private boolean spread(BitSet reached) {
    int before = reached.cardinality();
    IntSet onPath = new IntOpenHashSet();
    Set<SyncPoint> met = new HashSet<>();
    boolean fenced = false;
    for (int position : kept.stream().toArray()) {
      Event event = run.event(position);
      boolean sc = MoralStrength.order(event) == Order.SC;
      if (reached.get(position)
          || onPath.contains(event.thread())
          || (run.source(position) >= 0 && reached.get(run.source(position)))
          || (event.action() instanceof Action.Wait wait && met.contains(wait.meeting()))
          || (sc && fenced)) {
        reached.set(position);
        onPath.add(event.thread());
        fenced |= sc;
        if (event.action() instanceof Action.Arrive arrive) {
          met.add(arrive.meeting());
        }
      }
    }
    return reached.cardinality() > before;
  }

  private boolean onlyMeets(int position) {
    Event event = run.event(position);
    // A litmus test's barrier may let a wait go on without some arrivals.
    return !Goal.of(threads.program()).hasLitmusBarriers()
        && !culprits.contains(position)
        && (event.meets(SyncPoint.Kind.BARRIER)
            || event.meets(SyncPoint.Kind.CLUSTER_BARRIER)
            || event.meets(SyncPoint.Kind.LAUNCH));
  }

  /** Returns whether any of a thread's hops was new. */
  private boolean addHops(IntList own, Set<Hop> hops) {
    int block = threads.place(run.event(own.getInt(0)).thread()).blockId();
    boolean added = false;
    List<Action> waits = new ArrayList<>();
    SyncPoint arrivedAt = null;
    for (int position : own) {
      Action action = run.event(position).action();
      if (action instanceof Action.Arrive arrive) {
        for (Action wait : waits) {
          added |= hops.add(new Hop(block, wait, arrive));
        }
        arrivedAt = arrive.meeting();
      } else if (action instanceof Action.Wait wait && wait.meeting().ordersMemory()) {
        // The earlier waits lead here through the meeting itself.
        if (wait.meeting().equals(arrivedAt)) {
          waits.clear();
        }
        waits.add(wait);
        arrivedAt = null;
      }
    }
    return added;
  }

  private int stepAt(IntList positions, int at) {
    return run.event(positions.getInt(at)).step();
  }

  private void drop(IntList positions) {
    positions.forEach((int position) -> kept.clear(position));
  }

  private int[] keptThreads() {
    BitSet present = new BitSet();
    kept.stream().forEach(position -> present.set(run.event(position).thread()));
    return present.stream().toArray();
  }

  private IntList keptOf(int thread) {
    return IntArrayList.toList(run.ofThread(thread).intStream().filter(kept::get));
  }
}
