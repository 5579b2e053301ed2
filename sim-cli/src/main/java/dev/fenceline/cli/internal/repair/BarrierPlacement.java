package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts one kind of barrier between two statements, where all its threads reach it. */
record BarrierPlacement(Sources sources, Barrier barrier, String why) {
  /** The likeliest place first. */
  Stream<Step> between(StatementPair pair) {
    Stream<Step> ahead = Stream.empty();
    Statement common = pair.common();
    if (common.is(Statement.Kind.BLOCK)) {
      Statement early = common.childWith(pair.earlier());
      Statement late = common.childWith(pair.later());
      ahead = Stream.of(before(late), after(early)).flatMap(Optional::stream);
    } else if (common.is(Statement.Kind.IF) && !pair.isOne()) {
      ahead = betweenArms(common, pair).stream();
    }
    boolean parted = pair.between().anyMatch(this::isMetByAll);
    Stream<Step> round = pair.loop().map(this::endingPass).stream();
    return parted ? Stream.concat(round, ahead) : Stream.concat(ahead, round);
  }

  /** A barrier under a condition of its own may be switched off. */
  private boolean isMetByAll(Statement statement) {
    return Barrier.isOne(statement, sources) && statement.parent().is(Statement.Kind.BLOCK);
  }

  Step endingPass(Statement loop) {
    String carried =
        "A race carried round a loop: nothing keeps a thread from starting its next pass while another is still in this one.";
    return barrier.complete(
        Step.last(why.startsWith("No block barrier:") ? carried : why, loop, barrier.code()));
  }

  Optional<Step> before(Statement statement) {
    return beside(statement, -1);
  }

  Optional<Step> after(Statement statement) {
    return beside(statement, 1);
  }

  private Optional<Step> beside(Statement statement, int side) {
    Optional<Statement> top = BranchSplit.divergentAround(statement, barrier.allows());
    if (top.isEmpty()) {
      return Optional.of(
          barrier.complete(
              side < 0
                  ? Step.before(why, statement, barrier.code())
                  : Step.after(why, statement, barrier.code())));
    }
    boolean atEdge =
        statement
            .outwards()
            .takeWhile(inner -> !inner.equals(top.get()))
            .allMatch(inner -> inner.neighbour(side).isEmpty());
    if (atEdge) {
      return beside(top.get(), side);
    }
    String text = statement.span().verbatim();
    BranchSplit.Halves halves =
        side < 0 ? new BranchSplit.Halves("", text) : new BranchSplit.Halves(text, "");
    return split(
        top.get(),
        Map.of(statement, halves),
        statement,
        "Add `%s` %s this line, where every thread reaches it: end the `if` there, and test its condition again."
            .formatted(barrier.code(), side < 0 ? "before" : "after"));
  }

  /** One arm writes what the other reads. */
  private Optional<Step> betweenArms(Statement branch, StatementPair pair) {
    if (branch.equals(pair.first()) || branch.equals(pair.second())) {
      return Optional.empty();
    }
    Statement late = branch.childWith(pair.second());
    return split(
        BranchSplit.divergentAround(late, barrier.allows()).orElse(branch),
        Map.of(late, new BranchSplit.Halves("", late.span().verbatim())),
        pair.second(),
        "Make this arm an `if` of its own, after the other and after `%s`."
            .formatted(barrier.code()));
  }

  private Optional<Step> split(
      Statement top, Map<Statement, BranchSplit.Halves> cuts, Statement at, String words) {
    return BranchSplit.of(top, cuts, barrier.code())
        .map(
            parts -> barrier.complete(new Step(why, words, at.span(), Layout.instead(top, parts))));
  }

  /**
   * For an update in place, such as {@code s[t] += s[t - 1]}: all read, all meet, and then all
   * write.
   */
  Optional<Step> within(Statement update) {
    Optional<Span.Match> found = update.span().match(Expressions.ASSIGNMENT);
    Optional<String> type =
        found
            .filter(match -> readsOtherElement(match.span(1), match.span(3)))
            .flatMap(match -> Declared.of(match.span(1)))
            .flatMap(Declared::knownType);
    if (found.isEmpty() || type.isEmpty() || found.get().span(1).has("\\+\\+|--")) {
      return Optional.empty();
    }
    String place = found.get().text(1);
    String operator = found.get().text(2);
    String value =
        operator.isEmpty()
            ? found.get().text(3)
            : place + " " + operator + " " + Expressions.operand(found.get().text(3));
    Optional<Statement> top = BranchSplit.divergentAround(update, barrier.allows());
    Statement whole = top.orElse(update);
    // Like statements share one variable, where the first has declared it.
    boolean declares =
        !whole.parent().is(Statement.Kind.BLOCK) || alike(whole).get(0).equals(whole);
    String name = Layout.freshName(update, "next");
    String read = name + " = " + value + ";";
    String write = place + " = " + name + ";";
    Optional<List<String>> parts =
        top.isEmpty()
            ? Optional.of(List.of((declares ? type.get() + " " : "") + read, barrier.code(), write))
            : BranchSplit.of(
                    whole, Map.of(update, new BranchSplit.Halves(read, write)), barrier.code())
                .map(
                    rest ->
                        declares
                            ? Stream.concat(
                                    Stream.of(type.get() + " " + name + "{};"), rest.stream())
                                .toList()
                            : rest);
    boolean followed =
        whole
            .neighbour(1)
            .or(
                () ->
                    whole
                        .outwards()
                        .skip(1)
                        .takeWhile(
                            outer -> outer.is(Statement.Kind.BLOCK) || outer.is(Statement.Kind.IF))
                        .flatMap(outer -> outer.neighbour(1).stream())
                        .findFirst())
            .filter(this::isMetByAll)
            .isPresent();
    return parts
        .map(
            some ->
                followed || endsKernel(whole)
                    ? some
                    : Stream.concat(some.stream(), Stream.of(barrier.code())).toList())
        .map(
            all -> {
              String code = String.join(" ", all).replaceAll("\\s+", " ");
              return barrier.complete(
                  new Step(
                      why.startsWith("No block barrier:")
                          ? "An update in place: one thread can write its element before another has read the old value."
                          : why,
                      "Let every thread read before any writes: `" + code + "`",
                      update.span(),
                      Layout.instead(whole, all)));
            });
  }

  private static boolean endsKernel(Statement statement) {
    return statement.isInKernel()
        && statement.loop().isEmpty()
        && statement
            .outwards()
            .allMatch(one -> one.is(Statement.Kind.FUNCTION) || one.neighbour(1).isEmpty());
  }

  static boolean readsOtherElement(Span place, Span value) {
    return Expressions.memoryIn(value).stream()
        .anyMatch(
            read ->
                Expressions.root(read.text()).equals(Expressions.root(place.text()))
                    && !Expressions.areSame(read.text(), place.text()));
  }

  /**
   * The statements of its block that differ from one only in their numbers, as unrolled steps do.
   */
  static List<Statement> alike(Statement statement) {
    return statement.siblings().stream()
        .filter(other -> shape(other).equals(shape(statement)))
        .toList();
  }

  private static String shape(Statement statement) {
    return statement.span().text().replaceAll("\\b\\d+\\b", "0").replaceAll("\\s", "");
  }
}
