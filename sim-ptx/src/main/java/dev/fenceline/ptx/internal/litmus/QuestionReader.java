package dev.fenceline.ptx.internal.litmus;

import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Question.Column;
import dev.fenceline.internal.program.Question.Formula;
import dev.fenceline.internal.program.Question.Quantifier;
import dev.fenceline.internal.program.Question.Term;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.litmus.LitmusParser.ComparisonContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.ConjunctionContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.DisjunctionContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.NegationContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.QuestionContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.TermContext;
import dev.fenceline.ptx.internal.litmus.LitmusParser.TestContext;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;

/** Builds a test's question from its {@code locations}, {@code filter} and condition. */
final class QuestionReader {
  /** Registers first, by thread and number; then locations by name. */
  private record Key(int thread, String name) {
    static final int MEMORY = Integer.MAX_VALUE;
    static final Comparator<Key> ORDER =
        Comparator.comparingInt(Key::thread)
            .thenComparingInt(key -> key.thread() == MEMORY ? 0 : key.name().length())
            .thenComparing(Key::name);
  }

  private final Source source;
  private final Locations locations;
  private final Grid grid;
  private final Map<Key, Column> columns = new TreeMap<>(Key.ORDER);
  private final Map<Key, Term> terms = new HashMap<>();

  QuestionReader(Source source, Locations locations, Grid grid) {
    this.source = source;
    this.locations = locations;
    this.grid = grid;
  }

  Question question(TestContext test) {
    if (test.locations() != null) {
      test.locations().term().forEach(this::addColumn);
    }
    Stream.of(test.filter(), test.condition()).filter(Objects::nonNull).forEach(this::addColumns);
    columns.keySet().forEach(key -> terms.put(key, new Term.ColumnAt(terms.size())));
    List<Column> listed = List.copyOf(columns.values());
    Formula filter = test.filter() == null ? Formula.TRUE : any(test.filter().disjunction());
    if (test.condition() == null) {
      // Such a test asks only whether it can hang.
      String text = "forall (0 == 0)";
      Site site = source.site(test.threads().getStart().getLine(), text);
      return new Question(Quantifier.FORALL, Formula.TRUE, filter, listed, text, site);
    }
    QuestionContext question = test.condition().question();
    String text = source.text(question);
    Site site = source.site(question.getStart().getLine(), text);
    return new Question(
        quantifier(question), any(question.disjunction()), filter, listed, text, site);
  }

  private static Quantifier quantifier(QuestionContext question) {
    if (question.FORALL() != null) {
      return Quantifier.FORALL;
    }
    return question.NOT() == null ? Quantifier.EXISTS : Quantifier.NOT_EXISTS;
  }

  private void addColumns(ParserRuleContext part) {
    if (!(part instanceof TermContext term)) {
      part.getRuleContexts(ParserRuleContext.class).forEach(this::addColumns);
    } else if (!isLiteral(term)) {
      addColumn(term);
    }
  }

  private void addColumn(TermContext term) {
    Token first = term.operand().atom;
    Key key = key(term);
    if (term.register == null) {
      columns.put(key, new Column.Memory(key.name(), locations.observed(first)));
      return;
    }
    ThreadBuilder thread = grid.thread(first);
    Grid.Position at = grid.position(thread);
    String name = thread.name() + ":" + key.name();
    columns.put(
        key,
        new Column.Register(
            name, at.launch(), at.block(), at.thread(), thread.observed(term.register)));
  }

  private Key key(TermContext term) {
    Token first = term.operand().atom;
    return term.register == null
        ? new Key(Key.MEMORY, first.getText())
        : new Key(grid.thread(first).number(), Source.lowerCase(term.register));
  }

  private Formula any(DisjunctionContext disjunction) {
    List<Formula> parts = disjunction.conjunction().stream().map(this::all).toList();
    return parts.size() == 1 ? parts.get(0) : new Formula.Any(parts);
  }

  private Formula all(ConjunctionContext conjunction) {
    List<Formula> parts = conjunction.negation().stream().map(this::negation).toList();
    return parts.size() == 1 ? parts.get(0) : new Formula.All(parts);
  }

  private Formula negation(NegationContext negation) {
    Formula inner =
        negation.group() == null
            ? comparison(negation.comparison())
            : any(negation.group().disjunction());
    return negation.NOT().size() % 2 == 0 ? inner : new Formula.Not(inner);
  }

  private Formula comparison(ComparisonContext comparison) {
    Term left = term(comparison.left);
    Term right = term(comparison.right);
    return switch (comparison.relation.getType()) {
      case LitmusLexer.UNEQUAL -> new Formula.Not(new Formula.Equal(left, right));
      case LitmusLexer.LESS -> below(left, right);
      case LitmusLexer.AT_LEAST -> new Formula.Not(below(left, right));
      case LitmusLexer.GREATER -> below(right, left);
      case LitmusLexer.AT_MOST -> new Formula.Not(below(right, left));
      default -> new Formula.Equal(left, right);
    };
  }

  private static Formula below(Term smaller, Term larger) {
    return new Formula.Less(smaller, larger);
  }

  private Term term(TermContext term) {
    return isLiteral(term)
        ? new Term.Literal(source.number(term.operand().atom))
        : Objects.requireNonNull(terms.get(key(term)));
  }

  private static boolean isLiteral(TermContext term) {
    return term.register == null && Source.isNumber(term.operand().atom);
  }
}
