package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Cancellation;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the DWARF 2 entries that {@code nvcc -G} spells out in a module's sections. */
final class DebugEntries {
  private static final Pattern DATA = Pattern.compile("\\.b(8|16|32|64)\\s++([^\\n/]++)");
  private static final int HEADER_BYTES = 11;

  /** An entry's attributes are numbers, texts or, for a block, buffers. */
  record Entry(int tag, Map<Integer, Object> attributes, List<Entry> children) {
    long number(int attribute) {
      return attributes.get(attribute) instanceof Long number ? number : 0;
    }

    String text(int attribute) {
      return attributes.get(attribute) instanceof String text ? text : "";
    }
  }

  private record Abbreviation(int tag, boolean hasChildren, Map<Integer, Integer> forms) {}

  private DebugEntries() {}

  /** The entries by their offsets, which is how one refers to another. */
  static Map<Long, Entry> of(String ptx) {
    Map<Long, Abbreviation> abbreviations = abbreviations(section(ptx, "debug_abbrev"));
    ByteBuffer info = section(ptx, "debug_info").position(HEADER_BYTES);
    Map<Long, Entry> entries = new LinkedHashMap<>();
    Deque<Entry> open = new ArrayDeque<>();
    while (info.hasRemaining()) {
      Cancellation.check();
      long offset = info.position();
      Abbreviation shape = abbreviations.get(unsigned(info));
      if (shape == null) {
        open.poll();
        continue;
      }
      Entry entry = new Entry(shape.tag, new HashMap<>(), new ArrayList<>());
      shape.forms.forEach((attribute, form) -> entry.attributes.put(attribute, value(info, form)));
      entries.put(offset, entry);
      if (!open.isEmpty()) {
        open.element().children.add(entry);
      }
      if (shape.hasChildren) {
        open.push(entry);
      }
    }
    return entries;
  }

  private static Map<Long, Abbreviation> abbreviations(ByteBuffer bytes) {
    Map<Long, Abbreviation> all = new HashMap<>();
    for (long code = unsigned(bytes); code != 0; code = unsigned(bytes)) {
      Abbreviation shape =
          new Abbreviation((int) unsigned(bytes), bytes.get() != 0, new LinkedHashMap<>());
      for (long attribute = unsigned(bytes), form = unsigned(bytes);
          attribute != 0;
          attribute = unsigned(bytes), form = unsigned(bytes)) {
        shape.forms.put((int) attribute, (int) form);
      }
      all.put(code, shape);
    }
    return all;
  }

  /** A label stands as 0, since no type needs its value. */
  private static ByteBuffer section(String ptx, String name) {
    Matcher section =
        Pattern.compile("\\.section\\s++\\." + name + "\\s*+\\{([^}]*+)").matcher(ptx);
    if (!section.find()) {
      throw new BadInputException("nvcc wrote no debug information");
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (Matcher data = DATA.matcher(section.group(1)); data.find(); ) {
      for (String item : data.group(2).split(",", -1)) {
        String word = item.strip();
        long value = word.matches("-?\\d++") ? new BigInteger(word).longValue() : 0;
        for (int bit = 0; bit < Integer.parseInt(data.group(1)); bit += Byte.SIZE) {
          bytes.write((int) (value >>> bit));
        }
      }
    }
    return ByteBuffer.wrap(bytes.toByteArray()).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** The forms are those of DWARF 2, section 7.5.4. */
  private static Object value(ByteBuffer bytes, int form) {
    return switch (form) {
      case 0x0b, 0x0c, 0x11 -> Byte.toUnsignedLong(bytes.get());
      case 0x05, 0x12 -> Short.toUnsignedLong(bytes.getShort());
      case 0x06, 0x13 -> Integer.toUnsignedLong(bytes.getInt());
      case 0x01, 0x07, 0x10, 0x14 -> bytes.getLong();
      case 0x0f, 0x15 -> unsigned(bytes);
      case 0x0d -> signed(bytes);
      case 0x0a -> block(bytes, Byte.toUnsignedInt(bytes.get()));
      case 0x03 -> block(bytes, Short.toUnsignedInt(bytes.getShort()));
      case 0x04 -> block(bytes, bytes.getInt());
      case 0x09 -> block(bytes, (int) unsigned(bytes));
      case 0x08 -> text(bytes);
      default ->
          throw new BadInputException(
              "nvcc's debug information has the form 0x%x, which is not supported".formatted(form));
    };
  }

  private static ByteBuffer block(ByteBuffer bytes, int length) {
    ByteBuffer block = bytes.slice(bytes.position(), length);
    bytes.position(bytes.position() + length);
    return block;
  }

  private static String text(ByteBuffer bytes) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    for (byte next = bytes.get(); next != 0; next = bytes.get()) {
      text.write(next);
    }
    return text.toString(StandardCharsets.UTF_8);
  }

  /** A number in LEB128. */
  static long unsigned(ByteBuffer bytes) {
    long value = 0;
    byte next = -1;
    for (int shift = 0; next < 0; shift += 7) {
      next = bytes.get();
      value |= (next & 0x7FL) << shift;
    }
    return value;
  }

  private static long signed(ByteBuffer bytes) {
    int start = bytes.position();
    long value = unsigned(bytes);
    int spare = Math.max(0, Long.SIZE - 7 * (bytes.position() - start));
    return value << spare >> spare;
  }
}
