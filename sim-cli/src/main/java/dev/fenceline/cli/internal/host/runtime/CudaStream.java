package dev.fenceline.cli.internal.host.runtime;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stream, and what its next task must follow. */
final class CudaStream {
  enum Kind {
    LEGACY,
    /** Synchronises with the legacy stream, as a per-thread default stream does too. */
    BLOCKING,
    NON_BLOCKING
  }

  final int gpu;
  final Kind kind;
  final int priority;
  Frontier tail = Frontier.NONE;

  /** Its latest task, if that is a kernel. */
  StreamOrder.@Nullable Launched lastKernel;

  @Nullable Capture capture;

  /** While it is captured, the nodes that the next one follows. */
  List<GraphNode> captured = List.of();

  CudaStream(int gpu, Kind kind, int priority) {
    this.gpu = gpu;
    this.kind = kind;
    this.priority = priority;
  }
}
