package dev.fenceline.models.nccl;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.kernel.Proxy.*;
import static dev.fenceline.kernel.Type.*;
import static dev.fenceline.models.nccl.CftBench.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.check.Checker;
import dev.fenceline.check.Result;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each transfer does to the data, and what a flush reports. */
class CftTransfersTest {
  private static final long LOW_HALF = 0xFFFF_FFFFL;

  /** GPU 0 pushes ones over zeros; then each GPU checks its four words. */
  private static Result pushes(Consumer<CftBench> push, long[] first, long[] second) {
    return passes(
        TWO_GPUS,
        kernel(
            b -> {
              if (b.t().rank() == 0) {
                b.stage(-1, -1, -1, -1);
                push.accept(b);
                b.finish(b.block());
              }
              b.barrier(FABRIC, GENERIC);
              b.expect(b.data().at(0), b.t().rank() == 0 ? first : second);
            }));
  }

  @Test
  void aUnicastPushReachesOneGpuAndAMultimemOneAll() {
    long[] none = {0, 0, 0, 0};
    long[] half = {0, 0, -1, -1};
    pushes(b -> b.cft().put(b.block(), b.unicast().on(1), 16, b.smem(), 16), none, half);
    pushes(b -> b.cft().red(b.block(), b.unicast().on(1), 16, CftOp.XOR, b.smem(), 16), none, half);
    pushes(b -> b.cft().putMultimem(b.block(), b.multicast(), 16, b.smem(), 16), half, half);
    pushes(
        b -> b.cft().redMultimem(b.block(), b.multicast(), 16, CftOp.MAX, b.smem(), 16),
        half,
        half);
  }

  @Test
  void aMaskAppliesAfreshToEachChunk() {
    long[] none = {0, 0, 0, 0};
    long[] low = {LOW_HALF, 0, LOW_HALF, 0};
    long[] odd = {0xFF_FF00L, 0xFFL << 56, 0xFF_FF00L, 0xFFL << 56};
    pushes(
        b -> b.cft().putCpMask(b.block(), b.unicast().on(1), 0, b.smem(), 32, 0x000F), none, low);
    pushes(
        b -> b.cft().putMultimemCpMask(b.block(), b.multicast(), 0, b.smem(), 32, 0x8006),
        odd,
        odd);
  }

  @Test
  void theMaskedReductionsWorkUnderAReading() {
    long[] low = {LOW_HALF, 0, LOW_HALF, 0};
    Result one =
        pushes(
            b ->
                b.cft()
                    .redCpMask(
                        b.block(), b.unicast().on(1), 0, CftOp.SUM, b.smem().as(U32), 32, 0x000F),
            new long[4],
            low);
    Result all =
        pushes(
            b ->
                b.cft()
                    .redMultimemCpMask(
                        b.block(), b.multicast(), 0, CftOp.SUM, b.smem().as(U32), 32, 0x000F),
            low,
            low);
    assertThat(one.caveats()).anyMatch(caveat -> caveat.contains("(masked-fabric-red)"));
    assertThat(all.caveats()).anyMatch(caveat -> caveat.contains("(masked-fabric-red)"));
  }

  private static Value number(GpuThread t, Type type, String text) {
    return type.isFloat()
        ? t.constant(type, Double.parseDouble(text))
        : t.constant(type, Long.parseLong(text));
  }

  private static void fill(GpuThread t, Address chunk, String value) {
    int count = Cft.CHUNK / chunk.type().bytes();
    t.storeVector(chunk, Collections.nCopies(count, number(t, chunk.type(), value)));
  }

  private static void expectChunk(GpuThread t, Address chunk, String value) {
    t.loadVector(chunk, Cft.CHUNK / chunk.type().bytes())
        .forEach(seen -> t.checkEquals(seen, number(t, chunk.type(), value), "an element"));
  }

  @ParameterizedTest
  @CsvSource({
    "SUM, U32, 4294967295, 3, 2",
    "SUM, U64, -1, 3, 2",
    "SUM, F16, 2048, 3, 2052",
    "SUM, BF16, 256, 1, 256",
    "SUM, F32, 16777216, 3, 16777220",
    "SUM, F64, 0.25, 1.5, 1.75",
    "MIN, U32, 4294967295, 3, 3",
    "MIN, S32, -1, 3, -1",
    "MIN, F16, -2, -1, -2",
    "MAX, U64, -1, 3, -1",
    "MAX, S64, -1, 3, 3",
    "MAX, BF16, -2, -1, -1",
    "AND, S32, -4, 7, 4",
    "OR, U64, 12, 10, 14",
    "XOR, S64, -1, 1, -2"
  })
  void aRedComputesInItsType(CftOp op, Type type, String old, String operand, String result) {
    passes(
        ALONE,
        kernel(
            b -> {
              fill(b.t(), b.data().at(0).as(type), old);
              fill(b.t(), b.smem().as(type), operand);
              b.stage();
              b.bridge(GENERIC, FABRIC);
              b.cft().red(b.block(), b.unicast(), 0, op, b.smem().as(type), 16);
              b.finish(b.block());
              b.bridge(FABRIC, GENERIC);
              expectChunk(b.t(), b.data().at(0).as(type), result);
            }));
  }

  /** GPU 0 pulls the replicas, which hold one value each. */
  private static Kernel pulling(CftOp op, Type type, double result, double... replicas) {
    return host -> {
      CftComm comm = CftComm.requirements().declare(host);
      Buffer data = host.buffer("data", type, 8, (rank, i) -> i == 1 ? replicas[rank] : 0);
      Buffer smem = host.sharedBuffer("smem", type, 8);
      Buffer mbarrier = host.sharedBuffer("cftSmem", U64, 1);
      Endpoint le = host.multicastEndpoint("le", data);
      host.launch(
              "pull",
              t -> {
                Coop warp = Coop.warp(t);
                try (Cft cft = Cft.open(warp, comm, mbarrier.at(0))) {
                  cft.pullRed(warp, le, 0, op, smem.at(0), 16);
                  cft.submit(warp);
                  cft.flush(warp);
                  t.checkEquals(t.load(smem.at(1)), t.constant(type, result), "the result");
                }
              })
          .ranks(0)
          .threads(32);
    };
  }

