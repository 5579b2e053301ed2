package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import dev.fenceline.internal.program.Assumption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pass lists the readings that it needs, and a failure the assumption that clears it. */
class GroundsTest {
  private static final String OWN = ".loc 1 1 1\n";
  private static final String TOOLKIT = ".loc 2 1 1\n";
  private static final String DYNAMIC = ".extern .shared .align 16 .b8 pool[];";

  @TempDir Path folder;

  /** Two blocks of one thread, with the buffer in %out and the block's index in %block. */
  private String check(String variables, String body, String... options) throws IOException {
    Files.writeString(
        folder.resolve("k.ptx"),
        """
        .version 8.6
        .target sm_90
        .address_size 64
        %s
        .visible .entry k(.param .u64 out) {
        .reg .b64 %%out, %%d<8>;
        .reg .b32 %%block, %%r<16>;
        .reg .b16 %%h;
        .reg .pred %%p<4>;
        ld.param.u64 %%out, [out];
        mov.u32 %%block, %%ctaid.x;
        %s
        ret;
        }
        .file 1 "/src/k.cu"
        .file 2 "/usr/local/cuda/include/header.h"
        .file 3 "/usr/local/cuda/include/cuda_ptx_derived.h"
        """
            .formatted(variables, body));
    Path scenario =
        Files.writeString(
            folder.resolve("s.yaml"),
            """
            source: k.ptx
            gpus: 1
            buffers: {out: {type: u32, count: 4}}
            launches: [{kernel: k, args: [out], blocks: 2, threads: 1, sharedBytes: 2048}]
            """);
    Call call = Call.of(Stream.concat(Stream.of("check", scenario), Stream.of(options)).toArray());
    return (call.out() + call.err()).replaceAll("\\s+", " ");
  }

