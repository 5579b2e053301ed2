package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.analysis.Liveness;
import dev.fenceline.internal.program.analysis.Loops;
import it.unimi.dsi.fastutil.longs.Long2IntMap;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Code, decoded for the lanes that run it together. Their registers are one array: each register
 * for every lane, and then the values that all lanes share, constants among them.
 */
final class FlatCode {
  private static final int[] NONE = {};

  final Code code;

  /** They end in an exit. */
  final Step[] steps;

  /** 32, or 1 for a thread with code of its own. */
  final int width;

  /** The place of the first shared value. */
  final int uniform;

  final Position firstUser;

  /** The registers of a warp or an agent that has ended, for the next agent. */
  long @Nullable [] spare;

  /** The warps and launches that may yet run it. */
  int users;

  private final LongArrayList constants = new LongArrayList();
  private final Long2IntMap constantPlaces = new Long2IntOpenHashMap();
  private final Set<Restriction> restrictions = EnumSet.noneOf(Restriction.class);
  private final Map<Integer, int[]> inputsOfAgents = new HashMap<>();
  private @Nullable Liveness liveness;
  private @Nullable Loops loops;

  FlatCode(Code code, int width, Position firstUser) {
    this.code = code;
    this.firstUser = firstUser;
    this.width = width;
    uniform = (code.registers() + 1) * width;
    List<Instruction> instructions = code.instructions();
    steps = new Step[instructions.size() + 1];
    for (int pc = 0; pc < instructions.size(); pc++) {
      steps[pc] = decode(instructions.get(pc), pc);
      if (instructions.get(pc) instanceof Instruction.RestrictedFence fence) {
        restrictions.add(fence.restriction());
      }
    }
    steps[instructions.size()] = new Step(new Exit(), instructions.size(), NONE, NONE);
  }

  boolean has(Restriction fence) {
    return restrictions.contains(fence);
  }

  long[] newRegisters(int firstThread, int block, int gpu) {
    long[] registers = new long[uniform + 2 + constants.size()];
    constants.getElements(0, registers, uniform + 2, constants.size());
    return reuse(registers, firstThread, block, gpu);
  }

  /** The same, from those of a warp that has ended. */
  long[] reuse(long[] registers, int firstThread, int block, int gpu) {
    for (int lane = 0; lane < width; lane++) {
      registers[uniform - width + lane] = (long) firstThread + lane;
    }
    registers[uniform] = block;
    registers[uniform + 1] = gpu;
    return registers;
  }

  /** What to {@code and} a lane's number with, before adding it to an operand's place. */
  int laneMask(int place) {
    return (place - uniform) >> 31;
  }

  /** The number of the register at a place; past the last one for any other operand. */
  int registerAt(int place) {
    return width == 1 ? place : place >> 5;
  }

  /** Whether a register can matter once the thread is about to run an instruction. */
  boolean isLive(int register, int pc) {
    Step step = steps[pc];
    if (step.live == null) {
      if (liveness == null) {
        liveness = new Liveness(code.instructions(), new BitSet());
      }
      step.live = liveness.before(pc);
    }
    return step.live.get(register);
  }

  /** The places of the registers that an agent may read before it writes them. */
  int[] inputsOfAgent(int entry) {
    return inputsOfAgents.computeIfAbsent(
        entry,
        unused ->
            IntStream.range(0, code.registers())
                .filter(register -> isLive(register, entry))
                .map(register -> register * width)
                .toArray());
  }

  /** Whether an instruction is in the body of a wait, as assumptions mean it. */
  boolean polls(int pc) {
    return loops().polls(pc);
  }

  Loops loops() {
    if (loops == null) {
      loops = new Loops(code.instructions(), new BitSet());
    }
    return loops;
  }

  /** The place of an index. */
  int placeOf(Operand.Special index) {
    return switch (index) {
      case THREAD_INDEX -> uniform - width;
      case BLOCK_INDEX -> uniform;
      case GPU_INDEX -> uniform + 1;
    };
  }

  int destination(Step branch) {
    return Math.min(((Branch) branch.instruction).destination(), steps.length - 1);
  }

  private Step decode(Instruction instruction, int pc) {
    List<Operand> operands = Operands.of(instruction);
    List<Integer> targets = Operands.written(instruction);
    int[] inputs = new int[operands.size()];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = placeOf(operands.get(i));
    }
    int[] outputs = targets.isEmpty() ? NONE : new int[targets.size()];
    for (int i = 0; i < outputs.length; i++) {
      outputs[i] = targets.get(i) * width;
    }
    return new Step(instruction, pc, inputs, outputs);
  }

  private int placeOf(Operand operand) {
    if (operand instanceof Operand.Register register) {
      return register.index() * width;
    }
    if (operand instanceof Operand.Constant constant) {
      // Code that one thread runs once does not repay the search.
      int place = width == 1 ? 0 : constantPlaces.get(constant.bits());
      if (place == 0) {
        place = uniform + 2 + constants.size();
        constants.add(constant.bits());
        if (width > 1) {
          constantPlaces.put(constant.bits(), place);
        }
      }
      return place;
    }
    return placeOf((Operand.Special) operand);
  }
}
