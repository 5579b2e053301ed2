package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.BLOCK;
import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the random kernels are too small for, and the cases that a simpler argument gets wrong. */
class OpenOrdersTest {
  private static final Prover PROVER =
      new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {});
  private static final int DATA = 0;
  private static final Operand WORD = at(1, 0);
  private static final Operand OTHER = at(1, 1);
  private static final Operand CELL = at(2, 0);
  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.GPU);
  private static final Mode ACQUIRE = Mode.of(Order.ACQUIRE, Scope.GPU);
  private static final Mode RELEASE = Mode.of(Order.RELEASE, Scope.GPU);
  private static final Mode BOTH = Mode.of(Order.ACQ_REL, Scope.GPU);

  private final KernelScript s = new KernelScript();

  @Test
  void everyThreadMayArriveAtABarrierThatItsLastArrivalResets() {
    int threads = 16 * 64;
    Operand self = s.op(ADD, s.op(Operator.MUL, BLOCK, 64), THREAD);
    for (int round = 0; round < 3; round++) {
      s.store(s.at(DATA, round * threads, self), number(1), Mode.WEAK);
      Operand old = s.atomic(ADD, WORD, number(1), BOTH);
      s.when(
          s.op(EQ, s.op(Operator.AND, old, 4095), threads - 1),
          () -> s.atomic(ADD, WORD, number(4096 - threads), RELAXED));
      s.repeat(
          () ->
              s.op(
                  EQ, s.op(Operator.AND, s.op(Operator.XOR, s.load(WORD, ACQUIRE), old), 4096), 0));
      s.check(
          s.load(s.at(DATA, round * threads, s.op(Operator.XOR, self, 64)), Mode.WEAK), number(1));
    }

    assertThat(PROVER.prove(program(16, 64, 0, 1))).isInstanceOf(Attempt.Proved.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theLastBlockMayNotCountOnItsIndex(boolean anonymous) {
    s.when(
        s.op(EQ, THREAD, 0),
        () -> {
          s.store(s.at(DATA, 1, BLOCK), number(1), Mode.WEAK);
          s.store(CELL, s.atomic(ADD, WORD, number(1), BOTH), Mode.WEAK);
        });
    s.add(Barrier.of(0, 64, true));
    s.when(
        s.op(EQ, s.load(CELL, Mode.WEAK), 63),
        () ->
            s.atomic(
                ADD,
                at(DATA, 0),
                anonymous ? s.load(s.at(DATA, 1, THREAD), Mode.WEAK) : s.op(EQ, BLOCK, 63),
                RELAXED));

    assertThat(PROVER.prove(program(64, 64, 0, 64)) instanceof Attempt.Proved).isEqualTo(anonymous);
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 1})
  void blocksThatWaitForEarlierTicketsNeedNoSmEach(int direction) {
    Operand ticket = s.atomic(ADD, WORD, number(1), RELAXED);
    s.when(
        s.op(Operator.NE, ticket, direction < 0 ? 0 : 99),
        () -> s.repeat(() -> s.op(EQ, s.load(s.at(DATA, direction, ticket), ACQUIRE), 0)));
    s.store(s.at(DATA, 0, ticket), number(1), RELEASE);

    assertThat(PROVER.prove(program(100, 1, 4, 1)) instanceof Attempt.Proved)
        .isEqualTo(direction < 0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLockMayGuardAMaximum(boolean ticketed) {
    Operand ticket = ticketed ? s.atomic(ADD, OTHER, number(1), RELAXED) : number(0);
    s.repeat(
        () ->
            ticketed
                ? s.op(Operator.NE, s.load(WORD, ACQUIRE), ticket)
                : s.swap(WORD, number(0), number(1), ACQUIRE));
    Operand mine = s.op(Operator.XOR, BLOCK, 5);
    s.when(
        s.op(Operator.GT, mine, s.load(at(DATA, 0), Mode.WEAK)),
        () -> s.store(at(DATA, 0), mine, Mode.WEAK));
    s.store(WORD, ticketed ? s.op(ADD, ticket, 1) : number(0), RELEASE);

    assertThat(PROVER.prove(program(64, 1, 0, 63))).isInstanceOf(Attempt.Proved.class);
    assertThat(PROVER.prove(program(64, 1, 0, 58))).isNotInstanceOf(Attempt.Proved.class);
  }

  @Test
  void anEmptySectionThatAcquiresNothingCutsTheOthersApart() {
    s.when(
        s.op(EQ, BLOCK, 2),
        () -> {
          s.repeat(() -> s.swap(WORD, number(0), number(1), RELAXED));
          s.store(WORD, number(0), RELEASE);
        },
        () -> {
          s.repeat(() -> s.swap(WORD, number(0), number(1), ACQUIRE));
          s.store(at(DATA, 0), number(1), Mode.WEAK);
          s.store(WORD, number(0), RELEASE);
        });

    assertFails(program(3, 1, 0, 1), FindingKind.RACE);
  }

  @Test
  void aSectionMayNotWaitForAThreadOfItsOwnBlockThatWantsTheLock() {
    s.repeat(() -> s.swap(WORD, number(0), number(1), ACQUIRE));
    s.when(s.op(EQ, THREAD, 1), () -> s.add(Barrier.of(0, 2, true)));
    s.store(WORD, number(0), RELEASE);
    s.when(s.op(EQ, THREAD, 0), () -> s.add(Barrier.of(0, 2, true)));

    assertFails(program(1, 2, 0, 0), FindingKind.HANG);
  }

  private static void assertFails(Program program, FindingKind kind) {
    assertThat(Verifier.check(program, Options.DEFAULT).findings())
        .anyMatch(found -> found.kind() == kind);
  }

  /** The kernel, and a check of the first word of its data. */
  private Program program(int blocks, int threads, int slots, int result) {
    KernelScript last = new KernelScript();
    last.check(last.load(at(DATA, 0), Mode.WEAK), number(result));
    return new Program(
        "test",
        new Machine(1, 1, slots, 1),
        List.of(
            KernelScript.region("data", Region.Space.GLOBAL, 4096),
            KernelScript.region("sync", Region.Space.GLOBAL, 2),
            KernelScript.region("shared", Region.Space.SHARED, 1)),
        List.of(s.launch("test", 0, blocks, threads), last.launch("check", 0, 1, 1)),
        null);
  }
}