  @Test
  void theManualHasARowForEach() throws IOException {
    List<String> names =
        Files.readAllLines(Call.ROOT.resolve("docs/grounds.md")).stream()
            .filter(line -> line.startsWith("| `"))
            .flatMap(row -> Stream.of(row.split("\\|", -1)[1].split(",")))
            .map(name -> name.strip().replace("`", ""))
            .toList();
    assertThat(names)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Assumption.values()).map(Assumption::toString).toList());
  }

  private void needs(String reading, String variables, String body) throws IOException {
    assertThat(check(variables, body)).startsWith("PASS").contains("Assuming: " + reading);
    assertThat(check(variables, body, "--strict"))
        .startsWith("FAIL")
        .contains("Passes with --assume");
    assertThat(check(variables, body, "--strict", "--assume", reading)).startsWith("PASS");
  }

  @Test
  void aStatusWordTearsOnlyOutsideTheToolkit() throws IOException {
    String body =
        """
        setp.eq.u32 %p0, %block, 0;
        @%p0 st.relaxed.gpu.v2.u32 [%out], {1, 7};
        SPIN: ld.relaxed.gpu.v2.u32 {%r0, %r1}, [%out];
        setp.eq.u32 %p1, %r0, 0; @%p1 bra SPIN;
        setp.ne.u32 %p1, %r1, 7; @%p1 trap;
        """;
    needs("toolkit-atomics", "", TOOLKIT + body);
    assertThat(check("", OWN + body)).startsWith("FAIL");
  }

  @Test
  void aNarrowAtomicTouchesOnlyItsOwnBytes() throws IOException {
    String update =
        """
        setp.eq.u32 %p0, %block, 0; @%p0 bra OTHER;
        add.u64 %d0, %out, 1;
        and.b64 %d1, %d0, -4; cvt.u32.u64 %r0, %d0; shl.b32 %r1, %r0, 3; and.b32 %r2, %r1, 24;
        mov.u32 %r3, 255; shl.b32 %r4, %r3, %r2; not.b32 %r5, %r4;
        mov.u32 %r6, 9; shl.b32 %r7, %r6, %r2;
        ld.relaxed.gpu.b32 %r8, [%d1];
        AGAIN: and.b32 %r9, %r8, %r5; or.b32 %r10, %r9, %r7;
        atom.cas.relaxed.gpu.b32 %r11, [%d1], %r8, %r10;
        setp.ne.u32 %p1, %r11, %r8; mov.u32 %r8, %r11; @%p1 bra AGAIN;
        ld.u8 %r12, [%out+1]; setp.ne.u32 %p1, %r12, 9; @%p1 trap;
        ret;
        OTHER:
        """;
    String beside = TOOLKIT + update + "st.u8 [%out+2], 1;";
    needs("toolkit-atomics", "", beside);
    assertThat(check("", TOOLKIT + update + "st.u8 [%out+1], 9;")).contains("Data race");
    assertThat(check("", beside.replace(TOOLKIT, OWN))).contains("Data race");

    // A debug build copies the rounded address.
    String copied =
        beside
            .replace(TOOLKIT, ".loc 3 1 1\n")
            .replace("[%d1]", "[%d2]")
            .replace("ld.relaxed", "mov.b64 %d2, %d1; ld.relaxed");
    assertThat(check("", copied)).startsWith("PASS");

    // The address is rounded at the user's line: by the user, or hoisted there.
    String rounded = beside.replace(TOOLKIT, OWN);
    assertThat(check("", rounded.replace("ld.relaxed", TOOLKIT + "ld.relaxed")))
        .contains("Data race");
    assertThat(check("", rounded.replace("ld.relaxed", ".loc 3 1 1\nld.relaxed")))
        .startsWith("PASS");
  }

  @Test
  void dynamicSharedMemoryIsAlignedOnlyIfThereIsNoOther() throws IOException {
    String body = "mov.u32 %r0, pool; and.b32 %r1, %r0, 1023; setp.ne.u32 %p0, %r1, 0; @%p0 trap;";
    needs("aligned-dynamic-shared", DYNAMIC, body);
    String both = DYNAMIC + " .shared .u32 word;";
    assertThat(check(both, "st.shared.u32 [word], 1;" + body)).startsWith("FAIL");
    assertThat(check(both, "st.shared.u32 [word], 1; st.shared.u32 [pool-4], 1;" + body))
        .contains("before the start");
  }

  @Test
  void aReadingThatIsNotNeededIsNotListed() throws IOException {
    String aligning =
        "mov.u32 %r0, pool; add.u32 %r1, %r0, 1023; and.b32 %r2, %r1, -1024; st.shared.u32 [%r2], 1;";
    assertThat(check(DYNAMIC, aligning)).startsWith("PASS").doesNotContain("Assuming");
  }

  @Test
  void aMaskedVariableIsAlignedByAReading() throws IOException {
    needs(
        "aligned-variables",
        ".shared .align 1 .b8 bytes[16];",
        "mov.u32 %r0, bytes; and.b32 %r1, %r0, 3; st.shared.u32 [%r0], %r1;");
  }

  @Test
  void theLastBitsOfAnApproximationRestOnAReading() throws IOException {
    String stored =
        "ex2.approx.f32 %r0, 0f40000000; mul.wide.u32 %d0, %block, 4; add.u64 %d1, %out, %d0; st.u32 [%d1], %r0;";
    String checked = stored + "setp.neu.f32 %p0, %r0, 0f40800000; @%p0 trap;";
    assertThat(check("", stored)).startsWith("PASS").doesNotContain("Assuming");
    assertThat(check("", checked)).startsWith("PASS").contains("Assuming: usual-rounding");
    assertThat(check("", checked, "--strict")).startsWith("INCONCLUSIVE");
  }

  @Test
  void aNonCoherentLoadIsPlainOnlyByAssumption() throws IOException {
    String body =
        "mul.wide.u32 %d0, %block, 8; add.u64 %d1, %out, %d0; st.u32 [%d1], 1; ld.global.nc.u32 %r0, [%d1]; st.u32 [%d1+4], %r0;";
    assertThat(check("", body)).contains("Data race", "Passes with --assume plain-nc-loads");
    assertThat(check("", body, "--assume", "plain-nc-loads")).startsWith("PASS");
  }
}
