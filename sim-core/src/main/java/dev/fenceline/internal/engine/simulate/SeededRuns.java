package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** Plays seeds on several workers, and hands the runs over in the order of their seeds. */
final class SeededRuns implements AutoCloseable {
  private static final int AHEAD_PER_WORKER = 8;

  /** A run of more threads, or one staged block by block, is too large to be in memory twice. */
  private static final int MOST_THREADS_TWICE = 50_000;

  private final ExecutorService pool;
  private final BlockingQueue<Replayer> idle;
  private final Deque<CompletableFuture<RawRun>> started = new ArrayDeque<>();
  private final int ahead;
  private long seed;
  private long left;
  private volatile boolean closed;

  /** Plays {@code count} hunting schedules, from a seed up. */
  SeededRuns(LaunchIndexes layouts, Setup setup, long seed, long count, int workers) {
    this.seed = seed;
    left = count;
    Threads threads = layouts.withRoomFor(1).threads;
    boolean small = threads.keepsAllCode() && threads.count() <= MOST_THREADS_TWICE;
    int players = small ? (int) Math.max(1, Math.min(workers, count)) : 1;
    ahead = players == 1 ? 1 : AHEAD_PER_WORKER * players;
    pool = Executors.newFixedThreadPool(players);
    idle = new ArrayBlockingQueue<>(players);
    Setup stoppable = setup.with(setup.model(), () -> closed || setup.expired().getAsBoolean());
    Stream.generate(() -> Replayer.stoppingEarly(layouts, stoppable))
        .limit(players)
        .forEach(idle::add);
  }

  boolean hasNext() {
    return left > 0 || !started.isEmpty();
  }

  RawRun next() {
    for (; left > 0 && started.size() < ahead; left--) {
      Schedule schedule = Schedule.hunting(seed++);
      started.add(CompletableFuture.supplyAsync(() -> play(schedule), pool));
    }
    try {
      return started.remove().join();
    } catch (CompletionException failed) {
      if (failed.getCause() instanceof Error error) {
        throw error;
      }
      throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
    }
  }

  @Override
  public void close() {
    closed = true;
    pool.shutdownNow();
  }

  private RawRun play(Schedule schedule) {
    Replayer player = idle.remove();
    try {
      return player.play(schedule);
    } finally {
      idle.add(player);
    }
  }
}
