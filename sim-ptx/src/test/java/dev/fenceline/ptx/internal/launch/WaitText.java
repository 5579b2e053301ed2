package dev.fenceline.ptx.internal.launch;

import java.util.List;
import java.util.Map;

/** Writes a {@link RandomWait} as a PTX loop, as PTX with its tries written out, and as CUDA. */
final class WaitText {
  private static final int MOST_COPIES = 12;

  private final RandomWait wait;
  private final StringBuilder text = new StringBuilder();
  private int labels;

  private WaitText(RandomWait wait) {
    this.wait = wait;
  }

  static String loop(RandomWait wait) {
    WaitText out = new WaitText(wait);
    out.begin();
    out.add("mov.u64 %%d1, %d; mov.u64 %%d2, %%globaltimer; TRY:", wait.start());
    if (wait.testsFirst()) {
      out.test("@%p5 bra LIMIT;");
    }
    out.poll(wait.slowAfter() == 0 ? "0" : "setp.ge.u64 %p6, %d1, " + wait.slowAfter() + ";");
    if (wait.shape() == 0 && !wait.testsFirst() && wait.sleep() == 0) {
      // As nvcc joins the two tests, with a count that stays as it is after a try that succeeds.
      out.add("selp.b64 %%d3, 0, %d, %%p3; add.s64 %%d1, %%d1, %%d3;", wait.step());
      out.narrow();
      out.test("or.pred %p7, %p3, %p5; @!%p7 bra TRY; @%p3 bra DONE; bra LIMIT;");
    } else {
      out.add("@%%p3 bra DONE;");
      if (wait.sleep() > 0) {
        out.add("nanosleep.u32 %d;", wait.sleep());
      }
      out.add("add.s64 %%d1, %%d1, %d;", wait.step());
      out.narrow();
      if (!wait.testsFirst()) {
        out.test("@%p5 bra LIMIT;");
      }
      out.add("bra TRY;");
    }
    return out.end();
  }

  /**
   * No loop counts here. Of many tries, the first and the last few are written out, and a wait that
   * has no limit to reach, or only a watchdog, ends in a plain spin.
   */
  static String unrolled(RandomWait wait) {
    WaitText out = new WaitText(wait);
    out.begin();
    long tries = wait.tries() == 0 ? 1 : wait.tries();
    for (long failed = 0; failed < tries; failed++) {
      failed = failed == MOST_COPIES ? Math.max(failed, tries - 2) : failed;
      boolean last = failed == tries - 1;
      boolean spins = last && (wait.tries() == 0 || wait.isWatchdog());
      out.add("mov.u64 %%d1, %d; %s", wait.countAfter(failed), last ? "LAST:" : "");
      out.poll(wait.slowAfter() > 0 && failed >= wait.slowAfter() ? "1" : "0");
      out.add("@%%p3 bra DONE; %s", spins ? "bra LAST;" : "");
    }
    out.add("mov.u64 %%d1, %d;", wait.countAfter(tries));
    return out.end();
  }

  private void begin() {
    add(".shared .u32 over;");
    add("mov.u32 %%r1, %%ctaid.x; mov.u32 %%r2, %%tid.x; setp.ne.u32 %%p1, %%r1, 0;");
    add("setp.ne.u32 %%p2, %%r2, 0; @%%p1 bra RECEIVE; @%%p2 bra END; st.global.u32 [%%out], 7;");
    for (int flag = 1; flag <= wait.flags() && wait.sent() > 0; flag++) {
      add(
          "st.%s.gpu.global.u32 [%%out+%d], %d;",
          wait.releases() ? "release" : "relaxed", 4 * flag, wait.sent());
    }
    add("bra END; RECEIVE:");
  }

  /** Leaves in %p3 whether the wait is over. {@code slow} is 0, 1, or what sets %p6 to that. */
  private void poll(String slow) {
    int label = labels++;
    add("setp.eq.u32 %%p3, 0, 1; @%%p2 bra POLLED%d;", label);
    add("%s", slow.length() == 1 ? "setp.eq.u32 %p6, 1, " + slow + ";" : slow);
    for (int flag = 1; flag <= wait.flags(); flag++) {
      add("@%%p6 ld.relaxed.gpu.global.u32 %%r3, [%%out+%d];", 4 * flag);
      add(
          "@!%%p6 ld.%s.gpu.global.u32 %%r3, [%%out+%d];",
          wait.acquires() ? "acquire" : "relaxed", 4 * flag);
      add("setp.eq.u32 %%p3, %%r3, 1; @!%%p3 bra POLLED%d;", label);
    }
    add("POLLED%d:", label);
    switch (wait.meeting()) {
      case VOTE -> add("vote.sync.any.pred %%p3, %%p3, 3;");
      case BARRIER -> add("bar.red.or.pred %%p3, 0, %%p3;");
      case SHUFFLE ->
          add(
              "selp.u32 %%r5, 1, 0, %%p3; shfl.sync.idx.b32 %%r5, %%r5, 0, 31, 3; setp.ne.u32 %%p3, %%r5, 0;");
      case SHARED, SHARED_ONCE -> {
        add("selp.u32 %%r5, 1, 0, %%p3; @!%%p2 st.shared.u32 [over], %%r5; bar.sync 0;");
        add("ld.shared.u32 %%r5, [over]; setp.ne.u32 %%p3, %%r5, 0;");
        add("%s", wait.meeting() == RandomWait.Meeting.SHARED ? "bar.sync 0;" : "");
      }
      case NONE -> {}
    }
  }

