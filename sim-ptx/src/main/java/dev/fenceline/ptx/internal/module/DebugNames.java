package dev.fenceline.ptx.internal.module;

import dev.fenceline.internal.Cancellation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names of inlined functions, which {@code .debug_str} spells out byte by byte. */
final class DebugNames {
  private static final Pattern STRING = Pattern.compile("(?<![\\w$])([\\w$]++):([^:$]*+)");
  private static final Pattern BYTE = Pattern.compile("(?<![\\w.])\\d{1,3}\\b");

  private final Map<String, Deferred<String>> names = new HashMap<>();

  DebugNames(List<Excerpt> sections) {
    for (Excerpt section : sections) {
      for (Matcher string = STRING.matcher(section.text); string.find(); ) {
        Cancellation.check();
        CharSequence bytes = section.text.subSequence(string.start(2), string.end(2));
        names.put(string.group(1), new Deferred<>(() -> decode(bytes)));
      }
    }
  }

  /** The simple name that a label stands for, or an empty string. */
  String at(String label) {
    Deferred<String> name = names.get(label);
    return name == null ? "" : name.get();
  }

  private static String decode(CharSequence bytes) {
    StringBuilder name = new StringBuilder();
    BYTE.matcher(bytes)
        .results()
        .mapToInt(digits -> Integer.parseInt(digits.group()))
        .filter(code -> code > 0)
        .forEach(name::appendCodePoint);
    return SourceName.of(name.toString()).simple();
  }
}
