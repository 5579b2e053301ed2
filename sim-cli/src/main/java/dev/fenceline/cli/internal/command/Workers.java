package dev.fenceline.cli.internal.command;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;

/** Threads with deep stacks, which do not keep the process alive if their work never ends. */
final class Workers implements AutoCloseable {
  static final long STACK_BYTES = 256L << 20;

  private final ExecutorService pool;

  Workers(int count) {
    pool =
        Executors.newFixedThreadPool(
            count,
            work -> {
              Thread thread = new Thread(null, work, "fenceline-worker", STACK_BYTES);
              thread.setDaemon(true);
              return thread;
            });
  }

  <T> CompletableFuture<T> start(Supplier<T> work) {
    return CompletableFuture.supplyAsync(work, pool);
  }

  @Override
  public void close() {
    pool.shutdownNow();
  }
}
