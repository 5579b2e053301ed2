package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.kernel.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads a thread's instructions for what it waits for, and what it has yet to write. */
public final class CodeReader {
  /** How many definitions one question may follow; formulas can share operands. */
  private static final int EFFORT = 200;

  private static final PolledFormula UNKNOWN = new PolledFormula.Unknown();

  private final ExecutionIndex run;
  private final int thread;
  private final List<Instruction> code;
  private final @Nullable Loop loop;
  private int effort;

  public CodeReader(ExecutionIndex run, int thread) {
    this(run, thread, null);
  }

  /** For a thread that spins in a loop, whose reads are then unknowns rather than numbers. */
  public CodeReader(ExecutionIndex run, int thread, @Nullable Loop loop) {
    this.run = run;
    this.thread = thread;
    this.loop = loop;
    code = run.code(thread);
  }

  /** What an operand is at an instruction, if that is known. */
  public Optional<Long> number(Operand operand, int pc) {
    effort = EFFORT;
    return valueOf(operand, pc).evaluate(polled -> Optional.empty());
  }

  /** The test that would end the spin, if it is simple. */
  public Optional<PolledFormula> exitTest() {
    if (loop == null) {
      return Optional.empty();
    }
    PolledFormula test = null;
    for (int pc = loop.end(); pc >= loop.head(); pc--) {
      if (code.get(pc) instanceof Instruction.Branch branch) {
        effort = EFFORT;
        PolledFormula condition = valueOf(branch.condition(), pc);
        if (!condition.isPolled()) {
          continue;
        }
        boolean leaves = !loop.contains(branch.destination());
        if (!leaves && branch.destination() != loop.head()) {
          return Optional.empty();
        }
        PolledFormula own = condition.asTest(leaves);
        test =
            test == null
                ? own
                : new PolledFormula.Apply(leaves ? Operator.OR : Operator.AND, Type.U32, own, test);
      }
    }
    return Optional.ofNullable(test);
  }

  /** For each address known to be written from some instruction on, the first that writes it. */
  public Map<Long, Integer> writesFrom(int start) {
    Map<Long, Integer> writes = new LinkedHashMap<>();
    for (int pc = start; pc < code.size(); pc++) {
      Operand address = null;
      int elements = 1;
      int bytes = 0;
      if (code.get(pc) instanceof Instruction.Store store) {
        address = store.address();
        elements = store.values().size();
        bytes = store.type().bytes();
      } else if (code.get(pc) instanceof Instruction.Atomic atomic) {
        address = atomic.address();
      }
      effort = EFFORT;
      if (address != null && valueOf(address, pc) instanceof PolledFormula.Known known) {
        for (long element = 0; element < elements; element++) {
          writes.putIfAbsent(known.bits() + element * bytes, pc);
        }
      }
    }
    return writes;
  }

  private PolledFormula valueOf(Operand operand, int use) {
    if (operand instanceof Operand.Constant constant) {
      return new PolledFormula.Known(constant.bits());
    }
    int register = ((Operand.Register) operand).index();
    int pc = effort-- > 0 ? onlyDefinition(register, use) : -1;
    if (pc < 0) {
      return UNKNOWN;
    }
    Instruction instruction = code.get(pc);
    if (instruction instanceof Instruction.Compute compute) {
      return computed(compute, pc);
    }
    if (instruction instanceof Instruction.Convert convert) {
      PolledFormula value = valueOf(convert.value(), pc);
      return value instanceof PolledFormula.Known known
          ? new PolledFormula.Known(Arithmetic.convert(convert.to(), convert.from(), known.bits()))
          : value;
    }
    return loaded(pc, Operands.written(instruction).indexOf(register));
  }

  private PolledFormula computed(Instruction.Compute compute, int pc) {
    PolledFormula a = valueOf(compute.a(), pc);
    PolledFormula b = valueOf(compute.b(), pc);
    PolledFormula c = valueOf(compute.c(), pc);
    if (a instanceof PolledFormula.Known x
        && b instanceof PolledFormula.Known y
        && c instanceof PolledFormula.Known z) {
      return new PolledFormula.Known(
          Arithmetic.apply(compute.operator(), compute.type(), x.bits(), y.bits(), z.bits()));
    }
    if (compute.operator() == Operator.MOVE) {
      return a;
    }
    PolledFormula applied = new PolledFormula.Apply(compute.operator(), compute.type(), a, b);
    return applied.isPolled()
            && compute.operator() != Operator.SELECT
            && compute.operator().compareTo(Operator.DEC) <= 0
        ? applied
        : UNKNOWN;
  }

  /** What an element of a load last gave. */
  private PolledFormula loaded(int pc, int element) {
    int last =
        run.execution()
            .ofThread(thread)
            .intStream()
            .filter(id -> run.event(id).pc() == pc && run.event(id).isRead())
            .reduce(-1, (earlier, later) -> later);
    if (last < 0) {
      return UNKNOWN;
    }
    Action.Access first = run.event(run.step(last)).access();
    long offset = first.offset() + (long) element * first.width();
    for (int id : run.eventsOfStep(last)) {
      Action.Access part = run.event(id).access();
      if (!part.writes() && part.offset() <= offset && offset < part.offset() + part.bytes()) {
        long bits = Arithmetic.normalise(run.type(id), run.elementBits(id, offset));
        return loop != null && loop.contains(pc)
            ? new PolledFormula.Polled(id, offset, run.names().memory(part, offset, part.width()))
            : new PolledFormula.Known(bits);
      }
    }
    return UNKNOWN;
  }

  /** The one instruction whose value a register can hold at a use, or -1 if there may be others. */
  private int onlyDefinition(int register, int use) {
    int definition = use - 1;
    while (definition >= 0 && !defines(definition, register)) {
      definition--;
    }
    for (int pc = 0; definition >= 0 && pc < code.size(); pc++) {
      if (code.get(pc) instanceof Instruction.Branch branch
          && branch.destination() > definition
          && branch.destination() <= use) {
        if (pc < definition
            || IntStream.rangeClosed(use, pc).anyMatch(at -> defines(at, register))) {
          return -1;
        }
      }
    }
    return definition;
  }

  private boolean defines(int pc, int register) {
    return Operands.written(code.get(pc)).contains(register);
  }
}
