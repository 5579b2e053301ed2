package dev.fenceline.internal.program;

/** The accesses that a restricted fence orders: PTX ISA 9.7.13.4. Its scope is the cluster. */
public enum Restriction {
  /** Releases the thread's own accesses to its block's shared memory. */
  OWN_SHARED("fence.release.sync_restrict::shared::cta"),
  /** Acquires accesses to the cluster's shared memory. */
  CLUSTER_SHARED("fence.acquire.sync_restrict::shared::cluster"),
  /** Releases the thread's own {@code mbarrier.init}. */
  MBARRIER_INIT("fence.mbarrier_init"),
  /** In an agent, releases the accesses of its issuer's agents that it follows (8.9.1.1). */
  COPIES("cp.async.mbarrier.arrive");

  private final String ptx;

  Restriction(String ptx) {
    this.ptx = ptx;
  }

  public boolean releases() {
    return this != CLUSTER_SHARED;
  }

  public String ptx() {
    return ptx;
  }
}
