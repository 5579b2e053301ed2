package dev.fenceline.ptx.internal.launch;

import static dev.fenceline.kernel.Type.F16;
import static dev.fenceline.kernel.Type.F32;
import static dev.fenceline.kernel.Type.F64;
import static dev.fenceline.kernel.Type.U16;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.Declaration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Lays values out in a parameter or a variable. PTX does not keep a struct's fields, so a number's
 * size comes from how the kernel loads it, or else from what fills the struct exactly.
 */
final class Fields {
  private static final int MOST_TRIES = 20_000;
  private static final int MOST_SEARCHED = 512;

  private final Declaration declaration;
  private final List<Datum> values;
  private final NavigableMap<Integer, Type> loads;
  private final Deque<Type> chosen = new ArrayDeque<>();
  private final boolean restIsZero;
  private int tries;

  private Fields(
      Declaration declaration,
      List<Datum> values,
      NavigableMap<Integer, Type> loads,
      boolean restIsZero) {
    this.restIsZero = restIsZero;
    this.declaration = declaration;
    this.values = values;
    this.loads = loads;
  }

  /**
   * The bytes of a kernel's parameter.
   *
   * @param restIsZero whether the values may stop short of what the kernel reads
   */
  static byte[] ofParameter(
      Declaration parameter, ParameterUse use, List<Datum> values, boolean restIsZero) {
    byte[] bytes = new Fields(parameter, values, use.loads(), restIsZero).pack();
    Map.Entry<Integer, Type> missed = use.loads().ceilingEntry(bytes.length);
    boolean isShort = aligned(bytes.length, Math.max(1, parameter.alignment())) < parameter.bytes();
    if (!restIsZero && (missed != null || (isShort && use.escapes()))) {
      throw new BadInputException(
          "these values fill %s of its %s bytes, and the kernel %s; give the rest, or end the list with `...` if it is zero"
              .formatted(
                  bytes.length,
                  parameter.bytes(),
                  missed == null
                      ? "takes its address"
                      : "also reads the %s at byte %s"
                          .formatted(
                              missed.getValue().name().toLowerCase(Locale.ROOT), missed.getKey())));
    }
    return bytes;
  }

  static byte[] ofVariable(Declaration variable, List<Datum> values) {
    return new Fields(variable, values, new TreeMap<>(), false).pack();
  }

  /** The type of a variable's elements. An array of bytes gives its own away by its alignment. */
  static Type elementOf(Declaration variable) {
    if (!variable.type().equals("b8")) {
      return named(variable.type()).orElse(U64);
    }
    int size =
        variable.alignment() > Long.BYTES
            ? Integer.BYTES
            : Math.max(1, Integer.highestOneBit(variable.alignment()));
    return variable.bytes() % size == 0 ? unsigned(size) : U8;
  }

  static void put(byte[] bytes, long offset, int size, long bits) {
    for (int i = 0; i < size; i++) {
      bytes[(int) offset + i] = (byte) (i < Long.BYTES ? bits >>> (Byte.SIZE * i) : 0);
    }
  }

  static long get(byte[] bytes, int offset, int size) {
    long bits = 0;
    for (int i = 0; i < size && offset + i < bytes.length; i++) {
      bits |= (bytes[offset + i] & 0xFFL) << (Byte.SIZE * i);
    }
    return bits;
  }

  private byte[] pack() {
    Type element = elementOf(declaration);
    List<Type> types;
    if (!declaration.type().equals("b8")) {
      types =
          values.stream()
              .map(value -> declaration.type().startsWith("b") ? suited(value, element) : element)
              .toList();
    } else if (values.size() <= MOST_SEARCHED
        && ((!restIsZero && choose(0, true)) || choose(0, false))) {
      types = List.copyOf(chosen);
    } else {
      types = values.stream().map(value -> candidates(value, 0).get(0)).toList();
    }
    int end = 0;
    for (Type type : types) {
      end = aligned(end, type.bytes()) + type.bytes();
    }
    if (end > declaration.bytes()) {
      throw new BadInputException(
          "these values take %s bytes, and there is room for %s"
              .formatted(end, declaration.bytes()));
    }
    byte[] bytes = new byte[end];
    int offset = 0;
    for (int i = 0; i < types.size(); i++) {
      offset = aligned(offset, types.get(i).bytes());
      put(bytes, offset, types.get(i).bytes(), values.get(i).bits(types.get(i)));
      offset += types.get(i).bytes();
    }
    return bytes;
  }

  private boolean choose(int offset, boolean fills) {
    if (offset > declaration.bytes()) {
      return false;
    } else if (chosen.size() == values.size()) {
      return !fills
          || (aligned(offset, Math.max(1, declaration.alignment())) == declaration.bytes()
              && loads.ceilingKey(offset) == null);
    }
    tries = chosen.isEmpty() ? 0 : tries + 1;
    Datum value = values.get(chosen.size());
    for (Type type : tries > MOST_TRIES ? List.<Type>of() : candidates(value, offset)) {
      int start = aligned(offset, type.bytes());
      Type loaded = loads.get(start);
      boolean fits =
          loads.subMap(offset, start).isEmpty()
              && loads.subMap(start + 1, start + type.bytes()).isEmpty()
              && !(value instanceof Datum.Pointer && loaded != null && loaded.isFloat());
      chosen.addLast(
          suited(value, loaded != null && loaded.bytes() == type.bytes() ? loaded : type));
      if (fits && choose(start + type.bytes(), fills)) {
        return true;
      }
      chosen.removeLast();
    }
    return false;
  }

  /** The types that a field may have, the likeliest first. */
  private List<Type> candidates(Datum value, int offset) {
    if (value instanceof Datum.Pointer) {
      return List.of(U64);
    } else if (value instanceof Datum.Typed typed) {
      return List.of(typed.type());
    }
    Map.Entry<Integer, Type> next = loads.ceilingEntry(offset);
    Stream<Type> loaded =
        next != null && aligned(offset, next.getValue().bytes()) == next.getKey()
            ? Stream.of(next.getValue())
            : Stream.empty();
    List<Type> types =
        Stream.concat(loaded, Stream.of(U32, U64, U16, U8))
            .filter(type -> type.bytes() <= Math.max(1, declaration.alignment()))
            .map(type -> suited(value, type))
            .distinct()
            .toList();
    return types.isEmpty() ? List.of(U8) : types;
  }

  /** Floats are often moved as bits. */
  private static Type suited(Datum value, Type type) {
    return value instanceof Datum.Real && !type.isFloat() && type.bytes() > 1
        ? List.of(F16, F32, F64).get(Integer.numberOfTrailingZeros(type.bytes()) - 1)
        : type;
  }

  static Optional<Type> named(String name) {
    return Stream.of(Type.values())
        .filter(type -> type.name().equalsIgnoreCase(name.replaceFirst("^b(?=\\d)", "u")))
        .findFirst();
  }

  private static Type unsigned(int bytes) {
    return List.of(U8, U16, U32, U64).get(Integer.numberOfTrailingZeros(bytes));
  }

  private static int aligned(int offset, int alignment) {
    return (offset + alignment - 1) / alignment * alignment;
  }
}
