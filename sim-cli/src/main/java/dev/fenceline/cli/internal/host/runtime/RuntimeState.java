package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Gpus;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Machine;
import java.util.ArrayList;
import java.util.List;

/** What the groups of calls share, in one run of the host. */
final class RuntimeState {
  private static final long LEGACY_STREAM = 1;
  private static final long PER_THREAD_STREAM = 2;

  final Gpus gpus;
  final Machine machine;
  final StreamOrder order;
  final Handles handles = new Handles();
  final Pointers pointers;
  final Registry registry;
  final List<Capture> captures = new ArrayList<>();

  /** The current GPU. */
  int gpu;

  /** The thread's {@code cudaStreamCaptureMode}. */
  int captureMode;

  RuntimeState(Gpus gpus, ParsedModules modules) {
    this.gpus = gpus;
    machine = gpus.machine();
    order = new StreamOrder(gpus);
    pointers = new Pointers(gpus);
    registry = new Registry(gpus, modules);
  }

  /**
   * Ends the run unless a reading is on.
   *
   * @param how as for {@link CallFailure#unsupported}
   */
  void relyOn(Assumption reading, String how) {
    if (!gpus.holds(reading)) {
      throw CallFailure.unsupported("%swithout the reading `%s`".formatted(how, reading));
    }
  }

  int requireGpu(int number) {
    if (number < 0 || number >= machine.gpus()) {
      throw CudaError.INVALID_DEVICE.returned();
    }
    return number;
  }

  /** A stream that the call only asks about. */
  CudaStream named(long handle, HostCall call) {
    if (handle >= 0 && handle <= PER_THREAD_STREAM) {
      return order.defaultStream(gpu, handle == 0 ? call.isPerThread() : handle != LEGACY_STREAM);
    }
    return handles.get(handle, CudaStream.class, "stream");
  }

  /** A stream that the call puts work in, or waits for. */
  CudaStream stream(long handle, HostCall call) {
    CudaStream stream = named(handle, call);
    if (stream.kind == CudaStream.Kind.LEGACY
        && captures.stream()
            .flatMap(capture -> capture.streams.stream())
            .anyMatch(other -> other.gpu == gpu && other.kind == CudaStream.Kind.BLOCKING)) {
      throw CudaError.STREAM_CAPTURE_IMPLICIT.misuse(
          "it uses the legacy default stream while a blocking stream is being captured");
    }
    return stream;
  }

  CudaEvent event(long handle) {
    return handles.get(handle, CudaEvent.class, "event");
  }

  CudaGraph graph(long handle) {
    return handles.get(handle, CudaGraph.class, "graph");
  }

  GraphNode node(long handle) {
    return handles.get(handle, GraphNode.class, "node");
  }

  /** For a call that may synchronise behind a capture's back. */
  void requireSafeInCapture() {
    if (captureMode != CaptureCalls.RELAXED
        && captures.stream().anyMatch(capture -> !capture.isRelaxed)) {
      throw CudaError.STREAM_CAPTURE_UNSUPPORTED.misuse("a stream is being captured");
    }
  }

  /** Frees memory outside any stream. What was only registered stays the host's. */
  void free(Allocation memory, Frontier after, HostCall call) {
    order.submit(new Work.Free(memory, false), memory.gpu(), after, call);
    if (memory.hostAddress() == memory.address()) {
      call.memory.unmap(memory, call.site());
    }
  }

  NodeAction.Run run(List<Work> parts, int gpu, HostCall call) {
    return new NodeAction.Run(parts, gpu, call.name(), call.site());
  }

  /** Queues work, or captures it. */
  void enqueue(CudaStream stream, List<Work> parts, HostCall call) {
    enqueue(stream, run(parts, stream.gpu, call), false);
  }

  void enqueue(CudaStream stream, NodeAction.Run run, boolean dependent) {
    if (stream.capture != null) {
      stream.capture.add(stream, run, dependent);
    } else {
      run.parts().forEach(part -> order.enqueue(stream, part, dependent, run.call(), run.site()));
    }
  }
}
