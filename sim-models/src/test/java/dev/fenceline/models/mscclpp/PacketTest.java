package dev.fenceline.models.mscclpp;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.MISUSE;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.models.Platform.CUDA;
import static dev.fenceline.models.Variant.REPAIRED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.report.Report;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Platform;
import dev.fenceline.models.Variant;
import dev.fenceline.models.testing.PortCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The packet functions, called as a user's kernel calls them. */
class PacketTest {
  private static final Packet LL8 = Packet.ll8(REPAIRED, CUDA);
  private static final Packet LL16 = Packet.ll16(REPAIRED, CUDA);

  private static Value u32(GpuThread t, long value) {
    return t.constant(Type.U32, value);
  }

  /** One thread on each GPU, with 16 zeroed words. */
  private static PortCheck run(int gpus, BiConsumer<GpuThread, Buffer> body) {
    Kernel kernel =
        host -> {
          Buffer memory = host.buffer("memory", Type.U32, 16);
          host.launch("test", t -> body.accept(t, memory));
        };
    return PortCheck.of(kernel).set("gpus", gpus).set("threads", 1);
  }

  private static void expect(GpuThread t, Address start, long... words) {
    for (int i = 0; i < words.length; i++) {
      t.checkEquals(t.load(start.plus(i)), words[i], "word " + i);
    }
  }

  @ParameterizedTest
  @CsvSource({"UPSTREAM,CUDA", "UPSTREAM,ROCM", "REPAIRED,CUDA", "REPAIRED,ROCM"})
  void everyFormHasTheSameLayout(Variant variant, Platform platform) {
    Packet ll8 = Packet.ll8(variant, platform);
    Packet ll16 = Packet.ll16(variant, platform);
    run(
            1,
            (t, memory) -> {
              Address at = memory.at(0);
              Value flag = u32(t, 0x8000_0007L);
              ll16.write(t, at, t.constant(Type.U64, 0xF000_0002_F000_0001L), flag);
              expect(t, at, 0xF000_0001L, 0x8000_0007L, 0xF000_0002L, 0x8000_0007L, 0);
              t.checkEquals(ll16.read(t, at, flag).get(1), 0xF000_0002L, "data2");
              ll16.write(t, at, u32(t, 3), u32(t, 4), u32(t, 8));
              expect(t, at, 3, 8, 4, 8);
              ll16.assign(t, at, List.of(u32(t, 5), u32(t, 6)), u32(t, 9));
              expect(t, at, 5, 9, 6, 9);
              ll8.write(t, at, u32(t, 1), u32(t, 2));
              expect(t, at, 1, 2, 6, 9);
              t.check(ll8.readOnce(t, at, u32(t, 2)).notReady().not(), "the flag matches");
              t.check(ll16.readOnce(t, at, u32(t, 9)).notReady(), "the first flag differs");
              Packet.Attempt early = ll16.readOnce(t, at, u32(t, 2));
              t.check(early.notReady(), "the second flag differs");
              t.checkEquals(early.payload().get(1), 6, "the data comes either way");
              ll8.clear(t, at);
              expect(t, at, 0, 0, 6, 9);
              ll16.clear(t, at);
              expect(t, at, 0, 0, 0, 0);
            })
        .passes();
  }

  @ParameterizedTest
  @CsvSource({
    "UPSTREAM,CUDA,4 x 4 RELAXED;4 x 4 RELAXED",
    "UPSTREAM,ROCM,1 x 8 WEAK;1 x 8 WEAK;1 x 8 RELAXED;1 x 8 RELAXED",
    "REPAIRED,CUDA,2 x 8 RELAXED;2 x 8 RELAXED",
    "REPAIRED,ROCM,1 x 8 RELAXED;1 x 8 RELAXED;1 x 8 RELAXED;1 x 8 RELAXED"
  })
  void ll16HasTheWidthsAndOrdersOfItsForm(Variant variant, Platform platform, String expected) {
    Packet ll16 = Packet.ll16(variant, platform);
    PortCheck trial =
        run(
            1,
            (t, memory) -> {
              ll16.write(t, memory.at(0), u32(t, 1), u32(t, 2), u32(t, 3));
              ll16.read(t, memory.at(0), u32(t, 3));
            });
    List<String> accesses = new ArrayList<>();
    for (Instruction instruction : trial.instructions().toList()) {
      if (instruction instanceof Instruction.Store s) {
        accesses.add(s.values().size() + " x " + s.type().bytes() + " " + s.mode().order());
      } else if (instruction instanceof Instruction.Load l) {
        accesses.add(l.targets().size() + " x " + l.type().bytes() + " " + l.mode().order());
      }
    }
    assertThat(String.join(";", accesses)).isEqualTo(expected);
  }

