package dev.fenceline.internal.program.analysis;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Works out an {@link Outlook}, a stretch at a time. A stretch is one pass that is run, and those
 * after it in which no test of the counters changes.
 */
final class Forecast {
  private static final int MOST_STRETCHES = 4096;

  /** Every wait with a watchdog is searched so far for a late assertion. */
  private static final int MOST_TO_ASSERTION = 16;

  /** So short a stretch is run pass by pass if a pass can make progress. */
  private static final int SHORT = 8;

  /** The start of a stretch, and its kind. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Start(long[] registers, List<Object> key, BitSet truths, long elapsed) {}

  private final Repetition loops;
  private final int start;
  private final Responses responses;
  private final Outlook.Request request;
  private final long passesBefore;

  /** Whether the late tests that decide only on a trap are taken for a watchdog's. */
  private final boolean expectsWatchdog;

  private final Map<List<Object>, Set<BitSet>> kinds;
  private final List<Start> starts = new ArrayList<>();
  private final Map<LongList, Integer> states = new HashMap<>();
  private final BitSet stores = new BitSet();
  private long elapsed;
  private int clock;
  private boolean waits;
  private long passes;
  private long[] first = {};
  private long[] state = {};
  private long duration;
  private boolean inexact;
  private boolean delays;
  private boolean comesToNewKind;
  private @Nullable Loop wait;
  private LateAssertions late = new LateAssertions(false, false);
  private boolean hasIgnoredTraps;
  private boolean mayTrap;
  private boolean failsAgain;

  Forecast(
      Repetition loops,
      int start,
      Responses responses,
      Outlook.History history,
      Outlook.Request request,
      boolean expectsWatchdog) {
    this.expectsWatchdog = expectsWatchdog;
    this.loops = loops;
    this.start = start;
    this.responses = responses;
    this.request = request;
    elapsed = history.elapsed();
    passesBefore = history.passes();
    kinds = new HashMap<>(history.kinds());
  }

  @Nullable Outlook from(long[] registers) {
    state = registers;
    while (passes < request.mostPasses()
        && starts.size() < (expectsWatchdog ? MOST_STRETCHES : MOST_TO_ASSERTION)) {
      Pass pass = new Pass(loops, start, state, responses).run();
      if (!pass.returns) {
        mayTrap = pass.traps || wait == null || !pass.staysIn(wait);
        return passes > 0 && pass.traps && isWatchdog(pass) ? spinUntilTrap() : stop();
      }
      first = passes == 0 ? pass.registers : first;
      Loop loop = requireNonNull(pass.loop);
      wait = loop;
      clock = loops.clockOf(loop);
      delays = !pass.asks;
      // A loop that no read can end is no wait, unless it goes by the clock.
      waits = delays ? loops.readsClock(loop) : loop.endsByPolling();
      duration = pass.duration;
      BitSet changed = new BitSet();
      BitSet live = loops.live(start);
      live.stream().filter(r -> state[r] != pass.registers[r]).forEach(changed::set);
      CounterUses uses = changed.isEmpty() ? null : loops.usesOf(loop, start, changed);
      if (uses == null || !uses.isUsable || (delays && uses.hasUnknownTest)) {
        return stop();
      }
      late = uses.lateAssertions;
      Progression line = progression(uses, pass);
      if (!line.isEven
          && (delays || ((uses.escapes || !uses.stores.isEmpty()) && request.mostExact() > 0))) {
        return stop();
      }
      Outlook outlook = stretch(uses, line, pass);
      if (outlook != null) {
        return outlook;
      }
    }
    return stop();
  }

  /**
   * Whether it has passed over late traps, and not seen a failed pass lead to one. If only a new
   * value does, that is an assertion.
   */
  boolean mayHideAssertion() {
    return hasIgnoredTraps
        && !mayTrap
        && !delays
        && late.mayNeedNewValue()
        && !late.sharesWatchdog();
  }

