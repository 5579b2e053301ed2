package dev.fenceline.ptx.internal.writer;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;

/** What differs between plain PTX and the harness. Each method prints the lines that it needs. */
interface Surroundings {
  /** Where an instruction stands: in the first thread that runs its code. */
  record At(int thread, int pc) {}

  /**
   * A machine address.
   *
   * @param space ".global", ".shared", or nothing for a generic address
   * @param base a register or a variable; of the scratch registers, only %t3
   */
  record Location(String space, String base, long offset) {
    String plus(long more) {
      return "[" + base + (offset + more == 0 ? "" : "+" + (offset + more)) + "]";
    }
  }

  /** Comes before a thread's first instruction. */
  void enter(int thread);

  /** Turns one of the program's addresses into the machine's. */
  Location locate(At at, Operand address, int bytes);

  /** Jumps back to a label. Of the scratch registers it may change %t0, %w0, %w1 and %p0. */
  void repeat(At at, String label);

  /** Reports an assertion if %p0 is true. */
  void check(At at, String message);

  void trap(At at, Instruction.Trap trap);

  void barrier(At at, Instruction.Barrier barrier);

  /** Comes before a vote or shuffle, whose mask is in %w7. */
  void gather(At at, Instruction.Exchange.Kind kind);

  /** Comes before an attendance, and takes the lanes that have departed out of %w7. */
  void attend(At at);

  void depart();

  /** Adds a value over some threads of the block, and leaves the sum in %t6. */
  void sum(At at, Instruction.Exchange exchange);

  void choose(Instruction.Choose choice);

  /** Ends a thread. */
  void exit(int thread);
}
