package dev.fenceline.internal.staging;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Grid;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Shape;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Collects what a kernel declares, and lays it out as a program. */
final class Definition implements Host {
  static final String BLOCK_LIMIT = "the limit is 1,048,576 blocks in all launches together";

  private final String name;
  private final Shape shape;
  private final Machine machine;
  private final Params params;
  private final DeclaredMemory memory;
  private final List<DeclaredLaunch> before = new ArrayList<>();
  private final List<DeclaredLaunch> repeated = new ArrayList<>();
  private final List<DeclaredLaunch> after = new ArrayList<>();
  private int barriers;
  private boolean closed;

  Definition(String name, Shape shape, Machine machine, Params params) {
    this.machine = machine;
    this.name = name;
    this.shape = shape;
    this.params = params;
    this.memory = new DeclaredMemory(shape.gpus());
  }

  String name() {
    return name;
  }

  Shape shape() {
    return shape;
  }

  Machine machine() {
    return machine;
  }

  DeclaredMemory memory() {
    return memory;
  }

  void close() {
    closed = true;
  }

  void requireOpen() {
    if (closed) {
      throw new Refusal(
          "params, buffers and launches cannot be declared or changed in a launch's body;"
              + " move this out, into `define`");
    }
  }

  Program program() {
    double blocks = blocksOf(before) + blocksOf(repeated) * repeat() + blocksOf(after);
    if (blocks > Program.MAX_BLOCKS) {
      throw new BadInputException(
          String.format(
              Locale.ROOT,
              "%s would run %,.0f blocks; %s. Lower `gpus`, `blocks` or `repeat`.",
              name,
              blocks,
              BLOCK_LIMIT));
    }
    require(blocks > 0, "it launches nothing, so there is nothing to check; call `host.launch`");
    SiteFinder sites = new SiteFinder();
    List<Launch> launches = new ArrayList<>();
    List<Integer> threads = new ArrayList<>();
    BiConsumer<DeclaredLaunch, Integer> add =
        (declared, round) -> {
          for (Launch launch : declared.onEachGpu(round, sites)) {
            launches.add(launch);
            threads.add(declared.threadsPerBlock());
          }
        };
    before.forEach(launch -> add.accept(launch, 1));
    for (int round = 1; round <= repeat(); round++) {
      for (DeclaredLaunch launch : repeated) {
        add.accept(launch, round);
      }
    }
    after.forEach(launch -> add.accept(launch, repeat()));
    List<Region> regions =
        UserCode.call(() -> "while filling the buffers of " + name, memory::regions);
    return new Program(name, machine, regions, withOccupancy(launches, threads, regions), null);
  }

  /** Every block has all the shared buffers that the kernel declares. */
  private List<Launch> withOccupancy(
      List<Launch> launches, List<Integer> threads, List<Region> regions) {
    long shared =
        regions.stream()
            .filter(region -> region.space() == Region.Space.SHARED && !region.isAlias())
            .mapToLong(Region::bytes)
            .sum();
    List<Launch> placed = new ArrayList<>(launches);
    for (int i = 0; i < launches.size(); i++) {
      if (!launches.get(i).host()) {
        placed.set(i, launches.get(i).withOccupancy(Occupancy.of(threads.get(i), shared)));
      }
    }
    return Occupancy.shared(placed, machine.sms());
  }

  private static double blocksOf(List<DeclaredLaunch> launches) {
    return launches.stream().mapToDouble(DeclaredLaunch::blocksInAll).sum();
  }

  @Override
  public int gpus() {
    return shape.gpus();
  }

  @Override
  public int nodes() {
    return shape.nodes();
  }

  @Override
  public int blocks() {
    return shape.blocks();
  }

  @Override
  public int threads() {
    return shape.threads();
  }

  @Override
  public int repeat() {
    return shape.repeat();
  }

  @Override
  public int intParam(String name, int byDefault, int min, int max, String description) {
    return (int) longParam(name, byDefault, min, max, description);
  }

  @Override
  public long longParam(String name, long byDefault, long min, long max, String description) {
    requireOpen();
    return params.number(name, byDefault, min, max, description);
  }

  @Override
  public boolean booleanParam(String name, boolean byDefault, String description) {
    requireOpen();
    return params.oneOf(name, byDefault, List.of(true, false), description);
  }

  @Override
  public <E extends Enum<E>> E enumParam(String name, E byDefault, String description) {
    requireOpen();
    List<E> options = List.of(byDefault.getDeclaringClass().getEnumConstants());
    return params.oneOf(name, byDefault, options, description);
  }

  @Override
  public void require(boolean condition, String message) {
    if (!condition) {
      throw new BadInputException(name + ": " + message);
    }
  }

  @Override
  public Buffer buffer(String name, Type type, long count, long fill) {
    requireOpen();
    return memory.global(name, type, count, Constants.bits(type, fill), null);
  }

  @Override
  public Buffer buffer(String name, Type type, long count, Contents contents) {
    requireOpen();
    return memory.global(name, type, count, 0, requireNonNull(contents));
  }

  @Override
  public Buffer sharedBuffer(String name, Type type, long count) {
    requireOpen();
    return memory.shared(name, type, count);
  }

  @Override
  public Buffer alias(String name, Buffer original) {
    requireOpen();
    return memory.alias(name, Refusal.unlessOurs(BufferView.class, original, "buffer"));
  }

  @Override
  public Endpoint unicastEndpoint(String name, Buffer buffer) {
    return StagedEndpoint.of(alias(name, buffer), List.of());
  }

  @Override
  public Endpoint multicastEndpoint(String name, Buffer buffer, int... members) {
    IntStream ranks = members.length == 0 ? IntStream.range(0, gpus()) : IntStream.of(members);
    List<Integer> sorted = ranks.sorted().distinct().boxed().toList();
    if (sorted.size() < members.length
        || sorted.get(0) < 0
        || sorted.get(sorted.size() - 1) >= gpus()) {
      throw new Refusal(
          "the members of endpoint `"
              + name
              + "` must be distinct ranks from 0 to "
              + (gpus() - 1)
              + ", not "
              + Arrays.toString(members));
    }
    return StagedEndpoint.of(alias(name, buffer), sorted);
  }

  @Override
  public Grid launch(String name, Consumer<GpuThread> body) {
    return declare(repeated, name, body);
  }

  @Override
  public Grid launchBefore(String name, Consumer<GpuThread> body) {
    return declare(before, name, body);
  }

  @Override
  public Grid launchAfter(String name, Consumer<GpuThread> body) {
    return declare(after, name, body);
  }

  @Override
  public void barrier() {
    Buffer arrived = buffer("hostBarrier" + ++barriers, Type.U32, 1);
    launch(
            "host barrier",
            t -> {
              t.store(arrived.at(0), t.round(), Order.RELEASE, Scope.SYS);
              IntStream.range(0, gpus())
                  .filter(peer -> peer != t.rank())
                  .forEach(
                      peer ->
                          t.await(
                              arrived.on(peer).at(0),
                              Order.ACQUIRE,
                              Scope.SYS,
                              seen -> seen.atLeast(t.round())));
            })
        .onHost();
  }

  private Grid declare(List<DeclaredLaunch> phase, String name, Consumer<GpuThread> body) {
    requireOpen();
    DeclaredLaunch launch = new DeclaredLaunch(this, requireNonNull(name), requireNonNull(body));
    phase.add(launch);
    return launch;
  }
}
