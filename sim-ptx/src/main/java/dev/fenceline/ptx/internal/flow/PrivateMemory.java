package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A thread's local variables and parameters. Nobody else can see them, so they live in registers,
 * four bytes to each, and their accesses make no events.
 */
public final class PrivateMemory {
  public static final int SLOT = 4;

  /** The name of each variable that is no parameter. */
  public static final String LOCAL = "local memory";

  /** The addresses lie beyond every region's, and their lower half is no common number either. */
  public static final long BASE = 0x3A5B_0000_9B40_0000L;

  public static final long WINDOW = 1L << 36;
  private static final int SPACING = 1 << 17;
  public static final int MOST_BYTES = SPACING / 2;

  /** One variable. */
  public record Slab(String name, long address, int bytes, int firstRegister) {
    public int slots() {
      return (bytes + SLOT - 1) / SLOT;
    }

    public boolean holds(long start, int size) {
      return start >= address && start - address <= bytes - size;
    }

    IntStream registers() {
      return IntStream.range(firstRegister, firstRegister + slots());
    }
  }

  private final List<Slab> slabs = new ArrayList<>();
  private final BitSet local = new BitSet();
  private final int scratch;

  public PrivateMemory(int scratch) {
    this.scratch = scratch;
  }

  public Slab add(String name, int bytes, int firstRegister) {
    Slab slab = new Slab(name, BASE + (slabs.size() + 1L) * SPACING, bytes, firstRegister);
    slabs.add(slab);
    local.set(firstRegister, firstRegister + slab.slots(), name.equals(LOCAL));
    return slab;
  }

  /** The registers that hold local variables, and not parameters. Do not change the set. */
  BitSet localRegisters() {
    return local;
  }

  /** The stores that put a value in the bytes that a variable's register holds. */
  List<Instruction> storesTo(int register, Operand value) {
    Slab slab =
        slabs.stream()
            .filter(each -> register < each.firstRegister() + each.slots())
            .findFirst()
            .orElseThrow();
    int offset = (register - slab.firstRegister()) * SLOT;
    Type type = slab.bytes() - offset < SLOT ? Type.U8 : U32;
    List<Instruction> stores = new ArrayList<>();
    for (int at = offset; at < Math.min(slab.bytes(), offset + SLOT); at += type.bytes()) {
      stores.add(
          new Store(List.of(value), type, new Operand.Constant(slab.address() + at), Mode.WEAK));
    }
    return stores;
  }

  int scratch() {
    return scratch;
  }

  /** The variable that an address is in, or near. */
  Optional<Slab> near(long address) {
    long position = (address - BASE + SPACING / 2) / SPACING - 1;
    return address < BASE || position < 0 || position >= slabs.size()
        ? Optional.empty()
        : Optional.of(slabs.get((int) position));
  }

  /** What a load or store comes to at a known address near a variable. */
  public List<Instruction> resolve(Instruction access, Slab slab, long address) {
    Type type = typeOf(access);
    int size = sizeOf(access);
    if (!slab.holds(address, size) || address % size != 0) {
      return List.of(stray(slab.name()));
    }
    List<Instruction> steps = new ArrayList<>();
    for (int element = 0; element * type.bytes() < size; element++) {
      int offset = (int) (address - slab.address()) + element * type.bytes();
      int slot = slab.firstRegister() + offset / SLOT;
      int shift = offset % SLOT * Byte.SIZE;
      if (access instanceof Load load) {
        read(steps, load.targets().get(element), type, slot, shift);
      } else {
        write(steps, ((Store) access).values().get(element), type, slot, shift);
      }
    }
    return steps;
  }

  static Instruction stray(String variable) {
    return new Trap(
        FindingKind.MISUSE,
        "out of bounds or misaligned: this access misses the thread's own " + variable);
  }

  static int sizeOf(Instruction access) {
    return typeOf(access).bytes()
        * (access instanceof Load load ? load.targets().size() : ((Store) access).values().size());
  }

  static Type typeOf(Instruction access) {
    return access instanceof Load load ? load.type() : ((Store) access).type();
  }

  private void read(List<Instruction> steps, int target, Type type, int slot, int shift) {
    Operand word = new Operand.Register(slot);
    if (type.bytes() == SLOT) {
      steps.add(
          type.isSigned() ? new Convert(target, type, type, word) : Node.moving(target, word));
    } else if (type.bytes() > SLOT) {
      steps.add(
          step(
              scratch,
              SHL,
              U64,
              new Operand.Register(slot + 1),
              new Operand.Constant(Integer.SIZE)));
      steps.add(step(target, OR, U64, word, new Operand.Register(scratch)));
    } else {
      steps.add(step(scratch, SHR, U32, word, new Operand.Constant(shift)));
      steps.add(step(target, MOVE, type, new Operand.Register(scratch), Operand.ZERO));
    }
  }

  private void write(List<Instruction> steps, Operand value, Type type, int slot, int shift) {
    if (type.bytes() >= SLOT) {
      steps.add(step(slot, MOVE, U32, value, Operand.ZERO));
      if (type.bytes() > SLOT) {
        steps.add(step(slot + 1, SHR, U64, value, new Operand.Constant(Integer.SIZE)));
      }
      return;
    }
    Operand part = new Operand.Register(scratch);
    Operand word = new Operand.Register(slot);
    long mask = (1L << (Byte.SIZE * type.bytes())) - 1;
    steps.add(step(scratch, AND, U32, value, new Operand.Constant(mask)));
    steps.add(step(scratch, SHL, U32, part, new Operand.Constant(shift)));
    steps.add(step(slot, AND, U32, word, new Operand.Constant(~(mask << shift))));
    steps.add(step(slot, OR, U32, word, part));
  }

  static Instruction step(int target, Operator operator, Type type, Operand a, Operand b) {
    return new Compute(target, operator, type, a, b, Operand.ZERO);
  }
}
