package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A load that is wrongly dropped gives 0. So random code must compute the same from weak loads as
 * from strong ones, which are never dropped.
 */
class DroppedLoadsPropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 15);
  private static final int WORDS = 8;
  private static final int REGISTERS = 5;

  @TempDir private Path folder;

  @Test
  void droppingLoadsChangesNoResult() throws IOException {
    for (int seed = 0; seed < PROGRAMS; seed++) {
      Random random = new Random(seed);
      StringBuilder body = new StringBuilder(".reg .b32 %weak, %passes; mov.u32 %r7, %tid.x;\n");
      body.append("setp.eq.u32 %p7, %r7, 0;\n");
      for (int word = 0; word < WORDS; word++) {
        body.append("@%%p7 st.global.u32 [%%out+%d], %d;\n".formatted(4 * word, random.nextInt()));
      }
      body.append("bar.sync 0;\n");
      for (int round = 0; round < 8; round++) {
        String code = start() + new Draw(random).steps(10, 2);
        body.append("{" + code.replace("ORDER", "") + "} mov.u32 %weak, %r0;\n");
        body.append("{" + code.replace("ORDER", ".relaxed.gpu") + "}\n");
        body.append("setp.ne.u32 %p7, %weak, %r0; @%p7 trap;\n");
      }
      Call call = new PtxScenario(folder, body.toString()).check("threads: 16");
      assertThat(call.exit()).as("seed %d: %s%s", seed, call.out(), call.err()).isZero();
    }
  }

  /** Each thread starts with other values and predicates. */
  private static String start() {
    StringBuilder code = new StringBuilder("mov.u32 %passes, 0;\n");
    for (int i = 0; i < REGISTERS; i++) {
      code.append(
          "and.b32 %%r%d, %%r7, %d; setp.ne.u32 %%p%d, %%r%d, 0;\n"
              .formatted(i, 1 << (i % 4), i, i));
    }
    return code.toString();
  }

  private static final class Draw {
    private final Random random;
    private int labels;

    Draw(Random random) {
      this.random = random;
    }

    String steps(int count, int depth) {
      StringBuilder code = new StringBuilder();
      for (int i = 0; i < count; i++) {
        code.append(step(depth)).append('\n');
      }
      return code.toString();
    }

    private String step(int depth) {
      String label = "L" + labels++;
      int first = random.nextInt(REGISTERS - 1);
      return switch (random.nextInt(depth > 0 ? 12 : 10)) {
        case 0 -> "ldORDER.global.u32 %s, [%%out+%d];".formatted(r(), 4 * random.nextInt(WORDS));
        case 1 ->
            "ldORDER.global.v2.%s {%%r%d, %%r%d}, [%%out+%d];"
                .formatted(pick("u32", "s16"), first, first + 1, 8 * random.nextInt(WORDS / 2));
        case 2, 3 -> "selp.b32 %s, %s, %s, %s;".formatted(r(), r(), r(), p());
        case 4 -> "setp.%s %s, %s, %s;".formatted(pick("lt.s32", "gt.u32"), p(), r(), r());
        case 5 -> "%s.pred %s, %s, %s;".formatted(pick("and", "or", "xor"), p(), p(), p());
        case 6 -> "%s %s, %s, %s;".formatted(pick("add.u32", "or.b32", "and.b32"), r(), r(), r());
        case 7 ->
            "%s %s, %s, %s;"
                .formatted(
                    pick("shr.u32", "shr.s32", "shl.b32", "and.b32"),
                    r(),
                    r(),
                    pick("8", "16", "20", "0xff00"));
        case 8 ->
            "@%s%s %s %s, %s;"
                .formatted(pick("", "!"), p(), pick("mov.b32", "cvt.s32.s8"), r(), r());
        case 9 -> "add.u32 %r0, %r0, " + r() + ";";
        case 10 -> "@%s bra %s; %s %s:".formatted(p(), label, steps(3, depth - 1), label);
        default ->
            "%s: %s add.u32 %%passes, %%passes, 1; setp.lt.u32 %%p6, %%passes, 3; @%%p6 bra %s;"
                .formatted(label, steps(4, depth - 1), label);
      };
    }

    private String r() {
      return "%r" + random.nextInt(REGISTERS);
    }

    private String p() {
      return "%p" + random.nextInt(REGISTERS);
    }

    private String pick(String... choices) {
      return choices[random.nextInt(choices.length)];
    }
  }
}
