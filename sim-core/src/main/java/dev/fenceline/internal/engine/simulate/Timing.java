package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;

/** What accesses and fences cost, in picoseconds. It orders nothing: the clocks do that. */
@SuppressWarnings("EnumOrdinal") // Only in hashes and tables, which nothing outside a run reads.
final class Timing {
  static final long NS = 1000;

  /** A latency varies by up to this share of itself. */
  private static final int JITTER = 4;

  private enum Path {
    SHARED,
    MEMORY,
    PEER,
    NETWORK
  }

  private final Hardware hardware;
  private final Agenda agenda;
  private final long seed;
  private final long spread;
  private final int gpusPerNode;
  private final long[][] busyUntil;
  long messages;
  long bytes;

  Timing(Hardware hardware, LaunchIndex layout, Agenda agenda, long seed) {
    this.hardware = hardware;
    this.agenda = agenda;
    spread = NS * hardware.memory().latencyNs();
    this.seed = SeededHash.mix(seed, -2);
    gpusPerNode = Math.max(1, layout.program.machine().gpusPerNode());
    busyUntil = new long[Path.values().length][layout.gpus()];
  }

  long noise(int thread, long occasion) {
    return SeededHash.mix(seed, thread, occasion);
  }

  /** One way from a thread to the {@link Cell#home} of a cell. */
  long latency(SimulatedThread runner, int home) {
    Path path = path(runner, home);
    return NS * (path == Path.SHARED ? hardware.sharedNs() : link(path).latencyNs());
  }

  /** How long after its launch is ready a block starts. */
  long startOf(Block block) {
    return SeededHash.upTo(noise(block.id, -1), 2 * NS * hardware.memory().latencyNs());
  }

  /** Sends a load on its way, and notes when its value will have come. */
  void load(SimulatedThread runner, int home, Event first) {
    long latency = latency(runner, home);
    long sent = send(runner, home, home >= 0 ? home : runner.gpu(), first);
    long jitter = SeededHash.upTo(noise(runner.thread, runner.occasion(first)), latency / JITTER);
    runner.loadedAt = Math.max(runner.loadedAt, sent + 2 * latency + jitter);
  }

  /** When the link has taken a store. An atomic went with its load. */
  long store(SimulatedThread runner, int home, Event first) {
    return first.access().role() == Action.Role.PLAIN
        ? send(runner, home, runner.gpu(), first)
        : runner.time;
  }

  /** When a part of a store that left at some time reaches its memory. */
  long landing(SimulatedThread runner, int home, long sent, long noise) {
    long latency = latency(runner, home);
    return sent + latency + SeededHash.upTo(noise, latency / JITTER);
  }

  /** Notes a write that the block's later releases must wait for. */
  void awaitAcknowledgement(SimulatedThread runner, int home, long landsAt, long delay) {
    if (runner.isAgent) {
      runner.loadedAt = Math.max(runner.loadedAt, landsAt + latency(runner, home));
      return;
    }
    Block block = runner.block;
    long known = landsAt + latency(runner, home);
    block.drainedAll = Math.max(block.drainedAll, known);
    // The end of a launch is no fence, so a hunt lets a store outlive it.
    block.settledAt = Math.max(block.settledAt, known - delay);
    if (path(runner, home).compareTo(Path.MEMORY) <= 0) {
      block.drainedNear = Math.max(block.drainedNear, known);
    }
  }

  /** The earliest time at which a thread can issue a load that finds the write. */
  long visibleFrom(Write write, SimulatedThread runner, Cell cell) {
    if (write.thread == runner.thread) {
      return write.sentAt;
    }

    return write.landsAt
        + SeededHash.upTo(
            SeededHash.mix(write.noise, runner.block.id), cell.home == Cell.SHARED ? 0 : spread)
        - latency(runner, cell.home);
  }

  /** Whether a load that a thread issues now would find the write. */
  private boolean isVisible(Write write, SimulatedThread runner, Cell cell) {
    return write.landsAt + spread <= runner.time || visibleFrom(write, runner, cell) <= runner.time;
  }

  /** The position of the last write that a thread's load would find now. */
  int visible(SimulatedThread runner, Cell cell) {
    int position = cell.last();
    while (position > cell.oldest && !isVisible(cell.get(position), runner, cell)) {
      position--;
    }
    return position;
  }

  /** The most by which a block sees a write later than it landed. */
  long spread() {
    return spread;
  }

  /** When a fence, or the one in a release, that starts now will be complete. */
  long fence(SimulatedThread runner, Order order, Scope scope) {
    long ready = Math.max(runner.time, runner.loadedAt);
    if (order.releases() && scope != Scope.CTA && !runner.isAgent) {
      ready =
          Math.max(ready, scope == Scope.SYS ? runner.block.drainedAll : runner.block.drainedNear);
    }
    return ready
        + NS
            * switch (scope) {
              case CTA -> hardware.fenceCtaNs();
              case CLUSTER, GPU -> hardware.fenceGpuNs();
              case SYS -> hardware.fenceSysNs();
            };
  }

  private long send(SimulatedThread runner, int home, int sender, Event first) {
    Path path = path(runner, home);
    if (path == Path.SHARED) {
      return runner.time;
    }
    Event[] step = runner.state.step();
    Action.Access last = step[step.length - 1].access();
    long size = last.offset() + last.bytes() - first.access().offset();
    if (path != Path.MEMORY) {
      messages++;
      bytes += size;
    }
    long[] busy = busyUntil[path.ordinal()];
    // The backlog is counted from the agenda's time, as a thread's own may be ahead of the others'.
    busy[sender] =
        Math.max(busy[sender], agenda.now()) + size * NS / link(path).gigabytesPerSecond();
    return runner.time + busy[sender] - agenda.now();
  }

  private Path path(SimulatedThread runner, int home) {
    if (home == Cell.SHARED) {
      return Path.SHARED;
    }
    if (home < 0 || home == runner.gpu()) {
      return Path.MEMORY;
    }
    return home / gpusPerNode == runner.gpu() / gpusPerNode ? Path.PEER : Path.NETWORK;
  }

  private Hardware.Link link(Path path) {
    return switch (path) {
      case SHARED, MEMORY -> hardware.memory();
      case PEER -> hardware.peer();
      case NETWORK -> hardware.network();
    };
  }
}
