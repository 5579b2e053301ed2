package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.prove.Try.End;
import dev.fenceline.internal.engine.prove.Try.State;
import dev.fenceline.internal.engine.prove.Try.Touch;
import dev.fenceline.internal.program.analysis.Answers;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides a strong read by repetition, and not by the shape of a loop. It tries each value that the
 * lane could find. A try <em>fails</em> if it comes back to read a word again. The read is decided
 * if the values before some write all fail, and those from there on all lead to one live state. A
 * read in no loop is the case in which none fails.
 */
final class WaitAnalysis {

  private static final int MOST_COMBINATIONS = 4096;
  private static final int MANY_WRITES = 64;

  /** The accesses of tries that fail. */
  final List<Touch> failing = new ArrayList<>();

  /** What later values of the first word must be like; null if only the same value will do. */
  @Nullable PathCondition condition;

  private final ProofRun run;
  private final Accessor by;
  private final Probe probe;
  private final Tearing tearing;

  private final TryStates states;
  private final WideWaits wides = new WideWaits();

  /** Where the lane gets to if it fails on the latest values as often as it can do so alike. */
  private @Nullable State furthest;

  /** How many tries it made before it could leave any out. */
  private int triesInLap;

  private int listed;

  /** A try that neither fails nor ends as that on the latest values does, and its choices. */
  private @Nullable Try other;

  private int[] otherChoices = {};

  WaitAnalysis(ProofRun run, Accessor by, Probe probe) {
    this.run = run;
    this.by = by;
    this.probe = probe;
    tearing = new Tearing(run);
    states = new TryStates(run, probe);
  }

  /**
   * The try with which the accessor's lane goes on, or null if it would fail for ever on the latest
   * values. Each word of the probe then has its least source.
   */
  @Nullable Try decide() {
    State start = State.at(by.pc);
    probe.aimAt(by.warp, by.lane);
    listed = 0;
    other = null;
    failing.clear();
    Try shortest = probe.forLoads(start, 1);
    condition = probe.condition(shortest);
    if (shortest.loads() == 0) {
      return shortest;
    }
    PolledWord polled = shortest.touches().get(0).polled();
    Try crowded =
        polled == null || polled.word.last.count < MANY_WRITES
            ? null
            : byClasses(shortest, MANY_WRITES);
    if (crowded != null) {
      return crowded;
    }
    int own = probe.words.size();
    if (spins(start, shortest)) {
      return null;
    }
    probe.words.subList(own, probe.words.size()).clear();
    Try wide = byLatestValues(start);
    if (wide != null) {
      return wide;
    }
    shortest = probe.words.isEmpty() ? probe.forLoads(start, 1) : shortest;
    Try goal = shortest;
    for (int loads = 2; !endsIn(start, goal); loads++) {
      probe.words.forEach(word -> word.choice = -1);
      goal = probe.forLoads(start, loads);
      condition = probe.condition(goal);
      if (goal.loads() < loads || loads == Probe.MOST_LOADS) {
        Try made = byClasses(shortest, 1);
        return made == null ? contested(shortest) : made;
      }
    }
    // If tries by other instructions are left out too, no other value may be there to find.
    boolean unrolled = triesInLap > 1;
    boolean jumps =
        furthest != null
            && goal.loads() == 1
            && (!unrolled || probe.words.stream().allMatch(word -> word.values.size() == 1));
    condition = jumps && unrolled ? null : condition;
    by.warp.loops.passes += furthest != null && !jumps ? 1024 : 0;
    return jumps ? goal.endingIn(requireNonNull(furthest)) : goal;
  }

  /** Whether the accessor's lane only tries again until it has a lock, and then goes on alike. */
  boolean retriesUntil(LockTry taking) {
    State start = State.at(by.pc);
    probe.aimAt(by.warp, by.lane);
    probe.taking = taking;
    listed = 0;
    condition = null;
    Try goal = probe.forLoads(start, 1);
    return goal.loads() == 1
        && endsIn(start, goal)
        && probe.words.get(0).least == 1
        && taking.isAllOf(failing);
  }

  /**
   * The last try of one of the {@link WideWaits}; if it is none, the words are left as they were.
   */
  private @Nullable Try byLatestValues(State start) {
    FlatCode code = by.warp.code;
    List<Step> loads =
        by.warp.taints == null ? wides.loadsFrom(code, code.steps[by.pc]) : List.of();
    if (loads.isEmpty()) {
      return null;
    }
    Try goal = probe.forLoads(start, loads.size());
    if (!probe.words.stream().allMatch(this::list) || !wides.endsOnlyAs(goal, code, loads)) {
      probe.aimAt(by.warp, by.lane);
      listed = 0;
      return null;
    }
    noteGates(goal);
    condition = null;
    // Unless it acquires, the last try has no more order than the first, and stands for it.
    int last = loads.get(loads.size() - 1).pc;
    List<Touch> pass = goal.touches().stream().filter(touch -> touch.step().pc <= last).toList();
    if (pass.stream().anyMatch(touch -> touch.mode().order().acquires())) {
      failing.addAll(pass);
    }
    return goal;
  }

