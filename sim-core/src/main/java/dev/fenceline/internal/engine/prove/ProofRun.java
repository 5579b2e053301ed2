package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One run: it runs every warp until it blocks, and starts a block only when nothing else can run.
 * Its parts tell it of whatever keeps the run from standing for all executions.
 */
final class ProofRun {
  private static final long LEAST_PASSES = 1 << 20;
  private static final int MOST_RACES = 24;

  /** Ends a run, which then says why. */
  static final class Stop extends RuntimeException {
    private Stop() {
      super(null, null, false, false);
    }
  }

  /** What went wrong in the run itself. */
  record Failure(
      FindingKind kind, List<Position> positions, boolean forced, boolean afterStaleValues) {}

  /** Why the run does not stand for all executions. */
  record Doubt(Attempt.Reason reason, Attempt.@Nullable Word word, List<Position> positions) {}

  final MemoryModel model;
  final Budget budget;
  final Qualifiers qualifiers;
  final Grounds grounds;

  /** Whether clocks keep what has passed alias fences and fabric fences. */
  final boolean hasRoutes;

  /** How many links of each chain are kept. */
  final int history;

  /** How often a warp may go round loops: enough to visit all memory. */
  final long mostPasses;

  final JoinCache joins = new JoinCache();
  final Addresses addresses;
  final WeakAccesses weak;
  final WordRaces words;
  final Chains chains;
  final StrongAccesses strong;
  final WaitCommit waits;
  final WordWaits wordWaits;
  final GroupWaits groups;
  final RestrictedFences restricted = new RestrictedFences(this);
  final BlockExits exits = new BlockExits(this);
  final Products products = new Products(this);
  final Barriers barriers;
  final Exchanges exchanges;
  final MbarrierOperations mbarriers;
  final WorkQueues copies = new WorkQueues(this);
  final TileOperations tiles;
  final TensormapFences tensormaps;
  final FabricOperations fabric;
  final ProxyFences fences;
  final ArrivalCounts arrivals;
  final Agents agents;
  final Taints taints;

  /** Null if no finding is accepted. */
  final @Nullable AcceptedFindings accepted;

  final Residency residency;
  final Coverage coverage;
  final Streams streams;
  final WarpInterpreter interpreter;

  /** Null unless the plan leaves the order of some atomics open. */
  final @Nullable OpenOrders open;

  /** Its races, one for each pair of instructions, and the first failure of each other kind. */
  final List<Failure> failures = new ArrayList<>();

  @Nullable Doubt doubt;

  /** Whether it ended only because it must be made again, with a plan that it has changed. */
  boolean again;

  /** Whether a thread has stopped at a fault, so that those who wait for it are no hang. */
  boolean trapped;

  /** Whether some lanes were left in a loop of weak loads. */
  boolean spun;

  /** Whether a contested read has taken other values than the latest. */
  boolean tookStaleValues;

  /** Set once every thread has ended, if the plan asks for it. */
  @Nullable Effect effect;

  private int races;
  private int idleDeferrals;
  private long strongWrites;
  private final RunPlan plan;
  private final Deque<Warp> ready = new ArrayDeque<>();
  private final Deque<Warp.Lanes> deferred = new ArrayDeque<>();

