package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import java.util.List;
import java.util.stream.Stream;

/**
 * One edit of a fix, with its words.
 *
 * @param why the cause that it mends, in whole sentences
 * @param words what to do, as a sentence that calls the line of {@code at} "this"
 */
public record Step(String why, String words, Span at, List<Change> changes) {
  static Step replace(String why, Span span, String code) {
    String words = "Write `%s` in place of `%s`.".formatted(code, span.text());
    return new Step(why, words, span, List.of(span.replace(code)));
  }

  static Step replace(String why, Statement statement, List<String> statements) {
    Step one = replace(why, statement.span(), String.join(" ", statements));
    return new Step(why, one.words, one.at, Layout.instead(statement, statements));
  }

  static Step before(String why, Statement statement, String code) {
    String place = statement.is(Statement.Kind.LOOP) ? "before this loop" : "before this line";
    return add(why, code, place + bracing(statement), statement, Layout.before(statement, code));
  }

  static Step after(String why, Statement statement, String code) {
    String place =
        statement.is(Statement.Kind.LOOP)
            ? "after this loop"
            : statement.is(Statement.Kind.IF) ? "after this `if`, outside it" : "after this line";
    return add(why, code, place + bracing(statement), statement, Layout.after(statement, code));
  }

  /** Last in the body of a loop or a function. */
  static Step last(String why, Statement owner, String code) {
    String place =
        owner.is(Statement.Kind.LOOP)
            ? "at the end of this loop's body"
            : "at the end of this function";
    return add(why, code, place, owner, Layout.last(owner.children().get(0), code));
  }

  private static String bracing(Statement statement) {
    return statement.parent().is(Statement.Kind.IF) ? ", under the same condition" : "";
  }

  private static Step add(
      String why, String code, String place, Statement beside, List<Change> changes) {
    String line = code.replaceAll("\\s*\\n\\s*", " ");
    return new Step(why, "Add `" + line + "` " + place + ".", beside.span(), changes);
  }

  Step saying(String other) {
    return new Step(why, other, at, changes);
  }

  /** With one more sentence, unless that is empty. */
  Step adding(String sentence) {
    return saying((words + " " + sentence).strip());
  }

  Step with(List<Change> more) {
    return new Step(why, words, at, Stream.concat(changes.stream(), more.stream()).toList());
  }

  Step including(String header) {
    List<Change> include = Layout.include(at.file(), header);
    return include.isEmpty() ? this : with(include).adding("Include <" + header + ">.");
  }

  boolean clashesWith(Step other) {
    return changes.stream().anyMatch(one -> other.changes.stream().anyMatch(one::clashesWith));
  }
}
