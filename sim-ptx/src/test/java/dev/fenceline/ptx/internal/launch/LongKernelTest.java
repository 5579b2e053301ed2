package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Launch;
import java.lang.management.ManagementFactory;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LongKernelTest {
  /** A wait with a count of tries, a loop of fixed length and a guarded sum. */
  private static final String PART =
      """
      mov.u32 %r#1, 0;
      wait#:
      ld.acquire.sys.global.u32 %r#2, [%out];
      setp.ne.u32 %p#1, %r#2, 0;
      @%p#1 bra ready#;
      add.u32 %r#1, %r#1, 1;
      setp.lt.u32 %p#2, %r#1, 100000;
      @%p#2 bra wait#;
      trap;
      ready#:
      mov.u32 %r#3, 0;
      mov.u32 %r#4, 0;
      sum#:
      setp.le.u32 %p#3, %r#2, %r#3;
      @%p#3 bra skip#;
      ld.global.u32 %r#5, [%out+4];
      add.u32 %r#4, %r#4, %r#5;
      skip#:
      add.u32 %r#3, %r#3, 1;
      setp.lt.u32 %p#4, %r#3, 8;
      @%p#4 bra sum#;
      st.global.u32 [%out+8], %r#4;
      """;

  /** Bytes allocated stand for the work, since every pass allocates as it goes. */
  @Test
  void workGrowsInProportionToLength() {
    work(4);
    assertThat(work(400)).isLessThan(work(50) * 12);
  }

  @Test
  void registersDoNotGrowWithLength() {
    assertThat(kernel(40).code().registers()).isEqualTo(kernel(4).code().registers());
  }

  @Test
  void anInterruptStopsTheAnalysis() {
    Launch launch = kernel(4).build().launches().get(0);
    Thread.currentThread().interrupt();
    try {
      assertThatThrownBy(() -> launch.blocks().get(0)).isInstanceOf(Cancellation.Requested.class);
    } finally {
      Thread.interrupted();
    }
  }

  private static long work(int parts) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Launch launch = kernel(parts).build().launches().get(0);
    long before = threads.getCurrentThreadAllocatedBytes();
    assertThat(launch.blocks().get(0).threads().get(0).instructions())
        .hasSizeGreaterThan(10 * parts);
    return threads.getCurrentThreadAllocatedBytes() - before;
  }

  /** The parts stand in a loop that ends by what it reads. */
  private static OneKernel kernel(int parts) {
    String body =
        IntStream.rangeClosed(1, parts)
            .mapToObj(part -> PART.replace("#", String.valueOf(part)))
            .collect(
                Collectors.joining(
                    "",
                    "mov.u32 %r0, 0;\nitem:\n",
                    """
                    add.u32 %r0, %r0, 1;
                    ld.global.u32 %r1, [%out+12];
                    setp.lt.u32 %p0, %r0, %r1;
                    @%p0 bra item;
                    """));
    return new OneKernel(1, 4, body).launch(1, 1, 32);
  }
}
