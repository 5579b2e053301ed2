package dev.fenceline.cli.internal.host.process;

import dev.fenceline.cli.internal.host.process.AddressRanges.Run;
import dev.fenceline.cli.internal.host.work.HostMemory;
import dev.fenceline.cli.internal.input.UnavailableException;
import java.util.ArrayList;
import java.util.List;

/** The host's memory, with the protection of its pages. */
final class ProcessMemory implements HostMemory {
  static final int PAGE = 4096;

  // As mprotect has them. A higher number allows more.
  private static final int NONE = 0;
  private static final int READ = 1;
  private static final int READ_WRITE = 3;

  private final Channel channel;
  private final AddressRanges rights = new AddressRanges(READ_WRITE);
  private final AddressRanges mapped = new AddressRanges(0);

  /** The pages that are open for one access of the host's, with the rights that it needs. */
  private final List<Run> lifted = new ArrayList<>();

  ProcessMemory(Channel channel) {
    this.channel = channel;
  }

  @Override
  public void read(long address, byte[] into) {
    despiteProtection(address, into.length, false, () -> channel.read(address, into));
  }

  @Override
  public void write(long address, byte[] bytes) {
    despiteProtection(address, bytes.length, true, () -> channel.write(address, bytes));
  }

  @Override
  public void map(long address, long bytes) {
    for (Run run : mapped.within(down(address), up(address + bytes))) {
      if (run.value() == 0) {
        if (channel.map(run.start(), run.bytes()) != run.start()) {
          throw new UnavailableException(
              "the program could not map %s bytes of pinned or managed memory at 0x%x"
                  .formatted(run.bytes(), run.start()));
        }
        mapped.set(run.start(), run.end(), 1);
        restore(run);
      }
    }
  }

  @Override
  public void protect(long address, long bytes) {
    set(address, bytes, NONE);
  }

  @Override
  public void allowReads(long address, long bytes) {
    set(address, bytes, READ);
  }

  @Override
  public void unprotect(long address, long bytes) {
    set(address, bytes, READ_WRITE);
  }

  private void set(long address, long bytes, int wanted) {
    long start = down(address);
    long end = up(address + bytes);
    if (rights.within(start, end).stream().anyMatch(run -> run.value() != wanted)) {
      rights.set(start, end, wanted);
      channel.protect(start, end - start, wanted);
    }
  }

  /** The parts of a range that the host could not access so. */
  List<Run> denied(long address, long bytes, boolean writes) {
    return rights.within(address, address + bytes).stream()
        .filter(run -> run.value() < needed(writes))
        .toList();
  }

  /** Opens what an access needs until {@link #lower}, and returns whether anything is open. */
  boolean lift(long address, long bytes, boolean writes) {
    for (Run run : denied(address, bytes, writes)) {
      lifted.add(new Run(down(run.start()), up(run.end()), needed(writes)));
    }
    // An instruction may need two pages, and the first may have been closed again meanwhile.
    lifted.forEach(run -> channel.protect(run.start(), run.bytes(), run.value()));
    return !lifted.isEmpty();
  }

  void lower() {
    lifted.forEach(this::restore);
    lifted.clear();
  }

  private void despiteProtection(long address, long bytes, boolean writes, Runnable transfer) {
    List<Run> closed =
        bytes == 0 ? List.of() : denied(down(address), up(address + bytes) - down(address), writes);
    closed.forEach(run -> channel.protect(run.start(), run.bytes(), READ_WRITE));
    transfer.run();
    closed.forEach(this::restore);
  }

  private void restore(Run pages) {
    for (Run run : rights.within(pages.start(), pages.end())) {
      channel.protect(run.start(), run.bytes(), run.value());
    }
  }

  private static int needed(boolean writes) {
    return writes ? READ_WRITE : READ;
  }

  private static long down(long address) {
    return address & -PAGE;
  }

  private static long up(long address) {
    return down(address + PAGE - 1);
  }
}