  /** Returns null if the thread goes on to another stretch. */
  private @Nullable Outlook stretch(CounterUses uses, Progression line, Pass pass) {
    List<Object> key = keyOf(uses);
    BitSet telling = telling(line, elapsed);
    if (!delays && isOfNewKind(key, line, pass.rounds, telling) && passes > 0) {
      failsAgain = !uses.lateAssertions.sharesWatchdog();
      return stop();
    }
    Set<BitSet> known = new HashSet<>(kinds.getOrDefault(key, Set.of()));
    for (int round = 0; round < pass.rounds; round++) {
      known.add(line.truthsAt(round));
    }
    kinds.put(key, known);
    Integer earlier = passes == 0 ? null : states.putIfAbsent(signature(), starts.size());
    if (earlier != null && request.mostPasses() == Long.MAX_VALUE) {
      return spin(null, recur(earlier));
    }
    starts.add(new Start(state, key, line.truthsAt(0), elapsed));

    long change = line.isEven ? firstChange(line, uses, known) : 1;
    long length = change < 0 ? Progression.NEVER : Math.max(1, change / pass.rounds);
    if (delays) {
      return change == Progression.UNKNOWN ? stop() : advanceOrSpin(uses, line, pass, length, true);
    }
    long lastEarly = (Outlook.MILLISECOND - elapsed) / Math.max(1, duration) - 1;
    boolean rough =
        uses.escapes
            || (uses.hasUnknownLimit
                && (line.wrapsWithin(lastEarly * pass.rounds) || !excusesTraps()));
    if ((rough || !uses.stores.isEmpty())
        && passes == 0
        && length <= request.mostExact() - passesBefore) {
      advance(uses, line, pass, 1);
      return stop();
    }
    stores.or(uses.stores);
    inexact |= rough || (length > 1 && line.strays);
    boolean endless =
        change == Progression.NEVER || (line.isStraight && !meetsNewKind(line, known, pass.rounds));
    if (change == Progression.UNKNOWN && !endless) {
      return stop();
    }
    length = endless && request.mostPasses() == Long.MAX_VALUE ? Progression.NEVER : length;

    // With no limit to aim at, the last pass that is no watchdog's has the highest count.
    if ((rough || uses.hasUnknownLimit) && line.isEven && lastEarly > 0 && lastEarly < length) {
      advance(uses, line, pass, Math.min(lastEarly, request.mostPasses() - passes));
      return stop();
    }
    if (length != Progression.NEVER && line.isEven) {
      BitSet then = telling(line, after(length));
      comesToNewKind =
          !Progression.mask(known, then)
              .containsAll(Progression.mask(List.of(line.truthsAt(change)), then));
      inexact |= comesToNewKind && pass.rounds > 1 && then.equals(steering(line));
      if (comesToNewKind
          && uses.mayProgress
          && length > 1
          && length < request.mostPasses() - passes) {
        boolean stepwise = passes == 0 && length <= SHORT;
        advance(uses, line, pass, stepwise ? 1 : length - 1);
        BitSet counters = new BitSet();
        Arrays.stream(uses.counters).forEach(counters::set);
        return goOn(stepwise ? null : counters);
      }
    }
    boolean allRecur =
        length != Progression.NEVER
            || (kinds.size() == 1
                && (known.size() == 1
                    || known.stream().allMatch(kind -> line.recurs(kind, steering(line)))));
    return advanceOrSpin(uses, line, pass, length, allRecur);
  }

  private @Nullable Outlook advanceOrSpin(
      CounterUses uses, Progression line, Pass pass, long length, boolean allRecur) {
    long allowed = Math.min(length, request.mostPasses() - passes);
    if (length == Progression.NEVER && request.mostPasses() == Long.MAX_VALUE) {
      advance(uses, line, pass, 1);
      return spin(null, allRecur);
    }
    advance(uses, line, pass, allowed);
    return null;
  }

  private boolean isOfNewKind(List<Object> key, Progression line, int rounds, BitSet telling) {
    List<BitSet> truths = IntStream.range(0, rounds).mapToObj(line::truthsAt).toList();
    return !Progression.mask(kinds.getOrDefault(key, Set.of()), telling)
        .containsAll(Progression.mask(truths, telling));
  }

  private long firstChange(Progression line, CounterUses uses, Set<BitSet> known) {
    boolean timed = !delays && elapsed < Outlook.MILLISECOND && !uses.tests.isEmpty();
    if (timed && line.sleepsVary()) {
      return 1;
    }
    if (!expectsWatchdog && line.isStraight) {
      // Passes of known kinds can be left out together, as no trap lies among them.
      BitSet all = line.testsThatReach(CounterUses.Reach.TRAP);
      return line.firstOtherThan(known, all, 1, line.horizon());
    }
    BitSet chosen =
        line.testsThatReach(timed || delays ? CounterUses.Reach.TIME : CounterUses.Reach.TRAP);
    return line.firstOtherThan(List.of(line.truthsAt(0)), chosen, 1, line.horizon());
  }

  /** Whether a kind that is not known can ever come, if passes are as short as they can be. */
  private boolean meetsNewKind(Progression line, Set<BitSet> known, int rounds) {
    BitSet all = line.testsThatReach(CounterUses.Reach.TRAP);
    long early = Math.floorDiv(Outlook.MILLISECOND - elapsed + Outlook.TRY, Outlook.TRY) * rounds;
    return line.firstOtherThan(known, all, 0, early - 1) != Progression.NEVER
        || line.firstOtherThan(known, telling(line, Long.MAX_VALUE), 0, line.horizon())
            != Progression.NEVER;
  }

  /** The tests by which a pass that begins at some time is told from others. */
  private BitSet telling(Progression line, long time) {
    BitSet all = line.testsThatReach(CounterUses.Reach.TRAP);
    BitSet steering = steering(line);
    return !all.equals(steering) && time > Outlook.MILLISECOND && ignoresTraps() ? steering : all;
  }

