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
  COPIES("cp.async.mbarrier.arrive"),
  /** In an agent, releases its own accesses, and not its issuer's. */
  ASYNC_STORE("the completion of st.async or red.async"),
  /** With {@link #OWN_SHARED}, the first half of a proxy fence for what that releases. */
  RELEASE_TO_ASYNC("fence.proxy.async::generic.release"),
  /** With {@link #CLUSTER_SHARED}, the second half, for its block's asynchronous work. */
  ACQUIRE_FOR_ASYNC("fence.proxy.async::generic.acquire"),
  /** Releases what is known of tcgen05 operations (9.7.16.6.3). */
  BEFORE_THREAD_SYNC("tcgen05.fence::before_thread_sync"),
  /** Acquires that. */
  AFTER_THREAD_SYNC("tcgen05.fence::after_thread_sync"),
  /** In an agent, completes its issuer's earlier tcgen05 operations, and releases as well. */
  COMMITTED("tcgen05.commit"),
  /** These complete a warp's accesses to tensor memory, and form no pattern. */
  WAIT_FOR_LOADS("tcgen05.wait::ld"),
  WAIT_FOR_STORES("tcgen05.wait::st");

  private final String ptx;

  Restriction(String ptx) {
    this.ptx = ptx;
  }

  public boolean releases() {
    return !acquires() && !isOfProxies() && this != WAIT_FOR_LOADS && this != WAIT_FOR_STORES;
  }

  public boolean isOfProxies() {
    return this == RELEASE_TO_ASYNC || this == ACQUIRE_FOR_ASYNC;
  }

  public boolean acquires() {
    return this == CLUSTER_SHARED || this == AFTER_THREAD_SYNC;
  }

  public boolean isOfTensorCores() {
    return compareTo(BEFORE_THREAD_SYNC) >= 0;
  }

  public String ptx() {
    return ptx;
  }
}
