package dev.fenceline.cli.internal.host.work;

import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.function.Function;

/** A built program, which can be run as often as its check needs. */
public interface HostProgram {
  /**
   * How one run ended.
   *
   * @param signal empty, or its name and meaning, as in {@code SIGSEGV, a bad address}
   * @param site where it crashed or called {@code exit}; or else its last CUDA call
   */
  record Exit(int status, String signal, Site site) {
    public boolean isClean() {
      return status == 0 && signal.isEmpty();
    }
  }

  /** The text of its kernels' lines. */
  SourceText sources();

  /**
   * Runs the host code from its start. The process is gone when this returns or throws.
   *
   * @param gpus makes this run's GPUs, which reach the host's memory through its argument
   * @param shown whether the program's output is passed on
   */
  Exit run(Function<HostMemory, Gpus> gpus, boolean shown);
}
