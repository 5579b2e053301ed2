package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;

/** PTX ISA 8.7: which pairs of operations the axioms bind. The relation is not transitive. */
public final class MoralStrength {
  private MoralStrength() {}

  /** Whether two accesses or fences are morally strong. */
  public static boolean morallyStrong(Threads threads, Event a, Event b) {
    if (!areAlike(a, b)) {
      return false;
    }
    if (a.thread() == b.thread()) {
      return true;
    }
    Scope needed = threads.distance(a.thread(), b.thread());
    return order(a).isStrong()
        && order(b).isStrong()
        && scope(a).includes(needed)
        && scope(b).includes(needed);
  }

  /** What moral strength asks beside scopes: one proxy, and of two accesses, the same bytes. */
  public static boolean areAlike(Event a, Event b) {
    return proxy(a) == proxy(b)
        && (!a.isAccess() || !b.isAccess() || overlapCompletely(a.access(), b.access()));
  }

  /** Whether a read that takes a write observes it. */
  public static boolean observes(Threads threads, Event read, Event write) {
    return morallyStrong(threads, write, read) || Fabric.crossesProxies(write, read);
  }

  /** Whether two conflicting accesses are free to be unordered. */
  public static boolean cannotRace(Threads threads, Event a, Event b) {
    return morallyStrong(threads, a, b)
        || Fabric.crossesProxies(a, b)
        || Fabric.crossesProxies(b, a);
  }

  /** The order of an access or fence; anything else counts as weak. */
  public static Order order(Event event) {
    if (event.action() instanceof Action.Fence fence) {
      return fence.order();
    }
    return event.isAccess() ? event.access().mode().order() : Order.WEAK;
  }

  /** The scope of an access or fence. */
  public static Scope scope(Event event) {
    return event.action() instanceof Action.Fence fence
        ? fence.scope()
        : event.access().mode().scope();
  }

  /** Whether two accesses reach one cell through one virtual address. */
  public static boolean sameAddress(Action.Access a, Action.Access b) {
    return a.cell() == b.cell() && a.region() == b.region();
  }

  /** Whether a read can start an acquire pattern. */
  public static boolean startsAcquirePattern(Event event) {
    return event.isRead()
        && order(event).isStrong()
        && event.access().role() != Action.Role.REDUCTION;
  }

  private static Proxy proxy(Event event) {
    return event.isAccess() ? event.access().mode().proxy() : Proxy.GENERIC;
  }

  private static boolean overlapCompletely(Action.Access a, Action.Access b) {
    // The fabric rules are written for cells, whatever the size of an operation's elements.
    return sameAddress(a, b) && (a.width() == b.width() || a.mode().proxy() == Proxy.FABRIC);
  }
}
