package dev.fenceline.internal.execution;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an event does. */
public sealed interface Action {
  /**
   * A read or write of one cell. Memory is cut into cells so that two accesses overlap wholly or
   * not at all; an instruction that spans several makes an event for each.
   *
   * @param cell equal exactly for accesses of the same bytes, through whichever alias or proxy
   * @param region the region through which it goes; aliases differ here
   * @param offset the cell's offset in that region
   * @param bytes the cell's size
   * @param width the size of the instruction's elements, which decides moral strength
   * @param unit the size of the aligned part around the cell that does not tear
   * @param parts how many cells the instruction spans
   * @param initial what the cell holds before any write
   */
  record Access(
      boolean writes,
      Role role,
      Mode mode,
      long cell,
      int region,
      long offset,
      int bytes,
      int width,
      int unit,
      int parts,
      long initial)
      implements Action {
    /** Whether some rule ties this cell to its neighbours. */
    public boolean spansCells() {
      return unit > bytes;
    }
  }

  /** The kind of instruction that an access is part of. */
  enum Role {
    /** A load or a store. */
    PLAIN,
    /** Half of an {@code atom}. The read of a failed {@code cas} has no write after it. */
    ATOMIC,
    /** Half of a {@code red}, whose read starts no acquire pattern. */
    REDUCTION
  }

  /** A fence whose order is acquire, release, acq_rel or sc. */
  record Fence(Order order, Scope scope) implements Action {}

  /** A release or acquire fence for some accesses only. */
  record RestrictedFence(Restriction restriction) implements Action {}

  /** Orders its block's accesses through a proxy with generic ones. */
  record ProxyFence(Proxy proxy) implements Action {}

  /** One half of a bridge into, out of or within the fabric proxy. */
  record FabricFence(Order order, Proxy producer, Proxy consumer) implements Action {}

  /** A release into the tensormap proxy, or an acquire there of the map at an address. */
  record TensormapFence(Order order, Scope scope, long map) implements Action {}

  /** Orders accesses through different addresses. */
  record AliasFence() implements Action {}

  /**
   * Arrives at a meeting, with a key that only litmus barriers use. It never blocks.
   *
   * @param relaxed whether it releases only what its thread's earlier fences of the cluster's scope
   *     do
   * @param shown at a matrix product, the registers that the other lanes need
   */
  record Arrive(SyncPoint meeting, long key, boolean relaxed, List<Shown> shown) implements Action {
    public Arrive(SyncPoint meeting, long key, boolean relaxed) {
      this(meeting, key, relaxed, List.of());
    }

    public Arrive(SyncPoint meeting, long key) {
      this(meeting, key, false);
    }
  }

  /** The contents of a register. */
  record Shown(long bits, @Nullable Taint taint) {}

  /**
   * Goes on once the meeting is full. For a shuffle, the key is the lane to take from.
   *
   * @param met the arrivals, once it has passed a matrix product
   */
  record Wait(SyncPoint meeting, long key, List<Event> met) implements Action {
    public Wait(SyncPoint meeting, long key) {
      this(meeting, key, List.of());
    }
  }

  /**
   * Takes a number below {@code options}.
   *
   * @param isOfTries whether it decides how often a wait goes on failing
   */
  record Choice(int options, boolean isOfTries) implements Action {
    public Choice(int options) {
      this(options, false);
    }
  }

  /** Starts one more iteration of a loop that is past its bound and whose exit depends on reads. */
  record PastBound(Sources exitReads, int enteredAt) implements Action {}

  /** A failed assertion or a misuse. The event's value is the one seen, if any. */
  record Fault(FindingKind kind, String message, @Nullable Mismatch mismatch) implements Action {}

  /** What an assertion wanted. */
  record Mismatch(Type type, long expected) {}
}
