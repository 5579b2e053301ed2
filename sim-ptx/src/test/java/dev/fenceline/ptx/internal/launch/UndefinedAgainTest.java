package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.ptx.internal.module.PtxModule;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Undefined values that could pass for leftovers, or for copies. */
class UndefinedAgainTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "st.global.u32 [%out], %r1; | pass",
        "ld.shared.u32 %r2, [%r1]; setp.ne.u32 %p1, %r2, 0; @%p1 trap; | inconclusive"
      })
  void reservedSharedMemoryIsNotTakenForUnwritten(String use, String expected) {
    String body = "mov.u32 %r1, %reserved_smem_offset_1;\n" + use;
    assertThat(Verdicts.of(new OneKernel(1, 1, body).launch(1, 1, 1).check())).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"and, %r2, misuse", "and, -8, pass", "or, %r3, misuse"})
  void onlyAConstantMasks(String operator, String mask, String expected) {
    String body =
        """
        .shared .align 4 .b8 word[4];
        ld.shared.u32 %r1, [word]; ld.global.u32 %r3, [%out]; add.u32 %r2, %r3, -8;
        OP.b32 %r1, %r1, MASK; st.shared.u32 [word], %r1;
        """;
    assertThat(
            Verdicts.of(
                new OneKernel(1, 1, body.replace("OP", operator).replace("MASK", mask))
                    .launch(1, 1, 1)
                    .check()))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "@%p st.local.u32 [own], 5; ld.local.u32 %v, [own]; | misuse",
        "@%p mov.u32 %v, 5; | misuse",
        "st.local.u32 [own], %n; ld.local.u32 %v, [own]; | pass",
        "@%p mov.u32 %v, 5; @!%p mov.u32 %v, 6; | pass"
      })
  void aFunctionKeepsNothingOfTheCallBefore(String body, String expected) {
    String text =
        """
        .version 8.0
        .target sm_90
        .address_size 64
        .func f(.reg .b32 %n, .reg .b64 %to) {
        .local .align 4 .b8 own[4]; .reg .b32 %v; .reg .pred %p;
        setp.eq.u32 %p, %n, 0; BODY
        add.u32 %v, %v, 1; st.global.u32 [%to], %v; ret;
        }
        .visible .entry k(.param .u64 out, .param .u64 all) {
        .reg .b64 %out; .reg .b32 %i; .reg .pred %more;
        ld.param.u64 %out, [out]; mov.u32 %i, 0;
        AGAIN: call f, (%i, %out);
        add.u32 %i, %i, 1; setp.lt.u32 %more, %i, 2; @%more bra AGAIN;
        ret;
        }
        """;
    PtxModule module = PtxModule.read("k.ptx", text.replace("BODY", body));
    assertThat(Verdicts.of(new OneKernel(1, 1, module, "k").launch(1, 1, 1).check()))
        .isEqualTo(expected);
  }
}
