package dev.fenceline.cli.internal.host.runtime;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Graphs as wholes: their edges, and instantiating, updating and launching them. */
final class GraphCalls {
  private static final int EDGE_BYTES = 8;

  /** A {@code cudaGraphEdgeData} of the programmatic type, from the port of that name. */
  private static final long PROGRAMMATIC = 0x01_00_01;

  private static final long UPLOAD_OR_PRIORITY = 2 | 8;

  private record Edge(GraphNode from, GraphNode to, boolean isProgrammatic) {}

  private final RuntimeState state;

  GraphCalls(RuntimeState state) {
    this.state = state;
  }

  void addTo(CallTable table) {
    Handles handles = state.handles;
    table.add("cudaGraphCreate", call -> call.putLong(call.next(), handles.of(new CudaGraph())));
    table.add(
        "cudaGraphClone",
        call -> call.putLong(call.next(), handles.of(state.graph(call.next()).copy())));
    table.add("cudaGraphDestroy", call -> handles.destroy(call.next(), CudaGraph.class, "graph"));
    table.add(
        "cudaGraphNodeFindInClone",
        call -> {
          long to = call.next();
          GraphNode original = state.node(call.next());
          call.putLong(to, handles.of(state.graph(call.next()).copyOf(original)));
        });
    table.add(
        "cudaGraphGetNodes",
        call -> list(call, List.of(numbers(state.graph(call.next()).nodes.stream()))));
    table.add(
        "cudaGraphGetRootNodes",
        call ->
            list(
                call,
                List.of(
                    numbers(
                        state.graph(call.next()).nodes.stream()
                            .filter(node -> node.edges.isEmpty())))));
    table.addRenamed(
        "cudaGraphGetEdges",
        "_v2",
        call -> listEdges(call, edgesOf(state.graph(call.next())), List.of(Edge::from, Edge::to)));
    table.addRenamed(
        "cudaGraphNodeGetDependencies", "_v2", call -> listNeighbours(call, Edge::to, Edge::from));
    table.addRenamed(
        "cudaGraphNodeGetDependentNodes",
        "_v2",
        call -> listNeighbours(call, Edge::from, Edge::to));
    table.addRenamed(
        "cudaGraphAddDependencies",
        "_v2",
        call -> given(call).forEach(edge -> link(edge.from, edge.to, edge.isProgrammatic)));
    table.addRenamed(
        "cudaGraphRemoveDependencies",
        "_v2",
        call -> given(call).forEach(edge -> edge.to.edges.remove(edge.from)));
    for (String name : List.of("cudaGraphInstantiate", "cudaGraphInstantiateWithFlags")) {
      table.add(
          name,
          call -> call.putLong(call.next(), instantiate(state.graph(call.next()), call.next())));
    }
    table.add(
        "cudaGraphInstantiateWithParams",
        call -> {
          long to = call.next();
          CudaGraph graph = state.graph(call.next());
          long parameters = call.next();
          call.putLong(to, instantiate(graph, call.struct(parameters, Long.BYTES).getLong()));
          call.put(parameters + 16, HostCall.blank(12));
        });
    table.add(
        "cudaGraphExecGetFlags",
        call -> {
          long flags = executable(call, state).flags;
          call.putLong(call.next(), flags);
        });
    table.add("cudaGraphExecUpdate", this::update);
    table.add(
        "cudaGraphExecDestroy",
        call -> handles.destroy(call.next(), ExecutableGraph.class, "executable graph"));
    table.add(
        "cudaGraphLaunch",
        call -> launch(executable(call, state), state.stream(call.next(), call)));
    table.ignore("cudaGraphUpload");
  }

  static ExecutableGraph executable(HostCall call, RuntimeState state) {
    return state.handles.get(call.next(), ExecutableGraph.class, "executable graph");
  }

  /** Reads an array of nodes, and one of {@code cudaGraphEdgeData} if there is one. */
  static Map<GraphNode, Boolean> edges(
      long nodes, long data, long count, RuntimeState state, HostCall call) {
    Map<GraphNode, Boolean> edges = new LinkedHashMap<>();
    List<Long> handles = call.longs(nodes, count);
    for (int at = 0; at < handles.size(); at++) {
      edges.put(state.node(handles.get(at)), isProgrammatic(data, at, call));
    }
    return edges;
  }

