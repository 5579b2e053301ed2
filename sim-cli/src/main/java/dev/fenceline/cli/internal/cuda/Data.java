package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.launch.Datum;
import dev.fenceline.ptx.internal.launch.Memory;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads the values of arguments, {@code init}, {@code final} and {@code globals}. */
final class Data {
  private static final Pattern REAL =
      Pattern.compile("(?i)[+-]?(?:(?:\\d++\\.\\d*+|\\.\\d++)(?:e[+-]?\\d++)?|\\d++e[+-]?\\d++)f?");
  private static final Pattern NOT_FINITE = Pattern.compile("(?i)([+-]?)\\.?(inf|nan)");
  private static final Pattern HEXADECIMAL = Pattern.compile("0[xX]\\p{XDigit}+");
  private static final Pattern TYPED =
      Pattern.compile("(?i)([us](?:8|16|32|64)|b?f16|f32|f64)\\s*\\((.*)\\)");
  private static final Pattern START = Pattern.compile("(" + Expression.NAME + ")\\s*+(.*)");
  private static final Pattern COPY =
      Pattern.compile("([+-][^@]*+)?(?:@\\s*+(\\w++|\\(.*\\)(?=\\s*(?:[+-]|$)))\\s*+([+-].*)?)?");
  private static final Pattern EACH = Pattern.compile("(?i)@\\s*each\\b");
  private static final List<String> COPIES =
      List.of("next", "prev", "all", "each", "multicast", "endpoint", "multicastEndpoint");

  private final Memory memory;
  private final int gpus;
  private final Grounds grounds;
  private final Map<String, Memory.Buffer> buffers;
  private final TensorMaps tensorMaps = new TensorMaps(this);

  Data(Memory memory, int gpus, Map<String, Memory.Buffer> buffers, Grounds grounds) {
    this.grounds = grounds;
    this.memory = memory;
    this.gpus = gpus;
    this.buffers = buffers;
  }

  TensorMaps tensorMaps() {
    return tensorMaps;
  }

  /** The type of the buffer whose name a value starts with. */
  Optional<Type> typeOf(Given pointer) {
    Matcher start = START.matcher(pointer.text());
    return Optional.ofNullable(start.matches() ? buffers.get(start.group(1)) : null)
        .map(Memory.Buffer::type);
  }

  /** Gives a place to a mistake that has none. */
  static <T> T at(Given place, Supplier<T> work) {
    try {
      return work.get();
    } catch (BadInputException e) {
      throw place.mistake(Objects.requireNonNull(e.getMessage()));
    }
  }

  /** One value, or for {@code NAME@each} one for every GPU. */
  List<Datum> of(Given value, Bindings bindings) {
    Given given = chosen(value, bindings);
    Matcher typed = TYPED.matcher(given.text());
    if (typed.matches()) {
      Type type = Type.valueOf(typed.group(1).toUpperCase(Locale.ROOT));
      Given inner = new Given(typed.group(2).strip(), given.blame());
      Given number = chosen(inner, bindings);
      return List.of(new Datum.Typed(type, bits(number, number(number, bindings), type)));
    }
    Matcher start = START.matcher(given.text());
    if (start.matches() && !NOT_FINITE.matcher(given.text()).matches()) {
      Given name = new Given(start.group(1), given.blame());
      Memory.Buffer buffer = buffers.get(name.text());
      if (buffer == null
          && name.among(bindings.names()).isEmpty()
          && name.among(List.of("true", "false")).isEmpty()) {
        buffer =
            buffers.get(
                name.oneOf(
                    "buffer or name",
                    Stream.concat(buffers.keySet().stream(), bindings.names().stream()).toList()));
      }
      if (buffer != null) {
        return pointers(buffer, new Given(start.group(2), given.blame()), bindings);
      }
    }
    return List.of(number(given, bindings));
  }

  static boolean isEach(Given given) {
    return EACH.matcher(given.text()).find();
  }

  /** The value that its conditionals pick. */
  private static Given chosen(Given given, Bindings bindings) {
    return Conditional.of(given)
        .map(
            choice ->
                chosen(
                    bindings.whole(choice.condition()).signum() != 0
                        ? choice.chosen()
                        : choice.otherwise(),
                    bindings))
        .orElse(given);
  }

  /** As {@link #of}, as elements of a buffer. */
  List<Long> elements(Given value, Type type, Bindings bindings) {
    Given given = chosen(value, bindings);
    return of(given, bindings).stream().map(datum -> bits(given, datum, type)).toList();
  }

  /**
   * A value that {@link #varies}, at each index. Arithmetic is parsed only once, as there may be
   * millions.
   */
  LongUnaryOperator series(Given given, Type type, Bindings bindings) {
    return series(given, type, bindings, 0);
  }

