package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The delays of a schedule that hunts bugs. Each seed has its own rate for each kind, from none to
 * every second chance, so that some runs have one long delay and others many.
 */
@SuppressWarnings("EnumOrdinal") // Only in hashes and tables, which nothing outside a run reads.
final class Delays {
  /** With more than this many, a run is not reduced. */
  private static final int MOST_LISTED = 20_000;

  private static final int ID_BITS = 25;
  private static final long SHORTEST = 500 * Timing.NS;
  private static final int DOUBLINGS = 9;

  /** How many chances of each kind a thread's code is taken to give. */
  private static final int CHANCES_A_THREAD = 8;

  /** Longer than any launch that can be simulated takes. */
  private static final long HEAD_START = 1_000_000_000 * Timing.NS;

  private final long seed;
  private final Threads threads;
  private final Schedule.@Nullable Block overtaken;
  private final @Nullable IntOpenHashSet only;

  /** A delay happens where its noise has none of these bits; 0 turns the kind off. */
  private final long[] masks = new long[Delay.Kind.values().length];

  private final Map<Integer, Delay> taken = new LinkedHashMap<>();

  Delays(Schedule schedule, LaunchIndex layout) {
    seed = SeededHash.mix(schedule.seed(), -1);
    threads = layout.threads;
    overtaken = schedule.overtaken();
    only = schedule.only() == null ? null : new IntOpenHashSet(schedule.only());
    for (Delay.Kind kind : Delay.Kind.values()) {
      long chances =
          switch (kind) {
            case LATE_LAUNCH, HELD_LAUNCH -> layout.launches();
            case LATE_BLOCK, LATE_WAIT -> layout.blocks();
            case LATE_AGENT, STRAGGLER -> layout.threads.count();
            default -> (long) CHANCES_A_THREAD * layout.threads.count();
          };
      long noise = SeededHash.mix(seed, -1 - kind.ordinal());
      int most = Math.max(1, 63 - Long.numberOfLeadingZeros(chances));
      // The smaller of two draws favours the higher rates.
      long rarity =
          1
              + Math.min(
                  SeededHash.upTo(noise >>> 8, most - 1), SeededHash.upTo(noise >>> 32, most - 1));
      masks[kind.ordinal()] = schedule.hunts() && (noise & 3) != 0 ? (1L << rarity) - 1 : 0;
    }
  }

  /** A delay of a whole thread, or of the block or launch that it is the first of; often 0. */
  long of(Delay.Kind kind, int thread) {
    if (overtaken != null && kind == Delay.Kind.LATE_BLOCK) {
      Threads.Place place = threads.place(thread);
      return place.launch() == overtaken.launch() && !isOvertaken(thread) ? HEAD_START : 0;
    }
    return draw(kind, thread, 0, 0);
  }

  /** A delay of an instruction of a thread, whenever it runs; often 0. */
  long of(Delay.Kind kind, int thread, int pc) {
    return draw(kind, thread, pc, pc);
  }

  /** A delay of one event; often 0. */
  long of(Delay.Kind kind, SimulatedThread runner, Event event) {
    if (overtaken != null
        && kind == Delay.Kind.PAUSE
        && isStrongOnGlobal(event)
        && isOvertaken(runner.thread)) {
      return runner.time < 2 * HEAD_START ? 2 * HEAD_START : 0;
    }
    return masks[kind.ordinal()] == 0
        ? 0
        : draw(kind, runner.thread, event.pc(), occasion(runner, event));
  }

  /** Whether an event would be delayed if that were asked for. */
  boolean has(Delay.Kind kind, SimulatedThread runner, Event event) {
    return masks[kind.ordinal()] != 0
        && happens(
            kind, SeededHash.mix(seed + kind.ordinal(), runner.thread, occasion(runner, event)));
  }

  private boolean isOvertaken(int thread) {
    Threads.Place place = threads.place(thread);
    return new Schedule.Block(place.launch(), place.block()).equals(overtaken);
  }

  private boolean isStrongOnGlobal(Event event) {
    return event.isAccess()
        && event.access().mode().order().isStrong()
        && threads.program().regions().get(event.access().region()).space() == Region.Space.GLOBAL;
  }

  private static long occasion(SimulatedThread runner, Event event) {
    // The parts of a vector are delayed apart, unless they must not tear.
    long part = event.isAccess() ? event.access().offset() / event.access().unit() : 0;
    return SeededHash.mix(runner.occasion(event), part);
  }

  private boolean happens(Delay.Kind kind, long noise) {
    long mask = masks[kind.ordinal()];
    return mask != 0 && (noise & mask) == 0 && (only == null || only.contains(idOf(noise)));
  }

  private static int idOf(long noise) {
    return (int) (noise >>> (Long.SIZE - ID_BITS));
  }

  /** The delays that happened, or null if there were too many to list. */
  @Nullable List<Delay> taken() {
    return taken.size() > MOST_LISTED ? null : List.copyOf(taken.values());
  }

  private long draw(Delay.Kind kind, int thread, int pc, long occasion) {
    long noise = SeededHash.mix(seed + kind.ordinal(), thread, occasion);
    if (!happens(kind, noise)) {
      return 0;
    }
    long least = SHORTEST << SeededHash.upTo(SeededHash.mix(noise, 1), DOUBLINGS);
    long length = least + SeededHash.upTo(SeededHash.mix(noise, 2), least);
    if (taken.size() <= MOST_LISTED) {
      taken.putIfAbsent(idOf(noise), new Delay(idOf(noise), kind, thread, pc, length / Timing.NS));
    }
    return length;
  }
}
