package dev.fenceline.internal.program;

import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Trap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Shared code as one thread runs it: with the values and the branches that its indices decide.
 * Positions stay as they are, and what the thread skips does nothing. Code that asks for no index
 * is its own view.
 */
public final class ThreadView {
  private final List<Instruction> code;
  private final List<Region> regions;
  private final Map<Operand, Long> indices;
  private final BitSet labels = new BitSet();

  /** By label, what each register surely holds there, or null. */
  private final Map<Integer, @Nullable Long[]> atLabel = new HashMap<>();

  private final BitSet pending = new BitSet();

  /** By position, the instruction with its known operands, or null if it is never reached. */
  private final @Nullable Instruction[] folded;

  private ThreadView(Code shared, List<Region> regions, long gpu, long block, long thread) {
    code = shared.instructions();
    this.regions = regions;
    indices =
        Map.of(
            Operand.Special.GPU_INDEX, gpu,
            Operand.Special.BLOCK_INDEX, block,
            Operand.Special.THREAD_INDEX, thread);
    folded = new Instruction[code.size()];
    for (Instruction instruction : code) {
      if (instruction instanceof Branch branch) {
        labels.set(branch.destination());
      } else if (instruction instanceof Fork fork) {
        labels.set(fork.entry());
      }
    }
    @Nullable Long[] zeros = new Long[shared.registers()];
    Arrays.fill(zeros, 0L);
    merge(0, zeros);
    while (!pending.isEmpty()) {
      run(pending.nextSetBit(0));
    }
  }

  /** A thread's instructions, with constants for the operands that are known. */
  public static List<Instruction> of(
      Code code, List<Region> regions, int gpu, int block, int thread) {
    return asksForIndex(code)
        ? new ThreadView(code, regions, gpu, block, thread).instructions(true)
        : code.instructions();
  }

  /** A block of a launch, in which threads share their code only if they take the same branches. */
  public static Launch.Block split(Launch launch, int position, List<Region> regions) {
    Launch.Block block = launch.blocks().get(position);
    Map<List<Instruction>, Code> variants = new HashMap<>();
    List<Code> threads = new ArrayList<>();
    for (Code code : block.threads()) {
      threads.add(
          !asksForIndex(code)
              ? code
              : variants.computeIfAbsent(
                  new ThreadView(code, regions, launch.gpu(), position, threads.size())
                      .instructions(false),
                  own -> new Code(own, code.registers(), code.sites())));
    }
    return new Launch.Block(block.cluster(), threads);
  }

  private static boolean asksForIndex(Code code) {
    return code.instructions().stream()
        .anyMatch(step -> Operands.of(step).stream().anyMatch(Operand.Special.class::isInstance));
  }

  private List<Instruction> instructions(boolean withValues) {
    Instruction[] own = new Instruction[code.size()];
    for (int pc = code.size() - 1, nextReached = code.size(); pc >= 0; pc--) {
      Instruction known = folded[pc];
      Instruction nothing = new Branch(Operand.ZERO, pc + 1);
      if (known instanceof Branch branch && branch.condition() instanceof Operand.Constant holds) {
        own[pc] =
            holds.bits() == 0 || branch.destination() == nextReached
                ? nothing
                : new Branch(Operand.ONE, branch.destination());
      } else {
        own[pc] = known == null ? nothing : withValues ? known : code.get(pc);
      }
      nextReached = known == null ? nextReached : pc;
    }
    return List.of(own);
  }

  /** Follows the code from one label to the next. */
  private void run(int label) {
    pending.clear(label);
    @Nullable Long[] values = Objects.requireNonNull(atLabel.get(label)).clone();
    for (int pc = label; pc < code.size(); pc++) {
      if (pc > label && labels.get(pc)) {
        merge(pc, values);
        return;
      }
      Instruction known =
          Operands.replace(code.get(pc), operand -> valueOf(operand, values), target -> target);
      folded[pc] = known;
      List<Integer> targets = Operands.written(known);
      for (int element = 0; element < targets.size(); element++) {
        values[targets.get(element)] = Operands.knownResult(known, element, regions);
      }
      if (known instanceof Exit || known instanceof Trap) {
        return;
      } else if (known instanceof Fork fork) {
        merge(fork.entry(), values);
      } else if (known instanceof Branch branch && !branch.condition().equals(Operand.ZERO)) {
        merge(branch.destination(), values);
        if (branch.condition() instanceof Operand.Constant) {
          return;
        }
      }
    }
  }

  private void merge(int label, @Nullable Long[] values) {
    @Nullable Long[] known = atLabel.get(label);
    if (known == null) {
      atLabel.put(label, values.clone());
      pending.set(label);
      return;
    }
    for (int register = 0; register < known.length; register++) {
      if (known[register] != null && !Objects.equals(known[register], values[register])) {
        known[register] = null;
        pending.set(label);
      }
    }
  }

  private Operand valueOf(Operand operand, @Nullable Long[] values) {
    Long bits =
        operand instanceof Operand.Register register
            ? values[register.index()]
            : indices.get(operand);
    return bits == null ? operand : new Operand.Constant(bits);
  }
}
