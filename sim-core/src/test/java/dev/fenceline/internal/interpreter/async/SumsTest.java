package dev.fenceline.internal.interpreter.async;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.Floats;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

class SumsTest {
  private static List<Double> sums(double... values) {
    List<Word> words =
        DoubleStream.of(values)
            .mapToObj(value -> Word.constant(Floats.fromDouble(Type.F16, value)))
            .toList();
    return Sums.of(Operator.ADD, Type.F16, words).stream()
        .map(sum -> Floats.toDouble(Type.F16, sum.bits()))
        .toList();
  }

  @Test
  void anExactSumHasOneResult() {
    assertThat(sums(1, 2, 3, 4, 5, 6, 7, 8)).containsExactly(36.0);
  }

  /** Only adding in pairs can overflow both ways. */
  @Test
  void replicasCanBeAddedInPairs() {
    assertThat(sums(8192, 1, -8192, 1)).containsExactlyInAnyOrder(0.0, 1.0, 2.0);
    assertThat(sums(65504, 65504, -65504, -65504)).anyMatch(sum -> sum.isNaN());
  }

  @Test
  void eightReplicasAreTriedInEveryOrder() {
    assertThat(sums(1, 8192, 1, -8192, 1, 8192, 1, -8192)).contains(0.0, 4.0);
  }
}
