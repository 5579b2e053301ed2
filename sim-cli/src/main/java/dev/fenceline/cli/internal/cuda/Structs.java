package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Initialiser;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.SourceType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/** Fills a value of a C++ type from what a scenario gives for it. What is not given is zero. */
final class Structs {
  static final int MOST_BYTES = 1 << 26;

  /** The indices of arrays that lie one inside another, the outermost first. */
  private static final List<String> INDICES = List.of(Bindings.INDEX, "j", "k");

  /** A field that was given no value, nor said to be zero. */
  record Omitted(String path, int start, int end) {}

  /** Where a value goes. */
  private record Slot(String path, int offset, SourceType type, int shift, int width, int depth) {
    Slot of(SourceType.Field field) {
      return new Slot(
          path.isEmpty() ? field.name() : path + "." + field.name(),
          offset + (int) field.offset(),
          field.type(),
          field.shift(),
          field.width(),
          depth);
    }

    Slot at(SourceType element, int index) {
      int start = offset + index * (int) element.bytes();
      return new Slot(path + "[" + index + "]", start, element, 0, 0, depth + 1);
    }

    String name() {
      return path.isEmpty() ? "this" : "`" + path + "`";
    }

    int firstBit() {
      return Byte.SIZE * offset + shift;
    }

    int endBit() {
      return firstBit() + (width > 0 ? width : Byte.SIZE * (int) type.bytes());
    }
  }

  private final Data data;
  private final byte[] bytes;
  private final BitSet written = new BitSet();
  private final List<Slot> omitted = new ArrayList<>();

  Structs(Data data, SourceType type, Initialiser value, Bindings bindings) {
    if (type.bytes() > MOST_BYTES) {
      throw value.place().mistake("values are given for more than the limit of 64 MiB of structs");
    }
    this.data = data;
    bytes = new byte[(int) type.bytes()];
    fill(new Slot("", 0, type, 0, 0, 0), value, bindings);
  }

  byte[] bytes() {
    return bytes;
  }

  /** A member of a union does not count if another has a value. */
  List<Omitted> omitted() {
    return omitted.stream()
        .filter(slot -> written.get(slot.firstBit(), slot.endBit()).isEmpty())
        .map(slot -> new Omitted(slot.path, slot.offset, slot.offset + (int) slot.type.bytes()))
        .toList();
  }

  private void fill(Slot slot, Initialiser value, Bindings bindings) {
    Cancellation.check();
    byte[] map =
        slot.type.bytes() == TensorMap.BYTES
            ? data.tensorMaps().named(value, bindings).orElse(null)
            : null;
    if (map != null) {
      System.arraycopy(map, 0, bytes, slot.offset, map.length);
      written.set(slot.firstBit(), slot.endBit());
    } else if (slot.type instanceof SourceType.Array array) {
      array(slot, array, value, bindings);
    } else if (slot.type instanceof SourceType.Struct struct) {
      struct(slot, struct, value, bindings);
    } else if (!(value instanceof Initialiser.Single single)) {
      throw value.place().mistake(slot.name() + " takes one value, and has no fields or elements");
    } else if (slot.type instanceof SourceType.Scalar scalar) {
      scalar(slot, scalar, single.place(), bindings);
    } else if (!isZero(value)) {
      throw value.place().mistake(slot.name() + " has a type whose only value here can be 0");
    }
  }

  private void scalar(Slot slot, SourceType.Scalar scalar, Given given, Bindings bindings) {
    Long constant = scalar.constants().get(given.text().replaceFirst("^(\\w*+::)++", ""));
    Given placed =
        new Given(
            given.text(),
            message -> given.mistake(slot.path.isEmpty() ? message : slot.name() + ": " + message));
    List<Long> values =
        constant != null ? List.of(constant) : data.elements(placed, scalar.type(), bindings);
    if (values.size() != 1) {
      throw given.mistake(slot.name() + " is no array, so it cannot take every GPU's pointer");
    }
    long value = values.get(0);
    if (slot.width > 0
        && BigInteger.valueOf(value).bitLength() + (value < 0 ? 1 : 0) > slot.width) {
      throw placed.mistake("%s does not fit in %s bits".formatted(value, slot.width));
    }
    put(slot, value, given);
  }

