package dev.fenceline.ptx.internal.launch;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Checks what buffers hold in the end, by a host thread that follows every launch. */
final class FinalCheck {
  /** Up to this many elements get a check each, which spares a search the reads of a table. */
  private static final int MOST_UNROLLED = 1 << 12;

  /** Far below the number of passes at which a loop is taken to be endless. */
  private static final int LONGEST_LOOP = 1 << 16;

  private static final Operand.Register VALUE = new Operand.Register(0);
  private static final Operand.Register WANTED = new Operand.Register(1);
  private static final Operand.Register INDEX = new Operand.Register(2);
  private static final Operand.Register OFFSET = new Operand.Register(3);
  private static final Operand.Register ADDRESS = new Operand.Register(4);
  private static final Operand.Register GOES_ON = new Operand.Register(5);

  private record Expected(Memory.Buffer buffer, int gpu, List<Long> values, Site site) {
    String message(String element) {
      return "the final value of " + buffer.name() + element + " on GPU " + gpu;
    }
  }

  private final List<Expected> expected = new ArrayList<>();

  void add(Memory.Buffer buffer, int gpu, List<Long> values, Site site) {
    expected.add(new Expected(buffer, gpu, values, site));
  }

  /** The thread's code, unless nothing is expected. */
  Optional<Code> code(Memory memory) {
    if (expected.isEmpty()) {
      return Optional.empty();
    }
    List<Instruction> code = new ArrayList<>();
    List<Site> sites = new ArrayList<>();
    boolean few = expected.stream().mapToLong(each -> each.values().size()).sum() <= MOST_UNROLLED;
    for (Expected each : expected) {
      if (few) {
        unrolled(each, code);
      } else {
        loops(each, memory, code);
      }
      sites.addAll(Collections.nCopies(code.size() - sites.size(), each.site()));
    }
    return Optional.of(new Code(code, few ? 1 : GOES_ON.index() + 1, sites::get));
  }

  private static void unrolled(Expected each, List<Instruction> code) {
    Type type = each.buffer().type();
    for (int i = 0; i < each.values().size(); i++) {
      Cancellation.check();
      long address = each.buffer().address(each.gpu()) + (long) i * type.bytes();
      code.add(new Load(List.of(VALUE.index()), type, new Operand.Constant(address), Mode.WEAK));
      Operand wanted = new Operand.Constant(each.values().get(i));
      code.add(new Check(type, VALUE, wanted, true, each.message("[" + i + "]")));
    }
  }

  private static void loops(Expected each, Memory memory, List<Instruction> code) {
    Type type = each.buffer().type();
    List<Long> values = each.values();
    Long first = values.get(0);
    boolean alike = values.stream().allMatch(first::equals);
    long table =
        alike
            ? 0
            : memory.constants("`final` of " + each.buffer().name(), type, each.gpu(), values);
    code.add(step(INDEX, Operator.MOVE, Operand.ZERO, 0));
    for (int start = 0; start < values.size(); start += LONGEST_LOOP) {
      int head = code.size();
      code.add(step(OFFSET, Operator.MUL, INDEX, type.bytes()));
      code.add(step(ADDRESS, Operator.ADD, OFFSET, each.buffer().address(each.gpu())));
      code.add(new Load(List.of(VALUE.index()), type, ADDRESS, Mode.WEAK));
      if (!alike) {
        code.add(step(ADDRESS, Operator.ADD, OFFSET, table));
        code.add(new Load(List.of(WANTED.index()), type, ADDRESS, Mode.WEAK));
      }
      Operand wanted = alike ? new Operand.Constant(first) : WANTED;
      code.add(new Check(type, VALUE, wanted, true, each.message(Check.ELEMENT), INDEX));
      code.add(step(INDEX, Operator.ADD, INDEX, 1));
      code.add(step(GOES_ON, Operator.LT, INDEX, Math.min(values.size(), start + LONGEST_LOOP)));
      code.add(new Branch(GOES_ON, head));
    }
  }

  private static Instruction step(Operand.Register target, Operator operator, Operand a, long b) {
    return new Compute(
        target.index(), operator, Type.U64, a, new Operand.Constant(b), Operand.ZERO);
  }
}
