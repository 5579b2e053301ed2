package dev.fenceline.internal.program;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One grid on one GPU.
 *
 * @param round which repeat of the launches this belongs to, from 1
 * @param host whether the threads run on the CPU, in this GPU's stream; only system scope covers
 *     them
 * @param blocks not copied, so that a front end can stage each block when it is asked for
 * @param occupancy how many of its blocks an SM holds, where the machine leaves that open; equal
 *     for launches that compete for SMs
 * @param after the positions of earlier launches, of any GPU or stream, that end before it starts,
 *     besides the one before it in its stream
 * @param dependent whether it is a programmatic dependent launch of the kernel before it in its
 *     stream, which it may then overlap
 * @param call the line at which a whole program's host queued it
 */
public record Launch(
    String name,
    int gpu,
    int stream,
    int round,
    boolean host,
    List<Block> blocks,
    int occupancy,
    List<Integer> after,
    boolean dependent,
    @Nullable Site call) {
  /** The name of the host launch that compares buffers with a scenario's {@code final}. */
  public static final String FINAL_CHECK = "final check";

  /** The name of the host launch that waits for a scenario's {@code setup}. */
  public static final String SETUP_END = "end of setup";

  public Launch {
    after = List.copyOf(after);
  }

  public Launch(String name, int gpu, int stream, int round, boolean host, List<Block> blocks) {
    this(name, gpu, stream, round, host, blocks, 1, List.of(), false, null);
  }

  public Launch withOccupancy(int other) {
    return new Launch(name, gpu, stream, round, host, blocks, other, after, dependent, call);
  }

  public Launch withBlocks(List<Block> other) {
    return new Launch(name, gpu, stream, round, host, other, occupancy, after, dependent, call);
  }

  public Launch withOrder(List<Integer> predecessors, boolean overlaps) {
    return new Launch(
        name, gpu, stream, round, host, blocks, occupancy, predecessors, overlaps, call);
  }

  public Launch withCall(@Nullable Site line) {
    return new Launch(name, gpu, stream, round, host, blocks, occupancy, after, dependent, line);
  }

  /**
   * Whether it is a whole program's copy, memset, free or host access, and goes by its name alone.
   */
  public boolean isHostCall() {
    return host && call != null;
  }

  /** Whether it only waits or watches, and is none of the user's code. */
  public boolean isHarness() {
    return host && (name.equals(FINAL_CHECK) || name.equals(SETUP_END));
  }

  /**
   * One block. Threads may share a {@link Code}.
   *
   * @param cluster equal for the blocks of this launch that form a cluster
   */
  public record Block(int cluster, List<Code> threads) {
    public Block {
      threads = List.copyOf(threads);
    }
  }
}
