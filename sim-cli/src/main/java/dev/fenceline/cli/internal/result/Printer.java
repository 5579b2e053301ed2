package dev.fenceline.cli.internal.result;

/** Prints outcomes as they arrive, in the order of the inputs. */
public interface Printer {
  void print(Outcome outcome);

  /** The same, with what else is known of it. */
  default void print(JobResult result) {
    print(result.labelled());
  }

  /** Called once, after the last outcome. */
  default void finish() {}
}
