package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.cli.internal.source.Variation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Cuts an {@code if} in two, so that a barrier can stand between the halves where every thread
 * reaches it. Each thread still runs the same statements in the same order.
 */
final class BranchSplit {
  /** The code that goes before the barrier, and after it. Either may be empty. */
  record Halves(String before, String after) {
    static final Halves NONE = new Halves("", "");
  }

  private static final String DECLARATION =
      "(?:const\\s+)?((?:[\\w:]++(?:<[^;=]*>)?[\\s*]++)+)(\\w+)\\s*(?:=\\s*(.+))?;";

  private final Map<Statement, Halves> cuts;
  private final Statement top;
  private final List<String> hoisted = new ArrayList<>();
  private boolean possible = true;

  private BranchSplit(Statement top, Map<Statement, Halves> cuts) {
    this.top = top;
    this.cuts = cuts;
  }

  /** The outermost {@code if} around a statement, short of a loop, that a barrier cannot be in. */
  static Optional<Statement> divergentAround(Statement statement, Variation allowed) {
    return statement
        .outwards()
        .skip(1)
        .takeWhile(outer -> outer.is(Statement.Kind.IF) || outer.is(Statement.Kind.BLOCK))
        .filter(outer -> outer.is(Statement.Kind.IF) && Variation.of(outer.head()).exceeds(allowed))
        .reduce((inner, outer) -> outer)
        .map(BranchSplit::startOfChain);
  }

  private static Statement startOfChain(Statement arm) {
    return arm.parent().is(Statement.Kind.IF) ? startOfChain(arm.parent()) : arm;
  }

  /**
   * The statements that take the place of {@code top}; empty if it cannot be cut there.
   *
   * @param cuts what becomes of each statement at which it is cut
   */
  static Optional<List<String>> of(Statement top, Map<Statement, Halves> cuts, String barrier) {
    BranchSplit split = new BranchSplit(top, cuts);
    Halves halves = split.cut(top);
    return Optional.of(
            Stream.concat(split.hoisted.stream(), Stream.of(halves.before, barrier, halves.after))
                .filter(code -> !code.isEmpty())
                .toList())
        .filter(unused -> split.possible);
  }

  private boolean isCut(Statement statement) {
    return cuts.keySet().stream().anyMatch(statement::contains);
  }

  private Halves cut(Statement statement) {
    Halves given = cuts.get(statement);
    if (given != null) {
      return given;
    } else if (statement.is(Statement.Kind.BLOCK) && isCut(statement)) {
      return block(statement);
    } else if (statement.is(Statement.Kind.IF) && isCut(statement)) {
      return branch(statement);
    }
    possible &= !isCut(statement);
    return new Halves(statement.span().verbatim(), "");
  }

  private Halves block(Statement block) {
    SourceFile file = block.file();
    Statement child = block.children().stream().filter(this::isCut).findFirst().orElseThrow();
    Halves inner = cut(child);
    Span tail = new Span(file, child.span().end(), block.span().end() - 1);
    String after = inner.after + tail.verbatim();
    StringBuilder before = new StringBuilder();
    int done = block.span().start() + 1;
    for (Statement earlier : block.children().subList(0, block.children().indexOf(child))) {
      before.append(new Span(file, done, earlier.span().start()).verbatim());
      before.append(hoisting(earlier, inner.after + tail.text()));
      done = earlier.span().end();
    }
    before.append(new Span(file, done, child.span().start()).verbatim());
    String first =
        inner.before.isEmpty() ? before.toString().stripTrailing() : before + inner.before;
    // Comments and directives stay with whichever half has code.
    if (inner.after.isEmpty() && tail.text().isEmpty()) {
      boolean empty =
          inner.before.isEmpty() && block.children().size() == 1 && !(first + after).contains("#");
      String rest = inner.before.isEmpty() ? after.replaceFirst("^[ \\t]*//.*", "") : after;
      return new Halves(empty ? "" : "{" + first + rest + "}", "");
    } else if (inner.before.isEmpty() && child.neighbour(-1).isEmpty()) {
      return new Halves("", "{" + (inner.after.isEmpty() ? first : before) + after + "}");
    }
    boolean oneLine = !block.span().verbatim().contains("\n");
    String close = oneLine ? " }" : "\n" + file.indentAt(block.span().end() - 1) + "}";
    String open = oneLine ? "{ " : "{\n" + Layout.indent(child);
    return new Halves("{" + first + close, open + after.stripLeading() + "}");
  }

  /** A variable that the second half uses must be declared before both. */
  private String hoisting(Statement statement, String after) {
    Optional<Span.Match> declaration =
        statement.span().match(DECLARATION).filter(found -> !found.text(1).equals("return"));
    if (!statement.is(Statement.Kind.SIMPLE)
        || declaration.isEmpty()
        || !uses(after, declaration.get().text(2))) {
      return statement.span().verbatim();
    }
    String name = declaration.get().text(2);
    // Further out, the name must not meet or hide another.
    possible &=
        !new Span(top.file(), top.function().span().start(), statement.span().start())
                .mentions(name)
            && !statement.span().has("^const[^=]*\\*")
            && declaration.get().span(2).split().size() == 1
            && !declaration.get().text(1).equals("auto");
    hoisted.add(declaration.get().text(1) + " " + name + "{};");
    return declaration.get().text(3).isEmpty()
        ? ""
        : name + " = " + declaration.get().text(3) + ";";
  }

  private Halves branch(Statement branch) {
    Halves then = cut(branch.children().get(0));
    Halves otherwise = branch.children().size() > 1 ? cut(branch.children().get(1)) : Halves.NONE;
    String condition = branch.head().verbatim();
    if (!(then.after + otherwise.after).isEmpty()
        && mayChange(branch, then.before + otherwise.before)) {
      possible &= branch.equals(top);
      String name = Layout.freshName(branch, "taken");
      hoisted.add("const bool " + name + " = " + condition + ";");
      condition = name;
    }
    return new Halves(
        joined(branch, condition, then.before, otherwise.before),
        joined(branch, condition, then.after, otherwise.after));
  }

  private static boolean mayChange(Statement branch, String firstHalf) {
    Span condition = branch.head();
    return !Expressions.memoryIn(condition).isEmpty()
        || condition.has("\\w(?<!thread_rank|block_rank|sizeof|size)\\s*\\(|\\+\\+|--|[^=!<>]=[^=]")
        || Expressions.mayChange(firstHalf, condition);
  }

  private static String joined(Statement branch, String condition, String then, String otherwise) {
    List<Statement> arms = branch.children();
    String start = new Span(branch.file(), branch.span().start(), branch.head().start()).verbatim();
    String gap = branch.head().gapTo(arms.get(0).span()).verbatim();
    if (otherwise.isEmpty()) {
      return then.isEmpty() ? "" : start + condition + gap + then;
    } else if (then.isEmpty()) {
      return start + "!" + Expressions.operand(condition) + gap + otherwise;
    }
    String between = arms.get(0).span().gapTo(arms.get(1).span()).verbatim();
    return start
        + condition
        + gap
        + (then.startsWith("if") ? "{ " + then + " }" : then)
        + between
        + otherwise;
  }

  private static boolean uses(String code, String name) {
    return Pattern.compile("\\b" + name + "\\b").matcher(code).find();
  }
}
