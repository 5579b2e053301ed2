package dev.fenceline.internal.order;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The release patterns that end in a write, where there are fabric operations or fabric fences.
 * Such patterns run into and out of transfers and across barriers, so no one thread keeps them. The
 * engine says which events reach each other in that way, and joins the clocks.
 *
 * @param older those of the write that this one observes as an atomic
 * @param <H> what an engine keeps of a release
 */
public record FabricPatterns<H>(Event write, List<H> heads, @Nullable FabricPatterns<H> older) {
  /** What a release pattern and an acquire pattern add, beyond what plain PTX gives them. */
  public enum Edge {
    NONE,
    /** Only bridges between fabric fences pass along it. */
    LINK,
    BASE;

    /**
     * The edge between two ends that are in scope of each other.
     *
     * @param fabricFence whether the release or the acquire is a fabric fence
     * @param throughFabric whether the write or the read that observes it is a fabric operation's
     */
    public static Edge of(boolean fabricFence, boolean throughFabric) {
      return fabricFence ? LINK : throughFabric ? BASE : NONE;
    }
  }

  /** The thread at an acquire. */
  public interface Acquirer<H> {
    Event eventOf(H head);

    /** Adds an edge, other than {@link Edge#NONE}, from a head to the acquire. */
    void follow(H head, Edge edge);
  }

  /**
   * Those of a strong write.
   *
   * @param own its thread's release writes to that address, this one included
   * @param fences the release fences of either kind that reach it
   */
  public static <H> @Nullable FabricPatterns<H> of(
      Event write,
      @Nullable ReleaseHeads<H> own,
      List<H> fences,
      @Nullable FabricPatterns<H> observed) {
    List<H> heads = new ArrayList<>();
    for (ReleaseHeads<H> at = own; at != null; at = at.older()) {
      heads.add(at.head());
    }
    heads.addAll(fences);
    return heads.isEmpty() ? observed : new FabricPatterns<>(write, heads, observed);
  }

  /** Synchronises with an acquire that ends the pattern of a read which observes the write. */
  public void synchronise(Threads threads, Event read, Event point, Acquirer<H> thread) {
    for (FabricPatterns<H> at = this; at != null; at = at.older) {
      for (H head : at.heads) {
        Event release = thread.eventOf(head);
        Scope needed = threads.distance(release.thread(), point.thread());
        Edge edge =
            Edge.of(
                isFabricFence(release) || isFabricFence(point),
                isFabric(at.write) || isFabric(read));
        if (edge != Edge.NONE && scope(release).includes(needed) && scope(point).includes(needed)) {
          thread.follow(head, edge);
        }
      }
    }
  }

  private static boolean isFabricFence(Event event) {
    return event.action() instanceof Action.FabricFence;
  }

  private static boolean isFabric(Event access) {
    return access.access().mode().proxy() == Proxy.FABRIC;
  }

  private static Scope scope(Event event) {
    if (event.action() instanceof Action.Fence fence) {
      return fence.scope();
    }
    return event.isAccess() ? event.access().mode().scope() : Scope.SYS;
  }
}
