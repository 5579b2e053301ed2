package dev.fenceline.ptx.internal.decode;

/** What a kernel learns from its launch and its place there, beside its special registers. */
public enum Input {
  BLOCK_SIZE,
  CLUSTER_SIZE,
  /** The thread's position in its block. */
  THREAD,
  /** 1 if some lanes of a warp may exit, or go elsewhere, while others meet. */
  LANES_DIVERGE,
  /** How many SMs the GPU has. */
  SMS,
  /** 2 if an SM can hold several blocks of the launch, and otherwise 1. */
  BLOCKS_ON_SM,
  /** The address that lies one region before the first of shared memory. */
  SHARED_BASE,
  /** 1 if block barriers must count the threads that have not exited. */
  EARLY_EXITS
}
