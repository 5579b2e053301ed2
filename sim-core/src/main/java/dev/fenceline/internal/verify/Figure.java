package dev.fenceline.internal.verify;

/** A cost that a scenario can adjust. Scenarios rely on the keys. */
public enum Figure {
  MEMORY_LATENCY_NS("memoryLatencyNs"),
  MEMORY_GBPS("memoryGBps"),
  PEER_LATENCY_NS("peerLatencyNs"),
  PEER_GBPS("peerGBps"),
  NETWORK_LATENCY_NS("networkLatencyNs"),
  NETWORK_GBPS("networkGBps"),
  SHARED_LATENCY_NS("sharedLatencyNs"),
  ISSUE_NS("issueNs"),
  BARRIER_NS("barrierNs"),
  FENCE_CTA_NS("fenceCtaNs"),
  FENCE_GPU_NS("fenceGpuNs"),
  FENCE_SYS_NS("fenceSysNs"),
  LAUNCH_NS("launchNs"),
  ASYNC_START_NS("asyncStartNs");

  /** A second, so that no run's picoseconds come near overflow. */
  public static final int MAX = 1_000_000_000;

  private final String key;

  Figure(String key) {
    this.key = key;
  }

  public String key() {
    return key;
  }
}
