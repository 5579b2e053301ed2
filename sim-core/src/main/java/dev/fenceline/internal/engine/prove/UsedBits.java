package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.Arrays;
import java.util.Objects;

/** Which bits of a register can matter, as only the top one of an arrival's result may. */
final class UsedBits {
  private static final long ALL = -1;
  private static final int DEEPEST = 12;
  private static final int MOST_VISITS = 4096;

  private final FlatCode code;
  private final Long2LongMap known = new Long2LongOpenHashMap();

  UsedBits(FlatCode code) {
    this.code = code;
  }

  /** Those that matter once a thread is about to run an instruction. */
  long before(int register, int pc) {
    return before(register, pc, 0);
  }

  private long before(int register, int pc, int depth) {
    long key = (long) register << Integer.SIZE | pc;
    if (!known.containsKey(key)) {
      // A value that feeds itself is taken to matter in full.
      known.put(key, ALL);
      known.put(key, depth == DEEPEST ? ALL : search(register, pc, depth));
    }
    return known.get(key);
  }

  private long search(int register, int start, int depth) {
    long used = 0;
    IntSet seen = new IntOpenHashSet();
    IntArrayList left = IntArrayList.of(start);
    while (!left.isEmpty() && used != ALL) {
      int pc = left.popInt();
      if (!seen.add(pc) || !code.isLive(register, pc)) {
        continue;
      }
      Step step = code.steps[pc];
      for (int i = 0; i < step.inputs.length; i++) {
        used |= step.inputs[i] == register * code.width ? usedBy(step, i, depth) : 0;
      }
      if (seen.size() > MOST_VISITS || step.instruction instanceof Fork) {
        return ALL;
      }
      if (Arrays.stream(step.outputs).noneMatch(place -> place == register * code.width)) {
        left.addElements(left.size(), Rejoins.successors(code, pc));
      }
    }
    return used;
  }

  private long usedBy(Step step, int input, int depth) {
    if (step.kind != Step.Kind.COMPUTE && step.kind != Step.Kind.CONVERT) {
      return ALL;
    }
    long result = before(code.registerAt(step.outputs[0]), step.pc + 1, depth + 1);
    if (result == 0) {
      return 0;
    }
    if (step.instruction instanceof Convert convert) {
      return convert.to().isFloat() || convert.from().isFloat()
          ? ALL
          : through(convert.from(), through(convert.to(), result));
    }
    Compute compute = (Compute) step.instruction;
    Type type = compute.type();
    if (type.isFloat() || input == 2) {
      return ALL;
    }
    long bits = through(type, result);
    long all = Symbol.mask(type.bytes());
    long sign = all ^ all >>> 1;
    Long other =
        (input == 0 ? compute.b() : compute.a()) instanceof Operand.Constant constant
            ? Arithmetic.normalise(type, constant.bits())
            : null;
    long distance = compute.b() instanceof Operand.Constant constant ? constant.bits() : -1;
    boolean shifts = input == 0 && distance >= 0 && distance < Long.bitCount(all);
    boolean signed = type.isSigned() && input == 0 && other != null;
    return switch (compute.operator()) {
      case MOVE, SELECT, XOR, OR -> bits;
      case AND -> other == null ? bits : bits & other;
      case ADD, SUB, MUL -> bits == 0 ? 0 : ALL >>> Long.numberOfLeadingZeros(bits);
      case SHL -> shifts ? bits >>> distance : ALL;
      case SHR -> shifts ? (bits << distance & all) | (type.isSigned() ? sign : 0) : ALL;
      case LT, GE -> signed && Objects.equals(other, 0L) ? sign : all;
      case GT, LE -> signed && Objects.equals(other, -1L) ? sign : all;
      case EQ, NE -> all;
      default -> ALL;
    };
  }

  /** The bits of a value that decide some of the register that holds it in a type. */
  private static long through(Type type, long bits) {
    long all = Symbol.mask(type.bytes());
    return (bits & all) | (type.isSigned() && (bits & ~all) != 0 ? all ^ all >>> 1 : 0);
  }
}
