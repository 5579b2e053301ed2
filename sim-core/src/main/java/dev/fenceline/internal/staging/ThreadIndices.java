package dev.fenceline.internal.staging;

/** Which thread is being staged, and the size of its launch. */
record ThreadIndices(
    String launch,
    int round,
    int rank,
    int block,
    int blocks,
    int thread,
    int threads,
    int clusterSize) {
  String describe() {
    return "in thread "
        + thread
        + " of block "
        + block
        + " on GPU "
        + rank
        + ", launch `"
        + launch
        + "`, round "
        + round;
  }
}
