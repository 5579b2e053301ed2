package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import java.util.stream.Stream;

/** An H100's attributes, with their numbers in {@code cudaDeviceAttr}. Those not here are 0. */
enum DeviceAttribute {
  MAX_THREADS_PER_BLOCK(1, 1024),
  MAX_BLOCK_DIM_X(2, 1024),
  MAX_BLOCK_DIM_Y(3, 1024),
  MAX_BLOCK_DIM_Z(4, 64),
  MAX_GRID_DIM_X(5, Integer.MAX_VALUE),
  MAX_GRID_DIM_Y(6, 65_535),
  MAX_GRID_DIM_Z(7, 65_535),
  MAX_SHARED_MEMORY_PER_BLOCK(8, 48 << 10),
  TOTAL_CONSTANT_MEMORY(9, 64 << 10),
  WARP_SIZE(10, Machine.WARP),
  MAX_PITCH(11, Integer.MAX_VALUE),
  MAX_REGISTERS_PER_BLOCK(12, 65_536),
  CLOCK_RATE(13, 1_980_000),
  TEXTURE_ALIGNMENT(14, 512),
  GPU_OVERLAP(15, 1),
  MULTIPROCESSOR_COUNT(16, Occupancy.SMS),
  CAN_MAP_HOST_MEMORY(19, 1),
  CONCURRENT_KERNELS(31, 1),
  ECC_ENABLED(32, 1),
  PCI_BUS_ID(33, 0),
  MEMORY_CLOCK_RATE(36, 2_619_000),
  GLOBAL_MEMORY_BUS_WIDTH(37, 5120),
  L2_CACHE_SIZE(38, 50 << 20),
  MAX_THREADS_PER_MULTIPROCESSOR(39, 2048),
  ASYNC_ENGINE_COUNT(40, 3),
  UNIFIED_ADDRESSING(41, 1),
  TEXTURE_PITCH_ALIGNMENT(51, 32),
  COMPUTE_CAPABILITY_MAJOR(75, 9),
  COMPUTE_CAPABILITY_MINOR(76, 0),
  STREAM_PRIORITIES_SUPPORTED(78, 1),
  GLOBAL_L1_CACHE_SUPPORTED(79, 1),
  LOCAL_L1_CACHE_SUPPORTED(80, 1),
  MAX_SHARED_MEMORY_PER_MULTIPROCESSOR(81, 228 << 10),
  MAX_REGISTERS_PER_MULTIPROCESSOR(82, 65_536),
  MANAGED_MEMORY(83, 1),
  SINGLE_TO_DOUBLE_PRECISION_RATIO(87, 2),
  CONCURRENT_MANAGED_ACCESS(89, 1),
  COMPUTE_PREEMPTION_SUPPORTED(90, 1),
  COOPERATIVE_LAUNCH(95, 1),
  MAX_SHARED_MEMORY_PER_BLOCK_OPTIN(97, Occupancy.MOST_SHARED_BYTES),
  HOST_REGISTER_SUPPORTED(99, 1),
  MAX_BLOCKS_PER_MULTIPROCESSOR(106, 32),
  MAX_PERSISTING_L2_CACHE_SIZE(108, 30 << 20),
  MAX_ACCESS_POLICY_WINDOW_SIZE(109, 128 << 20),
  RESERVED_SHARED_MEMORY_PER_BLOCK(111, 1 << 10),
  MEMORY_POOLS_SUPPORTED(115, 1),
  CLUSTER_LAUNCH(120, 1),
  MEM_SYNC_DOMAIN_COUNT(126, 1),
  /** Only the driver has a name for it. */
  TENSOR_MAP_ACCESS_SUPPORTED(127, 1);

  private final int number;
  final int usual;

  DeviceAttribute(int number, int usual) {
    this.number = number;
    this.usual = usual;
  }

  static int of(int number, int gpu, RuntimeState state, HostCall call) {
    if (number < 1) {
      throw CudaError.INVALID_VALUE.returned();
    }
    return Stream.of(values())
        .filter(attribute -> attribute.number == number)
        .mapToInt(attribute -> attribute.on(gpu, state, call))
        .findFirst()
        .orElse(0);
  }

  int on(int gpu, RuntimeState state, HostCall call) {
    Machine machine = state.machine;
    return switch (this) {
      case MULTIPROCESSOR_COUNT -> machine.sms() == 0 ? usual : machine.sms();
      case MAX_BLOCKS_PER_MULTIPROCESSOR ->
          machine.blocksPerSm() == Machine.BY_OCCUPANCY ? usual : machine.blocksPerSm();
      case PCI_BUS_ID -> gpu + 1;
      case COMPUTE_CAPABILITY_MAJOR -> state.registry.capability(call) / 10;
      case COMPUTE_CAPABILITY_MINOR -> state.registry.capability(call) % 10;
      default -> usual;
    };
  }
}
