package dev.fenceline.cli.internal.host.runtime;

import java.util.function.Function;

/** Making streams, and waiting for them. */
final class StreamCalls {
  private static final int NON_BLOCKING = 1;
  private static final int SYNCHRONISATION_POLICY = 3;

  private final RuntimeState state;

  StreamCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    table.add("cudaStreamCreate", call -> call.putLong(call.next(), create(0, 0)));
    table.add(
        "cudaStreamCreateWithFlags", call -> call.putLong(call.next(), create(call.nextInt(), 0)));
    table.add(
        "cudaStreamCreateWithPriority",
        call -> call.putLong(call.next(), create(call.nextInt(), call.nextInt())));
    table.add(
        "cudaStreamDestroy",
        call -> state.handles.destroy(call.next(), CudaStream.class, "stream"));
    table.add("cudaStreamSynchronize", call -> state.order.await(work(call), call));
    table.add("cudaStreamQuery", call -> state.order.requireEnded(work(call), call));
    addQuestion(table, "cudaStreamGetPriority", stream -> stream.priority);
    addQuestion(table, "cudaStreamGetDevice", stream -> stream.gpu);
    addQuestion(
        table,
        "cudaStreamGetFlags",
        stream -> stream.kind == CudaStream.Kind.NON_BLOCKING ? NON_BLOCKING : 0);
    table.add(
        "cudaStreamGetId",
        call -> {
          CudaStream stream = state.named(call.next(), call);
          call.putLong(call.next(), state.handles.of(stream));
        });
    table.add(
        "cudaStreamSetAttribute",
        call -> {
          state.named(call.next(), call);
          int attribute = call.nextInt();
          // For a stream, that one only says whether the host spins or sleeps.
          if (attribute != SYNCHRONISATION_POLICY) {
            LaunchConfig.requireHint(attribute);
          }
        });
    table.ignore("cudaStreamCopyAttributes");
  }

  private void addQuestion(CallTable table, String name, Function<CudaStream, Integer> answer) {
    table.add(
        name,
        call -> {
          CudaStream stream = state.named(call.next(), call);
          call.putInt(call.next(), answer.apply(stream));
        });
  }

  private long create(int flags, int priority) {
    if ((flags & ~NON_BLOCKING) != 0) {
      throw CudaError.INVALID_VALUE.misuse("its flags are %s", flags);
    }
    CudaStream.Kind kind = flags == 0 ? CudaStream.Kind.BLOCKING : CudaStream.Kind.NON_BLOCKING;
    return state.handles.of(
        new CudaStream(
            state.gpu, kind, Math.max(DeviceCalls.GREATEST_PRIORITY, Math.min(0, priority))));
  }

  private Frontier work(HostCall call) {
    CudaStream stream = state.stream(call.next(), call);
    if (stream.capture != null) {
      throw CudaError.STREAM_CAPTURE_UNSUPPORTED.misuse("its stream is being captured");
    }
    return state.order.workOf(stream);
  }
}
