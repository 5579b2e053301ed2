package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.cuda.Toolkit;
import dev.fenceline.cli.internal.input.Programs;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.cli.internal.repair.FixSearch;
import dev.fenceline.cli.internal.repair.PatchedScenario;
import dev.fenceline.cli.internal.repair.Sources;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.report.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds and checks a scenario with one patch after another, within an allowance. */
final class PatchTrials implements FixSearch.Trials {
  /** How much may be spent on fixes. */
  enum Effort {
    /** The first candidate is worded, and nothing is tried. */
    NONE(0, 1, 1),
    QUICK(8, 3, 6),
    THOROUGH(48, 1, 4);

    private final int trials;

    /** The time-out divided by these is for all trials, and for the check of one. */
    private final int share;

    private final int shareOfEach;

    Effort(int trials, int share, int shareOfEach) {
      this.trials = trials;
      this.share = share;
      this.shareOfEach = shareOfEach;
    }
  }

  private static final String CACHE = "patched-1";

  private final Sources sources;
  private final Watchdog watchdog;
  private final String label;
  private final BiFunction<Scenario, InputClock, Report> checker;
  private final long end;
  private int left;
  private boolean gaveUp;
  private @Nullable Path scratch;

  private PatchTrials(
      Scenario scenario,
      Effort effort,
      Watchdog whole,
      String label,
      BiFunction<Scenario, InputClock, Report> checker) {
    this.label = label + " with a fix";
    this.checker =
        (patched, clock) -> {
          clock.allowNvcc(whole.timeout());
          return checker.apply(patched, clock);
        };
    watchdog =
        new Watchdog(
            whole.timeout().dividedBy(effort.shareOfEach), whole.interrupted(), whole.progress());
    sources =
        new Sources(
            scenario,
            () -> guarded(whole, clock -> Programs.preprocessed(scenario, clock)).orElse(""));
    end = System.nanoTime() + whole.timeout().dividedBy(effort.share).toNanos();
    left = effort.trials;
  }

  /** Words the fixes of a failure in its source, and tries them with a checker. */
  static FixSearch.Result search(
      Report failure,
      Scenario scenario,
      Effort effort,
      Watchdog watchdog,
      String label,
      BiFunction<Scenario, InputClock, Report> checker) {
    PatchTrials trials = new PatchTrials(scenario, effort, watchdog, label, checker);
    try {
      return new FixSearch(failure, trials.sources, trials).run();
    } catch (RuntimeException | StackOverflowError fault) {
      // The verdict is worth more than the fix.
      String note = Outcome.Refused.of("no fix could be worded in the source", fault).message();
      return new FixSearch.Result(
          failure.toBuilder()
              .notes(Stream.concat(failure.notes().stream(), Stream.of(note)).toList())
              .build(),
          Optional.empty());
    } finally {
      trials.clearScratch();
    }
  }

  private void clearScratch() {
    if (scratch != null) {
      try {
        Toolkit.delete(scratch);
      } catch (IOException gone) {
        // Nothing is left to clear.
      }
    }
  }

  @Override
  public boolean mayGoOn() {
    return left > 0
        && !gaveUp
        && System.nanoTime() - end < 0
        && !watchdog.interrupted().getAsBoolean();
  }

  @Override
  public boolean gaveUp() {
    return gaveUp || watchdog.interrupted().getAsBoolean();
  }

  @Override
  public Optional<Report> check(Patch patch) {
    left--;
    Optional<Scenario> patched = patched(patch);
    gaveUp |= patched.isEmpty();
    return patched.flatMap(scenario -> guarded(watchdog, clock -> checker.apply(scenario, clock)));
  }

  /** What nvcc makes of a copy is cached by its path, so that copy stays. */
  private Optional<Scenario> patched(Patch patch) {
    Path cache = new Toolkit(System.getenv(), InputClock.unwatched()).cacheFolder(CACHE);
    try {
      if (patch.files().stream().anyMatch(file -> file.language() == SourceFile.Language.CUDA)
          && isWritable(cache)) {
        return PatchedScenario.of(sources, patch, cache);
      }
      scratch = scratch == null ? Files.createTempDirectory("fenceline") : scratch;
      return PatchedScenario.of(sources, patch, scratch);
    } catch (IOException | BadInputException unbuildable) {
      return Optional.empty();
    }
  }

  private static boolean isWritable(Path folder) {
    try {
      return Files.isWritable(Files.createDirectories(folder));
    } catch (IOException readOnly) {
      return false;
    }
  }

  /** A patch is a guess, so one that the compiler refuses is no error. */
  private <T> Optional<T> guarded(Watchdog guard, Function<InputClock, T> work) {
    try {
      return Optional.of(guard.call(label, work));
    } catch (StoppedException late) {
      gaveUp = true;
      return Optional.empty();
    } catch (CompletionException refused) {
      return Optional.empty();
    }
  }
}
