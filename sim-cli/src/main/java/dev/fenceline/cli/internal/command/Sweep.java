package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.internal.BadInputException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Reads the values of {@code --sweep}. */
final class Sweep {
  private static final int MOST_SIZES = 10_000;

  private Sweep() {}

  /** Each combination, with the last key changing fastest. With no sweep there is one, of none. */
  static List<List<Setting>> sizes(List<String> options, List<Setting> fixed) {
    List<List<Setting>> sizes = List.of(List.of());
    for (String option : options) {
      List<Setting> values = values(option);
      Setting first = values.get(0);
      if (Stream.concat(fixed.stream(), sizes.get(0).stream()).anyMatch(first::hasKeyOf)) {
        throw first.key().mistake("`" + first.key().text() + "` is set twice; keep one");
      }
      requireFew(first.key(), (long) sizes.size() * values.size());
      List<List<Setting>> longer = new ArrayList<>();
      for (List<Setting> size : sizes) {
        values.forEach(
            value -> longer.add(Stream.concat(size.stream(), Stream.of(value)).toList()));
      }
      sizes = longer;
    }
    return sizes;
  }

  private static List<Setting> values(String option) {
    String where = "--sweep " + option;
    int equals = option.indexOf('=');
    if (equals < 1 || option.substring(0, equals).isBlank()) {
      throw new BadInputException(where + ": write KEY=2..8 or KEY=1,32,33");
    }
    Given key = Given.in(where, option.substring(0, equals));
    Set<String> values = new LinkedHashSet<>();
    for (String item : option.substring(equals + 1).split(",", -1)) {
      String[] ends = item.split("\\.\\.", 2);
      if (item.isBlank()) {
        throw key.mistake("a value is missing; write KEY=2..8 or KEY=1,32,33");
      } else if (ends.length == 1) {
        values.add(item.strip());
        continue;
      }
      long low = Given.in(where, ends[0]).number(key.text(), Integer.MIN_VALUE, Integer.MAX_VALUE);
      long high = Given.in(where, ends[1]).number(key.text(), Integer.MIN_VALUE, Integer.MAX_VALUE);
      if (high < low) {
        throw key.mistake("a range goes upwards; write " + high + ".." + low);
      }
      requireFew(key, values.size() + high - low + 1);
      LongStream.rangeClosed(low, high).forEach(value -> values.add(Long.toString(value)));
    }
    List<Setting> settings =
        values.stream().map(value -> new Setting(key, Given.in(where, value))).toList();
    settings.forEach(setting -> setting.size().ifPresent(size -> size.read(setting.value())));
    return settings;
  }

  private static void requireFew(Given key, long sizes) {
    if (sizes > MOST_SIZES) {
      throw key.mistake(
          "that makes %s sizes, and the limit is %s; list some, as in KEY=1,32,33"
              .formatted(sizes, MOST_SIZES));
    }
  }
}