  private void narrow() {
    if (wait.bits() < 64) {
      add("and.b64 %%d1, %%d1, %d;", (1L << wait.bits()) - 1);
    }
  }

  private void test(String then) {
    if (wait.byClock()) {
      add("mov.u64 %%d3, %%globaltimer; sub.s64 %%d3, %%d3, %%d2;");
      add("setp.ge.u64 %%p5, %%d3, %d;", wait.nanoseconds());
    } else {
      add("setp.%s.u64 %%p5, %%d1, %d;", wait.comparison(), wait.limit());
    }
    add("%s", then);
  }

  private String end() {
    add(
        "LIMIT: %s",
        List.of("trap;", "bra END;", "")
            .get(List.of(RandomWait.AtLimit.values()).indexOf(wait.atLimit())));
    add("DONE: %s", wait.fences() ? "fence.acq_rel.gpu;" : "");
    if (wait.fewerThan() > 0) {
      add("setp.ge.u64 %%p8, %%d1, %d; @%%p8 trap;", wait.fewerThan());
    }
    add("%s", wait.threads() > 1 ? "bar.sync 1;" : "");
    add("ld.global.u32 %%r4, [%%out]; mul.wide.u32 %%d0, %%r2, 4; add.s64 %%d0, %%out, %%d0;");
    add("st.global.u32 [%%d0+16], %%r4; END:");
    return text.toString();
  }

  static String cuda(RandomWait wait, String name) {
    WaitText out = new WaitText(wait);
    out.add("extern \"C\" __global__ void %s(unsigned* out, void* unused) {", name);
    out.add("if (blockIdx.x == 0) { if (threadIdx.x == 0) { out[0] = 7;");
    for (int flag = 1; flag <= wait.flags() && wait.sent() > 0; flag++) {
      out.add("%s(out + %d, %d);", wait.releases() ? "release" : "put", flag, wait.sent());
    }
    out.add("} return; }");
    out.add(
        "uint%d_t count = %d; const uint64_t start = %s; bool ok = false;",
        wait.bits(), wait.start(), wait.byClock() ? "now()" : "0");
    out.cudaLoop();
    out.add("%s", wait.fences() ? "asm volatile(\"fence.acq_rel.gpu;\" ::: \"memory\");" : "");
    out.add("%s", wait.fewerThan() > 0 ? "assert(count < " + wait.fewerThan() + ");" : "");
    out.add("%s out[4 + threadIdx.x] = out[0]; }", wait.threads() > 1 ? "__syncthreads();" : "");
    return out.text.toString();
  }

  private void cudaLoop() {
    String read = wait.acquires() ? "acquire(out + #)" : "peek(out + #)";
    read =
        wait.slowAfter() == 0
            ? read
            : "(count >= " + wait.slowAfter() + " ? peek(out + #) : " + read + ")";
    String poll = read.replace("#", "1") + " == 1";
    poll += wait.flags() == 1 ? "" : " && " + read.replace("#", "2") + " == 1";
    poll =
        switch (wait.meeting()) {
          case NONE -> "(" + poll + ")";
          case VOTE -> "__any_sync(3, threadIdx.x == 0 && " + poll + ")";
          case SHUFFLE -> "__shfl_sync(3, (int) (threadIdx.x == 0 && " + poll + "), 0)";
          case SHARED, SHARED_ONCE ->
              "tell(threadIdx.x == 0 && "
                  + poll
                  + ", "
                  + (wait.meeting() == RandomWait.Meeting.SHARED)
                  + ")";
          case BARRIER -> "__syncthreads_or(threadIdx.x == 0 && " + poll + ")";
        };
    String reached =
        wait.byClock()
            ? "(now() - start >= " + wait.nanoseconds() + ")"
            : "(count "
                + Map.of("eq", "==", "le", "<=", "ge", ">=").get(wait.comparison())
                + " "
                + wait.limit()
                + ")";
    String next =
        (wait.sleep() > 0 ? "__nanosleep(" + wait.sleep() + "), " : "") + "count += " + wait.step();
    String action =
        switch (wait.atLimit()) {
          case TRAP -> wait.shape() == 1 ? "assert(0);" : "__trap();";
          case RETURN -> "return;";
          case GO_ON -> ";";
        };
    if (wait.shape() == 0 && wait.testsFirst()) {
      add("for (; !%s; %s) if (%s) break; if (%s) %s", reached, next, poll, reached, action);
    } else if (wait.shape() == 0) {
      add("while (!(ok = %s) && (%s, !%s)) {} if (!ok) %s", poll, next, reached, action);
    } else if (wait.testsFirst()) {
      add("while (!ok && !%s) { ok = %s; if (!ok) %s; } if (!ok) %s", reached, poll, next, action);
    } else {
      add("while (!%s) { %s; if (%s) { %s break; } }", poll, next, reached, action);
    }
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void add(String format, Object... values) {
    text.append(format.formatted(values)).append('\n');
  }
}
