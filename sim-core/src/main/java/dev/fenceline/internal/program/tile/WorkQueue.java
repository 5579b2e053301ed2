package dev.fenceline.internal.program.tile;

/** A sequence of a thread's asynchronous operations that is waited for in order, by groups. */
public enum WorkQueue {
  BULK(
      "a bulk copy may still be reading this block's shared memory; commit it and wait for its group",
      "Commit it and wait for its group (cp.async.bulk.wait_group%s)"),
  WGMMA(
      "a wgmma may still be running; commit it and wait for its group",
      "Commit it and wait for its group (wgmma.wait_group)"),
  TCGEN05(
      "a tcgen05 operation may still be running",
      "Commit it to an mbarrier (tcgen05.commit), and wait for that phase");

  private final String atExit;
  private final String wait;

  WorkQueue(String atExit, String wait) {
    this.atExit = atExit;
    this.wait = wait;
  }

  /** Whether a whole warp issues each operation, on the operands of its first lane. */
  public boolean isOfWarp() {
    return this == WGMMA;
  }

  /** What is wrong if a thread exits before an operation has read its sources. */
  public String ruleAtExit() {
    return "exit with work outstanding: " + atExit;
  }

  /** How to wait for an operation, or only for its reads. */
  public String howToWait(boolean readsOnly) {
    return wait.replace("%s", readsOnly ? ".read" : "");
  }
}
