package dev.fenceline.internal.program;

import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One way for {@code elect.sync} to pick a lane of each mask.
 *
 * @param lane the last lane of a mask up to this one is picked, or else its first
 * @param reversedBy masks that have a lane of these pick their first lane
 * @param reversesOthers whether it is the other masks that do so
 * @param coversMasks whether enough ways are tried for a program with several masks
 */
public record Election(int lane, int reversedBy, boolean reversesOthers, boolean coversMasks) {
  public static final int LAST_LANE = Machine.WARP - 1;
  public static final Election USUAL = of(LAST_LANE, false);

  public static Election of(int lane, boolean coversMasks) {
    return new Election(lane, 0, false, coversMasks);
  }

  /**
   * Two masks differ in some lane, so among these they pick their first and their last lanes in
   * both mixed ways.
   */
  public static Stream<Election> mixed(int lanes) {
    return IntStream.range(0, 2 * lanes)
        .mapToObj(i -> new Election(LAST_LANE, 1 << (i / 2), i % 2 != 0, true));
  }

  public String describe() {
    if (reversedBy != 0) {
      return "elect.sync picks the %s lane of a mask that has lane %d, and the %s of any other"
          .formatted(
              reversesOthers ? "last" : "first",
              Integer.numberOfTrailingZeros(reversedBy),
              reversesOthers ? "first" : "last");
    }
    return "elect.sync picks "
        + (lane == LAST_LANE ? "its last lane" : lane == 0 ? "its first lane" : "lane " + lane);
  }
}