  ProofRun(Program program, RunPlan plan) {
    this.plan = plan;
    model = plan.model;
    budget = plan.budget;
    qualifiers = plan.qualifiers;
    history = plan.history;
    grounds = program.grounds();
    hasRoutes = plan.hasRoutes;
    mostPasses =
        Math.min(
            plan.mostPasses,
            LEAST_PASSES + program.regions().stream().mapToLong(Region::count).sum());
    Accessor by = new Accessor(this);
    addresses = new Addresses(this, program, model);
    weak = new WeakAccesses(this, by);
    words = new WordRaces(this, by);
    chains = new Chains(this, by);
    strong = new StrongAccesses(this, by);
    waits = new WaitCommit(this, by);
    wordWaits = new WordWaits(this, by);
    groups = new GroupWaits(this, by);
    barriers = new Barriers(this);
    exchanges = new Exchanges(this);
    mbarriers = new MbarrierOperations(this, by);
    tiles = new TileOperations(this, by, program.regions());
    tensormaps = new TensormapFences(this, by);
    fabric = new FabricOperations(this, by);
    fences = new ProxyFences(this);
    arrivals = new ArrivalCounts(this, by);
    agents = new Agents(this);
    taints = new Taints(this, plan.taintedRegions());
    LaunchOrder order = new LaunchOrder(program.launches());
    accepted =
        plan.racy.acceptsNothing() ? null : new AcceptedFindings(this, by, program, plan.racy);
    residency = new Residency(program, order, plan.slotsOf);
    coverage = new Coverage(program);
    streams = new Streams(this, program, order);
    interpreter = new WarpInterpreter(this);
    open = plan.open.isInUse() ? new OpenOrders(this, by, plan.open) : null;
  }

  void play() {
    try {
      streams.begin();
      while (!ready.isEmpty()
          || groups.decideFresh()
          || startBlock()
          || resume()
          || groups.decideRest()) {
        while (!ready.isEmpty()) {
          Warp warp = ready.remove();
          interpreter.run(warp);
          warp.queued = false;
        }
      }
      finish();
    } catch (Stop stop) {
      // The fields say why.
    }
    again |= plan.racy.callForAnotherRun(this);
  }

  boolean keeps(Rule rule) {
    return rule != plan.dropped;
  }

  void wake(Warp warp, int lanes) {
    warp.runnable |= lanes;
    if (!warp.queued && lanes != 0) {
      warp.queued = true;
      ready.add(warp);
    }
  }

  /** Hears that a word has been written. */
  void wakeWaiters(SyncWord word) {
    strongWrites++;
    List<Warp.Lanes> waiting = word.waiting;
    word.waiting = null;
    for (int i = 0; waiting != null && i < waiting.size(); i++) {
      Warp warp = waiting.get(i).warp();
      int lanes = waiting.get(i).mask() & warp.polling;
      warp.polling &= ~lanes;
      wake(warp, lanes);
    }
  }

  /** Lets everything else run before some lanes, blocks that have yet to start too. */
  void defer(Warp warp, int lanes) {
    warp.runnable &= ~lanes;
    idleDeferrals = 0;
    deferred.add(new Warp.Lanes(warp, lanes));
  }

  /**
   * Defers lanes that keep reading one word. If all that are left only repeat themselves, they
   * hang.
   */
  void deferPoll(Warp warp, int lanes, Step step) {
    int idle = warp.loops.isAsBefore(warp, strongWrites) ? idleDeferrals + 1 : 0;
    defer(warp, lanes);
    idleDeferrals = idle;
    if (idle > 2 * deferred.size() && (open == null || !open.draws.arePending())) {
      throw fail(FindingKind.HANG, warp.at(Integer.numberOfTrailingZeros(lanes), step.pc));
    }
  }

  /** Defers the lanes that the plan holds back, each time that they come to its instruction. */
  boolean holdsBack(Warp warp, Step step, int active) {
    if (plan.shuffle != null && plan.shuffle.nextBoolean()) {
      warp.moveTo(step.pc, active);
      defer(warp, plan.shuffle.nextBoolean() ? active : Integer.lowestOneBit(active));
      return true;
    }
    Position held = plan.heldBack;
    if (held == null || held.pc() != step.pc) {
      return false;
    }
    int lane = held.thread() - warp.firstThread;
    if (lane < 0
        || lane >= Warp.LANES
        || (active >>> lane & 1) == 0
        || !warp.at(lane, step.pc).equals(held)) {
      return false;
    }
    warp.released = !warp.released;
    if (warp.released) {
      warp.moveTo(step.pc, active);
      defer(warp, 1 << lane);
    }
    return warp.released;
  }

  /** Hears that the accessor races with an earlier access, which has a key and a time. */
  void race(Position first, int key, int time, Accessor second) {
    if (accepted != null && accepted.seemsAccepted(first, second)) {
      accepted.cannotFollow(first, second.position());
    } else {
      failAtRace(first, key, time, second);
    }
  }

