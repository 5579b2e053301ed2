package dev.fenceline.cli.internal.io;

/** The work on an input was stopped before it had a result. The message says when and why. */
public final class StoppedException extends RuntimeException {
  public StoppedException(String message) {
    super(message);
  }
}
