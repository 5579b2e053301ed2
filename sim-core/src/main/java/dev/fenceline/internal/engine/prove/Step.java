package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** An instruction, with its operands as places in a warp's registers; see {@link FlatCode}. */
final class Step {
  /** How the interpreter dispatches. */
  enum Kind {
    COMPUTE,
    CONVERT,
    BRANCH,
    LOAD,
    STORE,
    ATOMIC,
    TEST_PHASE,
    FENCE,
    NOTHING,
    OTHER
  }

  final Instruction instruction;
  final Kind kind;
  final int pc;

  /** Whether it can make an undefined or unspecified value out of none. */
  final boolean taints;

  /** In the order of {@code Operands.of}, and of {@code Operands.written}. */
  final int[] inputs;

  final int[] outputs;

  /** The qualifiers in force for an access, where no wait polls its bytes and where one does. */
  @Nullable Mode mode;

  @Nullable Mode polledMode;

  /** The size of the parts of a strong access that do not tear, once that is known. */
  int unit;

  @Nullable BitSet live;
  boolean reached;

  /** Whether it is a read that acts on its value, and does not just copy it. */
  final boolean usesAtOnce;

  // Asked for each group of lanes that share an address.
  private final Type type;
  private final int bytes;

  Step(Instruction instruction, int pc, int[] inputs, int[] outputs) {
    this.instruction = instruction;
    this.pc = pc;
    this.inputs = inputs;
    this.outputs = outputs;
    kind = kindOf(instruction);
    taints = instruction instanceof Compute compute && compute.operator() == Operator.TAINT;
    usesAtOnce = Misuses.usesAtOnce(instruction);
    type =
        switch (kind) {
          case LOAD -> ((Load) instruction).type();
          case STORE -> ((Store) instruction).type();
          case ATOMIC -> ((Atomic) instruction).type();
          default -> Type.U64;
        };
    int elements = kind == Kind.LOAD ? outputs.length : kind == Kind.STORE ? inputs.length - 1 : 1;
    bytes = elements * type.bytes();
  }

  /** Whether it is a thread's own access, whose first operand may be the address of an alias. */
  boolean takesAliases() {
    return kind == Kind.LOAD || kind == Kind.STORE || kind == Kind.ATOMIC;
  }

  /** The type of each element that an access moves. */
  Type type() {
    return type;
  }

  /** Whether it is a load whose value may be dropped; its second input then says if it is used. */
  boolean isGuarded() {
    return kind == Kind.LOAD && inputs.length > 1;
  }

  /** How many bytes an access moves. */
  int bytes() {
    return bytes;
  }

  Mode writtenMode() {
    if (instruction instanceof TestPhase test) {
      return Mode.of(test.order(), test.scope());
    } else if (instruction instanceof Mbarrier mbarrier) {
      return Mode.of(mbarrier.order(), mbarrier.scope());
    }
    return switch (kind) {
      case LOAD -> ((Load) instruction).mode();
      case STORE -> ((Store) instruction).mode();
      case ATOMIC -> ((Atomic) instruction).mode();
      // A transfer counts itself on its mbarrier.
      default -> Mode.of(Order.RELAXED, Scope.CLUSTER);
    };
  }

  private static Kind kindOf(Instruction instruction) {
    if (instruction instanceof Compute) {
      return Kind.COMPUTE;
    } else if (instruction instanceof Convert) {
      return Kind.CONVERT;
    } else if (instruction instanceof Branch) {
      return Kind.BRANCH;
    } else if (instruction instanceof Load) {
      return Kind.LOAD;
    } else if (instruction instanceof Store) {
      return Kind.STORE;
    } else if (instruction instanceof Atomic) {
      return Kind.ATOMIC;
    } else if (instruction instanceof TestPhase) {
      return Kind.TEST_PHASE;
    } else if (instruction instanceof Fence) {
      return Kind.FENCE;
    }

    return instruction instanceof Instruction.Limit
            || instruction instanceof Instruction.LaunchDependents
            || (instruction instanceof Instruction.Warning warning && warning.reading() == null)
        ? Kind.NOTHING
        : Kind.OTHER;
  }
}
