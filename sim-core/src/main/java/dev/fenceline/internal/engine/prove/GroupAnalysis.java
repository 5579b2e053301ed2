package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operands;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides a wait that lanes make together, as {@link WaitAnalysis} does for one lane: the values
 * before some write of each word all fail, and those from there on all lead to one state of the
 * group. Failed tries only add order, so the run then makes the last one alone.
 */
final class GroupAnalysis {
  private static final int MOST_COMBINATIONS = 64;

  /** Of one word, as a semaphore has one for each block that takes its turn. */
  private static final int MOST_VALUES = 1024;

  /** What becomes of the group. */
  enum Verdict {
    /** Some member has yet to come. */
    INCOMPLETE,
    /** It would fail for ever on the latest values. */
    FAILS,
    /** It fails on the latest values, but has a limit or does work. */
    COUNTS,
    ENDS,
    /** It is no such wait, and each lane makes its read alone. */
    UNDECIDED
  }

  private final ProofRun run;
  private final Accessor by;
  private final List<GroupTry.Member> members;
  private final GroupStandings standings;
  private final List<PolledWord> words = new ArrayList<>();
  private final List<List<Try.Touch>> failing = new ArrayList<>();
  private final GroupTry goal;

  GroupAnalysis(ProofRun run, Accessor by, List<GroupTry.Member> members) {
    this.run = run;
    this.by = by;
    this.members = members;
    standings = new GroupStandings(run, members);
    goal = tryFrom(0, null);
    members.forEach(member -> failing.add(new ArrayList<>()));
  }

  Verdict decide() {
    if (!goal.isKnown) {
      return Verdict.UNDECIDED;
    } else if (goal.meetings == 0) {
      return Verdict.INCOMPLETE;
    } else if (goal.fails()) {
      return failsForEver() ? Verdict.FAILS : Verdict.COUNTS;
    }
    for (GroupTry.Member member : members) {
      for (PolledWord word : member.probe().words) {
        by.of(member.warp(), 1 << member.lane(), member.pc());
        LockTry taking = member.probe().taking;
        if (!(taking == null ? WaitAnalysis.list(run, by, word) : taking.list(word))) {
          return Verdict.UNDECIDED;
        }
        words.add(word);
      }
    }
    boolean oneVaries = words.stream().filter(word -> word.values.size() > 1).count() == 1;
    int most = oneVaries ? MOST_VALUES : MOST_COMBINATIONS;
    boolean decided =
        words.stream().allMatch(this::findLeast)
            && (count(words) <= most ? everyCombinationFits() : everyVoteFits())
            && members.stream().mapToInt(member -> member.probe().words.size()).sum()
                == words.size();
    words.forEach(word -> word.choice = -1);
    // Where nothing has failed, nothing shows that the values are waited for.
    return decided && words.stream().anyMatch(word -> word.least > 0)
        ? Verdict.ENDS
        : Verdict.UNDECIDED;
  }

  /** Whether the failed tries of a wait that ends do nothing but try for a lock. */
  boolean onlyTryFor(LockTry taking) {
    return words.size() == 1 && failing.stream().allMatch(taking::isAllOf);
  }

  /** Makes a member's accesses in the failed tries, and its poll in the last. */
  void commit(int i) {
    GroupTry.Member member = members.get(i);
    Probe probe = member.probe();
    Try polled = goal.courses.get(i).polled;
    PathCondition condition = null;
    if (polled != null && probe.words.stream().skip(1).allMatch(word -> word.values.size() == 1)) {
      condition = probe.condition(probe.toMeeting(Try.State.at(member.pc())));
      for (int from = 1; from < standings.size() && condition != null; from++) {
        Try.State state = standings.get(from).states().get(i);
        if (Operands.polls(member.warp().code.steps[state.pc()].instruction)) {
          PathCondition also = probe.condition(probe.toMeeting(state));
          condition = also == null ? null : condition.and(also);
        }
      }
    }
    probe.words.forEach(word -> word.gates = word.least > 0);
    run.waits.commit(member.warp(), member.lane(), failing.get(i), polled, condition);
  }

  private GroupTry tryFrom(int standing, @Nullable Long forced) {
    return new GroupTry(run, members, standings.get(standing), forced);
  }

  private boolean failsForEver() {
    GroupTry last = goal;
    for (int from = 0; last.fails() && standings.add(from, last); last = tryFrom(++from, null)) {
      if (standings.size() == from + 1) {
        return true;
      }
    }
    return false;
  }

  /** Tries the values of one word, with the latest of all the others. */
  private boolean findLeast(PolledWord word) {
    word.least = word.values.size() - 1;
    for (word.choice = word.least - 1;
        word.choice >= 0 && ends(0, tryFrom(0, null));
        word.choice--) {
      word.least = word.choice;
    }
    word.choice = -1;
    return word.isWhole(word.least) || word.versions.get(word.least).inherits;
  }

  private boolean everyCombinationFits() {
    for (int from = 0; from < standings.size(); from++) {
      for (int combination = 0; combination < count(words); combination++) {
        choose(words, combination);
        GroupTry tried = tryFrom(from, null);
        if (!(isLate(tried) ? ends(from, tried) : fails(from, tried))) {
          return false;
        }
      }
    }
    return true;
  }

