package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Scope;

/** What every run of a program needs to know about its threads and launches. */
final class LaunchIndex {
  final Threads threads;
  final Program program;

  LaunchIndex(Threads threads) {
    this.threads = threads;
    program = threads.program();
  }

  int launches() {
    return program.launches().size();
  }

  int blocks() {
    return threads.blocks();
  }

  int gpus() {
    return Math.max(
        program.machine().gpus(),
        program.launches().stream().mapToInt(Launch::gpu).max().orElse(0) + 1);
  }

  int firstThread(int launch) {
    return threads.firstOfLaunch(launch);
  }

  /** A number that is equal for two threads exactly if one instance of the scope holds both. */
  int instance(int thread, Scope scope) {
    Threads.Place place = threads.place(thread);
    return switch (scope) {
      case CTA -> place.blockId();
      case CLUSTER -> place.clusterId();
      case GPU -> place.gpuId() >= 0 ? threads.count() + place.gpuId() : place.clusterId();
      case SYS -> 0;
    };
  }
}
