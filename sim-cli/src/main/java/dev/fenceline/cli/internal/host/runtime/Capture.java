package dev.fenceline.cli.internal.host.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Streams whose work goes into a graph, and does not run. */
final class Capture {
  final CudaGraph graph;
  final long id;

  /** Whether the host may meanwhile make calls that could synchronise, such as an allocation. */
  final boolean isRelaxed;

  /** The one that began it comes first. */
  final List<CudaStream> streams = new ArrayList<>();

  Capture(CudaGraph graph, long id, boolean isRelaxed) {
    this.graph = graph;
    this.id = id;
    this.isRelaxed = isRelaxed;
  }

  void join(CudaStream stream, List<GraphNode> after) {
    if (stream.capture == null) {
      stream.capture = this;
      stream.captured = List.of();
      streams.add(stream);
    } else if (!equals(stream.capture)) {
      throw CudaError.STREAM_CAPTURE_MERGE.misuse("the stream belongs to another capture");
    }
    stream.captured = Stream.concat(stream.captured.stream(), after.stream()).distinct().toList();
  }

  void add(CudaStream stream, NodeAction action, boolean dependent) {
    GraphNode node = graph.add(action);
    for (GraphNode earlier : stream.captured) {
      node.edges.put(earlier, dependent && earlier.action.kernel().isPresent());
    }
    stream.captured = List.of(node);
  }

  void end() {
    Set<GraphNode> joined = GraphNode.withAncestors(streams.get(0).captured);
    for (CudaStream stream : streams) {
      if (!joined.containsAll(stream.captured)) {
        throw CudaError.STREAM_CAPTURE_UNJOINED.misuse(
            "the stream that began the capture has not waited for another one's work");
      }
      stream.capture = null;
    }
  }
}
