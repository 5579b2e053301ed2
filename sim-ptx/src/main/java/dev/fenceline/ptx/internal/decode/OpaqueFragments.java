package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.matrix.Fragments.BLOCK;
import static dev.fenceline.internal.program.matrix.Fragments.LANES_OF_ROW;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.matrix.Element;
import dev.fenceline.internal.program.matrix.ProductForm;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.Argument;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * {@code wmma}: PTX ISA 9.7.14.4. A program may not know which lane holds what, so its fragments
 * are laid out as those of {@code mma} are.
 */
final class OpaqueFragments {
  private static final int REGISTERS_OF_HALVES = 8;
  private static final List<String> SHAPES =
      List.of("m16n16k16", "m8n32k16", "m32n8k16", "m16n16k8", "m8n8k4", "m8n8k32", "m8n8k128");

  /**
   * A matrix in memory, with B's columns as its rows.
   *
   * @param sum whether it is C or D
   * @param downFirst the order of its blocks
   * @param byRows whether the elements of a row are side by side
   */
  private record Layout(
      int rows, int columns, Element element, boolean sum, boolean downFirst, boolean byRows) {
    /** How many neighbours in a row one lane holds. */
    int run() {
      return sum ? 2 : element.perRegister();
    }

    int registers() {
      return ProductForm.registers(rows, columns, element);
    }
  }

  private final Emitter out;
  private final Symbols symbols;
  private final AddressChecks checks;
  private final Warps warps;

  OpaqueFragments(Emitter out, Symbols symbols, AddressChecks checks, Warps warps) {
    this.out = out;
    this.symbols = symbols;
    this.checks = checks;
    this.warps = warps;
  }

  void decode(Step s) {
    String operation = s.takeOne("load", "store", "mma");
    if (SHAPES.stream().noneMatch(s::has)) {
      throw s.unsupported();
    }
    MatrixTypes.Shape shape = MatrixTypes.shape(s);
    if (operation.equals("mma")) {
      multiply(s, shape);
    } else {
      move(s, operation.equals("load"), layout(s, shape));
    }
  }

  private void multiply(Step s, MatrixTypes.Shape shape) {
    warps.requireAll(s);
    if (s.has("xor")) {
      WarpMatrices.leaveUnknown(out, s);
      return;
    }
    s.takeOne("row", "col");
    s.takeOne("row", "col");
    Stream.of("and", "popc", "rn", "rz", "rm", "rp").forEach(s::take);
    Element d = MatrixTypes.element(s);
    Element second = MatrixTypes.element(s);
    boolean halves = !MatrixTypes.hasElement(s);
    Element a = halves ? Element.F16 : second;
    Element b = halves ? Element.F16 : MatrixTypes.element(s);
    Element c = halves ? second : MatrixTypes.element(s);
    WarpMatrices.multiply(
        out,
        s,
        ProductForm.inRegisters(
            shape.m(), shape.n(), shape.k(), a, b, c, d, !d.isFloat() && s.take("satfinite")),
        halves ? REGISTERS_OF_HALVES : ProductForm.registers(shape.m(), shape.k(), a),
        halves ? REGISTERS_OF_HALVES : ProductForm.registers(shape.n(), shape.k(), b));
  }

  private static Layout layout(Step s, MatrixTypes.Shape shape) {
    String which = s.takeOne("a", "b", "c", "d");
    boolean byRows = s.takeOne("row", "col").equals("row");
    Element element = MatrixTypes.element(s);
    Layout layout =
        switch (which) {
          case "a" -> new Layout(shape.m(), shape.k(), element, false, true, byRows);
          case "b" -> new Layout(shape.n(), shape.k(), element, false, false, !byRows);
          default -> new Layout(shape.m(), shape.n(), element, true, true, byRows);
        };
    if (layout.columns() % (LANES_OF_ROW * layout.run()) != 0
        || element.bits() < (layout.sum() ? Short.SIZE : layout.byRows() ? 1 : Byte.SIZE)) {
      throw s.unsupported();
    }
    return layout;
  }

  private void move(Step s, boolean loads, Layout layout) {
    s.expect(2, 3);
    warps.align(s);
    Element element = layout.element();
    // Neighbours that share a register move together.
    int together = layout.byRows() ? element.perRegister() : 1;
    Type type = Format.integer(together * element.bits() / Byte.SIZE, false);
    Operand base = checks.of(s, loads ? 1 : 0, Addresses.space(s), type.bytes());
    Operand stride =
        s.count() == 3
            ? out.op(MOVE, U32, s.value(2))
            : Emitter.number(layout.byRows() ? layout.columns() : layout.rows());
    for (Operand common : List.of(base, stride)) {
      if (!(common instanceof Operand.Constant)) {
        out.misuse(
            out.op(NE, U64, warps.fromLane(common, Operand.ZERO), common),
            "all lanes must give `wmma` the same address and stride");
      }
    }
    boolean spare = element == Element.F16 && !layout.sum();
    List<Argument> items =
        s.vector(loads ? 0 : 1, spare ? REGISTERS_OF_HALVES : layout.registers());
    int bits = Format.bits(type);
    for (int register = 0; register < layout.registers(); register++) {
      List<Operand> parts = new ArrayList<>();
      for (int part = 0; part < element.perRegister() / together; part++) {
        Operand address = address(layout, base, stride, register * element.perRegister() + part);
        if (loads) {
          parts.add(
              out.define(
                  target -> new Load(List.of(target), type, address, Mode.WEAK, Operand.ONE)));
        } else {
          Operand value = out.field(s.value(items.get(register), type), part * bits, bits);
          out.emit(new Store(List.of(value), type, address, Mode.WEAK));
        }
      }
      for (int copy = register; loads && copy < items.size(); copy += layout.registers()) {
        out.set(
            s.target(items.get(copy)), parts.size() == 1 ? parts.get(0) : out.pack(parts, bits));
      }
    }
  }

  /** Where one of the lane's elements lies. */
  private Operand address(Layout layout, Operand base, Operand stride, int index) {
    int run = layout.run();
    int block = index / run;
    int down = layout.rows() / BLOCK;
    int along = layout.columns() / (LANES_OF_ROW * run);
    long top = (long) BLOCK * (layout.downFirst() ? block % down : block / along);
    long left = (long) LANES_OF_ROW * run * (layout.downFirst() ? block / down : block % along);
    Operand lane = symbols.special("%laneid");
    Operand row = out.op(ADD, U64, out.op(SHR, U32, lane, 2), top);
    Operand column =
        out.op(ADD, U64, out.op(MUL, U64, out.field(lane, 0, 2), run), left + index % run);
    Operand elements =
        out.op(
            ADD,
            U64,
            out.op(MUL, U64, layout.byRows() ? row : column, stride),
            layout.byRows() ? column : row);
    return out.op(
        ADD, U64, base, out.op(SHR, U64, out.op(MUL, U64, elements, layout.element().bits()), 3));
  }
}
