package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.internal.program.Assumption;

/** Events. A wait binds to the latest record at the time of its call. */
final class EventCalls {
  private static final int DISABLE_TIMING = 2;
  private static final int INTERPROCESS = 4;

  /** Asks a capture for a node, which reaches outside the graph. */
  private static final int EXTERNAL = 1;

  /** Any fixed time lets a run repeat. */
  private static final float ELAPSED_MILLIS = 1;

  private final RuntimeState state;

  EventCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    table.add("cudaEventCreate", call -> call.putLong(call.next(), create(0)));
    table.add(
        "cudaEventCreateWithFlags", call -> call.putLong(call.next(), create(call.nextInt())));
    table.add(
        "cudaEventDestroy", call -> state.handles.destroy(call.next(), CudaEvent.class, "event"));
    table.add(
        "cudaEventRecord",
        call -> record(state.event(call.next()), state.stream(call.next(), call), 0));
    table.add(
        "cudaEventRecordWithFlags",
        call -> record(state.event(call.next()), state.stream(call.next(), call), call.nextInt()));
    table.add(
        "cudaStreamWaitEvent",
        call -> waitFor(state.stream(call.next(), call), state.event(call.next()), call.nextInt()));
    table.add("cudaEventSynchronize", call -> state.order.await(uncaptured(call).follows, call));
    table.add("cudaEventQuery", call -> state.order.requireEnded(uncaptured(call).follows, call));
    table.add("cudaEventElapsedTime", this::elapsed);
    table.add("cudaEventElapsedTime_v2", this::elapsed);
  }

  private long create(int flags) {
    if ((flags & INTERPROCESS) != 0) {
      throw CallFailure.unsupported("with cudaEventInterprocess");
    }
    return state.handles.of(new CudaEvent(state.gpu, (flags & DISABLE_TIMING) == 0));
  }

  private void record(CudaEvent event, CudaStream stream, int flags) {
    if (event.gpu != stream.gpu) {
      throw CudaError.INVALID_RESOURCE_HANDLE.misuse(
          "its event is of GPU %s, and its stream of GPU %s", event.gpu, stream.gpu);
    } else if (stream.capture == null) {
      state.order.hold(stream, Frontier.NONE);
      event.record(stream.tail);
    } else if (flags == EXTERNAL) {
      stream.capture.add(stream, new NodeAction.RecordEvent(event), false);
    } else {
      event.capture = stream.capture;
      event.captured = stream.captured;
    }
  }

  private void waitFor(CudaStream stream, CudaEvent event, int flags) {
    if (stream.capture != null && flags == EXTERNAL) {
      stream.capture.add(stream, new NodeAction.WaitForEvent(event), false);
    } else if (event.capture != null) {
      if (!state.captures.contains(event.capture)) {
        throw CudaError.INVALID_VALUE.misuse(
            "its event was last recorded in a capture that has ended");
      } else if (stream.kind == CudaStream.Kind.LEGACY) {
        throw CudaError.STREAM_CAPTURE_IMPLICIT.misuse(
            "the legacy default stream cannot join a capture");
      }
      event.capture.join(stream, event.captured);
    } else if (stream.capture == null) {
      state.order.hold(stream, event.follows);
    } else if (event.isRecorded) {
      throw CudaError.STREAM_CAPTURE_ISOLATION.misuse(
          "its stream is being captured, and its event was recorded outside the capture");
    }
  }

  private CudaEvent uncaptured(HostCall call) {
    CudaEvent event = state.event(call.next());
    if (event.capture != null) {
      throw CudaError.CAPTURED_EVENT.misuse("its event was last recorded in a capture");
    }
    return event;
  }

  private void elapsed(HostCall call) {
    long to = call.next();
    CudaEvent start = uncaptured(call);
    CudaEvent end = uncaptured(call);
    if (!start.isRecorded
        || !end.isRecorded
        || !start.isTimed
        || !end.isTimed
        || start.gpu != end.gpu) {
      throw CudaError.INVALID_RESOURCE_HANDLE.returned();
    }
    state.order.requireEnded(start.follows.and(end.follows), call);
    state.relyOn(Assumption.UNUSED_TIMES, "");
    call.putInt(to, Float.floatToIntBits(ELAPSED_MILLIS));
  }
}
