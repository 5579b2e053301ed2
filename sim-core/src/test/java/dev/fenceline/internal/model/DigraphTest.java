package dev.fenceline.internal.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class DigraphTest {
  /** The graphs have long paths, short ones and cycles. */
  @Property(tries = 30, seed = "1")
  void aNodeReachesJustThoseThatAPathLeadsTo(@ForAll long seed) {
    Random random = new Random(seed);
    int size = 40 + random.nextInt(80);
    Digraph graph = new Digraph(size);
    for (int node = 1; node < size; node++) {
      if (random.nextInt(40) > 0) {
        graph.add(node - 1, node);
      }
    }
    for (int edges = random.nextInt(8); edges > 0; edges--) {
      graph.add(random.nextInt(size), random.nextInt(size));
    }
    // A barrier: some nodes all lead to the same others.
    int[] waits = random.ints(6, 0, size).toArray();
    random
        .ints(5, 0, size)
        .forEach(from -> Arrays.stream(waits).forEach(to -> graph.add(from, to)));

    for (int from = 0; from < size; from++) {
      for (int to = 0; to < size; to++) {
        assertThat(graph.reaches(from, to)).isEqualTo(!graph.path(from, to).isEmpty());
      }
    }
  }
}
