package dev.fenceline.internal.verify;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.engine.EffectCollector;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.engine.prove.Prover;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Sizes;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Checks some launches of a whole program, from the memory that the earlier ones left, and finds
 * what they leave in turn.
 */
public final class BatchVerifier {
  /** How many schedules are tried for other results, where a search cannot list them. */
  private static final int SCHEDULES = 3;

  /**
   * A verdict, and what to go on from.
   *
   * @param effect that of one execution, with marks where a pass has others; null if none ended
   * @param proved whether one run stood for all
   * @param waitsAcrossBlocks false only if its blocks need not be resident together
   */
  public record Result(
      Report report, @Nullable Effect effect, boolean proved, boolean waitsAcrossBlocks) {}

  /**
   * A run that seems to fail, which launches outside the batch may explain.
   *
   * @param stuck the launches that hang; empty for another failure
   */
  public record Suspicion(Footprint footprint, Set<Integer> stuck) {}

  /** Different results of the batch, and whether it has no other. */
  public record Variants(List<Effect> effects, boolean complete) {}

  private enum Purpose {
    PROOF,
    EXECUTION
  }

  private final Program program;
  private final Options options;
  private final Deadline deadline;

  /** The runs of the program itself that have been made; empty where time ran out. */
  private final Map<Purpose, Optional<Prover.Run>> runs = new EnumMap<>(Purpose.class);

  /** The time-out starts now. */
  public BatchVerifier(Program program, Options options) {
    this.program = Assumptions.applied(program, options);
    this.options = options;
    deadline = new Deadline(options.timeout(), options.cancelled());
  }

  /** A first look, which confirms nothing. */
  public Optional<Suspicion> suspicion() {
    return firstRun()
        .filter(run -> run.attempt() instanceof Attempt.Failed)
        .map(run -> new Suspicion(run.footprint(), hangs(run) ? run.unfinished() : Set.of()));
  }

  /** Whether some run is known to come to its end. */
  public boolean canEnd() {
    return firstRun().map(Prover.Run::effect).isPresent();
  }

  /**
   * Covers every execution. A search gets half the time, since more launches may follow; a suspect
   * gets all.
   */
  public Result check() {
    List<Effect> effects = new ArrayList<>();
    List<Attempt.Proved> proofs = new ArrayList<>();
    Report report =
        Verifier.check(
            program,
            options.withTimeout(isContested() ? options.timeout().dividedBy(2) : options.timeout()),
            (reading, settings, until) -> {
              Optional<Prover.Run> run = proofOf(reading);
              Attempt.Proved proved = provedBy(run);
              Report own =
                  proved == null
                      ? Verifier.decide(reading, settings, until)
                      : new ProofReports(reading, settings).of(proved);
              if (own.verdict() != Verdict.PASS) {
                return own;
              }
              Optional<Effect> effect =
                  proved == null
                      ? merged(search(reading, deadline).effects())
                      : realised(reading, requireNonNull(run.orElseThrow().effect()));
              effect.ifPresent(effects::add);
              proofs.add(proved);
              return effect.isPresent() ? own : withUnknownResult(own);
            });
    if (report.verdict() != Verdict.PASS) {
      return unproved(
          report, report.verdict() == Verdict.FAIL ? Optional.empty() : anyEffect(program));
    }
    return new Result(
        report,
        merged(effects).orElseThrow(),
        !proofs.contains(null),
        proofs.stream().anyMatch(proved -> proved == null || proved.resident() > 1));
  }

  /**
   * Makes one run. The simulator makes it where timing can matter and the batch is within its
   * reach, and otherwise the prover's faster interpreter does.
   */
  public Result simulate(Schedule schedule) {
    Attempt.Proved proved = provedBy(proofOf(program));
    Effect same = proved == null ? null : proofOf(program).orElseThrow().effect();
    if (proved != null && same != null && !same.varies()) {
      Report report = sampled();
      return new Result(
          report.relyingOn(Reliance.used(program, report)), same, true, proved.resident() > 1);
    }
    if (Sizes.threads(program) > Verifier.SOON_SEARCHED) {
      Optional<Prover.Run> run =
          schedule.hunts() ? execute(program, OptionalLong.of(schedule.seed())) : execution();
      if (run.filter(one -> one.attempt() instanceof Attempt.Failed).isPresent()) {
        Result checked = check();
        if (checked.report().verdict() != Verdict.PASS) {
          return checked;
        }
      } else if (run.map(Prover.Run::effect).isPresent()) {
        return unproved(sampled(), run.map(Prover.Run::effect));
      }
    }
    Sampler sampler = new Sampler(program, options.withCancelled(deadline), Costs.DEFAULT);
    Report report = sampler.run(schedule, TraceListener.NONE).report();
    Optional<Effect> effect =
        report.verdict() == Verdict.FAIL ? Optional.empty() : sampler.effect(schedule);
    return unproved(
        report.verdict() == Verdict.PASS && effect.isEmpty() ? withUnknownResult(report) : report,
        effect);
  }

