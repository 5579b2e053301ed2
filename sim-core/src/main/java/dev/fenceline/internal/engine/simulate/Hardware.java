package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;

/**
 * What limits a machine and what things cost on it. Times are in nanoseconds. The numbers of nodes
 * and GPUs are the program's.
 *
 * @param sms on each GPU, or 0 if every block fits
 * @param blocksPerSm how many blocks can be resident on one, or {@link Machine#BY_OCCUPANCY}
 * @param memory from an SM to its own GPU's memory
 * @param peer to another GPU of the node
 * @param network to a GPU of another node
 * @param issueNs from one instruction of a thread to the next
 * @param sharedNs one way to shared memory
 * @param fenceCtaNs a fence, once earlier accesses are complete; a cluster's costs as a GPU's does
 * @param launchNs from the end of a launch to the start of the next in its stream
 * @param agentNs from the issue of asynchronous work to its start
 */
public record Hardware(
    int sms,
    int blocksPerSm,
    Link memory,
    Link peer,
    Link network,
    long issueNs,
    long sharedNs,
    long barrierNs,
    long fenceCtaNs,
    long fenceGpuNs,
    long fenceSysNs,
    long launchNs,
    long agentNs) {
  /** Round figures of no real machine, on which every block fits. */
  public static final Hardware GENERIC =
      new Hardware(
          0,
          1,
          new Link(150, 3000),
          new Link(700, 400),
          new Link(2500, 50),
          2,
          15,
          20,
          20,
          200,
          500,
          2000,
          500);

  /**
   * A path to memory.
   *
   * @param latencyNs one way
   * @param gigabytesPerSecond what one GPU can send along such paths in all
   */
  public record Link(long latencyNs, long gigabytesPerSecond) {}

  public Hardware withResidency(int smCount, int blocksEach) {
    return new Hardware(
        smCount,
        blocksEach,
        memory,
        peer,
        network,
        issueNs,
        sharedNs,
        barrierNs,
        fenceCtaNs,
        fenceGpuNs,
        fenceSysNs,
        launchNs,
        agentNs);
  }

  /** How many blocks of a launch's GPU can be resident together while it runs. */
  public int slots(Launch launch) {
    return new Machine(1, 1, sms, blocksPerSm).slots(launch);
  }
}
