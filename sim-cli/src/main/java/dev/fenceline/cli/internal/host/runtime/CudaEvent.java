package dev.fenceline.cli.internal.host.runtime;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An event, as its latest record left it. */
final class CudaEvent {
  final int gpu;
  final boolean isTimed;
  boolean isRecorded;
  Frontier follows = Frontier.NONE;

  /** If that record was captured. */
  @Nullable Capture capture;

  List<GraphNode> captured = List.of();

  CudaEvent(int gpu, boolean isTimed) {
    this.gpu = gpu;
    this.isTimed = isTimed;
  }

  void record(Frontier work) {
    isRecorded = true;
    follows = work;
    capture = null;
  }
}