  /** If {@link WordWaits} makes the read instead, the try that is left does nothing. */
  private @Nullable Try byClasses(Try shortest, int fewestWrites) {
    Touch first = shortest.touches().get(0);
    PolledWord polled = first.polled();
    if (polled == null || !run.wordWaits.run(polled.word, first.step(), fewestWrites)) {
      return null;
    }
    failing.clear();
    return new Try(
        End.STOPS, State.at(by.warp.pcs[by.lane]), List.of(), 1, false, 0, Answers.NONE, 0, 0);
  }

  private boolean spins(State start, Try shortest) {
    Step next = by.warp.code.steps[shortest.state().pc()];
    furthest = null;
    if (shortest.writes() || next.kind == Step.Kind.STORE || next.kind == Step.Kind.OTHER) {
      return false;
    }
    states.beginWith(start);
    TryStates.Start from = states.get(0);
    Try last = shortest.end() == End.REPEATS_FIRST ? shortest : probe.towards(start, null, false);
    for (boolean alike = shortest.end() == End.REPEATS_FIRST; last.end() == End.REPEATS_FIRST; ) {
      alike &= last.hasTouchesOf(shortest);
      from = states.add(from, last);
      if (from == null && !states.isFull()) {
        return true;
      } else if (from == null) {
        // So that a loop which is looked into at every pass is soon given up.
        by.warp.loops.passes += 1024;
        return false;
      }
      if (alike && from.skipped() && states.areAll) {
        furthest = from.state();
        triesInLap = states.size() - 1;
      }
      alike &= !from.skipped();
      last = probe.towards(from.state(), null, false);
    }
    by.warp.loops.passes += 16L * (states.size() - 1);
    return states.endsInWatchdog(from, last);
  }

  /** Whether every way through the read ends as a try on the latest values does. */
  private boolean endsIn(State start, Try goal) {
    states.beginWith(start);
    failing.clear();
    probe.words.forEach(word -> word.gates = true);
    noteGates(goal);
    int varying = 0;
    for (int i = 0; i < probe.words.size(); i++) {
      PolledWord word = probe.words.get(i);
      if (!list(word) || !findLeast(word, start, goal)) {
        return false;
      }
      varying += word.values.size() > 1 ? 1 : 0;
      condition = i > 0 && word.values.size() > 1 ? null : condition;
    }
    int words = probe.words.size();
    for (int i = 0; i < states.size() && (varying > 1 || states.size() > 1); i++) {
      if (!states.areAll || !combinationsEndIn(states.get(i), goal)) {
        return false;
      }
      probe.words.forEach(word -> word.choice = -1);
      if (i > 0 && condition != null) {
        PathCondition also =
            probe.condition(probe.towards(states.get(i).state(), goal.state(), true));
        condition = also == null ? null : condition.and(also);
      }
    }
    return states.areAll && (probe.words.size() == words || endsIn(start, goal));
  }

  /** Tries the values of one word, with the latest of all the others. */
  private boolean findLeast(PolledWord word, State start, Try goal) {
    word.least = word.values.size() - 1;
    boolean decided = true;
    for (word.choice = word.least - 1; word.choice >= 0 && decided; word.choice--) {
      Try tried = probe.towards(start, goal.state(), false);
      if (tearing.rulesOut(tried, by.warp)) {
        continue;
      }
      if (word.choice + 1 == word.least && ends(tried, goal)) {
        word.least = word.choice;
      } else {
        decided = fails(states.get(0), tried) || !run.keeps(Rule.EARLIER_WRITES_FAIL);
      }
    }
    word.choice = -1;
    return decided && (word.isWhole(word.least) || word.versions.get(word.least).inherits);
  }

  private boolean combinationsEndIn(TryStates.Start from, Try goal) {
    int words = listed;
    long combinations = 1;
    for (int i = 0; i < words && combinations <= MOST_COMBINATIONS; i++) {
      combinations *= probe.words.get(i).values.size();
    }
    for (int combination = 0;
        combination < combinations && combinations <= MOST_COMBINATIONS;
        combination++) {
      boolean late = true;
      for (int i = 0, rest = combination; i < words; i++) {
        PolledWord word = probe.words.get(i);
        word.choice = rest % word.values.size();
        rest /= word.values.size();
        late &= word.choice >= word.least;
      }
      Try tried = probe.towards(from.state(), goal.state(), false);
      if (!tearing.rulesOut(tried, by.warp)
          && !(late ? ends(tried, goal) : fails(from, tried))
          && !((!late || from.skipped()) && states.endsInWatchdog(from, tried))) {
        return false;
      }
    }
    return combinations <= MOST_COMBINATIONS;
  }

  private boolean ends(Try tried, Try goal) {
    boolean ends = tried.end() == End.ARRIVES && tried.hasTouchesOf(goal);
    if (ends) {
      noteGates(tried);
    }
    return ends;
  }

