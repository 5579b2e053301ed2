package dev.fenceline.internal.program.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.List;
import org.junit.jupiter.api.Test;

class PollingLoopsTest {
  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.SYS);
  private static final Instruction REPEAT = new Instruction.Branch(new Operand.Register(0), 0);
  private static final Instruction LOAD =
      new Instruction.Load(List.of(0), Type.U32, Operand.ZERO, RELAXED);

  private static Instruction add(long amount) {
    return new Instruction.Atomic(
        0,
        Operator.ADD,
        Type.U32,
        Operand.ZERO,
        new Operand.Constant(amount),
        Operand.ZERO,
        RELAXED);
  }

  @Test
  void aLoopOfAtomicAddsPollsOnlyIfItAddsNothing() {
    assertThat(new PollingLoops(List.of(add(0), REPEAT)).polls(0)).isTrue();
    PollingLoops counting = new PollingLoops(List.of(add(1), REPEAT));
    assertThat(counting.around(0)).isPresent();
    assertThat(counting.polls(0)).isFalse();
    assertThat(counting.endsAt(1)).isFalse();
  }

  @Test
  void aLoopThatCountsItsTriesStillPolls() {
    Instruction count =
        new Instruction.Compute(
            1,
            Operator.ADD,
            Type.U32,
            new Operand.Register(1),
            new Operand.Constant(1),
            Operand.ZERO);
    PollingLoops loops = new PollingLoops(List.of(LOAD, count, REPEAT));
    assertThat(loops.polls(0)).isTrue();
    assertThat(loops.reloads(0)).isTrue();
  }

  @Test
  void aLoadThatNoBranchTestsIsNoPoll() {
    Instruction data = new Instruction.Load(List.of(1), Type.U32, Operand.ZERO, RELAXED);
    assertThat(new PollingLoops(List.of(LOAD, data, REPEAT)).polls(1)).isFalse();
  }
}
