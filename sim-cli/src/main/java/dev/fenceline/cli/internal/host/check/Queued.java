package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Image;
import dev.fenceline.ptx.internal.module.SourceName;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A task, and its place in the order of all tasks. */
final class Queued {
  /** That of a free outside any stream, which no past holds. */
  static final int NO_CHAIN = -1;

  final Task task;

  /** That of its ticket. */
  final long number;

  /** A chain is some tasks of one GPU that end in turn. The first has the turn 1. */
  final int chain;

  final long turn;

  /** What ends before it starts. */
  final Past start;

  /** What is before whatever follows it. */
  final Past end;

  /** The GPUs whose memory a kernel may access. */
  final BitSet reaches;

  /** For a download that has run, its bytes. */
  @Nullable Image received;

  /** Whether it has been found to wait for work that was not queued yet. */
  boolean waited;

  /** Whether it stands for the host's accesses of some pages, which may have spared some bytes. */
  boolean approximate;

  Queued(Task task, long number, int chain, long turn, Past start, Past end, BitSet reaches) {
    this.task = task;
    this.number = number;
    this.chain = chain;
    this.turn = turn;
    this.start = start;
    this.end = end;
    this.reaches = reaches;
  }

  boolean follows(Queued other) {
    return start.holds(other);
  }

  /** Whether it follows another task, or was queued after that had freed its memory. */
  boolean comesAfter(Queued other) {
    return follows(other) || (other.chain == NO_CHAIN && other.number < number);
  }

  /** Whether another task is the kernel that it may overlap by dependent launch. */
  boolean overlapsPrimary(Queued other) {
    return task.dependsOn() != null && task.dependsOn().number() == other.number && !follows(other);
  }

  boolean isKernel() {
    return task.work() instanceof Work.Kernel;
  }

  /** Such as "`reduce`, launched at sum.cu:40". */
  String describe() {
    return (task.work() instanceof Work.Kernel launch
            ? "`" + SourceName.of(launch.kernel().name()).simple() + "`, launched at "
            : task.call() + " at ")
        + Words.line(task.site());
  }
}
