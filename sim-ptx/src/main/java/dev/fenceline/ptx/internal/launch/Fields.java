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
import java.util.ArrayList;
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

  private static final int WIDEST = 16;
  private static final int LONGEST_VECTOR = 4;

  private record Field(int offset, Type type) {
    int end() {
      return offset + type.bytes();
    }
  }

  /** How a layout may depart from what is known, the likeliest first. */
  private enum Fit {
    /** It fills the struct, and each field that is loaded has the size of its load. */
    EXACT,
    /** The same, with the padding of vectors and nested structs. */
    PADDED,
    /** It fills the struct, and a load may take just a part of a field. */
    NARROWED,
    SHORT
  }

  private final Declaration declaration;
  private final List<Datum> values;
  private final NavigableMap<Integer, Type> loads;
  private final Deque<Field> chosen = new ArrayDeque<>();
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
    List<Field> fields = layOut();
    int end = fields.isEmpty() ? 0 : fields.get(fields.size() - 1).end();
    if (end > declaration.bytes()) {
      throw new BadInputException(
          "these values take %s bytes, and there is room for %s"
              .formatted(end, declaration.bytes()));
    }
    byte[] bytes = new byte[end];
    for (int i = 0; i < fields.size(); i++) {
      Field field = fields.get(i);
      put(bytes, field.offset(), field.type().bytes(), values.get(i).bits(field.type()));
    }
    return bytes;
  }

  private List<Field> layOut() {
    boolean opaque = declaration.type().equals("b8");
    if (opaque
        && values.size() <= MOST_SEARCHED
        && Stream.of(Fit.values())
            .filter(fit -> !restIsZero || fit == Fit.SHORT)
            .anyMatch(fit -> choose(0, fit, 0))) {
      return List.copyOf(chosen);
    }
    Type element = elementOf(declaration);
    List<Field> fields = new ArrayList<>();
    int end = 0;
    for (Datum value : values) {
      Type type =
          opaque
              ? candidates(value, 0).get(0)
              : declaration.type().startsWith("b") ? suited(value, element) : element;
      Field field = new Field(aligned(end, type.bytes()), type);
      fields.add(field);
      end = field.end();
    }
    return fields;
  }

  /** A vector has no padding inside, and {@code vectorEnd} is where the latest one ends. */
  private boolean choose(int offset, Fit fit, int vectorEnd) {
    if (offset > declaration.bytes()) {
      return false;
    } else if (chosen.size() == values.size()) {
      return fit == Fit.SHORT
          || (aligned(offset, Math.max(1, declaration.alignment())) == declaration.bytes()
              && loads.ceilingKey(offset) == null);
    }
    tries = chosen.isEmpty() ? 0 : tries + 1;
    Datum value = values.get(chosen.size());
    for (Field field :
        tries > MOST_TRIES
            ? List.<Field>of()
            : places(value, offset, fit == Fit.PADDED && offset >= vectorEnd)) {
      Type type = field.type();
      Type loaded = loads.get(field.offset());
      boolean asLoaded = loaded != null && loaded.bytes() == type.bytes();
      boolean fits =
          loads.subMap(offset, field.offset()).isEmpty()
              && loads.subMap(field.offset() + 1, field.end()).isEmpty()
              && !(value instanceof Datum.Pointer && loaded != null && loaded.isFloat())
              && (fit == Fit.NARROWED
                  || fit == Fit.SHORT
                  || ((asLoaded || loaded == null) && holds(type, value)));
      chosen.addLast(
          new Field(field.offset(), suited(value, loaded != null && asLoaded ? loaded : type)));
      boolean padded = field.offset() > aligned(offset, type.bytes());
      int unit = Math.min(WIDEST, Integer.lowestOneBit(field.offset()));
      if (fits
          && choose(
              field.end(),
              fit,
              padded ? field.offset() + Math.min(unit, declaration.alignment()) : vectorEnd)) {
        return true;
      }
      chosen.removeLast();
    }
    return false;
  }

  /** Where the next value may go, the likeliest first. */
  private List<Field> places(Datum value, int offset, boolean mayPad) {
    List<Field> places = new ArrayList<>();
    int most = mayPad ? Math.min(WIDEST, declaration.alignment()) : 0;
    for (int alignment = most; alignment > 1; alignment /= 2) {
      int start = aligned(offset, alignment);
      for (Type type : candidates(value, start)) {
        Field padded = new Field(start, type);
        if (start > aligned(offset, type.bytes())
            && !places.contains(padded)
            && isPadding(alignment, type)) {
          places.add(padded);
        }
      }
    }
    for (Type type : candidates(value, offset)) {
      places.add(new Field(aligned(offset, type.bytes()), type));
    }
    return places;
  }

  /** Whether a struct of an alignment can end here, or a vector of that size can begin. */
  private boolean isPadding(int alignment, Type next) {
    return chosen.stream().anyMatch(field -> field.type().bytes() == alignment)
        || (alignment / next.bytes() <= Math.min(LONGEST_VECTOR, values.size() - chosen.size()));
  }

  private static boolean holds(Type type, Datum value) {
    return !(value instanceof Datum.Whole whole)
        || type.isFloat()
        || whole.value().bitLength() <= type.bytes() * Byte.SIZE;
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
