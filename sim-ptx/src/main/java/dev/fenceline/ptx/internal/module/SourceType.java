package dev.fenceline.ptx.internal.module;

import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** A C++ type, as the compiler laid it out. */
public sealed interface SourceType {
  long bytes();

  /**
   * A number, a pointer or an enum, which alone has {@code constants}.
   *
   * @param target what a pointer points to; found on demand, since a struct may point to its like
   */
  record Scalar(Type type, Map<String, Long> constants, Optional<Supplier<SourceType>> target)
      implements SourceType {
    public Scalar(Type type, Map<String, Long> constants) {
      this(type, constants, Optional.empty());
    }

    @Override
    public long bytes() {
      return type.bytes();
    }
  }

  /** An array of one dimension. */
  record Array(SourceType element, long count) implements SourceType {
    @Override
    public long bytes() {
      return element.bytes() * count;
    }
  }

  /** A struct, class or union. The fields of its bases and unnamed members count as its own. */
  record Struct(String name, long bytes, List<Field> fields) implements SourceType {}

  /** A type whose values cannot be written, such as a 128-bit integer. */
  record Opaque(String name, long bytes) implements SourceType {}

  /**
   * A member of a struct.
   *
   * @param shift for a bit-field, its lowest bit in the scalar at {@code offset}
   * @param width for a bit-field, its number of bits; otherwise 0
   */
  record Field(String name, long offset, SourceType type, int shift, int width) {}
}
