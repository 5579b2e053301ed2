package dev.fenceline.models.nccl;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.FabricOps;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.MbarrierOps;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.kernel.Variable;
import java.util.function.Consumer;

/**
 * {@code ncclCft}: transfers between shared memory and logical endpoints, tracked by one mbarrier.
 * Every thread of the coop opens it and closes it; each call takes its own coop, which may be a
 * part of that one. Only the leader's arguments count, except in {@link #pullRed}.
 *
 * <p>An {@link Endpoint} stands for NCCL's endpoint id, and offsets are in bytes. A reduction's
 * elements have the type of its shared-memory address. No call holds a proxy fence: see {@link
 * CftFence#memFence}. Whatever NCCL leaves undefined is a misuse finding.
 */
public final class Cft implements AutoCloseable {
  /**
   * What a flush reports, the same in every thread.
   *
   * @param hasReport whether an operation since the last flush failed, wholly or in part
   * @param value a U32 that is opaque with a report, and 0 without
   */
  public record Report(Condition hasReport, Value value) {}

  static final int CHUNK = 16;

  private static final int WHOLE = 0xFFFF;

  private final Coop owner;
  private final GpuThread t;
  private final CftComm comm;
  private final MbarrierOps mbarrier;
  private final Variable tx;

  /** NCCL keeps only this count's parity. */
  private final Variable flushes;

  /** Not 0 from when a coop of this thread issues until the thread flushes. */
  private final Variable unflushed;

  private final Variable faultsLeft;

  private Cft(Coop coop, CftComm comm, Address smem) {
    owner = coop;
    t = coop.caller();
    this.comm = comm;
    mbarrier = t.mbarrier(smem);
    tx = t.variable(t.constant(Type.U64, 0));
    flushes = t.variable(t.constant(Type.U64, 0));
    unflushed = t.variable(t.constant(Type.U32, 0));
    faultsLeft = t.variable(t.constant(Type.U32, comm.faults));
  }

  /**
   * The constructor: the leader initialises the mbarrier, and the coop syncs.
   *
   * @param smem {@code ncclCftSmem}: eight bytes of shared memory
   */
  public static Cft open(Coop coop, CftComm comm, Address smem) {
    Cft cft = new Cft(coop, comm, smem);
    if (coop.leads()) {
      cft.mbarrier.init(1);
    }
    coop.sync();
    return cft;
  }

  /** Syncs the coop, and starts to copy shared memory to a unicast endpoint. */
  public void put(Coop coop, Endpoint le, long offset, Address source, long bytes) {
    putCpMask(coop, le, offset, source, bytes, WHOLE);
  }

  /** As {@link #put}, but writes byte i of each 16 only if bit i of the mask is set. */
  public void putCpMask(Coop coop, Endpoint le, long offset, Address source, long bytes, int mask) {
    push(
        coop,
        le,
        false,
        bytes,
        fabric -> fabric.masked(mask).put(le.plusBytes(offset), source, bytes, mbarrier));
  }

  /** As {@link #put}, to every replica of a multicast endpoint, this GPU's included. */
  public void putMultimem(Coop coop, Endpoint le, long offset, Address source, long bytes) {
    putMultimemCpMask(coop, le, offset, source, bytes, WHOLE);
  }

  /** As {@link #putMultimem}, with the mask of {@link #putCpMask}. */
  public void putMultimemCpMask(
      Coop coop, Endpoint le, long offset, Address source, long bytes, int mask) {
    push(
        coop,
        le,
        true,
        bytes,
        fabric -> fabric.masked(mask).put(le.plusBytes(offset), source, bytes, mbarrier));
  }

  /** Syncs the coop, and starts to copy from a unicast endpoint to shared memory. */
  public void get(Coop coop, Endpoint le, long offset, Address destination, long bytes) {
    coop.sync();
    if (coop.leads()) {
      issue(fabric -> fabric.get(le.plusBytes(offset), destination, bytes, mbarrier));
    }
    count(coop, bytes);
  }

  /** As {@link #put}, but combines each element with that in memory, atomically. */
  public void red(Coop coop, Endpoint le, long offset, CftOp op, Address source, long bytes) {
    reduce(coop, le.plusBytes(offset), false, op, source, bytes, WHOLE);
  }

  /**
   * As {@link #red}, on the elements that the mask selects; it must not split one. PTX has no such
   * instruction, so a pass needs the reading {@code masked-fabric-red}.
   */
  public void redCpMask(
      Coop coop, Endpoint le, long offset, CftOp op, Address source, long bytes, int mask) {
    needsMaskedRed();
    reduce(coop, le.plusBytes(offset), false, op, source, bytes, mask);
  }

  /** As {@link #red}, on every replica of a multicast endpoint, this GPU's included. */
  public void redMultimem(
      Coop coop, Endpoint le, long offset, CftOp op, Address source, long bytes) {
    reduce(coop, le.plusBytes(offset), true, op, source, bytes, WHOLE);
  }

  /** As {@link #redMultimem}, with the mask of {@link #redCpMask}. */
  public void redMultimemCpMask(
      Coop coop, Endpoint le, long offset, CftOp op, Address source, long bytes, int mask) {
    needsMaskedRed();
    reduce(coop, le.plusBytes(offset), true, op, source, bytes, mask);
  }

