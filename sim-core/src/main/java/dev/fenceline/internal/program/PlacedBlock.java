package dev.fenceline.internal.program;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One block of a launch, and the numbers of its threads and their agents, which are in a row. */
final class PlacedBlock {
  final int launch;
  final int position;
  final int gpuId;

  /** The number of its first thread, and the first number past its last. */
  final int id;

  final int end;

  /** The ids of the blocks in its cluster, by rank. */
  final List<Integer> cluster;

  final int clusterId;

  /** How many numbers each thread takes, if all take as many; else 0. */
  private final int stride;

  /** Where each thread's numbers start, and where they all end; empty if there is a stride. */
  private final int[] starts;

  private final List<Launch.Block> blocks;

  /** The code that all its threads share, if they do. It is never released. */
  private final @Nullable Code shared;

  private Launch.@Nullable Block staged;

  /** What the threads of a block have in common. */
  record Shape(@Nullable Code shared, int threads, int stride, List<Integer> numbersEach) {
    long numbers() {
      return stride > 0
          ? (long) stride * threads
          : numbersEach.stream().mapToLong(Integer::longValue).sum();
    }
  }

  PlacedBlock(
      int launch,
      Launch declared,
      int position,
      Launch.Block staged,
      Shape shape,
      int id,
      List<Integer> cluster) {
    this.launch = launch;
    this.position = position;
    this.id = id;
    this.cluster = cluster;
    clusterId = cluster.get(0);
    gpuId = declared.host() ? -1 : declared.gpu();
    end = id + (int) shape.numbers();
    stride = shape.stride();
    starts = new int[stride > 0 ? 0 : shape.threads() + 1];
    for (int thread = 1; thread < starts.length; thread++) {
      starts[thread] = starts[thread - 1] + shape.numbersEach().get(thread - 1);
    }
    blocks = declared.blocks();
    shared = shape.shared();
    this.staged = shared == null ? staged : null;
  }

  /** The position in the block of the thread that has a number, or that forks the agent. */
  int threadOf(int number) {
    int offset = number - id;
    if (stride > 0) {
      return stride == 1 ? offset : offset / stride;
    }
    int found = Arrays.binarySearch(starts, offset);
    return found < 0 ? ~found - 1 : found;
  }

  /** The number of the thread at a position; one past the last gives {@link #end}. */
  int numberOf(int thread) {
    return id + (stride > 0 ? thread * stride : starts[thread]);
  }

  int threads() {
    return stride > 0 ? (end - id) / stride : starts.length - 1;
  }

  boolean sharesCode() {
    return shared != null;
  }

  Code code(int thread) {
    if (shared != null) {
      return shared;
    }
    Launch.Block known = staged;
    if (known == null) {
      known = blocks.get(position);
      staged = known;
    }
    return known.threads().get(thread);
  }

  /** Lets go of its threads' own code, which is staged again if needed, and returns that code. */
  List<Code> release() {
    Launch.Block known = staged;
    staged = null;
    return known == null ? List.of() : known.threads();
  }
}
