package dev.fenceline.cli.internal.host.runtime;

import static dev.fenceline.cli.internal.host.runtime.FakeHost.BY_ADDRESS;
import static dev.fenceline.cli.internal.host.runtime.FakeHost.ON_DEVICE;
import static dev.fenceline.cli.internal.host.runtime.FakeHost.TO_DEVICE;
import static dev.fenceline.cli.internal.host.runtime.FakeHost.TO_HOST;
import static dev.fenceline.cli.internal.host.runtime.FakeHost.VARIABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.cli.internal.host.work.Work.Rows;
import java.util.List;
import org.junit.jupiter.api.Test;

class CopyCallsTest {
  private final FakeHost host = new FakeHost();
  private final RecordingGpus gpus = host.gpus;
  private final long device = host.get("cudaMalloc", 64);
  private final long pinned = host.get("cudaMallocHost", 64);
  private final long pageable = host.words(7, 8, 9, 10);

  @Test
  void aCopyFromPageableMemoryWaitsOnlyForWhatIsBeforeIt() {
    int kernel = host.launch(0);
    host.ok("cudaMemcpy", device, pageable, 8, TO_DEVICE);
    assertThat(gpus.awaited()).containsExactly(kernel);
    assertThat(((Work.Upload) host.work(1)).parts())
        .containsExactly(new byte[] {7, 0, 0, 0, 0, 0, 0, 0});
  }

  @Test
  void theHostFollowsOnlyBlockingWorkThatTouchesItsMemory() {
    host.ok("cudaMemcpy", device, device + 32, 8, ON_DEVICE);
    host.ok("cudaMemset", device, 0, 8);
    host.ok("cudaMemcpyAsync", pinned, device, 8, TO_HOST, 0);
    host.ok("cudaMemcpyAsync", pageable, device, 2, TO_HOST, 0);
    assertThat(host.word(pageable)).isEqualTo(0x201);
    assertThat(gpus.awaited()).isEmpty();
    host.ok("cudaMemset", pinned, 0x1FF, 8);
    assertThat(host.work(4)).isEqualTo(new Work.Fill(Rows.of(pinned, 8), 0xFF, 1));
    assertThat(gpus.awaited()).hasSize(5);
    host.ok("cudaMemcpy", device, pinned, 8, BY_ADDRESS);
    assertThat(gpus.awaited()).hasSize(6);
    host.ok("cudaMemcpy", pageable, device, 8, TO_HOST);
    assertThat(gpus.awaited()).hasSize(7);
  }

  @Test
  void onlyAnAsynchronousCopyToPageableMemoryNeedsAReading() {
    gpus.isStrict = true;
    host.ok("cudaMemcpy", pageable, device, 8, TO_HOST);
    assertThat(host.ending(() -> host.call("cudaMemcpyAsync", pageable, device, 8, TO_HOST, 0)))
        .contains("refused", "`filled-pageable`");
  }

  @Test
  void aPeerCopyLiesBetweenAllTheWorkOfItsGpus() {
    long early = host.stream(false);
    int first = host.launch(early);
    host.ok("cudaSetDevice", 1);
    int second = host.launch(host.stream(false));
    host.ok("cudaMemcpyPeer", host.get("cudaMalloc", 8), 1, device, 0, 8);
    host.ok("cudaSetDevice", 0);
    assertThat(gpus.before(2)).containsExactly(first, second);
    assertThat(gpus.before(host.launch(host.stream(false)))).contains(2);
    assertThat(gpus.awaited()).isEmpty();
  }

  @Test
  void aFreeFollowsItsOwnersWorkAndOrdersNothing() {
    long pooled = host.get("cudaMallocAsync", 8, host.stream(false));
    int kernel = host.launch(host.stream(false));
    host.ok("cudaFree", pooled);
    assertThat(gpus.before(host.last())).isEmpty();
    host.ok("cudaFree", device);
    assertThat(gpus.before(host.last())).contains(kernel);
    assertThat(gpus.blockedOn).contains(kernel);
    assertThat(gpus.before(host.launch(0))).isEmpty();
    assertThat(host.ending(() -> host.call("cudaFree", device))).endsWith("has been freed before");
    assertThat(host.ending(() -> host.call("cudaFree", pinned))).endsWith("is for cudaFreeHost");
  }

  @Test
  void pitchedCopiesKeepTheirRows() {
    host.ok("cudaMemcpy2D", pageable, 8, device + 1, 16, 2, 3, TO_HOST);
    assertThat(host.work(0)).isEqualTo(new Work.Download(new Rows(device + 1, 2, 3, 16)));
    assertThat(List.of(host.word(pageable), host.word(pageable + 8), host.word(pageable + 16)))
        .containsExactly(0x201L, 0x403L, 0x605L);
    host.ok(
        "cudaMemcpy3D",
        host.words(0, 0, 0, 0, pinned, 4, 4, 2, 0, 1, 1, 0, device, 8, 8, 4, 4, 2, 2, TO_DEVICE));
    assertThat(host.work(2))
        .isEqualTo(new Work.Copy(new Rows(device + 41, 4, 2, 8), new Rows(pinned + 8, 4, 2, 4)));
  }

  @Test
  void registeredMemoryIsPinnedUntilItIsUnregistered() {
    host.ok("cudaHostRegister", pageable, 32, 0);
    long mapped = host.get("cudaHostGetDevicePointer", pageable + 8, 0);
    host.ok("cudaMemcpyAsync", device, pageable + 8, 8, TO_DEVICE, 0);
    assertThat(host.work(0)).isEqualTo(new Work.Copy(Rows.of(device, 8), Rows.of(mapped, 8)));
    assertThat(host.call("cudaHostRegister", pageable - 8, 16, 0)).isEqualTo(712);
    host.ok("cudaHostUnregister", pageable);
    host.ok("cudaMemcpyAsync", device, pageable, 8, TO_DEVICE, 0);
    assertThat(host.work(2)).isInstanceOf(Work.Upload.class);
  }

  @Test
  void aCopyThatCudaWouldRefuseIsAMisuse() {
    assertThat(host.ending(() -> host.call("cudaMemcpy", device + 60, pageable, 8, TO_DEVICE)))
        .contains("misuse: cudaMemcpy fails with cudaErrorInvalidValue", "8 bytes from offset 60");
    assertThat(host.ending(() -> host.call("cudaMemcpy", pageable, device, 8, TO_DEVICE)))
        .contains("destination on the device");
    assertThat(host.ending(() -> host.call("cudaMemset", device, 0, -1))).startsWith("misuse");
    assertThat(
            host.ending(
                () -> host.call("cudaMemcpyToSymbol", VARIABLE, pageable, 8, 12, TO_DEVICE)))
        .contains("`table`, which has 16");
    assertThat(gpus.tasks).isEmpty();
  }
}
