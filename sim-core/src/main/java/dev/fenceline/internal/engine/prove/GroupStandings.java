package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.analysis.Outlook;
import dev.fenceline.internal.program.analysis.Repetition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The states from which a group can begin a try, and what its failed tries do to shared memory. */
final class GroupStandings {
  private static final int MOST = 32;

  private final ProofRun run;
  private final List<GroupTry.Member> members;
  private final List<GroupTry.Standing> all = new ArrayList<>();

  GroupStandings(ProofRun run, List<GroupTry.Member> members) {
    this.run = run;
    this.members = members;
    all.add(
        new GroupTry.Standing(
            members.stream().map(member -> Try.State.at(member.pc())).toList(), Map.of()));
  }

  int size() {
    return all.size();
  }

  GroupTry.Standing get(int index) {
    return all.get(index);
  }

  /** Adds where a failed try leads, if that is new. Returns false if they get too many. */
  boolean add(int from, GroupTry failed) {
    List<Try.State> states = new ArrayList<>();
    for (int i = 0; i < members.size(); i++) {
      Try.State before = all.get(from).states().get(i);
      GroupTry.Course course = failed.courses.get(i);
      boolean same = onlyCounts(members.get(i).probe(), before, course);
      Try.State after = same ? before : course.state;
      if (after.pc() == before.pc() && !same && counts(members.get(i).probe(), before, after)) {
        return false;
      }
      states.add(members.get(i).probe().registers.withoutTime(after));
    }
    GroupTry.Standing next = new GroupTry.Standing(states, failed.shared);
    return all.stream().anyMatch(known -> areAlike(known, next))
        || (all.size() < MOST && all.add(next));
  }

  /** Whether a member has changed nothing but counters, of which no value can matter. */
  private boolean onlyCounts(Probe probe, Try.State before, GroupTry.Course course) {
    if (before.pc() != course.state.pc() || probe.registers.areAlike(before, course.state)) {
      return before.pc() == course.state.pc();
    }
    Repetition repetition = probe.loops().repetition();
    long[] after = probe.registers.all(course.state);
    Outlook outlook =
        repetition.ahead(
            before.pc(),
            probe.registers.all(before),
            probe.responses(course.answers),
            Outlook.History.NONE,
            new Outlook.Request(
                () -> run.grounds.holds(Assumption.LONG_WATCHDOG), Long.MAX_VALUE, 0));
    return outlook != null
        && outlook.spins()
        && outlook.overdue() == null
        && !outlook.isInexact()
        && outlook.stores().isEmpty()
        && repetition.liveButForTime(before.pc()).stream()
            .allMatch(r -> outlook.first()[r] == after[r]);
  }

  /** Whether time has passed for a member whose time matters. */
  private static boolean counts(Probe probe, Try.State before, Try.State after) {
    return !probe.registers.areAlike(after, probe.registers.withoutTime(after))
        && probe.registers.areAlikeButForTime(before, after);
  }

  private boolean areAlike(GroupTry.Standing first, GroupTry.Standing second) {
    return first.shared().equals(second.shared())
        && IntStream.range(0, members.size())
            .allMatch(
                i ->
                    members
                        .get(i)
                        .probe()
                        .registers
                        .areAlike(first.states().get(i), second.states().get(i)));
  }

  /** A word that only one of two tries has stored must hold what it did before. */
  boolean leavesMemoryAlike(GroupTry tried, GroupTry goal) {
    return tried.shared.keySet().containsAll(goal.shared.keySet())
        && tried.shared.entrySet().stream()
            .allMatch(
                entry ->
                    goal.shared.containsKey(entry.getKey())
                        ? entry.getValue().equals(goal.shared.get(entry.getKey()))
                        : tried.isInMemory(entry.getKey(), entry.getValue()));
  }

  /**
   * Whether no other thread's use of a barrier could be matched with a failed try's. The run makes
   * no phase for that try, so it must follow the phase before as it is, and later ones must follow
   * a phase of the last try.
   */
  boolean barriersAreItsOwn(GroupTry failed, GroupTry goal) {
    for (GroupTry.Arrival arrival : failed.named) {
      GroupTry.Member member = members.get(arrival.member());
      BarrierPhase before = member.warp().block.barriers.get(arrival.id());
      if (before != null && !before.isComplete()) {
        if (before.arrived != before.waiters) {
          return false;
        }
        before = before.previous;
      }
      if ((before != null
              && arrival.barriers() == 0
              && !before.isBefore(member.warp(), 1 << member.lane()))
          || (!arrival.wholeBlock()
              && goal.barriers == 0
              && goal.named.stream().noneMatch(last -> last.id() == arrival.id()))) {
        return false;
      }
    }
    return true;
  }

  /**
   * Whether barriers of the whole block keep a failed try's stores apart from all else. What it
   * stores before the first of them, the last try must store too, and is checked there.
   */
  boolean cannotRace(GroupTry failed, GroupTry goal) {
    if (failed.shared.isEmpty() || !run.keeps(Rule.GROUP_TRIES_DO_NOT_RACE)) {
      return true;
    }
    List<GroupTry.SharedAccess> all = new ArrayList<>(failed.accesses);
    goal.accesses.stream().filter(access -> access.barriers() == 0).forEach(all::add);
    Block block = members.get(0).warp().block;
    boolean alone =
        (block.standIn != null || block.launch.blockOfRank(block.place.cluster(), 1) < 0)
            && !run.copies.areUsed();
    for (GroupTry.SharedAccess store : failed.accesses) {
      if (store.writes()
          && (!alone
              || failed.barriers == 0
              || (store.barriers() == failed.barriers && goal.barriers == 0)
              || (store.barriers() == 0 && !goal.accesses.contains(store)))) {
        return false;
      }
    }
    return all.stream()
        .noneMatch(
            first ->
                first.writes()
                    && all.stream().anyMatch(second -> race(first, second, failed.barriers)));
  }

  /**
   * What follows a try's last barrier is not kept apart from what comes before the next try's
   * first.
   */
  private static boolean race(GroupTry.SharedAccess a, GroupTry.SharedAccess b, int barriers) {
    return a.member() != b.member()
        && a.address() < b.address() + b.bytes()
        && b.address() < a.address() + a.bytes()
        && (barriers == 0 || a.barriers() % barriers == b.barriers() % barriers);
  }
}
