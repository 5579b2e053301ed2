package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Threads;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A failure of some run.
 *
 * @param seenUnderSc whether it also came up in a run under sequential consistency
 */
public record SampledFinding(FindingKey key, Evidence evidence, boolean seenUnderSc) {
  /**
   * What the run showed.
   *
   * @param confirmed an execution that the axioms allow, or null if the run was too large for them
   * @param culprits both accesses of a race, a fault, or two arrivals that clash; none for a hang
   * @param points where the culprits are, or the waits that name a hang
   * @param stalled how many threads of a hang cannot go on
   * @param queued for a hang, the first thread of each block that never got an SM
   * @param held for a hang, the launches that were held back
   */
  public record Evidence(
      Threads threads,
      @Nullable Counterexample confirmed,
      List<Event> culprits,
      List<Point> points,
      int stalled,
      List<Integer> queued,
      List<Integer> held) {}

  public FindingKind kind() {
    return key.kind();
  }
}
