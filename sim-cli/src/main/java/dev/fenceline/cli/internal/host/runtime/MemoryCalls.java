package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.runtime.Pointers.Maker;
import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Allocation.Kind;
import java.nio.ByteBuffer;
import java.util.List;

/** Allocating and freeing, and questions about pointers. */
final class MemoryCalls {
  private static final int PITCH_ALIGNMENT = 512;

  private final RuntimeState state;
  private final Pointers pointers;

  MemoryCalls(RuntimeState state) {
    this.state = state;
    this.pointers = state.pointers;
  }

  void addTo(CallTable table) {
    table.add(
        "cudaMalloc",
        call -> call.putLong(call.next(), allocate(Kind.DEVICE, call.next(), 0, call)));
    table.add(
        "cudaMallocManaged",
        call -> call.putLong(call.next(), allocate(Kind.MANAGED, call.next(), 0, call)));
    table.add(
        "cudaMallocHost",
        call -> call.putLong(call.next(), allocate(Kind.PINNED, call.next(), 0, call)));
    table.add(
        "cudaHostAlloc",
        call ->
            call.putLong(call.next(), allocate(Kind.PINNED, call.next(), call.nextInt(), call)));
    table.add("cudaMallocPitch", this::allocatePitched);
    table.add("cudaMalloc3D", this::allocate3D);
    table.add(
        "cudaHostRegister",
        call -> pointers.register(call.next(), call.next(), call.nextInt(), state.gpu, call));
    table.add("cudaFree", call -> free(call.next(), call, Maker.MALLOC, Maker.POOL));
    table.add("cudaFreeHost", call -> free(call.next(), call, Maker.HOST_ALLOC));
    table.add(
        "cudaHostUnregister",
        call -> {
          long pointer = call.next();
          if (pointers.liveAt(pointer).isEmpty()) {
            throw CudaError.HOST_MEMORY_NOT_REGISTERED.returned();
          }
          free(pointer, call, Maker.REGISTER);
        });
    table.add(
        "cudaHostGetDevicePointer",
        call -> {
          long to = call.next();
          long pointer = call.next();
          call.putLong(to, Pointers.translate(pointer, onHost(pointer).allocation()));
        });
    table.add("cudaHostGetFlags", call -> call.putInt(call.next(), onHost(call.next()).flags()));
    table.add("cudaPointerGetAttributes", call -> call.put(call.next(), attributes(call.next())));
    table.add("cudaGetSymbolAddress", call -> call.putLong(call.next(), variable(call).address()));
    table.add("cudaGetSymbolSize", call -> call.putLong(call.next(), variable(call).bytes()));
    table.add(
        "cudaMemGetInfo",
        call -> {
          call.offerLong(call.next(), DeviceCalls.MEMORY_BYTES - pointers.bytesOn(state.gpu));
          call.offerLong(call.next(), DeviceCalls.MEMORY_BYTES);
        });
    // With concurrent managed access, these only move pages.
    table.ignore(
        "cudaMemPrefetchAsync",
        "cudaMemPrefetchAsync_v2",
        "cudaMemAdvise",
        "cudaMemAdvise_v2",
        "cudaStreamAttachMemAsync");
  }

  private long allocate(Kind kind, long bytes, int flags, HostCall call) {
    state.requireSafeInCapture();
    if (bytes == 0) {
      return 0;
    }
    state.order.mayBlockOn(state.order.allOn(state.gpu), call);
    Maker maker = kind == Kind.PINNED ? Maker.HOST_ALLOC : Maker.MALLOC;
    return pointers.allocate(kind, maker, flags, state.gpu, bytes, call).address();
  }

  private void allocatePitched(HostCall call) {
    long to = call.next();
    long pitchTo = call.next();
    long pitch = pitch(call.next());
    call.putLong(to, allocate(Kind.DEVICE, product(pitch, call.next()), 0, call));
    call.putLong(pitchTo, pitch);
  }

  private void allocate3D(HostCall call) {
    long width = call.nextOnStack();
    long height = call.nextOnStack();
    long address =
        allocate(Kind.DEVICE, product(product(pitch(width), height), call.nextOnStack()), 0, call);
    call.put(
        call.next(),
        HostCall.blank(32).putLong(address).putLong(pitch(width)).putLong(width).putLong(height));
  }

  private static long pitch(long width) {
    return (width + PITCH_ALIGNMENT - 1) & -PITCH_ALIGNMENT;
  }

  private static long product(long first, long second) {
    return (long) ((double) first * second);
  }

  /** A write of it all, after its owner's queued work. Every GPU can reach host memory. */
  private void free(long pointer, HostCall call, Maker... allowed) {
    if (pointer != 0) {
      state.requireSafeInCapture();
      Pointers.Live live = pointers.release(pointer, allowed);
      Allocation memory = live.allocation();
      Frontier after = Frontier.NONE;
      if (live.maker() != Maker.POOL) {
        after = memory.kind() == Kind.DEVICE ? state.order.allOn(memory.gpu()) : state.order.all();
      }
      state.order.mayBlockOn(after, call);
      state.free(memory, after, call);
    }
  }

  private Pointers.Live onHost(long pointer) {
    return pointers
        .liveAt(pointer)
        .filter(live -> live.allocation().kind() != Kind.DEVICE)
        .orElseThrow(CudaError.INVALID_VALUE::returned);
  }

  private Allocation variable(HostCall call) {
    return state.registry.variable(call.next(), state.gpu, call);
  }

  /** A {@code cudaPointerAttributes}, up to its reserved part. */
  private ByteBuffer attributes(long pointer) {
    ByteBuffer struct = HostCall.blank(24);
    Allocation memory =
        pointers.find(pointer).filter(found -> !pointers.isFreed(found)).orElse(null);
    if (memory == null) {
      return struct.putInt(0).putInt(-2).putLong(0).putLong(pointer);
    }
    long address = Pointers.translate(pointer, memory);
    return struct
        .putInt(1 + List.of(Kind.PINNED, Kind.DEVICE, Kind.MANAGED).indexOf(memory.kind()))
        .putInt(memory.gpu())
        .putLong(address)
        .putLong(memory.hostAddress() == 0 ? 0 : memory.hostAddress() + address - memory.address());
  }
}
