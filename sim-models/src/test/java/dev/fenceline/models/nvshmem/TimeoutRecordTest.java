package dev.fenceline.models.nvshmem;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Scope.SYS;
import static dev.fenceline.kernel.Type.S16;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.report.Report;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.models.Variant;
import dev.fenceline.models.testing.PortCheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeoutRecordTest {
  private interface Body {
    void run(GpuThread t, TimeoutRecord record, Address cell);
  }

  /** Thread 0 runs the body on an S16, and thread 1 changes it once the record's flag is up. */
  private static PortCheck releasedByTheFlag(Variant variant, long from, long to, Body body) {
    Kernel kernel =
        host -> {
          TimeoutRecord record =
              TimeoutRecord.declare(host, variant).expiringWhen(t -> t.constant(U32, 1).is(1));
          Address cell = host.buffer("cell", S16, 1, from).at(0);
          host.launch(
              "expire",
              t -> {
                if (t.threadIdx() == 0) {
                  body.run(t, record, cell);
                } else {
                  t.await(record.flag(), ACQUIRE, SYS, seen -> seen.is(1));
                  t.store(cell, to, RELAXED, SYS);
                }
              });
        };
    return PortCheck.of(kernel).set("gpus", 1);
  }

  @ParameterizedTest
  @CsvSource({"GE,-5,0,3", "EQ,-5,-2,4", "NE,-2,0,5", "GT,-5,0,6", "LT,9,-3,7", "LE,9,-2,8"})
  void anExpiredSpinFillsTheRecordAndGoesOn(Comparison comparison, long from, long to, int site) {
    Body body =
        (t, record, cell) -> {
          Spins.timed(record).waitUntil(t, cell, comparison, t.constant(S16, -2));
          t.checkEquals(t.load(cell, RELAXED, SYS), to, "the spin went on");
          t.checkEquals(t.load(record.caller()), site, "call site");
          t.checkEquals(t.load(record.address()), t.addressOf(cell), "address");
          t.checkEquals(t.load(record.found()), from & 0xFFFF, "found, 16 bits wide");
          t.checkEquals(t.load(record.expected()), 0xFFFE, "expected, 16 bits wide");
        };
    releasedByTheFlag(Variant.REPAIRED, from, to, body).passes();
  }

  @Test
  void theAddVariantLogsTheSumEvenAsItSucceeds() {
    Body body =
        (t, record, cell) -> {
          Spins.timed(record)
              .waitUntilGreaterThanEqualsAdd(t, cell, t.constant(U64, 3), t.constant(S16, 7), 10);
          t.checkEquals(t.load(record.caller()), 10, "call site");
          t.checkEquals(t.load(record.found()), 8, "value + addend");
        };
    releasedByTheFlag(Variant.UPSTREAM, 5, 5, body).passes();
  }

  @Test
  void aComparisonThatHoldsAtOnceLogsNothing() {
    Body body =
        (t, record, cell) -> {
          Spins.timed(record).waitUntil(t, cell, Comparison.EQ, t.constant(S16, 5));
          t.checkEquals(t.load(record.flag()), 0, "nothing was logged");
          record.checkAndLog(t, 9, cell, t.constant(S16, 1), t.constant(S16, 2));
          t.checkEquals(t.load(record.caller()), 9, "a direct call logs");
        };
    releasedByTheFlag(Variant.UPSTREAM, 5, 5, body).passes();
  }

  @Test
  void theValueReportedMayPassTheComparison() {
    Kernel kernel =
        host -> {
          TimeoutRecord record = TimeoutRecord.declare(host, Variant.UPSTREAM);
          Address cell = host.buffer("cell", U64, 1).at(0);
          host.launch(
              "expire",
              t -> {
                if (t.threadIdx() == 0) {
                  Spins.timed(record).waitUntil(t, cell, Comparison.EQ, t.constant(U64, 1));
                  t.check(t.load(record.found()).isNot(1), "the report shows a failing value");
                } else {
                  t.store(cell, 1, RELAXED, SYS);
                }
              });
        };
    PortCheck.of(kernel).set("gpus", 1).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void twoExpiredThreadsRaceOnUpstreamsRecord() {
    PortCheck timed =
        PortCheck.of(new PutSignalKernel())
            .set("timeouts", true)
            .set("group", "thread")
            .set("elements", 2)
            .set("wait", "wait-until")
            .set("repeat", 1);
    timed.passes();
    Report report =
        timed.set("variant", "upstream").assume("polls-acquire").failsOnAnyMachine(RACE);
    assertThat(report.findings().get(0).message()).contains("nvshmem_timeout");
  }
}
