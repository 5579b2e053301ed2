package dev.fenceline.models.nccl.ring;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.RACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.models.testing.PortCheck;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RingAllReduceTest {
  private static final PortCheck RING = PortCheck.of(new RingAllReduce());
  private static final PortCheck UPSTREAM = RING.set("variant", "upstream");

  private static PortCheck repaired(Protocol protocol) {
    return RING.set("protocol", protocol);
  }

  @ParameterizedTest
  @EnumSource(names = {"SIMPLE", "LL"})
  void repairedPassesThreeLaunches(Protocol protocol) {
    repaired(protocol).set("repeat", 3).passes();
  }

  @ParameterizedTest
  @EnumSource(names = {"SIMPLE", "LL"})
  void repairedPassesAtOtherShapes(Protocol protocol) {
    repaired(protocol).set("threads", 1).set("gpus", 3).passes();
    repaired(protocol).set("threads", 1).set("blocks", 2).passes();
    repaired(protocol).set("elements", 1).set("repeat", 2).passes();
    repaired(protocol).set("threads", 1).set("elements", 7).passes();
  }

  @ParameterizedTest
  @EnumSource(names = {"SIMPLE", "LL"})
  void repairedReusesSlotsAsTheStepPassesThirtyTwoBits(Protocol protocol) {
    repaired(protocol)
        .set("threads", 1)
        .set("slots", 2)
        .set("epoch", "0xFFFFFFFE")
        .set("repeat", 2)
        .passes();
  }

  @Test
  void simpleInTwoSlicesWithAThreadForEachRole() {
    RING.set("slices", 2).set("threads", 4).set("epoch", 5).passes();
  }

  @ParameterizedTest
  @CsvSource({"simple,40,333", "ll,40,333", "ll128,8,60", "ll128,3,31", "ll128,43,333"})
  void everyElementIsCheckedOnceOnEveryGpu(String protocol, int threads, int elements) {
    PortCheck trial =
        RING.set("protocol", protocol).set("threads", threads).set("elements", elements);
    assertThat(
            trial
                .set("gpus", 3)
                .set("blocks", 2)
                .instructions()
                .filter(Instruction.Check.class::isInstance))
        .hasSize(3 * elements);
  }

  @Test
  void upstreamSimpleDoesNotAcquireTheTail() {
    UPSTREAM.assume("launch-fences").failsOnlyWithWeakMemory(RACE, ASSERTION);
    UPSTREAM.assume("flags-release").failsOnlyWithWeakMemory(RACE);
    UPSTREAM.assume("polls-acquire", "flags-release").set("repeat", 2).passes();
  }

  @Test
  void upstreamSimpleDoesNotReleaseTheHead() {
    PortCheck reuse = OneWay.of(new RingAllReduce(), Protocol.SIMPLE).set("variant", "upstream");
    reuse.assume("polls-acquire", "launch-fences").failsOnlyWithWeakMemory(RACE);
    reuse.assume("polls-acquire", "flags-release").passes();
  }

  @Test
  void upstreamSimpleDoesNotFenceAnEmptySlice() {
    PortCheck twice = UPSTREAM.set("repeat", 2).set("slices", 1).assume("polls-acquire");
    twice.passes();
    twice.set("elements", 1).set("slices", 1).failsOnlyWithWeakMemory(RACE);
    twice.set("elements", 1).assume("polls-acquire", "launch-fences").passes();
  }

  @Test
  void upstreamLlTears() {
    PortCheck ll = UPSTREAM.set("protocol", "ll").set("threads", 1);
    assertNoRace(ll.assume("launch-fences").failsOnlyWithWeakMemory(ASSERTION));
    ll.set("threads", 2).set("repeat", 2).assume("atomic-8").passes();
  }

  @Test
  void upstreamLlCanReadALineFromBeforeItsFill() {
    PortCheck wraps = OneWay.wrapping(new RingAllReduce());
    wraps.passes();
    wraps
        .set("variant", "upstream")
        .assume("atomic-8", "launch-fences")
        .failsOnlyWithWeakMemory(ASSERTION);
  }

  @Test
  void repairedLlWrapsItsFlagsAsSizesVary() {
    repaired(Protocol.LL)
        .set("slots", 2)
        .set("flagBits", 2)
        .set("repeat", 3)
        .set("evenElements", 1)
        .passes();
  }

  @ParameterizedTest
  @CsvSource({"32,0x7FFFFFF8", "8,0x78"})
  void llCleansWhereUpstreamsMasksSay(int flagBits, long mask) {
    PortCheck.of(
            host -> {
              Fifo fifo = Fifo.fromParams(host);
              LlConnection ll = new LlConnection(host, fifo, new Credits(host, fifo), 2);
              assertThat(LongStream.rangeClosed(mask - 16, mask + 24).filter(ll::cleans))
                  .containsExactlyElementsOf(LongStream.range(mask, mask + 8).boxed().toList());
              assertThat(ll.cleans(2 * mask + 8)).isTrue();
              assertThat(ll.flag(2 * mask + 15)).isZero();
              host.launch("nothing", t -> {});
            })
        .set("flagBits", flagBits)
        .program();
  }

  @Test
  void refusesWhatCannotWork() {
    assertThatThrownBy(RING.set("gpus", 1)::program).hasMessageContaining("at least 2 GPUs");
    assertThatThrownBy(RING.set("nodes", 2)::program).hasMessageContaining("`nodes`");
    assertThatThrownBy(RING.set("slots", 6)::program).hasMessageContaining("power of two");
    assertThatThrownBy(RING.set("slots", 2).set("slices", 2)::program)
        .hasMessageContaining("two chunks");
    assertThatThrownBy(RING.set("protocol", "ll").set("flagBits", 3)::program)
        .hasMessageContaining("more flag values");
  }

  private static void assertNoRace(Report report) {
    assertThat(report.findings()).extracting(Diagnosis::kind).doesNotContain(RACE);
  }
}
