package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A multicast address and the pointer to one GPU's copy are virtual aliases. */
class MulticastTest {
  private static final String POLL =
      """
      POLL: ld.acquire.sys.u32 %r1, [%own + 4]; setp.eq.u32 %p1, %r1, 0; @%p1 bra POLL;
      """;
  private static final String BROADCAST =
      """
      @%first multimem.st.weak.global.b32 [%all], 7;
      @%first multimem.red.release.sys.global.add.u32 [%all + 4], 1;
      """
          + POLL;
  private static final String USE = "ld.u32 %r2, [%own]; setp.ne.u32 %p2, %r2, 7; @%p2 trap;";

  @TempDir Path folder;

  @Test
  void aPollNeedsNoAliasFenceButItsDataDoes() throws IOException {
    String fenced = BROADCAST + "fence.proxy.alias;" + USE;
    expect(0, "multimem-polls", "check", fenced);
    expect(0, "PASS", "simulate", fenced, "--runs", "5");
    expect(1, "race", "check", fenced, "--strict");

    expect(1, "Add `fence.proxy.alias;` after this line.", "check", BROADCAST + USE);
    expect(1, "--assume plain-multicast", "check", BROADCAST + USE);
    expect(1, "race", "simulate", BROADCAST + USE, "--runs", "5");
    expect(0, "PASS", "check", BROADCAST + USE, "--assume", "plain-multicast");
  }

  @Test
  void aThreadNeedsTheFenceForItsOwnStore() throws IOException {
    String store = "@!%first ret; multimem.st.weak.global.b32 [%all], 7;";
    expect(1, "No alias fence", "check", store + USE);
    expect(0, "PASS", "check", store + "fence.proxy.alias;" + USE);
  }

  @Test
  void aPlainStoreToAMulticastAddressIsAMisuse() throws IOException {
    String plain = "@%first st.relaxed.sys.u32 [%all + 4], 1;" + POLL;
    expect(1, "only `multimem` instructions may access word@multicast", "check", plain);
    expect(1, "--assume plain-multicast", "check", plain);
    expect(0, "PASS", "check", plain, "--assume", "plain-multicast");
    expect(1, "Misuse", "check", "ld.relaxed.sys.u32 %r1, [%all];", "--assume", "plain-multicast");
  }

  private void expect(int exit, String text, String command, String body, String... options)
      throws IOException {
    Files.writeString(
        folder.resolve("k.ptx"),
        """
        .version 8.6
        .target sm_90
        .address_size 64
        .visible .entry k(.param .u32 rank, .param .u64 own, .param .u64 all) {
        .reg .b64 %own, %all; .reg .b32 %r<4>; .reg .pred %first, %p<4>;
        ld.param.u64 %own, [own]; ld.param.u64 %all, [all];
        ld.param.u32 %r0, [rank]; setp.eq.u32 %first, %r0, 0;
        BODY
        ret;
        }
        """
            .replace("BODY", body));
    Path scenario =
        Files.writeString(
            folder.resolve("s.yaml"),
            """
            source: k.ptx
            gpus: 2
            buffers: {word: {type: u32, count: 2}}
            launches: [{kernel: k, threads: 1, args: [rank, word, word@multicast]}]
            """);
    Call call = Call.of(Stream.concat(Stream.of(command, scenario), Stream.of(options)).toArray());
    assertThat(call.out()).as(call.err()).containsIgnoringWhitespaces(text);
    assertThat(call.exit()).as(call.out()).isEqualTo(exit);
  }
}