  /** An arm of a conditional is read when it is first chosen, as it may make no sense before. */
  private LongUnaryOperator series(Given given, Type type, Bindings bindings, long start) {
    Conditional choice = Conditional.of(given).orElse(null);
    if (choice != null) {
      Expression.Term condition = bindings.overIndex(choice.condition());
      Map<Given, LongUnaryOperator> arms = new HashMap<>();
      return index ->
          arms.computeIfAbsent(
                  condition.at(index).signum() != 0 ? choice.chosen() : choice.otherwise(),
                  arm -> series(arm, type, bindings, index))
              .applyAsLong(index);
    }
    Datum first = of(given, bindings.with(Bindings.INDEX, start)).get(0);
    Matcher typed = TYPED.matcher(given.text());
    Given inner = typed.matches() ? new Given(typed.group(2).strip(), given.blame()) : given;
    // Refuses a value of the wrong kind.
    long firstBits = bits(given, first, type);
    if (!varies(given, bindings)) {
      return index -> firstBits;
    } else if (first instanceof Datum.Pointer || inner.text().matches(".*[@?].*")) {
      return index -> elements(given, type, bindings.with(Bindings.INDEX, index)).get(0);
    }
    Expression.Term term = bindings.overIndex(inner);
    Type own = first instanceof Datum.Typed cast ? cast.type() : type;
    return index -> {
      Datum value = new Datum.Whole(term.at(index));
      return at(given, () -> value.bits(own));
    };
  }

  /** Whether a value names the index, itself or through params. */
  static boolean varies(Given given, Bindings bindings) {
    if (Expression.mentions(given, Bindings.INDEX)) {
      return true;
    }
    return bindings.params().entrySet().stream()
        .filter(param -> Expression.mentions(given, param.getKey()))
        .anyMatch(param -> varies(param.getValue(), bindings.without(param.getKey())));
  }

  /** A float in hexadecimal is a bit pattern. */
  private static long bits(Given given, Datum datum, Type type) {
    Type read =
        type.isFloat() && HEXADECIMAL.matcher(given.text()).matches()
            ? Type.valueOf("U" + Byte.SIZE * type.bytes())
            : type;
    return at(given, () -> datum.bits(read));
  }

  private static Datum number(Given given, Bindings bindings) {
    String text = bindings.params().getOrDefault(given.text(), given).text();
    Matcher notFinite = NOT_FINITE.matcher(text);
    if (notFinite.matches()) {
      double size =
          notFinite.group(2).equalsIgnoreCase("nan") ? Double.NaN : Double.POSITIVE_INFINITY;
      return new Datum.Real(notFinite.group(1).equals("-") ? -size : size);
    }
    return REAL.matcher(text).matches()
        ? new Datum.Real(Double.parseDouble(text))
        : new Datum.Whole(bindings.whole(given));
  }

  private List<Datum> pointers(Memory.Buffer buffer, Given suffix, Bindings bindings) {
    Matcher parts = COPY.matcher(suffix.text());
    if (!parts.matches()) {
      throw suffix.mistake(
          "a buffer is written `%1$s`, `%1$s+BYTES`, `%1$s@RANK` or with one of @%2$s"
              .formatted(buffer.name(), String.join(", @", COPIES)));
    }
    String bytes =
        "0" + Objects.toString(parts.group(1), "") + Objects.toString(parts.group(3), "");
    long offset =
        bindings.number(
            new Given(bytes, suffix.blame()), "the offset", -Program.MAX_BYTES, Program.MAX_BYTES);
    Given copy = new Given(Objects.toString(parts.group(2), "rank"), suffix.blame());
    if (copy.text().matches(Expression.NAME)) {
      copy.oneOf(
          "copy of a buffer", Stream.concat(COPIES.stream(), bindings.names().stream()).toList());
    }
    int rank = bindings.rank();
    Function<Long, Datum> pointer = address -> new Datum.Pointer(address + offset);
    return switch (copy.among(COPIES).orElse("")) {
      case "next" -> List.of(pointer.apply(buffer.address((rank + 1) % gpus)));
      case "prev" -> List.of(pointer.apply(buffer.address((rank + gpus - 1) % gpus)));
      case "all" ->
          List.of(new Datum.Pointer(at(suffix, () -> memory.table(buffer, offset, rank))));
      case "each" -> IntStream.range(0, gpus).mapToObj(buffer::address).map(pointer).toList();
      case "multicast" -> List.of(pointer.apply(memory.multicast(buffer, grounds)));
      case "endpoint" -> List.of(new Datum.Whole(BigInteger.valueOf(buffer.endpoint(0) + offset)));
      case "multicastEndpoint" ->
          List.of(new Datum.Whole(BigInteger.valueOf(memory.multicastEndpoint(buffer) + offset)));
      default ->
          List.of(
              pointer.apply(
                  buffer.address((int) bindings.number(copy, "the rank after @", 0, gpus - 1))));
    };
  }
}
