package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Assumptions;
import java.util.EnumSet;
import java.util.Set;

/** The rules for flags, counters, barriers, copies and residency. */
class ProverPropertyTest extends ProofProperties {
  ProverPropertyTest() {
    super(2000, 2000, 4);
  }

  @Override
  Drawn draw(long seed) {
    return protocol(seed);
  }

  static Drawn protocol(long seed) {
    RandomProtocol drawn = new RandomProtocol(seed);
    Program program =
        drawn.program.under(Assumptions.inForce(false, Assumptions.parse(drawn.assumptions)));
    return new Plain(program, drawn.model, drawn.assumptions);
  }

  @Override
  Set<Rule> rules() {
    Set<Rule> own = EnumSet.allOf(Rule.class);
    own.removeAll(RoutePropertyTest.RULES);
    own.removeAll(OpenOrderPropertyTest.RULES);
    // LoopPropertyTest has these, since it draws PTX.
    own.removeAll(EnumSet.range(Rule.TRIES_OF_EVERY_KIND, Rule.GROUP_TRIES_DO_NOT_RACE));
    return own;
  }
}
