package dev.fenceline.internal.engine.prove;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.prove.WarpScript.Access;
import dev.fenceline.internal.engine.prove.WarpScript.Relaunch;
import dev.fenceline.internal.engine.prove.WarpScript.Shuffle;
import dev.fenceline.internal.engine.prove.WarpScript.Signal;
import dev.fenceline.internal.engine.prove.WarpScript.Slots;
import dev.fenceline.internal.engine.prove.WarpScript.Statement;
import dev.fenceline.internal.engine.prove.WarpScript.Sync;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Program;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/**
 * Holds the prover's shadow memory against {@link DenseClocks}, on programs too wide to search.
 * Each grows by random statements and keeps those that leave it correct, so that a fault is always
 * one statement's, after a long history. For a long run, set {@code fenceline.programs}.
 */
class WholeWarpPropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 160);
  private static final long FIRST = Long.getLong("fenceline.firstSeed", 0);
  private static final int STATEMENTS = 50;
  private static final Prover PROVER =
      new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {});

  @Test
  void exactlyTheCorrectProgramsAreProved() {
    int faults = 0;
    for (long seed = FIRST; seed < FIRST + PROGRAMS; seed++) {
      Random random = new Random(seed * 0x9E3779B97F4A7C15L);
      WarpScript script =
          new WarpScript(
              pick(random, 1, 1, 2, 3),
              pick(random, 16, 32, 48, 64),
              pick(random, 16, 64, 256, 1024, 8192),
              List.of());
      int group = pick(random, 8, 16);
      for (int step = 1; step <= STATEMENTS; step++) {
        WarpScript longer =
            script.then(
                seed % 2 == 0 ? draw(random, script, group) : drawForOneWord(random, script));
        DenseClocks oracle = new DenseClocks(longer);
        if (oracle.faulty || step % 10 == 0) {
          Program program = longer.program(oracle.sums);
          Attempt attempt =
              oracle.faulty || random.nextBoolean()
                  ? PROVER.proveOrRefute(program)
                  : PROVER.proveShuffled(seed, program);
          assertThat(isRightAbout(attempt, oracle.faulty))
              .withFailMessage(() -> attempt + " for " + longer)
              .isTrue();
        }
        faults += oracle.faulty ? 1 : 0;
        script = oracle.faulty ? script : longer;
      }
    }
    assertThat(faults).isBetween(PROGRAMS * STATEMENTS / 10, PROGRAMS * STATEMENTS * 2 / 3);
  }

  /** A wrong sum must not stand in for a race that was missed. */
  private static boolean isRightAbout(Attempt attempt, boolean faulty) {
    return faulty
        ? attempt instanceof Attempt.Failed failed
            && failed.suspects().stream()
                .map(Attempt.Suspect::kind)
                .anyMatch(kind -> kind == FindingKind.RACE || kind == FindingKind.MISUSE)
        : attempt instanceof Attempt.Proved;
  }

  private static Statement draw(Random random, WarpScript script, int group) {
    int grid = script.blocks() * script.threads();
    long launches = 1 + script.statements().stream().filter(Relaunch.class::isInstance).count();
    int kind = random.nextInt(40);
    if (kind < 6) {
      return new Sync(pick(random, group, script.threads()));
    } else if (kind < 10) {
      return new Signal(
          pick(random, 0, 1, random.nextInt(grid)), pick(random, 0, 1, random.nextInt(grid)));
    } else if (kind == 10 && launches < DenseClocks.MOST_LAUNCHES) {
      return new Relaunch(pick(random, 0, 0, 1));
    } else if (kind == 11) {
      return new Shuffle();
    }
    boolean writes = random.nextInt(5) < 2;
    boolean shared = random.nextInt(5) == 0;
    long one = 1L << pick(random, 0, 1, random.nextInt(script.threads()));
    return new Access(
        !writes && !shared && random.nextInt(16) == 0 ? Mode.NON_COHERENT : Mode.WEAK,
        writes,
        shared,
        pick(random, 1, 2, 4, 4, 4, 8, 16),
        pick(random, -1L, -1L, one, one, one | one << 2, 0xFFFFL, random.nextLong()),
        pick(random, -1, 0, random.nextInt(script.blocks())),
        new Slots(
            pick(random, 0, 0, 0, 1, random.nextInt(64), 1000),
            pick(random, 0, 1, 1, 1, 2, 3),
            pick(random, 0, 0, 0, 0, 2),
            pick(random, 0, 0, 0, 0, 1, 15),
            pick(random, 0, script.threads())),
        random.nextInt(6) == 0);
  }

  /** A few lanes at one word, so that a race often rests on a single entry of its readers. */
  private static Statement drawForOneWord(Random random, WarpScript script) {
    int kind = random.nextInt(20);
    if (kind == 0) {
      return new Sync(script.threads());
    } else if (kind < 7) {
      return new Signal(random.nextInt(3), random.nextInt(3));
    }
    boolean writes = kind < 12;
    long mask = writes ? 1L << random.nextInt(3) : 1 + random.nextInt(7);
    return new Access(Mode.WEAK, writes, false, 4, mask, 0, new Slots(0, 0, 0, 0, 0), false);
  }

  @SafeVarargs
  private static <T> T pick(Random random, T... options) {
    return options[random.nextInt(options.length)];
  }
}