  /**
   * For many words. If one vote is all that passes between the members, and any value that is not
   * late spoils it, each member can be tried on its own against each result.
   */
  private boolean everyVoteFits() {
    int most = members.stream().mapToInt(member -> count(member.probe().words)).max().orElse(1);
    for (int from = 0; from < standings.size() && most <= MOST_COMBINATIONS; from++) {
      for (int combination = 0; combination < most; combination++) {
        for (GroupTry.Member member : members) {
          choose(member.probe().words, combination);
        }
        GroupTry tried = tryFrom(from, null);
        for (long spoilt : spoiltResults()) {
          GroupTry failed = tryFrom(from, spoilt);
          if (!votesAsItShould(tried) || !failed.shared.isEmpty() || !fails(from, failed)) {
            return false;
          }
        }
        words.forEach(word -> word.choice = Math.max(word.choice, word.least));
        if (spoiltResults().isEmpty() || !ends(from, tryFrom(from, null))) {
          return false;
        }
      }
    }
    return most <= MOST_COMBINATIONS;
  }

  private LongList spoiltResults() {
    Exchange.Kind kind = goal.votes.isEmpty() ? Exchange.Kind.SHUFFLE : goal.votes.get(0);
    if (kind == Exchange.Kind.SUM && spoils != 0) {
      long polling = members.stream().filter(GroupTry.Member::polls).count();
      return new LongArrayList(
          LongStream.rangeClosed(1, polling).map(k -> goal.result + k * spoils).toArray());
    }
    return (kind == Exchange.Kind.ALL && goal.result == 1)
            || (kind == Exchange.Kind.ANY && goal.result == 0)
        ? LongList.of(1 - goal.result)
        : LongList.of();
  }

  /** What a value that is not late adds to a member's vote. */
  private long spoils;

  private boolean votesAsItShould(GroupTry tried) {
    for (int i = 0; i < members.size(); i++) {
      long change = tried.courses.get(i).vote - goal.courses.get(i).vote;
      if (change != (isLate(tried, i) ? 0 : spoils) || (spoils == 0 && !isLate(tried, i))) {
        return false;
      }
    }
    return !tried.votes.isEmpty() && tried.votes.get(0) == goal.votes.get(0);
  }

  private static int count(List<PolledWord> some) {
    long count = 1;
    for (PolledWord word : some) {
      count = Math.min(count * word.values.size(), MOST_VALUES + 1);
    }
    return (int) count;
  }

  private static void choose(List<PolledWord> some, int combination) {
    int rest = combination;
    for (PolledWord word : some) {
      word.choice = rest % Math.max(1, word.values.size());
      rest /= Math.max(1, word.values.size());
    }
  }

  private boolean isLate(GroupTry tried) {
    return IntStream.range(0, members.size()).allMatch(i -> isLate(tried, i));
  }

  /** A member that polls no more has had its values. */
  private boolean isLate(GroupTry tried, int i) {
    return tried.courses.get(i).polled == null
        || members.get(i).probe().words.stream()
            .allMatch(word -> word.choice < 0 || word.choice >= word.least);
  }

  private boolean ends(int from, GroupTry tried) {
    boolean alike = tried.isKnown && !tried.fails() && standings.leavesMemoryAlike(tried, goal);
    for (int i = 0; alike && i < members.size(); i++) {
      GroupTry.Course course = tried.courses.get(i);
      GroupTry.Course wanted = goal.courses.get(i);
      alike =
          course.stage == wanted.stage
              && members.get(i).probe().registers.areAlikeButForTime(course.state, wanted.state)
              && course.meetings.equals(wanted.meetings)
              && Try.areAlike(course.touches, wanted.touches)
              && (course.polled == null
                  ? from > 0 || wanted.polled == null
                  : pollsAsGoal(tried, i));
    }
    if (from == 0 && !alike && tried.isKnown && spoils == 0) {
      for (int i = 0; i < members.size(); i++) {
        spoils = spoils != 0 ? spoils : tried.courses.get(i).vote - goal.courses.get(i).vote;
      }
    }
    return alike;
  }

  private boolean pollsAsGoal(GroupTry tried, int i) {
    Try polled = tried.courses.get(i).polled;
    Try wanted = goal.courses.get(i).polled;
    return polled != null && wanted != null && polled.hasTouchesOf(wanted);
  }

  private boolean fails(int from, GroupTry tried) {
    if (!run.keeps(Rule.GROUP_TRIES_FAIL)) {
      return true;
    }
    boolean fails =
        tried.fails()
            && standings.add(from, tried)
            && standings.cannotRace(tried, goal)
            && standings.barriersAreItsOwn(tried, goal);
    for (int i = 0; fails && i < members.size(); i++) {
      GroupTry.Course course = tried.courses.get(i);
      // One that polls no more must have made what stands for its last try.
      fails =
          course.polled == null
              || course.stage == GroupTry.Stage.RETRIES
              || (isLate(tried, i) && pollsAsGoal(tried, i));
      List<Try.Touch> known = failing.get(i);
      Stream.concat(
              course.polled == null ? Stream.empty() : course.polled.touches().stream(),
              course.touches.stream())
          .filter(
              touch ->
                  known.stream().noneMatch(old -> old.step() == touch.step() && old.isLike(touch)))
          .forEach(known::add);
    }
    return fails;
  }
}
