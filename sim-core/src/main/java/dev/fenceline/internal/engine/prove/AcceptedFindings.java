package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Taint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a run does about accepted findings. The proof goes on past a wrong value, a use of an
 * undefined one, and the races that {@link AcceptedRaces} follows. Any other loses the proof, but
 * the run goes on to look for a failure that is not accepted.
 */
@SuppressWarnings("ReferenceEquality")
final class AcceptedFindings {
  /** Threads of a launch may differ in their code, so this only seems to name a finding. */
  private record Instructions(FindingKind kind, int launch, int pc, int otherLaunch, int otherPc) {}

  final AcceptedRaces races;
  final RacyBranches branches;

  private final ProofRun run;
  private final Program program;
  private final RacyWords racy;
  private final Map<Instructions, Boolean> asked = new HashMap<>();
  private @Nullable Step lastStep;
  private RacyWords.@Nullable Line lastLine;

  AcceptedFindings(ProofRun run, Accessor by, Program program, RacyWords racy) {
    this.run = run;
    this.program = program;
    this.racy = racy;
    races = new AcceptedRaces(run, by, racy, this);
    branches = new RacyBranches(run, races);
  }

  RacyWords.Line lineOf(Warp warp, int pc) {
    if (lastLine == null || lastStep != warp.code.steps[pc]) {
      Code code = warp.code.code;
      lastStep = warp.code.steps[pc];
      lastLine =
          racy.line(
              code.instructions().isEmpty()
                  ? Site.of("", 1, "")
                  : code.sites().at(Math.min(pc, code.instructions().size() - 1)));
    }
    return lastLine;
  }

  boolean accepts(FindingKind kind, Warp warp, int pc) {
    return !Winners.standsForOtherLines(warp) && racy.accepts(kind, lineOf(warp, pc));
  }

  /** For a run that is no proof either way: to ask about each thread would stage its code again. */
  boolean seemsAccepted(Position first, Accessor by) {
    return asked.computeIfAbsent(
        new Instructions(FindingKind.RACE, first.launch(), first.pc(), by.place().launch(), by.pc),
        unused ->
            racy.acceptsRace(
                racy.line(first.siteIn(program)), first, lineOf(by.warp, by.pc), by.position()));
  }

  /** The same for a fault. The engines blame different instructions for a hang. */
  boolean seemsAccepted(FindingKind kind, Position at) {
    return (kind == FindingKind.ASSERTION || kind == FindingKind.MISUSE)
        && asked.computeIfAbsent(
            new Instructions(kind, at.launch(), at.pc(), 0, 0),
            unused -> racy.accepts(kind, racy.line(at.siteIn(program))));
  }

  /** Hears that a lane acts on a marked operand, and returns whether that has been seen to. */
  boolean seesToUse(Warp warp, Step step, int lane, int position, Taint used) {
    Taint left = used;
    if (used.isUndefined()) {
      if (!accepts(FindingKind.MISUSE, warp, step.pc)) {
        return false;
      }
      // A GPU goes on with whatever the value is.
      Taints.set(warp, step.inputs[position], lane, Taint.RACY);
      left = Taint.actedOn(step.instruction, position, Taint.RACY);
    } else if (used.origin() != Taint.Origin.RACE) {
      return false;
    }
    boolean harmless =
        left == null
            || (step.instruction instanceof Check && accepts(FindingKind.ASSERTION, warp, step.pc));
    if (!harmless && run.doubt == null) {
      ProofRun.Doubt doubt = actsOnRacyValue(warp.at(lane, step.pc));
      run.doubt(doubt.reason(), doubt.positions().toArray(Position[]::new));
    }
    return true;
  }

  /** It names the parties to the races too, so that further runs hold them back. */
  ProofRun.Doubt actsOnRacyValue(Position use) {
    List<Position> positions = new ArrayList<>(List.of(use));
    positions.addAll(racy.parties);
    return new ProofRun.Doubt(Attempt.Reason.RACY_VALUE, null, positions);
  }

  void cannotFollow(Position... positions) {
    run.doubt(Attempt.Reason.ACCEPTED, positions);
  }
}
