package dev.fenceline.cli.internal.host.runtime;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/** Beginning and ending the capture of streams. */
final class CaptureCalls {
  /** Of {@code cudaStreamCaptureMode}. */
  static final int RELAXED = 2;

  private static final int SET_DEPENDENCIES = 1;

  private final RuntimeState state;
  private long begun;

  CaptureCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    table.add(
        "cudaStreamBeginCapture",
        call -> begin(state.named(call.next(), call), new CudaGraph(), List.of(), call.nextInt()));
    table.add(
        "cudaStreamBeginCaptureToGraph",
        call ->
            begin(
                state.named(call.next(), call),
                state.graph(call.next()),
                dependencies(call),
                call.nextInt()));
    table.add("cudaStreamEndCapture", this::end);
    table.add("cudaStreamIsCapturing", call -> tellStatus(state.named(call.next(), call), call));
    table.addRenamed("cudaStreamGetCaptureInfo", "_v3", call -> describe(call, true));
    table.add("cudaStreamGetCaptureInfo_v2", call -> describe(call, false));
    table.addRenamed(
        "cudaStreamUpdateCaptureDependencies",
        "_v2",
        call -> {
          CudaStream stream = state.named(call.next(), call);
          List<GraphNode> nodes = dependencies(call);
          if (call.nextInt() == SET_DEPENDENCIES) {
            stream.captured = List.of();
          }
          captureOf(stream).join(stream, nodes);
        });
    table.add(
        "cudaThreadExchangeStreamCaptureMode",
        call -> {
          long address = call.next();
          int mode = call.struct(address, Integer.BYTES).getInt();
          call.putInt(address, state.captureMode);
          state.captureMode = mode;
        });
  }

  private List<GraphNode> dependencies(HostCall call) {
    Map<GraphNode, Boolean> edges =
        GraphCalls.edges(call.next(), call.next(), call.next(), state, call);
    if (edges.containsValue(true)) {
      throw CallFailure.unsupported("with a programmatic edge");
    }
    return List.copyOf(edges.keySet());
  }

  private void begin(CudaStream stream, CudaGraph graph, List<GraphNode> after, int mode) {
    if (stream.kind == CudaStream.Kind.LEGACY) {
      throw CudaError.STREAM_CAPTURE_UNSUPPORTED.misuse(
          "the legacy default stream cannot be captured");
    } else if (stream.capture != null) {
      throw CudaError.ILLEGAL_STATE.misuse("its stream is being captured already");
    }
    Capture capture = new Capture(graph, ++begun, mode == RELAXED);
    capture.join(stream, after);
    state.captures.add(capture);
  }

  private void end(HostCall call) {
    CudaStream stream = state.named(call.next(), call);
    Capture capture = captureOf(stream);
    if (!capture.streams.get(0).equals(stream)) {
      throw CudaError.STREAM_CAPTURE_UNMATCHED.misuse("another stream began the capture");
    }
    capture.end();
    state.captures.remove(capture);
    call.offerLong(call.next(), state.handles.of(capture.graph));
  }

  private static Capture captureOf(CudaStream stream) {
    if (stream.capture == null) {
      throw CudaError.ILLEGAL_STATE.misuse("its stream is not being captured");
    }
    return stream.capture;
  }

  private static void tellStatus(CudaStream stream, HostCall call) {
    call.putInt(call.next(), stream.capture == null ? 0 : 1);
  }

  private void describe(HostCall call, boolean withEdgeData) {
    CudaStream stream = state.named(call.next(), call);
    tellStatus(stream, call);
    if (stream.capture != null) {
      ByteBuffer nodes = HostCall.blank(stream.captured.size() * Long.BYTES);
      stream.captured.forEach(node -> nodes.putLong(state.handles.of(node)));
      call.offerLong(call.next(), stream.capture.id);
      call.offerLong(call.next(), state.handles.of(stream.capture.graph));
      call.offerLong(call.next(), call.memory.keep(HostCall.bytes(nodes)));
      if (withEdgeData) {
        call.offerLong(call.next(), call.memory.keep(new byte[nodes.capacity()]));
      }
      call.offerLong(call.next(), stream.captured.size());
    }
  }
}
