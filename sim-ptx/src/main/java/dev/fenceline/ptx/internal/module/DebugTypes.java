package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.DebugEntries.Entry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The layouts of the structs in a module that was compiled with {@code -G}. */
public final class DebugTypes {
  private static final int ARRAY = 0x01;
  private static final int CLASS = 0x02;
  private static final int ENUMERATION = 0x04;
  private static final int PARAMETER = 0x05;
  private static final int MEMBER = 0x0d;
  private static final int POINTER = 0x0f;
  private static final int REFERENCE = 0x10;
  private static final int STRUCTURE = 0x13;
  private static final int UNION = 0x17;
  private static final int INHERITANCE = 0x1c;
  private static final int BASE_TYPE = 0x24;

  private static final int NAME = 0x03;
  private static final int BYTE_SIZE = 0x0b;
  private static final int BIT_OFFSET = 0x0c;
  private static final int BIT_SIZE = 0x0d;
  private static final int CONST_VALUE = 0x1c;
  private static final int UPPER_BOUND = 0x2f;
  private static final int COUNT = 0x37;
  private static final int LOCATION = 0x38;
  private static final int ENCODING = 0x3e;
  private static final int TYPE = 0x49;
  private static final int LINKAGE_NAME = 0x2007;

  private static final int FLOAT = 4;
  private static final int SIGNED = 5;
  private static final int SIGNED_CHAR = 6;

  /** nvcc makes a base class a member, with a name that starts so. */
  private static final List<String> BASE_PREFIXES = List.of("__b_", "__v_");

  private static final Map<String, Type> HALVES =
      Map.of("__half", Type.F16, "__nv_bfloat16", Type.BF16);

  private final Map<Long, Entry> entries;

  public DebugTypes(String ptx) {
    entries = DebugEntries.of(ptx);
  }

  /** The types of a struct's own members, in order. */
  public List<SourceType> membersOf(String struct) {
    return entries.values().stream()
        .filter(entry -> entry.tag() == STRUCTURE && entry.text(NAME).equals(struct))
        .findFirst()
        .orElseThrow(() -> new BadInputException("nvcc's debug information lacks " + struct))
        .children()
        .stream()
        .map(this::typeOf)
        .toList();
  }

  /** A function's parameters in order, with no offsets; none if it is not described. */
  public List<SourceType.Field> parametersOf(String symbol) {
    return entries.values().stream()
        .filter(entry -> entry.text(LINKAGE_NAME).equals(symbol))
        .limit(1)
        .flatMap(entry -> entry.children().stream())
        .filter(child -> child.tag() == PARAMETER)
        .map(child -> new SourceType.Field(child.text(NAME), 0, typeOf(child), 0, 0))
        .toList();
  }

  private SourceType typeOf(Entry user) {
    Entry entry = entries.get(user.number(TYPE));
    if (entry == null) {
      return new SourceType.Opaque("void", 0);
    }
    return switch (entry.tag()) {
      case POINTER, REFERENCE ->
          new SourceType.Scalar(Type.U64, Map.of(), Optional.of(() -> typeOf(entry)));
      case BASE_TYPE, ENUMERATION -> scalar(entry);
      case STRUCTURE, CLASS, UNION -> struct(entry);
      case ARRAY -> array(entry);
      // A typedef or a qualifier.
      default -> typeOf(entry);
    };
  }

  private static SourceType scalar(Entry entry) {
    long encoding = entry.number(ENCODING);
    String kind =
        encoding == FLOAT ? "F" : encoding == SIGNED || encoding == SIGNED_CHAR ? "S" : "U";
    Map<String, Long> constants = new LinkedHashMap<>();
    entry
        .children()
        .forEach(each -> constants.put(lastName(each.text(NAME)), each.number(CONST_VALUE)));
    return Stream.of(Type.values())
        .filter(type -> type.name().equals(kind + Byte.SIZE * entry.number(BYTE_SIZE)))
        .<SourceType>map(type -> new SourceType.Scalar(type, constants))
        .findFirst()
        .orElseGet(() -> new SourceType.Opaque(entry.text(NAME), entry.number(BYTE_SIZE)));
  }

  /** A constant of an enum has a mangled name, which ends with its own after that one's length. */
  private static String lastName(String symbol) {
    String text = symbol.startsWith("_ZN") ? symbol.substring(0, symbol.length() - 1) : symbol;
    for (int start = 0; start < text.length() && symbol.startsWith("_Z"); start++) {
      if (text.substring(0, start).endsWith(String.valueOf(text.length() - start))) {
        return text.substring(start);
      }
    }
    return symbol;
  }

  private SourceType array(Entry entry) {
    SourceType type = typeOf(entry);
    for (int i = entry.children().size() - 1; i >= 0; i--) {
      Entry range = entry.children().get(i);
      boolean bounded = range.attributes().containsKey(UPPER_BOUND);
      type =
          new SourceType.Array(type, bounded ? range.number(UPPER_BOUND) + 1 : range.number(COUNT));
    }
    return type;
  }

  private SourceType struct(Entry entry) {
    Type half = HALVES.get(entry.text(NAME));
    if (half != null) {
      return new SourceType.Scalar(half, Map.of());
    }
    List<SourceType.Field> fields = new ArrayList<>();
    for (Entry member : entry.children()) {
      if ((member.tag() == MEMBER || member.tag() == INHERITANCE)
          && member.attributes().get(LOCATION) instanceof ByteBuffer location) {
        // The location is `DW_OP_plus_uconst offset`.
        add(member, DebugEntries.unsigned(location.duplicate().position(1)), fields);
      }
    }
    return new SourceType.Struct(entry.text(NAME), entry.number(BYTE_SIZE), fields);
  }

  private void add(Entry member, long offset, List<SourceType.Field> fields) {
    String name = member.text(NAME);
    SourceType type = typeOf(member);
    if (!name.isEmpty() && BASE_PREFIXES.stream().noneMatch(name::startsWith)) {
      int width = (int) member.number(BIT_SIZE);
      // A bit-field's offset counts from the highest bit.
      long shift = Byte.SIZE * type.bytes() - member.number(BIT_OFFSET) - width;
      // It hides a base's field of its name.
      fields.removeIf(field -> field.name().equals(name));
      fields.add(new SourceType.Field(name, offset, type, width == 0 ? 0 : (int) shift, width));
    } else if (type instanceof SourceType.Struct inner) {
      for (SourceType.Field field : inner.fields()) {
        fields.add(
            new SourceType.Field(
                field.name(), offset + field.offset(), field.type(), field.shift(), field.width()));
      }
    }
  }
}
