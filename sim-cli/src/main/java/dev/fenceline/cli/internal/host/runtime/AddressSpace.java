package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.internal.program.Site;

/** The memory of a host that is stopped in a call. Reads and writes count as the host's own. */
public interface AddressSpace {
  byte[] read(long address, int bytes);

  /** For a read that may go past what the call was given, and so counts as no access. */
  byte[] readOwn(long address, int bytes);

  void write(long address, byte[] bytes);

  /** Gives the host zeroed memory at an address. */
  void map(long address, long bytes);

  /** From now on, and until it is mapped again, an access is a use after free. */
  void unmap(Allocation freed, Site site);

  /** Copies bytes to a new place, where they stay until the host ends. */
  long keep(byte[] bytes);

  /** The address of a function, or 0. */
  long function(String name);
}
