package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Launch;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class FinalCheckTest {
  private static final int WORDS = 4100;
  private static final String STORES_LAST = "st.global.u32 [%out+16396], 7;";

  @Test
  void aMillionElementsTakeFewInstructions() {
    List<Launch> launches =
        new OneKernel(1, 1 << 20, "")
            .launch(1, 1, 1)
            .expect(0, LongStream.range(0, 1 << 20))
            .build()
            .launches();
    assertThat(launches.get(1).blocks().get(0).threads().get(0).instructions())
        .hasSizeLessThan(200);
  }

  @Test
  void aLoopNamesTheElementThatDiffers() {
    assertThat(last(0).check().text())
        .contains("(the final value of out[4099] on GPU 1): expected 0, saw 7");
    assertThat(last(8).check().text())
        .contains("(the final value of out[4099] on GPU 1): expected 8, saw 7");
    assertThat(last(7).check().verdict()).isEqualTo(Verdict.PASS);
  }

  private static OneKernel last(long value) {
    return new OneKernel(2, WORDS, STORES_LAST)
        .launch(1, 1, 1)
        .expect(1, LongStream.range(0, WORDS).map(i -> i == WORDS - 1 ? value : 0));
  }
}