  @Test
  void copiesDropATailShorterThanAPayload() {
    run(
            1,
            (t, memory) -> {
              for (int i = 0; i < 3; i++) {
                t.store(memory.at(i), 11 + i);
              }
              LL16.putPackets(t, memory.at(4), memory.at(0), 15, 0, 1, u32(t, 1));
              expect(t, memory.at(4), 11, 1, 12, 1, 0, 0, 0, 0);
              LL16.unpackPackets(t, memory.at(4), memory.at(12), 15, 0, 1, u32(t, 1));
              expect(t, memory.at(12), 11, 12, 0, 0);
            })
        .passes();
  }

  private static PortCheck handOver(long maxSpinCount, boolean sent) {
    return run(
        2,
        (t, memory) -> {
          if (t.rank() == 1) {
            Value data = LL8.read(t, memory.at(0), u32(t, 1), maxSpinCount).get(0);
            t.checkEquals(data, 42, "the payload");
          } else if (sent) {
            LL8.write(t, memory.on(1).at(0), u32(t, 42), u32(t, 1));
          }
        });
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 2, 16})
  void aSmallSpinLimitIsCounted(long limit) {
    Report report = handOver(limit, true).failsOnAnyMachine(ASSERTION);
    assertThat(report.text()).contains("maxSpinCount of " + limit);
    // The payload is right after any number of failed attempts.
    assertThat(handOver(limit, true).allFindings())
        .isNotEmpty()
        .allSatisfy(finding -> assertThat(finding.message()).contains("maxSpinCount"));
    assertThat(handOver(limit, false).instructions().filter(Instruction.Load.class::isInstance))
        .as("limit + 1 attempts, and the wait after them")
        .hasSize((int) limit + 2);
    run(
            1,
            (t, memory) -> {
              LL8.write(t, memory.at(0), u32(t, 42), u32(t, 1));
              t.checkEquals(LL8.read(t, memory.at(0), u32(t, 1), limit).get(0), 42, "at once");
            })
        .passes();
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 17, 100_000_000})
  void anyOtherLimitIsAPlainWait(long limit) {
    handOver(limit, true).passes();
    handOver(limit, false).failsOnAnyMachine(HANG);
  }

  @Test
  void aPacketPublishesNoOtherData() {
    run(
            2,
            (t, memory) -> {
              if (t.rank() == 0) {
                t.store(memory.on(1).at(8), 42);
                LL8.write(t, memory.on(1).at(0), u32(t, 5), u32(t, 1));
              } else {
                LL8.read(t, memory.at(0), u32(t, 1));
                expect(t, memory.at(8), 42);
              }
            })
        .failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @Test
  void aClearWithNoAcknowledgementWipesTheNextPacket() {
    run(
            2,
            (t, memory) -> {
              for (int round = 0; round < 2; round++) {
                if (t.rank() == 0) {
                  LL8.write(t, memory.on(1).at(0), u32(t, 5), u32(t, 1));
                } else {
                  LL8.read(t, memory.at(0), u32(t, 1));
                  LL8.clear(t, memory.at(0));
                }
              }
            })
        .failsOnAnyMachine(RACE, HANG);
  }

  @Test
  void badArgumentsAreNamed() {
    run(1, (t, memory) -> LL16.write(t, memory.at(2), u32(t, 1), u32(t, 2), u32(t, 3)))
        .failsOnAnyMachine(MISUSE);
    refused((t, m) -> LL8.write(t, m.at(0), u32(t, 1), u32(t, 2), u32(t, 3)), "one U32, not 2");
    refused((t, m) -> LL16.write(t, m.at(0), u32(t, 1), u32(t, 3)), "must be a U64, not a U32");
    refused((t, m) -> LL8.read(t, m.at(0), t.constant(Type.U64, 1)), "the flag must be a U32");
    refused((t, m) -> LL8.putPackets(t, m.at(0), m.at(8), 4, 0, 0, u32(t, 1)), "numThreads >= 1");
  }

  private static void refused(BiConsumer<GpuThread, Buffer> body, String message) {
    assertThatThrownBy(() -> run(1, body).instructions().toList()).hasMessageContaining(message);
  }
}
