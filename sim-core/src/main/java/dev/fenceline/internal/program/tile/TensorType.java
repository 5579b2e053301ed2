package dev.fenceline.internal.program.tile;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.List;

/** The elements of a tensor, in the order of {@code tensormap.replace}'s {@code .elemtype}. */
public enum TensorType {
  U8(Type.U8, 0),
  U16(Type.U16, 1),
  U32(Type.U32, 2),
  S32(Type.S32, 3),
  U64(Type.U64, 4),
  S64(Type.S64, 5),
  F16(Type.F16, 6),
  F32(Type.F32, 7),
  F32_FTZ(Type.F32, 10),
  F64(Type.F64, 8),
  BF16(Type.BF16, 9),
  TF32(Type.F32, 11),
  TF32_FTZ(Type.F32, 12);

  static final List<TensorType> ALL = List.of(values());

  private final Type type;
  private final int inDriver;

  TensorType(Type type, int inDriver) {
    this.type = type;
    this.inDriver = inDriver;
  }

  public Type type() {
    return type;
  }

  /** Its {@code CUtensorMapDataType}. */
  public int inDriver() {
    return inDriver;
  }

  int bytes() {
    return type.bytes();
  }

  /** Whether a load rounds each element to ten bits of mantissa. */
  boolean isRoundedOnLoad() {
    return this == TF32 || this == TF32_FTZ;
  }

  /** What a reduction does to elements of this type: PTX ISA 9.7.9.25.5.3. */
  Operator reduction(Operator named) {
    boolean integer = !type.isFloat() && bytes() >= Integer.BYTES;
    boolean defined =
        switch (named) {
          case ADD -> type.isFloat() || (integer && this != S64);
          case MIN, MAX -> integer || this == F16 || this == BF16;
          case INC, DEC -> this == U32;
          default -> integer && this != S64;
        };
    if (!defined) {
      throw new TileMisuse(
          "a tensor reduction has no `.%s` for elements of type %s"
              .formatted(Words.of(named), Words.of(this)));
    }
    return named == Operator.ADD && (this == F32_FTZ || this == TF32_FTZ)
        ? Operator.ADD_FTZ
        : named;
  }
}
