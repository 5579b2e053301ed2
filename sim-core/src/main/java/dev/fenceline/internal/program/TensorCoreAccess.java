package dev.fenceline.internal.program;

/**
 * The tcgen05 operation that makes an access. It is made at the issue, and the rules of PTX ISA
 * 9.7.16.6 say how long it lasts.
 *
 * @param accumulator for a product, equal exactly for those of one accumulator and shape
 * @param standsForIssue whether it is the one access by which others know of the operation
 */
public record TensorCoreAccess(Operation operation, long accumulator, boolean standsForIssue) {
  /** The instructions that access memory. */
  public enum Operation {
    /** An allocation or its end. These alone are synchronous. */
    ALLOCATION("tcgen05.alloc or dealloc"),
    LOAD("tcgen05.ld"),
    STORE("tcgen05.st"),
    PRODUCT("tcgen05.mma"),
    COPY("tcgen05.cp"),
    /** A copy of the shape {@code 4x256b}. */
    ROW_COPY("tcgen05.cp"),
    SHIFT("tcgen05.shift");

    private final String ptx;

    Operation(String ptx) {
      this.ptx = ptx;
    }

    public String ptx() {
      return ptx;
    }
  }

  public TensorCoreAccess(Operation operation) {
    this(operation, 0, false);
  }

  public boolean isAsynchronous() {
    return operation != Operation.ALLOCATION;
  }

  /** Whether a warp issues it and waits for it. The other asynchronous ones are committed. */
  public boolean isOfWarp() {
    return operation == Operation.LOAD || operation == Operation.STORE;
  }

  /** For one of a warp, the wait that completes it. */
  public Restriction completion() {
    return operation == Operation.LOAD ? Restriction.WAIT_FOR_LOADS : Restriction.WAIT_FOR_STORES;
  }

  /** Whether another runs after this one if only it is issued after it: PTX ISA 9.7.16.6.2. */
  public boolean isPipelinedWith(TensorCoreAccess later) {
    return switch (later.operation) {
      case PRODUCT ->
          operation == Operation.PRODUCT
              ? accumulator == later.accumulator
              : isAsynchronous() && !isOfWarp();
      case SHIFT -> operation == Operation.PRODUCT;
      case ROW_COPY -> operation == Operation.SHIFT;
      default -> false;
    };
  }
}
