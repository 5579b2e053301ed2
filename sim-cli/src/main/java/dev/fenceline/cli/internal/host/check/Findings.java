package dev.fenceline.cli.internal.host.check;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.host.work.RunEnded;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Trace;
import dev.fenceline.internal.verify.Assumptions;
import dev.fenceline.internal.verify.Options;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the runs of a program have shown so far, and the report of that. */
final class Findings {
  private static final int MOST_DOUBTS = 3;

  /** With the batch that fails, unless the host does. */
  record Failure(Report report, @Nullable Program program) {}

  private final String name;
  private final Options options;
  private final Machine machine;
  private final Set<Assumption> on;
  private final Set<Assumption> readings = EnumSet.noneOf(Assumption.class);
  private final Set<String> assumptions = new LinkedHashSet<>();
  private final Set<String> caveats = new LinkedHashSet<>();
  private final Set<String> doubts = new LinkedHashSet<>();
  private final Set<Report.Accepted> accepted = new LinkedHashSet<>();
  private @Nullable Failure failure;
  private long launches;

  /** The exit status is one. */
  private long assertions = 1;

  private Work.@Nullable Kernel largest;

  Findings(String name, Machine machine, Options options) {
    this.name = name;
    this.machine = machine;
    this.options = options;
    on = Assumptions.inForce(options);
    assumptions.addAll(Assumptions.granted(options));
  }

  boolean holds(Assumption assumption) {
    if (on.contains(assumption) && assumption.isReading()) {
      readings.add(assumption);
    }
    return on.contains(assumption);
  }

  /** Hears of a run's launch, by its number in that run. */
  void launched(Work.Kernel launch, long number) {
    launches = Math.max(launches, number);
    largest = largest == null || threadsOf(launch) > threadsOf(largest) ? launch : largest;
  }

  void passed(Report batch) {
    assumptions.addAll(batch.assumptions());
    accepted.addAll(batch.accepted());
    assertions = Math.max(assertions, batch.assertions());
    if (batch.coverage() != Report.Coverage.SAMPLED) {
      caveats.addAll(batch.caveats());
    }
  }

  /** A reason why the program cannot pass. */
  void doubt(String why) {
    if (doubts.size() < MOST_DOUBTS) {
      doubts.add(why);
    }
  }

  boolean isInDoubt() {
    return !doubts.isEmpty();
  }

  boolean hasFailed() {
    return failure != null;
  }

  /** The batch that failed, if one did. */
  Optional<Program> failing() {
    return Optional.ofNullable(failure).map(Failure::program);
  }

  void noteOnHang(String note) {
    if (failure != null
        && failure.report().findings().stream()
            .anyMatch(found -> found.kind() == FindingKind.HANG)) {
      fail(failure.report(), failure.program(), List.of(note));
    }
  }

  /** Takes the failure back. */
  Optional<Failure> withdraw() {
    Optional<Failure> taken = Optional.ofNullable(failure);
    failure = null;
    return taken;
  }

  void failUnlessFailed(Failure other) {
    failure = failure == null ? other : failure;
  }

  RunEnded fail(Report batch, @Nullable Program program, List<String> notes) {
    List<String> all = Stream.concat(notes.stream(), batch.notes().stream()).toList();
    failure = new Failure(batch.toBuilder().notes(all).build(), program);
    return new RunEnded();
  }

  /** For a failure of the host's, which no engine has a trace of. */
  RunEnded fail(
      FindingKind kind,
      String message,
      List<Diagnosis.Party> parties,
      List<Diagnosis.Link> links,
      List<String> notes) {
    Diagnosis finding = Diagnosis.of(kind, message, parties, links, new Trace(List.of()));
    Report report =
        Report.builder(name, options.model())
            .verdict(Verdict.FAIL)
            .findings(List.of(finding))
            .assumptions(options.assumptions())
            .build();
    return fail(report, null, notes);
  }

  Report report(long runs, boolean sampled) {
    List<String> notes = new ArrayList<>(failure == null ? List.of() : failure.report().notes());
    if (runs > 1 && !sampled) {
      notes.add(
          "the host code was run %s, to try other answers from the GPU; whatever else it does was repeated too"
              .formatted(Words.count(runs, "time")));
    }
    Report.Coverage partial = sampled ? Report.Coverage.SAMPLED : Report.Coverage.BOUNDED;
    if (failure != null) {
      return failure.report().toBuilder()
          .size(size())
          .coverage(partial)
          .notes(notes)
          .unreached(List.of())
          .build();
    }
    if (launches == 0 && doubts.isEmpty()) {
      doubt(
          "the program launched no kernel, so nothing was checked; see what it printed, and its arguments");
    }
    List<String> limits = new ArrayList<>(doubts.isEmpty() ? caveats : doubts);
    if (sampled) {
      limits.add("finding nothing in a sample proves nothing; `check` covers every execution");
    }
    Report report =
        Report.builder(name, options.model())
            .size(size())
            .verdict(doubts.isEmpty() ? Verdict.PASS : Verdict.INCONCLUSIVE)
            .coverage(doubts.isEmpty() && !sampled ? Report.Coverage.EXHAUSTIVE : partial)
            .caveats(limits)
            .notes(notes)
            .assumptions(doubts.isEmpty() ? List.copyOf(assumptions) : options.assumptions())
            .accepted(List.copyOf(accepted))
            .executions(runs)
            .assertions(assertions)
            .build();
    return report.relyingOn(
        readings.stream()
            .filter(reading -> doubts.isEmpty() && !assumptions.contains(reading.toString()))
            .toList());
  }

  private String size() {
    String gpus = Words.count(machine.gpus(), "GPU") + " of " + Words.count(machine.sms(), "SM");
    return largest == null
        ? gpus
        : "%s, %s of %s%s x %s"
            .formatted(
                gpus,
                Words.count(launches, "launch"),
                launches > 1 ? "up to " : "",
                Words.count(largest.blocks().size(), "block"),
                Words.count(largest.threads().size(), "thread"));
  }

  private static long threadsOf(Work.Kernel launch) {
    return launch.blocks().size() * launch.threads().size();
  }
}
