package dev.fenceline.internal.program.analysis;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.*;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which registers can still matter at each point of some code. A count that only feeds itself does
 * not.
 */
public final class Liveness {
  /** Which uses of a register count. */
  enum Uses {
    ALL,
    /** Not the length of a sleep. */
    BUT_SLEEPS,
    /** Nor what the clock shows. */
    BUT_TIME,
    /** Neither the length of a sleep, nor what only decides whether the thread traps. */
    BUT_TRAPS
  }

  private final Uses uses;
  private final @Nullable Traps traps;
  private final List<Instruction> code;
  private final BitSet atExit;
  private final Int2ObjectMap<BitSet> atLabel = new Int2ObjectOpenHashMap<>(4);
  private @Nullable BitSet everRead;
  private boolean solved;

  /** Analyses code whose caller reads the given registers after it exits. */
  public Liveness(List<Instruction> code, BitSet atExit) {
    this(code, atExit, Uses.ALL, null);
  }

  Liveness(List<Instruction> code, BitSet atExit, Uses uses, @Nullable Traps traps) {
    this.uses = uses;
    this.traps = uses == Uses.BUT_TRAPS ? traps : null;
    this.code = code;
    this.atExit = atExit;
    for (int pc = 0; pc < code.size(); pc++) {
      if (code.get(pc) instanceof Branch branch && branch.destination() != pc + 1) {
        atLabel.put(branch.destination(), new BitSet());
        atLabel.put(pc + 1, new BitSet());
      } else if (code.get(pc) instanceof Fork fork) {
        atLabel.put(fork.entry(), new BitSet());
      }
    }
  }

  /** The registers live at either successor of a branch, or at the entry of an agent. */
  public BitSet at(int label) {
    // Code with no loop never asks.
    while (!solved) {
      solved = !sweep();
    }
    return soFar(label);
  }

  /** The registers live before any instruction. */
  public BitSet before(int pc) {
    int label = pc;
    while (label < code.size() && !atLabel.containsKey(label)) {
      label++;
    }
    BitSet live = (BitSet) at(label).clone();
    while (label > pc) {
      stepBack(--label, live);
    }
    return live;
  }

  private BitSet soFar(int label) {
    return label >= code.size() ? atExit : requireNonNull(atLabel.get(label));
  }

  public boolean isEverRead(int register) {
    if (everRead == null) {
      BitSet all = (BitSet) atExit.clone();
      code.forEach(instruction -> Operands.read(instruction).forEach(all::set));
      everRead = all;
    }
    return everRead.get(register);
  }

  public static boolean isUnconditional(Branch branch) {
    return branch.condition() instanceof Operand.Constant constant && constant.bits() != 0;
  }

  /** One backward pass; returns whether it learnt anything. */
  private boolean sweep() {
    boolean changed = false;
    BitSet live = (BitSet) atExit.clone();
    for (int pc = code.size() - 1; pc >= 0; pc--) {
      stepBack(pc, live);
      BitSet known = atLabel.get(pc);
      if (known != null && !known.equals(live)) {
        known.or(live);
        changed = true;
      }
    }
    return changed;
  }

  /** Turns the registers live after an instruction into those live before it. */
  private void stepBack(int pc, BitSet live) {
    Instruction instruction = code.get(pc);
    if (instruction instanceof Compute c
        && (c.operator() == Operator.SLEEP || c.operator() == Operator.CLOCK)) {
      boolean sleeps = uses == Uses.ALL && c.operator() == Operator.SLEEP;
      boolean timed = sleeps || (uses != Uses.BUT_TIME && live.get(c.target()));
      live.clear(c.target());
      if (timed && c.a() instanceof Operand.Register time) {
        live.set(time.index());
      }
      if (sleeps && c.b() instanceof Operand.Register length) {
        live.set(length.index());
      }
      return;
    } else if (traps != null && traps.isSureFrom(pc)) {
      live.clear();
      return;
    }
    boolean unused =
        (instruction instanceof Compute || instruction instanceof Convert)
            && !live.get(Operands.written(instruction).get(0));
    Operands.written(instruction).forEach(live::clear);
    if (instruction instanceof Exit || instruction instanceof Trap) {
      live.clear();
      live.or(atExit);
    } else if (instruction instanceof Fork fork) {
      live.or(soFar(fork.entry()));
    } else if (instruction instanceof Branch branch && branch.destination() != pc + 1) {
      if (isUnconditional(branch)) {
        live.clear();
      }
      live.or(soFar(branch.destination()));
    }
    // A branch to the next instruction makes a dependency, but no use of the value.
    boolean onlyDepends = instruction instanceof Branch branch && branch.destination() == pc + 1;
    if (!onlyDepends && !unused && (traps == null || !traps.guards(pc))) {
      Operands.read(instruction).forEach(live::set);
    }
  }
}
