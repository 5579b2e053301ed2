package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.BLOCK;
import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.NE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Launch;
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
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Wrong kernels that an open order could hide, and that the random ones do not come near. */
class OpenOrderCornersTest {
  private static final Prover PROVER =
      new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {});
  private static final Operand DATA = at(0, 0);
  private static final Operand WORD = at(1, 0);
  private static final Operand OTHER = at(1, 1);
  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.GPU);
  private static final Mode SYSTEM = Mode.of(Order.RELAXED, Scope.SYS);
  private static final Mode PUBLISH = Mode.of(Order.RELEASE, Scope.SYS);
  private static final Mode ACQUIRE = Mode.of(Order.ACQUIRE, Scope.GPU);
  private static final Mode RELEASE = Mode.of(Order.RELEASE, Scope.GPU);

  private final KernelScript s = new KernelScript();

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aLaneThatReadsBesideTheHolderOfALockIsOutsideItsSection(int holder) {
    Operand holds = s.op(EQ, THREAD, holder);
    s.when(holds, () -> s.repeat(() -> s.swap(WORD, number(0), number(1), ACQUIRE)));
    s.when(
        s.op(EQ, BLOCK, 0),
        () -> s.store(s.at(0, 1, THREAD), s.load(DATA, Mode.WEAK), Mode.WEAK),
        () -> s.when(holds, () -> s.store(DATA, number(1), Mode.WEAK)));
    s.when(holds, () -> s.store(WORD, number(0), RELEASE));

    assertFails(program(2, 2), FindingKind.RACE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void toSeeTheSwapsOfALoopIsNotToFollowItsLoads(boolean ordered) {
    s.when(
        s.op(LT, BLOCK, 2),
        () ->
            s.repeat(
                () -> {
                  Operand old = s.load(WORD, RELAXED);
                  return s.op(
                      NE, s.swap(WORD, old, s.op(ADD, old, 1), ordered ? RELEASE : RELAXED), old);
                }),
        () -> {
          s.repeat(() -> s.op(NE, s.load(WORD, ACQUIRE), 2));
          s.store(WORD, number(0), Mode.WEAK);
        });

    if (ordered) {
      assertThat(PROVER.prove(program(3, 1))).isInstanceOf(Attempt.Proved.class);
    } else {
      assertFails(program(3, 1), FindingKind.RACE);
    }
  }

  @Test
  void whatAWinnerDrawsSaysNothingOfWhoItIs() {
    Operand.Register kept = s.register();
    s.set(kept, BLOCK);
    s.when(
        s.op(EQ, BLOCK, 2),
        () -> s.atomic(ADD, OTHER, number(1), RELAXED),
        () -> {
          s.when(
              s.op(EQ, s.atomic(ADD, WORD, number(1), RELAXED), 1),
              () -> s.set(kept, s.atomic(ADD, OTHER, number(1), RELAXED)));
          s.check(kept, BLOCK);
        });

    assertFails(program(3, 1), FindingKind.ASSERTION);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void toWaitForAWinnerIsToWaitForEveryStreamThatDraws(boolean waiterFirst) {
    KernelScript other = new KernelScript();
    s.when(
        s.op(EQ, THREAD, 0),
        () -> signalIfLast(s),
        () -> s.repeat(() -> s.op(EQ, s.load(OTHER, SYSTEM), 0)));
    signalIfLast(other);
    Launch second = new Launch("other", 0, 1, 1, false, other.launch("other", 0, 1, 1).blocks());

    Launch own = s.launch("test", 0, 1, 2);

    assertFails(waiterFirst ? program(0, own, second) : program(0, second, own), FindingKind.HANG);
  }

  @Test
  void toWaitForACountIsToWaitForEveryArrival() {
    s.when(
        s.op(EQ, BLOCK, 0),
        () -> s.atomic(ADD, OTHER, number(1), SYSTEM),
        () -> {
          s.atomic(ADD, OTHER, number(1), PUBLISH);
          s.repeat(() -> s.op(NE, s.load(OTHER, SYSTEM), 2));
        });

    assertFails(program(1, countedArrivals(), s.launch("test", 0, 2, 1)), FindingKind.HANG);
  }

  @Test
  void aCountThatHasHadAnUnknownAddedStaysUnknown() {
    s.when(
        s.op(EQ, s.atomic(ADD, DATA, number(1), RELAXED), 1),
        () -> s.atomic(ADD, OTHER, s.op(ADD, BLOCK, 1), SYSTEM));
    KernelScript last = new KernelScript();
    last.atomic(ADD, OTHER, number(1), PUBLISH);
    last.check(last.load(OTHER, Mode.WEAK), number(2));

    assertFails(
        program(0, countedArrivals(), s.launch("test", 0, 2, 1), last.launch("last", 0, 1, 1)),
        FindingKind.ASSERTION);
  }

  @Test
  void aWaitThatGivesUpIntoAnEndlessLoopHangs() {
    Operand.Register tries = s.register();
    s.when(
        BLOCK,
        () -> s.store(WORD, number(1), RELAXED),
        () -> {
          s.repeat(
              () -> {
                Operand fails = s.op(EQ, s.load(WORD, RELAXED), 0);
                s.set(tries, s.op(ADD, tries, 1));
                return s.op(Operator.AND, fails, s.op(LT, tries, 3));
              });
          s.repeat(() -> s.op(EQ, tries, 3));
        });
    assertFails(program(2, 1), FindingKind.HANG);
  }

  /** Its last arrival can stand in for the others, so the words of that region only count. */
  private static Launch countedArrivals() {
    KernelScript first = new KernelScript();
    first.when(first.op(LT, THREAD, 2), () -> first.add(new Fence(Order.ACQ_REL, Scope.SYS)));
    first.add(Barrier.of(0, 3, true));
    first.when(first.op(LT, THREAD, 2), () -> first.atomic(ADD, WORD, number(1), SYSTEM));
    first.when(first.op(EQ, THREAD, 2), () -> first.atomic(ADD, WORD, number(1), PUBLISH));
    return first.launch("first", 0, 1, 3);
  }

  private static void signalIfLast(KernelScript script) {
    script.when(
        script.op(EQ, script.atomic(ADD, WORD, number(1), SYSTEM), 1),
        () -> script.store(OTHER, number(1), SYSTEM));
  }

  private static void assertFails(Program program, FindingKind kind) {
    Options plain = Options.DEFAULT.withReductions(false).withTimeout(Duration.ofSeconds(10));
    assertThat(Verifier.check(program, plain).findings()).anyMatch(found -> found.kind() == kind);
    assertThat(PROVER.prove(program)).isNotInstanceOf(Attempt.Proved.class);
  }

  private Program program(int blocks, int threads) {
    return program(0, s.launch("test", 0, blocks, threads));
  }

  private static Program program(int slots, Launch... launches) {
    return new Program(
        "test",
        new Machine(1, 1, slots, 1),
        List.of(
            KernelScript.region("data", Region.Space.GLOBAL, 16),
            KernelScript.region("sync", Region.Space.GLOBAL, 2)),
        List.of(launches),
        null);
  }
}
