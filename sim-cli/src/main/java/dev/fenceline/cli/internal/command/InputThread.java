package dev.fenceline.cli.internal.command;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The thread that works on one input, with the threads that it starts. */
final class InputThread {
  private static final long POLL_MILLIS = 20;

  /** Counted in polls, since a long collection may pass with no thread running at all. */
  private static final int POLLS_TO_END = 40;

  private final ThreadGroup group = new ThreadGroup("fenceline-input");
  private final Thread thread;

  InputThread(Runnable work) {
    thread = new Thread(group, work, "fenceline-input", Workers.STACK_BYTES);
    thread.setDaemon(true);
    thread.start();
  }

  /** Waits a moment for the work to end. */
  boolean hasEnded() throws InterruptedException {
    thread.join(POLL_MILLIS);
    return !thread.isAlive();
  }

  /** Ends the work, and returns whether a kernel's own Java had to be forced. */
  boolean stop() throws InterruptedException {
    List<Thread> threads = atWork();
    threads.forEach(Thread::interrupt);
    if (awaitEnd()) {
      return false;
    }
    boolean inKernel = atWork().stream().anyMatch(one -> runs(one, "internal.staging.UserCode"));
    atWork().forEach(InputThread::force);
    awaitEnd();
    return inKernel;
  }

  private boolean awaitEnd() throws InterruptedException {
    for (int poll = 0; poll < POLLS_TO_END; poll++) {
      if (atWork().isEmpty()) {
        return true;
      }
      Thread.sleep(POLL_MILLIS);
    }
    return false;
  }

  /** Java's own pools may have started a thread in this group too, which must be left alone. */
  private List<Thread> atWork() {
    Thread[] all = new Thread[2 * group.activeCount() + 1];
    return Arrays.stream(all, 0, group.enumerate(all)).filter(one -> runs(one, "")).toList();
  }

  private static boolean runs(Thread thread, String name) {
    return Stream.of(thread.getStackTrace())
        .anyMatch(frame -> frame.getClassName().startsWith("dev.fenceline." + name));
  }

  /** Nothing else ends a loop in a user's Java. Inputs share no state that this could damage. */
  @SuppressWarnings({"deprecation", "removal"})
  private static void force(Thread thread) {
    try {
      thread.stop();
    } catch (UnsupportedOperationException sinceJava20) {
      // It is a daemon, and ends with the command.
    }
  }
}
