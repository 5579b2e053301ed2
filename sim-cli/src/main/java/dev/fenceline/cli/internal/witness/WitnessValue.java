package dev.fenceline.cli.internal.witness;

import dev.fenceline.cli.internal.document.JsonDocument;
import dev.fenceline.cli.internal.document.Node;
import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.internal.BadInputException;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Reads a node of a witness file as the type that the format gives it, or says what is wrong. */
final class WitnessValue {
  private static final String REMEDY = " Make it again with `fenceline check --witness FILE`.";
  private static final int LONGEST_PROBLEM = 160;

  private final Node node;

  /** The file's values whose keys were asked for. */
  private final Set<Node> read;

  private WitnessValue(Node node, Set<Node> read) {
    this.node = node;
    this.read = read;
  }

  static WitnessValue parse(String file, String text) {
    if (text.isBlank()) {
      throw new BadInputException(file, 1, 1, "the witness is empty." + REMEDY);
    }
    return new WitnessValue(
        JsonDocument.parseStrictly(
            file,
            text,
            (position, problem) ->
                refusal(position, "this is no witness, or a damaged one", problem)),
        Collections.newSetFromMap(new IdentityHashMap<>()));
  }

  /** A problem may quote the file, which may hold anything. */
  private static BadInputException refusal(Position position, String verdict, String problem) {
    String shown =
        problem.substring(0, Math.min(problem.length(), LONGEST_PROBLEM)).replaceAll("\\p{C}", "?");
    return position.mistake(verdict + ": " + shown + "." + REMEDY);
  }

  BadInputException error(String message) {
    return node.position().mistake(message);
  }

  BadInputException damaged(String how) {
    return refusal(node.position(), "the witness is damaged", how);
  }

  private List<Node.Entry> entries() {
    return node instanceof Node.Mapping mapping ? mapping.entries() : List.of();
  }

  private List<Node> items() {
    return node instanceof Node.Sequence sequence ? sequence.items() : List.of();
  }

  private String text(Node.Type type, String what) {
    if (node instanceof Node.Scalar scalar && scalar.type() == type) {
      return scalar.text();
    }
    throw damaged("expected " + what);
  }

  boolean has(String key) {
    return entries().stream().anyMatch(entry -> entry.key().text().equals(key));
  }

  WitnessValue get(String key) {
    expect(node instanceof Node.Mapping, "an object");
    for (Node.Entry entry : entries()) {
      if (entry.key().text().equals(key)) {
        read.add(entry.value());
        return new WitnessValue(entry.value(), read);
      }
    }
    throw damaged("the key `" + key + "` is missing");
  }

  /** The value of a key that may be left out. */
  Optional<WitnessValue> find(String key) {
    return has(key) ? Optional.of(get(key)) : Optional.empty();
  }

  boolean is(String word) {
    return node instanceof Node.Scalar scalar
        && scalar.type() == Node.Type.STRING
        && scalar.text().equals(word);
  }

  String string() {
    return text(Node.Type.STRING, "a string");
  }

  boolean truth() {
    return text(Node.Type.BOOLEAN, "true or false").equals("true");
  }

  long number(long least, long most) {
    BigInteger value = new BigInteger(text(Node.Type.INTEGER, "a whole number"));
    expect(
        value.bitLength() < Long.SIZE && value.longValue() >= least && value.longValue() <= most,
        "a number from " + least + " to " + most);
    return value.longValue();
  }

  /** A number that is not negative and fits an {@code int}. */
  int natural() {
    return (int) number(0, Integer.MAX_VALUE);
  }

  <T> List<T> list(Function<WitnessValue, T> item) {
    expect(node instanceof Node.Sequence, "a list");
    return items().stream().map(one -> item.apply(new WitnessValue(one, read))).toList();
  }

  <T> T oneOf(T[] constants, Function<T, String> spelling) {
    return Arrays.stream(constants)
        .filter(constant -> is(spelling.apply(constant)))
        .findFirst()
        .orElseThrow(
            () ->
                damaged(
                    "expected one of "
                        + Arrays.stream(constants)
                            .map(spelling)
                            .collect(Collectors.joining(", "))));
  }

  /** Refuses any key that was not asked for: it is a misspelling, and would be lost. */
  void refuseUnreadKeys() {
    items().forEach(item -> new WitnessValue(item, read).refuseUnreadKeys());
    for (Node.Entry entry : entries()) {
      WitnessValue value = new WitnessValue(entry.value(), read);
      if (!read.contains(entry.value())) {
        throw value.damaged("the key `" + entry.key().text() + "` is unknown");
      }
      value.refuseUnreadKeys();
    }
  }

  void expect(boolean holds, String what) {
    if (!holds) {
      throw damaged("expected " + what);
    }
  }
}
