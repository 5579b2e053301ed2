package dev.fenceline.internal.program;

import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Every thread and agent of a program, numbered from 0. Building it stages every block. It keeps an
 * entry for each block, and none for a thread.
 */
public final class Threads {
  /** Where a thread or agent runs. */
  public static final class Place {
    private final PlacedBlock block;
    private final int number;

    private Place(PlacedBlock block, int number) {
      this.block = block;
      this.number = number;
    }

    public int launch() {
      return block.launch;
    }

    /** Its block's position in the launch. */
    public int block() {
      return block.position;
    }

    /** Its position in the block. */
    public int thread() {
      return block.threadOf(number);
    }

    /** The first number of its block, so equal exactly for the threads of one block. */
    public int blockId() {
      return block.id;
    }

    /** The first number past those of its block. */
    public int blockEnd() {
      return block.end;
    }

    /** How many threads its block has, agents apart. */
    public int blockSize() {
      return block.threads();
    }

    /** Equal exactly for the threads of one cluster. */
    public int clusterId() {
      return block.clusterId;
    }

    /** Its GPU, or -1 on the host. */
    public int gpuId() {
      return block.gpuId;
    }

    /** 0 for the thread itself, or k for the k-th agent that it forks. */
    public int agent() {
      return number - block.numberOf(thread());
    }

    /** How many agents it may fork; they have the numbers that follow its own. */
    public int agents() {
      int thread = thread();
      return number == block.numberOf(thread) ? block.numberOf(thread + 1) - number - 1 : 0;
    }

    public Code code() {
      return block.code(thread());
    }

    /** Whether all the threads of its block have one {@link Code}. */
    public boolean sharesCode() {
      return block.sharesCode();
    }
  }

  /** Numbers are ints, and some room is left for sums of them. */
  private static final long MOST_NUMBERS = 1 << 30;

  /** The table that finds a thread's block may always be this long. */
  private static final int SMALL_TABLE = 1 << 14;

  /** How many instructions {@link #onDemand} keeps for good. */
  private static final long MOST_KEPT = 2_000_000;

  private final Program program;
  private final PlacedBlock[] blocks;
  private int count;

  /** For each run of 2^shift numbers, the position in {@link #blocks} of the first one's block. */
  private final int[] table;

  private final int shift;
  private final int[] launchStarts;
  private final int[] launchSizes;
  private final LaunchOrder order;

  /** The last code that was scanned, since neighbours often share theirs, and its agents. */
  private @Nullable Code scanned;

  private int scannedAgents;

  /** How many more instructions may be kept. */
  private long room;

  private final Map<String, Supplier<Site>> warnings = new LinkedHashMap<>();
  private boolean usesTransfers;
  private boolean usesFabric;
  private boolean usesProxies;
  private boolean restrictsOrder;
  private boolean restrictsStrong;
  private final long sharedRegions;

  public Threads(Program program) {
    this(program, 1);
  }

  /** Leaves room for each fork instruction to run {@code forksEach} times. */
  public Threads(Program program, int forksEach) {
    this(program, forksEach, Long.MAX_VALUE);
  }

  /** As the constructor, but of a large program it keeps only the code of the first round. */
  public static Threads onDemand(Program program, int forksEach) {
    return new Threads(program, forksEach, MOST_KEPT);
  }

  private Threads(Program program, int forksEach, long room) {
    this.room = room;

    this.program = program;
    usesProxies = program.regions().stream().anyMatch(Region::isAlias);
    sharedRegions =
        program.regions().stream().filter(region -> region.space() == Region.Space.SHARED).count();
    int launches = program.launches().size();
    launchSizes = new int[launches];
    order = new LaunchOrder(program.launches());
    launchStarts = new int[launches + 1];
    List<PlacedBlock> placed = new ArrayList<>();
    for (int index = 0; index < launches; index++) {
      Launch launch = program.launches().get(index);
      add(index, launch, forksEach, placed);
      launchStarts[index + 1] = count;
    }
    blocks = placed.toArray(PlacedBlock[]::new);
    long longest = Math.max(SMALL_TABLE, 2L * blocks.length);
    shift = Long.SIZE - Long.numberOfLeadingZeros(count / longest);
    table = new int[(count >>> shift) + 1];
    for (int run = 0, at = 0; run << shift < count; run++) {
      while (blocks[at].end <= run << shift) {
        at++;
      }
      table[run] = at;
    }
  }

