package dev.fenceline.models.nccl.ring;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Type;
import dev.fenceline.models.Variant;
import dev.fenceline.models.testing.PortCheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class Ll128Test {
  private static final PortCheck RING = PortCheck.of(new RingAllReduce()).set("protocol", "ll128");

  @ParameterizedTest
  @EnumSource
  void needsWholeLines(Variant variant) {
    PortCheck ring = RING.set("variant", variant).set("elements", 1);
    ring.set("threads", 1).failsOnlyWithWeakMemory(ASSERTION);
    Report torn = ring.assume("atomic-16", "launch-fences").failsOnAnyMachine(ASSERTION);
    assertThat(torn.findings()).extracting(Diagnosis::kind).containsOnly(ASSERTION);
    ring.assume("atomic-128").passes();
  }

  @Test
  void passesAtEveryShape() {
    PortCheck ring = RING.assume("atomic-128");
    ring.set("repeat", 3).passes();
    ring.set("threads", 1).set("gpus", 3).passes();
    ring.set("threads", 1).set("blocks", 2).passes();
    ring.set("threads", 1).set("slots", 2).set("epoch", "0xFFFFFFFE").set("repeat", 2).passes();
  }

  /** A flag for each chunk rules tearing out, which leaves the layout of wide lines to check. */
  @ParameterizedTest
  @CsvSource({"3,23", "8,60", "43,333"})
  void everyElementFindsItsPlaceInALine(int threads, int elements) {
    RingAllReduce guarded =
        new RingAllReduce() {
          @Override
          Connection connect(Host host, Fifo fifo, Credits credits, int largestChunk) {
            Connection lines = super.connect(host, fifo, credits, largestChunk);
            Buffer sent = host.buffer("sent", Type.U32, fifo.slots());
            return (t, transfer) -> {
              if (transfer.receives() && t.threadIdx() == 0) {
                t.await(sent.at(transfer.receiveStep()), ACQUIRE, SYS, seen -> seen.is(1));
              }
              lines.transfer(t, transfer);
              if (transfer.sends() && t.threadIdx() == 0) {
                t.store(sent.on(Fifo.next(t)).at(transfer.sendStep()), 1, RELEASE, SYS);
              }
            };
          }
        };
    PortCheck.of(guarded)
        .set("protocol", "ll128")
        .set("threads", threads)
        .set("elements", elements)
        .passes();
  }
}
