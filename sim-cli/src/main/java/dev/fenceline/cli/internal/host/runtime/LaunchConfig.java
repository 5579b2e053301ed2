package dev.fenceline.cli.internal.host.runtime;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.ptx.internal.launch.Call;
import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.module.Declaration;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** How a kernel is to be launched, as {@code cudaLaunchConfig_t} says it. */
final class LaunchConfig {
  private static final int BYTES = 56;
  private static final int ATTRIBUTE_BYTES = 72;

  // Values of cudaLaunchAttributeID.
  private static final int COOPERATIVE = 2;
  private static final int CLUSTER_DIMENSION = 4;
  private static final int PROGRAMMATIC_SERIALISATION = 6;

  /** No attribute, the L2 window, the cluster policy, the priority and the L1 carve-out. */
  private static final Set<Integer> HINTS = Set.of(0, 1, 5, 8, 14);

  private static final Map<Integer, String> REFUSED =
      Map.of(
          3, "SynchronizationPolicy",
          7, "ProgrammaticEvent",
          9, "MemSyncDomainMap",
          10, "MemSyncDomain",
          11, "PreferredClusterDimension",
          12, "LaunchCompletionEvent",
          13, "DeviceUpdatableKernelNode");

  final Extent blocks;
  final Extent threads;
  final long sharedBytes;
  final long stream;
  Optional<Extent> cluster = Optional.empty();
  boolean cooperative;
  boolean dependent;

  LaunchConfig(Extent blocks, Extent threads, long sharedBytes, long stream) {
    this.blocks = blocks;
    this.threads = threads;
    this.sharedBytes = sharedBytes;
    this.stream = stream;
  }

  static LaunchConfig read(long address, HostCall call) {
    ByteBuffer struct = call.struct(address, BYTES);
    LaunchConfig config =
        new LaunchConfig(
            HostCall.dim3(struct, 0),
            HostCall.dim3(struct, 12),
            struct.getLong(24),
            struct.getLong(32));
    for (long at = 0; at < struct.getInt(48); at++) {
      long attribute = struct.getLong(40) + at * ATTRIBUTE_BYTES;
      config.set(call.struct(attribute, Integer.BYTES).getInt(), attribute + Long.BYTES, call);
    }
    return config;
  }

  void set(int attribute, long address, HostCall call) {
    ByteBuffer value = call.struct(address, 3 * Integer.BYTES);
    switch (attribute) {
      case COOPERATIVE -> cooperative = value.getInt() != 0;
      case CLUSTER_DIMENSION ->
          cluster =
              Optional.of(HostCall.dim3(value, 0))
                  .filter(shape -> !shape.equals(new Extent(0, 0, 0)));
      case PROGRAMMATIC_SERIALISATION -> dependent = value.getInt() != 0;
      default -> requireHint(attribute);
    }
  }

  /** Ignoring any other attribute could assume an order that it removes. */
  static void requireHint(int attribute) {
    if (!HINTS.contains(attribute)) {
      throw CallFailure.unsupported(
          "with cudaLaunchAttribute" + REFUSED.getOrDefault(attribute, "ID " + attribute));
    }
  }

  /**
   * Reads the arguments, and refuses what CUDA would not launch.
   *
   * @param pointers the address of an array with the address of each argument
   */
  Work.Kernel launch(LoadedKernel kernel, long pointers, Machine machine, HostCall call) {
    List<Declaration> parameters = kernel.routine.parameters();
    List<Long> addresses = call.longs(pointers, parameters.size());
    return launch(
        kernel,
        IntStream.range(0, parameters.size())
            .mapToObj(
                at -> call.struct(addresses.get(at), (int) parameters.get(at).bytes()).array())
            .toList(),
        machine);
  }

  Work.Kernel launch(LoadedKernel kernel, List<byte[]> arguments, Machine machine) {
    requirePositive("grid", blocks);
    requirePositive("block", threads);
    cluster.ifPresent(shape -> requirePositive("cluster", shape));
    if (sharedBytes < 0 || sharedBytes > kernel.mostDynamicBytes) {
      throw CudaError.INVALID_VALUE.misuse(
          "it asks for %s bytes of dynamic shared memory, and the kernel may have %s; raise that with"
              + " cudaFuncAttributeMaxDynamicSharedMemorySize, to at most %s",
          Long.toUnsignedString(sharedBytes),
          kernel.mostDynamicBytes,
          Occupancy.MOST_SHARED_BYTES - kernel.staticSharedBytes);
    }
    try {
      new Call(kernel.routine, 0, 0, 1, blocks, threads, cluster, (int) sharedBytes, arguments)
          .validate();
    } catch (BadInputException refused) {
      String why = requireNonNull(refused.getMessage()).replace("`", "");
      throw (why.contains("cluster")
              ? CudaError.INVALID_CLUSTER_SIZE
              : CudaError.INVALID_CONFIGURATION)
          .misuse("%s", why);
    }
    long inCluster = cluster.or(kernel::requiredCluster).orElse(Extent.ONE).size();
    long resident = kernel.residentBlocks(machine, threads.size(), sharedBytes);
    if (inCluster > kernel.largestCluster()) {
      throw CudaError.INVALID_CLUSTER_SIZE.misuse(
          "a cluster of %s blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed", inCluster);
    } else if (cooperative && blocks.size() > resident) {
      throw CudaError.COOPERATIVE_LAUNCH_TOO_LARGE.misuse(
          "it has %s blocks, and only %s can be resident together", blocks.size(), resident);
    }
    return new Work.Kernel(
        kernel.module,
        kernel.routine,
        blocks,
        threads,
        cluster,
        (int) sharedBytes,
        arguments,
        cooperative);
  }

  private static void requirePositive(String what, Extent shape) {
    if (shape.x() < 1 || shape.y() < 1 || shape.z() < 1) {
      throw CudaError.INVALID_CONFIGURATION.misuse("the size of its %s is %s", what, shape);
    }
  }
}
