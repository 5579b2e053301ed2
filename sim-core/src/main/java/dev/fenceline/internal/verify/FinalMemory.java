package dev.fenceline.internal.verify;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds out whether a program leaves the same values in memory in every execution. */
public final class FinalMemory implements SearchResults.Listener {
  private final Budget budget;
  private @Nullable Map<Long, Long> first;
  private boolean varies;

  private FinalMemory(Budget budget) {
    this.budget = budget;
  }

  /** False also if that cannot be shown within the options' time-out. */
  public static boolean isDetermined(Program program, Options options) {
    Deadline deadline = new Deadline(options.timeout(), options.cancelled());
    List<Grant> grants = Assumptions.parse(options.assumptions());
    FinalMemory memory = new FinalMemory(new Budget(deadline, Long.MAX_VALUE));
    // Reductions and other workers would keep executions from the listener.
    Options whole = options.withReductions(false).at(Parallelism.ALONE);
    Threads threads = new Threads(program);
    return new Search(threads, options.model(), grants, whole, deadline, memory).run().passes()
        && !memory.varies;
  }

  @Override
  public void ended(Supplier<Execution> ended) {
    Execution execution = ended.get();
    Causality causality = new Causality(execution, budget);
    Map<Long, Long> values = new HashMap<>();
    for (IntList cell : execution.cells()) {
      int[] writes = execution.writesAt(cell.getInt(0));
      for (int write : writes) {
        if (Arrays.stream(writes)
            .noneMatch(later -> later != write && causality.causes(write, later))) {
          long value = execution.event(write).value();
          varies |=
              values.computeIfAbsent(execution.event(write).access().cell(), unused -> value)
                  != value;
        }
      }
    }
    first = first == null ? values : first;
    varies |= !first.equals(values);
  }

  @Override
  public void restarted() {
    first = null;
    varies = false;
  }

  @Override
  public boolean hasEnough() {
    return varies;
  }
}
