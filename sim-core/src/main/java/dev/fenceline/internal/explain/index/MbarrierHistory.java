package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** What an mbarrier has been through, told from the chain of writes to its word. */
public final class MbarrierHistory {
  /** The word's low bits are its phase, and the rest mean nothing to a reader. */
  private static final int PHASE_BITS = 0xFFFF;

  /** Why a wait never ends, what to change, and the events that show it. */
  public record Lack(String problem, String change, List<Integer> shown) {}

  private MbarrierHistory() {}

  public static int phase(ExecutionIndex run, int access) {
    return (int) (run.event(access).value() & PHASE_BITS);
  }

  /** The arrivals of the last phase that a test has found to have ended. */
  public static List<Integer> arrivalsSeenBy(ExecutionIndex run, int test) {
    return chain(run, test).stream()
        .filter(id -> run.instruction(id) instanceof Mbarrier mbarrier && mbarrier.kind().arrives())
        .filter(id -> phase(run, run.execution().readHalf(id)) == phase(run, test) - 1)
        .toList();
  }

  /** The rule that a race breaks, when at least one side of it is an mbarrier's own access. */
  public static Diagnosis.Link brokenRule(ExecutionIndex run, int one, int other) {
    int own = rank(run, one) <= rank(run, other) ? one : other;
    int rest = own == one ? other : one;
    String unordered =
        run.the(own) + " is not ordered with " + run.the(rest) + " by " + run.who(rest) + ".";
    boolean apart = run.distance(one, other) != Scope.CTA;
    String sync =
        apart
            ? "Sync the blocks (a cluster barrier; a relaxed arrival needs fence.mbarrier_init, or a full fence, before it) "
            : "Sync the threads (a block barrier) ";
    boolean inits = is(run, own, Mbarrier.Kind.INIT);
    if (!run.isMbarrier(rest) && !inits && !is(run, own, Mbarrier.Kind.INVAL)) {
      return link(
          run,
          "ordinary access to an mbarrier: " + unordered,
          "Keep other data out of its eight bytes.",
          rest);
    }
    if (!run.isMbarrier(rest) || (inits && isOfAnotherLife(run, rest, own))) {
      return link(
          run,
          "reuse of an mbarrier's shared memory without a sync: " + unordered,
          sync + "between one use of that memory and the next.",
          rest);
    }
    if (apart && !inits && !is(run, own, Mbarrier.Kind.INVAL)) {
      return link(
          run,
          "an mbarrier is used from two blocks at the scope of one: " + unordered,
          "Give its arrivals and waits the scope .cluster.",
          MoralStrength.scope(run.event(own)) == Scope.CTA ? own : rest);
    }
    return inits
        ? link(
            run,
            "use of an mbarrier before its init: " + unordered,
            sync + "after the init and before this line.",
            rest)
        : link(
            run,
            "invalidation of an mbarrier without a sync: " + unordered,
            sync + "after its last use and before this line.",
            own);
  }

  /** For a wait that spins for ever. */
  public static Lack lack(ExecutionIndex run, int poll) {
    int phase = phase(run, poll);
    String lead = "The mbarrier " + run.memory(poll);
    List<Integer> writes = chain(run, poll);
    int seen =
        run.execution()
            .accesses(run.event(poll).access().cell())
            .intStream()
            .filter(id -> run.event(id).precedes(run.event(poll)))
            .filter(id -> run.instruction(id) instanceof Instruction.TestPhase)
            .filter(id -> writes.contains(run.execution().source(id)))
            .map(id -> phase(run, id))
            .max()
            .orElse(0);
    if (phase >= seen + 2) {
      return new Lack(
          "The wait missed a whole phase: the mbarrier "
              + run.memory(poll)
              + " has gone on to phase "
              + phase
              + ", but "
              + run.who(poll)
              + " has not seen phase "
              + seen
              + " end. A parity names only the phase before the current one, so the wait was overtaken.",
          run.threads().usesFabric()
              ? "Sync all the waiting threads between one flush and the next."
              : "Let the next phase end only once every thread that waits here has passed: have each warp hand the stage back after a __syncwarp(), or sync them all before one does.",
          writes);
    }
    List<Integer> current = writes.stream().filter(id -> phase(run, id) == phase).toList();
    List<Integer> arrivals =
        current.stream()
            .filter(
                id ->
                    is(run, id, Mbarrier.Kind.ARRIVE)
                        && phase(run, run.execution().readHalf(id)) == phase)
            .toList();
    OptionalLong needed = count(run, writes.subList(writes.size() - 1, writes.size()));
    OptionalLong made = count(run, arrivals);
    lead += " stays in phase " + phase + ": ";
    if (needed.isPresent() && needed.equals(made)) {
      return new Lack(
          lead
              + "every arrival is in, but it lacks transfers, since more units were announced than were issued.",
          "Announce (expect-tx) exactly the units that the phase's transfers complete.",
          current);
    }
    String lacks =
        needed.isPresent() && made.isPresent()
            ? Words.count(needed.getAsLong() - made.getAsLong(), "arrival")
                + " of the "
                + needed.getAsLong()
                + " that it counts."
            : arrivals.isEmpty()
                ? "its arrivals."
                : "an arrival, or a transfer that was announced.";
    return new Lack(
        lead + "it lacks " + lacks,
        "Make each thread that it counts on arrive (a flush's leader does), and check the wait's parity.",
        current);
  }

  /** The sum of some instructions' counts, if all are fixed. */
  private static OptionalLong count(ExecutionIndex run, List<Integer> events) {
    long sum = 0;
    for (int id : events) {
      if (!(run.code(run.event(id).thread()).get(run.event(id).pc()) instanceof Mbarrier mbarrier
          && mbarrier.count() instanceof Operand.Constant count)) {
        return OptionalLong.empty();
      }
      sum += count.bits();
    }
    return OptionalLong.of(sum);
  }

  /** The writes that led to what an access found, latest first, back to the init. */
  private static List<Integer> chain(ExecutionIndex run, int access) {
    Execution execution = run.execution();
    List<Integer> writes = new ArrayList<>();
    int read = run.event(access).isRead() ? access : execution.readHalf(access);
    while (read >= 0 && execution.source(read) >= 0) {
      writes.add(execution.source(read));
      read = execution.readHalf(execution.source(read));
    }
    return writes;
  }

  /** Whether an access belongs to an mbarrier other than the one that an init makes. */
  private static boolean isOfAnotherLife(ExecutionIndex run, int access, int init) {
    List<Integer> writes = chain(run, run.step(access));
    int origin = writes.isEmpty() ? -1 : writes.get(writes.size() - 1);
    return is(run, access, Mbarrier.Kind.INIT)
        || (origin >= 0
            && is(run, origin, Mbarrier.Kind.INIT)
            && run.step(origin) != run.step(init));
  }

  /** Which side of a race names its rule: an init, an invalidation, or else any use. */
  private static int rank(ExecutionIndex run, int id) {
    if (is(run, id, Mbarrier.Kind.INIT)) {
      return 0;
    }
    return is(run, id, Mbarrier.Kind.INVAL) ? 1 : run.isMbarrier(id) ? 2 : 3;
  }

  private static boolean is(ExecutionIndex run, int id, Mbarrier.Kind kind) {
    return run.instruction(id) instanceof Mbarrier mbarrier && mbarrier.kind() == kind;
  }

  private static Diagnosis.Link link(ExecutionIndex run, String problem, String change, int at) {
    return new Diagnosis.Link(problem, change, run.site(at));
  }
}
