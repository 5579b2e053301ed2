package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The CUDA keys of a scenario, on PTX, so that no toolkit is needed. */
class CudaScenarioTest {
  /** Copies what its arguments and a global say into {@code out}. */
  private static final String PTX =
      """
      .global .u32 bias = 1;
      .entry _ZN2ns4copyILi2EEEv1S(.param .align 8 .b8 s[24], .param .u64 out) {
        .reg .b64 %d<4>;
        .reg .b32 %r<4>;
        ld.param.u8 %r0, [s];
        ld.param.u64 %d1, [s+8];
        ld.param.f32 %r2, [s+16];
        ld.param.u64 %d0, [out];
        ld.global.u32 %r1, [%d1];
        ld.global.u32 %r3, [bias];
        st.global.v4.u32 [%d0], {%r0, %r1, %r2, %r3};
      }
      """;

  private static final String SCENARIO =
      """
      source: k.ptx
      gpus: N + 1
      params: {N: 2}
      globals: {bias: N * rank}
      buffers:
        in: {type: u32, count: 2 * N, init: 10 * rank + i}
        out: {type: u32, count: 4, final: [round + 4, 10 * ((rank + 1) % gpus) + 2, 0x3FC00000, 2 * rank]}
      repeat: 2
      launches:
      - {kernel: 'ns::copy<N>', args: [[round + 4, in@next + 8, 1.5], out]}
      """;

  @TempDir Path folder;

  @BeforeEach
  void writeModule() throws IOException {
    Files.writeString(folder.resolve("k.ptx"), PTX);
  }

  private Call check(String scenario, String... options) throws IOException {
    return Call.of(
        Stream.concat(
                Stream.of("check", Files.writeString(folder.resolve("s.yaml"), scenario)),
                Stream.of(options))
            .toArray());
  }

