package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.BlockScript.OTHER;
import static dev.fenceline.internal.engine.prove.BlockScript.TEST;
import static dev.fenceline.internal.engine.prove.BlockScript.VALUE;
import static dev.fenceline.internal.engine.prove.BlockScript.constant;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Failing programs that random ones do not reach. The prover must not prove any. */
class ProverCornersTest {
  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.SYS);
  private static final Mode RELEASE = Mode.of(Order.RELEASE, Scope.SYS);
  private static final Mode ACQUIRE = Mode.of(Order.ACQUIRE, Scope.SYS);

  @Test
  void aVectorReadsAWordAgain() {
    fails(
        launch(
            0,
            block(
                thread().store(1, 1, RELAXED),
                thread()
                    .load(1, RELAXED)
                    .add(new Load(List.of(2, 1), Type.U32, word(0), RELAXED))
                    .expect(OTHER))));
  }

  @Test
  void oneElementOfAVectorDoesNotAcquireForAnother() {
    fails(
        launch(
            0,
            block(
                thread().store(1, 1, Mode.WEAK).store(0, 1, RELEASE),
                thread()
                    .await(0, RELAXED)
                    .add(new Load(List.of(0, 1), Type.U32, word(0), ACQUIRE)))));
  }

  @Test
  void aNarrowStoreRacesWithAnotherBlocksEarlierRead() {
    fails(
        launch(
            0,
            block(thread().load(0, RELAXED).store(1, 1, RELEASE)),
            block(
                thread().await(1, ACQUIRE).store(0, 1, RELAXED).load(0, RELAXED),
                thread().await(0, RELAXED).store(0, 2, Mode.of(Order.RELAXED, Scope.CTA)))));
  }

  @Test
  void aWaitMayTakeJustTheUpdateThatReleasesNothing() {
    fails(
        launch(0, block(thread().store(4, 1, Mode.WEAK).store(0, 1, RELEASE).store(1, 1, RELEASE))),
        launch(
            1,
            block(
                thread().await(0, ACQUIRE).load(4, Mode.WEAK),
                thread().await(1, ACQUIRE).update(Type.U32, 1, Mode.of(Order.RELEASE, Scope.GPU)),
                thread()
                    .await(1, ACQUIRE)
                    .update(Type.U32, 1, Mode.of(Order.RELAXED, Scope.GPU)))));
  }

  @Test
  void aRoundedSumStaysInDoubtWhenOneByteIsOverwritten() {
    Script[] terms =
        Stream.of(1f, 0x1p24f, -0x1p24f)
            .map(
                term ->
                    thread()
                        .update(
                            Type.F32, Integer.toUnsignedLong(Float.floatToIntBits(term)), RELAXED))
            .toArray(Script[]::new);
    fails(
        launch(0, block(terms)),
        launch(
            0,
            block(
                thread()
                    .add(new Store(List.of(Operand.ZERO), Type.U8, word(0), Mode.WEAK))
                    .load(0, Mode.WEAK)
                    .expect(Operand.ZERO))));
  }

  @Test
  void anAcquireOfAnotherSizeEndsNoPattern() {
    fails(
        launch(
            0,
            block(
                thread().store(4, 1, Mode.WEAK).store(0, 1, RELEASE),
                thread()
                    .await(0, RELAXED)
                    .store(0, 0, Mode.WEAK)
                    .add(new Load(List.of(0), Type.U64, word(0), ACQUIRE))
                    .load(4, Mode.WEAK))));
  }

  @Test
  void aBarrierHasTooManyMembers() {
    fails(launch(0, block(thread().add(Barrier.of(1, Barrier.MOST_MEMBERS + 1, false)))));
  }

  private static void fails(Launch... launches) {
    Region words =
        new Region(
            "words",
            Region.Space.GLOBAL,
            Region.NO_GPU,
            Type.U32,
            8,
            List.of(),
            0,
            Region.NO_ALIAS);
    Program program =
        new Program("corner", new Machine(1, 2), List.of(words), List.of(launches), null);

    assertThat(QuickCheck.of(program, Options.DEFAULT.withReductions(false)).verdict())
        .isEqualTo(Verdict.FAIL);
    assertThat(
            new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {}).prove(program))
        .isNotInstanceOf(Attempt.Proved.class);
  }

  @SafeVarargs
  private static Launch launch(int gpu, List<Code>... blocks) {
    List<Launch.Block> grid = new ArrayList<>();
    for (List<Code> threads : blocks) {
      grid.add(new Launch.Block(grid.size(), threads));
    }
    return new Launch("corner", gpu, 0, 1, false, grid);
  }

  private static List<Code> block(Script... threads) {
    return Stream.of(threads)
        .map(script -> new Code(script.code, 3, pc -> Site.of("corner", pc + 1, "")))
        .toList();
  }

  private static Script thread() {
    return new Script();
  }

  private static Operand word(int index) {
    return constant(Region.address(0, 4L * index));
  }

  private static final class Script {
    final List<Instruction> code = new ArrayList<>();

    Script add(Instruction instruction) {
      code.add(instruction);
      return this;
    }

    Script store(int index, long value, Mode mode) {
      return add(new Store(List.of(constant(value)), Type.U32, word(index), mode));
    }

    Script load(int index, Mode mode) {
      return add(new Load(List.of(0), Type.U32, word(index), mode));
    }

    Script update(Type type, long operand, Mode mode) {
      return add(
          new Atomic(
              Instruction.NO_TARGET,
              Operator.ADD,
              type,
              word(0),
              constant(operand),
              Operand.ZERO,
              mode));
    }

    Script await(int index, Mode mode) {
      int head = code.size();
      return load(index, mode)
          .add(new Compute(2, Operator.EQ, Type.U32, VALUE, Operand.ZERO, Operand.ZERO))
          .add(new Branch(TEST, head));
    }

    Script expect(Operand wanted) {
      return add(new Check(Type.U32, VALUE, wanted, true, "the value"));
    }
  }
}