  /** For a batch that passes and whose result varies. */
  public Variants variants() {
    List<Effect> found = new ArrayList<>();
    boolean complete = false;
    if (Sizes.threads(program) <= Verifier.SOON_SEARCHED) {
      Deadline share = new Deadline(options.timeout().dividedBy(4), deadline);
      Report inconclusive = Report.builder(program.name(), options.model()).build();
      Report all =
          Alternatives.check(
              program,
              options,
              share,
              (reading, settings, until) -> {
                Variants own = search(reading, until);
                found.addAll(own.effects());
                return own.complete() ? sampled() : inconclusive;
              });
      complete = all.verdict() == Verdict.PASS;
    }
    for (long seed = 0; !complete && seed < SCHEDULES; seed++) {
      (seed == 0 ? execution() : execute(program, OptionalLong.of(seed)))
          .map(Prover.Run::effect)
          .ifPresent(found::add);
    }
    List<Effect> distinct = new ArrayList<>();
    for (Effect effect : found) {
      if (distinct.stream().noneMatch(known -> known.leavesSameAs(effect, program.regions()))) {
        distinct.add(effect);
      }
    }
    return new Variants(distinct, complete);
  }

  private Optional<Prover.Run> firstRun() {
    Optional<Prover.Run> run = proofOf(program);
    return run.filter(first -> first.attempt() instanceof Attempt.Refused).isPresent()
        ? execution()
        : run;
  }

  private boolean isContested() {
    return firstRun().filter(run -> run.attempt() instanceof Attempt.Refused).isPresent();
  }

  private Attempt.@Nullable Proved provedBy(Optional<Prover.Run> run) {
    return options.reductions()
            && run.map(Prover.Run::attempt).orElse(null) instanceof Attempt.Proved proved
        ? proved
        : null;
  }

  private static boolean hangs(Prover.Run run) {
    return ((Attempt.Failed) run.attempt())
        .suspects().stream().allMatch(suspect -> suspect.kind() == FindingKind.HANG);
  }

  @SuppressWarnings("ReferenceEquality") // Another reading of the program is another object.
  private Optional<Prover.Run> proofOf(Program reading) {
    if (reading != program) {
      return withProver(prover -> prover.proveBatch(reading));
    }
    return runs.computeIfAbsent(
        Purpose.PROOF, unused -> withProver(prover -> prover.proveBatch(program)));
  }

  private Optional<Prover.Run> execution() {
    return runs.computeIfAbsent(
        Purpose.EXECUTION, unused -> execute(program, OptionalLong.empty()));
  }

  private Optional<Prover.Run> execute(Program reading, OptionalLong seed) {
    return withProver(prover -> prover.execute(reading, seed));
  }

  private Optional<Prover.Run> withProver(Function<Prover, Prover.Run> use) {
    try {
      return Optional.of(use.apply(Verifier.prover(options, deadline, "proving")));
    } catch (Budget.Spent late) {
      return Optional.empty();
    }
  }

  /** Under its marks, a proof has bytes that no execution need have. */
  private Optional<Effect> realised(Program reading, Effect ofProof) {
    return ofProof.varies()
        ? anyEffect(reading).map(real -> real.markedAgainst(ofProof, program.regions()))
        : Optional.of(ofProof);
  }

  @SuppressWarnings("ReferenceEquality")
  private Optional<Effect> anyEffect(Program reading) {
    return (reading == program ? execution() : execute(reading, OptionalLong.empty()))
        .map(Prover.Run::effect)
        .or(
            () ->
                new Sampler(reading, options.withCancelled(deadline), Costs.DEFAULT)
                    .effect(Schedule.realistic(1)));
  }

  /** None unless the search comes to its end. */
  private Variants search(Program reading, Deadline until) {
    Threads threads = new Threads(reading);
    EffectCollector collector = new EffectCollector(reading);
    // Other workers would keep executions from the collector.
    Search.Outcome outcome =
        new Search(
                threads,
                options.model(),
                Assumptions.parse(options.assumptions()),
                options.at(Parallelism.ALONE),
                until,
                collector)
            .run();
    return outcome.passes() && !outcome.exact()
        ? new Variants(collector.variants(outcome.tally().threads()), collector.isComplete())
        : new Variants(List.of(), false);
  }

  private Optional<Effect> merged(List<Effect> effects) {
    return effects.stream().reduce((one, other) -> one.markedAgainst(other, program.regions()));
  }

  private static Result unproved(Report report, Optional<Effect> effect) {
    return new Result(report, effect.orElse(null), false, true);
  }

  private Report sampled() {
    return Report.builder(program.name(), options.model())
        .verdict(Verdict.PASS)
        .coverage(Report.Coverage.SAMPLED)
        .build();
  }

  private static Report withUnknownResult(Report pass) {
    return pass.toBuilder()
        .verdict(Verdict.INCONCLUSIVE)
        .coverage(Report.Coverage.BOUNDED)
        .caveats(List.of("nothing fails in it, but the search for its results did not end"))
        .build();
  }
}
