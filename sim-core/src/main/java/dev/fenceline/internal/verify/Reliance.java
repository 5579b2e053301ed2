package dev.fenceline.internal.verify;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Sizes;
import java.util.List;
import java.util.Set;

/** Finds the readings on which a pass rests. */
final class Reliance {
  /** Beyond this, a search for a failure can take far longer than the proof of the pass did. */
  private static final int FEW_THREADS = 16;

  private Reliance() {}

  /**
   * Adds each reading that the check used to its report. A small kernel is checked again without
   * each, and one that it can do without is left out.
   */
  static Report listed(Report pass, Program program, Options options, Deadline deadline) {
    if (Goal.of(program).needsEveryOutcome()) {
      // Its search has listed those that its outcomes turn on.
      return pass;
    }
    Deadline share = new Deadline(options.timeout().dividedBy(4), deadline);
    boolean retries =
        !program.grounds().areFixed() && Sizes.threads(program) <= Verifier.SOON_SEARCHED;

    Set<Assumption> on = program.grounds().on();
    Program passing = program;
    // Each is dropped for good, since either of two readings may do where both together cannot go.
    for (Assumption reading : Assumption.values()) {
      if (retries && reading != Assumption.FABRIC_RULES && used(passing, pass).contains(reading)) {
        on.remove(reading);
        try {
          Program without = program.under(on);
          if (!without.grounds().choices().matter()
              && !seemsToFail(without, options, share)
              && QuickCheck.asGiven(without, options.withCancelled(share)).verdict()
                  == Verdict.PASS) {
            passing = without;
          }
        } catch (BadInputException refused) {
          // A kernel that cannot be read without it needs it.
        }
        on = passing.grounds().on();
      }
    }
    noteFabric(program.grounds().asked().contains(Assumption.FABRIC_RULES), passing, options);
    return pass.relyingOn(used(passing, pass));
  }

  /** No engine asks for the fabric's rules, as there is nothing to check without them. */
  static List<Assumption> noteFabric(boolean usesFabric, Program program, Options options) {
    return usesFabric
            && options.model() == MemoryModel.PTX
            && program.grounds().holds(Assumption.FABRIC_RULES)
        ? List.of(Assumption.FABRIC_RULES)
        : List.of();
  }

  private static boolean seemsToFail(Program program, Options options, Deadline deadline) {
    try {
      return Sizes.threads(program) > FEW_THREADS
          && Verifier.triesProof(program, options)
          && Verifier.prover(options, deadline, "proving").prove(program) instanceof Attempt.Failed;
    } catch (Budget.Spent spent) {
      return true;
    }
  }

  /** The readings that were asked about and on, but for those that a report lists already. */
  static List<Assumption> used(Program program, Report report) {
    return program.grounds().asked().stream()
        .filter(Assumption::isReading)
        .filter(program.grounds().on()::contains)
        .filter(reading -> !report.assumptions().contains(reading.toString()))
        .toList();
  }
}
