package dev.fenceline.internal.engine.simulate;

import static dev.fenceline.internal.program.Machine.WARP;
import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Instruction;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Threads that spin. One whose pass failed sleeps until a write that could change the pass has
 * reached it, so a wait costs the same however long it lasts.
 */
final class Waits {
  /** A read in a loop; its source is null too if that was not looked up. */
  record Poll(Event read, @Nullable Write source) {}

  /** A sleeper's interest in a cell, which lapses when it wakes. */
  record Watch(SimulatedThread runner, Wait owner, int sleep, long value) {
    boolean hasLapsed() {
      return owner.sleeps != sleep;
    }
  }

  /** A wait that reached its limit. */
  record Expired(int thread, int pc, long time, String report) {}

  /** One thread's stay in one loop. */
  static final class Wait {
    final int head;
    final long since;

    /** Odd while the thread sleeps. */
    int sleeps;

    boolean votes;
    boolean seesAll;
    int lastChanceAt = -1;
    @Nullable Expired limit;

    Wait(int head, long since) {
      this.head = head;
      this.since = since;
    }
  }

  /** Limits are cut to about seven weeks, so that times do not overflow. */
  private static final long LONGEST = Long.MAX_VALUE / 2;

  private final World world;
  private final Set<SimulatedThread> sleepers = new LinkedHashSet<>();
  private final Map<List<Object>, Expired> expired = new LinkedHashMap<>();
  private int lastChances = -1;

  Waits(World world) {
    this.world = world;
  }

  static boolean hasFailed(SimulatedThread runner) {
    return runner.wait != null && runner.wait.sleeps > 0;
  }

  /** Whether a thread is making the last try before a hang is declared. */
  static boolean mustSeeAll(SimulatedThread runner) {
    return runner.wait != null && runner.wait.seesAll;
  }

  /** The earliest expiry of each instruction. */
  List<Expired> expired() {
    return expired.values().stream().sorted(Comparator.comparingLong(Expired::time)).toList();
  }

  /** Notes a read that a thread has not moved past yet. */
  void read(SimulatedThread runner, Event read, @Nullable Write source) {
    int since = runner.state.passSince();
    if (since < 0) {
      return;
    }
    if (!runner.polls.isEmpty() && runner.polls.get(0).read().index() < since) {
      runner.polls.removeIf(poll -> poll.read().index() < since);
    }
    runner.polls = runner.polls.isEmpty() ? new ArrayList<>(2) : runner.polls;
    runner.polls.add(new Poll(read, source));
    if (runner.wait == null && runner.state.waitingSince() >= 0) {
      runner.wait = new Wait(runner.state.loopHead(), runner.time);
    }
  }

  /** Ends a thread's wait if it has left the loop. {@code pass} is where its last pass began. */
  void moved(SimulatedThread runner, int pass) {
    Wait wait = runner.wait;
    if (wait != null && runner.state.loopHead() != wait.head) {
      long end = Math.max(runner.time, runner.loadedAt);
      close(runner, wait, end);
      for (Poll poll : runner.polls) {
        if (poll.source() != null && poll.read().index() >= pass) {
          world.tracer.arrow(poll.source(), runner, end);
        }
      }
      runner.wait = null;
    }
    if (!runner.polls.isEmpty() && runner.state.passSince() < 0) {
      runner.polls = List.of();
    }
  }

  void sleep(SimulatedThread runner) {
    Wait wait = runner.wait != null ? runner.wait : new Wait(runner.state.pc(), runner.time);
    runner.wait = wait;
    runner.time = Math.max(runner.time, runner.loadedAt);
    if (wait.sleeps++ == 0) {
      wait.limit = limit(runner, wait);
    }
    wait.seesAll = false;
    wait.votes = runner.votedAt >= runner.state.waitingSince();
    sleepers.add(runner);
    for (Poll poll : runner.polls) {
      if (poll.read().index() >= runner.state.waitingSince()) {
        watch(new Watch(runner, wait, wait.sleeps, poll.read().value()), poll);
      }
    }
    if (wait.votes && BarrierPhases.isAwaitedAtVote(runner)) {
      world.agenda.book(runner, runner.time);
    }
  }

  /** Starts the next pass of a thread whose turn has come, if it was asleep. */
  void wake(SimulatedThread runner) {
    Wait wait = runner.wait;
    if (wait != null && wait.sleeps % 2 == 1) {
      wait.sleeps++;
      sleepers.remove(runner);
      int failed = runner.state.waitingSince();
      if (!runner.polls.isEmpty()) {
        runner.polls.removeIf(poll -> poll.read().index() >= failed);
      }
      runner.state = world.interpreter.retry(runner.state);
      int pass = runner.state.isRunning() ? runner.state.next().index() : failed;
      wait.lastChanceAt = wait.seesAll ? pass : -1;
    }
  }

