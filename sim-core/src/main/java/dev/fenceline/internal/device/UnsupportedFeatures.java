package dev.fenceline.internal.device;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Proxy;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/** Names what only the model runs, and no backend. */
public final class UnsupportedFeatures {
  private UnsupportedFeatures() {}

  /** The first such thing in a program, with its line if it has one. */
  public static Optional<String> in(Threads threads) {
    if (threads.usesFabric()) {
      return first(
          threads,
          (code, instruction) -> isFabric(instruction) ? name(instruction) : Optional.empty());
    }
    if (!threads.program().crowdedLaunches().isEmpty()) {
      return Optional.of("a limit on resident blocks (`sms`), since a run makes them all resident");
    }
    if (threads.order().hasDependents()) {
      return Optional.of("a programmatic dependent launch");
    }
    boolean litmus = Goal.of(threads.program()).hasLitmusBarriers();
    return first(
        threads,
        (code, instruction) ->
            litmus && instruction instanceof Barrier barrier && arrivesAgain(code, barrier)
                ? Optional.of("a barrier at which a thread may arrive twice without waiting")
                : name(instruction));
  }

  /** Such as "a bulk copy at a.cu:12". */
  public static String placed(String what, Site site) {
    return what + " at " + Words.line(site);
  }

  /** What to call an instruction that needs more than memory, barriers and arithmetic. */
  public static Optional<String> name(Instruction instruction) {
    if (isFabric(instruction)) {
      return Optional.of(
          instruction instanceof Instruction.FabricFence
              ? "a fabric proxy fence"
              : "a fabric operation");
    }
    if (instruction instanceof Instruction.Asynchronous
        || instruction instanceof Instruction.Submit
        || instruction instanceof Instruction.Drain) {
      return Optional.of("an asynchronous transfer");
    }
    if (instruction instanceof Instruction.Multiply) {
      return Optional.of("a matrix product");
    }
    if (instruction instanceof Instruction.Mbarrier
        || instruction instanceof Instruction.TestPhase) {
      return Optional.of("an mbarrier");
    }
    if (instruction instanceof Barrier barrier
        && (barrier.quorum() != 0 || !barrier.key().equals(Operand.ZERO))) {
      return Optional.of("a barrier with a quorum or a computed ID");
    }
    return Optional.empty();
  }

  private static boolean isFabric(Instruction instruction) {
    return instruction instanceof Instruction.FabricFence
        || (instruction instanceof Instruction.Transfer transfer
            && transfer.path() == Proxy.FABRIC);
  }

  /** A litmus test matches a thread's k-th arrival with the others' k-th; a device only counts. */
  private static boolean arrivesAgain(List<Instruction> code, Barrier barrier) {
    if (barrier.waits()) {
      return false;
    }
    int uses = 0;
    for (int pc = 0; pc < code.size(); pc++) {
      if (code.get(pc) instanceof Barrier other && other.id().equals(barrier.id())) {
        uses++;
      } else if (code.get(pc) instanceof Instruction.Branch branch
          && branch.destination() <= pc
          && code.subList(branch.destination(), pc).contains(barrier)) {
        return true;
      }
    }
    return uses > 1;
  }

  static Optional<String> first(
      Threads threads, BiFunction<List<Instruction>, Instruction, Optional<String>> test) {
    for (int thread = 0; thread < threads.count(); thread++) {
      List<Instruction> code = threads.place(thread).code().instructions();
      for (int pc = 0; pc < code.size(); pc++) {
        Optional<String> found = test.apply(code, code.get(pc));
        if (found.isPresent()) {
          return Optional.of(placed(found.get(), threads.site(thread, pc)));
        }
      }
    }
    return Optional.empty();
  }
}
