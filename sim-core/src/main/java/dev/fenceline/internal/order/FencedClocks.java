package dev.fenceline.internal.order;

import dev.fenceline.kernel.Proxy;
import org.jspecify.annotations.Nullable;

/**
 * What has passed an alias fence or a bridge of fabric fences on its way to a point: PTX ISA 8.9.5.
 * Each such set is a band of the point's own clock, so whatever carries base causality carries them
 * too. A link carries only the bands of bridges that are half built.
 */
public final class FencedClocks {
  /** Base causality must keep its keys below this, as they are the first band. */
  public static final int KEYS = 1 << Clock.BAND_BITS;

  /** What the steps in a band have passed. */
  public enum Band {
    NOTHING(0),
    ALIAS_FENCE(1),
    FABRIC_TO_GENERIC(2),
    GENERIC_TO_FABRIC(3),
    /** That bridge, or the other two in a row. */
    FABRIC_TO_FABRIC(4),
    RELEASE_TO_GENERIC(5),
    RELEASE_TO_FABRIC(6),
    RELEASE_WITHIN_FABRIC(7),
    /** A Fabric-to-Generic bridge, and then the release of one that leads back. */
    RELEASE_BACK_TO_FABRIC(8);

    private final int index;

    Band(int index) {
      this.index = index;
    }

    /** The key in this band of a thread or an agent. */
    public int keyOf(int thread) {
      return index * KEYS + thread;
    }

    /** What an access must have passed to be before one at the same bytes. */
    public static Band between(boolean fromFabric, boolean toFabric, boolean sameAddress) {
      if (fromFabric) {
        return toFabric ? FABRIC_TO_FABRIC : FABRIC_TO_GENERIC;
      }
      return toFabric ? GENERIC_TO_FABRIC : sameAddress ? NOTHING : ALIAS_FENCE;
    }
  }

  /** The band in which the prover keeps what is known of tcgen05 operations. */
  private static final int TENSOR_CORES = Band.values().length;

  private FencedClocks() {}

  public static int keyOfTensorCores(int key) {
    return TENSOR_CORES * KEYS + key;
  }

  /** Only the times of such keys. */
  public static Clock ofTensorCores(Clock clock) {
    return clock.band(TENSOR_CORES, TENSOR_CORES);
  }

  /** What an alias fence adds to the clock that it has. */
  public static Clock ofAliasFence(Clock before) {
    return copy(before, Band.NOTHING, Band.ALIAS_FENCE);
  }

  /** A clock after a fabric release fence. It must hold the thread's own steps. */
  public static Clock released(
      Clock before, Proxy producer, Proxy consumer, @Nullable JoinCache cache) {
    Clock after = before.join(copy(before, Band.NOTHING, releaseOf(producer, consumer)), cache);
    return producer == Proxy.FABRIC
        ? after
        : after.join(copy(before, Band.FABRIC_TO_GENERIC, Band.RELEASE_BACK_TO_FABRIC), cache);
  }

  /** A clock after a fabric acquire fence. It must hold the links that end at the fence. */
  public static Clock acquired(
      Clock before, Proxy producer, Proxy consumer, @Nullable JoinCache cache) {
    Band bridge = Band.between(producer == Proxy.FABRIC, consumer == Proxy.FABRIC, false);
    Clock after = before.join(copy(before, releaseOf(producer, consumer), bridge), cache);
    return producer == Proxy.FABRIC
        ? after
        : after.join(copy(before, Band.RELEASE_BACK_TO_FABRIC, Band.FABRIC_TO_FABRIC), cache);
  }

  /** All that a link carries of a clock. */
  public static Clock linked(Clock clock) {
    return clock.bandsFrom(Band.RELEASE_TO_GENERIC.index);
  }

  /** A clock after a launch boundary, which is every fence and both ends of every bridge. */
  public static Clock launched(Clock before, @Nullable JoinCache cache) {
    Clock after = acquired(before, Proxy.FABRIC, Proxy.GENERIC, cache);
    after = released(after, Proxy.GENERIC, Proxy.FABRIC, cache);
    after = acquired(after, Proxy.GENERIC, Proxy.FABRIC, cache);
    after = acquired(after, Proxy.FABRIC, Proxy.FABRIC, cache);
    for (Band band : Band.values()) {
      after = after.join(copy(before, Band.NOTHING, band), cache);
    }
    return after;
  }

  private static Band releaseOf(Proxy producer, Proxy consumer) {
    if (producer != Proxy.FABRIC) {
      return Band.RELEASE_TO_FABRIC;
    }
    return consumer == Proxy.FABRIC ? Band.RELEASE_WITHIN_FABRIC : Band.RELEASE_TO_GENERIC;
  }

  private static Clock copy(Clock clock, Band from, Band to) {
    return clock.band(from.index, to.index);
  }
}
