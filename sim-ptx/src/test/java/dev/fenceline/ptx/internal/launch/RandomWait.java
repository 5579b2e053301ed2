package dev.fenceline.ptx.internal.launch;

import java.util.Random;
import java.util.SplittableRandom;

/**
 * A hand-over whose receiver waits with a limit. Block 0 writes word 0 and raises words 1 and 2;
 * block 1 polls, and then asserts on word 0.
 *
 * @param sent the value that the flags get, where 1 ends the wait
 * @param tries how many failed ones reach the limit; 0 if the counter's width or step never does
 * @param slowAfter from so many tries on the poll is relaxed; 0 for never
 * @param fewerThan what is asserted of the count afterwards; 0 for nothing
 */
record RandomWait(
    int sent,
    boolean releases,
    boolean acquires,
    boolean fences,
    int flags,
    Meeting meeting,
    int bits,
    int step,
    long start,
    long tries,
    boolean exact,
    boolean byClock,
    boolean testsFirst,
    int sleep,
    AtLimit atLimit,
    int slowAfter,
    int fewerThan,
    int shape) {
  enum Meeting {
    NONE,
    VOTE,
    SHUFFLE,
    BARRIER,
    /** Through a word of shared memory, with a barrier before it is read and one after. */
    SHARED,
    /** The same without the second barrier, so that one try races with the next. */
    SHARED_ONCE
  }

  enum AtLimit {
    TRAP,
    RETURN,
    GO_ON
  }

  static final int SHAPES = 3;

  static RandomWait draw(long seed) {
    Random random = new Random(new SplittableRandom(seed).nextLong());
    Meeting meeting = random.nextInt(5) < 3 ? Meeting.NONE : pick(random, Meeting.values());
    boolean byClock = meeting == Meeting.NONE && random.nextInt(4) == 0;
    int bits = byClock ? 32 : pick(random, 8, 16, 32, 32, 32, 64);
    int step = byClock ? 1 : pick(random, 1, 1, 1, -1, 2, 3, -4);
    long tries = pick(random, 1, 2, 3, 5, 8, 20, 50, 300, 700, 5000, 1_000_000, 0);
    tries = byClock ? Math.max(tries, 20) : bits < 32 && (tries * 4) >> bits > 0 ? 0 : tries;
    tries = tries == 0 && bits >= 32 && step % 2 != 0 ? 4000 : tries;
    boolean plain = step == 1 && tries > 0 && bits >= 32;
    return new RandomWait(
        pick(random, 1, 1, 1, 1, 0, 2),
        random.nextInt(8) > 0,
        random.nextInt(5) > 0,
        random.nextInt(3) == 0,
        pick(random, 1, 1, 2),
        meeting,
        bits,
        step,
        step < 0 && tries > 0 ? -step * tries : 0,
        tries,
        tries == 0 ? bits >= 32 : random.nextBoolean(),
        byClock,
        !byClock && random.nextBoolean(),
        pick(random, 0, 0, 20, 100, 10_000, 70_000),
        pick(random, AtLimit.TRAP, AtLimit.TRAP, AtLimit.RETURN, AtLimit.GO_ON),
        plain && random.nextInt(4) == 0 ? pick(random, 1, 4, 10) : 0,
        plain && random.nextInt(6) == 0 ? pick(random, 2, 6) : 0,
        random.nextInt(SHAPES));
  }

  @SafeVarargs
  private static <T> T pick(Random random, T... options) {
    return options[random.nextInt(options.length)];
  }

  int threads() {
    return meeting == Meeting.NONE ? 1 : 2;
  }

  long nanoseconds() {
    return tries * (1000 + sleep);
  }

  boolean isWatchdog() {
    boolean traps =
        atLimit == AtLimit.TRAP
            || (atLimit == AtLimit.GO_ON && fewerThan > 0 && tries >= fewerThan);
    return traps && nanoseconds() > 1_000_000;
  }

  /** An odd number for an even step, and one too large for a narrow counter, are never reached. */
  long limit() {
    return tries > 0 ? start + step * tries : bits >= 32 ? 1001 : 70_000;
  }

  /** How the count compares with the limit once that is reached. */
  String comparison() {
    return exact ? "eq" : step < 0 && tries > 0 ? "le" : "ge";
  }

  long countAfter(long failed) {
    long count = start + step * failed;
    return bits == 64 ? count : count & (1L << bits) - 1;
  }
}
