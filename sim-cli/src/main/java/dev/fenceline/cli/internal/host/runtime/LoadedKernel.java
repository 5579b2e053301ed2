package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.Optional;

/** A kernel on one GPU, with the attributes that the host has set there. */
final class LoadedKernel {
  static final int PORTABLE_CLUSTER = 8;

  /** Its address in the host. */
  final long function;

  final PtxModule module;
  final Routine routine;
  final int architecture;
  final long staticSharedBytes;
  long mostDynamicBytes;
  boolean allowsLargeClusters;

  LoadedKernel(
      long function, PtxModule module, Routine routine, int architecture, long staticSharedBytes) {
    this.function = function;
    this.module = module;
    this.routine = routine;
    this.architecture = architecture;
    this.staticSharedBytes = staticSharedBytes;
    mostDynamicBytes =
        Math.max(0, DeviceAttribute.MAX_SHARED_MEMORY_PER_BLOCK.usual - staticSharedBytes);
  }

  Optional<Extent> directive(String name) {
    return Optional.ofNullable(routine.tuning().get(name)).map(Extent::of);
  }

  Optional<Extent> requiredCluster() {
    return directive("reqnctapercluster");
  }

  int mostThreads() {
    long most = DeviceAttribute.MAX_THREADS_PER_BLOCK.usual;
    return (int)
        Math.min(
            most,
            directive("reqntid").or(() -> directive("maxntid")).map(Extent::size).orElse(most));
  }

  int largestCluster() {
    return allowsLargeClusters ? Region.MOST_PEERS : PORTABLE_CLUSTER;
  }

  /** How many blocks an SM holds, as the engines count them. */
  int blocksPerSm(Machine machine, long threads, long dynamicBytes) {
    if (threads < 1
        || threads > mostThreads()
        || dynamicBytes < 0
        || dynamicBytes > mostDynamicBytes) {
      return 0;
    } else if (machine.blocksPerSm() != Machine.BY_OCCUPANCY) {
      return machine.blocksPerSm();
    }
    return Occupancy.of(threads, staticSharedBytes + dynamicBytes);
  }

  long residentBlocks(Machine machine, long threads, long dynamicBytes) {
    return (long) blocksPerSm(machine, threads, dynamicBytes)
        * (machine.sms() == 0 ? Integer.MAX_VALUE : machine.sms());
  }
}
