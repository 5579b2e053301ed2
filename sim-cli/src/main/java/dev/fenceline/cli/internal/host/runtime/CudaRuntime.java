package dev.fenceline.cli.internal.host.runtime;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Gpus;
import java.util.function.Function;

/** Answers the CUDA calls of one run of the host. */
public final class CudaRuntime {
  private final Gpus gpus;
  private final CallTable table;
  private CudaError lastError = CudaError.SUCCESS;

  /**
   * @param version of the toolkit, as {@code CUDART_VERSION}
   */
  public CudaRuntime(Gpus gpus, ParsedModules modules, int version) {
    this.gpus = gpus;
    table = new CallTable(version);
    RuntimeState state = new RuntimeState(gpus, modules);
    state.registry.addTo(table);
    new DeviceCalls(state).addTo(table);
    new DriverCalls(state).addTo(table);
    new MemoryCalls(state).addTo(table);
    new PoolCalls(state).addTo(table);
    new CopyCalls(state).addTo(table);
    new StreamCalls(state).addTo(table);
    new EventCalls(state).addTo(table);
    new KernelCalls(state).addTo(table);
    new LaunchCalls(state).addTo(table);
    new CaptureCalls(state).addTo(table);
    new GraphCalls(state).addTo(table);
    new NodeCalls(state).addTo(table);
    table.add("cudaPeekAtLastError", call -> call.answer(lastError.code));
    table.add(
        "cudaGetLastError",
        call -> {
          call.answer(lastError.code);
          lastError = CudaError.SUCCESS;
        });
    table.add("cudaGetErrorName", call -> describe(call, CudaError::symbol));
    table.add("cudaGetErrorString", call -> describe(call, error -> error.text));
  }

  /**
   * Returns what the function does.
   *
   * @throws dev.fenceline.cli.internal.host.work.RunEnded if the call is a misuse, or is not
   *     supported
   */
  public long answer(HostCall call) {
    try {
      table.find(call.name()).orElseThrow(() -> CallFailure.unsupported("")).accept(call);
      return call.result();
    } catch (CallFailure failure) {
      return answer(call, failure);
    }
  }

  private long answer(HostCall call, CallFailure failure) {
    String why = requireNonNull(failure.getMessage());
    String name = call.name().equals("__cudaLaunchKernel") ? "the launch" : call.name();
    if (failure.effect == CallFailure.Effect.MISUSE) {
      String error =
          name.matches("cu[A-Z].*") ? failure.error.driverSymbol() : failure.error.symbol();
      throw gpus.misuse("%s fails with %s: %s".formatted(name, error, why), call.site());
    } else if (failure.effect == CallFailure.Effect.UNSUPPORTED) {
      throw gpus.refuse((name + " " + why).strip() + " is not supported", call.site());
    }
    if (failure.error != CudaError.NOT_READY && name.startsWith("cuda")) {
      lastError = failure.error;
    }
    return failure.error.code;
  }

  private static void describe(HostCall call, Function<CudaError, String> words) {
    call.answer(
        call.keep(CudaError.withCode(call.nextInt()).map(words).orElse("unrecognized error code")));
  }
}
