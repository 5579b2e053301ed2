package dev.fenceline.cli.internal.command;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.concurrent.TimeUnit;

/**
 * Notices a heap that is nearly full and takes most of the time to collect. Java would go on like
 * that for minutes before it gave up.
 */
final class HeapWatch {
  private static final long WINDOW_MILLIS = 1000;
  private static final double FULL = 0.9;
  private static final double COLLECTING = 0.75;

  private boolean watching;
  private long since;
  private long collectedBefore;

  /** To be asked often; it judges the time since it last judged. */
  boolean isThrashing() {
    Runtime runtime = Runtime.getRuntime();
    // Most runs never come this far, and are spared the loading of the management classes.
    if (!watching && runtime.totalMemory() - runtime.freeMemory() < runtime.maxMemory() / 3) {
      return false;
    }
    long now = TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    if (watching && now - since < WINDOW_MILLIS) {
      return false;
    }
    long collected =
        ManagementFactory.getGarbageCollectorMXBeans().stream()
            .mapToLong(GarbageCollectorMXBean::getCollectionTime)
            .sum();
    boolean busy = watching && collected - collectedBefore > COLLECTING * (now - since);
    watching = true;
    since = now;
    collectedBefore = collected;
    return busy && ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(HeapWatch::isFull);
  }

  /** Only the pool of long-lived objects supports a usage threshold. */
  private static boolean isFull(MemoryPoolMXBean pool) {
    MemoryUsage live = pool.getCollectionUsage();
    return pool.getType() == MemoryType.HEAP
        && pool.isUsageThresholdSupported()
        && live != null
        && live.getMax() > 0
        && Math.min(live.getUsed(), pool.getUsage().getUsed()) > FULL * live.getMax();
  }
}
