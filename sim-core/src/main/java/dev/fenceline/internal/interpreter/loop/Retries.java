package dev.fenceline.internal.interpreter.loop;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.analysis.Outlook;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A thread's latest passes of one loop, which had no effect and in which no poll found a new value.
 *
 * @param passes those since the last one that was skipped to, the newest first
 * @param since the first of all, from which a thread that spins for ever must read fairly
 * @param changes {@code Answers.changes} when they began
 * @param count how many such passes the thread has made in its stay
 * @param skipsAfter for a simulation, the count up to which it has chosen to skip none
 * @param onlyCounters see {@link Outlook#onlyCounters()}
 */
public record Retries(
    List<Iteration> passes,
    @Nullable Iteration since,
    Outlook.History history,
    int changes,
    int count,
    int skipsAfter,
    @Nullable BitSet onlyCounters) {
  static final Retries NONE = new Retries(List.of(), null, Outlook.History.NONE, 0, 0, 0, null);

  private static final int LONGEST_PERIOD = 64;

  /** For a loop that follows tries which took some time. */
  static Retries after(long elapsed) {
    return elapsed == 0
        ? NONE
        : new Retries(List.of(), null, new Outlook.History(elapsed, 0, Map.of()), 0, 0, 0, null);
  }

  /** With one more pass. If a poll has found something new, it is the first. */
  Retries with(Iteration pass, int changesNow) {
    Retries from = changesNow == changes ? this : ended();
    List<Iteration> all = new ArrayList<>(List.of(pass.alone()));
    all.addAll(from.passes.subList(0, Math.min(from.passes.size(), LONGEST_PERIOD)));
    return new Retries(
        all,
        from.since == null ? all.get(0) : from.since,
        from.history,
        changesNow,
        count + 1,
        skipsAfter,
        null);
  }

  /** What is left once something has changed. */
  Retries ended() {
    return count == 0
        ? this
        : new Retries(List.of(), null, history.withoutKinds(), changes, count, skipsAfter, null);
  }

  Retries skippedTo(Outlook outlook) {
    return new Retries(
        List.of(), since, outlook.history(), changes, count, skipsAfter, outlook.onlyCounters());
  }

  Retries oneTryLater() {
    Outlook.History later =
        new Outlook.History(history.elapsed() + Outlook.TRY, history.passes() + 1, history.kinds());
    return new Retries(passes, since, later, changes, count, skipsAfter, null);
  }

  Retries patientUntil(int later) {
    return new Retries(passes, since, history, changes, count, later, null);
  }

  Iteration first() {
    return requireNonNull(since);
  }
}