  private void add(int index, Launch launch, int forksEach, List<PlacedBlock> placed) {
    Map<Integer, List<Integer>> clusters = new HashMap<>();
    List<Code> codes = null;
    PlacedBlock.Shape shape = null;
    for (int position = 0; position < launch.blocks().size(); position++) {
      Launch.Block block = launch.blocks().get(position);
      if (shape == null || !isSame(codes, block.threads())) {
        codes = block.threads();
        shape = shapeOf(codes, forksEach);
      }
      if (count + shape.numbers() > MOST_NUMBERS) {
        // As the JDK does when an array would be too long; a caller reports both alike.
        throw new OutOfMemoryError(
            "there are more than " + MOST_NUMBERS + " threads and asynchronous operations");
      }
      List<Integer> cluster =
          clusters.computeIfAbsent(block.cluster(), unused -> new ArrayList<>(1));
      cluster.add(count);
      PlacedBlock added = new PlacedBlock(index, launch, position, block, shape, count, cluster);
      placed.add(added);
      count = added.end;
      launchSizes[index] += shape.threads();
      if (room < 0 && launch.round() > 1) {
        added.release();
      }
    }
  }

  private PlacedBlock.Shape shapeOf(List<Code> codes, int forksEach) {
    // Code that one thread alone has may be released.
    boolean shared = codes.size() > 1 || (!codes.isEmpty() && isSame(codes.get(0), scanned));
    boolean alike = true;
    IntArrayList numbers = new IntArrayList(codes.size());
    for (Code code : codes) {
      if (!isSame(code, scanned)) {
        shared &= numbers.isEmpty();
        room -= code.instructions().size();
        scanned = code;
        scannedAgents = scan(code);
      }
      numbers.add((int) Math.min(MOST_NUMBERS + 1, 1 + (long) forksEach * scannedAgents));
      alike &= numbers.getInt(numbers.size() - 1) == numbers.getInt(0);
    }
    int stride = alike && !codes.isEmpty() ? numbers.getInt(0) : 0;
    return new PlacedBlock.Shape(shared ? scanned : null, codes.size(), stride, numbers);
  }

  /** Comparing code by value would cost what sharing it saves. */
  private static boolean isSame(@Nullable Object a, @Nullable Object b) {
    return a == b;
  }

  /** Notes what some code uses, and returns how many agents it starts if nothing repeats. */
  private int scan(Code code) {
    int agents = 0;
    for (Instruction instruction : code.instructions()) {
      if (instruction instanceof Instruction.Warning warning && warning.reading() == null) {
        warnings.putIfAbsent(
            warning.message(), () -> code.sites().at(code.instructions().indexOf(warning)));
      }
      if (instruction instanceof Instruction.Transfer transfer) {
        agents += transfer.likelyAgents();
        usesTransfers = true;
        usesFabric |= transfer.path() == Proxy.FABRIC;
      }
      boolean movesTiles = instruction instanceof Instruction.TileOperation;
      usesTransfers |= movesTiles;
      agents +=
          instruction instanceof Instruction.TileOperation operation
              ? operation.work().likelyIssues()
              : 0;
      agents += instruction instanceof Instruction.Fork ? 1 : 0;
      usesFabric |= instruction instanceof Instruction.FabricFence;
      if (instruction instanceof Instruction.RestrictedFence fence) {
        restrictsOrder = true;
        restrictsStrong |= fence.restriction() != Restriction.MBARRIER_INIT;
      }
      usesProxies |= usesTransfers || modeOf(instruction).proxy() != Proxy.GENERIC;
    }
    return agents;
  }

  private static Mode modeOf(Instruction instruction) {
    if (instruction instanceof Instruction.Load load) {
      return load.mode();
    }
    if (instruction instanceof Instruction.Store store) {
      return store.mode();
    }
    return instruction instanceof Instruction.Atomic atomic ? atomic.mode() : Mode.WEAK;
  }

  /** Whether any access may go through an alias, or through another proxy than the generic one. */
  public boolean usesProxies() {
    return usesProxies;
  }

