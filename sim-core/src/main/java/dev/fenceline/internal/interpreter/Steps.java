package dev.fenceline.internal.interpreter;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Loops for instructions that take many steps, each of which waits for the engine. */
public final class Steps {
  /** One round. It emits at least one event, and calls {@code next} when its events are done. */
  @FunctionalInterface
  public interface Round {
    void run(ThreadState state, int index, Consumer<ThreadState> next);
  }

  /** One round that gives a result. */
  @FunctionalInterface
  public interface Gather<T> {
    void run(ThreadState state, int index, BiConsumer<ThreadState, T> next);
  }

  /** Results so far, newest first; branches of a search share them. */
  private record Trail<T>(T result, @Nullable Trail<T> older) {}

  private Steps() {}

  public static void forEach(
      ThreadState state, int count, Round round, Consumer<ThreadState> then) {
    Steps.<Boolean>gather(
        state,
        count,
        (at, index, next) -> round.run(at, index, after -> next.accept(after, true)),
        (after, results) -> then.accept(after));
  }

  public static <T> void gather(
      ThreadState state, int count, Gather<T> round, BiConsumer<ThreadState, List<T>> then) {
    gather(state, 0, count, null, round, then);
  }

  private static <T> void gather(
      ThreadState state,
      int index,
      int count,
      @Nullable Trail<T> trail,
      Gather<T> round,
      BiConsumer<ThreadState, List<T>> then) {
    if (index < count) {
      round.run(
          state,
          index,
          (after, result) ->
              gather(after, index + 1, count, new Trail<>(result, trail), round, then));
      return;
    }
    List<T> results = new ArrayList<>(count);
    for (Trail<T> link = trail; link != null; link = link.older()) {
      results.add(link.result());
    }
    Collections.reverse(results);
    then.accept(state, results);
  }
}
