package dev.fenceline.cli.internal.host.work;

/** The pinned and managed memory of a host that is stopped in a call or a fault. */
public interface HostMemory {
  /** Reads and writes work on protected pages too. */
  void read(long address, byte[] into);

  void write(long address, byte[] bytes);

  /** Gives the host these pages, zeroed. Those that it was given before stay as they are. */
  void map(long address, long bytes);

  /** From now on, each access by the host to these pages is told to {@link Gpus#touch}. */
  void protect(long address, long bytes);

  /** From now on, only its writes are. */
  void allowReads(long address, long bytes);

  void unprotect(long address, long bytes);
}
