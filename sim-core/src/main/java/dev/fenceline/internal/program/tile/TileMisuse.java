package dev.fenceline.internal.program.tile;

/** The rule that the operands of asynchronous work break. */
public final class TileMisuse extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String rule;
  private final boolean unsupported;

  public TileMisuse(String rule) {
    this(rule, false);
  }

  private TileMisuse(String rule, boolean unsupported) {
    super(rule, null, false, false);
    this.rule = rule;
    this.unsupported = unsupported;
  }

  /** For operands that may be right, but ask for what is not modelled. That is inconclusive. */
  public static TileMisuse unsupported(String what) {
    return new TileMisuse(what, true);
  }

  public String rule() {
    return rule;
  }

  public boolean isUnsupported() {
    return unsupported;
  }
}
