package dev.fenceline.cli.internal.host.check;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.host.work.RunEnded;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.verify.Deadline;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.ptx.internal.module.SourceText;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What the runs of one check share. */
final class ProgramCheck {
  final String name;
  final Machine machine;
  final SourceText sources;
  final Findings findings;
  final Decisions decisions = new Decisions();
  final KernelFacts kernels = new KernelFacts();
  final LaunchCache cache = new LaunchCache(kernels);
  final CallLog calls = new CallLog();

  /** For a simulation, the run's schedule. */
  @Nullable Schedule schedule;

  /** Whether every batch keeps what undoes it, as one was needed that had been let go. */
  boolean keepsAllUndo;

  /** Whether two runs with the same answers have differed, so that no more are of use. */
  boolean isUnrepeatable;

  /** The last answer that was one of several. */
  String lastChoice = "every query says ready";

  /** The call at which a run last read bytes that vary. */
  Diagnosis.@Nullable Party observer;

  private final Options options;
  private final Set<Site> acceptedRaces = ConcurrentHashMap.newKeySet();
  private final Deadline deadline;
  private final long started;

  ProgramCheck(String name, Machine machine, SourceText sources, Options options) {
    this.name = name;
    this.machine = machine;
    this.sources = sources;
    this.options =
        options.acceptance().equals(Acceptance.NONE)
            ? options
            : options.withAcceptance(noting(options.acceptance()));
    findings = new Findings(name, machine, options);
    deadline = new Deadline(options.timeout(), options.cancelled());
    started = deadline.nanoTime();
  }

  private Acceptance noting(Acceptance acceptance) {
    return (kind, sites) -> {
      boolean accepted = acceptance.accepts(kind, sites);
      if (accepted && kind == FindingKind.RACE) {
        acceptedRaces.addAll(sites);
      }
      return accepted;
    };
  }

  boolean hasAcceptedRaceAt(Site site) {
    return acceptedRaces.contains(site);
  }

  /** Whether a finding of the host's own is accepted. */
  boolean accepts(FindingKind kind, Site site) {
    return options.acceptance().accepts(kind, Set.of(site));
  }

  /** Hears that a run differs from the one before, though it has had the same answers. */
  void notRepeated(String how) {
    isUnrepeatable = true;
    findings.doubt("the host is not deterministic: given the same answers, a second run " + how);
  }

  boolean isLate() {
    return deadline.getAsBoolean();
  }

  /** With the time that is left. */
  Options options() {
    Duration left = options.timeout().minusNanos(deadline.nanoTime() - started);
    return options.withTimeout(left.isNegative() ? Duration.ZERO : left);
  }

  /** Ends a run, which cannot pass. */
  RunEnded giveUp(String why) {
    if (!decisions.isSuperseded()) {
      findings.doubt(why);
    }
    return new RunEnded();
  }

  /** The notes that say how a run that failed differs from the first. */
  List<String> choices() {
    return decisions.choices().stream().map(choice -> "in this execution " + choice).toList();
  }
}
