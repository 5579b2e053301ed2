package dev.fenceline.internal.engine.prove;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The accesses of a granule that has an accepted race. Elsewhere an access stands for those before
 * it, since any race ends the proof. Here it stands only for those of its own line, so that an
 * accepted race hides no other. Immutable, as the halves of a split granule share it.
 *
 * @param firstWrite whoever follows it cannot find the granule unwritten
 */
record RacyHistory(List<Group> groups, @Nullable WarpAccess firstWrite) {
  static final RacyHistory EMPTY = new RacyHistory(List.of(), null);

  /** How an access is made, which decides whether a proof can go on past its races. */
  enum Manner {
    /** A thread's own weak load or store. */
    PLAIN,
    STRONG,
    /** By a copy, a wait, an mbarrier or the exit of a block. */
    OTHER
  }

  /**
   * What some accesses have in common.
   *
   * @param endsWithLaunch whether to follow the end of the launch is surely to follow them
   */
  record Origin(
      RacyWords.Line line, boolean writes, Manner manner, int launch, boolean endsWithLaunch) {
    boolean conflictsWith(Origin other) {
      return (writes || other.writes) && (manner != Manner.STRONG || other.manner != Manner.STRONG);
    }

    /** Whether a race of the two changes only the values that weak loads can give. */
    boolean racesPlainlyWith(Origin other) {
      return manner == Manner.PLAIN
          ? other.manner == Manner.PLAIN || (other.manner == Manner.STRONG && !writes)
          : manner == Manner.STRONG && other.manner == Manner.PLAIN && !other.writes;
    }
  }

  /**
   * @param isWhole whether no access has been left out of the list but for one that follows it
   */
  record Group(Origin origin, WarpAccess accesses, boolean isWhole) {}

  @Nullable Group of(Origin origin) {
    for (Group group : groups) {
      if (group.origin.equals(origin)) {
        return group;
      }
    }
    return null;
  }

  /** With a group in place of that of its origin, and of its line's from launches that are over. */
  RacyHistory with(Group newer, Accessor by) {
    Origin origin = newer.origin;
    List<Group> kept = new ArrayList<>(groups.size() + 1);
    for (Group group : groups) {
      Origin old = group.origin;
      boolean superseded =
          origin.endsWithLaunch
              && old.equals(new Origin(origin.line, origin.writes, origin.manner, old.launch, true))
              && group.accesses.isLaunchIn(by.warp.common);
      if (!superseded && !old.equals(origin)) {
        kept.add(group);
      }
    }
    kept.add(newer);
    return new RacyHistory(kept, firstWrite == null && origin.writes ? newer.accesses : firstWrite);
  }

  /** Whether some write at an offset is before the accessor's lane in every execution. */
  boolean isWrittenBefore(Accessor by, long offset) {
    if (followsAny(by, firstWrite, offset)) {
      return true;
    }
    for (Group group : groups) {
      if (group.origin.writes && followsAny(by, group.accesses, offset)) {
        return true;
      }
    }
    return false;
  }

  private static boolean followsAny(Accessor by, @Nullable WarpAccess writes, long offset) {
    for (WarpAccess write = writes; write != null; write = write.next) {
      if (by.follows(write, Integer.numberOfTrailingZeros(write.lanesAt(offset)))) {
        return true;
      }
    }
    return false;
  }
}
