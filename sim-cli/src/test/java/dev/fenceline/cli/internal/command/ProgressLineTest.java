package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ProgressLineTest {
  private static final long SECOND = 1_000_000_000;

  private final StringWriter screen = new StringWriter();
  private final AtomicLong now = new AtomicLong();
  private final ProgressLine line = new ProgressLine(new PrintWriter(screen), now::get);

  @Test
  void showsTheCountTheRateAndWhatIsLeftThenErasesThem() {
    try (ProgressLine.Search search = line.new Search("lock.yaml")) {
      assertThat(search.isDue()).isFalse();
      now.set(2 * SECOND);
      assertThat(search.isDue()).isTrue();
      search.report(4000, 604_000);
      assertThat(search.isDue()).isFalse();
      assertThat(screen.toString())
          .endsWith("lock.yaml: 4,000 executions, 2,000/s, about 5 min left");
    }
    assertThat(screen.toString()).endsWith("\r\033[K");
  }

  @Test
  void showsThePhaseWhileNoSearchReports() {
    try (ProgressLine.Search search = line.new Search("a")) {
      search.phase("proving", 0.25);
      search.refresh();
      assertThat(screen.toString()).isEmpty();
      now.set(2 * SECOND);
      search.refresh();
      assertThat(screen.toString()).endsWith("a: proving, 25%, 2 s so far");
      now.set(3 * SECOND);
      search.report(3, Double.NaN);
      search.refresh();
      assertThat(screen.toString()).endsWith("a: 3 executions, 1/s");
    }
  }

  @Test
  void twoSearchesDoNotFightOverTheLine() {
    try (ProgressLine.Search first = line.new Search("a");
        ProgressLine.Search second = line.new Search("b")) {
      now.set(SECOND);
      first.report(1, Double.NaN);
      second.report(2, Double.NaN);
      assertThat(screen.toString()).endsWith("a: 1 executions, 1/s");
    }
  }
}
