package dev.fenceline.internal.staging;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.MbarrierOps;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What recording a fabric operation and a bulk copy have in common. */
record StagedTransfers(
    StagedThread thread, Recorder recorder, Proxy path, int mask, boolean mayFail) {
  static final int WHOLE_CHUNK = 0xFFFF;

  private static final int CHUNK = 16;

  void issue(
      boolean fetches,
      @Nullable AtomicOp op,
      Address local,
      List<Address> remote,
      long bytes,
      @Nullable MbarrierOps completion) {
    refuseOutOfLine();
    Type type = StagedAddress.of(local).type();
    recorder.emit(
        new Instruction.Transfer(
            path,
            fetches,
            resolve(local),
            remote.stream().map(this::resolve).toList(),
            new Operand.Constant(bytes),
            CHUNK,
            new Operand.Constant(mask),
            op == null ? Operator.MOVE : reduction(op, type),
            op == null ? Type.U64 : type,
            completion == null ? null : resolve(mbarrier(completion)),
            mayFail));
  }

  void submit() {
    refuseOutOfLine();
    recorder.emit(new Instruction.Submit(path));
  }

  void drain(boolean readsOnly, int pending) {
    refuseOutOfLine();
    if (pending < 0) {
      throw new Refusal("a wait can leave 0 or more groups pending, not " + pending);
    }
    recorder.emit(new Instruction.Drain(path, readsOnly, pending));
  }

  void refuseOutOfLine() {
    String what = path == Proxy.FABRIC ? "a fabric instruction" : "a bulk copy instruction";
    recorder.refuseInAwait(what);
    recorder.refuseInAgent(what);
  }

  static Address mbarrier(MbarrierOps completion) {
    return Refusal.unlessOurs(StagedMbarrier.class, completion, "mbarrier").address();
  }

  private Operand resolve(Address address) {
    return StagedValue.of(thread.addressOf(address)).in(recorder);
  }

  private static Operator reduction(AtomicOp op, Type type) {
    return switch (op) {
      case ADD, MIN, MAX, AND, OR, XOR -> StagedAccesses.operator(op, type);
      case SUB, INC, DEC, EXCH ->
          throw new Refusal(
              "a transfer cannot reduce by " + op + "; use one of ADD, MIN, MAX, AND, OR, XOR");
    };
  }
}
