package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.ptx.internal.launch.Extent;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/** A kernel's attributes and its occupancy. */
final class KernelCalls {
  /** PTX does not tell; with this many, registers never limit occupancy. */
  private static final int REGISTERS = 32;

  // Values of cudaFuncAttribute.
  private static final int MAX_DYNAMIC_SHARED = 8;
  private static final int CARVE_OUT = 9;
  private static final int NON_PORTABLE_CLUSTERS = 14;
  private static final int CLUSTER_POLICY = 15;

  private final RuntimeState state;

  KernelCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    table.add(
        "cudaFuncGetAttributes", call -> call.put(call.next(), attributes(kernel(call), call)));
    table.add("cudaFuncSetAttribute", call -> set(kernel(call), call.nextInt(), call.nextInt()));
    table.add(
        "cudaKernelSetAttributeForDevice",
        call -> {
          long function = call.next();
          int attribute = call.nextInt();
          int value = call.nextInt();
          set(
              state.registry.kernel(function, state.requireGpu(call.nextInt()), call),
              attribute,
              value);
        });
    table.add(
        "cudaFuncGetName",
        call -> call.putLong(call.next(), call.keep(kernel(call).routine.name())));
    table.ignore("cudaFuncSetCacheConfig", "cudaFuncSetSharedMemConfig");
    for (String suffix : List.of("", "WithFlags")) {
      table.add(
          "cudaOccupancyMaxActiveBlocksPerMultiprocessor" + suffix,
          call ->
              call.putInt(
                  call.next(),
                  kernel(call).blocksPerSm(state.machine, call.nextInt(), call.next())));
    }
    table.add("cudaOccupancyAvailableDynamicSMemPerBlock", this::availableShared);
    table.add("cudaOccupancyMaxActiveClusters", this::activeClusters);
    table.add(
        "cudaOccupancyMaxPotentialClusterSize",
        call -> {
          long to = call.next();
          LoadedKernel kernel = kernel(call);
          long most =
              Math.min(
                  kernel.largestCluster(), resident(kernel, LaunchConfig.read(call.next(), call)));
          call.putInt(to, kernel.requiredCluster().map(Extent::size).orElse(most).intValue());
        });
  }

  private LoadedKernel kernel(HostCall call) {
    return state.registry.kernel(call.next(), state.gpu, call);
  }

  /** A {@code cudaFuncAttributes}, up to its reserved part. */
  private ByteBuffer attributes(LoadedKernel kernel, HostCall call) {
    Extent cluster = kernel.requiredCluster().orElse(new Extent(0, 0, 0));
    ByteBuffer struct = HostCall.blank(76).putLong(kernel.staticSharedBytes).putLong(0).putLong(0);
    IntStream.of(
            kernel.mostThreads(),
            REGISTERS,
            kernel.architecture,
            state.registry.capability(call),
            0,
            (int) kernel.mostDynamicBytes,
            -1,
            kernel.routine.tuning().containsKey("explicitcluster") ? 1 : 0,
            cluster.x(),
            cluster.y(),
            cluster.z(),
            0,
            kernel.allowsLargeClusters ? 1 : 0)
        .forEach(struct::putInt);
    return struct;
  }

  private static void set(LoadedKernel kernel, int attribute, int value) {
    switch (attribute) {
      case MAX_DYNAMIC_SHARED -> {
        if (value < 0 || value + kernel.staticSharedBytes > Occupancy.MOST_SHARED_BYTES) {
          throw CudaError.INVALID_VALUE.returned();
        }
        kernel.mostDynamicBytes = value;
      }
      case NON_PORTABLE_CLUSTERS -> kernel.allowsLargeClusters = value != 0;
      case CARVE_OUT, CLUSTER_POLICY -> {}
      default -> throw CallFailure.unsupported("with attribute " + attribute);
    }
  }

  private void availableShared(HostCall call) {
    long to = call.next();
    LoadedKernel kernel = kernel(call);
    int blocks = call.nextInt();
    if (blocks < 1 || kernel.blocksPerSm(state.machine, call.nextInt(), 0) < blocks) {
      throw CudaError.INVALID_VALUE.returned();
    }
    long share =
        (long) DeviceAttribute.MAX_SHARED_MEMORY_PER_MULTIPROCESSOR.usual / blocks
            - DeviceAttribute.RESERVED_SHARED_MEMORY_PER_BLOCK.usual;
    call.putLong(
        to, Math.max(0, Math.min(kernel.mostDynamicBytes, share - kernel.staticSharedBytes)));
  }

  private void activeClusters(HostCall call) {
    long to = call.next();
    LoadedKernel kernel = kernel(call);
    LaunchConfig config = LaunchConfig.read(call.next(), call);
    long size = config.cluster.or(kernel::requiredCluster).map(Extent::size).orElse(0L);
    if (size < 1 || size > kernel.largestCluster()) {
      throw CudaError.INVALID_CLUSTER_SIZE.returned();
    }
    call.putInt(to, (int) Math.min(Integer.MAX_VALUE, resident(kernel, config) / size));
  }

  private long resident(LoadedKernel kernel, LaunchConfig config) {
    return kernel.residentBlocks(state.machine, config.threads.size(), config.sharedBytes);
  }
}
