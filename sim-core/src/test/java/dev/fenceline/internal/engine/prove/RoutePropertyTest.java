package dev.fenceline.internal.engine.prove;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Program;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The rules for aliases and fabric operations. */
class RoutePropertyTest extends ProofProperties {
  static final Set<Rule> RULES =
      Collections.unmodifiableSet(EnumSet.range(Rule.ROUTES_NEED_FENCES, Rule.READS_BEFORE_WRITES));

  RoutePropertyTest() {
    super(1000, 1000, 4);
  }

  @Override
  Drawn draw(long seed) {
    return new Plain(new RandomHandover(seed).program, MemoryModel.PTX, List.of());
  }

  @Override
  Set<Rule> rules() {
    return RULES;
  }

  /** Too rare among the random programs. */
  @Test
  void aLoadCanTakeItsThreadsLaterUpdateByAnotherRoute() {
    Program program = RandomHandover.loadThenUpdate();
    Drawn drawn = new Plain(program, MemoryModel.PTX, List.of());
    assertThat(search(drawn, program)).isEqualTo(Verdict.FAIL);
    assertThat(prover(drawn, Budget.unlimited()).prove(program))
        .isNotInstanceOf(Attempt.Proved.class);
  }
}
