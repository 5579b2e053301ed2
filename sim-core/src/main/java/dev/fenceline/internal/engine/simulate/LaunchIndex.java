package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Scope;
import java.util.Arrays;

/** What every run of a program needs to know about its threads and launches. */
final class LaunchIndex {
  final Threads threads;
  final Program program;
  private final int[] nextLaunch;
  private final int[] stream;

  LaunchIndex(Threads threads) {
    this.threads = threads;
    program = threads.program();
    int launches = program.launches().size();
    nextLaunch = new int[launches];
    stream = new int[launches];
    Arrays.fill(nextLaunch, -1);
    for (int launch = 0; launch < launches; launch++) {
      int previous = threads.previousLaunch(launch);
      stream[launch] = previous < 0 ? launch : stream[previous];
      if (previous >= 0 && threads.launchSize(launch) > 0) {
        nextLaunch[previous] = launch;
      }
    }
  }

  int launches() {
    return stream.length;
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

  /** The launch that starts when this one ends, or -1. */
  int nextLaunch(int launch) {
    return nextLaunch[launch];
  }

  /** A number that the launches of one stream share. */
  int streamOf(int launch) {
    return stream[launch];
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
