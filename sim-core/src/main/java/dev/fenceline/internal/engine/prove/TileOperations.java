package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Instruction.Asynchronous;
import dev.fenceline.internal.program.Instruction.TileOperation;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.internal.program.tile.TileMisuse;
import dev.fenceline.internal.program.tile.TilePlan;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Bulk copies and all other work on tiles. It moves its data at once, under the keys of {@link
 * WorkQueues}, so that whatever is not ordered with it races.
 */
final class TileOperations {
  final EqualStores equalStores = new EqualStores();

  private final ProofRun run;
  private final TileAccesses accesses;
  private final List<Region> regions;

  /** How much its work has read, plain bulk copies apart. */
  long bytes;

  TileOperations(ProofRun run, Accessor by, List<Region> regions) {
    this.regions = regions;
    this.run = run;
    accesses = new TileAccesses(run, by);
  }

  /** The result that a lane has the handle of, until it issues more. */
  TileData result(Warp warp, long handle) {
    return requireNonNull(requireNonNull(warp.results)[(int) handle]);
  }

  /** Lanes wait at the instruction until all have come. */
  void issueTogether(Warp warp, Step step, int active) {
    if (warp.all != -1) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(0, step.pc));
    }
    if (warp.issuing != 0 && warp.pcs[Integer.numberOfTrailingZeros(warp.issuing)] != step.pc) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(0, step.pc));
    }
    warp.issuing |= active;
    if (warp.issuing != warp.all) {
      warp.moveTo(step.pc, active);
      warp.runnable &= ~active;
      return;
    }
    warp.issuing = 0;
    issue(warp, 0, step);
    warp.moveTo(step.pc + 1, warp.all);
    warp.runnable = warp.all;
  }

  void issue(Warp warp, int lane, Step step) {
    TileOperation operation = (TileOperation) step.instruction;
    long[] inputs = new long[operation.inputs().size()];
    Arrays.setAll(inputs, i -> warp.read(step.inputs[i], lane));
    TilePlan plan;
    try {
      plan = operation.work().plan(inputs).within(regions);
    } catch (TileMisuse misuse) {
      throw misuse.isUnsupported()
          ? run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc))
          : run.fail(FindingKind.MISUSE, warp.at(lane, step.pc));
    }
    plan.reads().forEach(tile -> bytes += tile.size());
    List<TileData> made = perform(warp, lane, step, plan, inputs.length);
    if (operation.hasResult()) {
      give(warp, lane, step, made.get(plan.writes().size()));
    }
  }

  void copy(Warp warp, int lane, Step step) {
    Transfer transfer = (Transfer) step.instruction;
    int chunk = transfer.chunk();
    int whole = (1 << chunk) - 1;
    long local = warp.read(step.inputs[0], lane);
    long bytes = warp.read(step.inputs[1], lane);
    if (transfer.mayFail()
        || transfer.remote().size() != 1
        || (transfer.fetches() && transfer.reduces())
        || chunk < Long.BYTES
        || (warp.read(step.inputs[2], lane) & whole) != whole) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc));
    }
    if (bytes < 0 || bytes > Integer.MAX_VALUE || bytes % chunk != 0) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, step.pc));
    }
    long remote = warp.read(step.inputs[4], lane);
    Storage near = run.addresses.require(warp, lane, step.pc, local, bytes, chunk, false);
    Storage far =
        run.addresses.require(warp, lane, step.pc, remote, bytes, chunk, !transfer.fetches());
    if (warp.isAgent()
        || !near.isShared()
        || (far.isShared() && !(transfer.fetches() && Region.peerOf(local) >= 0))) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, step.pc));
    }
    int size = (int) bytes;
    Tile from = Tile.of(Proxy.ASYNC, transfer.fetches() ? remote : local, size);
    Tile to =
        new Tile(Proxy.ASYNC, size, transfer.operator(), transfer.type())
            .add(transfer.fetches() ? local : remote, 0, size);
    if (size > 0) {
      perform(warp, lane, step, new TilePlan(List.of(from), List.of(to), size, data -> data), 3);
    } else if (transfer.mbarrier() != null) {
      run.mbarriers.issue(warp, lane, step, warp.read(step.inputs[3], lane), 0, -1);
    }
  }

  /** The mbarrier, if there is one, is the operand at a position. */
  private List<TileData> perform(Warp warp, int lane, Step step, TilePlan plan, int mbarrier) {
    WorkQueue queue = ((Asynchronous) step.instruction).queue();
    WorkQueues.Issued issued = queue == null ? null : run.copies.add(warp, lane, queue);
    int key = issued == null ? run.streams.newKey() : issued.key;
    TileAccesses.Stamp reads =
        new TileAccesses.Stamp(
            key, issued == null ? WorkQueues.READ : issued.count, issued == null ? -1 : key);
    TileAccesses.Stamp writes =
        issued == null
            ? new TileAccesses.Stamp(key, WorkQueues.WRITTEN, -1)
            : new TileAccesses.Stamp(key + 1, issued.count, key);
    List<TileData> read = new ArrayList<>();
    plan.reads().forEach(tile -> read.add(accesses.read(warp, lane, step.pc, reads, tile)));
    List<TileData> made = plan.effect().apply(read);
    for (int i = 0; i < plan.writes().size(); i++) {
      equalStores.begin(warp, lane, step, made.get(i));
      accesses.write(warp, lane, step.pc, writes, plan.writes().get(i), made.get(i));
    }
    if (issued == null) {
      run.copies.expect(key, warp.at(lane, step.pc));
      run.mbarriers.issue(
          warp, lane, step, warp.read(step.inputs[mbarrier], lane), plan.units(), key);
    }
    return made;
  }

  private static void give(Warp warp, int issuer, Step step, TileData result) {
    TileOperation operation = (TileOperation) step.instruction;
    int words = operation.words().size();
    if (step.outputs.length > words) {
      warp.results = warp.results == null ? new TileData[Warp.LANES] : warp.results;
      warp.results[issuer] = result;
    }
    for (int lane = issuer; lane < (operation.isOfWarp() ? Warp.LANES : issuer + 1); lane++) {
      for (int i = 0; i < step.outputs.length; i++) {
        int at = i * Long.BYTES;
        warp.registers[step.outputs[i] + lane] = i < words ? result.get(at, Long.BYTES) : issuer;
        Taints.set(warp, step.outputs[i], lane, i < words ? result.taint(at, Long.BYTES) : null);
      }
    }
  }
}
