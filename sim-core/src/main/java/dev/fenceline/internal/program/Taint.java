package dev.fenceline.internal.program;

import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.kernel.Type;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Marks the bits of a value that PTX leaves undefined or unspecified; null stands for none. Copies
 * and arithmetic pass the mark on. To act on an undefined value is a misuse, and to act on an
 * unspecified one leaves the verdict open, since only one value was tried. An unknown one is not
 * even a valid value, so a thread cannot go on from acting on it.
 *
 * @param bits never 0
 * @param computed whether arithmetic made it, where moving, masking and packing only copy
 */
public record Taint(long bits, Origin origin, boolean computed) {
  /** Where such a value comes from. */
  public enum Origin {
    UNWRITTEN_SHARED(
        "shared memory that nothing has written; store a first value, and put a barrier between that and the read"),
    UNWRITTEN_GLOBAL(
        "global memory that nothing has written; no allocation is cleared, so set it first"),
    UNWRITTEN_LOCAL("local memory that nothing has written; give the variable a first value"),
    UNSET_REGISTER("a register that nothing has set; give the variable a first value"),
    ABSENT_LANE("a shuffle from a lane that is not in its mask, or has exited"),
    ZERO_DIVISOR("a division of an integer by zero"),
    UNKNOWN_PRODUCT("a matrix product that is not computed"),
    SM("%smid or %nsmid, which the scheduler decides"),
    WARP_SLOT("%warpid, which is a place on the SM and not threadIdx.x / 32"),
    ACTIVE_LANES("activemask, which the scheduler decides"),
    ELECTED_LANE("the lane that elect.sync picks, where the program elects with several masks"),
    SHARED_COLUMNS(
        "which blocks share an SM, as each may hold columns of tensor memory while it waits for more"),
    CLOCK("the clock"),
    ORDER("the order in which the threads of an earlier launch ran"),
    RACE("an accepted race"),
    TRIES("the number of tries that a wait took"),
    ROUNDING(
        "the last bits of an approximate result, of a matrix product, or of a float sum over replicas");

    private final String words;

    Origin(String words) {
      this.words = words;
    }

    /** Whether the value is garbage, rather than one of many that are all valid. */
    public boolean isUndefined() {
      return compareTo(UNKNOWN_PRODUCT) < 0;
    }

    public String words() {
      return words;
    }
  }

  /** The bits that an undefined register holds, so that they do not pass for a value. */
  public static final long GARBAGE = 0xDEAD_BEEFL;

  public static final Taint UNWRITTEN = new Taint(-1, Origin.UNWRITTEN_SHARED, false);

  public static final Taint UNKNOWN = new Taint(-1, Origin.UNKNOWN_PRODUCT, true);

  public static final Taint RACY = new Taint(-1, Origin.RACE, true);

  private static final List<Origin> ORIGINS = List.of(Origin.values());

  /** The instruction that gives a value, marked if a condition holds. */
  @SuppressWarnings("EnumOrdinal") // The number is never kept.
  public static Instruction marking(int target, Operand value, Origin origin, Operand condition) {
    return new Compute(
        target, Operator.TAINT, Type.U64, value, new Operand.Constant(origin.ordinal()), condition);
  }

  public static @Nullable Taint union(@Nullable Taint first, @Nullable Taint second) {
    if (first == null || second == null) {
      return first == null ? second : first;
    }
    Taint worse = second.severity() > first.severity() ? second : first;
    return worse.with(first.bits | second.bits);
  }

  /** The mark of a value once that is cut to a type. */
  public static @Nullable Taint cut(@Nullable Taint taint, Type type) {
    return taint == null ? null : taint.with(Arithmetic.normalise(type, taint.bits));
  }

  /** The mark of some bytes of a value, moved to another position. */
  public static @Nullable Taint part(@Nullable Taint taint, int from, int bytes, int to) {
    return taint == null
        ? null
        : taint.with((taint.bits >>> (8 * from) & -1L >>> (64 - 8 * bytes)) << (8 * to));
  }

  /** The mark of a result in which any of some bits can turn on a value. */
  public static @Nullable Taint spread(@Nullable Taint taint, long bits) {
    return taint == null ? null : taint.computing(bits);
  }

  public static @Nullable Taint ofConversion(Type to, Type from, @Nullable Taint value) {
    Taint taint = cut(value, from);
    return cut(to != from && (to.isFloat() || from.isFloat()) ? spread(taint, -1) : taint, to);
  }

  /** The mark of what {@link Arithmetic#apply} gives, from its operands and theirs. */
  public static @Nullable Taint ofResult(
      Operator operator,
      Type type,
      long a,
      @Nullable Taint ofA,
      long b,
      @Nullable Taint ofB,
      long c,
      @Nullable Taint ofC) {
    if (operator == Operator.TAINT) {
      Taint own = c == 0 || (ofC != null && ofC.isUnknown()) ? null : made(ORIGINS.get((int) b));
      return union(union(own, ofA), spread(ofC, -1));
    } else if (ofA == null && ofB == null && ofC == null) {
      return null;
    }
    Taint left = cut(ofA, type);
    Taint right = cut(ofB, type);
    Taint both = union(left, right);
    if (operator.isComparison()) {
      return spread(both, 1);
    }
    return cut(
        switch (operator) {
          case MOVE -> left;
          case EXCH, CAS -> right;
          case SELECT -> union(c != 0 ? left : right, spread(ofC, -1));
          case AND ->
              both == null ? null : both.with(both.bits & (a | bitsOf(left)) & (b | bitsOf(right)));
          case OR -> {
            // A part that is packed leaves room for the other.
            boolean fills =
                (left == null || right == null) && bitsOf(both) == Arithmetic.normalise(type, -1);
            Taint joined = both == null ? null : both.or(a, bitsOf(left), b, bitsOf(right));
            yield fills ? spread(joined, bitsOf(joined)) : joined;
          }
          case XOR -> spread(both, bitsOf(both));
          case SHL, SHR ->
              ofB != null ? spread(union(left, ofB), -1) : shift(left, operator, type, b);
          case ADD, SUB, MUL -> {
            boolean byZero = (a == 0 && left == null) || (b == 0 && right == null);
            // A carry only goes up.
            yield operator == Operator.MUL && byZero && !type.isFloat()
                ? null
                : spread(both, type.isFloat() ? -1 : -Long.lowestOneBit(bitsOf(both)));
          }
          default -> spread(union(both, cut(ofC, type)), -1);
        },
        type);
  }

