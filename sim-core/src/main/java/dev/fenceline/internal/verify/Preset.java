package dev.fenceline.internal.verify;

import dev.fenceline.internal.Words;

/** Machines that a scenario can name. The manual gives the source of each figure. */
public enum Preset {
  H100_NODE(1, 8, 132, 3350, 450),
  /** The rack is one NVLink domain, and so one node to a kernel. */
  NVL72(1, 72, 148, 8000, 900),
  H100_RAILS(4, 8, 132, 3350, 450);

  private static final long NETWORK_GIGABYTES = 50;

  private final int nodes;
  private final int gpusPerNode;
  private final int sms;
  private final long memoryGigabytes;
  private final long peerGigabytes;

  Preset(int nodes, int gpusPerNode, int sms, long memoryGigabytes, long peerGigabytes) {
    this.nodes = nodes;
    this.gpusPerNode = gpusPerNode;
    this.sms = sms;
    this.memoryGigabytes = memoryGigabytes;
    this.peerGigabytes = peerGigabytes;
  }

  public int nodes() {
    return nodes;
  }

  public int gpusPerNode() {
    return gpusPerNode;
  }

  public int sms() {
    return sms;
  }

  long valueOf(Figure figure) {
    return switch (figure) {
      case MEMORY_GBPS -> memoryGigabytes;
      case PEER_GBPS -> peerGigabytes;
      case NETWORK_GBPS -> NETWORK_GIGABYTES;
      case MEMORY_LATENCY_NS -> 150;
      case PEER_LATENCY_NS -> 700;
      case NETWORK_LATENCY_NS -> 2500;
      case SHARED_LATENCY_NS -> 15;
      case ISSUE_NS -> 2;
      case BARRIER_NS, FENCE_CTA_NS -> 20;
      case FENCE_GPU_NS -> 200;
      case FENCE_SYS_NS, ASYNC_START_NS -> 500;
      case LAUNCH_NS -> 2000;
    };
  }

  @Override
  public String toString() {
    return Words.of(this).replace('_', '-');
  }
}
