package dev.fenceline.cli.internal.host.check;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The answers that a run of the host is given, and those that are still to be tried, depth first. A
 * batch whose result varies is at first no choice: the run goes on with marks on those bytes. It
 * becomes one when something needs a marked byte.
 */
final class Decisions {
  static final int NO_POINT = -1;

  /** A query, or a batch whose result varies. */
  private static final class Point {
    /** How many calls the host had made. */
    final int calls;

    /** The numbers of the batch's tasks; none for a query. */
    final List<Long> tasks;

    /** 0 for a batch that has not been split into its results. */
    int options;

    int chosen;
    boolean toSplit;
    List<Effect> results = List.of();
    String choice = "";
    List<Diagnosis.Party> parties = List.of();

    Point(int calls, List<Long> tasks, int options) {
      this.tasks = tasks;
      this.calls = calls;
      this.options = options;
    }
  }

  private final List<Point> path = new ArrayList<>();
  private int reached;

  /** The point to split, since this run has needed a marked byte. */
  private int need = NO_POINT;

  /** The states in which a query has been asked, and gets both answers in some run. */
  private final LongSet asked = new LongOpenHashSet();

  private boolean hasWaited;

  /** How many calls of this run must be those of the run before. */
  int callsRepeated() {
    return path.isEmpty() ? 0 : path.get(path.size() - 1).calls;
  }

  /**
   * Whether a query is to be answered with yes.
   *
   * @param state stands for the query, the tasks so far, and those that the host has waited for
   */
  boolean isReady(int calls, long state, Site site) {
    boolean isNew = asked.add(state);
    int at = reach(calls, List.of(), hasWaited && !isNew ? 1 : 2);
    if (at == NO_POINT || path.get(at).chosen == 0) {
      return true;
    }
    path.get(at).choice = "the query at " + Words.line(site) + " says not ready";
    return false;
  }

  /** Hears of a batch whose result varies, and returns its point. */
  int reachBatch(int calls, List<Long> tasks) {
    return reach(calls, tasks, 0);
  }

  /** Whether some tasks were the next point in the run before. */
  boolean comesTo(List<Long> tasks) {
    return reached < path.size() && path.get(reached).tasks.equals(tasks);
  }

  /** The result that a batch is to have, or none if it is to leave its marks. */
  Optional<Effect> resultAt(int at, Supplier<List<Effect>> results) {
    if (at == NO_POINT) {
      return Optional.empty();
    }
    Point point = path.get(at);
    if (point.toSplit) {
      point.toSplit = false;
      point.results = results.get();
      point.options = Math.max(1, point.results.size());
    }
    return point.results.stream().skip(point.chosen).findFirst();
  }

  List<Effect> resultsAt(int at) {
    return path.get(at).results;
  }

  /** Says what was chosen at a point. */
  void describe(int at, String choice, List<Diagnosis.Party> parties) {
    path.get(at).choice = choice;
    path.get(at).parties = parties;
  }

  /** What was chosen in this run, where there was more to choose from. */
  List<String> choices() {
    return path.subList(0, reached).stream()
        .map(point -> point.choice)
        .filter(choice -> !choice.isEmpty())
        .toList();
  }

  /** The lines to blame for the latest choice that has any. */
  List<Diagnosis.Party> parties() {
    return path.subList(0, reached).stream()
        .map(point -> point.parties)
        .filter(parties -> !parties.isEmpty())
        .reduce(List.of(), (earlier, later) -> later);
  }

  /**
   * Hears that the host has asked until it got a yes. From here on it repeats the run that got that
   * at once, unless it comes to a query in a new state.
   */
  void waited() {
    hasWaited = true;
  }

  /**
   * Hears that a marked byte is needed. Returns whether some batch can be split for it. Any will
   * do, as the need comes again until the right one is.
   *
   * @param likely the point that most likely made the mark, if that is known
   */
  boolean needs(int likely) {
    if (need == NO_POINT) {
      need = likely != NO_POINT && path.get(likely).options == 0 ? likely : lastUnsplit();
    }
    return isSuperseded();
  }

  /** Whether a later run will take this one's place. */
  boolean isSuperseded() {
    return need != NO_POINT;
  }

  /** Whether the run came to the point at which it was to differ from the one before. */
  boolean wasFollowed() {
    return reached == path.size();
  }

  /** Readies the same answers again. */
  void rewind() {
    reached = 0;
    need = NO_POINT;
    hasWaited = false;
  }

  /** Readies the next answers, if there are any. */
  boolean advance() {
    int split = need;
    rewind();
    if (split != NO_POINT) {
      asked.clear();
      path.subList(split + 1, path.size()).clear();
      path.get(split).toSplit = true;
      return true;
    }
    while (!path.isEmpty()) {
      Point last = path.get(path.size() - 1);
      if (++last.chosen < last.options) {
        return true;
      }
      path.remove(path.size() - 1);
    }
    return false;
  }

  private int lastUnsplit() {
    int at = reached - 1;
    while (at >= 0 && path.get(at).options > 0) {
      at--;
    }
    return at;
  }

  /**
   * None for a point that the run before did not have: what was chosen elsewhere does not fit it.
   */
  private int reach(int calls, List<Long> tasks, int options) {
    if (reached == path.size()) {
      path.add(new Point(calls, tasks, options));
    }
    return comesTo(tasks) ? reached++ : NO_POINT;
  }
}
