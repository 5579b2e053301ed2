package dev.fenceline.cli.internal.host.process;

import dev.fenceline.cli.internal.host.runtime.AddressSpace;
import dev.fenceline.cli.internal.host.runtime.CudaRuntime;
import dev.fenceline.cli.internal.host.runtime.HostCall;
import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.HostMemory;
import dev.fenceline.cli.internal.host.work.HostProgram;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Site;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One run of the host: answers its calls and its faults until it ends. */
final class CallServer implements AddressSpace {
  // The answers to a fault, as in faults.c.
  private static final int NOT_PROTECTED = 0;
  private static final int RETRY = 1;
  private static final int STEP = 2;

  private static final int KEPT_ALIGNMENT = 64;
  private static final int SIGNALLED = 128;
  private static final int CANNOT_START = 127;
  private static final Map<Integer, String> SIGNALS =
      Map.of(
          4, "SIGILL, an illegal instruction",
          5, "SIGTRAP, a trap",
          6, "SIGABRT, an abort or a failed assertion",
          7, "SIGBUS, a bad address",
          8, "SIGFPE, a division by zero",
          11, "SIGSEGV, a bad address",
          13, "SIGPIPE, a closed pipe",
          14, "SIGALRM, an alarm",
          15, "SIGTERM, a request to end");

  private record Freed(Allocation allocation, Site site) {}

  private final NativeProgram program;
  private final HostProcess process;
  private final Channel channel;
  private final ProcessMemory pages;
  private final Gpus gpus;
  private final CudaRuntime runtime;
  private final Map<Long, HostInstruction> instructions = new HashMap<>();
  private final NavigableMap<Long, Freed> freed = new TreeMap<>();
  private @Nullable CallChains chains;
  private long processId;

  /** The host's memory that is left for {@link #keep}. */
  private long spare;

  private long spareEnd;
  private Supplier<Site> current;

  /** Where the host last said that it was, in a file of its own. */
  private Site latest;

  /** The instruction and the address of the next fault, if the latest access spans two pages. */
  private List<Long> secondPage = List.of();

  private boolean hasExited;
  private boolean hasCalled;
  private boolean hasCrashed;
  private boolean usedDeviceAddress;

  CallServer(NativeProgram program, HostProcess process, Function<HostMemory, Gpus> maker) {
    this.program = program;
    this.process = process;
    channel = process.channel;
    pages = new ProcessMemory(channel);
    gpus = maker.apply(pages);
    runtime = new CudaRuntime(gpus, program.modules, program.version);
    latest = Site.of(program.name, 0, "");
    current = () -> latest;
  }

  HostProgram.Exit toEnd() {
    try {
      while (true) {
        long result = answer(channel.next());
        // A host may call CUDA for ever, and give the GPUs no work.
        if (!hasExited && !hasCrashed && program.mustStop()) {
          throw gpus.refuse(program.stopped("before the program ended"), latest);
        }
        channel.answer(result);
      }
    } catch (Channel.Closed ended) {
      return exit();
    }
  }

  private long answer(Channel.Message message) {
    if (chains == null) {
      processId = message.process();
      chains = new CallChains(processId, program.lines, program.sources());
    }
    CallChains own = chains;
    current = () -> own.site(message.frames()).orElse(latest);
    String name = message.name();
    secondPage = name.equals("@fault") ? secondPage : List.of();
    long[] words = message.words();
    if (message.process() != processId || name.equals("fork")) {
      throw gpus.refuse(
          "a program that forks, or uses CUDA in a second process, is not supported",
          current.get());
    }
    switch (name) {
      case "@fault" -> {
        return fault(message);
      }
      case "@stepped" -> pages.lower();
      case "@crash" -> {
        latest = current.get();
        usedDeviceAddress = words[1] != 0;
        hasCrashed = true;
      }
      case "exit" -> {
        latest = current.get();
        hasExited = true;
      }
      default -> {
        if (!hasExited) {
          requireMainThread(message, name);
        }
        if (!name.startsWith("__cuda") || name.startsWith("__cudaPush")) {
          latest = hasExited ? latest : current.get();
          hasCalled = true;
        }
        return runtime.answer(new HostCall(name, words, current, this));
      }
    }
    return 0;
  }

  /**
   * What orders the host's threads cannot be seen, and their order of arrival would invent some.
   */
  private void requireMainThread(Channel.Message message, String what) {
    if (message.thread() != message.process()) {
      throw gpus.refuse(what + " from a second host thread is not supported", current.get());
    }
  }

