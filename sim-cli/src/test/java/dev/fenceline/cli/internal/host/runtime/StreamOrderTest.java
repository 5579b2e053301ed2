package dev.fenceline.cli.internal.host.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.internal.host.work.Task.Ticket;
import org.junit.jupiter.api.Test;

class StreamOrderTest {
  private final FakeHost host = new FakeHost();
  private final RecordingGpus gpus = host.gpus;

  @Test
  void theLegacyStreamJoinsOnlyTheBlockingStreamsOfItsGpu() {
    long blocking = host.stream(true);
    long free = host.stream(false);
    int first = host.launch(blocking);
    int perThread = host.launch(2);
    int apart = host.launch(free);
    int legacy = host.launch(0);
    assertThat(gpus.before(perThread)).isEmpty();
    assertThat(gpus.before(legacy)).containsExactly(first, perThread);
    assertThat(gpus.before(host.launch(host.stream(true))))
        .containsExactly(first, perThread, legacy);
    assertThat(gpus.before(host.launch(free))).containsExactly(apart);
    host.ok("cudaSetDevice", 1);
    assertThat(gpus.before(host.launch(0))).isEmpty();
  }

  @Test
  void streamZeroIsTheThreadsOwnUnderItsSuffix() {
    long buffer = host.get("cudaMalloc", 8);
    host.launch(host.stream(true));
    host.ok("cudaMemset_ptds", buffer, 0, 8);
    int memset = host.last();
    assertThat(gpus.before(memset)).isEmpty();
    host.ok("cudaStreamSynchronize_ptsz", 0);
    assertThat(gpus.awaited()).containsExactly(memset);
  }

  @Test
  void aWaitBindsToTheLatestRecordAtItsCall() {
    long one = host.stream(false);
    long other = host.stream(false);
    host.ok("cudaStreamWaitEvent", other, host.get("cudaEventCreate"), 0);
    int first = host.launch(one);
    long event = host.event(one);
    host.ok("cudaStreamWaitEvent", other, event, 0);
    host.launch(one);
    host.ok("cudaEventRecord", event, one);
    assertThat(gpus.before(host.launch(other))).containsExactly(first);
  }

  @Test
  void aRecordInTheLegacyStreamSeparatesBlockingStreams() {
    int first = host.launch(host.stream(true));
    host.event(0);
    assertThat(gpus.before(host.launch(host.stream(true)))).containsExactly(first);
  }

  @Test
  void aDeviceSynchronisationCoversItsOwnGpuAndDestroyedStreams() {
    host.launch(0);
    host.ok("cudaSetDevice", 1);
    long stream = host.stream(false);
    int own = host.launch(stream);
    host.ok("cudaStreamDestroy", stream);
    host.ok("cudaDeviceSynchronize");
    assertThat(gpus.awaited()).containsExactly(own);
    assertThat(host.ending(() -> host.launch(stream))).contains("cudaErrorInvalidResourceHandle");
  }

  @Test
  void aQueryThatIsNotReadyOrdersNothingAndIsNoLastError() {
    int task = host.launch(0);
    long event = host.event(0);
    gpus.isReady = false;
    assertThat(host.call("cudaEventQuery", event)).isEqualTo(600);
    assertThat(host.call("cudaEventElapsedTime", host.words(0), event, event)).isEqualTo(600);
    host.ok("cudaGetLastError");
    assertThat(gpus.awaited()).isEmpty();
    host.ok("cudaDeviceSynchronize");
    assertThat(gpus.awaited()).containsExactly(task);
  }

  @Test
  void aDependentLaunchOverlapsOnlyTheKernelBeforeIt() {
    long stream = host.stream(false);
    long other = host.stream(false);
    int early = host.launch(stream);
    int first = host.launch(stream);
    int beside = host.launch(other);
    host.ok("cudaStreamWaitEvent", stream, host.event(other), 0);
    int second = host.launchDependent(stream);
    int third = host.launchDependent(stream);
    assertThat(gpus.tasks.get(second).dependsOn()).isEqualTo(new Ticket(first));
    assertThat(gpus.tasks.get(third).dependsOn()).isEqualTo(new Ticket(second));
    assertThat(gpus.before(third)).containsExactly(early, beside);
    assertThat(gpus.before(host.launch(stream)))
        .containsExactly(early, first, beside, second, third);
  }

  @Test
  void aDependentLaunchFollowsAMemsetInFull() {
    host.launch(0);
    host.ok("cudaMemsetAsync", host.get("cudaMalloc", 8), 0, 8, 0);
    int dependent = host.launchDependent(0);
    assertThat(gpus.tasks.get(dependent).dependsOn()).isNull();
    assertThat(gpus.before(dependent)).containsExactly(0, 1);
  }

  @Test
  void predecessorsStayFewOverManyLaunches() {
    long one = host.stream(true);
    long other = host.stream(true);
    for (int round = 0; round < 30; round++) {
      host.launch(one);
      host.ok("cudaStreamWaitEvent", other, host.event(one), 0);
      host.launch(other);
    }
    assertThat(gpus.before(host.launch(0))).hasSize(60);
    assertThat(gpus.tasks).allMatch(task -> task.after().size() <= 2);
  }
}
