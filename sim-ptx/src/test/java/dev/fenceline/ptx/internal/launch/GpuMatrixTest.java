package dev.fenceline.ptx.internal.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Sampler;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Every matrix instruction gives what a GPU gave, with no need of a reading on rounding. */
class GpuMatrixTest {
  /** The other engines share their interpreter, which is slower, and so runs only some. */
  private static final int SIMULATES_ONE_IN = Integer.getInteger("fenceline.simulatesOneIn", 16);

  @Test
  void agreesWithTheRecording() throws IOException {
    Map<String, Long> hashes;
    try (InputStream in = requireNonNull(getClass().getResourceAsStream("matrices.txt"))) {
      hashes =
          new String(in.readAllBytes(), UTF_8)
              .lines()
              .skip(1)
              .map(line -> line.split(" = ", -1))
              .collect(Collectors.toMap(line -> line[0], line -> Long.parseLong(line[1], 16)));
    }
    List<MatrixKernel> kernels = MatrixKernel.all();
    assertThat(kernels).hasSameSizeAs(hashes.keySet());
    for (int i = 0; i < kernels.size(); i++) {
      MatrixKernel kernel = kernels.get(i);
      Program program =
          kernel
              .launch(true)
              .expect(0, LongStream.of(requireNonNull(hashes.get(kernel.name()))))
              .build();
      assertThat(LoopPropertyTest.prover().prove(program))
          .as(kernel.name())
          .isInstanceOf(Attempt.Proved.class);
      assertThat(program.grounds().asked()).doesNotContain(Assumption.USUAL_ROUNDING);
      if (i % SIMULATES_ONE_IN == 0) {
        assertThat(Verdicts.of(Sampler.sample(program, Options.DEFAULT, 1)))
            .as(kernel.name())
            .isEqualTo("pass");
      }
    }
  }
}
