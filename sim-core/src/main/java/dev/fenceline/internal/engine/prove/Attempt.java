package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Site;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the prover made of a program. */
public sealed interface Attempt {
  /**
   * Every execution passes.
   *
   * @param unreached the synchronising lines that no thread ran
   * @param warnings those that the code carries, each after its line
   * @param resident how many blocks of a GPU the proof needs to be resident at once; 0 if none wait
   */
  record Proved(
      long assertions,
      int threadsPerBlock,
      List<Site> unreached,
      List<String> warnings,
      int resident,
      boolean usesFabric)
      implements Attempt {}

  /**
   * A run failed. It was judged by the ordering that all executions have, and not by the axioms.
   *
   * @param suspects never empty; races first
   */
  record Failed(List<Suspect> suspects) implements Attempt {}

  /**
   * One failure of a run, in terms that are the same at any size, but for its blocks.
   *
   * @param forced for a race, whether waits put the accesses in order, though nothing synchronises
   * @param acrossRounds for a race, whether the accesses are in different repeats of the launches
   * @param afterStaleValues whether a contested read was given other values than the latest
   * @param blocks by the position of their launch, those at fault
   * @param tileBytes how much the run's work on tiles has read
   */
  record Suspect(
      FindingKind kind,
      Set<Site> sites,
      boolean forced,
      boolean acrossRounds,
      boolean afterStaleValues,
      Map<Integer, Set<Integer>> blocks,
      long tileBytes) {}

  /**
   * One run cannot stand for all, and none that was tried failed.
   *
   * @param word the memory at fault, if any is
   * @param mayPass false if the run acted on an unspecified value, as a search then would too
   */
  record Refused(Reason reason, @Nullable Word word, List<Site> sites, boolean mayPass)
      implements Attempt {
    public Refused(Reason reason, @Nullable Word word, List<Site> sites) {
      this(reason, word, sites, true);
    }
  }

  /** A place in a region. */
  record Word(int region, long offset) {}

  /** Why one run is not enough. */
  enum Reason {
    /** What a read takes, or which write comes last, depends on timing, and matters. */
    CONTESTED,
    MIXED_SIZES,
    /** A float sum that is read depends on the order of its terms. */
    ROUNDED,
    /** More blocks wait for others than surely have an SM. */
    RESIDENCY,
    ENDLESS,
    /** The prover has no rule for an instruction. */
    UNSUPPORTED,
    /** The run stands for all that have its unspecified values, and acts on one of those. */
    UNSPECIFIED,
    /** It acts on an unknown value at the first site; the others make such values. */
    UNKNOWN,
    /**
     * An instruction, the first of the sites, acts on a value that an accepted race leaves open.
     */
    RACY_VALUE,
    /** The proof has no rule for what comes after an accepted finding. */
    ACCEPTED,
    TOO_LARGE;

    /** Whether another schedule may well fail. */
    public boolean turnsOnTiming() {
      return this == CONTESTED || this == RACY_VALUE || this == ACCEPTED;
    }
  }
}
