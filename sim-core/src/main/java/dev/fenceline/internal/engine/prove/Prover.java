package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.interpreter.VolatileWords;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.function.DoubleConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tries to prove a kernel by one run, under a model and some assumptions. */
public final class Prover {
  private static final long BRIEF_PASSES = 1 << 14;

  private final MemoryModel model;
  private final List<Grant> grants;
  private final Acceptance acceptance;
  private final Budget budget;
  private final DoubleConsumer progress;

  /**
   * @param budget ends a run by throwing {@link Budget.Spent}
   * @param progress hears what fraction of the blocks have ended
   */
  public Prover(MemoryModel model, List<Grant> grants, Budget budget, DoubleConsumer progress) {
    this(model, grants, Acceptance.NONE, budget, progress);
  }

  /** One whose proofs are that there is no finding but accepted ones. */
  public Prover(
      MemoryModel model,
      List<Grant> grants,
      Acceptance acceptance,
      Budget budget,
      DoubleConsumer progress) {
    this.acceptance = acceptance;
    this.model = model;
    this.grants = List.copyOf(grants);
    this.budget = budget;
    this.progress = progress;
  }

  /** Stops as soon as the proof is lost. */
  public Attempt prove(Program program) {
    return proveWithout(null, program);
  }

  /** As {@link #prove}, on another schedule. Any schedule serves the proof, and tests try that. */
  public Attempt proveShuffled(long seed, Program program) {
    RunPlan plan = plan(RunPlan.Extent.NO_FURTHER, null);
    plan.shuffle = new Random(seed);
    return first(program, plan).attempt();
  }

  /**
   * How a run of a whole program's batch went.
   *
   * @param effect of a run that came to its end
   * @param footprint what it accessed, as far as it came
   * @param unfinished the launches that had begun and not ended
   */
  public record Run(
      Attempt attempt, @Nullable Effect effect, Footprint footprint, Set<Integer> unfinished) {}

  /** As {@link #prove}. The effect of a proof has marks on what varies, and there any bytes. */
  public Run proveBatch(Program program) {
    RunPlan plan = plan(RunPlan.Extent.NO_FURTHER, null);
    plan.keepsEffect = true;
    return requireNonNull(first(program, plan).run());
  }

  /** One execution, which goes on past contested words; with a seed, on a schedule of its own. */
  public Run execute(Program program, OptionalLong seed) {
    RunPlan plan = plan(RunPlan.Extent.FIRST_RACE, null);
    plan.keepsEffect = true;
    plan.real = true;
    plan.shuffle = seed.isPresent() ? new Random(seed.getAsLong()) : null;
    return requireNonNull(first(program, plan).run());
  }

  /** As {@link #prove}, but wrongly: for tests of the rules. */
  public Attempt proveWithout(@Nullable Rule dropped, Program program) {
    return first(program, plan(RunPlan.Extent.NO_FURTHER, dropped)).attempt();
  }

  /**
   * As {@link #prove}, but if the proof is lost it goes on to look for a failure. Then it runs
   * again: with each party to the doubt held back, and with the other values of contested reads.
   * Such runs find bugs, and never give a pass.
   */
  public Attempt proveOrRefute(Program program) {
    return proveOrRefute(program, plan(RunPlan.Extent.FIRST_RACE, null));
  }

  /**
   * The same for a program that is to be searched, so that a long loop in it is given up early.
   *
   * @param whole whether a run goes on after a race, to meet its other failures
   */
  public Attempt refuteBriefly(Program program, boolean whole) {
    RunPlan plan = plan(whole ? RunPlan.Extent.WHOLE_RUN : RunPlan.Extent.FIRST_RACE, null);
    plan.mostPasses = BRIEF_PASSES;
    return proveOrRefute(program, plan);
  }

  private Attempt proveOrRefute(Program program, RunPlan plan) {
    Ending first = first(program, plan);
    ProofRun.Doubt doubt = first.doubt();
    List<Runnable> replays = new ArrayList<>();
    if (doubt != null && doubt.reason().turnsOnTiming()) {
      doubt.positions().forEach(party -> replays.add(() -> plan.heldBack = party));
      replays.add(() -> plan.deviates = true);
    } else if (doubt != null
        && doubt.reason() == Attempt.Reason.RESIDENCY
        && first.residency().canBeReplayed()) {
      replays.add(() -> plan.slotsOf = first.residency());
    }
    for (Runnable change :
        first.attempt() instanceof Attempt.Refused ? replays : List.<Runnable>of()) {
      plan.heldBack = null;
      change.run();
      if (play(program, plan).attempt() instanceof Attempt.Failed failed) {
        return failed;
      }
    }
    return first.suspected() == null ? first.attempt() : first.suspected();
  }

  /**
   * What is kept of a run.
   *
   * @param suspected how it failed with some orders left open
   */
  private record Ending(
      Attempt attempt,
      ProofRun.@Nullable Doubt doubt,
      Residency residency,
      @Nullable Attempt suspected,
      @Nullable Run run) {}

  private RunPlan plan(RunPlan.Extent extent, @Nullable Rule dropped) {
    RunPlan plan = new RunPlan(model, grants, budget, progress, extent, dropped);
    plan.racy = new RacyWords(acceptance);
    return plan;
  }

