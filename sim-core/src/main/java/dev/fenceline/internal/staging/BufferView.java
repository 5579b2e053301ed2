package dev.fenceline.internal.staging;

import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import org.jspecify.annotations.Nullable;

/**
 * A buffer, and which copy of it is meant.
 *
 * @param rank null for the copy of whichever thread uses it
 */
record BufferView(DeclaredMemory.Allocation allocation, @Nullable StagedValue rank)
    implements Buffer, StagedAddress.Base {
  private static final long REGION_STRIDE = Region.address(1, 0) - Region.address(0, 0);

  @Override
  public Type type() {
    return allocation.type();
  }

  @Override
  public long count() {
    return allocation.count();
  }

  @Override
  public Buffer on(int rank) {
    if (!allocation.isShared() && (rank < 0 || rank >= allocation.copies())) {
      throw new Refusal(noSuchGpu("GPU " + rank));
    }
    return on(StagedValue.ofBits(Type.S32, rank));
  }

  @Override
  public Buffer on(Value rank) {
    if (allocation.isShared()) {
      throw new Refusal(
          "`" + allocation.name() + "` is shared memory, which only its own block can reach");
    }
    return new BufferView(allocation, StagedValue.of(rank).integer("a rank"));
  }

  @Override
  public Address at(long index) {
    return StagedAddress.at(this, type()).plus(index);
  }

  /** The address of the first element, as the given thread sees it. */
  @Override
  public Value start(StagedThread thread) {
    long first = Region.address(thread.memory().owned(allocation).first(), 0);
    if (allocation.isShared()) {
      return StagedValue.ofBits(Type.U64, first);
    }
    if (rank == null) {
      return StagedValue.ofBits(Type.U64, first + thread.rank() * REGION_STRIDE);
    }
    if (rank.isConstant() && rank.bits() >= 0 && rank.bits() < allocation.copies()) {
      return StagedValue.ofBits(Type.U64, first + rank.bits() * REGION_STRIDE);
    }
    // The region after the last GPU's is another buffer's, so the engine would see nothing wrong.
    Value gpu = rank.to(Type.U64);
    Condition missing = gpu.atLeast(allocation.copies());
    if (!StagedCondition.of(missing).isAlways(false)) {
      thread.misuse(missing, noSuchGpu("this GPU"));
    }
    return StagedValue.ofBits(Type.U64, first).plus(gpu.times(REGION_STRIDE));
  }

  private String noSuchGpu(String gpu) {
    return "there is no copy of `"
        + allocation.name()
        + "` on "
        + gpu
        + "; ranks run from 0 to "
        + (allocation.copies() - 1);
  }
}
