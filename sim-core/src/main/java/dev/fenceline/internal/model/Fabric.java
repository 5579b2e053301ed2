package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** What the fabric and async proxies add to the model's vocabulary. */
public final class Fabric {
  private Fabric() {}

  /** Whether an event belongs to a transfer, and so stands outside program order. */
  public static boolean isAsynchronous(Threads threads, Event event) {
    return threads.place(event.thread()).agent() > 0
        && threads.instruction(event.thread(), event.pc()) instanceof Instruction.Asynchronous;
  }

  /**
   * Whether a transfer, of which this is the first access, stands only at the ends of causality
   * paths. Sequential consistency has no proxies, and there it is a thread like any other.
   */
  public static boolean standsApart(Threads threads, Event access) {
    return access.isAccess()
        && access.access().mode().proxy() != Proxy.GENERIC
        && isAsynchronous(threads, access);
  }

  public static boolean isFabricAccess(Event event) {
    return event.isAccess() && event.access().mode().proxy() == Proxy.FABRIC;
  }

  /**
   * Whether a strong system-scope read observes a like write although one of them goes through the
   * fabric and they differ in proxy or address. This is how a pointer polls a flag that a put sets.
   */
  public static boolean crossesProxies(Event write, Event read) {
    return (isFabricAccess(write) || isFabricAccess(read))
        && write.isWrite()
        && MoralStrength.startsAcquirePattern(read)
        && MoralStrength.order(write).isStrong()
        && MoralStrength.scope(write) == Scope.SYS
        && MoralStrength.scope(read) == Scope.SYS;
  }

  /** Whether an event is a release fence, plain or fabric. */
  public static boolean isReleaseFence(Event event) {
    return fenceOrder(event).releases();
  }

  /** Whether an event is an acquire fence, plain or fabric. */
  public static boolean isAcquireFence(Event event) {
    return fenceOrder(event).acquires();
  }

  /** What a release pattern and an acquire pattern add, beyond what plain PTX gives them. */
  public enum Synchronisation {
    NONE,
    /** Only bridges between fabric fences pass along it. */
    LINK,
    BASE
  }

  /** For the ends of two patterns, whose write is observed by their read. */
  public static Synchronisation synchronisation(
      Threads threads, Event head, Event write, Event read, Event point) {
    Scope needed = threads.distance(head.thread(), point.thread());
    if (!MoralStrength.order(write).isStrong()
        || head.action() instanceof Action.RestrictedFence
        || !scope(head).includes(needed)
        || !scope(point).includes(needed)) {
      return Synchronisation.NONE;
    }
    if (head.action() instanceof Action.FabricFence
        || point.action() instanceof Action.FabricFence) {
      return Synchronisation.LINK;
    }
    return isFabricAccess(write) || isFabricAccess(read)
        ? Synchronisation.BASE
        : Synchronisation.NONE;
  }

  /**
   * Whether a pattern can run through a meeting: into or out of a transfer, or across a barrier.
   */
  public static boolean carriesPatterns(Threads threads, Event wait) {
    return switch (((Action.Wait) wait.action()).meeting().kind()) {
      case COMPLETION -> true;
      case FORK -> isAsynchronous(threads, wait);
      case BARRIER -> threads.holds(Assumption.COOP_PATTERNS);
      default -> false;
    };
  }

  /** The start of each transfer whose completion no wait in a finished execution follows. */
  public static List<Integer> unawaited(Execution execution) {
    BitSet awaited = new BitSet();
    for (Event event : execution.events()) {
      if (event.action() instanceof Action.Wait wait
          && wait.meeting().kind() == SyncPoint.Kind.COMPLETION
          && wait.meeting().id() == SyncPoint.COMPLETE) {
        awaited.set(wait.meeting().owner());
      }
    }
    return IntStream.range(0, execution.size())
        .filter(
            id ->
                execution.event(id).index() == 0
                    && !awaited.get(execution.event(id).thread())
                    && isAsynchronous(execution.threads(), execution.event(id)))
        .boxed()
        .toList();
  }

  private static Order fenceOrder(Event event) {
    if (event.action() instanceof Action.FabricFence fence) {
      return fence.order();
    }
    return event.action() instanceof Action.Fence fence ? fence.order() : Order.WEAK;
  }

  private static Scope scope(Event event) {
    return event.action() instanceof Action.FabricFence ? Scope.SYS : MoralStrength.scope(event);
  }
}
