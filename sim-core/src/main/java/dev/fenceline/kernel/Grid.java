package dev.fenceline.kernel;

/**
 * The options of a launch. Each method changes the launch and returns this. Not for implementing
 * outside Fenceline.
 */
public interface Grid {
  /** Sets the number of blocks on each GPU, in place of {@link Host#blocks}. */
  Grid blocks(int blocks);

  /** Sets the number of threads in a block, at most 1024, in place of {@link Host#threads}. */
  Grid threads(int threads);

  /** Groups neighbouring blocks into clusters of this size, which must divide their number. */
  Grid clusterSize(int blocks);

  /** Launches only on these GPUs. */
  Grid ranks(int... ranks);

  /**
   * Sets the stream, by default 0. Launches on different streams may run at the same time, or one
   * after the other.
   */
  Grid stream(int stream);

  /**
   * Makes this a step of the host, such as a memset: one CPU thread for each GPU, in that GPU's
   * stream. It takes no SM, and only system scope covers it.
   */
  Grid onHost();
}