  private void put(Slot slot, long value, Given place) {
    int first = slot.firstBit();
    if (!written.get(first, slot.endBit()).isEmpty()) {
      throw place.mistake(slot.name() + " shares its bytes with another field that has a value");
    }
    written.set(first, slot.endBit());
    for (int bit = first; bit < slot.endBit(); bit++) {
      bytes[bit / Byte.SIZE] |= (byte) ((value >>> (bit - first) & 1) << (bit % Byte.SIZE));
    }
  }

  /** A list gives the first elements; anything else is a formula for all. */
  private void array(Slot slot, SourceType.Array array, Initialiser value, Bindings bindings) {
    boolean isList = value instanceof Initialiser.Items || isEach(value, array);
    List<Initialiser> items =
        value instanceof Initialiser.Items list ? withoutRest(list) : List.of(value);
    int index = 0;
    for (int step = 0; step < (isList ? items.size() : array.count()); step++) {
      Initialiser item = items.get(isList ? step : 0);
      Bindings own =
          slot.depth < INDICES.size() ? bindings.with(INDICES.get(slot.depth), index) : bindings;
      if (isEach(item, array)) {
        for (long pointer : data.elements(item.place(), Type.U64, own)) {
          put(element(slot, array, index++, item), pointer, item.place());
        }
      } else {
        fill(element(slot, array, index++, item), item, own);
      }
    }
  }

  private static boolean isEach(Initialiser value, SourceType.Array array) {
    return value instanceof Initialiser.Single
        && Data.isEach(value.place())
        && array.element() instanceof SourceType.Scalar scalar
        && scalar.bytes() == Long.BYTES;
  }

  private static Slot element(Slot slot, SourceType.Array array, int index, Initialiser item) {
    if (index >= array.count()) {
      throw item.place()
          .mistake("%s has room for only %s elements".formatted(slot.name(), array.count()));
    }
    return slot.at(array.element(), index);
  }

  private void struct(Slot slot, SourceType.Struct struct, Initialiser value, Bindings bindings) {
    List<SourceType.Field> fields = struct.fields();
    List<SourceType.Field> left = new ArrayList<>(fields);
    boolean restIsZero = isZero(value);
    if (value instanceof Initialiser.Named named) {
      restIsZero = named.restIsZero();
      for (Initialiser.Field given : named.fields()) {
        SourceType.Field field = field(struct, given.name());
        left.remove(field);
        fill(slot.of(field), given.value(), bindings);
      }
    } else if (value instanceof Initialiser.Items list
        && (fields.size() != 1 || !isArray(fields))) {
      List<Initialiser> items = withoutRest(list);
      restIsZero = items.size() < list.items().size();
      if (items.size() > fields.size()) {
        throw value.place().mistake("%s has only %s fields".formatted(slot.name(), fields.size()));
      }
      items.forEach(item -> fill(slot.of(left.remove(0)), item, bindings));
    } else if (fields.size() == 1) {
      // A wrapper, such as cuda::atomic or std::array, takes the value of what it wraps.
      fill(slot.of(left.remove(0)), value, bindings);
    } else if (!restIsZero) {
      throw value
          .place()
          .mistake(
              "%s is a `%s`; give its fields by name: %s"
                  .formatted(slot.name(), struct.name(), String.join(", ", names(struct))));
    }
    if (!restIsZero) {
      left.forEach(field -> omitted.add(slot.of(field)));
    }
  }

  private static boolean isArray(List<SourceType.Field> fields) {
    return fields.get(0).type() instanceof SourceType.Array;
  }

  private static SourceType.Field field(SourceType.Struct struct, Given name) {
    List<String> names = names(struct);
    String known =
        Optional.of(name.text())
            .filter(names::contains)
            .orElseGet(() -> name.oneOf("field of `" + struct.name() + "`,", names));
    return struct.fields().get(names.lastIndexOf(known));
  }

  private static List<String> names(SourceType.Struct struct) {
    return struct.fields().stream().map(SourceType.Field::name).toList();
  }

  private static List<Initialiser> withoutRest(Initialiser.Items list) {
    List<Initialiser> items = list.items();
    boolean open =
        !items.isEmpty() && items.get(items.size() - 1).place().text().equals(Initialiser.REST);
    return open ? items.subList(0, items.size() - 1) : items;
  }

  private static boolean isZero(Initialiser value) {
    return value.place().text().equals("0");
  }
}
