package dev.fenceline.internal.explain.hang;

import dev.fenceline.internal.program.Threads;
import java.util.List;

/** Why CUDA need not start a launch that is ready, and what to do about that. */
public enum HeldBack {
  FOR_PRIMARY(
      "CUDA may start a dependent launch only when the kernel before it has ended, even after griddepcontrol.launch_dependents.",
      "Do not let a kernel wait, directly or through another GPU, for its dependent launch."),
  FOR_STREAMS(
      "CUDA may run launches on different streams of a GPU one after the other, in any order.",
      "Put launches that wait for each other in one stream, in one order on every GPU and with the writer first.");

  public final String cause;
  public final String fix;

  HeldBack(String cause, String fix) {
    this.cause = cause;
    this.fix = fix;
  }

  /** The reason for a launch, given some threads that are stuck. */
  public static HeldBack of(Threads threads, int launch, List<Integer> stuck) {
    return stuck.stream()
            .anyMatch(
                thread -> threads.order().isPrerequisite(threads.place(thread).launch(), launch))
        ? FOR_PRIMARY
        : FOR_STREAMS;
  }
}
