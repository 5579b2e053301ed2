package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The bytes and the lines at which earlier runs of a program met accepted races. */
final class RacyWords {
  private static final int MOST_PARTIES = 4;

  /** A site, and what is known to be accepted there. */
  static final class Line {
    final Site site;

    /** The lines with which it has an accepted race, or one that is not. */
    private final IdentityHashMap<Line, Boolean> races = new IdentityHashMap<>();

    private final Map<FindingKind, Boolean> faults = new EnumMap<>(FindingKind.class);

    /** Whether it is in any accepted race. */
    boolean isRacy;

    private Line(Site site) {
      this.site = site;
    }

    boolean hasAcceptedRaceWith(Line other) {
      return races.getOrDefault(other, false);
    }
  }

  private record PageId(long storage, long index) {}

  private final Acceptance acceptance;

  /** Some who took part in the first races, so that a run can hold them back. */
  final List<Position> parties = new ArrayList<>();

  private final Map<Site, Line> lines = new HashMap<>();
  private final Map<PageId, BitSet> known = new HashMap<>();

  /** What the run in hand has found. Their history is not whole, so they count from the next. */
  private final Map<PageId, BitSet> found = new HashMap<>();

  private boolean foundLines;
  private int runsWithoutProof;

  RacyWords(Acceptance acceptance) {
    this.acceptance = acceptance;
  }

  boolean acceptsNothing() {
    return acceptance.equals(Acceptance.NONE);
  }

  Line line(Site site) {
    return lines.computeIfAbsent(site, Line::new);
  }

  boolean accepts(FindingKind kind, Line line) {
    return line.faults.computeIfAbsent(kind, unused -> acceptance.accepts(kind, Set.of(line.site)));
  }

  /** Hears of a race between two lines, and returns whether it is accepted. */
  boolean acceptsRace(Line first, Position earlier, Line second, Position later) {
    Boolean accepted = first.races.get(second);
    if (accepted == null) {
      accepted = acceptance.accepts(FindingKind.RACE, Set.copyOf(List.of(first.site, second.site)));
      first.races.put(second, accepted);
      second.races.put(first, accepted);
      if (accepted) {
        foundLines |= !first.isRacy || !second.isRacy;
        first.isRacy = true;
        second.isRacy = true;
      }
      if (accepted && parties.size() < MOST_PARTIES) {
        parties.addAll(List.of(earlier, later));
      }
    }
    return accepted;
  }

  /** The racy bytes of the page of an offset, by their place in it; null if there are none. */
  @Nullable BitSet inPage(Storage storage, long offset) {
    return known.isEmpty() ? null : known.get(new PageId(storage.id, offset >>> Page.BITS));
  }

  void add(Storage storage, long offset, int bytes) {
    found
        .computeIfAbsent(new PageId(storage.id, offset >>> Page.BITS), unused -> new BitSet())
        .set(placeInPage(offset), placeInPage(offset) + bytes);
  }

  /** Takes in what a run has found, and returns whether the next can say more. */
  boolean callForAnotherRun(ProofRun run) {
    boolean learnt = foundLines || !found.isEmpty();
    found.forEach((page, bytes) -> known.computeIfAbsent(page, unused -> new BitSet()).or(bytes));
    found.clear();
    foundLines = false;
    // With no proof left, more runs can only show a race that an accepted one has hidden.
    return learnt && run.failures.isEmpty() && (run.doubt == null || runsWithoutProof++ < 2);
  }

  static int placeInPage(long offset) {
    return (int) offset & ((1 << Page.BITS) - 1);
  }
}