  /** The mark of an instruction's result. Only a constant masks; to AND two variables computes. */
  public static @Nullable Taint ofInstruction(Compute compute, @Nullable Taint ofOperator) {
    boolean combines =
        compute.operator() == Operator.AND
            && !(compute.a() instanceof Operand.Constant
                || compute.b() instanceof Operand.Constant);
    return combines ? spread(ofOperator, bitsOf(ofOperator)) : ofOperator;
  }

  /**
   * The mark on which an instruction acts, when its operand at a position of {@link Operands#of}
   * has one; null if it only passes the value on.
   */
  public static @Nullable Taint actedOn(Instruction instruction, int position, Taint taint) {
    if (instruction instanceof Compute || instruction instanceof Convert) {
      return null;
    } else if (instruction instanceof Store store && position > 0) {
      return stored(cut(taint, store.type()));
    } else if (instruction instanceof Atomic atomic && position > 0) {
      Taint operand = cut(taint, atomic.type());
      boolean copies = atomic.operator() == Operator.EXCH || atomic.operator() == Operator.CAS;
      return position > 1 ? operand : stored(copies ? operand : spread(operand, -1));
    } else if (instruction instanceof Instruction.Multiply multiply) {
      return position < multiply.form().firstOfA() ? taint : null;
    } else if (instruction instanceof Check check) {
      return cut(taint, check.type());
    }
    boolean passes = instruction instanceof Exchange || instruction instanceof Instruction.Load;
    return passes && position == 1 ? null : taint;
  }

  /** The mark of a value that must not be stored, if this is one. */
  public static @Nullable Taint stored(@Nullable Taint taint) {
    return taint != null && taint.computed && taint.isUndefined() ? taint : null;
  }

  /** What one lane's value adds to the mark of the result of a vote or a sum. */
  public static @Nullable Taint ofVote(Exchange.Kind kind, int lane, @Nullable Taint value) {
    return spread(
        value,
        switch (kind) {
          case ALL, ANY -> 1;
          case BALLOT -> 1L << lane;
          default -> -1;
        });
  }

  public boolean isUndefined() {
    return origin.isUndefined();
  }

  public boolean isUnknown() {
    return origin == Origin.UNKNOWN_PRODUCT;
  }

  /** Says what an instruction does with the value at a position, and where that comes from. */
  public String describeUse(Instruction instruction, int position) {
    String use = nameUse(instruction, position);
    return isUndefined()
        ? use + " turns on an undefined value, from " + origin.words
        : use + " turns on " + origin.words + "; not every value of it was tried";
  }

  /** What to call an instruction's use of the value at a position. */
  public static String nameUse(Instruction instruction, int position) {
    String use = "an operand of this instruction";
    if (instruction instanceof Branch) {
      use = "this branch";
    } else if (instruction instanceof Check) {
      use = "the value that is checked here";
    } else if (instruction instanceof Instruction.Load
        || instruction instanceof Store
        || instruction instanceof Atomic) {
      use =
          position == 0
              ? "the address of this access"
              : instruction instanceof Atomic ? "this atomic" : "the result that is stored here";
    }
    return use;
  }

  private static Taint made(Origin origin) {
    return new Taint(-1, origin, origin == Origin.ZERO_DIVISOR);
  }

  private int severity() {
    return (isUndefined() ? 4 : isUnknown() ? 2 : 0) + (computed ? 1 : 0);
  }

  private @Nullable Taint with(long others) {
    return others == bits ? this : others == 0 ? null : new Taint(others, origin, computed);
  }

  private @Nullable Taint computing(long others) {
    return computed ? with(others) : others == 0 ? null : new Taint(others, origin, true);
  }

  /** Packing joins parts that do not overlap; setting bits of an undefined value computes. */
  private @Nullable Taint or(long a, long ofA, long b, long ofB) {
    long left = bits & ~(a & ~ofA) & ~(b & ~ofB);
    return left == bits && (ofA & ofB) == 0 ? this : computing(left);
  }

  /** A shift by whole bytes packs or unpacks, and any other multiplies or divides. */
  private static @Nullable Taint shift(@Nullable Taint taint, Operator way, Type type, long by) {
    if (taint == null) {
      return null;
    }
    long moved = Arithmetic.apply(way, type, taint.bits, by, 0);
    return by % Byte.SIZE == 0 ? taint.with(moved) : taint.computing(moved);
  }

  private static long bitsOf(@Nullable Taint taint) {
    return taint == null ? 0 : taint.bits;
  }
}