  @Test
  void valuesReachTheKernelAndFinalChecksEachElement() throws IOException {
    assertThat(check(SCENARIO).out()).contains("PASS", "3 GPUs", "12 assertions ran");
    Call wrong = check(SCENARIO.replace("2 * rank]", "0]"), "--set", "gpus=2");
    assertThat(wrong.exit()).isOne();
    assertThat(wrong.out()).contains("the final value of out[3] on GPU 1", "s.yaml:7");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"in+8@next", "in@((rank + 1) % gpus) + 2 * 4", "IN@NEXT+0x8", "in@prev+8"})
  void aPointerHasSeveralSpellings(String pointer) throws IOException {
    assertThat(check(SCENARIO.replace("in@next + 8", pointer), "--set", "gpus=2").exit()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"u32(10 * rank + i)", "10 * rank + STEP", "10 * rank + ~-i + 1"})
  void contentsFollowTheIndexHoweverItIsNamed(String values) throws IOException {
    String scenario =
        SCENARIO.replace("{N: 2}", "{N: 2, STEP: i}").replace("10 * rank + i", values);
    assertThat(check(scenario).out()).contains("PASS", "12 assertions ran");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "i == 2 ? 10 * rank + 2 : 7",
        "i < 2 ? 0 : i > 2 ? 1 : 10 * rank + i",
        "i >= 2 ? (i == 2 ? u32(10 * rank + i) : 0) : 0",
        "10 * rank + (i != 0 && 4 / i == 2 ? 2 : 0)",
        "10 * rank + 2 * !(i < 2 || i > 2)",
        "N == 2 ? 10 * rank + i : 1 / (N - 2)",
        "10 * rank + (N == 2 ? i : 1 / (N - 2))",
        "u32(i % 2 ? 0 : 10 * rank + 2)"
      })
  void aConditionalEvaluatesOnlyWhatItChooses(String values) throws IOException {
    assertThat(check(SCENARIO.replace("10 * rank + i", "'" + values + "'")).out())
        .contains("PASS", "12 assertions ran");
  }

  @Test
  void aConditionalChoosesPointersAndFloats() throws IOException {
    String scenario =
        SCENARIO
            .replace("in@next + 8", "'rank + 1 < gpus ? in@(rank + 1) + 8 : (in@0 + 8)'")
            .replace("1.5", "'round > 1 ? 1.5 : -inf'");
    assertThat(check(scenario).out()).contains("PASS", "12 assertions ran");
    assertThat(check(scenario.replace("round > 1", "round < 2")).out()).contains("out[2]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "round + 4, in|round ? 6 : 5, in|put it in quotes",
        "round + 4, in|'round ? 6', in|not a whole number",
        "round + 4, in|'round ? : 5', in|lacks a part",
        "[round + 4, in@next + 8, 1.5]|{count: 6}|PTX does not keep a struct's fields",
        "10 * rank + i|{count: 6}|PTX does not keep a struct's fields",
        "repeat: 2|setup: [{kernel: cpy}]|unknown kernel `cpy`"
      })
  void refusesWhatAChoiceOrPtxCannotGive(String old, String wrong, String message)
      throws IOException {
    assertThat(check(SCENARIO.replace(old, wrong)).err()).contains("s.yaml:", message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"--all", "--no-reductions"})
  void theSetupEndsOnEveryGpuAndRunsOnce(String option) throws IOException {
    Files.writeString(
        folder.resolve("k.ptx"),
        """
        .entry add(.param .u64 from, .param .u64 to, .param .u32 more) {
          .reg .b64 %d<2>;
          .reg .b32 %r<2>;
          ld.param.u64 %d0, [from];
          ld.param.u64 %d1, [to];
          ld.param.u32 %r1, [more];
          ld.global.u32 %r0, [%d0];
          add.u32 %r0, %r0, %r1;
          st.global.u32 [%d1], %r0;
        }
        """);
    String scenario =
        """
        source: k.ptx
        gpus: 3
        repeat: 2
        buffers: {in: {type: u32, count: 1}, out: {type: u32, count: 1, final: 5 + (rank + 1) % 3}}
        setup:
        - {kernel: add, stream: 1, threads: 1, args: [in, in, 5 + rank + round]}
        launches:
        - {kernel: add, args: [in@next, out, 0]}
        """;
    assertThat(check(scenario, option).out()).contains("PASS", "3 assertions ran");
    String together = scenario.replace("launches:\n", "").replace("setup:", "launches:");
    assertThat(check(together, "--set", "repeat=1").out()).contains("Data race on in");
  }

  @Test
  void aFailureInTheToolkitIsShownAtTheUsersCall() throws IOException {
    Files.writeString(folder.resolve("k.cu"), "\nlock.release();\n");
    Files.writeString(
        folder.resolve("k.ptx"),
        """
        .file 1 "k.cu"
        .file 2 "/opt/cuda/include/cuda/semaphore"
        .file 3 "/src/cccl/libcudacxx/include/cuda/detail.h"
        .entry k(.param .u64 out) {
          .reg .b64 %d0;
          .loc 1 2 1
          ld.param.u64 %d0, [out];
          .loc 2 30 1, function_name $L0, inlined_at 1 2 1
          .loc 3 40 1, function_name $L1, inlined_at 2 30 1
          st.global.u64 [%d0], %d0;
        }
        .section .debug_str {
        $L0:
        .b8 112,111,115,116,0
        $L1:
        .b8 112,117,116,0
        }
        """);
    String scenario =
        "{source: k.ptx, buffers: {x: {type: u64, count: 1}}, launches: [{kernel: k, args: [x@0]}]}";
    assertThat(check(scenario).out())
        .contains("the store at k.cu:2", "k.cu:2  lock.release();")
        .doesNotContain("detail.h:40", "semaphore:30");
  }

  @Test
  void aShortStructMustSayThatTheRestIsZero() throws IOException {
    String zero = SCENARIO.replace("0x3FC00000", "0");
    assertThat(check(zero.replace("1.5]", "...]")).exit()).isZero();
    Files.writeString(
        folder.resolve("k.ptx"),
        PTX.replace("ld.param.f32 %r2, [s+16];", "cvta.param.u64 %d2, s; ld.f32 %r2, [%d2+16];"));
    assertThat(check(zero.replace(", 1.5]", "]")).err()).contains("takes its address", "`...`");
  }

  @Test
  void aLaterElementThatDoesNotFitIsRefused() throws IOException {
    assertThat(check(SCENARIO.replace("10 * rank + i", "i << 31")).err())
        .contains("s.yaml:6", "4294967296 does not fit in u32");
  }

  @Test
  void setReplacesALaunchsOwnSize() throws IOException {
    assertThat(
            check(
                    SCENARIO.replace("args:", "threads: 1, args:"),
                    "--set",
                    "threads=2",
                    "--set",
                    "gpus=1",
                    "--set",
                    "repeat=1")
                .out())
        .contains("Data race on out[0");
    assertThat(check(SCENARIO, "--set", "FIXED=1").err()).contains("a macro cannot change PTX");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      copy<N>      | cpy<N>           | s.yaml:10:12: unknown kernel `ns::cpy<2>`; did you mean `ns::copy<2>`?
      "], out]"    | ]]               | takes 2 arguments, and `args` gives 1
      "], out]"    | "], ot]"         | unknown buffer or name `ot`; did you mean `out`?
      "[[round + 4"| [[u8(300)        | 300 does not fit in u8
      1.5]         | "1.5, 1, 1, in]" | and there is room for 24
      ", 1.5]"     | ]                | fill 16 of its 24 bytes, and the kernel also reads the f32 at byte 16
      in@next      | in@3             | `the rank after @` is 3; the limit is 2
      in@next      | in@nxt           | did you mean `next`?
      args:        | arg:             | unknown key `arg`; did you mean `args`?
      args:        | "threads: 2000, args:" | at most 1024 threads
      args:        | "ranks: [0, 0], args:" | each once
      2 * N,       | "2 / (N - 2),"   | divides by zero
      2 * N,       | "2 * (N,"        | is not a whole number, or arithmetic
      2 * N,       | "1 << 32,"       | the limit of 4 GiB
      {N: 2}       | {N: N}           | unknown name `N`
      count: 4     | count: 5         | there are 4 values here, and the buffer's `count` is 5
      {bias        | {bais            | did you mean `bias`?
      "  in:"      | "  rank:"        | already stands for a number
      """)
  void aMistakeIsNamed(String right, String wrong, String message) throws IOException {
    Call call = check(SCENARIO.replace(right, wrong));
    assertThat(call.exit()).isEqualTo(2);
    assertThat(call.err()).containsPattern("s\\.yaml:\\d+:\\d+: ").contains(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      vabsdiff4.u32.u32.u32 %r1, %r1, %r1;    | the instruction `vabsdiff4.u32.u32.u32` is not supported
      ld.global.novel.u32 %r0, [%d0];         | `.novel` in `ld.global.novel.u32` is not supported
      mov.u32 %r0, %pm0;                      | `%pm0` is not declared, or is a special register
      call malloc, (%d0);                     | this calls `malloc`
      """)
  void whatIsNotSupportedIsRefusedByName(String instruction, String message) throws IOException {
    Files.writeString(
        folder.resolve("k.ptx"), PTX.replace("ld.param.u8", instruction + "ld.param.u8"));
    assertThat(check(SCENARIO).err()).contains("k.ptx:5:3: " + message);
  }

  @Test
  void aFindingGivesTheSourceLineAndTheElement() {
    Path example = Call.ROOT.resolve("scenarios/cuda/exchange.yaml");
    assertThat(Call.of("check", example).out())
        .contains("data[0] on GPU 1", "exchange.cu:12  while (*ownFlag == 0) {");
    assertThat(Call.of("advise", example).out())
        .contains("Change ld.relaxed.sys to ld.acquire.sys", "exchange.cu:12");
    assertThat(Call.of("simulate", example, "--runs", 50).exit()).isZero();
  }
}
