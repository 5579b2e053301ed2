package dev.fenceline.cli.internal.host.check;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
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
  /** A query, or a batch whose result varies. */
  private static final class Point {
    /** How many calls the host had made. */
    final int calls;

    /** 0 for a batch that has not been split into its results. */
    int options;

    int chosen;
    boolean toSplit;
    List<Effect> results = List.of();
    String choice = "";
    List<Diagnosis.Party> parties = List.of();

    Point(int calls, int options) {
      this.calls = calls;
      this.options = options;
    }
  }

  private final List<Point> path = new ArrayList<>();
  private int reached;

  /** How many points the run had passed when it first needed a marked byte, or -1. */
  private int need = -1;

  private boolean closed;

  /** How many calls of this run must be those of the run before. */
  int callsRepeated() {
    return path.isEmpty() ? 0 : path.get(path.size() - 1).calls;
  }

  /** Whether a query is to be answered with yes. */
  boolean isReady(int calls, Site site) {
    if (closed) {
      return true;
    }
    Point point = next(calls, 2);
    point.choice = point.chosen == 0 ? "" : "the query at " + Words.line(site) + " says not ready";
    return point.chosen == 0;
  }

  /** The result that a batch is to have, or none if it is to leave its marks. */
  Optional<Effect> resultOf(int calls, Supplier<List<Effect>> results) {
    if (closed) {
      return Optional.empty();
    }
    Point point = next(calls, 0);
    if (point.toSplit) {
      point.toSplit = false;
      point.results = results.get();
      point.options = Math.max(1, point.results.size());
    }
    return point.results.stream().skip(point.chosen).findFirst();
  }

  /** The results of the batch that was met last. */
  List<Effect> results() {
    return path.get(reached - 1).results;
  }

  /** Says what was chosen at the point that was met last. */
  void describe(String choice, List<Diagnosis.Party> parties) {
    path.get(reached - 1).choice = choice;
    path.get(reached - 1).parties = parties;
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

  /** The rest of this run repeats another, so it need make no choices of its own. */
  void close() {
    closed |= reached == path.size();
  }

  /** Hears that a marked byte is needed. Returns whether some batch can be split for it. */
  boolean needs() {
    if (need < 0 && unsplitBefore(reached) >= 0) {
      need = reached;
    }
    return need >= 0;
  }

  /** Whether a later run will take this one's place. */
  boolean isSuperseded() {
    return need >= 0;
  }

  /** Whether the run came to the point at which it was to differ from the one before. */
  boolean wasFollowed() {
    return reached == path.size();
  }

  /** Readies the same answers again. */
  void rewind() {
    reached = 0;
    need = -1;
    closed = false;
  }

  /** Readies the next answers, if there are any. */
  boolean advance() {
    int split = need < 0 ? -1 : unsplitBefore(need);
    rewind();
    if (split >= 0) {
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

  private int unsplitBefore(int end) {
    int at = end - 1;
    while (at >= 0 && path.get(at).options > 0) {
      at--;
    }
    return at;
  }

  private Point next(int calls, int options) {
    if (reached == path.size()) {
      path.add(new Point(calls, options));
    }
    return path.get(reached++);
  }
}
