package dev.fenceline.internal.execution;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class SourcesTest {
  @Property(tries = 300, seed = "1")
  void aUnionIsTheSetOfBoth(
      @ForAll @Size(max = 5) List<@IntRange(min = 470, max = 560) Integer> one,
      @ForAll @Size(max = 5) List<@IntRange(min = 470, max = 560) Integer> other,
      @ForAll @IntRange(min = 460, max = 570) int from) {
    Sources union = of(one).union(of(other)).from(from).union(of(other));

    assertThat(IntStream.range(0, union.size()).map(union::get).boxed().toList())
        .isEqualTo(
            Stream.concat(one.stream().filter(index -> index >= from), other.stream())
                .distinct()
                .sorted()
                .toList());
  }

  private static Sources of(List<Integer> indices) {
    return indices.stream().map(Sources::of).reduce(Sources.NONE, Sources::union);
  }
}
