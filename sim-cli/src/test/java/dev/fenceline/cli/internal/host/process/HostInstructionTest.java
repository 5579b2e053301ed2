package dev.fenceline.cli.internal.host.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostInstructionTest {
  @ParameterizedTest
  @CsvSource({
    "8810, mov %dl, 1, true",
    "668910, mov %dx, 2, true",
    "8b00, mov to %eax, 4, false",
    "48c70001000000, movq $1, 8, true",
    "f0480fb110, lock cmpxchg %rdx, 8, false",
    "830001, addl $1, 4, false",
    "ff00, incl, 4, false",
    "0fb700, movzwl, 2, false",
    "f30f1100, movss, 4, true",
    "f20f5800, addsd, 8, false",
    "f30f6f00, movdqu, 16, false",
    "660fd600, movq %xmm0, 8, true",
    "c5fa1000, vmovss, 4, true",
    "c5fe7f00, vmovdqu %ymm0, 32, true",
    "62e1fe487f00, vmovdqu64 %zmm16, 64, true",
    "62e17f297f00, masked vmovdqu8, 0, true",
    "f348ab, rep stosq, 0, true"
  })
  void aWidthIsExactOrUnknown(String code, String assembly, int width, boolean onlyStores) {
    assertThat(HostInstruction.of(HexFormat.of().parseHex(code)))
        .as(assembly)
        .isEqualTo(new HostInstruction(width, onlyStores));
  }
}
