package dev.fenceline.internal.verify;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Program;
import java.util.List;
import java.util.stream.Stream;

/** The rule for a program that its front end cannot vouch for: it may fail, but it cannot pass. */
final class Gaps {
  private Gaps() {}

  /** The verdict when an engine has covered every execution, and found no failure. */
  static Verdict ifNothingFails(Program program) {
    return program.gaps().isEmpty() ? Verdict.PASS : Verdict.INCONCLUSIVE;
  }

  /** Some caveats, after the reasons why a program cannot pass. */
  static List<String> before(List<String> caveats, Program program) {
    return Stream.concat(program.gaps().stream(), caveats.stream()).toList();
  }
}
