package dev.fenceline.internal.device;

import dev.fenceline.device.Run;
import dev.fenceline.device.Workload;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Scope;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A program as a backend sees it: its regions laid end to end, with shared ones for each block. */
public final class ProgramWorkload implements Workload {
  private static final int LINE = 64;
  private static final long MOST_BYTES = 1L << 30;

  private final Threads threads;
  private final List<Region> regions;
  private final int[] places;

  /** A global region's offset in memory, or a shared one's in its block's part. */
  private final long[] offsets;

  /** By the number of a thread's place, where its block's part begins. */
  private final long[] sharedStarts;

  private long bytes;
  private @Nullable Interpreter interpreter;

  public ProgramWorkload(Program program) {
    threads = new Threads(program);
    regions = program.regions();
    places =
        IntStream.range(0, threads.count()).filter(id -> threads.place(id).agent() == 0).toArray();
    offsets = new long[regions.size()];
    long shared = 0;
    for (int index = 0; index < regions.size(); index++) {
      Region region = regions.get(index);
      long size = region.isAlias() ? 0 : (region.bytes() + LINE - 1) / LINE * LINE;
      if (region.space() == Region.Space.SHARED) {
        offsets[index] = shared;
        shared += size;
      } else {
        offsets[index] = bytes;
        bytes += size;
      }
    }
    sharedStarts = new long[threads.count()];
    for (int place : places) {
      int block = threads.place(place).blockId();
      sharedStarts[place] = place == block ? bytes : sharedStarts[block];
      bytes += place == block ? shared : 0;
    }
  }

  /** The program itself, for the backends that compile it. */
  public Threads program() {
    return threads;
  }

  @Override
  public String name() {
    return threads.program().name();
  }

  @Override
  public Optional<String> whyUnsupported() {
    return UnsupportedFeatures.in(threads)
        .or(
            () ->
                UnsupportedFeatures.first(
                    threads, (code, instruction) -> whyUnsupported(instruction)))
        .or(() -> Optional.of("more than 1 GiB of memory").filter(unused -> bytes > MOST_BYTES));
  }

  private static Optional<String> whyUnsupported(Instruction instruction) {
    return (instruction instanceof Instruction.Load load && load.mode().undivided())
            || (instruction instanceof Instruction.Store store && store.mode().undivided())
        ? Optional.of("a 128-bit access that must not tear")
        : Optional.empty();
  }

  @Override
  public int threads() {
    return places.length;
  }

  @Override
  public Scope distance(int first, int second) {
    return threads.distance(places[first], places[second]);
  }

  @Override
  public ByteBuffer initialMemory() {
    ByteBuffer memory = ByteBuffer.allocate(Math.toIntExact(bytes));
    for (int index = 0; index < regions.size(); index++) {
      Region region = regions.get(index);
      if (region.space() == Region.Space.SHARED) {
        byte[] image = image(region);
        for (int place : places) {
          if (threads.place(place).blockId() == place) {
            memory.put(start(index, place), image);
          }
        }
      } else if (!region.isAlias()) {
        memory.put((int) offsets[index], image(region));
      }
    }
    return memory.asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }

  /** The bytes with which a region of less than 2 GiB starts. */
  public static byte[] image(Region region) {
    byte[] image = new byte[Math.toIntExact(region.bytes())];
    int given =
        region.fill() == 0
            ? Math.min(image.length, region.initial().size() * region.type().bytes())
            : image.length;
    for (int at = 0; at < given; at++) {
      image[at] = (byte) region.initialBits(at, 1);
    }
    return image;
  }

  @Override
  public Run newRun(long seed) {
    return new SteppedRun(this, seed);
  }

  int placeOf(int thread) {
    return places[thread];
  }

  synchronized Interpreter interpreter() {
    if (interpreter == null) {
      interpreter = Interpreter.forDevice(threads);
    }
    return interpreter;
  }

  int locate(Action.Access access) {
    int block = (int) threads.ownerOfStorage(access.cell() >>> Integer.SIZE);
    return start(access.region(), block) + (int) access.offset();
  }

  int start(int index, int place) {
    Region region = regions.get(index);
    long offset = offsets[region.isAlias() ? region.aliasOf() : index];
    return (int) (region.space() == Region.Space.SHARED ? sharedStarts[place] + offset : offset);
  }
}