  /** The same, where one of the two is a weak access that {@link WeakAccesses} is judging. */
  void weakRace(Position first, int key, int time, Accessor second) {
    if (accepted == null) {
      failAtRace(first, key, time, second);
    } else {
      accepted.races.race(first, key, time);
    }
  }

  void failAtRace(Position first, int key, int time, Accessor second) {
    boolean forced = second.warp.forced[second.lane].knows(key, time);
    boolean isNew = races < MOST_RACES;
    for (int i = 0; i < races && isNew; i++) {
      Failure race = failures.get(i);
      isNew =
          race.positions().get(0).pc() != first.pc()
              || race.positions().get(1).pc() != second.pc
              || race.forced() != forced;
    }
    if (isNew) {
      failures.add(
          races++,
          new Failure(
              FindingKind.RACE, List.of(first, second.position()), forced, tookStaleValues));
    }
    stopUnless(RunPlan.Extent.WHOLE_RUN);
  }

  /** For a failure after which the lane cannot go on. */
  Stop fail(FindingKind kind, Position position) {
    note(kind, position);
    return new Stop();
  }

  /** A race can show first as a wrong value, so the run may go on to look for one. */
  void failLater(FindingKind kind, Position position) {
    note(kind, position);
    stopUnless(tookStaleValues ? RunPlan.Extent.WHOLE_RUN : RunPlan.Extent.FIRST_RACE);
  }

  private void note(FindingKind kind, Position position) {
    if (accepted != null && accepted.seemsAccepted(kind, position)) {
      accepted.cannotFollow(position);
    } else if (failures.stream().noneMatch(failure -> failure.kind() == kind)) {
      failures.add(new Failure(kind, List.of(position), false, tookStaleValues));
    }
  }

  private void stopUnless(RunPlan.Extent needed) {
    if (plan.extent.compareTo(needed) < 0) {
      throw new Stop();
    }
  }

  boolean takesRacyValues() {
    return plan.takesRacyValues();
  }

  boolean deviates() {
    return plan.deviates;
  }

  /** For what the run cannot get past. */
  Stop refuse(Attempt.Reason reason, Position... positions) {
    return refuse(reason, null, positions);
  }

  Stop refuse(Attempt.Reason reason, Attempt.@Nullable Word word, Position... positions) {
    if (doubt == null
        && reason == Attempt.Reason.UNSUPPORTED
        && accepted != null
        && accepted.races.hasMarked
        && positions.length > 0) {
      // A run with real values may get past this, and fail.
      doubt = accepted.actsOnRacyValue(positions[0]);
    }
    doubt = doubt == null ? new Doubt(reason, word, List.of(positions)) : doubt;
    return new Stop();
  }

  /** The proof is lost, but the run is still an execution, and may yet fail. */
  void doubt(Attempt.Reason reason, SyncWord word, Position... positions) {
    if (word.countsArrivals && doubt == null && failures.isEmpty()) {
      plan.countingArrivals.put(word.page.storage.region.name(), false);
      again = true;
      throw new Stop();
    }
    if (reason == Attempt.Reason.CONTESTED && word.exchanged) {
      needsOpenOrder(word);
    }
    if (open != null) {
      throw refuse(reason, word.name(), positions);
    }
    word.contested = true;
    doubt = doubt == null ? new Doubt(reason, word.name(), List.of(positions)) : doubt;
    stopUnless(RunPlan.Extent.FIRST_RACE);
  }

  /** The same, where no strong word is to blame. */
  void doubt(Attempt.Reason reason, Position... positions) {
    doubt = doubt == null ? new Doubt(reason, null, List.of(positions)) : doubt;
    stopUnless(RunPlan.Extent.FIRST_RACE);
  }

  /** Most programs have no alias and no fabric operation, and their runs pay nothing for them. */
  void needsRoutes() {
    if (!hasRoutes) {
      plan.hasRoutes = true;
      again = true;
      throw new Stop();
    }
  }

