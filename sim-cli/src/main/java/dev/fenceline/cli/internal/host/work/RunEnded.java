package dev.fenceline.cli.internal.host.work;

/** Stops a run of the host, whose verdict needs no more of its calls. */
public final class RunEnded extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public RunEnded() {
    super(null, null, false, false);
  }
}
