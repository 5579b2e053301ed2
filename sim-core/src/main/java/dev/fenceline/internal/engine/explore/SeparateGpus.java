package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.Long2IntMap;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Where no two GPUs access one word, their executions add up and do not multiply. The search first
 * seeks a run that finishes, and keeps what a GPU did as soon as that one has finished. Then each
 * GPU is explored in turn, while the others stay as in that run.
 *
 * <p>A scenario's final check looks at each word by itself, so it shares none. Nor does a setup
 * that has only one execution: every turn starts after it.
 */
final class SeparateGpus {
  private enum Stage {
    /** The search is not split. */
    OFF,
    /** Nothing has been left out yet. */
    WATCHING,
    SEEKING,
    TAKING_TURNS
  }

  private final Long2IntMap users = new Long2IntOpenHashMap();
  private final BitSet gpus = new BitSet();
  private final List<Graph> starts = new ArrayList<>();
  private boolean givenUp;
  private Stage stage = Stage.OFF;

  /** How many launches the setup has, with the wait for its end. */
  private int setup;

  /** How many GPUs have finished in the run that is sought. */
  private int kept;

  SeparateGpus(boolean enabled) {
    givenUp = !enabled;
  }

  void startAgain(Threads threads) {
    List<Launch> launches = threads.program().launches();
    users.clear();
    gpus.clear();
    starts.clear();
    kept = 0;
    setup = 0;
    for (int at = 0; at < launches.size(); at++) {
      Launch launch = launches.get(at);
      if (launch.isHarness() && launch.name().equals(Launch.SETUP_END)) {
        setup = at + 1;
        gpus.clear();
      } else if (!launch.isHarness() && !launch.blocks().isEmpty()) {
        gpus.set(launch.gpu());
      }
    }
    boolean applies =
        gpus.cardinality() > 1
            && !Goal.of(threads.program()).needsEveryOutcome()
            && !threads.program().hasImages()
            && !threads.usesFabric()
            && IntStream.range(setup, launches.size())
                .noneMatch(at -> followsOtherGpu(threads, at));
    stage = applies && !givenUp ? Stage.WATCHING : Stage.OFF;
  }

  /** Whether the search may yet be split, or has been. It then has to see every access itself. */
  boolean watches() {
    return stage != Stage.OFF;
  }

  boolean hasSplit() {
    return stage == Stage.SEEKING || stage == Stage.TAKING_TURNS;
  }

  /** Whether there are executions that no open branch stands for. */
  boolean leavesOut() {
    return stage == Stage.SEEKING || !starts.isEmpty();
  }

  void accessed(Threads threads, Node access) {
    int gpu = watches() ? userOf(threads, access.thread()) : -1;
    long word = access.event.access().cell() / AccessPartition.WORD;
    if (gpu >= 0 && users.computeIfAbsent(word, unused -> gpu) != gpu) {
      giveUp();
    }
  }

  /** Hears of an allowed graph in which every thread has ended. */
  void finished(Graph graph, SearchResults tally) {
    if (maySplit(tally)) {
      gpus.stream().forEach(turn -> startFrom(graph, gpu -> gpu != turn));
      split(Stage.TAKING_TURNS);
    }
  }

  /** Hears of a graph in which some thread cannot go on. */
  void stuck(Graph graph, SearchResults tally) {
    if (!maySplit(tally)) {
      return;
    }
    BitSet done = (BitSet) gpus.clone();
    for (int thread = 0; thread < graph.threads.count(); thread++) {
      ThreadState state = graph.state(thread);
      int gpu = userOf(graph.threads, thread);
      if (gpu >= 0 && state != null && state.status() != ThreadState.Status.DONE) {
        done.clear(gpu);
      }
    }
    if (done.cardinality() > kept) {
      kept = done.cardinality();
      startFrom(graph, done::get);
      split(Stage.SEEKING);
    }
  }

  /** Hears that no branch is left. Without a finished run, what was left out is still due. */
  void exhausted() {
    if (stage == Stage.SEEKING) {
      giveUp();
    }
  }

  /** The branches that replace all others; none unless the search has just been split. */
  List<OpenBranch> takeBranches() {
    List<OpenBranch> branches = new ArrayList<>();
    for (Graph start : starts) {
      int last = start.size() - 1;
      branches.add(
          new OpenBranch(start, last, start.nodes.get(last), null, BranchPath.below(null, 0)));
    }
    starts.clear();
    return branches;
  }

  private boolean followsOtherGpu(Threads threads, int launch) {
    List<Launch> launches = threads.program().launches();
    return !launches.get(launch).isHarness()
        && threads.order().predecessors(launch).stream()
            .anyMatch(
                other -> other >= setup && launches.get(other).gpu() != launches.get(launch).gpu());
  }

  private boolean maySplit(SearchResults tally) {
    if (stage == Stage.OFF || stage == Stage.TAKING_TURNS) {
      return false;
    } else if (!tally.findings().isEmpty()) {
      // Giving up now would lose them, and they may be enough.
      stage = hasSplit() ? stage : Stage.OFF;
      return false;
    }
    List<Integer> choosing =
        tally.branches().keySet().stream()
            .map(point -> tally.threads().place(point.thread()).launch())
            .toList();
    if (choosing.isEmpty() || choosing.stream().anyMatch(launch -> launch < setup)) {
      giveUp();
    }
    return watches();
  }

  private void startFrom(Graph run, IntPredicate stays) {
    starts.add(
        run.keeping(
            node -> {
              int gpu = userOf(run.threads, node.thread());
              return gpu < 0 ? run.threads.place(node.thread()).launch() < setup : stays.test(gpu);
            }));
  }

  private void split(Stage next) {
    if (starts.stream().anyMatch(start -> start.size() == 0)) {
      starts.clear();
      giveUp();
    } else {
      stage = next;
    }
  }

  private void giveUp() {
    boolean leftOut = hasSplit();
    givenUp = true;
    stage = Stage.OFF;
    if (leftOut) {
      throw new Restart(Restart.Reason.FEWER_REDUCTIONS);
    }
  }

  /** The GPU to which a thread counts, or -1. */
  private int userOf(Threads threads, int thread) {
    Launch launch = threads.launchOf(thread);
    return threads.place(thread).launch() < setup || launch.isHarness() ? -1 : launch.gpu();
  }
}
