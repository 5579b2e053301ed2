package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.runtime.Pointers.Maker;
import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Work;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Memory that is allocated and freed in a stream's order. No address is used again. */
final class PoolCalls {
  private static final int ON_DEVICE = 1;
  private static final int RELEASE_THRESHOLD = 4;

  private static final class Pool {
    final int gpu;
    final Map<Integer, byte[]> attributes = new HashMap<>();

    Pool(int gpu) {
      this.gpu = gpu;
    }
  }

  private final RuntimeState state;
  private final Map<Integer, Pool> defaults = new HashMap<>();
  private final Map<Integer, Pool> chosen = new HashMap<>();

  PoolCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    table.add(
        "cudaMallocAsync",
        call -> {
          long to = call.next();
          long bytes = call.next();
          CudaStream stream = state.stream(call.next(), call);
          call.putLong(to, allocate(bytes, stream.gpu, stream, call));
        });
    table.add(
        "cudaMallocFromPoolAsync",
        call ->
            call.putLong(
                call.next(),
                allocate(call.next(), pool(call).gpu, state.stream(call.next(), call), call)));
    table.add("cudaFreeAsync", this::free);
    table.add(
        "cudaDeviceGetDefaultMemPool",
        call -> call.putLong(call.next(), state.handles.of(defaultPool(call.nextInt()))));
    table.add(
        "cudaDeviceSetMemPool", call -> chosen.put(state.requireGpu(call.nextInt()), pool(call)));
    table.add(
        "cudaDeviceGetMemPool",
        call ->
            call.putLong(
                call.next(),
                state.handles.of(chosen.computeIfAbsent(call.nextInt(), this::defaultPool))));
    table.add(
        "cudaMemPoolCreate",
        call -> call.putLong(call.next(), create(call.struct(call.next(), 16))));
    table.add("cudaMemPoolDestroy", call -> state.handles.destroy(pool(call)));
    table.add(
        "cudaMemPoolSetAttribute",
        call -> {
          Pool pool = pool(call);
          int attribute = call.nextInt();
          pool.attributes.put(attribute, call.struct(call.next(), bytesOf(attribute)).array());
        });
    table.add("cudaMemPoolGetAttribute", this::attribute);
    table.ignore("cudaMemPoolTrimTo", "cudaDeviceGraphMemTrim");
  }

  private Pool pool(HostCall call) {
    return state.handles.get(call.next(), Pool.class, "pool");
  }

  private Pool defaultPool(int gpu) {
    return defaults.computeIfAbsent(state.requireGpu(gpu), Pool::new);
  }

  private long create(ByteBuffer properties) {
    if (properties.getInt(4) != 0 || properties.getInt(8) != ON_DEVICE) {
      throw CallFailure.unsupported("of a pool that is shared or on the host");
    }
    return state.handles.of(new Pool(state.requireGpu(properties.getInt(12))));
  }

  /** The three rules of reuse come first, and are on until set. Later ones count bytes in use. */
  private void attribute(HostCall call) {
    Pool pool = pool(call);
    int attribute = call.nextInt();
    if (attribute > RELEASE_THRESHOLD) {
      throw CallFailure.unsupported("of a pool's usage");
    }
    byte[] usual =
        HostCall.blank(bytesOf(attribute)).putInt(attribute < RELEASE_THRESHOLD ? 1 : 0).array();
    call.put(call.next(), HostCall.little(pool.attributes.getOrDefault(attribute, usual)));
  }

  private static int bytesOf(int attribute) {
    return attribute < RELEASE_THRESHOLD ? Integer.BYTES : Long.BYTES;
  }

  private long allocate(long bytes, int gpu, CudaStream stream, HostCall call) {
    if (bytes == 0) {
      return 0;
    }
    Allocation memory =
        state.pointers.allocate(Allocation.Kind.DEVICE, Maker.POOL, 0, gpu, bytes, call);
    state.enqueue(stream, List.of(new Work.Allocate(memory)), call);
    return memory.address();
  }

  private void free(HostCall call) {
    long pointer = call.next();
    CudaStream stream = state.stream(call.next(), call);
    if (pointer != 0) {
      Allocation memory = state.pointers.release(pointer, Maker.POOL, Maker.MALLOC).allocation();
      state.enqueue(stream, List.of(new Work.Free(memory, true)), call);
    }
  }
}
