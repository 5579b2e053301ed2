package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The code of one block of a random program. Each statement is for some of its threads. */
final class BlockScript {
  static final Operand VALUE = new Operand.Register(0);
  static final Operand OTHER = new Operand.Register(1);
  static final Operand TEST = new Operand.Register(2);
  static final Operand ADDRESS = new Operand.Register(3);
  static final Operand HANDLE = new Operand.Register(4);

  final int threads;
  private final List<Instruction> code = new ArrayList<>();

  BlockScript(int threads) {
    this.threads = threads;
  }

  static Operand constant(long bits) {
    return new Operand.Constant(bits);
  }

  int all() {
    return (1 << threads) - 1;
  }

  int here() {
    return code.size();
  }

  void add(Instruction instruction) {
    code.add(instruction);
  }

  void compute(Operand target, Operator operator, Operand a, Operand b) {
    add(new Compute(((Operand.Register) target).index(), operator, Type.U64, a, b, Operand.ZERO));
  }

  /** Skips what {@code body} adds if a register is not zero. */
  void unless(Operand condition, Runnable body) {
    int branch = here();
    add(new Exit());
    body.run();
    code.set(branch, new Branch(condition, here()));
  }

  void by(int mask, Runnable body) {
    if (mask == all()) {
      body.run();
      return;
    }
    compute(TEST, Operator.SHR, constant(~mask), Operand.Special.THREAD_INDEX);
    compute(TEST, Operator.AND, TEST, Operand.ONE);
    unless(TEST, body);
  }

  void agent(boolean relaxed, Runnable body) {
    add(new Fork(((Operand.Register) HANDLE).index(), here() + 2, relaxed));
    unless(
        Operand.ONE,
        () -> {
          body.run();
          add(new Exit());
        });
  }

  Launch.Block block(String name, int cluster, boolean shared) {
    Supplier<Code> make = () -> new Code(code, 5, pc -> Site.of(name, pc + 1, ""));
    return new Launch.Block(
        cluster,
        shared
            ? Collections.nCopies(threads, make.get())
            : Stream.generate(make).limit(threads).toList());
  }
}
