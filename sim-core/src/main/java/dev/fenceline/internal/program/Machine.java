package dev.fenceline.internal.program;

/**
 * GPUs, numbered from 0 and spread evenly over nodes in that order.
 *
 * @param sms on each GPU, or 0 if every block fits
 * @param blocksPerSm how many blocks can be resident on one, or {@link #BY_OCCUPANCY}
 */
public record Machine(int nodes, int gpus, int sms, int blocksPerSm) {
  /** The lanes of a warp. */
  public static final int WARP = 32;

  /** Leaves it to each launch how many of its blocks an SM holds. */
  public static final int BY_OCCUPANCY = 0;

  /** A machine on which every block fits. */
  public Machine(int nodes, int gpus) {
    this(nodes, gpus, 0, 1);
  }

  public int gpusPerNode() {
    return gpus / nodes;
  }

  /** How many blocks of one GPU can be resident together, whatever their size. */
  public int slots() {
    return slots(Math.max(1, blocksPerSm));
  }

  /** How many blocks of a launch's GPU can be resident together while it runs. */
  public int slots(Launch launch) {
    return blocksPerSm == BY_OCCUPANCY ? slots(launch.occupancy()) : slots();
  }

  private int slots(int onEach) {
    return sms == 0 ? Integer.MAX_VALUE : (int) Math.min(Integer.MAX_VALUE, (long) sms * onEach);
  }
}
