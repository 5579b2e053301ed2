package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.verify.Deadline;
import dev.fenceline.internal.verify.Options;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WatchdogTest {
  private static final Duration BRIEF = Duration.ofMillis(300);
  private static final Duration LONG = Duration.ofDays(1);

  @TempDir Path folder;
  private final AtomicReference<Thread> worker = new AtomicReference<>();

  private static Watchdog watchdog(Duration timeout, BooleanSupplier interrupted) {
    return new Watchdog(timeout, interrupted, ProgressLine.NONE);
  }

  private String parseForEver(InputClock clock) {
    clock.phase("parsing");
    worker.set(Thread.currentThread());
    while (true) {
      Cancellation.check();
    }
  }

  private static void spinUntil(BooleanSupplier over) {
    while (!over.getAsBoolean()) {
      Thread.onSpinWait();
    }
  }

  @Test
  void theTimeOutNamesThePhaseAndEndsTheThread() throws InterruptedException {
    assertThatThrownBy(() -> watchdog(BRIEF, () -> false).call("a", this::parseForEver))
        .isInstanceOf(StoppedException.class)
        .hasMessageStartingWith("time ran out while parsing;");
    worker.get().join(10_000);
    assertThat(worker.get().isAlive()).isFalse();
  }

  @Test
  void ctrlCNamesThePhase() {
    assertThatThrownBy(
            () -> watchdog(LONG, () -> worker.get() != null).call("a", this::parseForEver))
        .hasMessage("interrupted while parsing");
  }

  @Test
  void aRunningEngineAnswersCtrlCItself() {
    AtomicBoolean pressed = new AtomicBoolean();
    String answer =
        watchdog(LONG, pressed::get)
            .call(
                "a",
                clock -> {
                  Options options = clock.handOver(Options.DEFAULT);
                  options.pace().progress().phase("proving", 0.5);
                  pressed.set(true);
                  spinUntil(options.cancelled());
                  return "half";
                });
    assertThat(answer).isEqualTo("half");
  }

  @Test
  void aCompilersTimeCountsAgainstNoDeadline() {
    InputClock clock = InputClock.unwatched();
    Deadline search = new Deadline(LONG, new Deadline(LONG, clock));
    long passed =
        clock.compiling(
            "compiling",
            () -> {
              long before = search.nanoTime();
              spinUntil(new Deadline(Duration.ofMillis(5), () -> false));
              return search.nanoTime() - before;
            });
    assertThat(passed).isZero();
    spinUntil(new Deadline(Duration.ofMillis(1), clock));
  }

  @Test
  void aFullHeapIsNotCalledATimeOut() {
    assertThatThrownBy(
            () ->
                watchdog(LONG, () -> false)
                    .call(
                        "a",
                        clock -> {
                          clock.phase("proving");
                          clock.signalLowMemory();
                          return clock.getAsBoolean();
                        }))
        .hasMessageStartingWith("memory ran out while proving;");
  }

  @Test
  void anEndlessJavaLoopIsNamedAndTheNextInputPasses() throws IOException {
    assumeTrue(Runtime.version().feature() < 20, "this Java cannot end a thread");
    Files.writeString(
        folder.resolve("Endless.java"),
        """
        import dev.fenceline.kernel.*;
        public class Endless implements Kernel {
          public void define(Host host) { while (true) { Thread.yield(); } }
        }
        """);
    Path endless = Files.writeString(folder.resolve("endless.yaml"), "source: Endless.java");
    Path next =
        Files.writeString(folder.resolve("next.yaml"), "kernel: xla.barrier\ngpus: 1\nrepeat: 1");

    Call call = Call.of("check", endless, next, "--timeout=2s", "--workers=1", "--format=json");

    assertThat(call.column("verdict")).containsExactly("inconclusive", "pass");
    assertThat(call.out()).contains("time ran out in the kernel's own code; look for a Java loop");
    assertThat(Thread.getAllStackTraces().values().stream().flatMap(Arrays::stream))
        .noneMatch(frame -> frame.getClassName().equals("Endless"));
  }
}
