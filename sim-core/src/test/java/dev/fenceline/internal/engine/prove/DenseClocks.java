package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.prove.WarpScript.Access;
import dev.fenceline.internal.engine.prove.WarpScript.Relaunch;
import dev.fenceline.internal.engine.prove.WarpScript.Signal;
import dev.fenceline.internal.engine.prove.WarpScript.Statement;
import dev.fenceline.internal.engine.prove.WarpScript.Sync;
import dev.fenceline.internal.program.Mode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Runs a {@link WarpScript} a statement at a time, with a whole vector clock for each thread and
 * every access of each byte. It shares nothing with the prover.
 */
final class DenseClocks {
  static final int MOST_LAUNCHES = 3;

  /** A non-coherent load has its launch's key, which only the end of that launch advances. */
  private record Stamp(int key, int time, boolean writes, Stamp earlier) {}

  /** Whether there was a race, or a read of unwritten shared memory. */
  boolean faulty;

  final List<Long> sums = new ArrayList<>();

  private final WarpScript script;
  private final int grid;
  private final int[][] streamEnds;
  private final int[][] clocks;
  private final long[] sum;

  /** Global memory, and then each block's shared memory. */
  private final byte[] memory;

  private final Stamp[] history;
  private int launch;
  private int stream;
  private int time;

  DenseClocks(WarpScript script) {
    this.script = script;
    grid = script.blocks() * script.threads();
    streamEnds = new int[2][MOST_LAUNCHES * (grid + 1)];
    clocks = new int[grid][];
    sum = new long[grid];
    memory = new byte[(script.blocks() + 1) * script.bytes()];
    history = new Stamp[memory.length];
    begin(0);
    for (Statement statement : script.statements()) {
      time++;
      run(statement);
    }
    end();
  }

  private void run(Statement statement) {
    if (statement instanceof Access access) {
      for (int thread = 0; thread < grid; thread++) {
        access(access, thread);
      }
    } else if (statement instanceof Sync sync) {
      for (int first = 0; first < grid; first += sync.group()) {
        Arrays.fill(clocks, first, first + sync.group(), join(clocks[first], first, sync.group()));
      }
    } else if (statement instanceof Signal signal) {
      clocks[signal.to()] = join(clocks[signal.to()], signal.from(), 1);
    } else if (statement instanceof Relaunch relaunch) {
      end();
      launch++;
      begin(relaunch.stream());
    } else {
      long[] before = sum.clone();
      Arrays.setAll(sum, thread -> before[thread ^ 1]);
    }
  }

  private void access(Access access, int thread) {
    int block = thread / script.threads();
    int index = thread % script.threads();
    if ((access.mask() >>> index & 1) == 0 || (access.block() >= 0 && access.block() != block)) {
      return;
    }
    int start =
        (access.shared() ? (block + 1) * script.bytes() : 0)
            + access.slots().of(block, index) * access.size() % script.bytes();
    boolean coherent = access.mode().equals(Mode.WEAK);
    int key = keyOf(coherent ? thread : grid);
    int[] clock = coherent ? clocks[thread] : streamEnds[stream];
    for (int i = 0; i < access.size(); i++) {
      int at = start + i;
      faulty |= access.shared() && !access.writes() && history[at] == null;
      for (Stamp other = history[at]; other != null; other = other.earlier()) {
        faulty |=
            (access.writes() || other.writes())
                && other.key() != key
                && clock[other.key()] < other.time();
      }
      history[at] = new Stamp(key, time, access.writes(), history[at]);
      if (access.writes()) {
        memory[at] = (byte) (WarpScript.stored(time - 1, index) >>> (8 * (i % 8)));
      } else {
        long passes = access.loops() ? 1 + index % 2 : 1;
        sum[thread] += passes * (Byte.toUnsignedLong(memory[at]) << (8 * (i % 8)));
      }
    }
  }

  /** A clock once it follows all that some neighbouring threads have done. */
  private int[] join(int[] clock, int first, int count) {
    int[] joined = clock.clone();
    for (int thread = first; thread < first + count; thread++) {
      int[] other = clocks[thread];
      if (thread == first || other != clocks[thread - 1]) {
        Arrays.setAll(joined, key -> Math.max(joined[key], other[key]));
      }
      joined[keyOf(thread)] = time;
    }
    return joined;
  }

  private void begin(int inStream) {
    stream = inStream;
    Arrays.fill(clocks, streamEnds[stream]);
    Arrays.fill(sum, 0);
    Arrays.fill(history, script.bytes(), history.length, null);
  }

  private void end() {
    streamEnds[stream] = join(streamEnds[stream], 0, grid);
    streamEnds[stream][keyOf(grid)] = time;
    Arrays.stream(sum).forEach(sums::add);
  }

  private int keyOf(int thread) {
    return launch * (grid + 1) + thread;
  }
}
