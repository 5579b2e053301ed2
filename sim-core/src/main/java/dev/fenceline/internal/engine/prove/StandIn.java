package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/**
 * What makes a block stand in for whichever of some drawers gets a certain result. It has keys of
 * its own, and so follows nothing that only some of them do.
 *
 * @param unit how much of a block it is
 * @param counter what the tickets are drawn from; null for a winner
 * @param ticket how many were drawn before its own
 * @param blockIndex what is known of its index
 */
record StandIn(
    Drawer.Unit unit, @Nullable Object counter, int ticket, @Nullable Symbol blockIndex) {
  /** Whether it has all that an instruction other than an access could involve. */
  boolean canRun(Instruction instruction) {
    Drawer.Unit needed = null;
    if (instruction instanceof Barrier barrier && barrier.level() == Scope.CTA) {
      needed = barrier.ofWarp() ? Drawer.Unit.WARP : Drawer.Unit.BLOCK;
    } else if (instruction instanceof Exchange exchange) {
      needed =
          exchange.kind() == Exchange.Kind.SUM || exchange.kind() == Exchange.Kind.LEAVE
              ? Drawer.Unit.BLOCK
              : Drawer.Unit.WARP;
    } else if (instruction instanceof Fork || instruction instanceof Join) {
      needed = Drawer.Unit.BLOCK;
    } else if (instruction instanceof Exit
        || instruction instanceof Trap
        || (instruction instanceof Instruction.AwaitPrimary && counter != null)
        || instruction instanceof Instruction.Depart) {
      needed = Drawer.Unit.THREAD;
    }
    return needed != null && unit.compareTo(needed) >= 0;
  }
}
