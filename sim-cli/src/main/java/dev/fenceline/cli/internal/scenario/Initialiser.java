package dev.fenceline.cli.internal.scenario;

import dev.fenceline.cli.internal.document.Node;
import java.util.List;
import java.util.stream.Stream;

/** What a scenario gives for an argument, a buffer or a variable, with its nesting. */
public sealed interface Initialiser {
  /** In a list or among fields, says that the rest is zero. */
  String REST = "...";

  Given place();

  /** A number or a pointer. */
  record Single(Given place) implements Initialiser {}

  /** A list. */
  record Items(Given place, List<Initialiser> items) implements Initialiser {}

  /** A struct's fields, by name. */
  record Named(Given place, List<Field> fields, boolean restIsZero) implements Initialiser {}

  /** One of those. */
  record Field(Given name, Initialiser value) {}

  /** The single values within, in the order written. */
  default Stream<Given> values() {
    if (this instanceof Items list) {
      return list.items().stream().flatMap(Initialiser::values);
    } else if (this instanceof Named named) {
      return named.fields().stream().flatMap(field -> field.value().values());
    }
    return Stream.of(place());
  }

  default boolean namesFields() {
    return this instanceof Named
        || (this instanceof Items list && list.items().stream().anyMatch(Initialiser::namesFields));
  }

  static Initialiser of(Node node) {
    Given place = new Given("", node.position()::mistake);
    if (node instanceof Node.Scalar scalar) {
      return new Single(Given.of(scalar));
    } else if (node instanceof Node.Sequence list) {
      return new Items(place, list.items().stream().map(Initialiser::of).toList());
    } else if (node instanceof Node.Mapping mapping) {
      List<Field> fields =
          mapping.entries().stream()
              .filter(entry -> !isRest(entry))
              .map(Initialiser::field)
              .toList();
      return new Named(place, fields, fields.size() < mapping.entries().size());
    }
    throw place.mistake("expected a number, a buffer or a list of them; a null pointer is `0`");
  }

  private static boolean isRest(Node.Entry entry) {
    if (!entry.key().text().equals(REST)) {
      return false;
    } else if (entry.value() instanceof Node.Empty
        || (entry.value() instanceof Node.Scalar value && value.text().equals("0"))) {
      return true;
    }
    throw entry.value().position().mistake("the other fields can only be zero: write `...: 0`");
  }

  private static Field field(Node.Entry entry) {
    Given name = Given.of(entry.key());
    if (name.text().contains("?")) {
      throw name.mistake("YAML takes the `:` of this conditional for a key's; put it in quotes");
    }
    return new Field(name, of(entry.value()));
  }
}
