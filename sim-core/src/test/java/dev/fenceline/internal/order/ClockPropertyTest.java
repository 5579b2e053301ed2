package dev.fenceline.internal.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Holds the trie against plain arrays. */
class ClockPropertyTest {
  private static final int KEYS = 2200;

  @SuppressWarnings("ArrayRecordComponent")
  private record Pair(Clock clock, int[] times) {}

  @Property(tries = 150, seed = "1")
  void everyOperationAgreesWithAnArray(@ForAll long seed) {
    Random random = new Random(seed);
    JoinCache cache = new JoinCache();
    List<Pair> pool = new ArrayList<>(List.of(new Pair(Clock.ZERO, new int[KEYS])));
    for (int step = 0; step < 40; step++) {
      Pair first = pool.get(random.nextInt(pool.size()));
      Pair second = pool.get(random.nextInt(pool.size()));
      int[] times = first.times().clone();
      int time = 1 + random.nextInt(9);
      int grain = 1 << (5 * random.nextInt(3));
      int from = random.nextInt(random.nextBoolean() ? 40 : KEYS) / grain * grain;
      int to = Math.min(KEYS, from + grain * (1 + random.nextInt(33)));
      int kind = random.nextInt(5);
      Clock clock = first.clock();
      if (kind > 0) {
        Arrays.setAll(times, key -> Math.max(times[key], second.times()[key]));
      }
      if (kind == 0) {
        clock = clock.withRange(from, to, time);
        Arrays.setAll(times, key -> Math.max(times[key], key >= from && key < to ? time : 0));
      } else if (kind == 4) {
        ClockBuilder all = new ClockBuilder(random.nextBoolean() ? cache : null);
        List<Pair> some = new ArrayList<>(List.of(first, second));
        random.ints(4, 0, pool.size()).forEach(other -> some.add(pool.get(other)));
        for (Pair pair : some) {
          all.add(pair.clock());
          Arrays.setAll(times, key -> Math.max(times[key], pair.times()[key]));
        }
        clock = all.build();
      } else if (kind == 1) {
        clock = clock.join(second.clock(), random.nextBoolean() ? cache : null);
      } else {
        times[from] = Math.max(times[from], time);
        LazyClock lazy = LazyClock.of(clock).after(second.clock(), from, time, cache);
        assertThat(lazy.knows(from, times[from])).isTrue();
        assertThat(lazy.knows(from, times[from] + 1)).isFalse();
        clock = kind == 2 ? lazy.toClock(cache) : clock.join(second.clock()).with(from, time);
      }
      int[] seen = new int[KEYS];
      Arrays.setAll(seen, clock::get);
      assertThat(seen).isEqualTo(times);
      int warp = from / 32 * 32;
      assertThat(clock.covers(warp, 0b1001, time))
          .isEqualTo(times[warp] >= time && times[warp + 3] >= time);
      pool.add(new Pair(clock, times));
    }
  }
}
