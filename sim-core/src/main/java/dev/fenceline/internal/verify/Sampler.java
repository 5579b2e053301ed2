package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.engine.simulate.Campaign;
import dev.fenceline.internal.engine.simulate.Hardware;
import dev.fenceline.internal.engine.simulate.RunResult;
import dev.fenceline.internal.engine.simulate.SampledFinding;
import dev.fenceline.internal.engine.simulate.Setup;
import dev.fenceline.internal.engine.simulate.Simulator;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Sizes;
import dev.fenceline.internal.report.Trace;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Simulates a program within the budget of a check, and reports in the same form. */
public final class Sampler {
  private static final String PROVES_NOTHING =
      "finding nothing in a sample proves nothing; `check` covers every execution of a small size";

  private static final String OUT_OF_MEMORY =
      "memory ran out; try a smaller size with --set, or a larger heap with FENCELINE_JAVA_OPTS=-Xmx...";

  private final Program program;
  private final Options options;
  private final Costs costs;
  private final Setup setup;
  private final SampledFindings words;

  /** The time-out starts now. Bounds and reductions do not apply to a run. */
  public Sampler(Program program, Options options, Costs costs) {
    this.program = Assumptions.applied(program, options);
    this.options = options;
    this.costs = costs;
    Hardware hardware = costs.on(program.machine());
    List<Grant> grants = Assumptions.parse(options.assumptions());
    Deadline deadline = new Deadline(options.timeout(), options.cancelled());
    words = new SampledFindings(hardware, new Budget(deadline, Long.MAX_VALUE));
    setup =
        new Setup(
            hardware,
            options.model(),
            grants,
            options.acceptance(),
            findings -> options.enough().test(words.explain(findings)),
            deadline);
  }

  /** What the first few seeds show on the default machine, within the options' time-out. */
  public static Report sample(Program program, Options options, int runs) {
    Sampler sampler = new Sampler(program, options, Costs.DEFAULT);
    try {
      return sampler.runMany(1, runs, 1).report();
    } catch (OutOfMemoryError full) {
      return sampler.report(
          Verdict.INCONCLUSIVE, List.of(OUT_OF_MEMORY), List.of(), null, List.of(), null);
    }
  }

  /**
   * Runs with the seeds from {@code seed} up: the first with realistic timing, the rest hunting.
   */
  public Sample runMany(long seed, long runs, int workers) {
    return runFrom(Schedule.realistic(seed), runs, workers);
  }

  /** One run as a schedule says, and then hunting ones with the seeds after its own. */
  public Sample runFrom(Schedule first, long runs, int workers) {
    return sample(Simulator.runFrom(program, setup, first, runs, workers));
  }

  /** One run, exactly as the schedule says. */
  public Sample run(Schedule schedule, TraceListener listener) {
    RunResult run = Simulator.run(program, setup, schedule, listener);
    return sample(
        new Campaign(
            1,
            run.end() == RunResult.End.CUT,
            run,
            run.findings().stream().map(SampledFinding::kind).anyMatch(this::fails) ? run : null,
            run.findings(),
            run.caveats(),
            run.outcome() == null
                ? List.of()
                : List.of(new Campaign.Outcome(run.outcome(), 1, schedule)),
            run.counts().events(),
            run.traceHash()));
  }

  /** What a run does to the memory of a whole program, if it ends well. */
  Optional<Effect> effect(Schedule schedule) {
    return Simulator.effect(program, setup, schedule);
  }

  /** A litmus test's races are listed, but do not fail it. */
  private boolean fails(FindingKind kind) {
    return Goal.of(program).isFailedBy(kind);
  }

