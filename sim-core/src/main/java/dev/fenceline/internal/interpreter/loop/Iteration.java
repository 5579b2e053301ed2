package dev.fenceline.internal.interpreter.loop;

import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.analysis.Loop;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A thread's latest pass through the head of a loop, in a list that has one for each loop it is in.
 *
 * <p>A thread that comes back to a head with no effect in between and equal live registers has only
 * wasted time, so it blocks: the executions in which it goes on are those in which the pass was
 * never made. Yet the wasted pass can race. What every pass accesses, the last one accesses too; a
 * pass that accessed something else is kept, once.
 *
 * @param enteredAt the index of the first event of the loop's first pass
 * @param firstEvent the index of the pass's first event
 * @param effects how many effects the thread had had
 * @param soft those of them that a wait may have, and {@code stored} the stores of the pass before
 * @param carried the values of the loop's live registers
 * @param address what the pass polls first, or 0
 * @param startsPassed see {@link ThreadState#startsPassed}
 * @param touches what the thread had accessed, as a mark in its list
 * @param kept what the wasted passes kept so far have accessed
 * @param repeats how often the loop has gone round
 * @param exitReads the reads that have fed its exit tests
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and on a hot path.
public record Iteration(
    Loop loop,
    int enteredAt,
    int firstEvent,
    int effects,
    SoftEffects soft,
    @Nullable List<LongList> stored,
    long[] carried,
    long address,
    int startsPassed,
    @Nullable Touch touches,
    Set<List<Long>> kept,
    int repeats,
    Sources exitReads,
    Retries retries,
    @Nullable Iteration older) {

  /**
   * An access made inside a loop, in a list that starts with the newest. The write of a cas has the
   * complement of its pc.
   */
  public record Touch(int pc, long address, int addressSettledAt, @Nullable Touch older) {}

  static Iteration first(
      Loop loop, ThreadState state, long[] carried, long address, @Nullable Iteration older) {
    return new Iteration(
        loop,
        state.index,
        state.index,
        state.effects,
        state.soft,
        List.of(),
        carried,
        address,
        state.startsPassed,
        state.touches,
        Set.of(),
        0,
        Sources.NONE,
        Retries.after(WaitTime.before(state, address)),
        older);
  }

  /** The pass that a thread begins after this one. */
  Iteration next(
      ThreadState state,
      long[] now,
      long polled,
      Set<List<Long>> nowKept,
      int count,
      Retries quiet) {
    return new Iteration(
        loop,
        enteredAt,
        state.index,
        state.effects,
        state.soft,
        state.soft.storesSince(soft),
        now,
        polled,
        startsPassed,
        state.touches,
        nowKept,
        count,
        exitReads,
        quiet,
        outside(state.iterations, loop));
  }

  /**
   * Whether a thread has had no effect since this pass began but those that a wide wait may have.
   */
  boolean hasOnlySoftEffects(ThreadState state) {
    return loop.endsByPolling() && state.lastingEffects() == effects - soft.count();
  }

  /** Whether it has also left memory as the pass before did. */
  boolean isIdle(ThreadState state, boolean meets) {
    List<LongList> stores = hasOnlySoftEffects(state) ? state.soft.storesSince(soft) : null;
    // Among threads that take turns at a word, a store that is no longer made is a change too.
    return stores != null && (stores.equals(stored) || (stores.isEmpty() && !meets));
  }

  /** This pass with no link to others, which keeps a list of passes small. */
  Iteration alone() {
    return with(Set.of(), exitReads, Retries.NONE, null);
  }

  /** The loops that a thread is still in at the head of {@code current}, but for that one. */
  static @Nullable Iteration outside(@Nullable Iteration list, Loop current) {
    if (list == null) {
      return null;
    }
    Iteration rest = outside(list.older(), current);
    return list.loop().encloses(current) ? list.with(list.exitReads(), rest) : rest;
  }

  /** The accesses since this pass began that another pass might not make. */
  Set<List<Long>> unusualAccesses(@Nullable Touch newest, boolean anyMayDiffer) {
    Set<List<Long>> unusual = Set.of();
    for (Touch touch = newest; touch != null && !isSame(touch, touches); touch = touch.older()) {
      if (anyMayDiffer
          || touch.pc() < loop.head()
          || touch.pc() >= loop.firstFork()
          || touch.addressSettledAt() >= firstEvent) {
        unusual = unusual.isEmpty() ? new HashSet<>() : unusual;
        unusual.add(List.of((long) touch.pc(), touch.address()));
      }
    }
    return unusual;
  }

  Iteration with(Sources reads, @Nullable Iteration rest) {
    return with(kept, reads, retries, rest);
  }

  private Iteration with(
      Set<List<Long>> nowKept, Sources reads, Retries quiet, @Nullable Iteration rest) {
    return new Iteration(
        loop,
        enteredAt,
        firstEvent,
        effects,
        soft,
        stored,
        carried,
        address,
        startsPassed,
        touches,
        nowKept,
        repeats,
        reads,
        quiet,
        rest);
  }

  @SuppressWarnings("ReferenceEquality") // A mark in the list, not a value.
  private static boolean isSame(Touch touch, @Nullable Touch mark) {
    return touch == mark;
  }
}
