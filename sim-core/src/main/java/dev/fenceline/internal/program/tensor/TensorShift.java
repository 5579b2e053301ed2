package dev.fenceline.internal.program.tensor;

import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.TensorCoreAccess.Operation;
import dev.fenceline.internal.program.tile.TileMisuse;
import dev.fenceline.internal.program.tile.TilePlan;
import dev.fenceline.internal.program.tile.TileWork;

/**
 * {@code tcgen05.shift}, whose own input is an address: PTX ISA 9.7.16.9.3. That does not say which
 * way is down, so the 32 bytes of each of the warp's lanes become unknown.
 */
public record TensorShift(int blocks) implements TileWork {
  private static final int COLUMNS = 8;

  @Override
  public String name() {
    return Operation.SHIFT.ptx();
  }

  @Override
  public TilePlan plan(long[] inputs) {
    long address = inputs[TensorPlan.COMMON_INPUTS];
    if (TensorMemory.laneOf(address) % Machine.WARP != 0) {
      throw new TileMisuse("the lane of `tcgen05.shift` must be a multiple of 32");
    }
    TensorPlan plan = new TensorPlan(inputs, new TensorCoreAccess(Operation.SHIFT));
    for (int block = 0; block < blocks; block++) {
      plan.write(plan.cells(block, address, TensorPlan.lanes(Machine.WARP, row -> row), COLUMNS));
    }
    return plan.unknown();
  }
}
