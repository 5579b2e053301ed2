package dev.fenceline.ptx.internal.module;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A variable, a parameter or some registers.
 *
 * @param space such as {@code reg} or {@code shared}
 * @param type such as {@code b32}
 * @param count how many elements; 0 for an array of unknown size
 * @param range for {@code %r<5>}, 5; otherwise 0
 * @param initial the first elements
 */
public record Declaration(
    Spot spot,
    String name,
    String space,
    String type,
    int alignment,
    long count,
    int range,
    boolean external,
    List<Argument> initial)
    implements Statement {
  private static final Pattern SIZED = Pattern.compile("(?:[bsuf]|bf)(8|16|32|64|128)(x2)?");

  public int elementBytes() {
    Matcher sized = SIZED.matcher(type);
    if (!sized.matches()) {
      throw spot.mistake("`%s` has the type `.%s`, which is not supported".formatted(name, type));
    }
    return Integer.parseInt(sized.group(1)) / Byte.SIZE * (sized.group(2) == null ? 1 : 2);
  }

  public long bytes() {
    return count * elementBytes();
  }

  /** Whether it takes up shared memory; the reader's own variables, named by a phrase, do not. */
  public boolean takesSharedMemory() {
    return space.equals("shared") && !name.contains(" ");
  }

  /** Whether the compiler made it, to hold a string. */
  public boolean isLiteral() {
    return name.startsWith("$str") || name.startsWith("__unnamed_");
  }
}