  RunPlan.WordSize sizeOfPuts(Region region) {
    return plan.putWords.getOrDefault(region.name(), new RunPlan.WordSize(Long.BYTES, Long.BYTES));
  }

  /**
   * A put has guessed the wrong size for a word. It is told the right one, once for each region.
   */
  void needsPutsOf(Region region, int bytes, int width) {
    if (plan.putWords.putIfAbsent(region.name(), new RunPlan.WordSize(bytes, width)) == null) {
      again = true;
      throw new Stop();
    }
  }

  void needsOpenOrder(SyncWord word) {
    if (doubt == null && failures.isEmpty() && plan.open.add(word.page.storage.region)) {
      again = true;
      throw new Stop();
    }
  }

  void needsLongerHistory(SyncWord word) {
    if (doubt == null && failures.isEmpty() && plan.lengthenHistory()) {
      again = true;
      throw new Stop();
    }
    doubt(Attempt.Reason.TOO_LARGE, word);
  }

  /** A wait took some updates for all of them. It may do without, once it can see the rest. */
  void needsPatientWaits(SyncWord word) {
    if (doubt == null && failures.isEmpty() && plan.patient.add(word.page.storage.region.name())) {
      again = true;
      throw new Stop();
    }
  }

  /** An update could stand in for others. Each region is tried once as one of such counters. */
  void needsArrivalCounts(Region region) {
    if (doubt == null
        && failures.isEmpty()
        && plan.countingArrivals.putIfAbsent(region.name(), true) == null) {
      again = true;
      throw new Stop();
    }
  }

  boolean countsArrivals(Region region) {
    return plan.countingArrivals.getOrDefault(region.name(), false);
  }

  boolean isPatientWith(Region region) {
    return !plan.patient.isEmpty() && plan.patient.contains(region.name());
  }

  boolean listsReads(Region region) {
    return plan.listingReads.contains(region.name());
  }

  Stop againListingReads(Region region) {
    plan.listingReads.add(region.name());
    again = true;
    return new Stop();
  }

  private boolean startBlock() {
    plan.progress.accept(streams.fractionDone());
    return streams.startBlock();
  }

  private boolean resume() {
    if (open != null && open.draws.closeIfDue(deferred.size(), idleDeferrals)) {
      idleDeferrals = 0;
      return true;
    }
    Warp.Lanes lanes = deferred.poll();
    if (lanes != null) {
      wake(lanes.warp(), lanes.mask());
    }
    return lanes != null;
  }

  private void finish() {
    List<Warp> left = new ArrayList<>(agents.running());
    streams.running().forEach(block -> left.addAll(block.warps));
    // A loop of weak loads is never woken, so after a race it is no sign of a hang.
    if (trapped || (spun && races > 0)) {
      return;
    }
    if (!left.isEmpty()) {
      // Barriers only pass a wait on, so the first poll names the hang if there is one.
      Warp stuck =
          left.stream()
              .filter(warp -> warp.polling != 0)
              .findFirst()
              .orElseGet(
                  () ->
                      left.stream()
                          .filter(warp -> warp.ended != warp.all)
                          .findFirst()
                          .orElseThrow());
      int lane =
          Integer.numberOfTrailingZeros(
              stuck.polling != 0 ? stuck.polling : stuck.all & ~stuck.ended);
      throw fail(FindingKind.HANG, stuck.at(lane, stuck.pcs[lane]));
    }
    if (copies.anyUnawaited()) {
      throw fail(FindingKind.MISUSE, copies.firstUnawaited());
    }
    if (plan.keepsEffect && failures.isEmpty()) {
      effect = FinalImages.of(this, !plan.real);
    }
    if (open != null && failures.isEmpty()) {
      open.finish();
    }
    if (accepted != null) {
      accepted.races.finish();
    }
    Optional<Position> wait =
        failures.isEmpty() && keeps(Rule.RESIDENCY) ? residency.waitInDoubt() : Optional.empty();
    if (wait.isPresent()) {
      throw refuse(Attempt.Reason.RESIDENCY, wait.get());
    }
  }
}
