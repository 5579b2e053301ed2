package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;

/** Holds {@code check} to a verdict, and {@code simulate} to raising no alarm on a pass. */
final class BothEngines {
  static final String PASS = "PASS";

  private BothEngines() {}

  static void expect(PtxScenario scenario, String launch, String text) throws IOException {
    Call call = scenario.check(launch);
    assertThat(call.out()).as(call.err()).containsIgnoringWhitespaces(text);
    assertThat(call.exit()).as(call.out()).isEqualTo(text.equals(PASS) ? 0 : 1);
    if (text.equals(PASS)) {
      Call simulated = scenario.run("simulate", launch, "--runs", "5");
      assertThat(simulated.exit()).as(simulated.out() + simulated.err()).isZero();
    }
  }
}