  private Sample sample(Campaign campaign) {
    RunResult failure = campaign.failure();
    List<Diagnosis> repeated = failure == null ? List.of() : words.explain(failure.findings());
    List<Diagnosis> findings =
        new ArrayList<>(
            words.explain(campaign.findings()).stream()
                .map(found -> asRepeated(found, repeated))
                .toList());
    Optional<Schedule> notable = Optional.ofNullable(failure).map(RunResult::schedule);
    List<String> notes = new ArrayList<>();
    if (failure != null && !repeated.containsAll(findings)) {
      notes.add(
          "the findings come from several runs; the command below repeats the first that failed");
    }
    Question question = program.question();
    Report.Answer answer = null;
    if (question != null) {
      List<Campaign.Outcome> outcomes =
          campaign.outcomes().stream()
              .filter(seen -> question.filter().holdsIn(seen.values()))
              .toList();
      List<Campaign.Outcome> asked =
          outcomes.stream()
              .filter(
                  seen ->
                      question.condition().holdsIn(seen.values())
                          != (question.quantifier() == Question.Quantifier.FORALL))
              .toList();
      answer = answer(question, outcomes, !asked.isEmpty());
      if (!asked.isEmpty()) {
        notes.add(
            "the outcome came in "
                + Words.count(asked.stream().mapToLong(Campaign.Outcome::runs).sum(), "run"));
        notable =
            notable.or(
                () ->
                    asked.stream()
                        .map(Campaign.Outcome::first)
                        .min(Comparator.comparingLong(Schedule::seed)));
        if (!answer.holds()) {
          findings.add(Explainer.ruledOut(question, new Trace(List.of())));
        }
      }
    }
    Verdict verdict =
        findings.stream().map(Diagnosis::kind).anyMatch(this::fails)
            ? Verdict.FAIL
            : campaign.cut() || (answer != null && !answer.holds())
                ? Verdict.INCONCLUSIVE
                : Verdict.PASS;
    List<String> caveats = new ArrayList<>(Gaps.before(SampleText.caveats(campaign), program));
    if (verdict != Verdict.FAIL) {
      caveats.add(PROVES_NOTHING);
    }
    if (verdict != Verdict.FAIL
        && campaign.runs() == 1
        && !campaign.cut()
        && !campaign.first().schedule().hunts()) {
      notes.add("realistic timing hides most bugs; --runs 1000 hunts for them");
    }
    Report report = report(verdict, caveats, notes, campaign, findings, answer);
    if (verdict == Verdict.PASS) {
      report = report.relyingOn(Reliance.used(program, report));
    }
    return new Sample(report, campaign, notable, new TimingText(program, costs, campaign).print());
  }

  private Report report(
      Verdict verdict,
      List<String> caveats,
      List<String> notes,
      @Nullable Campaign campaign,
      List<Diagnosis> findings,
      Report.@Nullable Answer answer) {
    return Report.builder(program.name(), options.model())
        .size(size())
        .verdict(verdict)
        .coverage(Report.Coverage.SAMPLED)
        .caveats(caveats)
        .notes(notes)
        .assumptions(setup.grants().stream().map(Grant::toString).toList())
        .executions(campaign == null ? 0 : campaign.runs())
        .assertions(campaign == null ? 0 : campaign.first().counts().assertions())
        .findings(findings)
        .answer(answer)
        .build();
  }

  /**
   * A finding as the reduced run shows it, if that has it, so that repeating gives the same words.
   */
  private static Diagnosis asRepeated(Diagnosis found, List<Diagnosis> repeated) {
    return repeated.stream()
        .filter(
            other ->
                other.kind() == found.kind()
                    && Set.copyOf(other.sites()).equals(Set.copyOf(found.sites())))
        .findFirst()
        .orElse(found);
  }

  private static Report.Answer answer(
      Question question, List<Campaign.Outcome> outcomes, boolean seen) {
    return new Report.Answer(
        question.text(),
        seen == (question.quantifier() == Question.Quantifier.EXISTS),
        seen,
        question.columns().stream().map(Question.Column::name).toList(),
        outcomes.stream()
            .map(
                outcome ->
                    new Report.Outcome(
                        outcome.values(), question.condition().holdsIn(outcome.values())))
            .toList(),
        null);
  }

  /** Stages one block of each launch that was declared, where a check has staged them all. */
  private String size() {
    Map<List<Object>, Integer> widths = new HashMap<>();
    for (Launch launch : program.launches()) {
      if (!launch.blocks().isEmpty() && launch.round() == 1) {
        widths.computeIfAbsent(
            List.of(launch.name(), launch.stream(), launch.blocks().size()),
            unused -> launch.blocks().get(0).threads().size());
      }
    }
    return Sizes.of(program, widths.values().stream().mapToInt(width -> width).max().orElse(0));
  }
}