  /** Asks the program's {@link Grounds}. */
  public boolean holds(Assumption assumption) {
    return program.grounds().holds(assumption);
  }

  /** The message of each {@link Instruction.Warning} once, after the first line that gives it. */
  public List<String> warnings() {
    return warnings.entrySet().stream()
        .map(
            warning -> {
              Site site = warning.getValue().get();
              return site.file() + ":" + site.line() + ": " + warning.getKey();
            })
        .toList();
  }

  /** Whether some fence orders only some accesses. */
  public boolean restrictsOrder() {
    return restrictsOrder;
  }

  /** Whether such a fence can cover a strong access. */
  public boolean restrictsStrongAccesses() {
    return restrictsStrong;
  }

  /**
   * The number of a block's copy of the shared region with a rank among those; it follows the
   * regions' own.
   */
  public long sharedStorage(int blockId, int rank) {
    return program.regions().size() + blockId * sharedRegions + rank;
  }

  /** The id of the block that has such a copy, or -1 for the number of a region. */
  public long ownerOfStorage(long storage) {
    long past = storage - program.regions().size();
    return past < 0 ? -1 : past / sharedRegions;
  }

  public boolean usesTransfers() {
    return usesTransfers;
  }

  /** Whether there is a fabric operation or a fabric fence. */
  public boolean usesFabric() {
    return usesFabric;
  }

  /** A thread's instruction; past the end of its code, an exit. */
  public Instruction instruction(int thread, int pc) {
    List<Instruction> code = place(thread).code().instructions();
    return pc < code.size() ? code.get(pc) : new Instruction.Exit();
  }

  /** Whether the program is small enough for no block's code to be released. */
  public boolean keepsAllCode() {
    return room >= 0;
  }

  public Program program() {
    return program;
  }

  public int count() {
    return count;
  }

  public Place place(int thread) {
    return new Place(blockOf(thread), thread);
  }

  private PlacedBlock blockOf(int thread) {
    int at = table[thread >>> shift];
    PlacedBlock block = blocks[at];
    while (block.end <= thread) {
      block = blocks[++at];
    }
    return block;
  }

  /** How many blocks all the launches have. */
  public int blocks() {
    return blocks.length;
  }

  /** The first number of a launch. One past the last launch gives {@link #count}. */
  public int firstOfLaunch(int launch) {
    return launchStarts[launch];
  }

  /**
   * If the program is too large to keep all its code, lets go of what only the threads of one block
   * have, and returns it.
   */
  public List<Code> release(int blockId) {
    return keepsAllCode() ? List.of() : blockOf(blockId).release();
  }

  public Launch launchOf(int thread) {
    return program.launches().get(place(thread).launch());
  }

  /** The number of the thread that owns a litmus test's register. */
  public int ownerOf(Question.Column.Register column) {
    for (PlacedBlock block : blocks) {
      if (block.launch == column.launch()
          && block.position == column.block()
          && column.thread() < block.threads()) {
        return block.numberOf(column.thread());
      }
    }
    throw new IllegalArgumentException("no thread has " + column.name());
  }

  /** How many threads a launch has, agents apart. */
  public int launchSize(int launch) {
    return launchSizes[launch];
  }

  public LaunchOrder order() {
    return order;
  }

  /** The ids of the blocks in a thread's cluster, by rank. */
  public List<Integer> clusterOf(int thread) {
    return blockOf(thread).cluster;
  }

  /** The narrowest scope that holds both threads. */
  public Scope distance(int first, int second) {
    PlacedBlock a = blockOf(first);
    if (a.id <= second && second < a.end) {
      return Scope.CTA;
    }
    PlacedBlock b = blockOf(second);
    if (a.clusterId == b.clusterId) {
      return Scope.CLUSTER;
    }
    return a.gpuId == b.gpuId && a.gpuId >= 0 ? Scope.GPU : Scope.SYS;
  }

  /** The source of a thread's instruction. The start and end of a thread take the nearest one's. */
  public Site site(int thread, int pc) {
    Code code = place(thread).code();
    if (code.instructions().isEmpty()) {
      return Site.of(launchOf(thread).name(), 1, "");
    }
    return code.sites().at(Math.min(pc, code.instructions().size() - 1));
  }
}
