package dev.fenceline.internal.program;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.kernel.Scope;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ThreadsTest {
  private static Code forking(int forks) {
    return new Code(
        Collections.nCopies(forks, new Instruction.Fork(Instruction.NO_TARGET, 0, false)),
        0,
        pc -> Site.of("test", 1, ""));
  }

  private static Launch launch(int gpu, int blocks, List<Code> codes) {
    List<Code> shared = List.copyOf(codes);
    return new Launch(
        "test",
        gpu,
        0,
        1,
        false,
        IntStream.range(0, blocks).mapToObj(b -> new Launch.Block(b / 2, shared)).toList());
  }

  private static Program program(Launch... launches) {
    return new Program("test", new Machine(1, 2), List.of(), List.of(launches), null);
  }

  @Test
  void agentsTakeTheNumbersAfterTheirThread() {
    Threads threads =
        new Threads(
            program(
                launch(0, 2, List.of(forking(0), forking(2), forking(0))),
                launch(1, 1, Collections.nCopies(2, forking(1)))));

    assertThat(IntStream.range(0, threads.count()).mapToObj(threads::place))
        .map(at -> "" + at.launch() + at.block() + at.thread() + at.agent() + at.agents())
        .containsExactly(
            "00000", "00102", "00110", "00120", "00200", "01000", "01102", "01110", "01120",
            "01200", "10001", "10010", "10101", "10110");
  }

  @Test
  void aHundredMillionThreadsThatShareCodeArePlaced() {
    List<Code> block = Collections.nCopies(1000, forking(0));
    Threads threads = new Threads(program(launch(0, 99_999, block), launch(1, 1, block)));

    assertThat(threads.count()).isEqualTo(100_000_000);
    assertThat(threads.place(76_543_210).block()).isEqualTo(76_543);
    assertThat(threads.place(76_543_210).thread()).isEqualTo(210);
    assertThat(threads.clusterOf(3500)).containsExactly(2000, 3000);
    assertThat(IntStream.of(2999, 3000, 1999, 99_999_000).mapToObj(b -> threads.distance(2000, b)))
        .containsExactly(Scope.CTA, Scope.CLUSTER, Scope.GPU, Scope.SYS);
  }

  @Test
  void numbersNeverOverflow() {
    Program program = program(launch(0, 5000, Collections.nCopies(1024, forking(1))));

    assertThatThrownBy(() -> new Threads(program, 1024)).isInstanceOf(OutOfMemoryError.class);
  }
}
