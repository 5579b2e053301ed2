package dev.fenceline.internal.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import java.util.List;
import org.junit.jupiter.api.Test;

class GapsTest {
  private static final Kernel EQUAL_STORES =
      host -> {
        Buffer data = host.buffer("data", Type.U32, 1);
        host.launch("k", t -> t.store(data.at(0), 1)).threads(host.threads());
      };

  private static Program program(int threads, String... gaps) {
    Program staged = Stager.stage(EQUAL_STORES, Settings.NONE.withShape("threads", threads));
    return new Program(
        "k",
        staged.machine(),
        staged.regions(),
        staged.launches(),
        null,
        List.of(gaps),
        Grounds.usual());
  }

  @Test
  void noEnginePassesAProgramWithAGap() {
    for (Options options : List.of(Options.DEFAULT, Options.DEFAULT.withReductions(false))) {
      Report report = Verifier.check(program(1, "a gap"), options);
      assertThat(report.verdict()).isEqualTo(Verdict.INCONCLUSIVE);
      assertThat(report.caveats()).contains("a gap");
      assertThat(QuickCheck.of(program(1, "a gap"), options).verdict())
          .isEqualTo(Verdict.INCONCLUSIVE);
    }
  }

  @Test
  void norDoesAnAssumption() {
    assertThat(Verifier.check(program(2), Options.DEFAULT).findings().get(0).clearedBy())
        .isNotEmpty();
    assertThat(Verifier.check(program(2, "a gap"), Options.DEFAULT).findings().get(0).clearedBy())
        .isEmpty();
  }
}
