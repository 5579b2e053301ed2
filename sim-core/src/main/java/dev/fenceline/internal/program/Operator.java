package dev.fenceline.internal.program;

/** What a computation or an atomic does with its operands a, b and c; see {@link Arithmetic}. */
public enum Operator {
  /** Gives a. */
  MOVE,
  ADD,
  SUB,
  MUL,
  /** An integer divided by zero gives all ones; PTX leaves it unspecified. */
  DIV,
  REM,
  AND,
  OR,
  XOR,
  SHL,
  /** Arithmetic for signed types. */
  SHR,
  MIN,
  MAX,
  /** Comparisons give 1 or 0, whatever the operands' type. */
  EQ,
  NE,
  LT,
  LE,
  GT,
  GE,
  /** Gives a if c is not zero, and otherwise b. */
  SELECT,
  /** For atomics, whose a is the old value: gives b. */
  EXCH,
  /** For atomics: gives b, and writes only if a equals c. */
  CAS,
  /** For atomics: counts up to b, then wraps to 0. */
  INC,
  /** For atomics: counts down to 0, then wraps to b. */
  DEC,
  /** The upper half of a 64-bit product. */
  MUL_HIGH,
  /** The number of ones in a. */
  POPC,
  /** The number of leading zeros in a. */
  CLZ,
  /** The bits of a in reverse. */
  BREV,
  /** Gives a * b + c, rounded once: to nearest, towards zero, down or up. */
  FMA,
  FMA_RZ,
  FMA_RM,
  FMA_RP,
  SQRT,
  /** The nearest whole number, as a float; ties go to the even one. */
  RINT,
  /** These five are correctly rounded or nearly, where a GPU gives an approximation. */
  EX2,
  LG2,
  SIN,
  COS,
  TANH,
  /** A sum of f32 whose subnormal inputs and result become zeros of the same sign. */
  ADD_FTZ,
  /** Gives a, which if c is not zero is undefined or unspecified; see {@link Taint#marking}. */
  TAINT,
  /** Gives a, the thread's time in nanoseconds. It marks where code reads a clock. */
  CLOCK,
  /** Gives a + b: the thread's time, once b more nanoseconds have passed. */
  SLEEP;

  public boolean isComparison() {
    return compareTo(EQ) >= 0 && compareTo(GE) <= 0;
  }
}