  static void link(GraphNode from, GraphNode to, boolean isProgrammatic) {
    if (!from.graph.equals(to.graph) || to.edges.containsKey(from)) {
      throw CudaError.INVALID_VALUE.misuse("an edge joins two graphs, or is there already");
    } else if (isProgrammatic && (from.action.kernel().isEmpty() || to.action.kernel().isEmpty())) {
      throw CudaError.INVALID_VALUE.misuse("a programmatic edge must join two kernels");
    }
    to.edges.put(from, isProgrammatic);
  }

  private static boolean isProgrammatic(long data, int at, HostCall call) {
    long edge = data == 0 ? 0 : call.struct(data + (long) at * EDGE_BYTES, EDGE_BYTES).getLong();
    if (edge != 0 && edge != PROGRAMMATIC) {
      throw CallFailure.unsupported(
          "with an edge that is neither plain nor from the programmatic port");
    }
    return edge != 0;
  }

  /** Reads {@code graph, from, to, data, count}. */
  private List<Edge> given(HostCall call) {
    state.graph(call.next());
    long from = call.next();
    long to = call.next();
    long data = call.next();
    long count = call.next();
    List<Long> sources = call.longs(from, count);
    List<Long> targets = call.longs(to, count);
    return IntStream.range(0, sources.size())
        .mapToObj(
            at ->
                new Edge(
                    state.node(sources.get(at)),
                    state.node(targets.get(at)),
                    isProgrammatic(data, at, call)))
        .toList();
  }

  private static List<Edge> edgesOf(CudaGraph graph) {
    return graph.nodes.stream()
        .flatMap(
            node ->
                node.edges.entrySet().stream()
                    .map(edge -> new Edge(edge.getKey(), node, edge.getValue())))
        .toList();
  }

  private void listNeighbours(
      HostCall call, Function<Edge, GraphNode> near, Function<Edge, GraphNode> far) {
    GraphNode node = state.node(call.next());
    listEdges(
        call,
        edgesOf(node.graph).stream().filter(edge -> near.apply(edge).equals(node)).toList(),
        List.of(far));
  }

  private void listEdges(HostCall call, List<Edge> edges, List<Function<Edge, GraphNode>> ends) {
    List<List<Long>> columns = new ArrayList<>();
    ends.forEach(end -> columns.add(numbers(edges.stream().map(end))));
    columns.add(edges.stream().map(edge -> edge.isProgrammatic ? PROGRAMMATIC : 0).toList());
    list(call, columns);
  }

  private List<Long> numbers(Stream<GraphNode> nodes) {
    return nodes.map(state.handles::of).toList();
  }

  /** Fills arrays as far as the count after them allows. With no first array, it only counts. */
  private static void list(HostCall call, List<List<Long>> columns) {
    List<Long> arrays = Stream.generate(call::next).limit(columns.size()).toList();
    long countAt = call.next();
    long count = columns.get(0).size();
    if (arrays.get(0) != 0) {
      long room = call.struct(countAt, Long.BYTES).getLong();
      for (int column = 0; column < arrays.size(); column++) {
        for (int at = 0; at < room && arrays.get(column) != 0; at++) {
          call.putLong(
              arrays.get(column) + (long) at * Long.BYTES,
              at < count ? columns.get(column).get(at) : 0);
        }
      }
      count = Math.min(count, room);
    }
    call.putLong(countAt, count);
  }

  private long instantiate(CudaGraph graph, long flags) {
    if ((flags & ~UPLOAD_OR_PRIORITY) != 0) {
      throw CallFailure.unsupported("for launch from the device, or to free on launch,");
    }
    return state.handles.of(new ExecutableGraph(graph, flags, state.gpus));
  }

  private void update(HostCall call) {
    int result = executable(call, state).update(state.graph(call.next()));
    call.put(call.next(), HostCall.blank(24).putInt(result));
    if (result != ExecutableGraph.UPDATED) {
      throw CudaError.GRAPH_EXEC_UPDATE_FAILURE.returned();
    }
  }

  private void launch(ExecutableGraph graph, CudaStream stream) {
    if (stream.capture != null) {
      throw CallFailure.unsupported("into a capture");
    }
    state.order.advance(stream, graph.launch(state.order.next(stream)));
  }
}