  /** The first run takes all that is volatile for flags, and most often it is. */
  private Ending first(Program program, RunPlan plan) {
    Ending ending = withPolledWords(program, plan);
    VolatileWords volatiles = plan.qualifiers.volatiles;
    if (!volatiles.mustSeparate(program.grounds())) {
      return ending;
    }
    volatiles.separate();
    RunPlan.Extent extent = plan.extent;
    plan.extent = RunPlan.Extent.WHOLE_RUN;
    do {
      volatiles.startAgain();
      ending = play(program, plan);
    } while (volatiles.wasContradicted() && !(ending.attempt() instanceof Attempt.Proved));
    plan.extent = extent;
    if (!(ending.attempt() instanceof Attempt.Failed)) {
      return ending;
    }
    // What raced may have been equal stores.
    plan.qualifiers.keepsVolatileStores = true;
    Ending lenient = play(program, plan);
    return lenient.attempt() instanceof Attempt.Refused ? ending : lenient;
  }

  /** Where polled words matter, a whole run finds them first. It may well be a proof already. */
  private Ending withPolledWords(Program program, RunPlan plan) {
    RunPlan.Extent extent = plan.extent;
    plan.extent = plan.qualifiers.watchesPolls() ? RunPlan.Extent.WHOLE_RUN : extent;
    Ending ending = play(program, plan);
    plan.extent = extent;
    return plan.qualifiers.hasLearnt() && !(ending.attempt() instanceof Attempt.Proved)
        ? play(program, plan)
        : ending;
  }

  /** If to leave some orders open gives no proof, a real execution tells best what is wrong. */
  private Ending play(Program program, RunPlan plan) {
    plan.open.allow(!plan.real && plan.heldBack == null && !plan.deviates && plan.slotsOf == null);
    Ending open = playToEnd(program, plan);
    if (!plan.open.isInUse() || open.attempt() instanceof Attempt.Proved) {
      return open;
    }
    plan.open.allow(false);
    Ending real = playToEnd(program, plan);
    boolean saysMore =
        open.attempt() instanceof Attempt.Refused refused
            ? refused.reason() == Attempt.Reason.RESIDENCY
                || refused.reason() == Attempt.Reason.UNSPECIFIED
            : plan.extent != RunPlan.Extent.NO_FURTHER;
    if (!(real.attempt() instanceof Attempt.Refused) || !saysMore) {
      return real;
    }
    return open.attempt() instanceof Attempt.Failed
        ? new Ending(real.attempt(), real.doubt(), real.residency(), open.attempt(), real.run())
        : open;
  }

  private Ending playToEnd(Program program, RunPlan plan) {
    Ending ending = null;
    while (ending == null) {
      ending = playOnce(program, plan);
    }
    return ending;
  }

  private @Nullable Ending playOnce(Program program, RunPlan plan) {
    budget.pollNow();
    ProofRun run = new ProofRun(program, plan);
    run.play();
    if (run.again || (run.open != null && run.open.triesAnotherWay())) {
      return null;
    }
    Attempt attempt = attemptOf(program, run);
    return new Ending(
        attempt, run.doubt, run.residency, null, plan.keepsEffect ? runOf(attempt, run) : null);
  }

  private static Run runOf(Attempt attempt, ProofRun run) {
    Effect effect = run.effect;
    return new Run(
        attempt,
        effect,
        (effect == null ? FinalImages.of(run, false) : effect).footprint(),
        run.streams.running().stream()
            .map(block -> block.place.launch())
            .collect(Collectors.toSet()));
  }

  private Attempt attemptOf(Program program, ProofRun run) {
    if (!run.failures.isEmpty()) {
      return new Attempt.Failed(
          run.failures.stream()
              .map(failure -> suspectOf(program, failure, run.tiles.bytes))
              .toList());
    }
    if (run.doubt != null) {
      return new Attempt.Refused(
          run.doubt.reason(),
          run.doubt.word(),
          sitesOf(program, run.doubt.positions()),
          run.taints.unspecified == null);
    }
    if (run.taints.unspecified != null) {
      return new Attempt.Refused(
          Attempt.Reason.UNSPECIFIED,
          null,
          sitesOf(program, List.of(run.taints.unspecified)),
          false);
    }
    return new Attempt.Proved(
        run.interpreter.assertions(),
        run.streams.widestBlock(),
        run.coverage.unreached(budget),
        run.coverage.warnings(),
        run.residency.slotsNeeded(),
        run.fences.usesFabric);
  }

  private static Attempt.Suspect suspectOf(
      Program program, ProofRun.Failure failure, long tileBytes) {
    long rounds =
        failure.positions().stream()
            .map(position -> program.launches().get(position.launch()).round())
            .distinct()
            .count();
    return new Attempt.Suspect(
        failure.kind(),
        new LinkedHashSet<>(sitesOf(program, failure.positions())),
        failure.forced(),
        rounds > 1,
        failure.afterStaleValues(),
        failure.positions().stream()
            .collect(
                Collectors.groupingBy(
                    Position::launch, Collectors.mapping(Position::block, Collectors.toSet()))),
        tileBytes);
  }

  private static List<Site> sitesOf(Program program, List<Position> positions) {
    return positions.stream().map(position -> position.siteIn(program)).toList();
  }
}
