package dev.fenceline.ptx.internal.launch;

import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.tensor.TensorMemory;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.decode.Addresses;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.SourceName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;

/** The regions of a CUDA program. A buffer or variable has one for each GPU, in rank order. */
public final class Memory {
  private static final int MOST_REGIONS = 1 << 21;

  private static final int MOST_SHARED_BYTES = 228 << 10;

  /** A buffer of the scenario. */
  public record Buffer(String name, Type type, int firstRegion) {
    public long address(int gpu) {
      return Region.address(firstRegion + gpu, 0);
    }

    /** The id of the fabric endpoint over a GPU's copy. */
    public long endpoint(int gpu) {
      return firstRegion + gpu + 1L;
    }
  }

  private final PtxModule module;
  private final int gpus;
  private final List<Region> regions = new ArrayList<>();
  private final Map<Object, Integer> placed = new HashMap<>();
  private final Deque<Declaration> unfilled = new ArrayDeque<>();
  private final Map<List<Object>, byte[]> given = new HashMap<>();
  private int firstShared = -1;

  Memory(PtxModule module, int gpus, List<Region> first) {
    regions.addAll(first);
    this.module = module;
    this.gpus = gpus;
  }

  /** Adds a buffer, all zeros, with a number of elements on each GPU. */
  public Buffer buffer(String name, Type type, IntToLongFunction count) {
    return new Buffer(name, type, perGpu(name, Region.Space.GLOBAL, type, count));
  }

  /** The address for {@code multimem} instructions: a virtual alias of each copy (PTX ISA 8.6). */
  public long multicast(Buffer buffer, Grounds grounds) {
    Buffer copies =
        grounds.holds(Assumption.PLAIN_MULTICAST) ? buffer : alias(buffer, "@multicast", true);
    return copies.address(0) | Addresses.MULTICAST;
  }

  /**
   * The id of the fabric endpoint over all copies, which is another address than each one's own.
   */
  public long multicastEndpoint(Buffer buffer) {
    return alias(buffer, "@multicastEndpoint", false).endpoint(0) | Addresses.MULTICAST_ENDPOINT;
  }

  public long count(Buffer buffer, int gpu) {
    return regions.get(buffer.firstRegion + gpu).count();
  }

  /** Sets the first elements of a GPU's copy, and all the rest. */
  public void fill(Buffer buffer, int gpu, List<Long> first, long rest) {
    fill(buffer.firstRegion + gpu, first, rest);
  }

  /** Sets the first bytes of a GPU's copy. */
  public void fill(Buffer buffer, int gpu, byte[] bytes) {
    fill(buffer.firstRegion + gpu, words(bytes, buffer.type.bytes()), 0);
  }

  /** The address of a table of pointers to every GPU's copy, each moved on by some bytes. */
  public long table(Buffer buffer, long offset, int gpu) {
    int first =
        place(
            List.of(buffer, offset),
            () -> {
              int table = perGpu(buffer.name + "@all", Region.Space.CONSTANT, U64, unused -> gpus);
              List<Long> pointers =
                  Region.elements(
                      IntStream.range(0, gpus).mapToLong(peer -> buffer.address(peer) + offset));
              IntStream.range(0, gpus).forEach(own -> fill(table + own, pointers, 0));
              return table;
            });
    return Region.address(first + gpu, 0);
  }

  /** The {@code __device__} and {@code __constant__} variables, which a scenario may set. */
  public static List<Declaration> variables(PtxModule module) {
    return module.variables().values().stream()
        .filter(variable -> !variable.space().equals("shared") && !variable.isLiteral())
        .toList();
  }

  /** How many values fill a variable, if each is one element. */
  public static long elements(Declaration variable) {
    return variable.bytes() / Fields.elementOf(variable).bytes();
  }

  /** Replaces a variable's initial value on one GPU. */
  public void set(Declaration variable, int gpu, List<Datum> values) {
    set(variable, gpu, Fields.ofVariable(variable, values));
  }

  public void set(Declaration variable, int gpu, byte[] bytes) {
    given.put(List.of(variable, gpu), bytes);
  }

  /** Memory that the program needs and the user never names. */
  Buffer hidden(String name, long count) {
    return new Buffer(
        name, U32, place(name, () -> perGpu(name, Region.Space.GLOBAL, U32, unused -> count)));
  }

  /** The address of a new read-only array on one GPU. */
  long constants(String name, Type type, int gpu, List<Long> values) {
    regions.add(
        new Region(
            name, Region.Space.CONSTANT, gpu, type, values.size(), values, 0, Region.NO_ALIAS));
    return Region.address(regions.size() - 1, 0);
  }

