package dev.fenceline.cli.internal.host.build;

import dev.fenceline.cli.internal.scenario.Given;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The user's flags for one source, less those that Fenceline decides.
 *
 * @param compiling for every step but the link
 * @param linking libraries and their folders
 * @param architecture the one to compile for, as in {@code 90a}
 */
record ProgramFlags(
    List<String> compiling, List<String> linking, String architecture, boolean isRelocatable) {
  private static final String USUAL = "90a";
  private static final Set<String> TARGETS =
      Set.of("-arch", "--gpu-architecture", "-gencode", "--generate-code");

  /** These take a value too. They choose the machine code, the runtime, or where output goes. */
  private static final Set<String> DROPPED =
      Set.of(
          "-code",
          "--gpu-code",
          "-cudart",
          "--cudart",
          "-o",
          "--output-file",
          "-t",
          "--threads",
          "-compress-mode",
          "--compress-mode");

  private static final Pattern ARCHITECTURE =
      Pattern.compile("(?:^|arch=)\"?(?:sm|compute)_(\\d{2,3}[af]?)\\b");

  /** A later {@code -arch} replaces what came before; {@code -gencode} adds to it. */
  static ProgramFlags of(List<String> words, Given blamed) {
    List<String> compiling = new ArrayList<>();
    List<String> linking = new ArrayList<>();
    List<String> named = new ArrayList<>();
    boolean relocatable = false;
    for (Iterator<String> rest = words.iterator(); rest.hasNext(); ) {
      String word = rest.next();
      String name = word.replaceFirst("=.*", "");
      Supplier<String> value =
          () ->
              !name.equals(word)
                  ? word.substring(name.length() + 1)
                  : rest.hasNext() ? rest.next() : "";
      if (TARGETS.contains(name)) {
        if (name.contains("arch")) {
          named.clear();
        }
        named.add(architecture(value.get(), blamed));
      } else if (name.equals("-rdc") || name.equals("--relocatable-device-code")) {
        relocatable = value.get().equals("true");
      } else if (word.equals("-dc")) {
        relocatable = true;
      } else if (DROPPED.contains(name)) {
        var unused = value.get();
      } else if (word.equals("-l") || word.equals("-L")) {
        linking.add(word + value.get());
      } else if (name.equals("-Xlinker") || name.equals("--linker-options")) {
        linking.addAll(List.of(name, value.get()));
      } else if (word.matches("-L.+|-l(?!ineinfo$|to$).+")) {
        linking.add(word);
      } else {
        compiling.add(word);
      }
    }
    // The stand-in is linked in their place.
    linking.removeIf(word -> word.matches("-lcuda(rt|rt_static)?"));
    return new ProgramFlags(compiling, linking, nearestToH100(named), relocatable);
  }

  private static String architecture(String value, Given blamed) {
    Matcher named = ARCHITECTURE.matcher(value);
    if (named.find()) {
      return named.group(1);
    } else if (value.matches("native|all|all-major")) {
      return USUAL;
    }
    throw blamed.mistake("`%s` is not an architecture, such as `sm_90a`".formatted(value));
  }

  /** What an H100 would run, or else the oldest. */
  private static String nearestToH100(List<String> named) {
    return named.stream()
        .max(
            Comparator.<String>comparingInt(
                    name -> {
                      int number = Integer.parseInt(name.replaceFirst("[af]", ""));
                      return number <= 90 ? number : -number;
                    })
                .thenComparingInt(String::length))
        .orElse(USUAL);
  }

  /** Only PTX is needed, except by the linker of device code. */
  List<String> target() {
    String code = isRelocatable ? "[compute_%1$s,sm_%1$s]" : "compute_%1$s";
    return List.of(
        ("-gencode=arch=compute_%1$s,code=" + code).formatted(architecture),
        "-rdc=" + isRelocatable);
  }
}