  /**
   * Syncs a {@linkplain Coop#warp warp} of 32 lanes, and starts to combine the replicas of a
   * multicast endpoint into shared memory. It needs a {@link #submit} like any other operation.
   */
  public void pullRed(
      Coop coop, Endpoint le, long offset, CftOp op, Address destination, long bytes) {
    if (!coop.isWarp()) {
      throw new IllegalArgumentException("a pullRed's coop must be `Coop.warp`");
    }
    AtomicOp operator = op.on(destination.type(), true);
    if (!comm.pullReduction) {
      t.misuse(
          "a pullRed needs an endpoint that supports pull reductions, and this fabric has none");
    }
    coop.sync();
    issue(fabric -> fabric.pullRed(operator, le.plusBytes(offset), destination, bytes, mbarrier));
    count(coop, bytes);
  }

  /**
   * The leader submits what it issued, and announces it to the mbarrier. The coop does not sync.
   */
  public void submit(Coop coop) {
    if (coop.leads()) {
      t.fabric().submit();
      mbarrier.expectTx(tx.get());
      tx.set(0);
    }
  }

  /** Waits until the sources of the coop's submitted operations can be reused, and syncs it. */
  public void flushSmem(Coop coop) {
    requireSubmitted("flushSmem");
    t.fabric().awaitReads();
    coop.sync();
  }

  /**
   * Waits until the operations since the last flush are complete. The coop does not sync, and what
   * was pushed is not yet ordered with accesses through pointers.
   */
  public Report flush(Coop coop) {
    requireSubmitted("flush");
    if (coop.leads()) {
      mbarrier.arrive(Order.RELAXED);
    }
    Value parity = flushes.get().and(1);
    Value due = flushes.get().plus(1);
    MbarrierOps.Phase phase =
        t.await(() -> mbarrier.test(parity, Order.ACQUIRE), seen -> seen.endedSoFar().atLeast(due));
    t.misuse(
        phase.endedSoFar().greaterThan(due),
        "this flush is two phases behind its mbarrier, so its parity is stale: the thread sat out a"
            + " flush, or several coops flush one object at once, or two flushes have no sync of"
            + " the whole coop between them");
    flushes.set(due);
    unflushed.set(0);
    Value failed = phase.hasReport().select(t.constant(Type.U32, 1), t.constant(Type.U32, 0));
    faultsLeft.set(faultsLeft.get().minus(faultsLeft.get().min(failed)));
    return new Report(phase.hasReport(), failed);
  }

  /**
   * The destructor: the coop syncs, and its leader invalidates the mbarrier. It flushes nothing.
   */
  @Override
  public void close() {
    t.misuse(
        unflushed.get().isNot(0),
        "destruction with work outstanding: a coop of this thread issued operations, and the thread"
            + " joined no flush after them; the flush coop must hold every issuing coop");
    owner.sync();
    if (owner.leads()) {
      mbarrier.invalidate();
    }
  }

  /**
   * Issues, submits and flushes operations that are safe to repeat. The repaired variant repeats
   * them while the flush has a report; upstream discards it.
   */
  void deliver(Coop coop, Runnable operations) {
    deliver(coop, operations, comm.repaired ? comm.faults : 0);
  }

  private void deliver(Coop coop, Runnable operations, int retries) {
    operations.run();
    submit(coop);
    Report report = flush(coop);
    if (retries > 0) {
      t.when(report.hasReport(), () -> deliver(coop, operations, retries - 1));
    }
  }

  /** As {@link #deliver}, for sums, which would count twice: the repaired variant gives up. */
  void deliverSums(Coop coop, Runnable operations) {
    operations.run();
    submit(coop);
    Report report = flush(coop);
    if (comm.repaired && comm.faults > 0) {
      t.check(report.hasReport().not(), "no sum failed, since one cannot be tried again");
    }
  }

  void reduce(
      Coop coop, Endpoint to, boolean multimem, CftOp op, Address source, long bytes, int mask) {
    AtomicOp operator = op.on(source.type(), false);
    push(
        coop,
        to,
        multimem,
        bytes,
        fabric -> fabric.masked(mask).red(operator, to, source, bytes, mbarrier));
  }

  private void push(
      Coop coop, Endpoint le, boolean multimem, long bytes, Consumer<FabricOps> operation) {
    coop.sync();
    if (coop.leads()) {
      if (le.isMulticast() != multimem) {
        t.misuse(
            multimem
                ? "a multimem put or red needs a multicast endpoint, and this one is unicast"
                : "a plain put or red needs a unicast endpoint, and this one is multicast");
      }
      issue(operation);
    }
    count(coop, bytes / CHUNK);
  }

  private void issue(Consumer<FabricOps> operation) {
    if (comm.faults == 0) {
      operation.accept(t.fabric());
    } else {
      t.when(faultsLeft.get().isNot(0), () -> operation.accept(t.fabric().fallible()))
          .otherwise(() -> operation.accept(t.fabric()));
    }
  }

  private void count(Coop coop, long units) {
    if (coop.leads()) {
      tx.set(tx.get().plus(units));
    }
    if (units != 0) {
      unflushed.set(1);
    }
  }

  private void needsMaskedRed() {
    t.needsReading(
        "masked-fabric-red",
        "PTX 9.3 has no masked form of fabric.try_red, and later NCCL drops this call");
  }

  private void requireSubmitted(String call) {
    t.misuse(
        tx.get().isNot(0),
        call
            + " without submit: this thread issued operations, and has not since submitted through a coop that it leads");
  }
}
