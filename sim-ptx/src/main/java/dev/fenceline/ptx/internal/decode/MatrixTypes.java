package dev.fenceline.ptx.internal.decode;

import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.matrix.Element;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The qualifiers and operands that the instructions of tensor cores have in common. */
final class MatrixTypes {
  /** As in {@code .m16n8k16}. */
  record Shape(int m, int n, int k) {}

  private static final Pattern SHAPE = Pattern.compile("m\\d{1,3}n\\d{1,3}k\\d{1,3}");
  private static final String[] ELEMENTS =
      Stream.of(Element.values())
          .map(element -> element.name().toLowerCase(Locale.ROOT))
          .toArray(String[]::new);

  private MatrixTypes() {}

  static Shape shape(Step s) {
    List<Integer> sizes =
        Pattern.compile("[nk]")
            .splitAsStream(s.takeMatching(SHAPE).orElseThrow(s::unsupported).substring(1))
            .map(Integer::valueOf)
            .toList();
    return new Shape(sizes.get(0), sizes.get(1), sizes.get(2));
  }

  static boolean hasElement(Step s) {
    return Stream.of(ELEMENTS).anyMatch(s::has);
  }

  /** Takes the next type. */
  static Element element(Step s) {
    return Element.valueOf(s.takeOne(ELEMENTS).toUpperCase(Locale.ROOT));
  }

  /** Whether factors of two types can be summed in a third. */
  static boolean fit(Element a, Element b, Element sum) {
    return a.bits() == b.bits()
        && a.isFloat() == b.isFloat()
        && (a == b || a.bits() <= Byte.SIZE)
        && switch (a) {
          case B1, U4, S4, U8, S8 -> sum == Element.S32;
          case E4M3, E5M2, F16 -> sum == Element.F16 || sum == Element.F32;
          case BF16, TF32 -> sum == Element.F32;
          case F64 -> sum == Element.F64;
          case S32, F32 -> false;
        };
  }

  static List<Operand> values(Step s, int position, int count, Element element) {
    Type type = element == Element.F64 ? Type.F64 : Type.U32;
    return s.vector(position, count).stream().map(item -> s.value(item, type)).toList();
  }

  static List<Integer> targets(Step s, int count) {
    return s.vector(0, count).stream().map(s::target).toList();
  }
}
