package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The cells for which one reduction has been given up. */
final class Fallback {
  /** After so many cells a buffer is given up whole, since each costs a restart. */
  private static final int PATIENCE = 8;

  private final boolean enabled;
  private final LongSet cells = new LongOpenHashSet();
  private final Set<String> buffers = new HashSet<>();

  Fallback(boolean enabled) {
    this.enabled = enabled;
  }

  Fallback copy() {
    Fallback copy = new Fallback(enabled);
    copy.cells.addAll(cells);
    copy.buffers.addAll(buffers);
    return copy;
  }

  boolean allow(Threads threads, Action.Access access) {
    return enabled
        && !cells.contains(access.cell())
        && (buffers.isEmpty() || !buffers.contains(bufferOf(threads, access)));
  }

  /** Stops reducing the cells of some accesses. The caller throws the result. */
  Restart giveUp(Threads threads, List<Event> accesses) {
    boolean wholeBuffers = cells.size() >= PATIENCE;
    for (Event access : accesses) {
      cells.add(access.access().cell());
      if (wholeBuffers) {
        buffers.add(bufferOf(threads, access.access()));
      }
    }
    return new Restart(Restart.Reason.FEWER_REDUCTIONS);
  }

  private static String bufferOf(Threads threads, Action.Access access) {
    return threads.program().regions().get(access.region()).name();
  }
}
