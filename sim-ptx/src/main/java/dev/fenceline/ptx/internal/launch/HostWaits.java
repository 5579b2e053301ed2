package dev.fenceline.ptx.internal.launch;

import static dev.fenceline.kernel.Type.U32;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.List;

/** Flags by which host threads, each in a stream, wait for other streams. */
record HostWaits(Memory.Buffer flags) {
  /** One stream of one GPU. */
  record Queue(int gpu, int stream) {
    static List<Queue> of(List<Call> calls) {
      return calls.stream().map(call -> new Queue(call.gpu(), call.stream())).distinct().toList();
    }

    Launch onHost(String name, int round, Code code) {
      return new Launch(
          name, gpu, stream, round, true, List.of(new Launch.Block(0, List.of(code))));
    }
  }

  Instruction signal(int flag) {
    return new Store(List.of(Operand.ONE), U32, address(flag), Mode.of(Order.RELEASE, Scope.SYS));
  }

  /** Appends a wait, which uses register 0. */
  void await(int flag, List<Instruction> code) {
    Operand seen = new Operand.Register(0);
    code.add(new Load(List.of(0), U32, address(flag), Mode.of(Order.ACQUIRE, Scope.SYS)));
    code.add(new Compute(0, Operator.EQ, U32, seen, Operand.ZERO, Operand.ZERO));
    code.add(new Branch(seen, code.size() - 2));
  }

  private Operand address(int flag) {
    return new Operand.Constant(flags.address(0) + (long) Integer.BYTES * flag);
  }
}
