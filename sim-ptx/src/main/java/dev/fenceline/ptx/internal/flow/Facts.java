package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.OR;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What is known to hold, or not to, on some path. */
final class Facts {
  private static final int DEEPEST = 8;

  private final Map<Term, Boolean> known = new LinkedHashMap<>();
  private final Trail trail;

  Facts(Trail trail) {
    this.trail = trail;
  }

  void addAll(Facts other) {
    known.putAll(other.known);
  }

  void assume(Term term, boolean holds) {
    if (trail.put(known, term, holds) != null) {
      return;
    }
    if (term.negated().isPresent()) {
      assume(term.negated().get(), !holds);
    } else if (term.isTruth() && term.head == (holds ? AND : OR)) {
      assume(term.parts.get(0), holds);
      assume(term.parts.get(1), holds);
    }
  }

  /** Whether an unknown cannot have a value. */
  boolean ruleOut(Term unknown, long bits) {
    return known.entrySet().stream()
        .anyMatch(
            fact -> {
              Long value = valueOf(fact.getKey(), unknown, bits, 0);
              return value != null && (value != 0) != fact.getValue();
            });
  }

  private static @Nullable Long valueOf(Term term, Term unknown, long bits, int depth) {
    if (term.equals(unknown)) {
      return bits;
    } else if (term.head instanceof Long constant) {
      return constant;
    } else if (term.parts.isEmpty() || depth > DEEPEST) {
      return null;
    }
    long[] parts = new long[term.parts.size()];
    for (int i = 0; i < parts.length; i++) {
      Long part = valueOf(term.parts.get(i), unknown, bits, depth + 1);
      if (part == null) {
        return null;
      }
      parts[i] = part;
    }
    return term.head instanceof Operator operator
        ? Arithmetic.apply(operator, term.type, parts[0], parts[1], parts[2])
        : Arithmetic.convert(term.type, (Type) term.head, parts[0]);
  }

  /** Null if it could be either. */
  @Nullable Boolean truthOf(Term term) {
    return truthOf(term, 0);
  }

  private @Nullable Boolean truthOf(Term term, int depth) {
    if (term.head instanceof Long bits) {
      return bits != 0;
    }
    Boolean holds = known.get(term);
    if (holds != null || !term.isTruth() || depth > DEEPEST) {
      return holds;
    } else if (term.negated().isPresent()) {
      Boolean inner = truthOf(term.negated().get(), depth + 1);
      return inner == null ? null : !inner;
    } else if (term.head == AND || term.head == OR) {
      Boolean decisive = term.head == OR;
      Boolean first = truthOf(term.parts.get(0), depth + 1);
      Boolean second = truthOf(term.parts.get(1), depth + 1);
      return (decisive.equals(first) || decisive.equals(second))
          ? decisive
          : first == null ? null : second;
    }
    return known.entrySet().stream()
        .filter(Map.Entry::getValue)
        .map(fact -> implied(fact.getKey(), term))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** What one comparison of integers that holds says of another. */
  private static @Nullable Boolean implied(Term fact, Term term) {
    if (!(fact.head == EQ || fact.head == Operator.LT)
        || fact.type.isFloat()
        || term.type.isFloat()
        || fact.type.bytes() != term.type.bytes()
        || !(term.head instanceof Operator asked && asked.isComparison())) {
      return null;
    }
    List<Term> sides = term.parts.subList(0, 2);
    if (fact.head == Operator.LT && asked == EQ && sides.containsAll(fact.parts.subList(0, 2))) {
      return false;
    }
    int position = sides.indexOf(fact.parts.get(0));
    if (fact.head == EQ
        && position >= 0
        && fact.parts.get(1).head instanceof Long value
        && sides.get(1 - position).head instanceof Long other) {
      return Arithmetic.apply(
              asked, term.type, position == 0 ? value : other, position == 0 ? other : value, 0)
          != 0;
    }
    return null;
  }
}
