package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.internal.BadInputException;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The names that a scenario's arithmetic may use at some point.
 *
 * @param numbers such as {@code rank}
 * @param params by their names as macros
 */
record Bindings(Map<String, Long> numbers, Map<String, Given> params) {
  /** What no buffer may be called. */
  static final List<String> RESERVED = List.of("rank", "gpus", "round");

  /** The name of an element's index. */
  static final String INDEX = "i";

  Bindings with(String name, long value) {
    Map<String, Long> more = new TreeMap<>(numbers);
    more.put(name, value);
    return new Bindings(more, params);
  }

  int rank() {
    return numbers.getOrDefault("rank", 0L).intValue();
  }

  BigInteger whole(Given given) {
    return term(given, false).at(0);
  }

  /** Parses arithmetic once, for every value of {@link #INDEX}. */
  Expression.Term overIndex(Given given) {
    return with(INDEX, 0).term(given, true);
  }

  private Expression.Term term(Given given, boolean indexed) {
    return Expression.parse(given, name -> valueOf(name, indexed));
  }

  /** The value, which must lie in a range; {@code what} names it in a message. */
  long number(Given given, String what, long min, long max) {
    boolean plain = given.text().matches("\\d+\\.0+");
    return (plain ? given : new Given(whole(given).toString(), given.blame()))
        .number(what, min, max);
  }

  /** A macro's text: its value if it is arithmetic over sizes, which the compiler does not know. */
  String macro(Given value) {
    if (numbers.keySet().stream().noneMatch(name -> Expression.mentions(value, name))) {
      return value.text();
    }
    try {
      return whole(value).toString();
    } catch (BadInputException notArithmetic) {
      return value.text();
    }
  }

  private Expression.Term valueOf(Given name, boolean indexed) {
    String text = name.text();
    if (!params.containsKey(text) && name.among(List.of("true", "false")).isPresent()) {
      return new Expression.Fixed(text.equalsIgnoreCase("true") ? BigInteger.ONE : BigInteger.ZERO);
    }
    String known =
        numbers.containsKey(text) || params.containsKey(text) ? text : name.oneOf("name", names());
    Long number = numbers.get(known);
    if (number != null) {
      return indexed && known.equals(INDEX)
          ? BigInteger::valueOf
          : new Expression.Fixed(BigInteger.valueOf(number));
    }
    // A param cannot be defined by itself.
    return without(known).term(Objects.requireNonNull(params.get(known)), indexed);
  }

  Bindings without(String param) {
    Map<String, Given> others = new TreeMap<>(params);
    others.remove(param);
    return new Bindings(numbers, others);
  }

  List<String> names() {
    return Stream.concat(numbers.keySet().stream(), params.keySet().stream()).toList();
  }
}
