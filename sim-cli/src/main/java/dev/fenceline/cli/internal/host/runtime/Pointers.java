package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.cli.internal.host.work.Work.Rows;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Which memory a pointer means, and whether it may still be freed. */
final class Pointers {
  /** The host has no address from here on. */
  private static final long DEVICE_ADDRESSES = 1L << 47;

  /** How memory was made, which says how it must be freed. */
  enum Maker {
    MALLOC("cudaFree"),
    POOL("cudaFreeAsync"),
    HOST_ALLOC("cudaFreeHost"),
    REGISTER("cudaHostUnregister");

    final String undoing;

    Maker(String undoing) {
      this.undoing = undoing;
    }
  }

  record Live(Allocation allocation, Maker maker, int flags) {}

  /** Rows as kernels find them; or, with no allocation, as the host does in pageable memory. */
  record Place(@Nullable Allocation allocation, Rows rows) {
    boolean is(Allocation.Kind kind) {
      return allocation != null && allocation.kind() == kind;
    }
  }

  private final Gpus gpus;
  private final BufferNames names = new BufferNames();

  /** By the pointer that the host was given, or gave. */
  private final NavigableMap<Long, Live> live = new TreeMap<>();

  private final Set<Long> freed = new HashSet<>();

  Pointers(Gpus gpus) {
    this.gpus = gpus;
  }

  static long pointer(Allocation allocation) {
    return allocation.hostAddress() == 0 ? allocation.address() : allocation.hostAddress();
  }

  Allocation allocate(
      Allocation.Kind kind, Maker maker, int flags, int gpu, long bytes, HostCall call) {
    if (bytes < 0 || bytes > DeviceCalls.MEMORY_BYTES - bytesOn(gpu)) {
      throw CudaError.MEMORY_ALLOCATION.returned();
    }
    Allocation made =
        gpus.allocate(kind, gpu, bytes, names.next(call.site(), gpu), call.site())
            .orElseThrow(CudaError.MEMORY_ALLOCATION::returned);
    if (made.hostAddress() != 0) {
      call.memory.map(made.hostAddress(), bytes);
    }
    freed.remove(made.address());
    live.put(pointer(made), new Live(made, maker, flags));
    return made;
  }

  void register(long address, long bytes, int flags, int gpu, HostCall call) {
    if (address <= 0 || bytes <= 0 || address >= DEVICE_ADDRESSES - bytes) {
      throw CudaError.INVALID_VALUE.returned();
    } else if (liveAt(address).isPresent() || !live.subMap(address, address + bytes).isEmpty()) {
      throw CudaError.HOST_MEMORY_ALREADY_REGISTERED.returned();
    }
    Allocation made = gpus.register(gpu, address, bytes, names.next(call.site(), gpu), call.site());
    live.put(address, new Live(made, Maker.REGISTER, flags));
  }

  /** Ends the life of the memory that starts at a pointer. */
  Live release(long pointer, Maker... allowed) {
    Live found = live.get(pointer);
    if (found == null) {
      throw CudaError.INVALID_VALUE.misuse(
          "%s",
          find(pointer)
              .map(
                  near ->
                      isFreed(near)
                          ? "`%s` has been freed before".formatted(near.name())
                          : "no allocation starts at this pointer, which is in `%s`"
                              .formatted(near.name()))
              .orElse("the pointer is not one that CUDA allocated"));
    } else if (!List.of(allowed).contains(found.maker)) {
      throw CudaError.INVALID_VALUE.misuse(
          "`%s` is for %s", found.allocation.name(), found.maker.undoing);
    }
    release(found.allocation);
    return found;
  }

  void release(Allocation allocation) {
    live.remove(pointer(allocation));
    freed.add(allocation.address());
  }

  boolean isFreed(Allocation allocation) {
    return freed.contains(allocation.address());
  }

  List<Allocation> liveOn(int gpu) {
    return live.values().stream().map(Live::allocation).filter(one -> one.gpu() == gpu).toList();
  }

  long bytesOn(int gpu) {
    return liveOn(gpu).stream()
        .filter(one -> one.hostAddress() == 0)
        .mapToLong(Allocation::bytes)
        .sum();
  }

  Optional<Live> liveAt(long pointer) {
    return Optional.ofNullable(live.floorEntry(pointer))
        .filter(entry -> pointer - entry.getKey() < entry.getValue().allocation.bytes())
        .map(Map.Entry::getValue);
  }

  /** Freed memory too; but what was registered is pageable again. */
  Optional<Allocation> find(long pointer) {
    return liveAt(pointer)
        .map(Live::allocation)
        .or(
            () ->
                gpus.find(pointer)
                    .filter(
                        one -> pointer >= DEVICE_ADDRESSES || one.address() == one.hostAddress()));
  }

  /** The address at which kernels find a pointer into an allocation. */
  static long translate(long pointer, Allocation allocation) {
    return allocation.hostAddress() == 0 || pointer >= DEVICE_ADDRESSES
        ? pointer
        : allocation.address() + (pointer - allocation.hostAddress());
  }

  /**
   * @param role names the rows in a message
   */
  Place place(Rows rows, String role) {
    Allocation allocation = find(rows.address()).orElse(null);
    if (allocation == null) {
      if (rows.address() <= 0 || rows.address() >= DEVICE_ADDRESSES) {
        throw CudaError.INVALID_VALUE.misuse(
            "its %s, 0x%x, is in no allocation", role, rows.address());
      }
      return new Place(null, rows);
    }
    long start = translate(rows.address(), allocation);
    double span = (double) rows.pitch() * (rows.height() - 1) + rows.width();
    if (rows.width() < 0
        || rows.height() < 0
        || rows.pitch() < 0
        || !allocation.holds(start, (long) span)) {
      throw CudaError.INVALID_VALUE.misuse(
          "its %s is %s bytes from offset %s of `%s`, which has %s",
          role,
          Long.toUnsignedString((long) span),
          start - allocation.address(),
          allocation.name(),
          allocation.bytes());
    }
    return new Place(allocation, new Rows(start, rows.width(), rows.height(), rows.pitch()));
  }

  /** Readies the pointers among a launch's arguments, in place. */
  void pass(Work.Kernel kernel, int gpu) {
    for (byte[] argument : kernel.arguments()) {
      ByteBuffer words = HostCall.little(argument);
      for (int at = 0; at + Long.BYTES <= argument.length; at += Long.BYTES) {
        words.putLong(at, passed(words.getLong(at), gpu));
      }
    }
  }

  /** An H100 takes the host's own pointer to registered memory, or to its end. */
  private long passed(long word, int gpu) {
    Live memory = liveAt(word).or(() -> liveAt(word - 1)).orElse(null);
    if (memory != null && memory.maker == Maker.POOL && memory.allocation.gpu() != gpu) {
      // Peer access does not reach a pool's memory, and Gpus cannot tell that from the rest.
      throw CallFailure.unsupported("with memory from another GPU's pool");
    }
    return memory == null ? word : translate(word, memory.allocation);
  }
}
