package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction.Choose;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.ptx.internal.flow.Convergence;
import dev.fenceline.ptx.internal.flow.Graph;
import dev.fenceline.ptx.internal.module.Origin;

/**
 * What {@code activemask} gives: each lane alone, or all that can be there together. In a tiny
 * block those split in every way; otherwise their mask is unspecified, as it is one of too many.
 */
final class ActiveLanes {
  /** The most threads of a block whose every grouping is tried. */
  private static final int MOST_SPLIT = 4;

  private final Emitter out;
  private final Symbols symbols;
  private final Emitter.Insertion start;
  private final int together;
  private final int othersMayJoin;
  private boolean converges;

  ActiveLanes(Emitter out, Symbols symbols) {
    this.out = out;
    this.symbols = symbols;
    start = out.reserve();
    together = out.newRegister();
    othersMayJoin = out.newRegister();
  }

  Operand mask() {
    Operand own = symbols.special("%lanemask_eq");
    if ((sharesOutJob(out.origin()) && out.grounds().holds(Assumption.TOOLKIT_ACTIVEMASK))
        || !out.grounds().choices().converged()) {
      return own;
    }
    if (!converges) {
      converges = true;
      out.insert(start, this::startTogether);
    }
    Operand open = out.op(MOVE, U8, Emitter.register(othersMayJoin));
    Operand all = Emitter.register(together);
    Operand several = out.op(NE, U32, all, own);
    Operand large = out.op(GT, U32, out.input(Input.BLOCK_SIZE), MOST_SPLIT);
    int mask = out.newRegister();
    out.set(mask, all);
    out.when(out.op(AND, U8, out.not(large), several), () -> split(all, mask));
    Operand untried = out.op(OR, U8, open, out.op(AND, U8, large, several));
    return out.define(
        target ->
            Taint.marking(target, Emitter.register(mask), Taint.Origin.ACTIVE_LANES, untried));
  }

  /** Completes the graph of a kernel that has been decoded. */
  void track(Graph graph) {
    if (converges) {
      Convergence.track(graph, together, othersMayJoin);
    }
  }

  /** Whether a header of the toolkit asks for its own use; cooperative groups hand the mask on. */
  private static boolean sharesOutJob(Origin line) {
    Origin caller = line.caller();
    return line.isInToolkit()
        && caller != null
        && caller.isInToolkit()
        && !caller.path().contains("cooperative_groups");
  }

  private void startTogether() {
    Operand first = out.op(AND, U32, out.input(Input.THREAD), -Warps.SIZE);
    Operand left = out.op(SUB, U32, out.input(Input.BLOCK_SIZE), first);
    out.set(together, out.op(SUB, U32, out.op(SHL, U64, Operand.ONE, left), 1));
  }

  /** Each lane picks a group, which is named after a lane up to its own. */
  private void split(Operand all, int mask) {
    int group = out.newRegister();
    out.set(group, Operand.ZERO);
    for (int lane = 1; lane < MOST_SPLIT; lane++) {
      Choose choose = new Choose(group, lane + 1);
      out.when(out.op(EQ, U32, symbols.special("%laneid"), lane), () -> out.emit(choose));
    }
    for (int name = 0; name < MOST_SPLIT; name++) {
      Operand isIn = out.op(EQ, U32, Emitter.register(group), name);
      Operand members =
          out.define(
              target ->
                  new Exchange(
                      target,
                      Exchange.Kind.BALLOT,
                      all,
                      isIn,
                      Operand.ZERO,
                      Convergence.QUALIFIER));
      out.set(mask, out.select(isIn, members, Emitter.register(mask)));
    }
  }
}
