package dev.fenceline.internal.confirm;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/**
 * Takes out of a slice the asynchronous work that has nothing to do with its culprits. Completion
 * orders only the work's own accesses, so no path of causality between others runs through it.
 */
final class OtherTransfers {
  private final Threads threads;
  private final RecordedRun run;
  private final BitSet kept;
  private final List<Integer> culprits;
  private final LongSet cells = new LongOpenHashSet();

  OtherTransfers(Threads threads, RecordedRun run, BitSet kept, List<Integer> culprits) {
    this.threads = threads;
    this.run = run;
    this.kept = kept;
    this.culprits = culprits;
    culprits.forEach(culprit -> cells.addAll(run.cellsBehind(culprit)));
  }

  void drop() {
    BitSet needed = new BitSet();
    kept.stream()
        .filter(this::matters)
        .forEach(position -> needed.set(run.event(position).thread()));
    // A transfer is known by its first access.
    BitSet begun = new BitSet();
    for (int position : kept.stream().toArray()) {
      Event event = run.event(position);
      int agent = agentOf(position);
      if ((agent >= 0 && !needed.get(agent))
          || (agent >= 0 && event.isAccess() && begun.get(agent) && !matters(position))) {
        kept.clear(position);
      } else if (agent >= 0 && event.isAccess()) {
        begun.set(agent);
      }
    }
    keepPast();
  }

  private boolean matters(int position) {
    Event event = run.event(position);
    return culprits.contains(position)
        || (event.isAccess()
            && (cells.contains(event.access().cell())
                || (Fabric.isAsynchronous(threads, event) && !Fabric.standsApart(threads, event))));
  }

  /** The transfer that an event is of, starts or waits for; or -1. */
  private int agentOf(int position) {
    Event event = run.event(position);
    if (Fabric.isAsynchronous(threads, event)) {
      return event.thread();
    } else if (event.meets(SyncPoint.Kind.HANDOVER)) {
      return requireNonNull(run.arrivals(position)).get(0).thread();
    } else if (event.action() instanceof Action.Wait wait
        && wait.meeting().kind() == SyncPoint.Kind.COMPLETION) {
      return wait.meeting().owner();
    }
    return event.action() instanceof Action.Arrive fork
            && fork.meeting().kind() == SyncPoint.Kind.FORK
            && threads.instruction(event.thread(), event.pc()) instanceof Instruction.Asynchronous
        ? fork.meeting().owner()
        : -1;
  }

  /** Most lanes were in the slice only for a vote or a product, which orders nothing. */
  private void keepPast() {
    BitSet past = new BitSet();
    IntArrayList pending = new IntArrayList(culprits);
    Int2IntMap lengths = new Int2IntOpenHashMap();
    Set<List<Event>> met = Collections.newSetFromMap(new IdentityHashMap<>());
    while (!pending.isEmpty()) {
      int last = pending.popInt();
      if (last < 0 || !kept.get(last)) {
        continue;
      }
      Event end = run.event(last);
      IntList own = run.ofThread(end.thread());
      int length = lengths.get(end.thread());
      for (; length < own.size() && isUpTo(run.event(own.getInt(length)), end); length++) {
        int position = own.getInt(length);
        List<Event> arrivals = run.arrivals(position);
        if (kept.get(position)) {
          past.set(position);
          pending.add(run.source(position));
          if (arrivals != null && met.add(arrivals)) {
            arrivals.forEach(arrival -> pending.add(run.positionOf(arrival)));
          }
        }
      }
      lengths.put(end.thread(), length);
    }
    kept.and(past);
  }

  /** An atomic's write goes with its read. */
  private static boolean isUpTo(Event event, Event end) {
    return event.step() <= end.step()
        || (event.step() == end.step() + 1
            && event.isWrite()
            && event.access().role() != Action.Role.PLAIN);
  }
}
