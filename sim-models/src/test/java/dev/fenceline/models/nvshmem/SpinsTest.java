package dev.fenceline.models.nvshmem;

import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Variant;
import dev.fenceline.models.testing.PortCheck;
import java.math.BigInteger;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.IntPredicate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class SpinsTest {
  private static final Spins SPINS = Spins.untimed();

  private static PortCheck alone(Kernel kernel) {
    return PortCheck.of(kernel).set("gpus", 1).set("threads", 1);
  }

  /** Each comparison of the type's extremes and of 0 and 1, against arithmetic with no limits. */
  @ParameterizedTest
  @EnumSource(names = {"S16", "U16", "S32", "U32", "S64", "U64"})
  void comparesInTheOrderOfTheType(Type type) {
    BigInteger span = BigInteger.ONE.shiftLeft(8 * type.bytes());
    BigInteger least = type.isSigned() ? span.shiftRight(1).negate() : BigInteger.ZERO;
    List<BigInteger> values =
        List.of(least, BigInteger.ONE, least.add(span).subtract(BigInteger.ONE));
    List<IntPredicate> byCode =
        List.of(s -> s == 0, s -> s != 0, s -> s > 0, s -> s <= 0, s -> s < 0, s -> s >= 0);
    Kernel kernel =
        host -> {
          Nvshmem nvshmem = Nvshmem.declare(host, Variant.UPSTREAM);
          Buffer cells = host.buffer("cells", type, 3, (rank, i) -> values.get(i).longValue());
          host.launch(
              "compare",
              t -> {
                for (int pair = 0; pair < 9; pair++) {
                  Address cell = cells.at(pair / 3);
                  Value operand = t.constant(type, values.get(pair % 3).longValue());
                  int sign = values.get(pair / 3).compareTo(values.get(pair % 3));
                  for (int code = 0; code < 6; code++) {
                    Comparison comparison = Comparison.ofCode(code);
                    Condition holds = nvshmem.test(t, cell, comparison, operand);
                    boolean expected = byCode.get(code).test(sign);
                    t.check(expected ? holds : holds.not(), comparison + " of pair " + pair);
                    if (expected) {
                      SPINS.waitUntil(t, cell, comparison, operand);
                    }
                  }
                }
              });
        };
    alone(kernel).passes();
  }

  @ParameterizedTest
  @CsvSource({
    "EQ,S16,-1,1",
    "NE,U16,7,7",
    "GT,S32,-1,0",
    "LE,U32,4294967295,0",
    "LT,U64,-1,0",
    "GE,S64,-1,0"
  })
  void aFalseComparisonNeverReturns(Comparison comparison, Type type, long value, long operand) {
    onCell(
            type,
            value,
            (t, cell) -> SPINS.waitUntil(t, cell, comparison, t.constant(type, operand)))
        .failsOnAnyMachine(HANG);
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 6, 7, Integer.MAX_VALUE})
  void anUnknownCodeLoadsNothing(int code) {
    Comparison unknown = Comparison.ofCode(code);
    PortCheck trial =
        onCell(
            U32,
            0,
            (t, cell) -> {
              SPINS.waitUntil(t, cell, unknown, t.constant(U32, 1));
              t.check(Spins.pollOnce(t, cell, unknown, t.constant(U32, 0)).not(), "a test fails");
            });
    trial.passes();
    assertThat(trial.instructions()).noneMatch(Instruction.Load.class::isInstance);
  }

  @ParameterizedTest
  @CsvSource({
    "U64,3,4,7,true",
    "U64,3,4,8,false",
    "U64,-1,2,2,false", // The sum wraps to 1.
    "U16,65535,1,65535,true", // It does not wrap at 16 bits.
    "S32,-2,0,5,true", // A negative value is a huge one.
    "S16,5,0,-1,false"
  })
  void theAddVariantWorksInUnsigned64Bits(
      Type type, long value, long addend, long operand, boolean ends) {
    PortCheck trial =
        onCell(
            type,
            value,
            (t, cell) ->
                SPINS.waitUntilGreaterThanEqualsAdd(
                    t, cell, t.constant(U64, addend), t.constant(type, operand), 10));
    if (ends) {
      trial.passes();
    } else {
      trial.failsOnAnyMachine(HANG);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"U8", "F32"})
  void otherTypesAreRefused(Type type) {
    PortCheck trial =
        onCell(type, 0, (t, cell) -> SPINS.waitUntil(t, cell, Comparison.EQ, t.load(cell)));
    assertThatThrownBy(trial::passes).hasMessageContaining("16, 32 or 64 bits, not on " + type);
  }

  private static PortCheck onCell(Type type, long value, BiConsumer<GpuThread, Address> body) {
    return alone(
        host -> {
          Buffer cell = host.buffer("cell", type, 1, value);
          host.launch("spin", t -> body.accept(t, cell.at(0)));
        });
  }
}
