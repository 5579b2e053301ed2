package dev.fenceline.ptx.internal.writer;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Where the harness keeps many instances of a program. Each block of each launch is a <i>role</i>,
 * a <i>group</i> is a block for each role, and a group runs {@link #lanes} instances at each step.
 */
public final class DeviceMemoryMap {
  /**
   * A record is an instance's fault, whether it was stopped, a spare word, and then its columns.
   */
  static final int RECORD_COLUMNS = 16;

  private static final int LINE = 128;
  private static final int MOST_INSTANCES = 1 << 19;
  private static final long ROOM = 256L << 20;
  private static final int MOST_SHARED = 40 << 10;
  private static final int MOST_THREADS = 1024;

  /**
   * The copies of a global region, one for each instance, in the arena of a device. A shared region
   * has the device {@link #SHARED}, and one copy in each block.
   *
   * @param shuffle an odd number; an instance has the copy at its own number times this
   */
  public record Copies(int device, long offset, long stride, int shuffle) {
    public static final int SHARED = -1;
  }

  /** A block of the program, with the numbers of its threads. */
  record Role(int device, int launch, int block, List<Integer> threads) {}

  private final Threads threads;
  private final int devices;
  private final List<Integer> ranks;
  private final List<Role> roles = new ArrayList<>();
  private final List<Copies> copies = new ArrayList<>();
  private final long[] arenaBytes;
  private final int lanes;
  private final int widest;
  private final int capacity;
  private long sharedBytes;

  /** With {@code separate}, each GPU of the program gets a device; otherwise they share one. */
  DeviceMemoryMap(Threads threads, boolean separate) {
    this.threads = threads;
    ranks = ranks(threads.program());
    devices = separate ? ranks.size() : 1;
    arenaBytes = new long[devices];
    findRoles();
    widest = roles.stream().mapToInt(role -> role.threads().size()).max().orElse(1);
    if (widest > MOST_THREADS) {
      throw new UnprintableException("a block of more than 1024 threads");
    }
    List<Region> regions = threads.program().regions();
    long each =
        recordBytes()
            + regions.stream()
                .filter(region -> !region.isAlias() && region.space() != Region.Space.SHARED)
                .mapToLong(region -> roundUp(region.bytes(), LINE))
                .sum();
    capacity = (int) Long.highestOneBit(Math.max(1, Math.min(MOST_INSTANCES, ROOM / each)));
    place(regions);
    lanes = widest > 16 || capacity < 64 || sharedBytes > 0 || meets() ? 1 : widest > 4 ? 32 : 64;
  }

  /** The GPUs of a program that run something. */
  public static List<Integer> ranks(Program program) {
    return program.launches().stream().map(Launch::gpu).distinct().sorted().toList();
  }

  private void findRoles() {
    for (int thread = 0; thread < threads.count(); thread++) {
      Threads.Place place = threads.place(thread);

      if (place.clusterId() != place.blockId()) {
        throw new UnprintableException("a cluster of several blocks");
      }
      if (place.blockId() == thread) {
        roles.add(
            new Role(
                deviceOf(threads.launchOf(thread).gpu()),
                place.launch(),
                place.block(),
                new ArrayList<>()));
      }
      if (place.agent() == 0) {
        roles.get(roles.size() - 1).threads().add(thread);
      }
    }
    roles.sort(Comparator.comparingInt(Role::device));
  }

  private void place(List<Region> regions) {
    for (Region region : regions) {
      if (region.isAlias()) {
        copies.add(new Copies(0, 0, 0, 0));
      } else if (region.space() == Region.Space.SHARED) {
        copies.add(new Copies(Copies.SHARED, sharedBytes, 0, 0));
        sharedBytes += roundUp(region.bytes(), Accesses.WIDEST);
      } else {
        int device = deviceOf(region.gpu());
        long stride = roundUp(region.bytes(), LINE);
        // Neighbours in one region are far apart in the next, so their accesses take different
        // times.
        copies.add(
            new Copies(device, arenaBytes[device], stride, 1 + 7918 * (copies.size() % 4096)));
        arenaBytes[device] += stride * capacity;
      }
    }
    for (int region = 0; region < regions.size(); region++) {
      if (regions.get(region).isAlias()) {
        copies.set(region, copies.get(regions.get(region).aliasOf()));
      }
    }
    if (sharedBytes > MOST_SHARED) {
      throw new UnprintableException("more than 40 KiB of shared memory");
    }
  }

  /** Whether the threads of a block do anything together, for which they must be neighbours. */
  private boolean meets() {
    return instructions()
        .anyMatch(
            step -> step instanceof Instruction.Barrier || step instanceof Instruction.Exchange);
  }

  Stream<Instruction> instructions() {
    return bodies().stream()
        .flatMap(thread -> threads.place(thread).code().instructions().stream());
  }

  /** The first thread to run each {@link Code}. */
  List<Integer> bodies() {
    Set<Code> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    return IntStream.range(0, threads.count())
        .filter(thread -> seen.add(threads.place(thread).code()))
        .boxed()
        .toList();
  }

  private int deviceOf(int gpu) {
    return devices == 1 ? 0 : Math.max(0, ranks.indexOf(gpu));
  }

  private static long roundUp(long bytes, int unit) {
    return (bytes + unit - 1) / unit * unit;
  }

  List<Role> roles() {
    return roles;
  }

  long sharedBytes() {
    return sharedBytes;
  }

  /** Where a record counts the threads of a launch that have ended. */
  int counterOf(int launch) {
    return RECORD_COLUMNS + 8 * columns() + 4 * launch;
  }

  public int devices() {
    return devices;
  }

  /** How many roles a device has. They are numbered in the order of the devices. */
  public int rolesOn(int device) {
    return (int) roles.stream().filter(role -> role.device() == device).count();
  }

  /**
   * How many instances share a block: 1, or so many that each thread of the program gets whole
   * warps.
   */
  public int lanes() {
    return lanes;
  }

  public int blockSize() {
    return lanes * widest;
  }

  /** The most instances of one launch: a power of two. */
  public int capacity() {
    return capacity;
  }

  public Copies copiesOf(int region) {
    return copies.get(region);
  }

  public long arenaBytes(int device) {
    return arenaBytes[device];
  }

  public int columns() {
    Question question = threads.program().question();
    return question == null ? 0 : question.columns().size();
  }

  public int recordBytes() {
    int launches = threads.program().launches().size();
    return (int) roundUp(counterOf(launches), Accesses.WIDEST);
  }
}
