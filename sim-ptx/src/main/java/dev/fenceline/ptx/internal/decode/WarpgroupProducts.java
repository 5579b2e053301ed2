package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.S64;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Multiply;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.matrix.Element;
import dev.fenceline.internal.program.matrix.Fragments;
import dev.fenceline.internal.program.matrix.ProductForm;
import dev.fenceline.internal.program.matrix.SharedFactors;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.ptx.internal.flow.ProductRegisters;
import dev.fenceline.ptx.internal.module.Argument;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * {@code wgmma}: PTX ISA 9.7.15. A product is an asynchronous read of shared memory, which only a
 * wait ends, and a multiplication of what was read. That is made at once, and {@link
 * ProductRegisters} keeps the program from seeing so.
 */
final class WarpgroupProducts {
  private static final int THREADS = SharedFactors.WARPS * Warps.SIZE;
  private static final int MOST_COLUMNS = 256;

  private final Emitter out;
  private final Addresses addresses;
  private final Warps warps;
  private final ProductRegisters registers;

  WarpgroupProducts(Emitter out, Addresses addresses, Warps warps) {
    this.out = out;
    this.addresses = addresses;
    this.warps = warps;
    registers = new ProductRegisters(out.newCounter(), out.newCounter(), out.newCounter());
  }

  ProductRegisters registers() {
    return registers;
  }

  void decode(Step s) {
    String operation = s.takeOne("mma_async", "fence", "commit_group", "wait_group");
    out.misuse(
        out.op(
            GE,
            U32,
            out.op(OR, U32, out.input(Input.THREAD), THREADS - 1),
            out.input(Input.BLOCK_SIZE)),
        "`wgmma` needs a whole warpgroup: four warps, the first a multiple of four");
    if (operation.equals("mma_async")) {
      warps.requireAll(s);
      multiply(s);
      return;
    }
    warps.align(s);
    s.expect(operation.equals("wait_group") ? 1 : 0);
    Operand groups = Emitter.register(registers.groups());
    switch (operation) {
      case "fence" -> {
        Operand count = out.op(ADD, U64, Emitter.register(registers.fences()), 1);
        out.set(registers.fences(), count);
      }
      case "commit_group" -> {
        out.emit(new Instruction.Submit(Proxy.ASYNC, WorkQueue.WGMMA));
        out.set(registers.groups(), out.op(ADD, U64, groups, 1));
      }
      default -> {
        long pending = s.immediate(0);
        if (pending < 0 || pending > ProductRegisters.MOST_PENDING) {
          throw s.mistake(
              "at most %s groups may stay pending".formatted(ProductRegisters.MOST_PENDING));
        }
        out.emit(new Instruction.Drain(Proxy.ASYNC, false, (int) pending, WorkQueue.WGMMA));
        Operand ended = out.op(SUB, S64, groups, pending);
        out.set(registers.ended(), out.op(MAX, S64, Emitter.register(registers.ended()), ended));
      }
    }
  }

  private void multiply(Step s) {
    ProductForm form = form(s);
    SharedFactors shared = requireNonNull(form.shared());
    out.misuse(
        out.op(EQ, U64, Emitter.register(registers.fences()), 0),
        "the first `wgmma` of a warpgroup needs a `wgmma.fence` before it");
    Operand ofA = shared.hasA() ? s.value(1) : Operand.ZERO;
    Operand ofB = s.value(2);
    List<Operand> places =
        new ArrayList<>(
            List.of(out.field(out.input(Input.THREAD), 5, 2), ofB, addresses.startOfMatrix(s, 2)));
    if (shared.hasA()) {
      places.addAll(List.of(ofA, addresses.startOfMatrix(s, 1)));
    }
    Operand tile =
        out.define(
            target -> new Instruction.TileOperation(shared, places, WorkQueue.WGMMA, null, target));
    List<Operand> inputs =
        new ArrayList<>(List.of(tile, ofA, ofB, s.predicate(shared.sparse() ? 5 : 3)));
    if (!shared.hasA()) {
      inputs.addAll(MatrixTypes.values(s, 1, shared.registersOfA(), form.a()));
    }
    List<Integer> targets =
        MatrixTypes.targets(s, ProductForm.registers(form.m(), form.n(), form.d()));
    targets.forEach(target -> inputs.add(Emitter.register(target)));
    out.emit(new Multiply(targets, form, inputs));
  }

  private static ProductForm form(Step s) {
    boolean sparse = s.take("sp");
    MatrixTypes.Shape shape = MatrixTypes.shape(s);
    Element d = MatrixTypes.element(s);
    Element a = MatrixTypes.element(s);
    Element b = MatrixTypes.element(s);
    if (a == Element.B1) {
      Stream.of("and", "popc").forEach(s::takeOne);
    }
    boolean hasA = !(s.argument(1) instanceof Argument.Group);
    int scales = sparse ? 6 : 4;
    int transposes = a.bits() != Short.SIZE ? 0 : hasA ? 2 : 1;
    s.expect(scales + (a.isFloat() ? 2 : 0) + transposes);
    SharedFactors shared =
        new SharedFactors(
            shape.n(),
            a,
            b,
            hasA,
            transposes == 2 && isSet(s, s.count() - 2, 0, 1),
            transposes > 0 && isSet(s, s.count() - 1, 0, 1),
            sparse);
    if (!MatrixTypes.fit(a, b, d)
        || d == Element.F64
        || shape.m() != SharedFactors.WARPS * SharedFactors.ROWS_OF_WARP
        || shape.k() != shared.depth()
        || shape.n() % Fragments.BLOCK != 0
        || shape.n() == 0
        || shape.n() > MOST_COLUMNS) {
      throw s.unsupported();
    }
    return new ProductForm(
        SharedFactors.ROWS_OF_WARP,
        shape.n(),
        shape.k(),
        a,
        b,
        d,
        d,
        shared,
        a.isFloat() && isSet(s, scales, 1, -1) != isSet(s, scales + 1, 1, -1),
        !a.isFloat() && s.take("satfinite"));
  }

  /** Reads an operand that must be one of two numbers. */
  private static boolean isSet(Step s, int position, long no, long yes) {
    long value = s.immediate(position);
    if (value != no && value != yes) {
      throw s.mistake("operand %s of `wgmma` must be %s or %s".formatted(position + 1, no, yes));
    }
    return value == yes;
  }
}
