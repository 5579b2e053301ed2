package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.analysis.Loops;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Waits with a vote or a barrier in them. A lane is parked at its poll until the rest of its warp
 * or block has come to a stop, and {@link GroupAnalysis} then decides the wait for all of them.
 */
final class GroupWaits {
  /** A block, or with a number from 0 up one of its warps. */
  private record Group(Block block, int warp) {}

  private record Poll(Warp warp, int pc) {}

  private static final int MOST_COUNTED = 1 << 15;

  private final ProofRun run;
  private final Accessor by;
  private final List<Probe> probes = new ArrayList<>();
  private final Set<Group> fresh = new LinkedHashSet<>();

  /** Those that lacked a member when they were last looked at. */
  private final Set<Group> incomplete = new LinkedHashSet<>();

  /** The polls of waits that are run try by try, and how many lanes have made each. */
  private final Map<Poll, Integer> counted = new HashMap<>();

  /** By key, the parked lanes that would take a lock. */
  private final Map<Integer, LockTry> takings = new HashMap<>();

  GroupWaits(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  /** Returns whether the lane has been parked. */
  boolean parks(Warp warp, int lane, Step step) {
    Loops loops = warp.code.loops();
    int bit = 1 << lane;
    if (!loops.meetsOthers(step.pc)
        || (run.open != null && !run.open.waitsInGroups(warp, lane, loops.meetsBlock(step.pc)))
        || warp.isAgent()
        || (warp.readsAlone & bit) != 0) {
      warp.readsAlone &= ~bit;
      return false;
    }
    Integer tries =
        counted.isEmpty()
            ? null
            : counted.computeIfPresent(new Poll(warp, step.pc), (poll, made) -> made + 1);
    if (tries != null && tries > MOST_COUNTED) {
      throw run.refuse(Attempt.Reason.ENDLESS, warp.at(lane, step.pc));
    } else if (tries != null) {
      return false;
    }
    warp.pcs[lane] = step.pc;
    warp.runnable &= ~bit;
    warp.parked |= bit;
    fresh.add(
        new Group(warp.block, loops.meetsBlock(step.pc) ? -1 : warp.firstThread / Warp.LANES));
    return true;
  }

  /** The same for a lane that would take a lock for its group. */
  boolean parksFor(LockTry taking, Warp warp, int lane) {
    boolean parks = (warp.readsAlone >>> lane & 1) == 0 && parks(warp, lane, taking.step());
    if (parks) {
      takings.put(warp.key + lane, taking);
    }
    return parks;
  }

  /** Returns once any lane can go on: the other groups might only fail until it has. */
  boolean decideFresh() {
    boolean any = false;
    while (!fresh.isEmpty() && !any) {
      Group group = fresh.iterator().next();
      fresh.remove(group);
      any = decide(group);
    }
    return any;
  }

  /** For when nothing else can run. A group that cannot meet even now is no wait of this kind. */
  boolean decideRest() {
    List<Group> left = List.copyOf(incomplete);
    left.forEach(fresh::add);
    if (decideFresh()) {
      return true;
    }
    left = List.copyOf(incomplete);
    incomplete.clear();
    left.forEach(group -> release(members(group)));
    return !left.isEmpty();
  }

  private boolean decide(Group group) {
    List<GroupTry.Member> members = members(group);
    incomplete.remove(group);
    if (members.stream().noneMatch(GroupTry.Member::polls)) {
      return false;
    }
    GroupTry.Member taker =
        members.stream().filter(member -> member.probe().taking != null).findFirst().orElse(null);
    if (taker != null) {
      return decideLock(group, members, taker);
    }
    GroupAnalysis analysis = new GroupAnalysis(run, by, members);
    GroupAnalysis.Verdict verdict = analysis.decide();
    switch (verdict) {
      case INCOMPLETE -> incomplete.add(group);
      case UNDECIDED -> release(members);
      case COUNTS -> {
        members.forEach(member -> counted.put(new Poll(member.warp(), member.pc()), 0));
        release(members);
      }
      case FAILS -> members.stream().filter(GroupTry.Member::polls).forEach(GroupWaits::await);
      case ENDS -> {
        for (int i = 0; i < members.size(); i++) {
          analysis.commit(i);
        }
        members.stream().filter(GroupTry.Member::polls).forEach(this::wake);
      }
    }
    return verdict != GroupAnalysis.Verdict.INCOMPLETE && verdict != GroupAnalysis.Verdict.FAILS;
  }

  private boolean decideLock(Group group, List<GroupTry.Member> members, GroupTry.Member taker) {
    LockTry taking = requireNonNull(taker.probe().taking);
    if (!taking.isCurrent()) {
      wake(taker);
      return true;
    }
    GroupAnalysis analysis = new GroupAnalysis(run, by, members);
    GroupAnalysis.Verdict verdict = analysis.decide();
    if (verdict == GroupAnalysis.Verdict.INCOMPLETE) {
      incomplete.add(group);
      return false;
    } else if (verdict == GroupAnalysis.Verdict.ENDS && analysis.onlyTryFor(taking)) {
      by.of(taker.warp(), 1 << taker.lane(), taker.pc());
      requireNonNull(run.open).locks.take(taking);
      wake(taker);
    } else {
      release(members);
    }
    return true;
  }

  private static void await(GroupTry.Member member) {
    member.warp().polling |= 1 << member.lane();
    member.probe().words.forEach(polled -> polled.word.await(member.warp(), member.lane()));
  }

  private void release(List<GroupTry.Member> members) {
    for (GroupTry.Member member : members) {
      if (member.polls()) {
        member.warp().readsAlone |= 1 << member.lane();
        wake(member);
      }
    }
  }

  private void wake(GroupTry.Member member) {
    takings.remove(member.warp().key + member.lane());
    member.warp().parked &= ~(1 << member.lane());
    member.warp().polling &= ~(1 << member.lane());
    run.wake(member.warp(), 1 << member.lane());
  }

  /** The lanes that are parked, and those that wait at a meeting. */
  private List<GroupTry.Member> members(Group group) {
    Map<Warp, int[]> meeting = new HashMap<>();
    for (BarrierPhase phase : group.block.barriers.values()) {
      for (Warp.Lanes lanes :
          phase.arrived == phase.waiters ? phase.waiting : List.<Warp.Lanes>of()) {
        meeting.computeIfAbsent(lanes.warp(), unused -> new int[2])[0] |= lanes.mask();
      }
    }
    for (Exchanges.Round round : group.block.exchanges.values()) {
      for (Warp.Lanes lanes : round.waiting) {
        meeting.computeIfAbsent(lanes.warp(), unused -> new int[2])[1] |= lanes.mask();
      }
    }
    List<GroupTry.Member> members = new ArrayList<>();
    for (Warp warp : group.block.warps) {
      int[] at = meeting.getOrDefault(warp, new int[2]);
      boolean belongs = group.warp < 0 || group.warp == warp.firstThread / Warp.LANES;
      for (int left = belongs ? warp.parked | at[0] | at[1] : 0; left != 0; left &= left - 1) {
        int lane = Integer.numberOfTrailingZeros(left);
        if (probes.size() == members.size()) {
          probes.add(new Probe(run));
        }
        Probe probe = probes.get(members.size());
        probe.aimAt(warp, lane);
        probe.taking = takings.isEmpty() ? null : takings.get(warp.key + lane);
        int pc = warp.pcs[lane] - (at[0] >>> lane & 1);
        if (run.open != null) {
          run.open.symbols.settle(warp, lane, pc);
        }
        members.add(new GroupTry.Member(warp, lane, probe, pc, (warp.parked >>> lane & 1) != 0));
      }
    }
    return members;
  }
}
