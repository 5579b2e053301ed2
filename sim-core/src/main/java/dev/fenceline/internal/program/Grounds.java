package dev.fenceline.internal.program;

import java.util.Arrays;
import java.util.Collection;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The program-wide readings and assumptions under which a program is read and run. It remembers
 * which were asked about: a pass lists those that were on, and a failure tries those that were off.
 */
public final class Grounds {
  private final Set<Assumption> on;
  private final Set<Assumption> asked;
  private final @Nullable Function<Grounds, Program> reader;
  private final boolean fixed;
  private final Choices choices;

  private Grounds(
      Set<Assumption> on,
      Set<Assumption> asked,
      @Nullable Function<Grounds, Program> reader,
      boolean fixed,
      Choices choices) {
    this.choices = choices;
    this.on = on;
    this.asked = asked;
    this.reader = reader;
    this.fixed = fixed;
  }

  /** The defaults, for a program whose instructions do not depend on them. */
  public static Grounds usual() {
    return new Grounds(profile(false), ConcurrentHashMap.newKeySet(), null, false, Choices.usual());
  }

  /** Reads a program under the defaults, and keeps the reader for a check that wants others. */
  public static Program read(Function<Grounds, Program> reader) {
    return reader.apply(
        new Grounds(profile(false), ConcurrentHashMap.newKeySet(), reader, false, Choices.usual()));
  }

  /** What is on when nothing is granted. */
  public static Set<Assumption> profile(boolean strict) {
    Set<Assumption> on = EnumSet.noneOf(Assumption.class);
    Arrays.stream(Assumption.values())
        .filter(one -> strict ? one.standing() == Assumption.Standing.ALWAYS : one.isReading())
        .forEach(on::add);
    return on;
  }

  /** Whether one is on. Ask last, and only where the answer makes a difference. */
  public boolean holds(Assumption assumption) {
    if (!asked.contains(assumption)) {
      asked.add(assumption);
    }
    return on.contains(assumption);
  }

  /** A copy of those that are on. Looking at it does not count as asking. */
  public Set<Assumption> on() {
    return ordered(on);
  }

  /** Those asked about so far. */
  public Set<Assumption> asked() {
    return ordered(asked);
  }

  /** Whether {@link Program#under} can change nothing, as a second reading would undo an edit. */
  public boolean areFixed() {
    return fixed;
  }

  public Choices choices() {
    return choices;
  }

  /**
   * The program as read with other choices, if it can be read again. What that asks counts here.
   */
  public Optional<Program> choosing(Choices others) {
    return Optional.ofNullable(reader)
        .map(again -> again.apply(new Grounds(on, asked, again, false, others.unasked())));
  }

  Grounds edited() {
    return new Grounds(on, asked, null, fixed || reader != null, choices);
  }

  Grounds reading(UnaryOperator<Program> then) {
    return new Grounds(on, asked, reader == null ? null : reader.andThen(then), fixed, choices);
  }

  Program change(Program program, Set<Assumption> wanted) {
    if (fixed || on.equals(wanted)) {
      return program;
    }
    Grounds other =
        new Grounds(
            ordered(wanted), ConcurrentHashMap.newKeySet(), reader, false, choices.unasked());
    return reader == null ? program.with(other) : reader.apply(other).withName(program.name());
  }

  private static Set<Assumption> ordered(Collection<Assumption> some) {
    Set<Assumption> copy = EnumSet.noneOf(Assumption.class);
    copy.addAll(some);
    return copy;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Grounds grounds && on.equals(grounds.on);
  }

  @Override
  public int hashCode() {
    return on.stream().mapToInt(one -> one.name().hashCode()).sum();
  }

  @Override
  public String toString() {
    return on.toString();
  }
}
