package dev.fenceline.internal.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EarlyHuntTest implements Timekeeper {
  private static final Options MINUTE = Options.DEFAULT.withTimeout(Duration.ofMinutes(1));

  private final Program waitsForOtherStream =
      Stager.stage(
          host -> {
            Buffer flag = host.buffer("flag", Type.U32, 1);
            host.launch("set", t -> t.store(flag.at(0), 1, Order.RELEASE, Scope.GPU)).stream(1);
            host.launch(
                "wait", t -> t.await(flag.at(0), Order.ACQUIRE, Scope.GPU, seen -> seen.is(1)));
          },
          new Settings(Map.of("gpus", 1, "blocks", 1, "threads", 1), Map.of()));

  private Duration now = Duration.ZERO;

  @Override
  public long nanoTime() {
    return now.toNanos();
  }

  @Override
  public boolean getAsBoolean() {
    return false;
  }

  @Test
  void itEndsOnlyASearchThatIsSlow() {
    EarlyHunt hunt = hunt(MINUTE);
    assertThat(hunt.succeeds()).isFalse();
    now = Duration.ofSeconds(5);
    assertThat(hunt.succeeds()).isTrue();
    List<Diagnosis> findings = hunt.failure().orElseThrow().findings();
    assertThat(findings).extracting(Diagnosis::kind).containsExactly(FindingKind.HANG);
  }

  @Test
  void theSearchGoesOnIfMoreFindingsAreWanted() {
    EarlyHunt hunt = hunt(MINUTE.withEnough(Options.ALL_FAILURES));
    now = Duration.ofSeconds(5);
    assertThat(hunt.succeeds()).isFalse();
  }

  private EarlyHunt hunt(Options options) {
    return new EarlyHunt(waitsForOtherStream, options, new Deadline(options.timeout(), this));
  }
}
