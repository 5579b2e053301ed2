package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.model.LoadBuffering;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.ProxyRule;
import java.util.List;
import java.util.function.LongConsumer;

/** Looks for reads that could take a later write, and which no explored execution lets them. */
final class LoadBufferingCheck {
  /** The test of a slice takes the square of its size, which counts as work beyond this one. */
  private static final int SMALL_SLICE = 256;

  private final Interpreter interpreter;
  private final SearchResults tally;
  private final Reductions reductions;
  private final LongConsumer work;

  LoadBufferingCheck(
      Interpreter interpreter, SearchResults tally, Reductions reductions, LongConsumer work) {
    this.work = work;
    this.interpreter = interpreter;
    this.tally = tally;
    this.reductions = reductions;
  }

  /** Tests a new write, or a failed {@code cas}, against the reads of its cell. */
  void added(Graph graph, Node write) {
    Snapshot slice = null;
    List<Node> reads = graph.location(write.event).reads;
    for (int i = 0; i < reads.size(); i++) {
      Node read = reads.get(i);
      // What does not follow a tcgen05 read races with it in this very execution.
      if (read == write
          || read.event.tensorCore() != null
          || !read.isInPrefixOf(write)
          || isPlainlyOrdered(graph, read, write)
          || tally.isDoubted(read.event, write.event)
          || (!MoralStrength.order(read.event).isStrong()
              && interpreter.semantics().excuses(read.event, write.event))
          || dependsOn(graph, read, write)) {
        continue;
      }
      slice = slice == null ? new Snapshot(graph, node -> node.isInPrefixOf(write)) : slice;
      work.accept(slice.execution.size());
      for (int event = SMALL_SLICE; event < slice.execution.size(); event++) {
        interpreter.budget().tick();
      }
      if (isRace(slice.execution, slice.id(read), slice.id(write))) {
        tally.doubt(read.event, write.event);
      }
    }
  }

  /**
   * A dependency that passes through a loose read counts only if the read has no other source to
   * move to. Relying on that can cost a restart, so it is tried last.
   */
  private boolean isRace(Execution slice, int read, int write) {
    return LoadBuffering.isRace(slice, read, write, slice::isLoose, interpreter.budget())
        && (!slice.hasLooseReads()
            || LoadBuffering.isRace(
                slice,
                read,
                write,
                id ->
                    slice.isUnordered(id)
                        || (slice.isLoose(id)
                            && reductions.hasChoice(slice.event(id).access().cell())),
                interpreter.budget()));
  }

  private boolean dependsOn(Graph graph, Node read, Node write) {
    return !graph.isReadHalf(read)
        && (new DependencyPath(read, loose -> false).reaches(write)
            || new DependencyPath(read, loose -> !reductions.hasChoice(loose.event.access().cell()))
                .reaches(write));
  }

  /** The common cases of {@link LoadBuffering#isRace} being false, told from the clocks. */
  private static boolean isPlainlyOrdered(Graph graph, Node read, Node write) {
    if (!graph.isReadHalf(read) || read.thread() == write.thread()) {
      return graph.cause.proxyPreserved(read, write);
    }
    // What follows the atomic's write cannot lead here through a read of that write.
    if (write.past.base().get(read.thread()) > read.event.step() + 1
        && ProxyRule.needsNoFence(graph.threads, read.event, write.event)) {
      return true;
    }
    if (read.event.access().parts() > 1) {
      return false;
    }
    int half = read.event.index() + 1;
    boolean exchanges = LoadBuffering.ignoresItsRead(read.after.next());
    if (!exchanges && write.porf.get(read.thread()) <= half + 1) {
      return true;
    }
    // The write observes, through atomics alone, a write of the atomic's own thread.
    Node first = write.event.isWrite() ? write.readHalf() : write;
    for (Node seen = graph.cause.observed(first);
        seen != null;
        seen = graph.cause.observed(seen.readHalf())) {
      if (seen.thread() == read.thread()) {
        boolean settles = seen.event.index() > half || write.porf.get(read.thread()) <= half + 1;
        return settles
            && seen.event.index() >= half
            && graph.cause.proxyPreserved(read, seen)
            && graph.cause.morallyStrong(read, write);
      }
    }
    return false;
  }
}
