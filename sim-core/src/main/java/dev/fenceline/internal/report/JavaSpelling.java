package dev.fenceline.internal.report;

import dev.fenceline.internal.program.Site;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Spells PTX's fences as a Java kernel writes them. */
public final class JavaSpelling {
  private JavaSpelling() {}

  public static boolean isJava(Site site) {
    return site.file().endsWith(".java");
  }

  /** The call on a {@code GpuThread}, such as {@code fence(SC, SYS)}, if there is one. */
  public static Optional<String> call(String ptx) {
    List<String> parts = List.of(ptx.toUpperCase(Locale.ROOT).split("\\.", -1));
    if (parts.size() != 3 || !parts.get(0).equals("FENCE")) {
      return Optional.empty();
    }
    if (!parts.get(1).equals("PROXY")) {
      return Optional.of("fence(" + parts.get(1) + ", " + parts.get(2) + ")");
    }
    return Optional.of(
        parts.get(2).equals("ALIAS") ? "aliasFence()" : "proxyFence(" + parts.get(2) + ")");
  }

  /** An instruction in the language of a line. */
  public static String at(Site site, String ptx) {
    return call(ptx).filter(call -> isJava(site)).map(call -> "t." + call).orElse(ptx);
  }
}
