package dev.fenceline.cli.internal.host.runtime;

import static dev.fenceline.cli.internal.host.runtime.FakeHost.KERNEL;
import static dev.fenceline.cli.internal.host.runtime.FakeHost.dim;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Machine;
import io.airlift.compress.zstd.ZstdCompressor;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LaunchCallsTest {
  private final FakeHost host =
      new FakeHost(gpus -> gpus.machine = new Machine(1, 2, 3, Machine.BY_OCCUPANCY));

  @ParameterizedTest
  @CsvSource({
    "0, 1, 0, 0, 0, misuse: cudaLaunchKernelExC fails with cudaErrorInvalidConfiguration",
    "1, 257, 0, 0, 0, at most 256 threads",
    "1, 1, 49153, 0, 0, cudaFuncAttributeMaxDynamicSharedMemorySize",
    "3, 1, 0, 4, 0x100000002, cudaErrorInvalidClusterSize",
    "16, 1, 0, 4, 0x100000010, NonPortableClusterSizeAllowed",
    "1, 1, 0, 10, 1, refused: cudaLaunchKernelExC with cudaLaunchAttributeMemSyncDomain is not supported"
  })
  void aLaunchThatCudaWouldRefuseEndsTheRun(
      long blocks, long threads, long shared, long attribute, long value, String why) {
    assertThat(host.ending(() -> host.launch(0, blocks, threads, shared, attribute, value)))
        .contains(why);
    assertThat(host.gpus.tasks).isEmpty();
  }

  @Test
  void aCooperativeLaunchMayHaveWhatOccupancyReports() {
    host.ok("cudaFuncSetAttribute", KERNEL, 8, 100_000);
    long perSm = host.get("cudaOccupancyMaxActiveBlocksPerMultiprocessor", KERNEL, 256, 100_000);
    long blocks = perSm * host.get("cudaDeviceGetAttribute", 16, 0);
    assertThat(blocks).isEqualTo(6);
    assertThat(((Work.Kernel) host.work(host.launch(0, blocks, 256, 100_000, 2, 1))).cooperative())
        .isTrue();
    assertThat(host.ending(() -> host.launch(0, blocks + 1, 256, 100_000, 2, 1)))
        .contains("CooperativeLaunchTooLarge");
    host.ok("cudaSetDevice", 1);
    assertThat(host.ending(() -> host.launch(0, 1, 1, 100_000))).contains("may have 49152");
  }

  @Test
  void aKernelTakesTheHostsPointerToRegisteredMemory() {
    long own = host.words(0, 0);
    host.ok("cudaHostRegister", own, 16, 0);
    long arguments = host.words(host.words(own + 8), host.words(0));
    host.ok("cudaLaunchKernel", KERNEL, dim(1), 1, dim(1), 1, arguments, 0, 0);
    byte[] passed = ((Work.Kernel) host.work(host.last())).arguments().get(0);
    assertThat(HostCall.little(passed).getLong())
        .isEqualTo(host.get("cudaHostGetDevicePointer", own, 0) + 8)
        .isNotEqualTo(own + 8);
  }

  @Test
  void chevronsHandBackTheirConfiguration() {
    long[] out = LongStream.generate(() -> host.words(0, 0)).limit(4).toArray();
    host.ok("__cudaPushCallConfiguration", dim(5), 1, dim(6), 1, 7, 2);
    host.ok("__cudaPopCallConfiguration", out);
    assertThat(LongStream.of(out).map(host::word)).containsExactly(dim(5), dim(6), 7L, 2L);
  }

  @Test
  void aKernelTellsItsPtxVersion() {
    long attributes = host.words(new long[18]);
    host.ok("cudaFuncGetAttributes", attributes, KERNEL);
    assertThat(host.word(attributes + 32)).isEqualTo(80 | 90L << 32);
  }

  @Test
  void anErrorIsKeptUntilItIsFetched() {
    host.ok("cudaDeviceEnablePeerAccess", 1, 0);
    assertThat(host.call("cudaDeviceEnablePeerAccess", 1, 0)).isEqualTo(704);
    assertThat(host.call("cudaPeekAtLastError")).isEqualTo(704);
    assertThat(host.read(host.call("cudaGetErrorName", host.call("cudaGetLastError")), 34))
        .asString()
        .isEqualTo("cudaErrorPeerAccessAlreadyEnabled\0");
    host.ok("cudaGetLastError");
  }

  @Test
  void anyOtherCallIsRefusedByName() {
    assertThat(host.ending(() -> host.call("cudaLaunchHostFunc_ptsz")))
        .isEqualTo("refused: cudaLaunchHostFunc is not supported");
    assertThat(host.ending(() -> host.call("cuLaunchKernel"))).contains("cuLaunchKernel");
  }

  @Test
  void compressedPtxIsReadAndMachineCodeIsNot() {
    byte[] plain = FakeHost.PTX.getBytes(StandardCharsets.UTF_8);
    byte[] packed = new byte[1024];
    int length = new ZstdCompressor().compress(plain, 0, plain.length, packed, 0, packed.length);
    assertThat(new FakeHost(gpus -> {}, Arrays.copyOf(packed, length), 1, 0x8000).launch(0))
        .isZero();
    assertThatThrownBy(() -> new FakeHost(gpus -> {}, plain, 1, 0x8000).launch(0))
        .hasMessageContaining("--no-compress");
    assertThatThrownBy(() -> new FakeHost(gpus -> {}, plain, 2, 0).launch(0))
        .hasMessageContaining("code=compute_90a");
  }
}
