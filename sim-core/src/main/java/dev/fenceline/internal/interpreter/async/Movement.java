package dev.fenceline.internal.interpreter.async;

import dev.fenceline.internal.interpreter.ThreadState;

/** What the agents of one asynchronous operation do. */
interface Movement {
  /** What it adds to its mbarrier's count of transactions. */
  long units();

  int agents();

  /** Whether a wait for reads alone has anything to wait for. */
  boolean holdsSource();

  void run(ThreadState agent, int index, boolean fails);
}
