package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/**
 * Gathers a run's trace. It is told to the listener only if the run does not have to start again.
 */
final class Tracer {
  private final LaunchIndex layout;
  private final boolean wanted;
  private final List<Consumer<TraceListener>> entries = new ArrayList<>();

  Tracer(LaunchIndex layout, boolean wanted) {
    this.layout = layout;
    this.wanted = wanted;
  }

  void tell(TraceListener listener) {
    entries.forEach(entry -> entry.accept(listener));
  }

  void span(Block block, TraceListener.Activity activity, long start, long end) {
    if (wanted) {
      TraceListener.Track track = block.track;
      entries.add(listener -> listener.span(track, activity, start / Timing.NS, end / Timing.NS));
    }
  }

  /** Adds to a block's waits or fences. */
  void during(List<long[]> intervals, long start, long end) {
    if (wanted) {
      intervals.add(new long[] {start, end});
    }
  }

  void arrow(Write signal, SimulatedThread waiter, long seenAt) {
    Threads.Place sender = layout.threads.place(signal.thread);
    if (!wanted || sender.blockId() == waiter.block.id) {
      return;
    }
    Action.Access access = signal.event.access();
    Region region = layout.program.regions().get(access.region());
    String flag = region.name() + "[" + access.offset() / region.type().bytes() + "]";
    TraceListener.Track from = new TraceListener.Track(sender.launch(), sender.block());
    TraceListener.Track to = waiter.block.track;
    long sentAt = signal.sentAt;
    entries.add(
        listener ->
            listener.arrow(
                from, sentAt / Timing.NS, to, Math.max(sentAt, seenAt) / Timing.NS, flag));
  }

  void left(Block block, long end) {
    span(block, TraceListener.Activity.RESIDENT, block.startedAt, end);
    merge(block, TraceListener.Activity.WAIT, block.waits, end);
    merge(block, TraceListener.Activity.FENCE, block.fences, end);
  }

  private void merge(
      Block block, TraceListener.Activity activity, List<long[]> intervals, long last) {
    intervals.sort(Comparator.comparingLong(interval -> interval[0]));
    for (int i = 0; i < intervals.size(); ) {
      long start = intervals.get(i)[0];
      long end = start;
      for (; i < intervals.size() && intervals.get(i)[0] <= end; i++) {
        end = Math.max(end, intervals.get(i)[1]);
      }
      span(block, activity, Math.min(start, last), Math.min(end, last));
    }
    intervals.clear();
  }
}
