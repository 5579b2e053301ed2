package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A pass of a wait that loads too many words for each combination of their values to be tried. It
 * is followed down every path with all but one of them unknown, to show that one stale word is
 * enough to fail it. A register is known as a few values, of which it holds one.
 */
public final class WidePass {
  private static final int MOST_VALUES = 4;
  private static final Set<Long> TRUTHS = Set.of(0L, 1L);
  private static final Set<Long> ZERO = Set.of(0L);

  /** The writer of a register that can differ from one pass to the next. */
  private static final int VARIES = -1;

  /**
   * @param values null if it could hold anything
   * @param writer the instruction that computes it alike in every pass, or {@link #VARIES}
   */
  private record Content(@Nullable Set<Long> values, int writer) {}

  /** What was there before the loop. */
  private static final Content OLD = new Content(null, Integer.MAX_VALUE);

  private final List<Instruction> code;
  private final Loop loop;

  /** By instruction, the registers written on the way there. */
  private final Map<Integer, Map<Integer, Content>> reached = new HashMap<>();

  private boolean leaves;
  private boolean isRegular = true;

  private WidePass(List<Instruction> code, Loop loop, int load, Map<Integer, Long> found) {
    this.code = code;
    this.loop = loop;
    reached.put(loop.head(), new HashMap<>());
    for (int pc = loop.head(); pc <= loop.end(); pc++) {
      Map<Integer, Content> registers = reached.remove(pc);
      if (registers != null) {
        run(pc, registers, pc == load ? found : Map.of());
      }
    }
  }

  /**
   * Whether a loop carries nothing, only computes, fences and loads, and always from the same
   * places.
   */
  public static boolean suits(List<Instruction> code, Loop loop) {
    return loop.kind() == Loop.Kind.WAIT
        && loop.start() == loop.head()
        && new WidePass(code, loop, -1, Map.of()).isRegular;
  }

  /**
   * Whether each pass of such a loop goes round again if a load leaves some values in its targets.
   */
  public static boolean failsOn(
      List<Instruction> code, Loop loop, int load, Map<Integer, Long> found) {
    return !new WidePass(code, loop, load, found).leaves;
  }

  private void run(int pc, Map<Integer, Content> registers, Map<Integer, Long> found) {
    Instruction instruction = code.get(pc);
    List<Content> inputs =
        Operands.of(instruction).stream().map(operand -> contentOf(operand, registers)).toList();
    int writer = inputs.stream().anyMatch(input -> input.writer() == VARIES) ? VARIES : pc;
    if (instruction instanceof Branch branch) {
      Set<Long> condition = inputs.get(0).values();
      if (!ZERO.equals(condition) && branch.destination() != loop.head()) {
        isRegular &= branch.destination() > pc || branch.destination() < loop.head();
        goTo(branch.destination(), new HashMap<>(registers));
      }
      if (condition != null && !condition.contains(0L)) {
        return;
      }
    } else if (instruction instanceof Load load) {
      isRegular &= writer != VARIES && (load.used() == null || load.used().equals(Operand.ONE));
      for (int target : load.targets()) {
        Long value = found.get(target);
        registers.put(target, new Content(value == null ? null : Set.of(value), VARIES));
      }
    } else if (instruction instanceof Compute compute) {
      isRegular &= compute.operator() != Operator.TAINT && compute.operator() != Operator.CLOCK;
      registers.put(compute.target(), new Content(resultsOf(compute, inputs), writer));
    } else if (instruction instanceof Convert convert) {
      Set<Long> values = inputs.get(0).values();
      Set<Long> results =
          values == null
              ? null
              : values.stream()
                  .map(value -> Arithmetic.convert(convert.to(), convert.from(), value))
                  .collect(Collectors.toSet());
      registers.put(convert.target(), new Content(results, writer));
    } else {
      isRegular &= instruction instanceof Fence;
    }
    goTo(pc + 1, registers);
  }

  private void goTo(int pc, Map<Integer, Content> registers) {
    leaves |= !loop.contains(pc);
    reached.merge(pc, registers, WidePass::merged);
  }

  private static Map<Integer, Content> merged(
      Map<Integer, Content> first, Map<Integer, Content> second) {
    second.keySet().forEach(register -> first.putIfAbsent(register, OLD));
    first.replaceAll(
        (register, own) -> {
          Content other = second.getOrDefault(register, OLD);
          Set<Long> values = null;
          if (own.values() != null && other.values() != null) {
            values = new HashSet<>(own.values());
            values.addAll(other.values());
          }
          return new Content(few(values), own.writer() == other.writer() ? own.writer() : VARIES);
        });
    return first;
  }

  private static Content contentOf(Operand operand, Map<Integer, Content> registers) {
    if (operand instanceof Operand.Constant constant) {
      return new Content(Set.of(constant.bits()), OLD.writer());
    }
    return operand instanceof Operand.Register register
        ? registers.getOrDefault(register.index(), OLD)
        : OLD;
  }

  private static @Nullable Set<Long> resultsOf(Compute compute, List<Content> inputs) {
    Operator operator = compute.operator();
    Set<Long> as = inputs.get(0).values();
    Set<Long> bs = inputs.get(1).values();
    Set<Long> cs = inputs.get(2).values();
    if (operator == Operator.SELECT) {
      cs = cs == null ? TRUTHS : cs;
      as = ZERO.equals(cs) ? ZERO : as;
      bs = cs.contains(0L) ? bs : ZERO;
    } else if (operator == Operator.AND && (ZERO.equals(as) || ZERO.equals(bs))) {
      return ZERO;
    }
    if (as == null || bs == null || cs == null) {
      return operator.isComparison() ? TRUTHS : null;
    }
    Set<Long> results = new HashSet<>();
    for (long a : as) {
      for (long b : bs) {
        cs.forEach(c -> results.add(Arithmetic.apply(operator, compute.type(), a, b, c)));
      }
    }
    return few(results);
  }

  private static @Nullable Set<Long> few(@Nullable Set<Long> values) {
    return values == null || values.size() > MOST_VALUES ? null : values;
  }
}
