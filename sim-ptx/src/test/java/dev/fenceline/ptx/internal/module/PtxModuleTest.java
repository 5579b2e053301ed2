package dev.fenceline.ptx.internal.module;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.Cancellation;
import org.junit.jupiter.api.Test;

class PtxModuleTest {
  private static final String MODULE =
      """
      .version 8.0
      .global .u32 few[1] = {1,
        2}, more[] = {3, 4};
      .entry broken() { // }
        /* } \uD83D\uDE00 */ mov # ; } .entry sound() { .pragma "}"; .loc 1 7 0
        { call.uni (r), callee, (p); }
      }
      .func callee() { ret; }
      .entry taker() { mov.u64 %rd1, callee; }
      .file 1 "a{.cu"
      .section .debug_info { .b8 1 }
      """;

  private final PtxModule module = PtxModule.read("m.ptx", MODULE);

  @Test
  void parsesABodyOnlyWhenAskedAndKeepsEveryPlace() {
    Routine sound = module.routines().get("sound");
    assertThat(sound.spot()).isEqualTo(new Spot("m.ptx", 5, 30));
    Statement.Operation call = sound.body().operations().findFirst().orElseThrow();
    assertThat(call.spot()).isEqualTo(new Spot("m.ptx", 6, 5));
    assertThat(call.origin()).isEqualTo(new Origin("a{.cu", 7, "sound", null));
    assertThatThrownBy(module.routines().get("broken")::body)
        .hasMessageStartingWith("m.ptx:5:17: unexpected `#`");
  }

  @Test
  void readsInitialValuesOnlyWhenAsked() {
    assertThat(module.variables().get("more").initial())
        .containsExactly(new Argument.Whole(3), new Argument.Whole(4));
    assertThatThrownBy(module.variables().get("few").initial()::size)
        .hasMessageContaining("more initial values than elements");
  }

  @Test
  void findsWhoTakesAFunctionsAddressWithoutParsingTheRest() {
    assertThat(module.operationsNearAddressOfFunction().map(Statement.Operation::opcode))
        .containsExactly("mov.u64");
  }

  @Test
  void refusesAFileThatWasCutShort() {
    assertThatThrownBy(() -> PtxModule.read("m.ptx", ".entry k() { ret;"))
        .hasMessageContaining("cut short");
  }

  @Test
  void stopsWhenItsThreadIsInterrupted() {
    Thread.currentThread().interrupt();
    try {
      assertThatThrownBy(module.routines().get("sound")::body)
          .isInstanceOf(Cancellation.Requested.class);
    } finally {
      Thread.interrupted();
    }
  }
}
