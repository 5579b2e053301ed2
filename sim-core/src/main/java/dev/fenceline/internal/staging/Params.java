package dev.fenceline.internal.staging;

import dev.fenceline.internal.BadSettingException;
import dev.fenceline.internal.Suggestions;
import dev.fenceline.internal.program.KernelDescription;
import java.math.BigInteger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches the params that a user gave with those that a kernel reads. */
final class Params {
  private static final Pattern NUMBER = Pattern.compile("[+-]?(0x[0-9a-f]{1,32}|[0-9]{1,40})");

  private final Map<String, Map.Entry<String, String>> given = new LinkedHashMap<>();
  private final Map<String, KernelDescription.Param> declared = new LinkedHashMap<>();

  Params(Map<String, String> params) {
    for (Map.Entry<String, String> entry : params.entrySet()) {
      if (given.put(Settings.fold(entry.getKey()), entry) != null) {
        throw new BadSettingException(
            entry.getKey(), "param `" + entry.getKey() + "` is given twice; remove one");
      }
    }
  }

  List<KernelDescription.Param> declared() {
    return List.copyOf(declared.values());
  }

  long number(String name, long byDefault, long min, long max, String description) {
    String allowed = min + " to " + max;
    if (byDefault < min || byDefault > max) {
      throw new Refusal(
          "the default of param `" + name + "`, " + byDefault + ", is outside " + allowed);
    }
    Map.Entry<String, String> entry =
        declare(new KernelDescription.Param(name, Long.toString(byDefault), allowed, description));
    if (entry == null) {
      return byDefault;
    }
    String text = entry.getValue().strip().toLowerCase(Locale.ROOT).replaceFirst("\\.0+$", "");
    if (NUMBER.matcher(text).matches()) {
      BigInteger value = new BigInteger(text.replace("0x", ""), text.contains("0x") ? 16 : 10);
      if (value.bitLength() < Long.SIZE && value.longValue() >= min && value.longValue() <= max) {
        return value.longValue();
      }
    }
    throw badValue(entry, "a whole number from " + allowed);
  }

  <T> T oneOf(String name, T byDefault, List<T> options, String description) {
    List<String> words = options.stream().map(Params::word).toList();
    String allowed = String.join(" | ", words);
    Map.Entry<String, String> entry =
        declare(new KernelDescription.Param(name, word(byDefault), allowed, description));
    if (entry == null) {
      return byDefault;
    }
    String typed = Settings.fold(entry.getValue());
    for (T option : options) {
      if (typed.equals(word(option))
          || (option instanceof Enum<?> constant && typed.equals(Settings.fold(constant.name())))) {
        return option;
      }
    }
    throw badValue(entry, "one of " + allowed + Suggestions.didYouMean(typed, words));
  }

  void refuseUnread(String kernel) {
    List<String> names = declared().stream().map(KernelDescription.Param::name).toList();
    given.forEach(
        (folded, entry) -> {
          if (!declared.containsKey(folded)) {
            String key = entry.getKey();
            throw new BadSettingException(
                key, kernel + " has no param `" + key + "`" + hint(folded, names));
          }
        });
  }

  private static String hint(String key, List<String> names) {
    if (Settings.shapeKey(key).isPresent()) {
      return "; `" + key + "` is part of the shape, so set it outside `params`";
    }
    String near =
        Suggestions.didYouMean(
            key, Stream.concat(names.stream(), Settings.SHAPE_KEYS.stream()).toList());
    if (!near.isEmpty()) {
      return near;
    }
    return names.isEmpty() ? "; it takes none" : "; it takes " + String.join(", ", names);
  }

  private Map.@Nullable Entry<String, String> declare(KernelDescription.Param param) {
    String key = Settings.fold(param.name());
    if (Settings.shapeKey(key).isPresent()) {
      throw new Refusal(
          "a param cannot be called `" + param.name() + "`, which is part of the shape");
    }
    KernelDescription.Param earlier = declared.putIfAbsent(key, param);
    if (earlier != null && !earlier.equals(param)) {
      throw new Refusal(
          "param `" + param.name() + "` is declared twice, differently; read it once");
    }
    return given.get(key);
  }

  private static String word(Object option) {
    return Settings.fold(option.toString());
  }

  private static BadSettingException badValue(Map.Entry<String, String> entry, String wanted) {
    return new BadSettingException(
        entry.getKey(),
        "param `" + entry.getKey() + "` is `" + entry.getValue() + "`, but must be " + wanted);
  }
}
