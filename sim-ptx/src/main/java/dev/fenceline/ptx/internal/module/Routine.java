package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.BadInputException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A kernel or a device function.
 *
 * @param tuning directives such as {@code maxntid}, with their numbers
 * @param text of its body, which is far cheaper to search than to parse
 */
public record Routine(
    Spot spot,
    String name,
    boolean isKernel,
    List<Declaration> results,
    List<Declaration> parameters,
    Map<String, List<Long>> tuning,
    Supplier<CharSequence> text,
    Supplier<Statement.Block> parsed) {
  /**
   * Parses the body, the first time.
   *
   * @throws BadInputException at its first mistake
   */
  public Statement.Block body() {
    return parsed.get();
  }
}