  @Test
  void aPullRedCombinesTheReplicasInAnyOrder() {
    Checker three = ALONE.gpus(3);
    passes(three, pulling(CftOp.MIN, BF16, -3, 1, -3, 2));
    passes(three, pulling(CftOp.SUM, F16, 7, 1, 2, 4));
    finds(three, pulling(CftOp.SUM, F16, 2048, 2048, 1, 1), ASSERTION, "2050");
  }

  @Test
  void whatWouldNotCompileIsRefused() {
    for (Type type : Type.values()) {
      for (CftOp op : CftOp.values()) {
        boolean integer = !type.isFloat() && type.bytes() >= 4;
        boolean exists =
            switch (op) {
              case SUM -> type.isFloat() || (integer && !type.isSigned());
              case MIN, MAX -> integer || (type.isFloat() && type.bytes() == 2);
              case AND, OR, XOR -> integer;
            };
        if (!exists) {
          refuses(
              b -> b.cft().red(b.block(), b.unicast(), 0, op, b.smem().as(type), 16),
              "NCCL has no red " + op + " of " + type);
        } else {
          assertThat(op.on(type, false).name()).isEqualTo(op == CftOp.SUM ? "ADD" : op.name());
        }
      }
    }
    refuses(
        b -> b.cft().pullRed(Coop.warp(b.t()), b.multicast(), 0, CftOp.SUM, b.smem().as(F64), 16),
        "NCCL has no pullRed SUM of F64");
    refuses(
        b -> b.cft().pullRed(b.block(), b.multicast(), 0, CftOp.SUM, b.smem(), 16),
        "must be `Coop.warp`");
    refuses(b -> b.fence(Order.RELEASE, ASYNC, FABRIC), "GENERIC and FABRIC");
    refuses(
        b -> CftFence.memFence(b.block(), Order.RELEASE, GENERIC, FABRIC, Scope.GPU), "CTA or SYS");
    refuses(b -> CftBarrierSession.open(b.block(), b.comm(), 1, false), "there is no barrier 1");
  }

  private static void refuses(Consumer<CftBench> body, String advice) {
    assertThatThrownBy(() -> ALONE.check(kernel(body)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(advice);
  }

  /** Puts two chunks on a faulty fabric, and hands over the report and whether each arrived. */
  private static Kernel faulty(BiConsumer<CftBench, List<Condition>> then) {
    return kernel(
        CftComm.requirements().faults(1),
        b -> {
          b.stage(7, 7, 7, 7);
          b.cft().put(b.block(), b.unicast(), 0, b.smem(), 32);
          Cft.Report report = b.finish(b.block());
          b.bridge(FABRIC, GENERIC);
          GpuThread t = b.t();
          t.checkEquals(
              report.value(),
              report.hasReport().select(report.value().max(1), t.constant(U32, 0)),
              "the value");
          then.accept(
              b,
              List.of(
                  report.hasReport(), t.load(b.data().at(0)).is(7), t.load(b.data().at(2)).is(7)));
        });
  }

  @Test
  void aFailedOperationTakesEffectInAnyPartAndIsReported() {
    passes(
        TWO_THREADS,
        faulty(
            (b, is) -> b.t().check(is.get(0).or(is.get(1).and(is.get(2))), "a loss is reported")));
    finds(
        ALONE,
        faulty((b, is) -> b.t().check(is.get(1).or(is.get(2).not()), "no part is lost alone")),
        ASSERTION);
    finds(
        ALONE,
        faulty(
            (b, is) ->
                b.t()
                    .check(is.get(0).and(is.get(1)).and(is.get(2)).not(), "a report means a loss")),
        ASSERTION);
  }

  @Test
  void theNextFlushReportsNothing() {
    passes(
        TWO_THREADS,
        faulty(
            (b, is) -> {
              Cft.Report next = b.cft().flush(b.block());
              b.t().check(next.hasReport().not(), "no report");
              b.t().checkEquals(next.value(), 0, "the value");
            }));
  }

  @Test
  void aFailedGetLeavesGarbage() {
    Kernel kernel =
        kernel(
            CftComm.requirements().faults(1),
            b -> {
              b.cft().get(b.block(), b.unicast(), 0, b.smem(), 16);
              b.finish(b.block());
              b.expect(b.smem(), 0);
            });
    finds(ALONE, kernel, ASSERTION);
  }

  @Test
  void bothEnginesAgreeOnMasksAndReports() {
    Kernel masked =
        kernel(
            b -> {
              b.stage(-1, -1, -1, -1);
              b.cft().putCpMask(b.block(), b.unicast(), 0, b.smem(), 32, 0x000F);
              b.finish(b.block());
              b.bridge(FABRIC, GENERIC);
              b.expect(b.data().at(0), LOW_HALF, 0, LOW_HALF, 0);
            });
    assertThat(BothEngines.kinds(masked, 1)).isEmpty();
    assertThat(BothEngines.kinds(faulty((b, is) -> b.t().check(is.get(0).not(), "no report")), 1))
        .containsOnly(ASSERTION);
    assertThat(
            BothEngines.kinds(
                faulty(
                    (b, is) ->
                        b.t().check(b.cft().flush(b.block()).hasReport().not(), "no later report")),
                1))
        .isEmpty();
  }
}
