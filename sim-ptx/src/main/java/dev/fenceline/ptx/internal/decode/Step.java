package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.kernel.Type.S64;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Origin;
import dev.fenceline.ptx.internal.module.Spot;
import dev.fenceline.ptx.internal.module.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** One instruction being decoded. A qualifier that nothing takes is refused. */
final class Step {
  private final Statement.Operation operation;
  private final Names names;
  private final Symbols symbols;
  private final Emitter out;
  private final List<String> qualifiers;
  private final String name;

  Step(Statement.Operation operation, Names names, Symbols symbols, Emitter out) {
    this.operation = operation;
    this.names = names;
    this.symbols = symbols;
    this.out = out;
    qualifiers = new ArrayList<>(List.of(operation.opcode().split("\\.", -1)));
    name = qualifiers.remove(0);
  }

  String name() {
    return name;
  }

  Spot spot() {
    return operation.spot();
  }

  BadInputException mistake(String message) {
    Origin origin = out.origin();
    return operation
        .spot()
        .mistake(
            message
                + (origin.path().equals(operation.spot().file())
                    ? ""
                    : " (from " + origin.describe() + ")"));
  }

  BadInputException unsupported() {
    return mistake(
        "the instruction `%s` is not supported; docs/cuda.md lists what is"
            .formatted(operation.opcode()));
  }

  void finish() {
    if (!qualifiers.isEmpty()) {
      throw mistake(
          "`.%s` in `%s` is not supported; docs/cuda.md lists what is"
              .formatted(qualifiers.get(0), operation.opcode()));
    }
  }

  boolean has(String qualifier) {
    return qualifiers.contains(qualifier);
  }

  boolean take(String qualifier) {
    return qualifiers.remove(qualifier);
  }

  /** The first qualifier that is one of these, or an empty string. */
  String takeAny(String... choices) {
    String found = qualifiers.stream().filter(List.of(choices)::contains).findFirst().orElse("");
    qualifiers.remove(found);
    return found;
  }

  String takeOne(String... choices) {
    String found = takeAny(choices);
    if (found.isEmpty()) {
      throw unsupported();
    }
    return found;
  }

  /** The first qualifier of some form, if there is one. */
  Optional<String> takeMatching(Pattern form) {
    Optional<String> found = qualifiers.stream().filter(form.asMatchPredicate()).findFirst();
    found.ifPresent(qualifiers::remove);
    return found;
  }

  void dropQualifiers() {
    qualifiers.clear();
  }

  /** Drops the hints to the caches, and returns how many operands they have. */
  int dropCacheHints() {
    int operands = take("L2::cache_hint") ? 1 : 0;
    qualifiers.removeIf(
        qualifier -> qualifier.matches("c[agsv]|lu|w[bt]|L[12]::(evict_\\w+|no_allocate|\\d+B)"));
    return operands;
  }

  boolean hasFloatType() {
    return qualifiers.stream()
        .flatMap(qualifier -> Format.named(qualifier).stream())
        .anyMatch(format -> format.element().isFloat());
  }

  /** Takes the next type. */
  Format format() {
    Format format =
        qualifiers.stream()
            .flatMap(qualifier -> Format.named(qualifier).stream())
            .findFirst()
            .orElseThrow(this::unsupported);
    take(format.name());
    return format;
  }

  /** Takes the next type, which must be a single element. */
  Type type() {
    Format format = format();
    if (format.lanes() != 1) {
      throw unsupported();
    }
    return format.element();
  }

  Order order(Order usual, String... choices) {
    String word = takeAny(choices);
    return word.isEmpty() ? usual : Order.valueOf(word.toUpperCase(Locale.ROOT));
  }

  Optional<Scope> scope() {
    return Optional.of(takeAny("cta", "cluster", "gpu", "sys"))
        .filter(word -> !word.isEmpty())
        .map(word -> Scope.valueOf(word.toUpperCase(Locale.ROOT)));
  }

  int count() {
    return operation.arguments().size();
  }

  void expect(int count) {
    expect(count, count);
  }

  void expect(int fewest, int most) {
    if (count() < fewest || count() > most) {
      throw mistake(
          "`%s` takes %s operands, and this has %s"
              .formatted(
                  operation.opcode(), fewest == most ? fewest : fewest + " to " + most, count()));
    }
  }

  Argument argument(int position) {
    if (position >= count()) {
      throw mistake("`%s` needs more operands".formatted(operation.opcode()));
    }
    return operation.arguments().get(position);
  }

  /** The items of a vector; anything else is a vector of one. */
  List<Argument> vector(int position, int length) {
    List<Argument> items =
        argument(position) instanceof Argument.Group group
            ? group.items()
            : List.of(argument(position));
    if (items.size() != length) {
      throw mistake(
          "operand %s of `%s` must have %s elements"
              .formatted(position + 1, operation.opcode(), length));
    }
    return items;
  }

