package dev.fenceline.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ShrinkerTest {
  private static final List<Integer> ALL = IntStream.range(0, 1000).boxed().toList();

  @Test
  void findsTheFewThatMatterInFewTests() {
    AtomicInteger tests = new AtomicInteger();
    List<Integer> needed = List.of(3, 500, 999);
    assertThat(
            Shrinker.shrink(ALL, kept -> tests.incrementAndGet() > 0 && kept.containsAll(needed)))
        .isEqualTo(needed);
    assertThat(tests.get()).isLessThan(64);
  }

  @Test
  void ofTwoThatWouldDoItKeepsTheEarlier() {
    assertThat(Shrinker.shrink(ALL, kept -> kept.contains(700) || kept.contains(20)))
        .containsExactly(20);
  }

  @Test
  void growsPastWhatIsRefused() {
    assertThat(
            Shrinker.grow(
                List.of(9), ALL.subList(0, 6), kept -> Collections.disjoint(kept, List.of(1, 4))))
        .containsExactly(9, 0, 2, 3, 5);
  }

  @Property(tries = 100, seed = "1")
  void theResultPassesATestThatIsNotMonotone(@ForAll int salt) {
    List<Integer> all = ALL.subList(0, 12);
    Predicate<List<Integer>> test = kept -> kept.equals(all) || (kept.hashCode() ^ salt) % 3 == 0;
    assertThat(Shrinker.shrink(all, test)).matches(kept -> test.test(List.copyOf(kept))).isSorted();
  }
}
