package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Acceptance;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;

/** How to make the next run of a program, with what earlier runs have learnt. */
final class RunPlan {
  private static final int SHORT_HISTORY = 4;
  private static final int LONG_HISTORY = 64;

  /** How far a run goes once the proof is lost. */
  enum Extent {
    NO_FURTHER,
    FIRST_RACE,
    WHOLE_RUN
  }

  /** As in a {@link SyncWord}. */
  record WordSize(int bytes, int width) {}

  final MemoryModel model;
  final Qualifiers qualifiers;
  final Budget budget;
  final DoubleConsumer progress;
  final @Nullable Rule dropped;

  Extent extent;

  /** By name, the regions whose every read must be remembered. */
  final Set<String> listingReads = new HashSet<>();

  /** By name, the regions that are polled only when nothing else can run. */
  final Set<String> patient = new HashSet<>();

  /** By name, the regions into which strong writes put undefined or unspecified values. */
  private final Set<String> tainted = new HashSet<>();

  /** The same for runs that take racy values as they come. */
  private final Set<String> taintedWithRealValues = new HashSet<>();

  /** By the name of a region, the words into which puts are cut there. */
  final Map<String, WordSize> putWords = new HashMap<>();

  /** Whether some access goes through an alias or the fabric. */
  boolean hasRoutes;

  /** By name, the regions whose counters count arrivals, and those where that has failed. */
  final Map<String, Boolean> countingArrivals = new HashMap<>();

  final OpenPlan open = new OpenPlan();

  RacyWords racy = new RacyWords(Acceptance.NONE);
  int history = SHORT_HISTORY;
  long mostPasses = Long.MAX_VALUE;

  /** Whether a contested read takes values that lead elsewhere than the latest do. */
  boolean deviates;

  /** Whether a run is to say what it does to memory. */
  boolean keepsEffect;

  /** Whether each run is an execution, with no order left open. */
  boolean real;

  @Nullable Position heldBack;

  /** If set, it holds back lanes at random. */
  @Nullable Random shuffle;

  /** If set, blocks wait for their SMs, in an order that the run of this one suggests. */
  @Nullable Residency slotsOf;

  RunPlan(
      MemoryModel model,
      List<Grant> grants,
      Budget budget,
      DoubleConsumer progress,
      Extent extent,
      @Nullable Rule dropped) {
    this.model = model;
    this.budget = budget;
    this.progress = progress;
    this.extent = extent;
    this.dropped = dropped;
    qualifiers = new Qualifiers(model, grants);
  }

  /**
   * Whether the run only looks for a failure, so that what an accepted race gives is no unknown.
   */
  boolean takesRacyValues() {
    return !racy.acceptsNothing() && (real || deviates || heldBack != null);
  }

  Set<String> taintedRegions() {
    return takesRacyValues() ? taintedWithRealValues : tainted;
  }

  boolean lengthenHistory() {
    int before = history;
    history = history < LONG_HISTORY ? LONG_HISTORY : Integer.MAX_VALUE;
    return history > before;
  }
}
