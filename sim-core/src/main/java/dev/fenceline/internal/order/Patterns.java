package dev.fenceline.internal.order;

import dev.fenceline.kernel.Scope;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The release and acquire patterns that one thread has begun: PTX ISA 8.8. The engine says which
 * write a read took, and joins the clocks. Immutable.
 *
 * @param <H> what an engine keeps of a release
 */
@SuppressWarnings("ReferenceEquality") // Lists of heads are shared.
public final class Patterns<H> {
  /** The thread at an acquire. */
  public interface Acquirer<H> {
    /** The narrowest scope that holds both it and a head's thread. */
    Scope distanceTo(H head);

    /** Puts a head, and all that is before it, before the acquire. */
    void follow(H head);

    /** Whether, scopes apart, a head is morally strong with the acquire. */
    default boolean matches(H head) {
      return true;
    }
  }

  /** The heads that a strong read came by, and that no acquire has used up. */
  private record Observed<H>(
      long address,
      ReleaseHeads<H> heads,
      @Nullable Observed<H> older,
      boolean restrictedAcquired) {
    Observed(long address, ReleaseHeads<H> heads, @Nullable Observed<H> older) {
      this(address, heads, older, false);
    }
  }

  private final @Nullable ReleaseHeads<H> fences;
  private final @Nullable Observed<H> observed;

  /** Those of a thread that has done nothing. */
  public Patterns() {
    this(null, null);
  }

  private Patterns(@Nullable ReleaseHeads<H> fences, @Nullable Observed<H> observed) {
    this.fences = fences;
    this.observed = observed;
  }

  /** After a release fence, which heads every later strong write. */
  public Patterns<H> releasing(H fence, Scope scope) {
    return new Patterns<>(ReleaseHeads.own(fence, scope, fences), observed);
  }

  /** After a restricted release fence, which stands for the earlier ones that pass a test. */
  public Patterns<H> releasingSome(H fence, Predicate<H> replaces) {
    return new Patterns<>(
        new ReleaseHeads<>(fence, Scope.CLUSTER, without(fences, replaces)), observed);
  }

  private static <H> @Nullable ReleaseHeads<H> without(
      @Nullable ReleaseHeads<H> heads, Predicate<H> test) {
    if (heads == null) {
      return null;
    }
    ReleaseHeads<H> rest = without(heads.older(), test);
    return test.test(heads.head()) ? rest : new ReleaseHeads<>(heads.head(), heads.scope(), rest);
  }

  /** The fences whose patterns a relaxed arrival at a cluster barrier ends. */
  public void forEachClusterFence(Consumer<H> action) {
    for (ReleaseHeads<H> at = fences; at != null; at = at.older()) {
      if (at.scope().includes(Scope.CLUSTER)) {
        action.accept(at.head());
      }
    }
  }

  /** After a restricted acquire fence, which leaves the patterns for a full one to end. */
  public Patterns<H> acquiringSome(Acquirer<H> thread) {
    for (Observed<H> at = observed; at != null && !at.restrictedAcquired; at = at.older) {
      synchronise(at.heads, Scope.CLUSTER, thread);
    }
    return observed == null
        ? this
        : new Patterns<>(
            fences, new Observed<>(observed.address, observed.heads, observed.older, true));
  }

  /** The same for one that covers other accesses, and so has no use for what the last one did. */
  public void acquireAfresh(Acquirer<H> thread) {
    for (Observed<H> at = observed; at != null; at = at.older) {
      synchronise(at.heads, Scope.CLUSTER, thread);
    }
  }

  /**
   * The heads of a strong write: its release sequence.
   *
   * @param own the thread's release writes to that address, this one included
   * @param inherited for an atomic, the heads of the write that it observes
   */
  public @Nullable ReleaseHeads<H> headsOfWrite(
      @Nullable ReleaseHeads<H> own, @Nullable ReleaseHeads<H> inherited) {
    return ReleaseHeads.concat(own, ReleaseHeads.concat(fences, inherited));
  }

  /** After a strong read, other than that of a {@code red}, has observed a write. */
  public Patterns<H> observing(long address, @Nullable ReleaseHeads<H> heads) {
    if (heads == null
        || (observed != null && observed.address == address && observed.heads == heads)) {
      return this;
    }
    return new Patterns<>(fences, new Observed<>(address, heads, observed));
  }

  /** Without an observation that a later one covers, as one of a later atomic of a chain does. */
  public Patterns<H> forgetting(long address, @Nullable ReleaseHeads<H> heads) {
    Observed<H> kept = null;
    for (Observed<H> at = observed; at != null; at = at.older) {
      if (at.address != address || at.heads != heads) {
        kept = new Observed<>(at.address, at.heads, kept);
      }
    }
    return observed == null ? this : new Patterns<>(fences, kept);
  }

  /** After an acquire read, which ends the patterns that reads of its address began. */
  public Patterns<H> acquiringAt(long address, Scope scope, Acquirer<H> thread) {
    return acquiring(false, address, scope, thread);
  }

  /** After an acquire fence, which ends all patterns. */
  public Patterns<H> acquiringAll(Scope scope, Acquirer<H> thread) {
    return acquiring(true, 0, scope, thread);
  }

  private Patterns<H> acquiring(boolean all, long address, Scope scope, Acquirer<H> thread) {
    Observed<H> kept = null;
    for (Observed<H> at = observed; at != null; at = at.older) {
      if (!((all || at.address == address) && synchronise(at.heads, scope, thread))) {
        kept = new Observed<>(at.address, at.heads, kept);
      }
    }
    return observed == null ? this : new Patterns<>(fences, kept);
  }

  /** Returns whether nothing is left that a wider acquire could gain. */
  private static <H> boolean synchronise(ReleaseHeads<H> heads, Scope scope, Acquirer<H> thread) {
    boolean usedUp = true;
    for (ReleaseHeads<H> at = heads; at != null; at = at.older()) {
      Scope distance = thread.distanceTo(at.head());
      if (at.scope().includes(distance) && scope.includes(distance) && thread.matches(at.head())) {
        thread.follow(at.head());
      } else if (at.scope().includes(distance)) {
        usedUp = false;
      }
    }
    return usedUp;
  }
}
