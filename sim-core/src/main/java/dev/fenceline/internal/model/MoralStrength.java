package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;

/** PTX ISA 8.7: which pairs of operations the axioms bind. The relation is not transitive. */
public final class MoralStrength {
  private MoralStrength() {}

  /** Whether two accesses or fences are morally strong. */
  public static boolean morallyStrong(Threads threads, Event a, Event b) {
    // A thread's tcgen05 operations are not in program order.
    boolean own = a.thread() == b.thread() && a.tensorCore() == null;
    return areAlike(a, b) && ((own && b.tensorCore() == null) || areInScope(threads, a, b));
  }

  private static boolean areInScope(Threads threads, Event a, Event b) {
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
    return morallyStrong(threads, write, read)
        || Fabric.crossesProxies(write, read)
        || pollsMulticast(threads, write, read);
  }

  /** Whether the first event of a release pattern can synchronise with the last of an acquire's. */
  public static boolean canSynchronise(Threads threads, Event head, Event point) {
    return morallyStrong(threads, head, point) || pollsMulticast(threads, head, point);
  }

  /**
   * Whether a read of a unicast address observes a {@code multimem} write, though the two addresses
   * are virtual aliases (8.6). NVIDIA's own barriers count on it.
   */
  public static boolean pollsMulticast(Threads threads, Event write, Event read) {
    if (!write.isWrite() || !startsAcquirePattern(read)) {
      return false;
    }
    Region through = threads.program().regions().get(write.access().region());
    return through.multicast()
        && through.aliasOf() == read.access().region()
        && write.access().cell() == read.access().cell()
        && write.access().width() == read.access().width()
        && proxy(write) == Proxy.GENERIC
        && proxy(read) == Proxy.GENERIC
        && areInScope(threads, write, read)
        && threads.program().grounds().holds(Assumption.MULTIMEM_POLLS);
  }

  /** Whether two conflicting accesses are free to be unordered. */
  public static boolean cannotRace(Threads threads, Event a, Event b) {
    return morallyStrong(threads, a, b)
        || Fabric.crossesProxies(a, b)
        || Fabric.crossesProxies(b, a)
        || pollsMulticast(threads, a, b)
        || pollsMulticast(threads, b, a);
  }

  /** The order of an access or fence; anything else counts as weak. */
  public static Order order(Event event) {
    if (event.action() instanceof Action.Fence fence) {
      return fence.order();
    } else if (event.action() instanceof Action.RestrictedFence fence) {
      Restriction kind = fence.restriction();
      return kind.releases() ? Order.RELEASE : kind.acquires() ? Order.ACQUIRE : Order.WEAK;
    }
    return event.isAccess() ? event.access().mode().order() : Order.WEAK;
  }

  /** The scope of an access or fence. */
  public static Scope scope(Event event) {
    if (event.action() instanceof Action.RestrictedFence) {
      return Scope.CLUSTER;
    }
    return event.action() instanceof Action.Fence fence
        ? fence.scope()
        : event.access().mode().scope();
  }

  /** Whether two accesses reach one cell through one virtual address. */
  public static boolean sameAddress(Action.Access a, Action.Access b) {
    return a.cell() == b.cell() && a.region() == b.region();
  }

  /**
   * Whether a strong write can end the release patterns of its thread's fences. The one that counts
   * a transfer on its mbarrier cannot: it stands for the complete-tx, which is not in program order
   * (8.9.1.1).
   */
  public static boolean followsFences(Threads threads, Event write) {
    return !threads.usesTransfers()
        || proxy(write) != Proxy.GENERIC
        || !(threads.instruction(write.thread(), write.pc()) instanceof Instruction.Asynchronous);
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
