package dev.fenceline.internal.interpreter;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.Iteration.Touch;
import dev.fenceline.internal.program.analysis.Loop;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Follows a thread round its loops, to block it when it spins and to flag it at the bound. */
final class LoopWatch {
  /** Where a loop that nothing contests is given up as endless. */
  static final int MOST_REPEATS = 1_000_000;

  private LoopWatch() {}

  /** Called when a thread is about to start a pass of a loop. */
  static void atStart(Interpreter interpreter, ThreadState state, Loop loop, int bound) {
    long[] carried = new long[loop.carried().length];
    Arrays.setAll(carried, i -> state.registers.get(loop.carried()[i]).bits());
    Iteration last = lastPass(state, loop);
    if (last == null) {
      Iteration rest = others(state.iterations, loop);
      state.touches = rest == null ? null : state.touches;
      state.iterations =
          new Iteration(
              loop,
              state.index,
              state.index,
              state.effects,
              carried,
              state.touches,
              Set.of(),
              0,
              Sources.NONE,
              rest);
      return;
    }
    boolean wasted = last.effects() == state.effects && Arrays.equals(last.carried(), carried);
    Set<List<Long>> unusual = wasted ? last.unusualAccesses(state.touches) : Set.of();
    boolean spins = wasted && last.kept().containsAll(unusual);
    BiConsumer<ThreadState, Boolean> decide =
        (decided, blocks) -> {
          if (blocks) {
            decided.spin(last, unusual.isEmpty() && loop.kind() == Loop.Kind.WAIT);
          } else {
            repeat(decided, last, carried, wasted, unusual, bound);
          }
        };
    if (interpreter.isLockstep() && state.exchangedAt >= last.firstEvent()) {
      SyncInstructions.rollCall(state, spins, decide);
    } else {
      decide.accept(state, spins);
    }
  }

  private static void repeat(
      ThreadState state,
      Iteration last,
      long[] carried,
      boolean wasted,
      Set<List<Long>> unusual,
      int bound) {
    Set<List<Long>> kept = Set.of();
    if (wasted) {
      kept = new HashSet<>(unusual);
      kept.addAll(last.kept());
    }
    int repeats = last.repeats() + (wasted ? 0 : 1);
    state.iterations =
        new Iteration(
            last.loop(),
            last.enteredAt(),
            state.index,
            state.effects,
            carried,
            state.touches,
            kept,
            repeats,
            last.exitReads(),
            others(state.iterations, last.loop()));
    if (repeats > MOST_REPEATS) {
      state.status = ThreadState.Status.RUNAWAY;
    } else if (repeats > bound && !wasted) {
      // A trip count that was fixed before the loop runs out by itself, if the loop counts at all.
      boolean counts = !Arrays.equals(last.carried(), carried);
      Sources reads = counts ? last.exitReads().from(last.enteredAt()) : last.exitReads();
      if (!reads.isEmpty()) {
        state.emit(new Action.PastBound(reads, last.enteredAt()), ThreadState.NOTHING);
      }
    }
  }

  /** Starts a new pass of the loop at whose head a thread was found to spin. */
  static void again(ThreadState state, Loop loop) {
    Iteration last = requireNonNull(lastPass(state, loop));
    Iteration rest = others(state.iterations, last.loop());
    state.touches = rest == null ? null : state.touches;
    state.iterations =
        new Iteration(
            last.loop(),
            last.enteredAt(),
            state.index,
            state.effects,
            last.carried(),
            state.touches,
            last.kept(),
            last.repeats(),
            last.exitReads(),
            rest);
  }

  private static @Nullable Iteration lastPass(ThreadState state, Loop loop) {
    Iteration last = state.iterations;
    while (last != null && !last.loop().isSameAs(loop)) {
      last = last.older();
    }
    return last;
  }

  /** Notes the reads behind a branch, for each loop whose trip count it has a say in. */
  static @Nullable Iteration afterBranch(@Nullable Iteration list, int pc, Sources reads) {
    if (list == null || reads.isEmpty()) {
      return list;
    }
    return list.with(
        list.loop().isExitTest(pc) ? list.exitReads().union(reads) : list.exitReads(),
        afterBranch(list.older(), pc, reads));
  }

  /**
   * Notes that the latest access, a cas, writes. The try that ends a wait may not, so this one is
   * kept, once.
   */
  static void touchAsWrite(ThreadState state) {
    Touch read = state.touches;
    if (state.iterations != null && read != null) {
      state.touches = new Touch(~read.pc(), read.address(), read.addressSettledAt(), read);
    }
  }

  static void touch(ThreadState state, Word address) {
    if (state.iterations != null) {
      state.touches = new Touch(state.pc, address.bits(), address.settledAt(), state.touches);
    }
  }

  /** The loops that the thread is still in at the head of {@code current}, but for that one. */
  private static @Nullable Iteration others(@Nullable Iteration list, Loop current) {
    if (list == null) {
      return null;
    }
    Iteration rest = others(list.older(), current);
    return list.loop().encloses(current) ? list.with(list.exitReads(), rest) : rest;
  }
}
