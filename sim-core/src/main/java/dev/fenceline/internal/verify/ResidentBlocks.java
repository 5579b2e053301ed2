package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Spins;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Finds out on how many resident blocks a pass by search counts, by searching with fewer. */
final class ResidentBlocks {
  /** For each search. It is small, since the orders in which blocks can start are many. */
  private static final long WORK = 50_000;

  private final Threads threads;
  private final Options options;
  private final List<Grant> grants;
  private final BooleanSupplier expired;

  ResidentBlocks(Threads threads, Options options, List<Grant> grants, BooleanSupplier expired) {
    this.threads = threads;
    this.options = options;
    this.grants = grants;
    this.expired = expired;
  }

  static String note(int blocks) {
    return "blocks wait for other blocks, so this pass counts on %,d being resident on a GPU at once"
        .formatted(blocks);
  }

  /** Empty if one cluster at a time will do. */
  Optional<String> note() {
    Program program = threads.program();
    int fewest = largestCluster();
    int enough = mostAtOnce();
    if (!Goal.of(program).hasLaunches() || enough <= fewest || !Spins.anyIn(threads)) {
      return Optional.empty();
    }
    Search.Outcome alone = searchWith(fewest);
    if (alone.passes()) {
      return Optional.empty();
    } else if (alone.tally().findings().keySet().stream()
        .noneMatch(key -> key.kind() == FindingKind.HANG)) {
      return Optional.of(
          "this pass is for a GPU that holds %,d blocks at once; fewer may do".formatted(enough));
    }
    while (enough - 1 > fewest && searchWith(enough - 1).passes()) {
      enough--;
    }
    return Optional.of(note(enough));
  }

  private Search.Outcome searchWith(int slots) {
    Program program = threads.program();
    Machine small = new Machine(program.machine().nodes(), program.machine().gpus(), slots, 1);
    SearchResults.Listener untilFailure =
        new SearchResults.Listener() {
          private boolean failed;

          @Override
          public void found(Counterexample counterexample) {
            failed = true;
          }

          @Override
          public void restarted() {
            failed = false;
          }

          @Override
          public boolean hasEnough() {
            return failed;
          }
        };
    Threads crowded = new Threads(program.on(small));
    return new Search(
            crowded, options.model(), grants, options.at(Parallelism.ALONE), expired, untilFailure)
        .within(WORK)
        .run();
  }

  private int largestCluster() {
    Map<Integer, Integer> sizes = new HashMap<>();
    int largest = 1;
    for (int thread = 0; thread < threads.count(); thread = threads.place(thread).blockEnd()) {
      largest = Math.max(largest, sizes.merge(threads.place(thread).clusterId(), 1, Integer::sum));
    }
    return largest;
  }

  private int mostAtOnce() {
    Program program = threads.program();
    int most = 0;
    for (List<Integer> group : program.launchesWiderThan(launch -> 1)) {
      long blocks =
          threads.order().mostAtOnce(group, at -> program.launches().get(at).blocks().size());
      most = Math.max(most, (int) Math.min(program.slots(group.get(0)), blocks));
    }
    return most;
  }
}
