package dev.fenceline.cli.internal.host.work;

import java.util.function.Function;

/** A built program, which can be run as often as its check needs. */
public interface HostProgram {
  /** How one run ended. */
  record Exit(int status, String signal) {
    public boolean isClean() {
      return status == 0 && signal.isEmpty();
    }
  }

  /**
   * Runs the host code from its start. The process is gone when this returns or throws.
   *
   * @param gpus makes this run's GPUs, which reach the host's memory through its argument
   * @param shown whether the program's output is passed on
   */
  Exit run(Function<HostMemory, Gpus> gpus, boolean shown);
}
