package dev.fenceline.internal.program.matrix;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction.Multiply;
import dev.fenceline.internal.program.Site;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Says where an unknown value may come from. */
public final class UnknownProducts {
  private UnknownProducts() {}

  /** The products of some code that are not computed. */
  public static IntStream in(Code code) {
    return IntStream.range(0, code.instructions().size())
        .filter(
            pc -> code.instructions().get(pc) instanceof Multiply one && one.form().isUnknown());
  }

  public static String describe(List<Site> origins) {
    String lines =
        origins.stream()
            .map(site -> site.file() + ":" + site.line())
            .distinct()
            .collect(Collectors.joining(" or "));
    return "an unknown value: the result of a matrix product that is not computed"
        + (lines.isEmpty() ? "" : ", such as the one at " + lines);
  }
}
