package dev.fenceline.cli.internal.source;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A function, or a statement in one. */
public final class Statement {
  /** What it is, and so what its head and its children are. */
  public enum Kind {
    /** A signature and a block. */
    FUNCTION,
    /** No head, and any number of statements. */
    BLOCK,
    /** A condition, and one or two arms. */
    IF,
    /** What stands in its parentheses, and a body. */
    LOOP,
    /** Anything else. It is its own head, and its children are the blocks of its lambdas. */
    SIMPLE
  }

  private final Kind kind;
  private final Span span;
  private final Span head;
  private final List<Statement> children;
  private @Nullable Statement parent;

  private Statement(Kind kind, Span span, Span head, List<Statement> children) {
    this.kind = kind;
    this.span = span;
    this.head = head;
    this.children = List.copyOf(children);
  }

  static Statement of(Kind kind, Span span, Span head, List<Statement> children) {
    Statement statement = new Statement(kind, span, head, children);
    children.forEach(child -> child.parent = statement);
    return statement;
  }

  public boolean is(Kind other) {
    return kind == other;
  }

  public Span span() {
    return span;
  }

  public Span head() {
    return head;
  }

  public SourceFile file() {
    return span.file();
  }

  public List<Statement> children() {
    return children;
  }

  /** Of anything but a function. */
  public Statement parent() {
    return requireNonNull(parent);
  }

  /** Itself, and then each statement around it up to the function. */
  public Stream<Statement> outwards() {
    return Stream.iterate(this, Objects::nonNull, inner -> inner.parent);
  }

  /** Itself and all within it, in the order of the text. */
  public Stream<Statement> descendants() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(Statement::descendants));
  }

  public boolean contains(Statement other) {
    return span.contains(other.span);
  }

  public boolean precedes(Statement other) {
    return span.end() <= other.span.start();
  }

  /** The child that holds a statement. */
  public Statement childWith(Statement inner) {
    return children.stream().filter(child -> child.contains(inner)).findFirst().orElseThrow();
  }

  public Statement function() {
    return outwards().reduce((inner, outer) -> outer).orElseThrow();
  }

  /** The innermost loop around it. */
  public Optional<Statement> loop() {
    return outwards().skip(1).filter(outer -> outer.is(Kind.LOOP)).findFirst();
  }

  /** The statements of a block; any other statement stands for itself. */
  public List<Statement> items() {
    return kind == Kind.BLOCK ? children : List.of(this);
  }

  /** The statements of a function's or a loop's body, or of the first arm. */
  public List<Statement> body() {
    return children.get(0).items();
  }

  /** The statements of its block, itself among them. */
  public List<Statement> siblings() {
    return parent().is(Kind.BLOCK) ? parent().children : List.of(this);
  }

  /** The statement so many places later in its block, or earlier for a negative number. */
  public Optional<Statement> neighbour(int places) {
    int at = siblings().indexOf(this) + places;
    return at >= 0 && at < siblings().size() ? Optional.of(siblings().get(at)) : Optional.empty();
  }

  /** A function's name and parameters. */
  public Optional<Invocation> signature() {
    return Invocation.in(head, "\\w+").stream()
        .filter(call -> !call.name().text().matches("__\\w+__|alignas|decltype|sizeof"))
        .findFirst();
  }

  /** The name of the function that holds it. */
  public String name() {
    return function().signature().map(call -> call.name().text()).orElse("");
  }

  public boolean isInKernel() {
    return function().head.has("__global__");
  }
}
