package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The code that all the threads of a random kernel share, on 32-bit words. */
final class KernelScript {
  static final Operand BLOCK = Operand.Special.BLOCK_INDEX;
  static final Operand THREAD = Operand.Special.THREAD_INDEX;

  final List<Instruction> code = new ArrayList<>();
  private int registers;

  static Operand number(long bits) {
    return new Operand.Constant(bits);
  }

  static Region region(String name, Region.Space space, int words) {
    return new Region(name, space, Region.NO_GPU, Type.U32, words, List.of(), 0, Region.NO_ALIAS);
  }

  Operand.Register register() {
    return new Operand.Register(registers++);
  }

  void add(Instruction instruction) {
    code.add(instruction);
  }

  Operand op(Operator operator, Operand a, long b) {
    return op(operator, a, number(b));
  }

  Operand op(Operator operator, Operand a, Operand b) {
    Operand.Register result = register();
    add(new Compute(result.index(), operator, Type.S32, a, b, Operand.ZERO));
    return result;
  }

  void set(Operand.Register target, Operand value) {
    add(new Compute(target.index(), Operator.MOVE, Type.S32, value, Operand.ZERO, Operand.ZERO));
  }

  static Operand at(int region, int word) {
    return number(Region.address(region, 4L * word));
  }

  Operand at(int region, int word, Operand index) {
    Operand offset = op(Operator.MUL, index, 4);
    Operand.Register address = register();
    add(
        new Compute(
            address.index(), Operator.ADD, Type.U64, at(region, word), offset, Operand.ZERO));
    return address;
  }

  Operand load(Operand address, Mode mode) {
    Operand.Register value = register();
    add(new Load(List.of(value.index()), Type.U32, address, mode));
    return value;
  }

  void store(Operand address, Operand value, Mode mode) {
    add(new Store(List.of(value), Type.U32, address, mode));
  }

  Operand atomic(Operator operator, Operand address, Operand value, Mode mode) {
    Operand.Register old = register();
    add(new Atomic(old.index(), operator, Type.U32, address, value, Operand.ZERO, mode));
    return old;
  }

  Operand swap(Operand address, Operand compare, Operand value, Mode mode) {
    Operand.Register old = register();
    add(new Atomic(old.index(), Operator.CAS, Type.U32, address, value, compare, mode));
    return old;
  }

  Operand exchange(Exchange.Kind kind, Operand lanes, Operand value, Operand lane) {
    Operand.Register result = register();
    add(new Exchange(result.index(), kind, lanes, value, lane));
    return result;
  }

  void check(Operand actual, Operand expected) {
    add(new Check(Type.U32, actual, expected, true, "a value"));
  }

  void when(Operand condition, Runnable body) {
    Operand skips = op(Operator.EQ, condition, 0);
    int branch = code.size();
    add(new Exit());
    body.run();
    code.set(branch, new Branch(skips, code.size()));
  }

  void when(Operand condition, Runnable body, Runnable otherwise) {
    int[] jump = new int[1];
    when(
        condition,
        () -> {
          body.run();
          jump[0] = code.size();
          add(new Exit());
        });
    otherwise.run();
    code.set(jump[0], new Branch(Operand.ONE, code.size()));
  }

  /** Runs some code again for as long as what it gives is not zero. */
  void repeat(Supplier<Operand> body) {
    int head = code.size();
    add(new Branch(body.get(), head));
  }

  Launch launch(String name, int gpu, int blocks, int threads) {
    Code shared = new Code(code, registers, pc -> Site.of(name, pc + 1, ""));
    return new Launch(
        name,
        gpu,
        0,
        1,
        false,
        IntStream.range(0, blocks)
            .mapToObj(block -> new Launch.Block(block, Collections.nCopies(threads, shared)))
            .toList());
  }

  @Override
  public String toString() {
    return IntStream.range(0, code.size())
        .mapToObj(pc -> "%d %s".formatted(pc, code.get(pc)))
        .collect(Collectors.joining("\n"));
  }
}
