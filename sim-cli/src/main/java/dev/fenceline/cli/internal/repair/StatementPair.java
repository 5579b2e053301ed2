package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Two statements of one function, or one twice, through which two sites are reached. */
record StatementPair(Statement first, Statement second) {
  /** From where the call chains part, out to the kernel. */
  static List<StatementPair> of(Sources sources, Site first, Site second) {
    List<StatementPair> pairs = new ArrayList<>();
    int one = first.frames().size() - 1;
    int other = second.frames().size() - 1;
    for (; one >= first.main() && other >= second.main(); one--, other--) {
      Optional<Statement> a = sources.statement(first, one);
      Optional<Statement> b = sources.statement(second, other);
      if (a.isPresent() && b.isPresent() && a.get().function().equals(b.get().function())) {
        pairs.add(0, new StatementPair(a.get(), b.get()));
      }
      if (!first.frames().get(one).equals(second.frames().get(other))) {
        break;
      }
    }
    return pairs;
  }

  boolean isOne() {
    return first.equals(second);
  }

  Statement earlier() {
    return first.head().start() <= second.head().start() ? first : second;
  }

  Statement later() {
    return earlier().equals(first) ? second : first;
  }

  /** The innermost statement that holds both. */
  Statement common() {
    return first.outwards().filter(outer -> outer.contains(second)).findFirst().orElseThrow();
  }

  /** The innermost loop that holds both. */
  Optional<Statement> loop() {
    return common().outwards().filter(outer -> outer.is(Statement.Kind.LOOP)).findFirst();
  }

  /** The plain statements that stand between the two in the text. */
  Stream<Statement> between() {
    return common()
        .descendants()
        .filter(one -> one.is(Statement.Kind.SIMPLE))
        .filter(one -> earlier().head().end() <= one.span().start() && one.precedes(later()));
  }
}
