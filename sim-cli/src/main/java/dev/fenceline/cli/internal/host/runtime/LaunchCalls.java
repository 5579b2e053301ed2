package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.launch.Extent;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The ways to launch a kernel. */
final class LaunchCalls {
  /** What stood between the chevrons. Only that call is made from the user's line. */
  private record Pushed(LaunchConfig config, Site site) {}

  private final RuntimeState state;
  private final Deque<Pushed> pushed = new ArrayDeque<>();
  private @Nullable Site popped;

  LaunchCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    table.add(
        "__cudaPushCallConfiguration",
        call ->
            pushed.push(
                new Pushed(
                    new LaunchConfig(call.nextDim3(), call.nextDim3(), call.next(), call.next()),
                    call.site())));
    table.add("__cudaPopCallConfiguration", this::pop);
    table.add("__cudaLaunchKernel", call -> launch(call, false));
    table.add("cudaLaunchKernel", call -> launch(call, false));
    table.add("cudaLaunchCooperativeKernel", call -> launch(call, true));
    table.add(
        "cudaLaunchKernelExC",
        call -> launch(LaunchConfig.read(call.next(), call), call.next(), call.next(), call));
  }

  private void pop(HostCall call) {
    if (pushed.isEmpty()) {
      throw CudaError.MISSING_CONFIGURATION.misuse("a kernel is called without <<<...>>>");
    }
    Pushed top = pushed.pop();
    popped = top.site;
    for (Extent shape : List.of(top.config.blocks, top.config.threads)) {
      call.put(
          call.next(),
          HostCall.blank(3 * Integer.BYTES).putInt(shape.x()).putInt(shape.y()).putInt(shape.z()));
    }
    call.putLong(call.next(), top.config.sharedBytes);
    call.putLong(call.next(), top.config.stream);
  }

  private void launch(HostCall call, boolean cooperative) {
    if (popped != null) {
      call.moveTo(popped);
      popped = null;
    }
    long function = call.next();
    Extent blocks = call.nextDim3();
    Extent threads = call.nextDim3();
    long arguments = call.next();
    LaunchConfig config = new LaunchConfig(blocks, threads, call.next(), call.next());
    config.cooperative = cooperative;
    launch(config, function, arguments, call);
  }

  private void launch(LaunchConfig config, long function, long arguments, HostCall call) {
    CudaStream stream = state.stream(config.stream, call);
    if (stream.gpu != state.gpu) {
      throw CudaError.INVALID_RESOURCE_HANDLE.misuse(
          "its stream is of GPU %s, and the current one is GPU %s", stream.gpu, state.gpu);
    }
    Work.Kernel kernel =
        config.launch(
            state.registry.kernel(function, state.gpu, call), arguments, state.machine, call);
    state.pointers.pass(kernel, state.gpu);
    String name = call.name().replaceFirst("^__|(?<=Ex)C$", "");
    state.enqueue(
        stream,
        new NodeAction.Run(List.of(kernel), state.gpu, name, call.site()),
        config.dependent);
  }
}
