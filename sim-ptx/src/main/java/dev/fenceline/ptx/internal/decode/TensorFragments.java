package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.TensorCoreAccess.Operation;
import dev.fenceline.internal.program.tensor.TensorMemory;
import dev.fenceline.ptx.internal.module.Argument;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * {@code tcgen05.ld} and {@code tcgen05.st}: PTX ISA 9.7.16.8. Each lane accesses the cells that
 * its registers hold, at once; their qualifiers keep those accesses open until the warp waits.
 */
final class TensorFragments {
  private static final int MOST_REGISTERS = 128;

  /** How cells are dealt out to the lanes of a warp: PTX ISA 9.7.16.2.3.1. */
  private enum Shape {
    LANE_EACH("32x32b", 1),
    TWO_HALVES("16x32bx2", 1),
    TWO_COLUMNS("16x64b", 1),
    FOUR_COLUMNS("16x128b", 2),
    EIGHT_COLUMNS("16x256b", 4);

    final String ptx;

    /** How many registers one repeat fills. */
    final int registers;

    Shape(String ptx, int registers) {
      this.ptx = ptx;
      this.registers = registers;
    }

    int lanes() {
      return this == LANE_EACH ? Warps.SIZE : Warps.SIZE / 2;
    }

    /** How many columns one repeat spans. */
    int columns() {
      return compareTo(TWO_COLUMNS) < 0 ? 1 : 2 * registers;
    }

    /** How far a register's cell lies from that of its thread's first, in lanes and in columns. */
    int laneOf(int register) {
      return registers == 1 ? 0 : register % registers / (registers / 2) * 8;
    }

    int columnOf(int register) {
      return register / registers * columns() + (this == EIGHT_COLUMNS ? register % 2 : 0);
    }
  }

  private final Emitter out;
  private final Symbols symbols;
  private final TensorAllocator allocator;

  TensorFragments(Emitter out, Symbols symbols, TensorAllocator allocator) {
    this.out = out;
    this.symbols = symbols;
    this.allocator = allocator;
  }

  /** The lanes have met, and agree on the address. */
  void move(Step s, boolean loads, Operand address) {
    Shape shape =
        Arrays.stream(Shape.values())
            .filter(one -> s.take(one.ptx))
            .findFirst()
            .orElseThrow(s::unsupported);
    int repeats =
        Integer.parseInt(
            s.takeOne("x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128").substring(1));
    s.takeOne("b32");
    // A packed register holds the lower halves of two columns.
    int spread = s.take(loads ? "pack::16b" : "unpack::16b") ? 2 : 1;
    s.expect(shape == Shape.TWO_HALVES ? 3 : 2);
    if (repeats * shape.registers > MOST_REGISTERS) {
      throw s.unsupported();
    }
    List<Argument> registers = s.vector(loads ? 0 : s.count() - 1, repeats * shape.registers);
    Mode mode = Mode.of(new TensorCoreAccess(loads ? Operation.LOAD : Operation.STORE));
    Operand thread = symbols.special("%laneid");
    Operand lane = out.field(address, TensorMemory.UPPER_HALF, TensorMemory.UPPER_HALF);
    Operand own = out.op(AND, U32, out.input(Input.THREAD), TensorMemory.LANES - Warps.SIZE);
    out.misuse(
        out.op(GT, U32, out.op(SUB, U32, lane, own), Warps.SIZE - shape.lanes()),
        "out of bounds: warp w reaches only the 32 lanes of tensor memory from 32 * (w % 4); the lane is the upper half of the address");
    Operand column = out.field(address, 0, TensorMemory.UPPER_HALF);
    if (shape == Shape.TWO_HALVES) {
      column =
          out.op(
              ADD,
              U32,
              column,
              out.op(MUL, U32, out.field(thread, 4, 1), s.immediate(loads ? 2 : 1)));
    }
    allocator.requireAllocated(column, (long) repeats * shape.columns() * spread, mode);
    Operand first =
        out.op(
            ADD,
            U64,
            out.op(
                ADD,
                U64,
                allocator.memory(),
                out.op(MUL, U64, out.op(ADD, U32, lane, firstLane(shape, thread)), Integer.BYTES)),
            out.op(
                MUL,
                U64,
                out.op(ADD, U32, column, out.op(MUL, U32, firstColumn(shape, thread), spread)),
                TensorMemory.COLUMN_BYTES));
    for (int i = 0; i < registers.size(); i++) {
      List<Operand> parts = new ArrayList<>();
      for (int part = 0; part < spread; part++) {
        long columns = (long) shape.columnOf(i) * spread + part;
        Operand cell =
            out.op(
                ADD,
                U64,
                first,
                columns * TensorMemory.COLUMN_BYTES + (long) shape.laneOf(i) * Integer.BYTES);
        if (loads) {
          parts.add(out.define(target -> new Load(List.of(target), U32, cell, mode, Operand.ONE)));
        } else {
          int bits = Integer.SIZE / spread;
          out.emit(
              new Store(
                  List.of(out.field(s.value(registers.get(i), U32), part * bits, bits)),
                  U32,
                  cell,
                  mode));
        }
      }
      if (loads) {
        out.set(
            s.target(registers.get(i)), spread == 1 ? parts.get(0) : out.pack(parts, Short.SIZE));
      }
    }
  }

  private Operand firstLane(Shape shape, Operand thread) {
    return switch (shape) {
      case LANE_EACH -> thread;
      case TWO_HALVES -> out.field(thread, 0, 4);
      case TWO_COLUMNS -> out.pack(List.of(out.field(thread, 2, 3), out.field(thread, 0, 1)), 3);
      default -> out.field(thread, 2, 3);
    };
  }

  private Operand firstColumn(Shape shape, Operand thread) {
    return switch (shape) {
      case TWO_COLUMNS -> out.field(thread, 1, 1);
      case FOUR_COLUMNS -> out.field(thread, 0, 2);
      case EIGHT_COLUMNS -> out.op(MUL, U32, out.field(thread, 0, 2), 2);
      default -> Operand.ZERO;
    };
  }
}
