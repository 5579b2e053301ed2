package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.BLOCK;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Waits on eight vectors, whose words hold zero until the data comes. No search of them would end.
 */
class WideWaitsTest {
  private static final Prover PROVER =
      new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {});
  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.GPU);
  private static final int WORDS = 32;

  @Test
  void aWaitIsProvedJustIfEveryWordThatItUsesIsTested() {
    for (int seed = 0; seed < 24; seed++) {
      Random random = new Random(seed);
      int untested = seed % 2 == 0 ? -1 : random.nextInt(WORDS);
      KernelScript s = new KernelScript();
      assertThat(
              PROVER.prove(program(s, () -> receive(s, random, untested)))
                  instanceof Attempt.Proved)
          .as("seed %d", seed)
          .isEqualTo(untested < 0);
    }
  }

  /** The last pass then sees every word, but what it leaves depends on the passes before. */
  @Test
  void aFailedPassMayLeaveNothingBehind() {
    KernelScript s = new KernelScript();
    Operand.Register again = s.register();
    Operand.Register missed = s.register();
    Program program =
        program(
            s,
            () -> {
              s.repeat(
                  () -> {
                    s.set(again, number(0));
                    for (int word = 0; word < WORDS; word += 4) {
                      List<Operand.Register> values =
                          Stream.generate(s::register).limit(4).toList();
                      load(s, values, word);
                      values.forEach(
                          value ->
                              s.set(again, s.op(Operator.OR, again, s.op(Operator.EQ, value, 0))));
                    }
                    s.when(again, () -> s.set(missed, number(1)));
                    return again;
                  });
              s.check(missed, number(0));
            });
    assertThat(PROVER.prove(program)).isNotInstanceOf(Attempt.Proved.class);
  }

  private static void load(KernelScript s, List<Operand.Register> values, int word) {
    s.add(
        new Load(
            values.stream().map(Operand.Register::index).toList(), Type.U32, at(0, word), RELAXED));
  }

  private static Program program(KernelScript s, Runnable receiver) {
    s.when(
        BLOCK,
        receiver,
        () -> {
          for (int word = 0; word < WORDS; word++) {
            s.store(at(0, word), number(7), RELAXED);
          }
        });
    return new Program(
        "test",
        new Machine(1, 1),
        List.of(KernelScript.region("data", Region.Space.GLOBAL, WORDS)),
        List.of(s.launch("test", 0, 2, 1)),
        null);
  }

  private static void receive(KernelScript s, Random random, int untested) {
    List<Operand.Register> values = Stream.generate(s::register).limit(WORDS).toList();
    Operand.Register again = s.register();
    s.repeat(
        () -> {
          s.set(again, number(0));
          for (int word = 0; word < WORDS; word++) {
            if (word % 4 == 0) {
              load(s, values.subList(word, word + 4), word);
            }
            Operand stale = s.op(Operator.EQ, values.get(word), 0);
            Runnable test =
                random.nextBoolean()
                    ? () -> s.set(again, s.op(Operator.OR, again, stale))
                    : () -> s.when(stale, () -> s.set(again, number(1)));
            if (word != untested) {
              test.run();
            } else if (word > 0) {
              // It counts only if its neighbour is stale too.
              s.when(s.op(Operator.EQ, values.get(word - 1), 0), test);
            }
          }
          return again;
        });
    values.forEach(value -> s.check(value, number(7)));
  }
}
