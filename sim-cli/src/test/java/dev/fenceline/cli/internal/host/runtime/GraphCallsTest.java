package dev.fenceline.cli.internal.host.runtime;

import static dev.fenceline.cli.internal.host.runtime.FakeHost.KERNEL;
import static dev.fenceline.cli.internal.host.runtime.FakeHost.dim;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.internal.host.work.Task.Ticket;
import dev.fenceline.cli.internal.host.work.Work;
import java.util.List;
import org.junit.jupiter.api.Test;

class GraphCallsTest {
  private final FakeHost host = new FakeHost();
  private final RecordingGpus gpus = host.gpus;
  private final long stream = host.stream(true);

  private long capture(Runnable calls) {
    long graph = host.words(0);
    host.ok("cudaStreamBeginCapture", stream, 0);
    calls.run();
    host.ok("cudaStreamEndCapture", stream, graph);
    return host.word(graph);
  }

  private long parameters(long n) {
    return host.words(KERNEL, dim(1), dim(1), dim(1), 0, host.arguments(n), 0);
  }

  private long node(long graph, long n, long... after) {
    return host.get(
        "cudaGraphAddKernelNode", graph, host.words(after), after.length, parameters(n));
  }

  private List<Integer> arguments() {
    return gpus.tasks.stream()
        .map(task -> (int) ((Work.Kernel) task.work()).arguments().get(1)[0])
        .toList();
  }

  @Test
  void aCaptureRunsNothingAndKeepsOnlyItsEdges() {
    long side = host.stream(false);
    long graph =
        capture(
            () -> {
              host.launch(stream);
              host.ok("cudaStreamWaitEvent", side, host.event(stream), 0);
              host.launch(stream);
              host.launch(side);
              host.ok("cudaStreamWaitEvent", stream, host.event(side), 0);
            });
    assertThat(gpus.tasks).isEmpty();
    long executable = host.get("cudaGraphInstantiate", graph, 0);
    host.ok("cudaGraphLaunch", executable, stream);
    host.ok("cudaGraphLaunch", executable, side);
    assertThat(gpus.before(2)).containsExactly(0);
    assertThat(gpus.before(3)).containsExactly(0, 1, 2);
    assertThat(gpus.before(host.launch(stream))).containsExactly(0, 1, 2);
  }

  @Test
  void aCapturedDependentLaunchStaysOne() {
    long graph =
        capture(
            () -> {
              host.launch(stream);
              host.launchDependent(stream);
              host.launch(stream);
            });
    host.ok("cudaGraphLaunch", host.get("cudaGraphInstantiate", graph, 0), stream);
    assertThat(gpus.tasks.get(1).dependsOn()).isEqualTo(new Ticket(0));
    assertThat(gpus.before(1)).isEmpty();
    assertThat(gpus.before(2)).containsExactly(0, 1);
  }

  @Test
  void argumentsAreFrozenUntilTheExecutableIsUpdated() {
    long graph = host.get("cudaGraphCreate", 0);
    long node = node(graph, 1);
    long executable = host.get("cudaGraphInstantiate", graph, 0);
    host.ok("cudaGraphKernelNodeSetParams", node, parameters(2));
    host.ok("cudaGraphLaunch", executable, stream);
    host.ok("cudaGraphExecUpdate", executable, graph, host.words(0, 0, 0));
    host.ok("cudaGraphLaunch", executable, stream);
    host.ok("cudaGraphExecKernelNodeSetParams", executable, node, parameters(3));
    host.ok("cudaGraphLaunch", executable, stream);
    node(graph, 4);
    assertThat(host.call("cudaGraphExecUpdate", executable, graph, host.words(0, 0, 0)))
        .isEqualTo(910);
    assertThat(arguments()).containsExactly(1, 2, 3);
  }

  @Test
  void aChildGraphAndADisabledNodeKeepTheOrderAroundThem() {
    long child = host.get("cudaGraphCreate", 0);
    node(child, 2);
    node(child, 3);
    long graph = host.get("cudaGraphCreate", 0);
    long last = node(graph, 4);
    long skipped = node(graph, 9, node(graph, 1));
    long inner = host.get("cudaGraphAddChildGraphNode", graph, host.words(skipped), 1, child);
    host.ok("cudaGraphAddDependencies", graph, host.words(inner), host.words(last), 0, 1);
    long executable = host.get("cudaGraphInstantiate", graph, 0);
    host.ok("cudaGraphNodeSetEnabled", executable, skipped, 0);
    host.ok("cudaGraphLaunch", executable, 0);
    assertThat(arguments()).containsExactly(1, 2, 3, 4);
    assertThat(gpus.before(2)).containsExactly(0);
    assertThat(gpus.before(3)).containsExactly(0, 1, 2);
  }

  @Test
  void aCaptureThatCudaWouldDropIsAMisuse() {
    long side = host.stream(false);
    host.ok("cudaStreamBeginCapture", stream, 0);
    assertThat(host.ending(() -> host.launch(0))).contains("cudaErrorStreamCaptureImplicit");
    assertThat(host.ending(() -> host.get("cudaMalloc", 8)))
        .contains("cudaErrorStreamCaptureUnsupported");
    assertThat(host.ending(() -> host.call("cudaStreamSynchronize", stream)))
        .contains("Unsupported");
    host.ok("cudaStreamWaitEvent", side, host.event(stream), 0);
    host.launch(side);
    assertThat(host.ending(() -> host.call("cudaStreamEndCapture", stream, host.words(0))))
        .contains("Unjoined");
  }
}
