package dev.fenceline.cli.internal.host.check;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.util.List;

/** Explains the trap of a grid barrier in a launch that is not cooperative. */
final class GridBarriers {
  private GridBarriers() {}

  static Report explained(Report failure, List<Queued> tasks, KernelFacts kernels) {
    return tasks.stream()
        .filter(
            task ->
                task.task.work() instanceof Work.Kernel launch
                    && !launch.cooperative()
                    && kernels.usesGridBarrier(launch))
        .findFirst()
        .map(
            task ->
                failure.withFindings(
                    failure.findings().stream()
                        .map(found -> isOfGroups(found) ? misuse(found, task) : found)
                        .toList()))
        .orElse(failure);
  }

  /** The toolkit's header traps where the driver has given it no address for the barrier. */
  private static boolean isOfGroups(Diagnosis found) {
    return found.kind() == FindingKind.ASSERTION
        && found.sites().get(0).callsToolkit()
        && found.sites().get(0).frames().stream()
            .anyMatch(frame -> frame.file().equals("cooperative_groups.h"));
  }

  private static Diagnosis misuse(Diagnosis trap, Queued launch) {
    Diagnosis.Party thread = trap.parties().get(0);
    Site call = launch.task.site();
    return Diagnosis.of(
            FindingKind.MISUSE,
            "Misuse at %s: grid.sync() traps unless its kernel has a cooperative launch, and the one at %s is not."
                .formatted(Words.line(thread.site()), Words.line(call)),
            List.of(
                new Diagnosis.Party(thread.thread(), "traps here", thread.site()),
                new Diagnosis.Party("the host", "launches it here", call)),
            List.of(
                new Diagnosis.Link(
                    "Only a cooperative launch promises that all blocks are resident together.",
                    "Launch it with cudaLaunchCooperativeKernel.",
                    call)),
            trap.trace())
        .withFollowUp(trap.needsWeakMemory(), List.of());
  }
}
