package dev.fenceline.ptx.internal.writer;

import dev.fenceline.internal.device.Observation;
import dev.fenceline.internal.program.Threads;
import java.util.List;

/**
 * A module that runs many instances of a program at once, and in which no wait is unbounded. Its
 * three kernels, {@code fill}, {@code run} and {@code collect}, are described in {@code
 * harness.ptx}.
 *
 * @param faults what the numbers 1 and up mean in a record
 */
public record HarnessPtx(
    String text, Requirement requirement, DeviceMemoryMap layout, List<Observation.Fault> faults) {
  /**
   * How many different outcomes the table holds. One more entry counts the runs that found no room.
   */
  public static final int TABLE_SLOTS = 1 << 14;

  /** An entry of the table is a hash, a count and a fault, then the columns, all of 64 bits. */
  public static final int ENTRY_HEAD = 3;

  public static final int NOISE_BYTES = 8 << 20;

  /**
   * The control block has a line for the word that halts a launch, then one for each group's gate.
   */
  public static final int CONTROL_LINE = 128;

  /**
   * Why a launch halted, if it did: an instance hangs, a group never gathered, or too many
   * barriers.
   */
  public static final int HALT_HANG = 1;

  public static final int HALT_APART = 2;
  public static final int HALT_FULL = 3;

  /** Throws {@link UnprintableException} for what the harness cannot run. */
  public static HarnessPtx of(Threads threads, boolean separateDevices) {
    return new Harness(threads, new DeviceMemoryMap(threads, separateDevices)).print();
  }
}
