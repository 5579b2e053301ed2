package dev.fenceline.internal.execution;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Threads;

/** The kinds of access that restricted fences tell apart. All are of shared or tensor memory. */
public enum AccessClass {
  SHARED,
  /** Those of the memory of the thread's own block. */
  OWN_SHARED,
  MBARRIER_INIT,
  /** Those of tcgen05 operations, and their fences. */
  TENSOR_CORES;

  public boolean includes(Threads threads, Event event) {
    if (this == TENSOR_CORES) {
      return event.isOfTensorCores();
    } else if (event.isFence(Restriction.RELEASE_TO_ASYNC)) {
      // It goes wherever the accesses that it covers do.
      return this != MBARRIER_INIT;
    }
    long owner =
        event.isAccess() ? threads.ownerOfStorage(event.access().cell() >>> Integer.SIZE) : -1;
    return owner >= 0
        && switch (this) {
          case OWN_SHARED -> owner == threads.place(event.thread()).blockId();
          case MBARRIER_INIT ->
              threads.instruction(event.thread(), event.pc()) instanceof Instruction.Mbarrier change
                  && change.kind() == Instruction.Mbarrier.Kind.INIT;
          default -> true;
        };
  }
}