  private boolean ignoresTraps() {
    boolean ignores = expectsWatchdog && excusesTraps();
    hasIgnoredTraps |= ignores;
    return ignores;
  }

  private static BitSet steering(Progression line) {
    return line.testsThatReach(CounterUses.Reach.ANYTHING);
  }

  private boolean excusesTraps() {
    return waits && request.watchdogs().getAsBoolean();
  }

  private boolean isWatchdog(Pass last) {
    return elapsed + last.duration > Outlook.MILLISECOND && excusesTraps();
  }

  private Progression progression(CounterUses uses, Pass pass) {
    LongList numbers = new LongArrayList();
    for (Formula leaf : uses.leaves) {
      numbers.add(valueOf(leaf).first());
    }
    BitSet free = new BitSet();
    for (int r : uses.counters) {
      numbers.add((pass.registers[r] - state[r]) / pass.rounds);
      free.set(r, r == clock || (!delays && loops.reach(r, start) == CounterUses.Reach.TIME));
    }
    numbers.add(delays ? 1 : 0);
    return loops.progression(uses, numbers, free);
  }

  private Span valueOf(Formula leaf) {
    long value;
    if (leaf instanceof Formula.Input input) {
      value = state[input.register()];
    } else if (leaf instanceof Formula.Loaded load) {
      long address = Span.of(load.address(), 0, this::valueOf).first();
      long[] loaded = responses.to(load.pc(), new long[] {address});
      inexact |= loaded == null;
      value = loaded == null ? 0 : loaded[load.element()];
    } else {
      value = responses.valueOf(((Formula.Index) leaf).which());
    }
    return Span.constant(value, 0);
  }

  private void advance(CounterUses uses, Progression line, Pass pass, long count) {
    state = pass.registers.clone();
    for (int i = 0; count > 1 && i < uses.counters.length; i++) {
      int r = uses.counters[i];
      if (r == clock || delays || loops.reach(r, start) != CounterUses.Reach.TIME) {
        state[r] = line.valueOf(r, count * pass.rounds);
      }
    }
    elapsed = after(count);
    passes = Math.min(Long.MAX_VALUE / 4, passes + count);
  }

  private long after(long count) {
    return (long) Math.min(Long.MAX_VALUE / 4.0, elapsed + (double) count * duration);
  }

  /** Kinds compare only while the same registers count, and the others hold the same. */
  private List<Object> keyOf(CounterUses uses) {
    LongList others = new LongArrayList();
    loops.liveButForTime(start).stream()
        .filter(r -> Arrays.binarySearch(uses.counters, r) < 0)
        .forEach(r -> others.add(state[r]));
    return List.of(uses, others);
  }

  /** What must come again for the thread to be going in circles. */
  private LongList signature() {
    LongList values = new LongArrayList();
    boolean isLate = elapsed > Outlook.MILLISECOND && !delays;
    loops.live(start).stream()
        .filter(
            r -> {
              CounterUses.Reach reach = loops.reach(r, start);
              return reach == CounterUses.Reach.ANYTHING
                  || (reach == CounterUses.Reach.TRAP && !(isLate && ignoresTraps()));
            })
        .forEach(r -> values.add(state[r]));
    return values;
  }

  /** Whether the stretches from one on are of all the kinds that the thread has made. */
  private boolean recur(int from) {
    Map<List<Object>, Set<BitSet>> recurring = new HashMap<>();
    for (Start each : starts.subList(from, starts.size())) {
      recurring.computeIfAbsent(each.key(), key -> new HashSet<>()).add(each.truths());
    }
    return recurring.equals(kinds);
  }

  private Outlook spinUntilTrap() {
    int from = starts.size() - 1;
    while (from > 0 && starts.get(from).elapsed() > elapsed / 2) {
      from--;
    }
    return spin(comesToNewKind ? state : null, recur(from));
  }

  private Outlook spin(long @Nullable [] overdue, boolean allRecur) {
    long[] again = starts.size() > 1 ? starts.get(starts.size() - 1).registers() : first;
    return new Outlook(
        first,
        null,
        passes,
        overdue,
        allRecur ? null : again,
        history(),
        inexact,
        stores,
        null,
        false);
  }

  private @Nullable Outlook stop() {
    return passes == 0 ? null : goOn(null);
  }

  private Outlook goOn(@Nullable BitSet onlyCounters) {
    return new Outlook(
        first,
        state,
        passes,
        null,
        null,
        history(),
        inexact && passes > 1,
        passes > 1 ? stores : new BitSet(),
        onlyCounters,
        failsAgain);
  }

  private Outlook.History history() {
    return new Outlook.History(elapsed, Math.min(Long.MAX_VALUE / 4, passesBefore + passes), kinds);
  }
}
