package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.kernel.Type.S16;
import static dev.fenceline.kernel.Type.S32;
import static dev.fenceline.kernel.Type.S64;
import static dev.fenceline.kernel.Type.S8;
import static dev.fenceline.kernel.Type.U16;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A PTX type: one element, or two side by side. A predicate is {@link Type#U8}.
 *
 * @param name as in an opcode
 */
record Format(String name, Type element, int lanes) {
  private static final Map<String, Format> BY_NAME = byName();

  static Optional<Format> named(String name) {
    return Optional.ofNullable(BY_NAME.get(name));
  }

  private static Map<String, Format> byName() {
    List<Format> all =
        new ArrayList<>(List.of(new Format("pred", Type.U8, 1), new Format("b128", U64, 2)));
    for (Type type : Type.values()) {
      String name = type.name().toLowerCase(Locale.ROOT);
      all.add(new Format(name, type, 1));
      if (name.startsWith("u")) {
        all.add(new Format("b" + name.substring(1), type, 1));
      }
      if (type.bytes() == Short.BYTES || type == Type.F32) {
        all.add(new Format(name + "x2", type, 2));
      }
    }
    return all.stream().collect(Collectors.toUnmodifiableMap(Format::name, format -> format));
  }

  static int bits(Type type) {
    return type.bytes() * Byte.SIZE;
  }

  static Type integer(int bytes, boolean signed) {
    return (signed ? List.of(S8, S16, S32, S64) : List.of(U8, U16, U32, U64))
        .get(Integer.numberOfTrailingZeros(bytes));
  }

  boolean isPredicate() {
    return name.equals("pred");
  }

  /** Whether a value takes two registers. */
  boolean isWide() {
    return name.equals("b128");
  }

  /** The type of a whole register. */
  Type whole() {
    return lanes == 1 || isWide() ? element : integer(lanes * element.bytes(), false);
  }
}