  long immediate(int position) {
    if (value(position) instanceof Operand.Constant constant) {
      return constant.bits();
    }
    throw mistake(
        "operand %s of `%s` must be a number".formatted(position + 1, operation.opcode()));
  }

  Operand value(int position) {
    return value(argument(position), U64);
  }

  Operand value(int position, Type type) {
    return value(argument(position), type);
  }

  boolean isPredicate(int position) {
    return meaning(argument(position)).orElse(null) instanceof Names.Register register
        && register.type().equals("pred");
  }

  Operand predicate(int position) {
    return argument(position) instanceof Argument.Whole whole
        ? Emitter.number(whole.value() == 0 ? 0 : 1)
        : value(position);
  }

  Operand value(Argument argument, Type type) {
    if (argument instanceof Argument.Whole whole) {
      return Emitter.number(
          type.isFloat() && type.bytes() > 2
              ? Arithmetic.convert(type, S64, whole.value())
              : whole.value());
    } else if (argument instanceof Argument.Real real) {
      return Emitter.number(real.as(type));
    } else if (argument instanceof Argument.Negation negation) {
      return out.not(value(new Argument.Name(negation.predicate(), 0), U8));
    } else if (argument instanceof Argument.Group group && group.items().size() == 1) {
      return value(group.items().get(0), type);
    } else if (argument instanceof Argument.Name named) {
      Operand base = symbols.valueOf(this, named.text());
      return named.offset() == 0 ? base : out.op(ADD, U64, base, named.offset());
    }
    throw mistake("`%s` needs a register or a number here".formatted(operation.opcode()));
  }

  /** What stands in square brackets. */
  List<Argument> bracketed(int position, int parts) {
    if (argument(position) instanceof Argument.Address address && address.parts().size() == parts) {
      return address.parts();
    }
    throw mistake(
        "operand %s of `%s` must be an address, as in `%s`"
            .formatted(
                position + 1, operation.opcode(), parts == 1 ? "[%rd1+4]" : "[endpoint, offset]"));
  }

  Optional<Names.Meaning> meaning(Argument argument) {
    return argument instanceof Argument.Name named ? names.find(named.text()) : Optional.empty();
  }

  Names.Label label(Argument argument) {
    if (meaning(argument).orElse(null) instanceof Names.Label label) {
      return label;
    }
    throw mistake(
        "`%s` names a label that this routine does not have".formatted(operation.opcode()));
  }

  /** The register that an operand names; the sink {@code _} is a new one. */
  int target(Argument argument) {
    if (meaning(argument).orElse(null) instanceof Names.Register register) {
      return register.index();
    } else if (argument instanceof Argument.Name named && named.text().equals("_")) {
      return out.newRegisters(2);
    }
    throw mistake(
        argument instanceof Argument.Name named
            ? "`%s` is no declared register".formatted(named.text())
            : "`%s` needs a register here".formatted(operation.opcode()));
  }

  /** The two registers of a 128-bit operand. */
  List<Integer> halves(Argument argument) {
    if (meaning(argument).orElse(null) instanceof Names.Register register && register.wide()) {
      return List.of(register.index(), register.index() + 1);
    }
    throw mistake("`%s` needs a `.b128` register here".formatted(operation.opcode()));
  }

  /** Writes the first operand. */
  void result(Operand value) {
    out.set(target(vector(0, 1).get(0)), value);
  }

  /** Writes a first operand that may be a pair, {@code d|p}. */
  void result(Operand value, Supplier<Operand> second) {
    if (argument(0) instanceof Argument.Pair pair) {
      Operand other = second.get();
      out.set(target(new Argument.Name(pair.first(), 0)), value);
      out.set(target(new Argument.Name(pair.second(), 0)), other);
    } else {
      result(value);
    }
  }

  /** Computes each element of the result from those of the other operands. */
  void eachLane(Format format, int inputs, Function<List<Operand>, Operand> compute) {
    expect(inputs + 1);
    if (format.isWide()) {
      throw unsupported();
    }
    List<Operand> values =
        IntStream.rangeClosed(1, inputs)
            .mapToObj(position -> value(position, format.whole()))
            .toList();
    int bits = Format.bits(format.element());
    result(
        format.lanes() == 1
            ? compute.apply(values)
            : out.pack(
                IntStream.range(0, format.lanes())
                    .mapToObj(
                        lane ->
                            compute.apply(
                                values.stream()
                                    .map(value -> out.field(value, lane * bits, bits))
                                    .toList()))
                    .toList(),
                bits));
  }
}
