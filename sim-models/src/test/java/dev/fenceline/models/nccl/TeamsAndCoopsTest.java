package dev.fenceline.models.nccl;

import static dev.fenceline.check.FindingKind.RACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Type;
import dev.fenceline.models.testing.PortCheck;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TeamsAndCoopsTest {
  @Test
  void teamsOfTwoNodesOfThree() {
    assertThat(members(Team::world)).containsExactly(0, 1, 2, 3, 4, 5);
    assertThat(members(Team::lsa)).containsExactly(3, 4, 5);
    assertThat(members(Team::rail)).containsExactly(1, 4);
    Team rail = seenBy(0, Team::rail);
    assertThat(rail).isEqualTo(new Team(2, 1, 3));
    List<Integer> onRail =
        seenBy(
            0, t -> IntStream.range(-3, 9).filter(gpu -> rail.contains(t, gpu)).boxed().toList());
    assertThat(onRail).containsExactly(1, 4);
  }

  @Test
  void ranksAndSizesInABlockOfSeventy() {
    assertThat(position(37, Coop::thread)).isEqualTo("0 of 1");
    assertThat(position(37, t -> Coop.tile(t, 4))).isEqualTo("1 of 4");
    assertThat(position(37, Coop::warp)).isEqualTo("5 of 32");
    assertThat(position(69, Coop::warp)).isEqualTo("5 of 6");
    assertThat(position(63, t -> Coop.lanes(t, 0x8000_0021))).isEqualTo("2 of 3");
    assertThat(position(69, t -> Coop.warpSpan(t, 1, 2, 0))).isEqualTo("37 of 38");
    assertThat(position(37, Coop::cta)).isEqualTo("37 of 70");
  }

  @Test
  void aSyncOrdersItsOwnThreadsOnly() {
    fromThreadZeroTo(1, t -> Coop.tile(t, 2)).passes();
    fromThreadZeroTo(2, t -> Coop.tile(t, 2)).failsOnAnyMachine(RACE);
    fromThreadZeroTo(1, Coop::thread).failsOnAnyMachine(RACE);
    fromThreadZeroTo(31, Coop::warp).passes();
    fromThreadZeroTo(32, Coop::warp).failsOnAnyMachine(RACE);
    fromThreadZeroTo(32, t -> Coop.warpSpan(t, 0, 2, 3)).passes();
    fromThreadZeroTo(32, Coop::cta).passes();
  }

  @Test
  void mistakesAreNamed() {
    refused(t -> Coop.tile(t, 3), "a tile has 1, 2, 4");
    refused(t -> Coop.lanes(t, 2), "must hold the calling lane");
    refused(t -> Coop.warpSpan(t, 1, 1, 0), "do not hold the calling warp");
    refused(t -> Coop.warpSpan(t, 0, 1, 15), "from 0 to 14");
    refused(t -> Team.rail(t).worldRank(t, 2), "has no member 2");
    refused(t -> new Team(2, 2, 1), "0 <= rank < size");
  }

  private static void refused(Function<GpuThread, Object> call, String message) {
    assertThatThrownBy(() -> seenBy(0, call))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }

  private static List<Integer> members(Function<GpuThread, Team> of) {
    return seenBy(
        0,
        t ->
            IntStream.range(0, of.apply(t).size())
                .mapToObj(member -> of.apply(t).worldRank(t, member))
                .toList());
  }

  private static String position(int thread, Function<GpuThread, Coop> of) {
    return seenBy(thread, of.andThen(coop -> coop.threadRank() + " of " + coop.size()));
  }

  /** What a thread of GPU 4, of 2 nodes x 3 GPUs, computes while it is staged. */
  private static <T> T seenBy(int thread, Function<GpuThread, T> look) {
    AtomicReference<T> seen = new AtomicReference<>();
    PortCheck trial =
        PortCheck.of(
            host ->
                host.launch(
                    "look",
                    t -> {
                      if (t.rank() == 4 && t.threadIdx() == thread) {
                        seen.set(look.apply(t));
                      }
                    }));
    trial.set("nodes", 2).set("gpus", 6).set("threads", 70).instructions().forEach(unused -> {});
    return Objects.requireNonNull(seen.get());
  }

  private static PortCheck fromThreadZeroTo(int reader, Function<GpuThread, Coop> coop) {
    return PortCheck.of(
            host -> {
              Buffer word = host.buffer("word", Type.U32, 1);
              host.launch(
                  "hand over",
                  t -> {
                    if (t.threadIdx() == 0) {
                      t.store(word.at(0), 1);
                    }
                    coop.apply(t).sync();
                    if (t.threadIdx() == reader) {
                      t.checkEquals(t.load(word.at(0)), 1, "the word");
                    }
                  });
            })
        .set("gpus", 1)
        .set("threads", 33);
  }
}
