package dev.fenceline.internal.engine.prove;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.internal.verify.Sampler;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * The engines agree on which volatile words are data, in protocols whose accesses are made
 * volatile.
 */
class VolatilePropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 150);

  @Test
  void neitherAProofNorASimulationContradictsTheSearch() {
    Map<String, Integer> counts = new TreeMap<>();
    List<String> wrong = new ArrayList<>();
    for (long seed = 0; seed < PROGRAMS; seed++) {
      ProofProperties.Drawn drawn = ProverPropertyTest.protocol(seed);
      Program program = madeVolatile(drawn.program(), new Random(seed));
      Options options = ProofProperties.unreduced(drawn);
      Verdict verdict = QuickCheck.of(program, options).verdict();
      boolean proved =
          ProofProperties.prover(drawn, Budget.unlimited()).prove(program)
              instanceof Attempt.Proved;
      if (proved && verdict == Verdict.FAIL) {
        wrong.add("wrong proof of seed " + seed);
      } else if (verdict == Verdict.PASS
          && drawn.assumptions().isEmpty()
          && Sampler.sample(program, options, 2).verdict() == Verdict.FAIL) {
        wrong.add("false alarm in a simulation of seed " + seed);
      }
      counts.merge(proved ? "proved" : verdict.name(), 1, Integer::sum);
    }
    assertThat(wrong).isEmpty();
    assertThat(counts.get("proved")).isGreaterThan(PROGRAMS / 5);
    assertThat(counts.get("FAIL")).isGreaterThan(PROGRAMS / 5);
  }

  private static Program madeVolatile(Program program, Random random) {
    List<Launch> launches = new ArrayList<>();
    for (Launch launch : program.launches()) {
      List<Launch.Block> blocks =
          launch.blocks().stream()
              .map(
                  block ->
                      new Launch.Block(
                          block.cluster(),
                          block.threads().stream()
                              .map(code -> madeVolatile(code, random))
                              .toList()))
              .toList();
      launches.add(launch.withBlocks(blocks));
    }
    return program.withLaunches(launches);
  }

  private static Code madeVolatile(Code code, Random random) {
    List<Instruction> instructions = new ArrayList<>();
    for (Instruction instruction : code.instructions()) {
      if (instruction instanceof Load load && isPicked(load.mode(), random)) {
        instructions.add(new Load(load.targets(), load.type(), load.address(), Mode.VOLATILE));
      } else if (instruction instanceof Store store && isPicked(store.mode(), random)) {
        instructions.add(new Store(store.values(), store.type(), store.address(), Mode.VOLATILE));
      } else {
        instructions.add(instruction);
      }
    }
    return new Code(instructions, code.registers(), code.sites());
  }

  private static boolean isPicked(Mode mode, Random random) {
    return mode.proxy() == Proxy.GENERIC
        && (mode.order() == Order.WEAK || mode.order() == Order.RELAXED)
        && random.nextInt(8) > 0;
  }
}
