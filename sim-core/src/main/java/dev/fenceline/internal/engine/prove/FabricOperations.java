package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.interpreter.async.Piece;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Instruction.Drain;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Region;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;

/**
 * The issuer's side of fabric operations. One follows only what came before its issue, yet moves
 * only when it is submitted: the least order and the least progress that any execution gives it.
 */
final class FabricOperations {
  private static final int MOST_ARRIVALS = 511;

  /** A thread's operations. */
  private static final class Queue {
    final List<FabricTransfer> unsubmitted = new ArrayList<>();

    /** The submitted ones that it has not waited for by {@code fabric.wait}. */
    final List<FabricTransfer> submitted = new ArrayList<>();
  }

  private final ProofRun run;
  private final FabricAccesses accesses;

  /** By the key of the thread. */
  private final Int2ObjectMap<Queue> queues = new Int2ObjectOpenHashMap<>(0);

  FabricOperations(ProofRun run, Accessor by) {
    this.run = run;
    accesses = new FabricAccesses(run, by);
  }

  void issue(Warp warp, int lane, Step step) {
    Transfer transfer = (Transfer) step.instruction;
    Position position = warp.at(lane, step.pc);
    int chunk = transfer.chunk();
    long bytes = warp.read(step.inputs[1], lane);
    int mask = (int) warp.read(step.inputs[2], lane) & ((1 << chunk) - 1);
    // With nothing to count, an operation that starts late could fall into another phase.
    if (run.model == MemoryModel.SC || transfer.mbarrier() == null || bytes == 0 || mask == 0) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, position);
    }
    if (Region.peerOf(warp.read(step.inputs[0], lane)) >= 0
        || Region.peerOf(warp.read(step.inputs[3], lane)) >= 0) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, position);
    }
    run.needsRoutes();
    run.fences.usesFabric = true;
    if (transfer.mayFail()) {
      run.doubt(Attempt.Reason.UNSUPPORTED, position);
    }
    List<Piece> pieces = Piece.of(transfer, mask);
    if (warp.isAgent()
        || bytes < 0
        || bytes > Integer.MAX_VALUE
        || bytes % chunk != 0
        || pieces.stream().mapToInt(Piece::bytes).sum() != Integer.bitCount(mask)) {
      throw run.fail(FindingKind.MISUSE, position);
    }

    FabricTransfer.Side local = side(warp, lane, step, 0, bytes);
    List<FabricTransfer.Side> replicas = new ArrayList<>();
    for (int i = 0; i < transfer.remote().size(); i++) {
      replicas.add(side(warp, lane, step, 4 + i, bytes));
    }
    long address = warp.read(step.inputs[3], lane);
    SyncWord mbarrier = run.mbarriers.live(warp, lane, step, address);
    MbarrierPhase phase = mbarrier.mbarrier;
    if (phase == null || phase.count > MOST_ARRIVALS) {
      throw run.fail(FindingKind.MISUSE, position);
    }

    Clock fenced = warp.block.proxyFences.beforeOwnShared(warp, lane, run.joins);
    Clock staged = warp.block.fabric.stagingFences.beforeOwnShared(warp, lane, run.joins);
    ReleaseHeads<Release> fences = warp.patterns[lane].headsOfWrite(null, null);
    Release start = warp.release(lane, run.joins);
    FabricTransfer issued =
        new FabricTransfer(
            step,
            run.streams.newKey(),
            local,
            replicas,
            bytes,
            pieces,
            mbarrier,
            mbarrier.last.value,
            start.causal().with(start.key(), start.time()),
            start.forced(),
            fenced,
            staged,
            warp.block.fabric.headsOf(warp, lane, true, fences, run));
    queues.computeIfAbsent(warp.key + lane, unused -> new Queue()).unsubmitted.add(issued);
    run.copies.expect(issued.key(), position);
    long units = transfer.fetches() ? bytes : bytes / chunk;
    // The phase stays open until the data has moved.
    phase.pending++;
    run.mbarriers.issue(warp, lane, step, address, units, issued.key());
    if (!run.keeps(Rule.FABRIC_MOVES_AT_SUBMIT)) {
      accesses.move(warp, lane, issued);
    }
  }

  void submit(Warp warp, int lane) {
    Queue queue = queues.get(warp.key + lane);
    if (queue == null) {
      return;
    }
    for (FabricTransfer transfer : queue.unsubmitted) {

      if (run.keeps(Rule.FABRIC_MOVES_AT_SUBMIT)) {
        accesses.move(warp, lane, transfer);
      }
      run.mbarriers.submitted(warp, lane, transfer);
    }
    // To forget those of earlier phases grants less.
    queue.submitted.removeIf(old -> old.mbarrier().last.value != old.phase());
    queue.submitted.addAll(queue.unsubmitted);
    queue.unsubmitted.clear();
  }

  void drain(Warp warp, int lane, Step step) {
    if (!((Drain) step.instruction).readsOnly()) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc));
    }
    Queue queue = queues.get(warp.key + lane);
    if (queue == null) {
      return;
    }
    for (FabricTransfer transfer : queue.submitted) {
      if (!transfer.instruction().fetches()) {
        int time =
            run.keeps(Rule.READS_BEFORE_WRITES) ? FabricTransfer.READ : FabricTransfer.WRITTEN;
        warp.causal[lane] = warp.causal[lane].after(Clock.ZERO, transfer.key(), time, run.joins);
      }
    }
    queue.submitted.clear();
  }

  /** A thread may not test an mbarrier that counts an operation which it has yet to submit. */
  @SuppressWarnings("ReferenceEquality")
  void requireSubmitted(Warp warp, int lane, int pc, SyncWord tested) {
    Queue queue = queues.isEmpty() ? null : queues.get(warp.key + lane);
    if (queue != null && queue.unsubmitted.stream().anyMatch(one -> one.mbarrier() == tested)) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, pc));
    }
  }

  /** Before a thread exits. */
  void finish(Warp warp, int lane, int pc) {
    Queue queue = queues.isEmpty() ? null : queues.remove(warp.key + lane);
    if (queue != null && !queue.unsubmitted.isEmpty()) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, pc));
    }
  }

  /** The first operand is the buffer in shared memory. */
  private FabricTransfer.Side side(Warp warp, int lane, Step step, int operand, long bytes) {
    Transfer transfer = (Transfer) step.instruction;
    boolean local = operand == 0;
    long address = warp.read(step.inputs[operand], lane);
    Storage storage =
        run.addresses.require(
            warp, lane, step.pc, address, bytes, transfer.chunk(), local == transfer.fetches());
    if (storage.isShared() != local) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, step.pc));
    }
    return new FabricTransfer.Side(
        storage, run.addresses.offset, local ? Route.DIRECT : run.addresses.routeOf(address, true));
  }
}