  /** An instruction gives no length, and the C library does. */
  private int fault(Channel.Message message) {
    long address = message.words()[0];
    long given = message.words()[1];
    boolean writes = message.words()[2] != 0;
    long certain = given == 0 ? 1 : given;
    if (pages.denied(address, certain, writes).isEmpty()) {
      return NOT_PROTECTED;
    }
    requireMainThread(message, "an access to pinned or managed memory");
    if (given == 0) {
      touchBy(message.words()[3], address, writes);
    } else {
      touch(address, given, writes);
    }
    return pages.lift(address, certain, writes) ? STEP : RETRY;
  }

  private void touchBy(long code, long address, boolean writes) {
    HostInstruction instruction = instructionAt(code);
    long nextPage = (address | (ProcessMemory.PAGE - 1)) + 1;
    boolean isTold = List.of(code, address).equals(secondPage);
    secondPage = address + instruction.width() > nextPage ? List.of(code, nextPage) : List.of();
    if (!isTold) {
      if (writes && !instruction.onlyStores()) {
        tell(address, instruction.width(), false);
      }
      tell(address, instruction.width(), writes);
    }
  }

  private HostInstruction instructionAt(long instruction) {
    return instructions.computeIfAbsent(
        instruction,
        address -> {
          byte[] code = new byte[HostInstruction.LONGEST_INSTRUCTION];
          pages.read(address, code);
          return HostInstruction.of(code);
        });
  }

  private void touch(long address, long bytes, boolean writes) {
    for (AddressRanges.Run run : pages.denied(address, bytes, writes)) {
      tell(run.start(), run.bytes(), writes);
    }
  }

  private void tell(long address, long bytes, boolean writes) {
    Map.Entry<Long, Freed> before = freed.floorEntry(address);
    if (before != null && address - before.getKey() < before.getValue().allocation.bytes()) {
      Freed gone = before.getValue();
      throw gpus.misuse(
          "use after free: the host accesses %s, which was freed at %s"
              .formatted(gone.allocation.name(), Words.line(gone.site)),
          current.get());
    }
    gpus.touch(address, bytes, writes, current.get());
  }

  private HostProgram.Exit exit() {
    int status = process.status();
    if (process.wasStopped()) {
      throw new StoppedException(
          program.stopped(
              hasCalled
                  ? "in the host's own code, after %s:%s".formatted(latest.file(), latest.line())
                  : "in the host's own code, before its first CUDA call"));
    } else if (chains == null) {
      throw new BadInputException(
          status == CANNOT_START
              ? "it cannot be started: " + process.said()
              : "it ended with status %s before any call of the CUDA runtime; if it has some, link it with `-cudart shared`"
                  .formatted(status));
    } else if (status == SIGNALLED + 9 && !hasExited) {
      throw new StoppedException("the host was killed from outside, as when memory runs out");
    } else if (status <= SIGNALLED || (hasExited && !hasCrashed)) {
      return new HostProgram.Exit(status, "", latest);
    }
    String signal = SIGNALS.getOrDefault(status - SIGNALLED, "signal " + (status - SIGNALLED));
    return new HostProgram.Exit(
        status, signal + (usedDeviceAddress ? " such as a pointer to device memory" : ""), latest);
  }

  @Override
  public byte[] read(long address, int bytes) {
    touch(address, bytes, false);
    byte[] into = new byte[bytes];
    pages.read(address, into);
    return into;
  }

  @Override
  public byte[] readOwn(long address, int bytes) {
    byte[] into = new byte[bytes];
    pages.read(address, into);
    return into;
  }

  @Override
  public void write(long address, byte[] bytes) {
    touch(address, bytes.length, true);
    pages.write(address, bytes);
  }

  @Override
  public void map(long address, long bytes) {
    Freed earlier = freed.remove(address);
    if (earlier != null) {
      pages.unprotect(address, earlier.allocation.bytes());
    }
    pages.map(address, bytes);
  }

  @Override
  public void unmap(Allocation allocation, Site site) {
    freed.put(allocation.hostAddress(), new Freed(allocation, site));
    pages.protect(allocation.hostAddress(), allocation.bytes());
  }

  @Override
  public long keep(byte[] bytes) {
    long room = ((long) bytes.length + KEPT_ALIGNMENT) & -KEPT_ALIGNMENT;
    if (room > spareEnd - spare) {
      long size = Math.max(room, 1 << 20);
      spare = channel.map(0, size);
      spareEnd = spare + size;
    }
    channel.write(spare, bytes);
    spare += room;
    return spare - room;
  }

  @Override
  public long function(String name) {
    return channel.find(name);
  }
}
