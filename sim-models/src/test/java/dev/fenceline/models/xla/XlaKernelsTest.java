package dev.fenceline.models.xla;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.report.Report;
import dev.fenceline.models.BuiltInKernels;
import dev.fenceline.models.testing.PortCheck;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class XlaKernelsTest {
  private static PortCheck trial(String name) {
    return PortCheck.of(BuiltInKernels.named("xla." + name).orElseThrow());
  }

  private static PortCheck upstream(String name) {
    return trial(name).set("variant", "upstream");
  }

  @ParameterizedTest
  @ValueSource(strings = {"barrier", "one-shot", "two-shot"})
  void repairedPasses(String name) {
    trial(name).passes();
    trial(name).set("repeat", 3).passes();
    trial(name).set("epoch", "0xFFFFFFFE").set("repeat", 3).passes();
    trial(name).set("epoch", "0xFFFFFFFF").passes();
  }

  @ParameterizedTest
  @ValueSource(strings = {"barrier", "one-shot", "two-shot"})
  void repairedPassesOnRocm(String name) {
    trial(name).set("platform", "rocm").passes();
  }

  @ParameterizedTest
  @ValueSource(strings = {"barrier", "one-shot", "two-shot"})
  void repairedPassesAtOtherShapes(String name) {
    trial(name).set("gpus", 1).set("threads", 1).passes();
    trial(name).set("threads", 3).set("elements", 40).passes();
    trial(name).set("blocks", 2).set("repeat", 1).passes();
    trial(name).set("gpus", 3).set("threads", 3).set("repeat", 1).passes();
  }

  @ParameterizedTest
  @CsvSource({"barrier,2,3,2,7", "one-shot,3,2,4,100", "two-shot,3,2,3,84", "two-shot,2,5,2,16"})
  void everyElementIsCheckedOnceOnEachGpu(
      String name, int gpus, int blocks, int threads, int elements) {
    Map<String, Long> checks =
        trial(name)
            .set("gpus", gpus)
            .set("blocks", blocks)
            .set("threads", threads)
            .set("elements", elements)
            .set("repeat", 1)
            .checksByMessage();
    assertThat(checks).hasSize(elements);
    assertThat(checks.values()).containsOnly((long) gpus);
  }

  @ParameterizedTest
  @ValueSource(strings = {"one-shot", "two-shot"})
  void withoutTheLeadingBarrierAFlagPublishesOneThreadsStores(String name) {
    Report report = upstream(name).set("repeat", 1).failsOnAnyMachine(RACE, ASSERTION);
    assertThat(racingLines(report))
        .anyMatch(line -> line.startsWith("t.storeVector(launch.staging()"));
    assertThat(report.findings())
        .allSatisfy(finding -> assertThat(finding.needsWeakMemory()).contains(false));
  }

  @Test
  void twoShotReusesItsStagingBufferTooSoon() {
    PortCheck withLeadingBarriers = upstream("two-shot").set("version", "leading-barriers");
    withLeadingBarriers.set("repeat", 1).passes();
    Report report = withLeadingBarriers.failsOnAnyMachine(RACE, ASSERTION);
    assertThat(racingLines(report))
        .anyMatch(line -> line.startsWith("t.storeVector(launch.staging().at(offset)"))
        .anyMatch(line -> line.startsWith("finish("));
  }

  @Test
  void upstreamsBarrierIsRightUntilItsValuesWrap() {
    upstream("barrier").set("repeat", 3).passes();
    upstream("barrier").set("epoch", "0xFFFFFFFD").passes();
    upstream("barrier").set("epoch", "0xFFFFFFFE").failsOnAnyMachine(RACE, ASSERTION, HANG);
  }

  @Test
  void shapesOutsideTheContractAreRefused() {
    assertThatThrownBy(trial("barrier").set("gpus", 3)::program)
        .hasMessageContaining("set `threads` to at least 3");
    assertThatThrownBy(trial("one-shot").set("gpus", 9).set("threads", 8)::program)
        .hasMessageContaining("set `threads` to at least 9");
    assertThatThrownBy(trial("two-shot").set("elements", 12)::program)
        .hasMessageContaining("multiple of 8");
  }

  private static List<String> racingLines(Report report) {
    return report.findings().stream()
        .filter(finding -> finding.kind() == RACE)
        .flatMap(finding -> finding.sites().stream())
        .map(site -> site.frames().get(site.main()).text())
        .toList();
  }
}
