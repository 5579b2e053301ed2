package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes a copy or a memset as blocks of host threads, for a batch in which kernels may meet it.
 */
final class MoveCode {
  private static final int WIDEST = 16;

  /** One thread makes up to this many accesses, as a search is then quickest. */
  private static final int ALONE = 64;

  private static final int MOST_BLOCKS = 1024;

  private static final Operand.Register UNIT = new Operand.Register(0);
  private static final Operand.Register END = new Operand.Register(1);
  private static final Operand.Register ROW = new Operand.Register(2);
  private static final Operand.Register COLUMN = new Operand.Register(3);
  private static final Operand.Register ADDRESS = new Operand.Register(4);
  private static final int FIRST_VALUE = 5;

  private final List<Instruction> code = new ArrayList<>();

  private MoveCode() {}

  /** With no rows to read, it repeats the pattern. */
  static List<Launch.Block> of(
      Work.Rows to, Work.@Nullable Rows from, byte @Nullable [] pattern, Site site) {
    long alignments = WIDEST | alignments(to) | (from == null ? 0 : alignments(from));
    int unit = (int) Long.lowestOneBit(alignments);
    long units = to.bytes() / unit;
    int threads = units <= ALONE ? 1 : Machine.WARP;
    long each = Math.max(ALONE, (units / MOST_BLOCKS / threads + 1) * threads);
    Code shared =
        new Code(
            new MoveCode().write(to, from, pattern, unit, each, threads),
            FIRST_VALUE + WIDEST / Integer.BYTES,
            pc -> site);
    List<Code> block = List.copyOf(Collections.nCopies(threads, shared));
    return IntStream.range(0, (int) ((units + each - 1) / each))
        .mapToObj(index -> new Launch.Block(index, block))
        .toList();
  }

  private static long alignments(Work.Rows rows) {
    return rows.address() | rows.width() | (rows.height() > 1 ? rows.pitch() : 0);
  }

  private List<Instruction> write(
      Work.Rows to,
      Work.@Nullable Rows from,
      byte @Nullable [] pattern,
      int unit,
      long each,
      int threads) {
    Type type = unit == 1 ? Type.U8 : unit == 2 ? Type.U16 : Type.U32;
    List<Integer> registers =
        IntStream.range(FIRST_VALUE, FIRST_VALUE + unit / type.bytes()).boxed().toList();
    step(UNIT, Operator.MUL, Operand.Special.BLOCK_INDEX, constant(each));
    step(END, Operator.ADD, UNIT, constant(each));
    step(END, Operator.MIN, END, constant(to.bytes() / unit));
    step(UNIT, Operator.ADD, UNIT, Operand.Special.THREAD_INDEX);
    step(ROW, Operator.GE, UNIT, END);
    int skip = code.size();
    code.add(new Exit());
    int head = code.size();
    List<Operand> values = new ArrayList<>();
    if (from == null) {
      registers.forEach(unused -> values.add(constant(repeated(requireNonNull(pattern)))));
    } else {
      address(from, unit);
      code.add(new Load(registers, type, ADDRESS, Mode.WEAK, Operand.ONE));
      registers.forEach(register -> values.add(new Operand.Register(register)));
    }
    address(to, unit);
    code.add(new Store(values, type, ADDRESS, Mode.WEAK));
    step(UNIT, Operator.ADD, UNIT, constant(threads));
    step(ROW, Operator.LT, UNIT, END);
    code.add(new Branch(ROW, head));
    code.set(skip, new Branch(ROW, code.size()));
    code.add(new Exit());
    return code;
  }

  private void address(Work.Rows rows, int unit) {
    step(ADDRESS, Operator.MUL, UNIT, constant(unit));
    if (rows.height() > 1) {
      step(ROW, Operator.DIV, ADDRESS, constant(rows.width()));
      step(COLUMN, Operator.REM, ADDRESS, constant(rows.width()));
      step(ADDRESS, Operator.MUL, ROW, constant(rows.pitch()));
      step(ADDRESS, Operator.ADD, ADDRESS, COLUMN);
    }
    step(ADDRESS, Operator.ADD, ADDRESS, constant(rows.address()));
  }

  private static long repeated(byte[] pattern) {
    long bits = 0;
    for (int i = 0; i < Integer.BYTES; i++) {
      bits |= Byte.toUnsignedLong(pattern[i % pattern.length]) << (Byte.SIZE * i);
    }
    return bits;
  }

  private void step(Operand.Register target, Operator operator, Operand a, Operand b) {
    code.add(new Compute(target.index(), operator, Type.U64, a, b, Operand.ZERO));
  }

  private static Operand constant(long bits) {
    return new Operand.Constant(bits);
  }
}
