package dev.fenceline.internal.explain.picture;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;

/**
 * Works out which of the writes made so far a thread could take, were it to load a location now.
 */
final class VisibleWrites {
  /** The number of the load that is imagined. */
  private static final int PROBE = -1;

  private final ExecutionIndex run;
  private final Execution execution;
  private final Causality causality;
  private final MemoryModel model;
  private final int[] positions;
  private final List<Integer> proxyFences;

  VisibleWrites(ExecutionIndex run, Causality causality, MemoryModel model, int[] positions) {
    this.run = run;
    this.causality = causality;
    this.model = model;
    this.positions = positions;
    execution = run.execution();
    proxyFences =
        IntStream.range(0, execution.size())
            .filter(id -> ProxyRule.isProxyFence(run.event(id)))
            .boxed()
            .toList();
  }

  /**
   * The values for the cell of an access, once the events up to a position have run; none before
   * the thread starts or after its launch.
   */
  List<String> of(int thread, int access, int now) {
    IntList own = execution.ofThread(thread);
    int last =
        own.intStream().filter(id -> positions[id] <= now).reduce(-1, (earlier, later) -> later);
    boolean ended = last >= 0 && run.event(last).endsThread();
    if (ended || (last < 0 && run.event(own.getInt(0)).action() instanceof Action.Wait)) {
      return List.of();
    }
    int[] written =
        Arrays.stream(execution.writesAt(access))
            .filter(id -> positions[id] <= now)
            .boxed()
            .sorted(Comparator.comparingInt(id -> positions[id]))
            .mapToInt(id -> id)
            .toArray();
    Event probe = probe(thread, access, now);
    int[] known =
        Arrays.stream(written)
            .filter(write -> model == MemoryModel.SC || (last >= 0 && causes(write, probe, last)))
            .toArray();
    return IntStream.concat(IntStream.of(Execution.INITIAL), Arrays.stream(written))
        .filter(write -> Arrays.stream(known).noneMatch(later -> run.co(write, later)))
        .mapToObj(write -> write >= 0 ? run.value(write) : initial(access))
        .distinct()
        .toList();
  }

  private String initial(int access) {
    Action.Access cell = run.event(access).access();
    if (run.threads().program().regions().get(cell.region()).space() == Region.Space.SHARED
        && !run.names().isLitmus()) {
      return "unwritten";
    }
    return cell.bytes() == cell.width()
        ? Arithmetic.format(run.type(access), cell.initial())
        : "initial";
  }

  /**
   * The proxy and address matter, so the load is like the thread's next, or its last, or else a
   * generic one.
   */
  private Event probe(int thread, int access, int now) {
    IntList accesses = execution.accesses(run.event(access).access().cell());
    int[] reads =
        accesses
            .intStream()
            .filter(id -> run.event(id).thread() == thread && run.event(id).isRead())
            .toArray();
    if (reads.length > 0) {
      return run.event(
          Arrays.stream(reads)
              .filter(id -> positions[id] > now)
              .findFirst()
              .orElse(reads[reads.length - 1]));
    }
    Action.Access like = run.event(access).access();
    Region region = run.threads().program().regions().get(like.region());
    Action load =
        new Action.Access(
            false,
            Action.Role.PLAIN,
            Mode.of(Order.WEAK, Scope.CTA),
            like.cell(),
            region.isAlias() ? region.aliasOf() : like.region(),
            like.offset(),
            like.bytes(),
            like.width(),
            like.unit(),
            1,
            like.initial());
    return new Event(thread, 0, 0, 0, load, 0, Sources.NONE, Sources.NONE, Sources.NONE);
  }

  /** As {@link Causality#causes}, for a load that follows the event {@code last}. */
  private boolean causes(int write, Event probe, int last) {
    return isPreserved(write, probe, last)
        || execution
            .accesses(run.event(write).access().cell())
            .intStream()
            .anyMatch(
                read ->
                    execution.source(read) >= 0
                        && causality.observedBy(read).contains(write)
                        && isPreserved(read, probe, last));
  }

  private boolean isPreserved(int access, Event probe, int last) {
    Event event = run.event(access);
    BiPredicate<Integer, Integer> base =
        (a, b) ->
            b != PROBE
                ? causality.base(a, b)
                : a == last
                    || (run.event(a).thread() == probe.thread()
                        && run.step(a) == run.step(last)
                        && a < last)
                    || causality.base(a, last);
    boolean before = base.test(access, PROBE);
    if (ProxyRule.needsNoFence(run.threads(), event, probe) && before) {
      return true;
    }
    return (before || ProxyRule.canBeBridged(event, probe))
        && ProxyRule.preserved(
            run.threads(),
            access,
            PROBE,
            proxyFences,
            id -> id == PROBE ? probe : run.event(id),
            base,
            causality::linked);
  }
}
