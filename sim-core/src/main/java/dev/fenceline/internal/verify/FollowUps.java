package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Shrinker;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The searches that follow a failure: does it need weak memory, and what would clear it? */
final class FollowUps {
  /** A search that stops at its first failure may not have come to ask about these. */
  private static final Set<Assumption> FABRIC =
      Set.of(
          Assumption.COOP_PATTERNS,
          Assumption.FABRIC_RELEASE_STAGES,
          Assumption.MERGED_FABRIC_FENCES);

  private final Threads threads;
  private final Options options;
  private final List<Grant> granted;
  private final BooleanSupplier expired;

  /** The program under other grounds, which may take a second reading. */
  private final Map<Set<Assumption>, Program> programs = new HashMap<>();

  private boolean wasCutShort;

  FollowUps(Threads threads, Options options, List<Grant> granted, BooleanSupplier expired) {
    this.threads = threads;
    this.options = options;
    this.granted = granted;
    this.expired = expired;
  }

  /**
   * For each finding, whether sequential consistency is free of it; empty where that is unknown.
   */
  Map<FindingKey, Optional<Boolean>> needWeakMemory(Set<FindingKey> findings) {
    Set<FindingKey> missing = new HashSet<>(findings);
    boolean exhaustive = true;
    if (options.model() == MemoryModel.SC) {
      missing.clear();
    } else {
      SearchResults.Listener listener =
          new SearchResults.Listener() {
            @Override
            public void found(Counterexample counterexample) {
              FindingKey key = FindingKey.of(counterexample);
              missing.removeIf(wanted -> isAlike(wanted, key));
            }

            @Override
            public boolean hasEnough() {
              return missing.isEmpty();
            }
          };
      Search.Outcome outcome =
          new Search(threads, MemoryModel.SC, granted, options, expired, listener).run();
      exhaustive = outcome.isExhaustive();
      if (Exploration.breaksCondition(outcome.tally())) {
        missing.remove(Exploration.CONDITION);
      }
    }
    Map<FindingKey, Optional<Boolean>> answers = new HashMap<>();
    for (FindingKey key : findings) {
      answers.put(
          key,
          !missing.contains(key)
              ? Optional.of(false)
              : exhaustive ? Optional.of(true) : Optional.empty());
    }
    return answers;
  }

  /** The other threads of a hang may stop elsewhere, so one wait in common is enough. */
  private static boolean isAlike(FindingKey a, FindingKey b) {
    return a.equals(b)
        || (a.kind() == FindingKind.HANG
            && b.kind() == FindingKind.HANG
            && !Collections.disjoint(a.sites(), b.sites()));
  }

  /**
   * Further assumptions under which the program passes.
   *
   * @param isSmallest whether each was shown to be needed
   */
  record Clearing(List<Grant> grants, boolean isSmallest) {
    static final Clearing NONE = new Clearing(List.of(), true);
  }

  /** As few and as narrow as were found; empty if time ran out before any were. */
  Optional<Clearing> clearingAssumptions() {
    List<Grant> all =
        Arrays.stream(Assumption.values())
            .map(Grant::everywhere)
            .filter(grant -> !granted.contains(grant))
            .filter(grant -> mightHelp(grant.assumption()))
            .toList();
    // Lines that do not tear are costly to explore and seldom the answer, so they are tried last.
    List<Grant> common =
        all.stream().filter(grant -> grant.assumption() != Assumption.ATOMIC_128).toList();
    for (List<Grant> candidates : List.of(common, all)) {
      Search.Outcome outcome = tryWith(candidates);
      if (outcome.passes()) {
        // A wider unit hides whether a narrower one would have been used.
        List<Grant> used =
            candidates.stream()
                .filter(
                    grant ->
                        grant.assumption().compareTo(Assumption.ATOMIC_128) < 0
                            || grant.assumption().isProgramWide()
                            || !outcome.semantics().sitesUsing(grant.assumption()).isEmpty())
                .toList();
        List<Grant> fewest = narrowed(fewest(used));
        return Optional.of(new Clearing(fewest, fewest.size() == 1 || !wasCutShort));
      }
    }
    return expired.getAsBoolean() ? Optional.empty() : Optional.of(Clearing.NONE);
  }

  private boolean mightHelp(Assumption assumption) {
    Grounds grounds = threads.program().grounds();
    return !assumption.isProgramWide()
        || (!grounds.on().contains(assumption)
            && (grounds.asked().contains(assumption)
                || (FABRIC.contains(assumption) && threads.usesFabric())));
  }

  /** Drops what is not needed, starting from the end, where the boldest assumptions stand. */
  private List<Grant> fewest(List<Grant> clearing) {
    return Shrinker.shrink(clearing, kept -> !kept.isEmpty() && tryWith(kept).passes());
  }

  /** Limits each assumption to the lines that need it. */
  private List<Grant> narrowed(List<Grant> clearing) {
    Search.Outcome outcome = tryWith(clearing);
    List<Grant> byLine = new ArrayList<>();
    for (Grant grant : clearing) {
      if (grant.assumption() == Assumption.LAUNCH_FENCES || grant.assumption().isProgramWide()) {
        byLine.add(grant);
      } else {
        outcome.semantics().sitesUsing(grant.assumption()).stream()
            .map(site -> new Grant(grant.assumption(), site.file(), site.line()))
            .distinct()
            .forEach(byLine::add);
      }
    }
    return outcome.passes() && tryWith(byLine).passes() ? fewest(byLine) : clearing;
  }

  /** The readings without which a litmus test would, or might, come out otherwise. */
  List<Assumption> reliedOn(SearchResults passed) {
    Set<Assumption> kept = threads.program().grounds().on();
    List<Assumption> relied = new ArrayList<>();
    // Each is dropped for good, since either of two readings may do where both together cannot go.
    for (Assumption reading : Assumption.values()) {
      if (kept.contains(reading)
          && !granted.contains(Grant.everywhere(reading))
          && threads.program().grounds().asked().contains(reading)) {
        kept.remove(reading);
        if (!isUnchanged(passed, threads.program().under(kept))) {
          kept.add(reading);
          relied.add(reading);
        }
      }
    }
    return relied;
  }

  private boolean isUnchanged(SearchResults passed, Program program) {
    Search.Outcome outcome = search(program, granted);
    return outcome.isExhaustive()
        && outcome.tally().outcomes().equals(passed.outcomes())
        && outcome.tally().findings().keySet().equals(passed.findings().keySet());
  }

  private Search.Outcome tryWith(List<Grant> more) {
    List<Grant> grants = Stream.concat(granted.stream(), more.stream()).toList();
    Program program =
        programs.computeIfAbsent(
            Assumptions.inForce(options.strict(), grants), threads.program()::under);
    Search.Outcome outcome = search(program, grants);
    wasCutShort |= !outcome.passes() && outcome.tally().findings().isEmpty();
    return outcome;
  }

  /** Searches until a kernel fails, or for all of a litmus test's outcomes. */
  private Search.Outcome search(Program program, List<Grant> grants) {
    boolean[] failed = {false};
    SearchResults.Listener listener =
        new SearchResults.Listener() {
          @Override
          public void found(Counterexample counterexample) {
            failed[0] = !Goal.of(threads.program()).needsEveryOutcome();
          }

          @Override
          public void restarted() {
            failed[0] = false;
          }

          @Override
          public boolean hasEnough() {
            return failed[0];
          }
        };
    Threads judged =
        program.grounds().equals(threads.program().grounds()) ? threads : new Threads(program);
    return new Search(judged, options.model(), grants, options, expired, listener).run();
  }
}
