package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Set;

/** A value, as an expression over what a thread holds when a pass of a loop begins. */
sealed interface Formula {
  /** Whether it depends on a register that changes from one failed pass to the next. */
  default boolean counts() {
    return false;
  }

  default int size() {
    return 1;
  }

  /** Adds the registers and loads that it is made of. */
  default void addLeaves(Set<Formula> leaves) {}

  record Literal(long bits) implements Formula {}

  /** A register at the start of the pass. */
  record Input(int register, boolean counts) implements Formula {
    @Override
    public void addLeaves(Set<Formula> leaves) {
      leaves.add(this);
    }
  }

  record Index(Operand.Special which) implements Formula {
    @Override
    public void addLeaves(Set<Formula> leaves) {
      leaves.add(this);
    }
  }

  /** An element of a weak load. It is the same in every failed pass, or else there is a race. */
  record Loaded(int pc, int element, Formula address) implements Formula {
    @Override
    public int size() {
      return address.size() + 1;
    }

    @Override
    public void addLeaves(Set<Formula> leaves) {
      leaves.add(this);
    }
  }

  record Computed(
      Operator operator, Type type, Formula a, Formula b, Formula c, boolean counts, int size)
      implements Formula {
    Computed(Operator operator, Type type, Formula a, Formula b, Formula c) {
      this(
          operator,
          type,
          a,
          b,
          c,
          a.counts() || b.counts() || c.counts(),
          a.size() + b.size() + c.size());
    }

    @Override
    public void addLeaves(Set<Formula> leaves) {
      List.of(a, b, c).forEach(operand -> operand.addLeaves(leaves));
    }
  }

  record Converted(Type to, Type from, Formula value) implements Formula {
    @Override
    public boolean counts() {
      return value.counts();
    }

    @Override
    public int size() {
      return value.size() + 1;
    }

    @Override
    public void addLeaves(Set<Formula> leaves) {
      value.addLeaves(leaves);
    }
  }

  /** What has no expression. */
  enum Unknown implements Formula {
    /** It does not depend on the number of passes. */
    INDEPENDENT,
    /** A counter, plus or minus something that does not. */
    OFFSET,
    ANY;

    @Override
    public boolean counts() {
      return this != INDEPENDENT;
    }
  }
}
