package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.DIV;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.REM;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.internal.program.Operator.XOR;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.TensorCoreAccess.Operation;
import dev.fenceline.internal.program.tensor.TensorMemory;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.flow.Node;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.Origin;
import dev.fenceline.ptx.internal.module.Spot;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Allocates tensor memory: PTX ISA 9.7.16.7. A warp's first lane does the work, on two hidden
 * words. One has a bit for each unit in use, the size of the last request and a count of them; the
 * other says that the permit is given up. The highest free columns are given, so that no code can
 * count on an address of 0.
 */
final class TensorAllocator {
  private static final int SIZE_SHIFT = TensorMemory.UNITS;
  private static final int SIZE_BITS = 5;
  private static final int COUNT_SHIFT = SIZE_SHIFT + SIZE_BITS;

  private static final Mode TABLE = Mode.of(new TensorCoreAccess(Operation.ALLOCATION));
  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.CTA);
  private static final Mode ORDERED = Mode.of(Order.ACQ_REL, Scope.CTA);

  private final Emitter out;
  private final Symbols symbols;
  private final Declaration cells;
  private final Declaration words;
  private final Emitter.Insertion start;
  private @Nullable Origin firstUse;

  TensorAllocator(Emitter out, Symbols symbols, Spot kernel) {
    this.out = out;
    this.symbols = symbols;
    cells = hidden(kernel, TensorMemory.NAME, TensorMemory.BYTES / Integer.BYTES);
    words = hidden(kernel, TensorMemory.ALLOCATOR, 2);
    start = out.reserve();
  }

  /** The generic address of the block's tensor memory. */
  Operand memory() {
    firstUse = firstUse == null ? out.origin() : firstUse;
    return symbols.addressOf(cells);
  }

  /** Makes it a misuse unless some columns are allocated. */
  void requireAllocated(Operand column, long columns, Mode mode) {
    Operand end = out.op(ADD, U32, column, columns);
    out.misuse(out.op(GT, U32, end, TensorMemory.COLUMNS), TensorMemory.UNALLOCATED);
    Operand word = load(wordOf(out.op(DIV, U32, column, TensorMemory.UNIT)), mode);
    out.misuse(
        out.op(GT, U32, end, out.field(word, 0, TensorMemory.UPPER_HALF)),
        TensorMemory.UNALLOCATED);
  }

  void allocate(Operand destination, Operand columns, boolean paired) {
    Operand units = unitsOf(columns);
    out.misuse(
        load(permit(), RELAXED),
        "`tcgen05.alloc` must not follow `tcgen05.relinquish_alloc_permit` in its block");
    Node again = out.label();
    out.place(again);
    Operand state = load(symbols.addressOf(words), RELAXED);
    Operand last = out.field(state, SIZE_SHIFT, SIZE_BITS);
    out.misuse(
        out.op(AND, U8, out.op(NE, U32, last, 0), out.op(GT, U32, units, last)),
        "`tcgen05.alloc` must not ask for more columns than an earlier one in its block");
    Operand first = Emitter.number(TensorMemory.UNITS);
    for (int unit = 0; unit < TensorMemory.UNITS; unit++) {
      Operand here = Emitter.number(unit);
      Operand taken =
          out.op(
              OR, U32, out.op(REM, U32, here, units), out.op(AND, U32, state, maskOf(here, units)));
      first = out.select(taken, first, here);
    }
    Operand found = first;
    out.branch(out.op(EQ, U32, found, TensorMemory.UNITS), again);
    Operand count = out.op(ADD, U32, out.op(SHR, U32, state, COUNT_SHIFT), 1);
    Operand changed =
        out.op(
            OR,
            U32,
            out.op(OR, U32, out.field(state, 0, SIZE_SHIFT), maskOf(found, units)),
            out.op(
                OR,
                U32,
                out.op(SHL, U32, units, SIZE_SHIFT),
                out.op(SHL, U32, count, COUNT_SHIFT)));
    Operand before =
        out.define(
            target ->
                new Atomic(
                    target, Operator.CAS, U32, symbols.addressOf(words), changed, state, ORDERED));
    out.branch(out.op(NE, U32, before, state), again);
    doubtIfHolding(state);
    Operand column = out.op(MUL, U32, found, TensorMemory.UNIT);
    fill(found, units, extentOf(column, columns));
    if (paired) {
      meetPeer(count, found, 0);
    }
    out.emit(new Store(List.of(column), U32, destination, Mode.WEAK));
  }

  void free(Operand address, Operand columns, boolean paired) {
    String rule =
        "`tcgen05.dealloc` needs the address and the size of an allocation that has not been freed";
    Operand units = unitsOf(columns);
    out.misuse(out.op(GE, U32, address, TensorMemory.COLUMNS), rule);
    Operand first = out.op(DIV, U32, address, TensorMemory.UNIT);
    out.misuse(out.op(NE, U32, load(wordOf(first), TABLE), extentOf(address, columns)), rule);
    fill(first, units, Operand.ZERO);
    Operand kept = out.op(XOR, U32, maskOf(first, units), -1);
    Operand state =
        out.define(
            target ->
                new Atomic(
                    paired ? target : Instruction.NO_TARGET,
                    AND,
                    U32,
                    symbols.addressOf(words),
                    kept,
                    Operand.ZERO,
                    ORDERED));
    if (paired) {
      meetPeer(out.op(SHR, U32, state, COUNT_SHIFT), first, 1);
    }
  }

  void relinquish() {
    out.emit(new Store(List.of(Operand.ONE), U32, permit(), RELAXED));
  }

  /** Sets the hidden words up as the block starts, and looks at them once all its threads end. */
  void leave() {
    if (firstUse == null) {
      return;
    }
    Origin end = out.origin();
    Operand thread = out.input(Input.THREAD);
    out.insert(
        start,
        () -> {
          out.when(
              out.op(EQ, U32, thread, 0),
              () -> {
                out.emit(
                    new Store(List.of(Operand.ZERO), U32, symbols.addressOf(words), Mode.WEAK));
                out.emit(new Store(List.of(Operand.ZERO), U32, permit(), Mode.WEAK));
                fill(Operand.ZERO, Emitter.number(TensorMemory.UNITS), Operand.ZERO);
              });
          BlockBarriers.meetUnseen(out, false);
        });
    BlockBarriers.meetUnseen(out, true);
    out.at(firstUse);
    out.when(
        out.op(EQ, U32, thread, 0),
        () ->
            out.misuse(
                out.field(load(symbols.addressOf(words), RELAXED), 0, SIZE_SHIFT),
                "the block exits with tensor memory allocated; free it with `tcgen05.dealloc`"));
    out.at(end);
  }

  /**
   * Either warp of a pair may or may not wait for the other. To wait, and order nothing, shows both
   * the hangs of the one way and the races of the other. An agent has no fences that could.
   */
  private void meetPeer(Operand count, Operand unit, int frees) {
    Operand pair = out.op(SHR, U32, symbols.special("%cluster_ctarank"), 1);
    Operand id = out.pack(List.of(unit, pair, Emitter.number(1 + frees), count), Byte.SIZE);
    out.emit(
        new Join(
            out.fork(
                () ->
                    out.emit(
                        new Barrier(
                            Scope.CLUSTER,
                            id,
                            Emitter.number(2),
                            0,
                            Operand.ZERO,
                            /* waits= */ true,
                            /* ofWarp= */ false,
                            /* relaxed= */ true)))));
  }

  /**
   * The engines give each block all 512 columns, and so would miss two that wait for each other.
   */
  private void doubtIfHolding(Operand state) {
    Operand risks =
        out.op(
            AND,
            U8,
            out.op(NE, U32, out.field(state, 0, SIZE_SHIFT), 0),
            out.op(GT, U32, out.input(Input.BLOCKS_ON_SM), 1));
    out.misuse(
        out.define(
            target -> Taint.marking(target, Operand.ZERO, Taint.Origin.SHARED_COLUMNS, risks)),
        "`tcgen05.alloc` waits for columns that another block holds");
  }

  private Operand unitsOf(Operand columns) {
    out.misuse(
        out.op(
            OR,
            U8,
            out.op(NE, U32, out.op(Operator.POPC, U32, columns), 1),
            out.op(
                GT,
                U32,
                out.op(SUB, U32, columns, TensorMemory.UNIT),
                TensorMemory.COLUMNS - TensorMemory.UNIT)),
        "tensor memory is allocated in 32, 64, 128, 256 or 512 columns");
    return out.op(DIV, U32, columns, TensorMemory.UNIT);
  }

  private void fill(Operand first, Operand units, Operand value) {
    for (int i = 0; i < TensorMemory.UNITS; i++) {
      Operand word = wordOf(out.op(ADD, U32, first, i));
      out.when(
          out.op(GT, U32, units, i), () -> out.emit(new Store(List.of(value), U32, word, TABLE)));
    }
  }

  private Operand extentOf(Operand column, Operand columns) {
    return out.pack(List.of(out.op(ADD, U32, column, columns), column), TensorMemory.UPPER_HALF);
  }

  private Operand maskOf(Operand first, Operand units) {
    return out.op(SHL, U32, out.op(SUB, U32, out.op(SHL, U32, Operand.ONE, units), 1), first);
  }

  private Operand wordOf(Operand unit) {
    return out.op(
        ADD,
        U64,
        out.op(ADD, U64, memory(), TensorMemory.TABLE),
        out.op(MUL, U64, unit, Integer.BYTES));
  }

  private Operand permit() {
    memory();
    return out.op(ADD, U64, symbols.addressOf(words), Integer.BYTES);
  }

  private Operand load(Operand address, Mode mode) {
    return out.define(target -> new Load(List.of(target), U32, address, mode));
  }

  private static Declaration hidden(Spot spot, String name, int words) {
    return new Declaration(spot, name, "shared", "u32", 16, words, 0, false, List.of());
  }
}
