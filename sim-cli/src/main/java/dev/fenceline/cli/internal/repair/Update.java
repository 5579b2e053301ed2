package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Invocation;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A read, a change and a write of one place, as the source has them.
 *
 * @param whole the code that an atomic replaces
 * @param form what goes there, with {@code %s} for the atomic
 * @param rest what else must change
 */
record Update(
    Span place, String operator, String operand, Span whole, String form, List<Change> rest) {
  private static final String PLACE = "(" + Expressions.PLACE + ")";

  private Update(Span place, String operator, String operand, Statement whole) {
    this(place, operator, operand, whole.span(), "%s;", List.of());
  }

  /** The update that ends with a statement, if one does. */
  static Optional<Update> at(Statement statement) {
    if (statement.is(Statement.Kind.IF)) {
      return extremum(statement);
    } else if (!statement.is(Statement.Kind.SIMPLE)) {
      return Optional.empty();
    }
    Optional<Update> alone = alone(statement);
    return alone
        .flatMap(update -> withEarlierRead(statement, update))
        .or(() -> alone)
        .or(() -> throughVariable(statement))
        .or(() -> inExpression(statement));
  }

  /** Such as {@code x++}, {@code x += y} or {@code x = max(x, y)}. */
  private static Optional<Update> alone(Statement statement) {
    Span span = statement.span();
    Optional<Update> counted =
        span.match("(?:(\\+\\+|--)\\s*" + PLACE + "|(?!\\*)" + PLACE + "\\s*(\\+\\+|--))\\s*;")
            .map(
                found ->
                    new Update(
                        found.span(found.text(2).isEmpty() ? 3 : 2),
                        (found.text(1) + found.text(4)).substring(1),
                        "1",
                        statement));
    return counted
        .or(
            () ->
                span.match(Expressions.ASSIGNMENT)
                    .filter(
                        found -> !BarrierPlacement.readsOtherElement(found.span(1), found.span(3)))
                    .flatMap(
                        found ->
                            found.text(2).isEmpty()
                                ? applied(found.span(3), found.text(1))
                                    .map(
                                        parts ->
                                            new Update(
                                                found.span(1),
                                                parts.get(0),
                                                parts.get(1),
                                                statement))
                                : Optional.of(
                                    new Update(
                                        found.span(1), found.text(2), found.text(3), statement))))
        .filter(
            update ->
                update.operator.matches("[-+|&^]|max|min") && Expressions.isMemory(update.place))
        .filter(
            update ->
                !update.operand.matches(".*\\b" + Expressions.root(update.place.text()) + "\\b.*"));
  }

  /** The operator and the other operand, if a value is one operation on an old one. */
  private static Optional<List<String>> applied(Span value, String old) {
    for (Invocation call : Invocation.in(value, "f?(?:max|min)f?")) {
      List<String> others =
          call.arguments().stream()
              .map(Span::text)
              .filter(one -> !Expressions.areSame(one, old))
              .toList();
      if (call.span().equals(value) && others.size() == 1 && call.arguments().size() == 2) {
        return Optional.of(List.of(call.name().has("max") ? "max" : "min", others.get(0)));
      }
    }
    String product =
        "((?:%1$s|\\w+\\([^()]*\\))(?:\\s*[*/]\\s*%1$s)*)"
            .formatted("(?:" + Expressions.PLACE + "|[\\w.]++)");
    return value
        .match(PLACE + "\\s*([-+|&^])\\s*" + product)
        .filter(found -> Expressions.areSame(found.text(1), old))
        .map(found -> List.of(found.text(2), found.text(3)))
        .or(
            () ->
                value
                    .match(product + "\\s*([+|&^])\\s*" + PLACE)
                    .filter(found -> Expressions.areSame(found.text(3), old))
                    .map(found -> List.of(found.text(2), found.text(1))));
  }

  /** Such as {@code if (y > x) x = y}. */
  private static Optional<Update> extremum(Statement branch) {
    Optional<Span.Match> test = branch.head().match("(.+?)\\s*(?<!-)([<>])=?\\s*(.+)");
    Optional<Span.Match> store =
        branch.body().stream()
            .findFirst()
            .flatMap(only -> only.span().match(Expressions.ASSIGNMENT));
    if (test.isEmpty()
        || store.isEmpty()
        || branch.body().size() > 1
        || branch.children().size() > 1
        || !store.get().text(2).isEmpty()) {
      return Optional.empty();
    }
    boolean greater = test.get().text(2).equals(">");
    String value = store.get().text(3);
    return Stream.of(1, 3)
        .filter(
            side ->
                Expressions.areSame(test.get().text(side), value)
                    && Expressions.areSame(test.get().text(4 - side), store.get().text(1)))
        .findFirst()
        .map(
            side ->
                new Update(
                    store.get().span(1), greater == (side == 1) ? "max" : "min", value, branch));
  }

  /** Such as {@code out[*n] = y; *n += 1}, where the old value is a ticket. */
  private static Optional<Update> withEarlierRead(Statement statement, Update update) {
    return statement
        .neighbour(-1)
        .filter(
            earlier ->
                earlier.is(Statement.Kind.SIMPLE)
                    && update.operand.matches("\\d+")
                    && !Expressions.mayChange(earlier.span().text(), update.place)
                    && alone(earlier).isEmpty())
        .flatMap(earlier -> onlyRead(earlier, update.place))
        .map(
            read ->
                new Update(
                    update.place,
                    update.operator,
                    update.operand,
                    read,
                    "%s",
                    List.of(Layout.remove(statement))));
  }

  private static Optional<Span> onlyRead(Statement statement, Span place) {
    String spelling = Pattern.quote(Expressions.withoutParentheses(place.text()));
    List<Span.Match> reads =
        statement.span().findAll("(?<![\\w.>&])" + spelling + "(?![\\w\\[.]|\\s*=[^=])");
    return reads.size() == 1 && !statement.span().has("\\?|&&|\\|\\|")
        ? Optional.of(reads.get(0).span(0))
        : Optional.empty();
  }

  /** Such as {@code int old = x; x = old + y}, or {@code int v = x; v += y; x = v}. */
  private static Optional<Update> throughVariable(Statement store) {
    Optional<Span.Match> assigned =
        store.span().match(Expressions.ASSIGNMENT).filter(found -> found.text(2).isEmpty());
    for (int back = 1; assigned.isPresent() && back <= 2; back++) {
      Span place = assigned.get().span(1);
      Optional<Statement> load = store.neighbour(-back);
      Optional<Span.Match> copy =
          load.flatMap(one -> one.span().match("[\\w\\s]*?(\\w+)\\s*=\\s*" + PLACE + "\\s*;"))
              .filter(found -> Expressions.areSame(found.text(2), place.text()));
      if (load.isEmpty() || copy.isEmpty()) {
        continue;
      }
      String name = copy.get().text(1);
      if (place.mentions(name)) {
        return Optional.empty();
      }
      // A variable that the load does not declare may be used outside its block.
      boolean usedLater =
          load.get().span().has("^\\w+\\s*=")
              || new Span(store.file(), store.span().end(), store.parent().span().end())
                  .mentions(name);
      List<Change> rest = new ArrayList<>(List.of(Layout.remove(store)));
      Statement previous = store.neighbour(-1).orElseThrow();
      boolean adjoin = back == 1;
      Optional<List<String>> parts =
          applied(assigned.get().span(3), name)
              .filter(
                  found ->
                      adjoin
                          || (found.get(1).matches("\\d+") && leavesAlone(previous, place, name)));
      if (parts.isEmpty() && back == 2 && assigned.get().text(3).equals(name) && !usedLater) {
        parts =
            previous
                .span()
                .match(name + "\\s*([-+|&^])=\\s*(.*);")
                .map(found -> List.of(found.text(1), found.text(2)))
                .or(
                    () ->
                        previous
                            .span()
                            .match("(?:\\+\\+" + name + "|" + name + "\\+\\+);")
                            .map(found -> List.of("+", "1")))
                .or(
                    () ->
                        previous
                            .span()
                            .match(name + "\\s*=\\s*(.*);")
                            .flatMap(found -> applied(found.span(1), name)));
        rest.add(Layout.remove(previous));
      }
      boolean needed = usedLater || (back == 2 && rest.size() == 1);
      return parts
          .filter(found -> !found.get(1).matches(".*\\b" + name + "\\b.*"))
          .map(
              found ->
                  new Update(
                      place,
                      found.get(0),
                      found.get(1),
                      needed ? copy.get().span(2) : load.get().span(),
                      needed ? "%s" : "%s;",
                      rest));
    }
    return Optional.empty();
  }

  /** Whether the store after a statement could as well be made before it. */
  private static boolean leavesAlone(Statement between, Span place, String copy) {
    String code = between.span().text();
    return !between.span().has(Expressions.JUMP + "|sync|fence")
        && !between.span().mentions(Expressions.root(place.text()))
        && !Expressions.mayChange(code, copy)
        && !Expressions.mayChange(code, place);
  }

  /** Such as {@code out[n++] = y}. */
  private static Optional<Update> inExpression(Statement statement) {
    return statement.span().findAll("(?<![\\w.>*])(?!\\*)(?=" + PLACE + "\\s*(\\+\\+|--))").stream()
        .filter(found -> Expressions.isMemory(found.span(1)))
        .findFirst()
        .map(
            found ->
                new Update(
                    found.span(1),
                    found.text(2).substring(1),
                    "1",
                    new Span(statement.file(), found.span(1).start(), found.span(2).end()),
                    "%s",
                    List.of()));
  }
}
