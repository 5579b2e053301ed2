package dev.fenceline.internal.explain;

import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.SYS;
import static dev.fenceline.kernel.Type.U32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Value;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class WrongValueTest {
  private static String told(Program program, FindingKind kind) {
    Diagnosis finding = Stage.finding(program, kind);
    return finding.message()
        + " "
        + finding.parties().stream()
            .map(party -> party.thread() + " " + party.did())
            .collect(Collectors.joining("; "))
        + " "
        + finding.missingLink();
  }

  @Test
  void staleReadIsFollowedThroughACopy() {
    Program program =
        Stage.pair(
            (t, s) -> {
              t.store(s.data(), 7, RELAXED, SYS);
              t.store(s.flag(0), 1, RELAXED, SYS);
            },
            (t, s) -> {
              t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.is(1));
              t.store(s.data().plus(1), t.load(s.data(), RELAXED, SYS).plus(100));
              t.checkEquals(t.load(s.data().plus(1)), 107, "the sum");
            });
    assertThat(told(program, FindingKind.ASSERTION))
        .containsSubsequence(
            "the sum",
            "expected 107, saw 100",
            "data[0] on GPU 0, its initial value",
            "GPU 0 block 0 thread 0 writes the 7",
            "No release");
  }

  @Test
  void valueOverwrittenTooSoon() {
    Program program =
        Stage.pair(
            (t, s) -> {
              t.store(s.data(), 7, RELAXED, SYS);
              t.store(s.flag(0), 1, RELEASE, SYS);
              t.store(s.data(), 8, RELAXED, SYS);
            },
            (t, s) -> {
              t.await(s.flag(0), ACQUIRE, SYS, flag -> flag.is(1));
              t.checkEquals(t.load(s.data(), RELAXED, SYS), 7, "the message");
            });
    assertThat(told(program, FindingKind.ASSERTION))
        .containsSubsequence("expected 7, saw 8", "too soon", "the 7 from", "no acknowledgement");
  }

  @Test
  void tornPacket() {
    Program program =
        Stage.pair(
            (t, s) ->
                t.storeVector(
                    s.data(), List.of(t.constant(U32, 7), t.constant(U32, 1)), RELAXED, SYS),
            (t, s) -> {
              List<Value> packet =
                  t.await(
                      () -> t.loadVector(s.data(), 2, RELAXED, SYS), parts -> parts.get(1).is(1));
              t.checkEquals(packet.get(0), 7, "the payload");
            });
    assertThat(told(program, FindingKind.ASSERTION))
        .containsSubsequence("A vector access tore", "data[1]", "but not data[0]");
  }

  @Test
  void aTornIndexIsCalledTorn() {
    Program program =
        Stage.pair(
            (t, s) ->
                t.storeVector(
                    s.data(), List.of(t.constant(U32, 999), t.constant(U32, 1)), RELAXED, SYS),
            (t, s) -> {
              List<Value> packet =
                  t.await(
                      () -> t.loadVector(s.data(), 2, RELAXED, SYS), parts -> parts.get(1).is(1));
              t.load(s.flag(1).plus(packet.get(0).minus(999)));
            });
    assertThat(told(program, FindingKind.MISUSE))
        .containsSubsequence("out of bounds", "but not data[0]", "the value is torn");
  }

  @Test
  void aTornValueIsFollowedThroughAShuffle() {
    Program program =
        Stage.program(
            2,
            2,
            1,
            (t, s) -> {
              Value payload = t.constant(U32, 7);
              if (t.threadIdx() == 0 && t.rank() == 0) {
                t.storeVector(s.data(), List.of(payload, t.constant(U32, 1)), RELAXED, SYS);
              } else if (t.threadIdx() == 0) {
                payload =
                    t.await(
                            () -> t.loadVector(s.data(), 2, RELAXED, SYS),
                            both -> both.get(1).is(1))
                        .get(0);
              }
              t.checkEquals(t.shuffle(3, payload, 0), 7, "the payload");
            });
    assertThat(told(program, FindingKind.ASSERTION)).contains("the value is torn");
  }

  @Test
  void lineTornBetweenLanes() {
    Program program =
        Stage.program(
            2,
            2,
            1,
            (t, s) -> {
              if (t.rank() == 0) {
                t.store(s.data().plus(t.threadIdx()), 7, RELAXED, SYS);
              } else if (t.threadIdx() == 0) {
                t.await(s.data().plus(1), RELAXED, SYS, flag -> flag.is(7));
                t.checkEquals(t.load(s.data(), RELAXED, SYS), 7, "the payload");
              }
            });
    assertThat(told(program, FindingKind.ASSERTION))
        .containsSubsequence("A warp's store tore", "data[1]", "data[0]")
        .doesNotContain("__syncthreads");
  }

  @Test
  void storesOfTwoStreamsCompeteAndNoneTears() {
    Kernel kernel =
        host -> {
          Buffer inbox = host.buffer("inbox", U32, 2);
          for (int stream : List.of(0, 1)) {
            host
                .launch(
                    "send",
                    t -> {
                      Address slot = inbox.on(0).at(t.threadIdx());
                      if (t.rank() == 1) {
                        t.store(slot, 7 + stream, RELAXED, SYS);
                      } else if (stream == 0) {
                        Value got = t.await(slot, RELAXED, SYS, value -> value.isNot(0));
                        t.checkEquals(got, t.shuffle(3, got, 0), "the neighbour's");
                      }
                    })
                .stream(stream);
          }
        };
    Program program =
        Stager.stage(kernel, new Settings(Map.of("gpus", 2, "blocks", 1, "threads", 2), Map.of()));
    assertThat(told(program, FindingKind.ASSERTION))
        .contains("different streams")
        .doesNotContain("tore");
  }

  @Test
  void packetWhoseFlagWasThereAlready() {
    Program program =
        Stage.pair(
            (t, s) -> t.store(s.data(), 7 << 8, RELAXED, SYS),
            (t, s) -> {
              Value packet = t.await(s.data(), RELAXED, SYS, seen -> seen.and(255).is(0));
              t.checkEquals(packet, 7 << 8, "the packet");
            });
    assertThat(told(program, FindingKind.ASSERTION))
        .containsSubsequence("The wait ends too early", "the initial value", "Wait here for a flag")
        .doesNotContain("release");
  }

  @Test
  void plainMistakeIsNotBlamedOnOrdering() {
    Program program =
        Stage.program(
            1,
            1,
            1,
            (t, s) -> {
              t.store(s.data(), 6);
              t.checkEquals(t.load(s.data()), 7, "seven");
              t.store(s.data(), 7);
            });
    assertThat(told(program, FindingKind.ASSERTION))
        .contains("reads 6", "no other write")
        .doesNotContain("too soon");
  }

  @Test
  void misuseNamesItsRule() {
    Program program =
        Stage.program(
            1, 1, 1, (t, s) -> t.misuse(t.load(s.data()).is(0), "the count must not be 0"));
    assertThat(told(program, FindingKind.MISUSE))
        .containsSubsequence("Misuse at WrongValueTest.java:", "the count must not be 0.");
  }
}
