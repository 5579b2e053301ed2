package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Allocation;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Choosing a GPU, asking about it, waiting for it, and peer access. */
final class DeviceCalls {
  static final long MEMORY_BYTES = 80L << 30;
  static final int GREATEST_PRIORITY = -5;

  private static final int NAME_BYTES = 256;
  private static final int UUID_BYTES = 16;
  private static final int MAP_HOST = 8;

  /** By {@code cudaLimit}. */
  private static final List<Long> USUAL_LIMITS =
      List.of(1024L, 1L << 20, 8L << 20, 2L, 2048L, 64L, 0L);

  private final RuntimeState state;
  private final Set<List<Integer>> peers = new HashSet<>();
  private final Map<List<Integer>, Long> limits = new HashMap<>();
  private final Map<Integer, Integer> flags = new HashMap<>();

  DeviceCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    table.add("cudaGetDeviceCount", call -> call.putInt(call.next(), state.machine.gpus()));
    table.add("cudaGetDevice", call -> call.putInt(call.next(), state.gpu));
    table.add("cudaSetDevice", call -> state.gpu = state.requireGpu(call.nextInt()));
    table.add("cudaInitDevice", call -> state.requireGpu(call.nextInt()));
    table.add("cudaChooseDevice", call -> call.putInt(call.next(), 0));
    table.add("cudaSetDeviceFlags", call -> flags.put(state.gpu, call.nextInt()));
    table.add(
        "cudaGetDeviceFlags",
        call -> call.putInt(call.next(), flags.getOrDefault(state.gpu, 0) | MAP_HOST));
    for (String name :
        List.of("cudaDriverGetVersion", "cudaRuntimeGetVersion", "cuDriverGetVersion")) {
      table.add(name, call -> call.putInt(call.next(), table.version));
    }
    table.add("cudaDeviceGetAttribute", this::attribute);
    table.add("cuDeviceGetAttribute", this::attribute);
    table.add("cudaGetDeviceProperties", this::identity);
    table.add(
        "cudaDeviceGetPCIBusId",
        call ->
            call.putText(
                call.next(),
                call.nextInt(),
                "0000:%02x:00.0".formatted(state.requireGpu(call.nextInt()) + 1)));
    table.add(
        "cudaDeviceGetStreamPriorityRange",
        call -> {
          for (int priority : List.of(0, GREATEST_PRIORITY)) {
            long to = call.next();
            if (to != 0) {
              call.putInt(to, priority);
            }
          }
        });
    table.add("cudaDeviceSetLimit", call -> limits.put(limit(call), call.next()));
    table.add(
        "cudaDeviceGetLimit",
        call -> {
          long to = call.next();
          List<Integer> limit = limit(call);
          call.putLong(to, limits.getOrDefault(limit, USUAL_LIMITS.get(limit.get(1))));
        });
    table.add("cudaDeviceGetCacheConfig", call -> call.putInt(call.next(), 0));
    table.add("cudaDeviceSynchronize", this::synchronise);
    table.add("cudaDeviceReset", this::reset);
    table.add(
        "cudaDeviceCanAccessPeer",
        call -> call.putInt(call.next(), canAccess(call.nextInt(), call.nextInt()) ? 1 : 0));
    table.add("cudaDeviceGetP2PAttribute", this::peerAttribute);
    table.add("cudaDeviceEnablePeerAccess", call -> setPeerAccess(call.nextInt(), true));
    table.add("cudaDeviceDisablePeerAccess", call -> setPeerAccess(call.nextInt(), false));
    table.ignore(
        "cudaDeviceSetCacheConfig",
        "cudaDeviceSetSharedMemConfig",
        "cudaCtxResetPersistingL2Cache",
        "cudaProfilerStart",
        "cudaProfilerStop");
  }

  static String name(RuntimeState state, HostCall call) {
    int capability = state.registry.capability(call);
    return capability == Registry.H100 ? "Fenceline H100" : "Fenceline sm_" + capability;
  }

  private void attribute(HostCall call) {
    long to = call.next();
    call.putInt(
        to, DeviceAttribute.of(call.nextInt(), state.requireGpu(call.nextInt()), state, call));
  }

  /** The properties that are not attributes, where properties.c asks for them. */
  private void identity(HostCall call) {
    long name = call.next();
    long uuid = call.next();
    long memory = call.next();
    int gpu = state.requireGpu(call.nextInt());
    call.putText(name, NAME_BYTES, name(state, call));
    call.put(uuid, HostCall.blank(UUID_BYTES).putInt(gpu + 1));
    call.putLong(memory, MEMORY_BYTES);
  }

  private List<Integer> limit(HostCall call) {
    int limit = call.nextInt();
    if (limit < 0 || limit >= USUAL_LIMITS.size()) {
      throw CudaError.INVALID_VALUE.returned();
    }
    return List.of(state.gpu, limit);
  }

  private void synchronise(HostCall call) {
    if (state.captures.stream()
        .flatMap(capture -> capture.streams.stream())
        .anyMatch(stream -> stream.gpu == state.gpu)) {
      throw CudaError.STREAM_CAPTURE_UNSUPPORTED.misuse("a stream of this GPU is being captured");
    }
    state.order.await(state.order.allOn(state.gpu), call);
  }

  private void reset(HostCall call) {
    int gpu = state.gpu;
    synchronise(call);
    for (Allocation allocation : state.pointers.liveOn(gpu)) {
      state.pointers.release(allocation);
      state.free(allocation, Frontier.NONE, call);
    }
    state.handles.destroyAll(
        object ->
            (object instanceof CudaStream stream && stream.gpu == gpu)
                || (object instanceof CudaEvent event && event.gpu == gpu));
    for (int other = 0; other < state.machine.gpus(); other++) {
      for (List<Integer> pair : List.of(List.of(gpu, other), List.of(other, gpu))) {
        if (peers.remove(pair)) {
          state.gpus.setPeerAccess(pair.get(0), pair.get(1), false);
        }
      }
    }
    state.registry.reset(gpu);
  }

  private boolean canAccess(int from, int to) {
    int perNode = state.machine.gpusPerNode();
    return state.requireGpu(from) != state.requireGpu(to) && from / perNode == to / perNode;
  }

  /** Access and native atomics, numbers 2 and 3, go together. */
  private void peerAttribute(HostCall call) {
    long to = call.next();
    int attribute = call.nextInt();
    boolean reaches = canAccess(call.nextInt(), call.nextInt());
    call.putInt(to, reaches && (attribute == 2 || attribute == 3) ? 1 : 0);
  }

  private void setPeerAccess(int peer, boolean enabled) {
    List<Integer> pair = List.of(state.gpu, peer);
    if (!canAccess(state.gpu, peer)) {
      throw CudaError.INVALID_DEVICE.returned();
    } else if (enabled && !peers.add(pair)) {
      throw CudaError.PEER_ACCESS_ALREADY_ENABLED.returned();
    } else if (!enabled && !peers.remove(pair)) {
      throw CudaError.PEER_ACCESS_NOT_ENABLED.returned();
    }
    state.gpus.setPeerAccess(state.gpu, peer, enabled);
  }
}
