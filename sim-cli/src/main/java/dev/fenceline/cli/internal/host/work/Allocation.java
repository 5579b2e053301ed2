package dev.fenceline.cli.internal.host.work;

import dev.fenceline.internal.program.Site;

/**
 * Memory that copies or kernels can reach.
 *
 * @param address where kernels and {@link Work} find it
 * @param hostAddress where the host does, or 0 for device memory
 * @param site the call that made it
 */
public record Allocation(
    Kind kind, int gpu, long address, long hostAddress, long bytes, String name, Site site) {
  /** Whose memory it is. */
  public enum Kind {
    DEVICE,
    /** Page-locked host memory, allocated or registered. */
    PINNED,
    MANAGED
  }

  public boolean holds(long start, long length) {
    return start >= address && length >= 0 && length <= bytes - (start - address);
  }
}
