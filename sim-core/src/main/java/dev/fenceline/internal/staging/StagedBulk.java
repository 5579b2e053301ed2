package dev.fenceline.internal.staging;

import static java.util.Objects.requireNonNull;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.BulkOps;
import dev.fenceline.kernel.MbarrierOps;
import java.util.List;

/** Records bulk copies. */
record StagedBulk(StagedTransfers transfers) implements BulkOps {
  @Override
  public void load(Address destination, Address source, long bytes, MbarrierOps completion) {
    transfers.issue(true, null, destination, List.of(source), bytes, requireNonNull(completion));
  }

  @Override
  public void store(Address destination, Address source, long bytes) {
    transfers.issue(false, null, source, List.of(destination), bytes, null);
  }

  @Override
  public void reduce(AtomicOp op, Address destination, Address source, long bytes) {
    transfers.issue(false, requireNonNull(op), source, List.of(destination), bytes, null);
  }

  @Override
  public void commit() {
    transfers.submit();
  }

  @Override
  public void awaitGroups(int pending) {
    transfers.drain(false, pending);
  }

  @Override
  public void awaitGroupReads(int pending) {
    transfers.drain(true, pending);
  }
}
