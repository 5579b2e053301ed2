package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.matrix.Fragments.BLOCK;
import static dev.fenceline.internal.program.matrix.Fragments.LANES_OF_ROW;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Multiply;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.matrix.Element;
import dev.fenceline.internal.program.matrix.ProductForm;
import dev.fenceline.ptx.internal.module.Argument;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** {@code mma}, {@code ldmatrix}, {@code stmatrix} and {@code movmatrix}: PTX ISA 9.7.14.5. */
final class WarpMatrices {
  private static final int ROW_BYTES = 16;
  private static final Pattern NOT_COMPUTED =
      Pattern.compile("sp(::.*)?|block_scale|e[23]m[123]|xor");

  private final Emitter out;
  private final Symbols symbols;
  private final AddressChecks checks;
  private final Warps warps;

  WarpMatrices(Emitter out, Symbols symbols, AddressChecks checks, Warps warps) {
    this.out = out;
    this.symbols = symbols;
    this.checks = checks;
    this.warps = warps;
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    switch (s.name()) {
      case "mma" -> multiply(s);
      case "wmma" -> new OpaqueFragments(out, symbols, checks, warps).decode(s);
      case "ldmatrix", "stmatrix" -> move(s, s.name().equals("ldmatrix"));
      case "movmatrix" -> {
        Stream.of("m8n8", "trans", "b16").forEach(s::takeOne);
        s.expect(2);
        warps.align(s);
        s.result(transposed(s.value(1)));
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  /** Gives unknown values to the first operand, whatever the qualifiers. */
  static void leaveUnknown(Emitter out, Step s) {
    s.dropQualifiers();
    int count = s.argument(0) instanceof Argument.Group group ? group.items().size() : 1;
    out.emit(new Multiply(MatrixTypes.targets(s, count), ProductForm.unknown(), List.of()));
  }

  /** Emits a product of the last three operands, of which A and B may have registers to spare. */
  static void multiply(Emitter out, Step s, ProductForm form, int spansA, int spansB) {
    int along = LANES_OF_ROW * form.a().perRegister();
    if (!MatrixTypes.fit(form.a(), form.b(), form.c())
        || !MatrixTypes.fit(form.a(), form.b(), form.d())
        || form.m() * form.n() * form.k() == 0
        || form.m() % BLOCK + form.n() % BLOCK + form.k() % along != 0) {
      throw s.unsupported();
    }
    s.expect(4);
    List<Operand> inputs = new ArrayList<>();
    inputs.addAll(MatrixTypes.values(s, 1, spansA, form.a()).subList(0, form.firstOfB()));
    inputs.addAll(
        MatrixTypes.values(s, 2, spansB, form.b()).subList(0, form.firstOfC() - form.firstOfB()));
    inputs.addAll(
        MatrixTypes.values(s, 3, ProductForm.registers(form.m(), form.n(), form.c()), form.c()));
    int results = ProductForm.registers(form.m(), form.n(), form.d());
    out.emit(new Multiply(MatrixTypes.targets(s, results), form, inputs));
  }

  private void multiply(Step s) {
    warps.requireAll(s);
    // Volta's shape is four products, each in a layout of its own.
    if (s.takeMatching(NOT_COMPUTED).isPresent() || (s.has("m8n8k4") && s.has("f16"))) {
      leaveUnknown(out, s);
      return;
    }
    MatrixTypes.Shape shape = MatrixTypes.shape(s);
    Stream.of("row", "col").forEach(s::takeOne);
    Stream.of("kind::f8f6f4", "and", "popc", "rn", "rz", "rm", "rp").forEach(s::take);
    Element d = MatrixTypes.element(s);
    Element a = MatrixTypes.element(s);
    Element b = MatrixTypes.element(s);
    Element c = MatrixTypes.element(s);
    multiply(
        out,
        s,
        ProductForm.inRegisters(
            shape.m(), shape.n(), shape.k(), a, b, c, d, !d.isFloat() && s.take("satfinite")),
        ProductForm.registers(shape.m(), shape.k(), a),
        ProductForm.registers(shape.n(), shape.k(), b));
  }

  /** Each lane accesses one word of the row whose address another lane gives. */
  private void move(Step s, boolean loads) {
    Stream.of("m8n8", "b16").forEach(s::takeOne);
    s.expect(2);
    int count = Integer.parseInt(s.takeOne("x1", "x2", "x4").substring(1));
    boolean transposes = s.take("trans");
    String space = s.takeAny("shared", "shared::cta");
    warps.align(s);
    Operand lane = symbols.special("%laneid");
    int given = out.newRegister();
    out.set(given, Operand.ZERO);
    Runnable give = () -> out.set(given, rowAddress(s, loads ? 1 : 0, space));
    if (count == LANES_OF_ROW) {
      give.run();
    } else {
      out.when(out.not(out.op(SHR, U32, lane, Integer.numberOfTrailingZeros(count * BLOCK))), give);
    }
    Operand row = out.op(SHR, U32, lane, 2);
    Operand word = out.op(MUL, U32, out.op(AND, U32, lane, LANES_OF_ROW - 1), Integer.BYTES);
    List<Argument> items = s.vector(loads ? 0 : 1, count);
    for (int matrix = 0; matrix < count; matrix++) {
      Operand start =
          warps.fromLane(Emitter.register(given), out.op(ADD, U32, row, (long) matrix * BLOCK));
      Operand address = out.op(ADD, U64, start, word);
      if (loads) {
        Operand value =
            out.define(target -> new Load(List.of(target), U32, address, Mode.WEAK, Operand.ONE));
        out.set(s.target(items.get(matrix)), transposes ? transposed(value) : value);
      } else {
        Operand value = s.value(items.get(matrix), U32);
        out.emit(
            new Store(List.of(transposes ? transposed(value) : value), U32, address, Mode.WEAK));
      }
    }
  }

  private Operand rowAddress(Step s, int position, String space) {
    Operand address = checks.of(s, position, space, ROW_BYTES);
    if (space.isEmpty()) {
      out.misuse(
          out.not(symbols.addresses().isShared(address)),
          "the rows of `%s` must be in shared memory".formatted(s.name()));
    }
    out.misuse(
        out.op(NE, U32, out.op(AND, U32, address, ROW_BYTES - 1), 0),
        "misaligned: each row of `%s` must start at a multiple of 16".formatted(s.name()));
    return address;
  }

  /** A lane's two elements come from the same column of two neighbouring rows. */
  private Operand transposed(Operand value) {
    Operand lane = symbols.special("%laneid");
    Operand upper =
        out.op(ADD, U32, out.op(MUL, U32, out.field(lane, 0, 2), BLOCK), out.op(SHR, U32, lane, 3));
    Operand shift = out.op(MUL, U32, out.field(lane, 2, 1), Short.SIZE);
    return out.pack(
        Stream.of(upper, out.op(ADD, U32, upper, LANES_OF_ROW))
            .map(from -> out.op(SHR, U32, warps.fromLane(value, from), shift))
            .toList(),
        Short.SIZE);
  }
}
