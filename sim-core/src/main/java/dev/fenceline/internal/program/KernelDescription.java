package dev.fenceline.internal.program;

import dev.fenceline.kernel.Shape;
import java.util.List;

/** What a kernel can be given, and its defaults. */
public record KernelDescription(String name, String description, Shape shape, List<Param> params) {
  /**
   * One param.
   *
   * @param allowed in words, such as "upstream | repaired" or "0 to 255"
   */
  public record Param(String name, String byDefault, String allowed, String description) {}
}