  /** The address of a variable outside shared memory. */
  long addressOf(Declaration variable, int gpu) {
    if (!variable.space().equals("global") && !variable.space().equals("const")) {
      throw variable
          .spot()
          .mistake(
              "`%s` is in the `.%s` space, which is not supported here"
                  .formatted(SourceName.of(variable.name()), variable.space()));
    }
    Region.Space space =
        variable.space().equals("const") || variable.isLiteral()
            ? Region.Space.CONSTANT
            : Region.Space.GLOBAL;
    int first =
        place(
            variable,
            () -> {
              unfilled.add(variable);
              return perGpu(
                  SourceName.of(variable.name()).simple(),
                  space,
                  Fields.elementOf(variable),
                  unused -> elements(variable));
            });
    return Region.address(first + gpu, 0);
  }

  /** Gives the variables their values. From now on only shared memory may be added. */
  void close() {
    while (!unfilled.isEmpty()) {
      Declaration variable = unfilled.pop();
      int size = Fields.elementOf(variable).bytes();
      for (int gpu = 0; gpu < gpus; gpu++) {
        int own = gpu;
        byte[] bytes = given.get(List.of(variable, gpu));
        byte[] contents =
            bytes != null
                ? bytes
                : Initialisers.of(module, variable, named -> addressOf(named, own));
        fill((int) Region.regionOf(addressOf(variable, gpu)), words(contents, size), 0);
      }
    }
    firstShared = regions.size();
  }

  private static List<Long> words(byte[] bytes, int size) {
    return Region.elements(
        IntStream.range(0, (bytes.length + size - 1) / size)
            .mapToLong(i -> Fields.get(bytes, i * size, size)));
  }

  long sharedBase() {
    return Region.address(firstShared - 1, 0);
  }

  /**
   * The address of a shared variable. All those of unknown size are the launch's dynamic memory.
   */
  long sharedAddressOf(Declaration variable, Call call, int dynamicOffset) {
    boolean dynamic = variable.count() == 0;
    int offset = dynamic && call.sharedBytes() > 0 ? dynamicOffset : 0;
    long bytes = dynamic ? offset + call.sharedBytes() : variable.bytes();
    int region =
        place(
            dynamic ? List.of(call.kernel().name(), bytes) : variable,
            () -> {
              if ((bytes > MOST_SHARED_BYTES && !variable.name().equals(TensorMemory.NAME))
                  || regions.size() - firstShared >= Addresses.MOST_SHARED_VARIABLES) {
                throw variable
                    .spot()
                    .mistake("shared memory is limited to 255 variables of at most 228 KiB each");
              }
              Type type =
                  bytes % Fields.elementOf(variable).bytes() == 0 ? Fields.elementOf(variable) : U8;
              String own = SourceName.of(variable.name()).simple();
              String name =
                  (offset == 0 ? own : "(%s - %s bytes)".formatted(own, offset))
                      + (bytes == 0 ? " (the launch gives no `sharedBytes`)" : "");
              regions.add(
                  new Region(
                      name,
                      Region.Space.SHARED,
                      Region.NO_GPU,
                      type,
                      bytes / type.bytes(),
                      List.of(),
                      0,
                      Region.NO_ALIAS));
              return regions.size() - 1;
            });
    return Region.address(region, offset);
  }

  List<Region> regions() {
    return regions;
  }

  private int place(Object key, IntSupplier allocate) {
    Integer first = placed.get(key);
    if (first == null) {
      first = allocate.getAsInt();
      placed.put(key, first);
    }
    return first;
  }

  private Buffer alias(Buffer buffer, String suffix, boolean multicast) {
    String name = buffer.name + suffix;
    IntSupplier allocate =
        () -> {
          int first = perGpu(name, Region.Space.GLOBAL, buffer.type, gpu -> count(buffer, gpu));
          for (int gpu = 0; gpu < gpus; gpu++) {
            regions.set(
                first + gpu,
                new Region(
                    name,
                    Region.Space.GLOBAL,
                    gpu,
                    buffer.type,
                    count(buffer, gpu),
                    List.of(),
                    0,
                    buffer.firstRegion + gpu,
                    multicast));
          }
          return first;
        };
    return new Buffer(name, buffer.type, place(List.of(buffer, suffix), allocate));
  }

  private int perGpu(String name, Region.Space space, Type type, IntToLongFunction count) {
    if (regions.size() + gpus > MOST_REGIONS) {
      throw new BadInputException(
          "there are more than %s buffers on all GPUs together; use fewer GPUs"
              .formatted(MOST_REGIONS));
    }
    for (int gpu = 0; gpu < gpus; gpu++) {
      regions.add(
          new Region(
              name, space, gpu, type, count.applyAsLong(gpu), List.of(), 0, Region.NO_ALIAS));
    }
    return regions.size() - gpus;
  }

  private void fill(int index, List<Long> first, long rest) {
    Region old = regions.get(index);
    regions.set(
        index,
        new Region(
            old.name(),
            old.space(),
            old.gpu(),
            old.type(),
            old.count(),
            first,
            rest,
            Region.NO_ALIAS));
  }
}
