package dev.fenceline.internal.differential;

import dev.fenceline.internal.program.Program;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A random program, small enough for the reference enumerator, in a form that jqwik can shrink.
 *
 * @param tidy whether accesses are made strong, uniform and generic, so that races are rare
 */
public record Sketch(boolean tidy, List<Strand> strands) {
  enum Kind {
    LOAD,
    STORE,
    FENCE,
    ADD,
    /** An {@code atom.add} whose result is not used. */
    BLIND_ADD,
    RED,
    EXCH,
    CAS,
    AWAIT,
    /** A wait whose value is not used. */
    AWAIT_FLAG,
    /** A wait that loads its flag's address from location 3 in every try. */
    AWAIT_INDIRECT,
    /** A wait for more than location 3 holds, which it loads after the flag. */
    AWAIT_ABOVE,
    /** A wait that gives up once location 3 holds 2, which it loads after a failed poll. */
    AWAIT_OR_ABORT,
    AWAIT_BOTH,
    AWAIT_EITHER,
    AWAIT_CAS,
    AWAIT_EXCH,
    AWAIT_VOTE,
    BARRIER,
    ARRIVE,
    VECTOR_LOAD,
    VECTOR_STORE,
    PROXY_FENCE,
    SKIP_IF,
    CHECK,
    CHOOSE,
    ASYNC_STORE,
    JOIN
  }

  /** How an access departs from a generic 32-bit one of a constant. */
  enum Twist {
    NONE,
    DATA_DEPENDENT,
    ADDRESS_DEPENDENT,
    WIDE,
    NARROW,
    SURFACE,
    ALIAS
  }

  /** One statement. Locations 0 and 1 share eight aligned bytes. */
  record Op(Kind kind, int location, Order order, Scope scope, int value, Twist twist) {
    Op with(Order newOrder, Scope newScope) {
      return new Op(kind, location, newOrder, newScope, value, twist);
    }

    @Override
    public String toString() {
      return kind
          + " @"
          + location
          + " "
          + order
          + " "
          + scope
          + " "
          + value
          + (twist == Twist.NONE ? "" : " " + twist);
    }
  }

  /**
   * A thread: places 0 to 2 are blocks of one GPU, the first two in a cluster; 3 is another GPU.
   */
  record Strand(int place, boolean secondLaunch, List<Op> ops) {
    @Override
    public String toString() {
      return "\n  place " + place + (secondLaunch ? ", second launch: " : ": ") + ops;
    }
  }

  List<Op> ops() {
    return strands.stream().flatMap(strand -> strand.ops().stream()).toList();
  }

  /** The same program with one statement changed. */
  Sketch edit(int position, UnaryOperator<Op> change) {
    int target = position % ops().size();
    List<Strand> edited = new ArrayList<>();
    int seen = 0;
    for (Strand strand : strands) {
      List<Op> ops = new ArrayList<>();
      for (Op op : strand.ops()) {
        ops.add(seen++ == target ? change.apply(op) : op);
      }
      edited.add(new Strand(strand.place(), strand.secondLaunch(), ops));
    }
    return new Sketch(tidy, edited);
  }

  public Program program() {
    return new Lowering(this, false).program();
  }
}