  private boolean fails(TryStates.Start from, Try tried) {
    if (tried.end() != End.REPEATS_FIRST && tried.end() != End.REPEATS_OTHER) {
      if (other == null
          && states.size() == 1
          && (tears(tried) || (run.deviates() && mayBeStale()))) {
        other = tried;
        otherChoices = probe.words.stream().mapToInt(word -> word.choice).toArray();
      }
      return false;
    }
    states.add(from, tried);
    noteGates(tried);
    for (Touch touch : tried.touches()) {
      boolean known = false;
      for (int i = 0; i < failing.size() && !known; i++) {
        known = failing.get(i).step().pc == touch.step().pc && failing.get(i).isLike(touch);
      }
      if (!known) {
        failing.add(touch);
      }
    }
    return true;
  }

  /** A fence order, or the lane's own part in some updates, can rule out a value that is listed. */
  private boolean mayBeStale() {
    return !run.strong.hasFenceOrder()
        && probe.words.stream()
            .flatMap(word -> word.versions.stream())
            .allMatch(version -> version.count <= 1);
  }

  /**
   * Whether a try takes part of one vector store by one load, which no fence could rule out. If an
   * assumption does, the failure that follows would only hide the real ones.
   */
  private boolean tears(Try tried) {
    List<Touch> touches = tried.touches();
    for (Touch stale : touches) {
      for (Touch fresh : touches) {
        if (stale.step().pc == fresh.step().pc
            && missesPartOf(stale.polled(), fresh.polled())
            && !run.qualifiers.keepsLineWhole(by.warp, fresh.step())) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean missesPartOf(@Nullable PolledWord stale, @Nullable PolledWord fresh) {
    if (stale == null || fresh == null || stale.choice < 0 || fresh.choice >= 0) {
      return false;
    }
    StrongWrite missed = stale.word.last.writes;
    StrongWrite taken = fresh.word.last.writes;
    return missed != null && taken != null && missed.key == taken.key && missed.time == taken.time;
  }

  private void noteGates(Try tried) {
    for (Touch touch : tried.touches()) {
      PolledWord word = touch.polled();
      if (word != null) {
        word.gates &=
            (tried.branchedOn() >> word.index & 1) != 0 || WaitCommit.acquires(touch, run.model);
      }
    }
  }

  /** Lists the values that the lane could find in a word; false if they are too many. */
  private boolean list(PolledWord polled) {
    if (polled.index < listed) {
      return !polled.values.isEmpty();
    }
    listed++;
    return probe.taking == null ? list(run, by, polled) : probe.taking.list(polled);
  }

  static boolean list(ProofRun run, Accessor by, PolledWord polled) {
    SyncWord word = polled.word;
    by.route = polled.route;
    List<Version> chain = new ArrayList<>(4);
    Version floor = word.last;
    long[] fromSure = null;
    while (!word.contested && !isBefore(run, by, floor)) {
      fromSure = UnequalUpdates.valuesFor(run, by, floor);
      if (fromSure != null) {
        break;
      }
      if (floor.previous == null) {
        run.needsLongerHistory(word);
        break;
      }
      chain.add(floor);
      floor = floor.previous;
    }
    for (int i = 0; fromSure != null && i < fromSure.length; i++) {
      polled.values.add(fromSure[i]);
      polled.versions.add(floor);
    }
    polled.values.add(floor.value);
    polled.versions.add(floor);
    for (int i = chain.size() - 1; i >= 0; i--) {
      Version version = chain.get(i);
      long[] partial = version.partialValues();
      if (partial == null) {
        polled.values.clear();
        return false;
      }
      polled.values.addElements(polled.values.size(), partial);
      polled.values.add(version.value);
      while (polled.versions.size() < polled.values.size()) {
        polled.versions.add(version);
      }
    }
    return true;
  }

  private static boolean isBefore(ProofRun run, Accessor by, Version version) {
    return version.hidesEarlierFrom(by)
        || (!run.keeps(Rule.FLOOR_IS_CAUSAL) && version.isForcedBefore(by));
  }

  /** The proof is lost. The run may go on, on the latest values, to look for a failure. */
  private Try contested(Try shortest) {
    PolledWord blamed =
        probe.words.stream()
            .filter(word -> word.values.size() != 1)
            .findFirst()
            .orElse(probe.words.get(0));
    StrongWrite write = blamed.word.last.writes;
    run.doubt(
        Attempt.Reason.CONTESTED,
        blamed.word,
        by.position(),
        write == null ? by.position() : write.position());
    failing.clear();
    for (PolledWord word : probe.words) {
      int choice =
          other == null || word.index >= otherChoices.length ? -1 : otherChoices[word.index];
      Version version = choice < 0 ? word.word.last : word.versions.get(choice);
      word.values.clear();
      word.versions.clear();
      word.values.add(version.value);
      word.versions.add(version);
      word.least = 0;
    }
    run.tookStaleValues |= other != null;
    return other == null ? shortest : other;
  }
}