  void written(Cell cell, Write write) {
    if (cell.watches != null) {
      cell.watches.removeIf(Watch::hasLapsed);
      cell.watches.forEach(watch -> alert(watch, cell, write));
      cell.watches = cell.watches.isEmpty() ? null : cell.watches;
    }
  }

  /** Lanes that spin on a vote spin together. */
  void voteOpened(SimulatedThread voter) {
    List<SimulatedThread> lanes = voter.block.lanes;
    int first = voter.warp * WARP;
    for (SimulatedThread lane :
        lanes.subList(Math.min(first, lanes.size()), Math.min(lanes.size(), first + WARP))) {
      if (lane.wait != null
          && lane.wait.votes
          && lane.wait.sleeps % 2 == 1
          && BarrierPhases.isAwaitedAtVote(lane)) {
        world.agenda.book(lane, voter.time);
      }
    }
  }

  /**
   * Called when nothing else can happen. Has every sleeper try again on the last writes, unless
   * they all just did so in vain.
   */
  boolean giveLastChance() {
    if (sleepers.isEmpty()
        || (sleepers.size() == lastChances
            && sleepers.stream()
                .allMatch(
                    runner ->
                        requireNonNull(runner.wait).lastChanceAt == runner.state.waitingSince()))) {
      return false;
    }
    lastChances = sleepers.size();
    for (SimulatedThread runner : sleepers) {
      requireNonNull(runner.wait).seesAll = true;
      world.agenda.book(runner, runner.time);
    }
    return true;
  }

  /** Ends the waits of a run that is over. If it hangs, time goes on until the first limit. */
  long finish(long now, boolean hangs) {
    List<Expired> limits =
        sleepers.stream()
            .map(runner -> requireNonNull(runner.wait).limit)
            .filter(Objects::nonNull)
            .toList();
    long end =
        hangs ? Math.max(now, limits.stream().mapToLong(Expired::time).min().orElse(now)) : now;
    sleepers.forEach(runner -> close(runner, requireNonNull(runner.wait), end));
    if (hangs) {
      limits.forEach(this::expire);
    }
    return end;
  }

  private void close(SimulatedThread runner, Wait wait, long end) {
    if (wait.sleeps > 0) {
      runner.waited += end - wait.since;
      runner.block.grid.waited = Math.max(runner.block.grid.waited, runner.waited);
      world.tracer.during(runner.block.waits, wait.since, end);
    }
    if (wait.limit != null && wait.limit.time() <= end) {
      expire(wait.limit);
    }
  }

  private void expire(Expired limit) {
    expired.merge(
        List.of(limit.pc(), limit.report()), limit, (a, b) -> a.time() <= b.time() ? a : b);
  }

  /** When a wait will reach its limit, if each pass takes as long as the first did. */
  private @Nullable Expired limit(SimulatedThread runner, Wait wait) {
    List<Instruction> code = world.layout.threads.place(runner.thread).code().instructions();
    if (wait.head == 0 || !(code.get(wait.head - 1) instanceof Instruction.Limit limit)) {
      return null;
    }
    double length =
        limit.polls() > 0
            ? (double) limit.polls() * Math.max(Timing.NS, runner.time - wait.since)
            : (limit.time().toSeconds() * 1e9 + limit.time().toNanosPart()) * Timing.NS;
    return new Expired(
        runner.thread, wait.head, wait.since + Math.min(LONGEST, (long) length), limit.report());
  }

  private void watch(Watch watch, Poll poll) {
    Cell cell = world.cells.inFull(watch.runner(), poll.read().access());
    if (cell.watches == null) {
      cell.watches = new ArrayList<>(1);
    } else if (Integer.bitCount(cell.watches.size()) == 1) {
      cell.watches.removeIf(Watch::hasLapsed);
    }
    cell.watches.add(watch);
    for (int later = cell.positionOf(poll.source()) + 1; later <= cell.last(); later++) {
      alert(watch, cell, cell.get(later));
    }
  }

  private void alert(Watch watch, Cell cell, Write write) {
    if (write.event.value() != watch.value()) {
      world.agenda.book(watch.runner(), world.timing.visibleFrom(write, watch.runner(), cell));
    }
  }
}
