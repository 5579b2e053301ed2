package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TensorMapsTest {
  /** Loads a box by a map that is a parameter, and stores it by one in global memory. */
  private static final String KERNEL =
      """
      .version 8.6
      .target sm_90a
      .address_size 64
      .visible .entry k(.param .align 64 .b8 from[128], .param .u64 to) {
      .reg .b64 %from, %to; .reg .pred %p;
      .shared .align 128 .b8 tile[32]; .shared .align 8 .b8 full[8];
      mov.b64 %from, from; cvta.param.u64 %from, %from; ld.param.u64 %to, [to];
      mbarrier.init.shared.b64 [full], 1; mbarrier.arrive.expect_tx.shared.b64 _, [full], 32;
      cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%from, {0, 0}], [full];
      TRY: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra TRY;
      fence.proxy.tensormap::generic.acquire.sys [%to], 128;
      cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%to, {0}], [tile];
      cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;
      ret;
      }
      """;

  @TempDir Path folder;

  private Call check(String map) throws IOException {
    Files.writeString(folder.resolve("k.ptx"), KERNEL);
    Path scenario = folder.resolve("k.yaml");
    Files.writeString(
        scenario,
        """
        source: k.ptx
        gpus: 1
        buffers:
          in: {type: u32, count: 32, init: i}
          out: {type: u32, count: 8, final: [4, 5, 6, 7, 20, 21, 22, 23]}
          from: {type: tensorMap, init: {%s}}
          to: {type: tensorMap, init: {tensor: out, sizes: 8, box: 8}}
        launches:
          - {kernel: k, threads: 1, args: [from, to]}
        """
            .formatted(map));
    return Call.of("check", scenario.toString());
  }

  @Test
  void aMapIsPassedByValueOrByAddress() throws IOException {
    String map = "tensor: in + 16, sizes: [4, 4], box: [4, 3], steps: [1, 2]";
    assertThat(check(map + ", strides: [32]").exit()).isZero();
    assertThat(check(map).exit()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tensor: in, sizes: [8, 4]                              | needs `tensor`, `sizes` and `box`
          tensor: in + 4, sizes: [8, 4], box: [4, 2]             | start at a multiple of 16
          tensor: in, sizes: [6, 4], box: [4, 2]                 | strides must be multiples of 16
          tensor: in, sizes: [8, 0], box: [4, 2]                 | sizes must be 1 to 2^32
          tensor: in, sizes: [8, 4], box: [4]                    | for each dimension
          tensor: in, sizes: [8, 4], box: [4, 65538]             | 1 to 256 elements
          tensor: in, sizes: [8, 4], box: [2, 2]                 | multiple of 16 bytes long
          tensor: in, sizes: [8, 4], box: [4, 2], steps: [1, 9]  | must be 1 to 8
          tensor: in, sizes: [8, 4], box: [16, 2], swizzle: 32   | no longer than the swizzle
          tensor: in, sizes: [8, 4], box: [4, 2], swizzle: 48    | unknown swizzle
          tensor: in, sizes: [8, 4], box: [4, 2], fill: nan      | only floats
          """)
  void whatTheDriverWouldRefuseIsRefused(String map, String message) throws IOException {
    Call refused = check(map);
    assertThat(refused.exit()).isEqualTo(2);
    assertThat(refused.err()).contains("k.yaml:6").containsIgnoringWhitespaces(message);
  }
}
