package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.cli.internal.host.work.Work.Rows;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Adding nodes to a graph, and changing them there or in an executable graph. */
final class NodeCalls {
  private static final int KERNEL_BYTES = 56;
  private static final int MEMSET_BYTES = 40;

  /** Where the union of a {@code cudaGraphNodeParams} starts. */
  private static final int UNION = 16;

  private final RuntimeState state;

  NodeCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    addKind(table, "Kernel", "", call -> kernel(call.next(), call));
    addKind(table, "Memset", "", call -> memset(call.next(), call));
    addKind(table, "Memcpy", "", call -> copy3D(call.next(), call));
    addKind(table, "Memcpy", "1D", call -> copy(CopyRequest.plain(call, state), call));
    addKind(
        table, "Memcpy", "ToSymbol", call -> copy(CopyRequest.withSymbol(true, call, state), call));
    addKind(
        table,
        "Memcpy",
        "FromSymbol",
        call -> copy(CopyRequest.withSymbol(false, call, state), call));
    addKind(table, "ChildGraph", "", call -> child(call.next()));
    addKind(table, "Empty", "", call -> new NodeAction.Empty());
    addKind(table, "EventRecord", "", call -> new NodeAction.RecordEvent(state.event(call.next())));
    addKind(table, "EventWait", "", call -> new NodeAction.WaitForEvent(state.event(call.next())));
    table.addRenamed("cudaGraphAddNode", "_v2", call -> add(call, true, this::ofAnyKind));
    addSetters(table, "NodeSetParams", this::ofAnyKind);
    table.add("cudaGraphKernelNodeGetParams", this::describeKernel);
    table.add("cudaGraphKernelNodeSetAttribute", this::setAttribute);
    table.add(
        "cudaGraphDestroyNode",
        call -> {
          GraphNode node = state.node(call.next());
          node.graph.remove(node);
          state.handles.destroy(node);
        });
    table.add(
        "cudaGraphNodeGetType",
        call -> {
          int type = state.node(call.next()).action.type();
          call.putInt(call.next(), type);
        });
    table.add(
        "cudaGraphChildGraphNodeGetGraph",
        call -> {
          if (!(state.node(call.next()).action instanceof NodeAction.Child child)) {
            throw CudaError.INVALID_VALUE.returned();
          }
          call.putLong(call.next(), state.handles.of(child.graph()));
        });
    table.add(
        "cudaGraphNodeSetEnabled", call -> instantiated(call).isEnabled = call.nextInt() != 0);
    table.add(
        "cudaGraphNodeGetEnabled",
        call -> {
          boolean enabled = instantiated(call).isEnabled;
          call.putInt(call.next(), enabled ? 1 : 0);
        });
  }

  private void addKind(
      CallTable table, String kind, String form, Function<HostCall, NodeAction> reader) {
    table.add("cudaGraphAdd" + kind + "Node" + form, call -> add(call, false, reader));
    addSetters(
        table, kind + (kind.startsWith("Event") ? "NodeSetEvent" : "NodeSetParams") + form, reader);
  }

  private void addSetters(CallTable table, String name, Function<HostCall, NodeAction> reader) {
    table.add(
        "cudaGraph" + name, call -> change(state.node(call.next()), reader.apply(call), call));
    table.add("cudaGraphExec" + name, call -> change(instantiated(call), reader.apply(call), call));
  }

  private GraphNode instantiated(HostCall call) {
    return GraphCalls.executable(call, state).graph.copyOf(state.node(call.next()));
  }

  private void add(HostCall call, boolean hasEdgeData, Function<HostCall, NodeAction> reader) {
    long to = call.next();
    CudaGraph graph = state.graph(call.next());
    Map<GraphNode, Boolean> edges =
        GraphCalls.edges(call.next(), hasEdgeData ? call.next() : 0, call.next(), state, call);
    GraphNode node = graph.add(reader.apply(call));
    edges.forEach((from, isProgrammatic) -> GraphCalls.link(from, node, isProgrammatic));
    call.putLong(to, state.handles.of(node));
  }

  /** A node keeps its GPU, and a kernel its attributes. */
  private void change(GraphNode node, NodeAction action, HostCall call) {
    NodeAction changed = action;
    if (node.action instanceof NodeAction.Run old && action instanceof NodeAction.Run run) {
      List<Work> parts = run.parts();
      if (old.kernel().isPresent() && run.kernel().isPresent()) {
        parts =
            List.of(
                relaunch(
                    run.kernel().get(),
                    attributesOf(old.kernel().get(), run.kernel().get()),
                    old.gpu()));
      }
      changed = state.run(parts, old.gpu(), call);
    }
    ExecutableGraph.change(node, changed);
  }

  private static NodeAction.Run launchIn(GraphNode node) {
    if (!(node.action instanceof NodeAction.Run run) || run.kernel().isEmpty()) {
      throw CudaError.INVALID_VALUE.returned();
    }
    return run;
  }

  private void describeKernel(HostCall call) {
    NodeAction.Run run = launchIn(state.node(call.next()));
    Work.Kernel launch = run.kernel().orElseThrow();
    ByteBuffer pointers = HostCall.blank(Long.BYTES * launch.arguments().size());
    launch.arguments().forEach(argument -> pointers.putLong(call.memory.keep(argument)));
    ByteBuffer struct =
        HostCall.blank(KERNEL_BYTES)
            .putLong(state.registry.loaded(launch.kernel(), run.gpu()).function);
    Stream.of(launch.blocks(), launch.threads())
        .forEach(shape -> struct.putInt(shape.x()).putInt(shape.y()).putInt(shape.z()));
    call.put(
        call.next(),
        struct.putLong(launch.sharedBytes()).putLong(call.memory.keep(HostCall.bytes(pointers))));
  }

  private void setAttribute(HostCall call) {
    GraphNode node = state.node(call.next());
    NodeAction.Run run = launchIn(node);
    LaunchConfig config = attributesOf(run.kernel().get(), run.kernel().get());
    config.set(call.nextInt(), call.next(), call);
    if (config.dependent) {
      throw CudaError.INVALID_VALUE.misuse(
          "a graph has programmatic edges in place of this attribute");
    }
    node.action =
        new NodeAction.Run(
            List.of(relaunch(run.kernel().get(), config, run.gpu())),
            run.gpu(),
            run.call(),
            run.site());
  }

  private static LaunchConfig attributesOf(Work.Kernel old, Work.Kernel sized) {
    LaunchConfig config = new LaunchConfig(sized.blocks(), sized.threads(), sized.sharedBytes(), 0);
    config.cluster = old.cluster();
    config.cooperative = old.cooperative();
    return config;
  }

  private Work relaunch(Work.Kernel launch, LaunchConfig config, int gpu) {
    return config.launch(
        state.registry.loaded(launch.kernel(), gpu), launch.arguments(), state.machine);
  }

  private NodeAction ofAnyKind(HostCall call) {
    long address = call.next();
    ByteBuffer struct = call.struct(address, UNION + Long.BYTES);
    return switch (struct.getInt(0)) {
      case 0 -> kernel(address + UNION, call);
      case 1 -> copy3D(address + 2 * UNION, call);
      case 2 -> memset(address + UNION, call);
      case 4 -> child(struct.getLong(UNION));
      case 5 -> new NodeAction.Empty();
      case 6 -> new NodeAction.WaitForEvent(state.event(struct.getLong(UNION)));
      case 7 -> new NodeAction.RecordEvent(state.event(struct.getLong(UNION)));
      default -> throw CallFailure.unsupported("of a host, conditional, memory or semaphore node");
    };
  }

  /** From a {@code cudaKernelNodeParams}. */
  private NodeAction kernel(long address, HostCall call) {
    ByteBuffer struct = call.struct(address, KERNEL_BYTES);
    if (struct.getLong(48) != 0) {
      throw CallFailure.unsupported("with its arguments in `extra`");
    }
    LaunchConfig config =
        new LaunchConfig(HostCall.dim3(struct, 8), HostCall.dim3(struct, 20), struct.getInt(32), 0);
    LoadedKernel kernel = state.registry.kernel(struct.getLong(0), state.gpu, call);
    Work.Kernel launch = config.launch(kernel, struct.getLong(40), state.machine, call);
    state.pointers.pass(launch, state.gpu);
    return state.run(List.of(launch), state.gpu, call);
  }

  /** From a {@code cudaMemsetParams}. */
  private NodeAction memset(long address, HostCall call) {
    ByteBuffer struct = call.struct(address, MEMSET_BYTES);
    int size = struct.getInt(20);
    if (size != 1 && size != 2 && size != 4) {
      throw CudaError.INVALID_VALUE.misuse("its elements have %s bytes", size);
    }
    Rows rows =
        CopyRequest.rows(
            struct.getLong(0), struct.getLong(24) * size, struct.getLong(32), struct.getLong(8));
    return state.run(CopyCalls.fill(rows, struct.getInt(16), size, state), state.gpu, call);
  }

  private NodeAction copy3D(long address, HostCall call) {
    return copy(
        CopyRequest.inThreeDimensions(call.struct(address, CopyRequest.PARAMETERS_BYTES), state),
        call);
  }

  private NodeAction copy(CopyRequest request, HostCall call) {
    return state.run(request.frozen(), state.gpu, call);
  }

  private NodeAction child(long handle) {
    return new NodeAction.Child(state.graph(handle).copy());
  }
}
