package dev.fenceline.internal.engine.prove;

import dev.fenceline.kernel.Scope;

/**
 * Where a block ran: all that outlives it. There is one for each block.
 *
 * @param key that of its first thread in a clock; each launch of a track uses the same keys
 * @param launchKey a key that only the end of a launch of its track advances
 * @param gpu -1 for the host
 */
record BlockPlace(int launch, int block, int cluster, int gpu, int key, int launchKey) {
  /** The keys that a block takes, so that it is one branch of a clock and a warp is one leaf. */
  static final int KEYS = 1024;

  /** The narrowest scope that holds both blocks. */
  Scope distance(BlockPlace other) {
    if (launch == other.launch && cluster == other.cluster) {
      return block == other.block ? Scope.CTA : Scope.CLUSTER;
    }
    return gpu == other.gpu && gpu >= 0 ? Scope.GPU : Scope.SYS;
  }

  Position at(int thread, int pc) {
    return new Position(launch, block, thread, pc);
  }

  static Scope wider(Scope a, Scope b) {
    return a.includes(b) ? a : b;
  }
}
