package dev.fenceline.internal.order;

import dev.fenceline.internal.execution.AccessClass;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Threads;
import java.util.List;

/**
 * What restricted fences add to clocks. Past the threads' own keys, each thread has one for each
 * {@link AccessClass}, which says up to which step its accesses of that class are known.
 */
public final class RestrictedClocks {
  /** A point whose clock can be asked. */
  @FunctionalInterface
  public interface Point {
    boolean knows(int key, int step);
  }

  private static final List<AccessClass> CLASSES = List.of(AccessClass.values());

  private RestrictedClocks() {}

  /** What a release hands on, itself included, given all that is before it. */
  public static Clock released(Threads threads, Event head, Clock before) {
    if (!(head.action() instanceof Action.RestrictedFence fence)) {
      return before.with(head.thread(), head.step());
    }
    return switch (fence.restriction()) {
      case OWN_SHARED ->
          Clock.ZERO.with(key(threads, AccessClass.OWN_SHARED, head.thread()), head.step());
      case MBARRIER_INIT ->
          Clock.ZERO.with(key(threads, AccessClass.MBARRIER_INIT, head.thread()), head.step());
      case ASYNC_STORE -> Clock.ZERO.with(head.thread(), head.step());
      case COPIES -> copies(threads, head.thread(), before);
      case BEFORE_THREAD_SYNC, COMMITTED ->
          ofTensorCores(threads, head.thread(), before.with(head.thread(), head.step()));
      default -> throw new IllegalArgumentException(fence.restriction() + " heads nothing");
    };
  }

  /** What a restricted acquire gains of that. */
  public static Clock acquired(Threads threads, Event point, Clock released) {
    int thread = point.thread();
    if (point.isOfTensorCores()) {
      return ofTensorCores(threads, thread, released);
    }
    ClockBuilder gained = new ClockBuilder(null);
    for (int block : threads.clusterOf(thread)) {
      for (int other = block, end = threads.place(block).blockEnd(); other < end; other++) {
        add(gained, key(threads, AccessClass.SHARED, other), released.get(other));
        add(gained, key(threads, AccessClass.TENSOR_CORES, other), released.get(other));
        for (AccessClass kind : CLASSES) {
          add(gained, key(threads, kind, other), released.get(key(threads, kind, other)));
        }
      }
    }
    return gained.build();
  }

  /** Whether restricted fences have put an access before a point. */
  public static boolean orders(Threads threads, Event access, Point later) {
    for (AccessClass kind : CLASSES) {
      if (later.knows(key(threads, kind, access.thread()), access.step())
          && kind.includes(threads, access)) {
        return true;
      }
    }
    return false;
  }

  private static Clock ofTensorCores(Threads threads, int thread, Clock whole) {
    ClockBuilder part = new ClockBuilder(null);
    for (int block : threads.clusterOf(thread)) {
      for (int other = block, end = threads.place(block).blockEnd(); other < end; other++) {
        int key = key(threads, AccessClass.TENSOR_CORES, other);
        add(part, key, Math.max(whole.get(other), whole.get(key)));
      }
    }
    return part.build();
  }

  private static Clock copies(Threads threads, int agent, Clock before) {
    ClockBuilder known = new ClockBuilder(null);
    for (int copy = agent - threads.place(agent).agent() + 1; copy < agent; copy++) {
      add(known, copy, before.get(copy));
    }

    return known.build();
  }

  private static void add(ClockBuilder clock, int key, int step) {
    if (step > 0) {
      clock.add(key, step);
    }
  }

  private static int key(Threads threads, AccessClass kind, int thread) {
    return Math.toIntExact((CLASSES.indexOf(kind) + 1L) * threads.count() + thread);
  }
}
