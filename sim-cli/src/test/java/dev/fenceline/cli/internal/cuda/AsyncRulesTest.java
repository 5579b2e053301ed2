package dev.fenceline.cli.internal.cuda;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What mbarriers and asynchronous copies order, and for how long they hold memory. */
class AsyncRulesTest {
  @TempDir Path folder;

  private void expect(String body, String launch, String text) throws IOException {
    BothEngines.expect(new PtxScenario(folder, body), launch, text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          2 | @%p0 FIRST; @%p0 OTHER;              | PASS
          3 | FIRST;                               | PASS
          2 | @%p0 FIRST; bar.sync 0; @!%p0 OTHER; | PASS
          1 | @%p0 FIRST;                          | can be the last one
          2 | @%p0 FIRST; @!%p0 OTHER;             | can be the last one
          2 | @!%p0 FIRST; @%p0 OTHER;             | can be the last one
          """)
  void noCompleteMustEndNoPhase(int count, String arrivals, String text) throws IOException {
    expect(
        """
        .shared .b64 bar; mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0;
        @%p0 mbarrier.init.shared.b64 [bar], COUNT;
        bar.sync 0;
        """
                .replace("COUNT", String.valueOf(count))
            + arrivals
                .replace("FIRST", "mbarrier.arrive.noComplete.shared.b64 %d0, [bar], 1")
                .replace("OTHER", "mbarrier.arrive.shared.b64 _, [bar]"),
        "threads: 2",
        text);
  }
}
