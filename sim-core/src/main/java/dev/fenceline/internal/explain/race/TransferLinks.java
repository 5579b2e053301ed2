package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.AsyncText;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Signals;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Names the flush or proxy fence that is missing where a transfer is one end, or the signal. */
final class TransferLinks {
  private final ExecutionIndex run;
  private final Signals signals;
  private final Causes causes;
  private final int first;
  private final int second;
  private final Precedence flow;
  private final Causality causality;

  /**
   * Where the first access is known to be over: itself, its flushes, or for lack of any its issue.
   */
  private List<Integer> ends;

  private boolean found;

  private TransferLinks(ExecutionIndex run, Signals signals, Causes causes, int first, int second) {
    this.run = run;
    this.signals = signals;
    this.causes = causes;
    this.first = first;
    this.second = second;
    flow = new Precedence(run, signals, Precedence.Reach.FABRIC, first, second);
    causality = new Causality(run.execution()).withFenceOrder(run.orders().fenceOrder());
    ends = List.of(issue(run, first));
  }

  /**
   * Returns false, having said nothing, unless the first access leads to the second in such a way.
   */
  static boolean explain(
      ExecutionIndex run, Signals signals, Causes causes, int first, int second) {
    return run.threads().usesTransfers()
        && new TransferLinks(run, signals, causes, first, second).explain();
  }

  /** Reports that nothing waits for the transfer of one access before another event. */
  static void noFlush(ExecutionIndex run, Causes causes, int access, int later) {
    Instruction.Asynchronous transfer = (Instruction.Asynchronous) run.instruction(access);
    WorkQueue queue = transfer.queue();
    boolean source = AsyncText.readsSource(run, access);
    String wait;
    if (transfer.path() == Proxy.FABRIC) {
      wait =
          source
              ? "Submit it and call flushSmem (fabric.wait), which is enough to free its source,"
              : "Submit and flush it";
    } else if (queue == null) {
      wait = "Wait for its mbarrier's phase";
    } else {
      wait = queue.howToWait(source);
    }
    boolean near = run.distance(access, later) == Scope.CTA;
    causes.add(
        (transfer.path() == Proxy.FABRIC
                ? "There is no flush between "
                : "There is no wait between ")
            + run.the(access)
            + " and "
            + run.the(later)
            + ", so the "
            + AsyncText.name(transfer)
            + " may still be in flight. No fence or barrier waits for a transfer"
            + (source || transfer.path() != Proxy.FABRIC
                ? "."
                : ", and a wait for source reads (flushSmem) does not complete one."),
        wait
            + (near
                ? " before this line."
                : " after this line, before the release and the signal."),
        near ? later : access);
  }

  /** The event by which a thread starts a transfer's access; any other event stands for itself. */
  static int issue(ExecutionIndex run, int id) {
    // A slice may have only the write of a transfer that is not at fault.
    IntList fork = run.execution().arrivals(run.execution().id(run.event(id).thread(), 0));
    return run.isTransfer(id) && !fork.isEmpty() ? fork.getInt(0) : id;
  }

  private boolean explain() {
    if (!flow.leads(issue(run, first), issue(run, second))) {
      return false;
    }
    if (run.isTransfer(first)) {
      flush();
    }
    boolean fenced =
        (run.isTransfer(first) || run.isTransfer(second))
            && !ProxyRule.needsNoFence(run.threads(), run.event(first), run.event(second));
    if (fenced) {
      proxies();
    }
    if (!fenced || !ProxyRule.canBeBridged(run.event(first), run.event(second))) {
      betweenThreads();
    }
    if (found) {
      showSignals();
    }
    return found;
  }

  private boolean connects(Precedence.Reach reach) {
    Precedence narrower = new Precedence(run, signals, reach, first, second);
    return ends.stream().anyMatch(end -> narrower.leads(end, second));
  }

  /**
   * What base causality lacks, where only a transfer or an mbarrier leads from thread to thread.
   */
  private void betweenThreads() {
    if (connects(Precedence.Reach.PLAIN)
        || ends.stream().anyMatch(end -> causality.base(end, second))) {
      return;
    }
    if (!connects(Precedence.Reach.MBARRIERS)) {
      bridge(Proxy.GENERIC, Proxy.GENERIC);
    } else if (run.distance(first, second) == Scope.CTA) {
      found = true;
      causes.addBarrier(
          "No block barrier: only an mbarrier connects the two threads, and a flush is no barrier. Completion orders a"
              + " transfer's own accesses, and an arrival orders others only if it releases and the wait acquires.",
          run.site(first),
          second);
    }
  }

  private void flush() {
    boolean source = AsyncText.readsSource(run, first);
    List<Integer> flushes =
        events(
            id ->
                run.event(id).action() instanceof Action.Wait wait
                    && wait.meeting().kind() == SyncPoint.Kind.COMPLETION
                    && wait.meeting().owner() == run.event(first).thread()
                    && (source || wait.meeting().id() == SyncPoint.COMPLETE)
                    && flow.leads(id, second));
    if (flushes.isEmpty()) {
      found = true;
      noFlush(run, causes, first, second);
    } else {
      ends = flushes;
      causes.show(flushes.get(0));
    }
  }

  private void proxies() {
    Proxy from = run.event(first).access().mode().proxy();
    Proxy to = run.event(second).access().mode().proxy();
    if (from == Proxy.ASYNC && !ProxyRule.completionFences(run.threads(), run.event(first))) {
      asyncFence(first);
    }
    if (to == Proxy.ASYNC) {
      asyncFence(second);
    }
    if (to == Proxy.TENSORMAP) {
      mapFences();
    }
    if (from == Proxy.FABRIC || to == Proxy.FABRIC) {
      bridge(from == Proxy.FABRIC ? from : Proxy.GENERIC, to == Proxy.FABRIC ? to : Proxy.GENERIC);
    }
  }

  private void asyncFence(int access) {
    Event event = run.event(access);
    IntPredicate serves =
        id ->
            ProxyRule.fencesProxyOf(run.threads(), run.event(id), event)
                || (access == second && ProxyRule.stages(run.threads(), run.event(id), event));
    if (events(serves.and(this::isBetween).and(id -> !LaunchLinks.isOwnWait(run, id, first)))
        .isEmpty()) {
      found = true;
      causes.addInstruction(
          "There is no async proxy fence between "
              + run.the(first)
              + " and "
              + run.the(second)
              + ". The "
              + run.noun(access)
              + " goes through the async proxy, which no barrier or ordinary fence orders with the generic one.",
          "fence.proxy.async",
          (access == second
                  ? "before this line, in this block, once " + run.the(first) + " is behind it"
                  : "after the wait for this line's transfer")
              + (run.threads().usesFabric()
                  ? " (in NCCL, a release ncclMemFence of scope Cta)"
                  : ""),
          access);
    }
  }

  private void mapFences() {
    Event read = run.event(second);
    List<Integer> releases =
        events(
            id ->
                isBetween(id)
                    && (ProxyRule.isLaunchBoundary(run.event(id))
                        ? ProxyRule.endReleasesMap(run.threads(), run.event(first))
                        : ProxyRule.releasesMap(
                            run.threads(), run.event(id), run.event(first), read)));
    List<Integer> acquires =
        events(
            id ->
                ProxyRule.acquiresMap(run.threads(), run.event(id), run.event(first), read)
                    && isBetween(id));
    Scope apart = run.distance(first, second);
    String scope = Words.of(apart == Scope.SYS ? apart : Scope.GPU);
    String lead = "Tensor copies read their map through a proxy of its own, and ";
    if (releases.isEmpty()) {
      found = true;
      causes.addInstruction(
          lead
              + "no release fence of that proxy, with a scope that holds both threads, follows "
              + run.the(first)
              + " in its block.",
          "fence.proxy.tensormap::generic.release." + scope,
          "after this line",
          first);
    }
    if (acquires.isEmpty()
        || (!releases.isEmpty()
            && releases.stream()
                .noneMatch(r -> acquires.stream().anyMatch(a -> flow.leads(r, a))))) {
      add(
          lead
              + "this block does not acquire the map, with a scope that holds both threads, after "
              + run.the(first)
              + " is released.",
          "Add fence.proxy.tensormap::generic.acquire."
              + scope
              + " [map], 128 before this line, in this block.",
          second);
    }
  }

  private void bridge(Proxy producer, Proxy consumer) {

    List<Integer> releases =
        events(
            id ->
                isFence(id, Order.RELEASE, producer, consumer)
                    && ends.stream().anyMatch(end -> causality.base(end, id))
                    && flow.leads(id, second));
    List<Integer> acquires =
        events(
            id ->
                isFence(id, Order.ACQUIRE, producer, consumer)
                    && flow.leads(issue(run, first), id)
                    && causality.base(id, second));
    releases.stream().limit(1).forEach(causes::show);
    acquires.stream().limit(1).forEach(causes::show);
    if (releases.isEmpty()) {
      noFence(
          Order.RELEASE,
          producer,
          consumer,
          (run.isTransfer(first) ? "after the flush of " : "after ") + run.the(first));
    }
    if (acquires.isEmpty()) {
      noFence(Order.ACQUIRE, producer, consumer, "on the way to " + run.the(second));
    }
    if (releases.isEmpty() || acquires.isEmpty()) {
      return;
    }
    int release = releases.get(0);
    if (releases.stream()
        .noneMatch(r -> acquires.stream().anyMatch(a -> a == (int) r || flow.leads(r, a)))) {
      noFence(Order.ACQUIRE, producer, consumer, "after the release fence at " + run.line(release));
    } else if (!found) {
      int acquire = acquires.get(acquires.size() - 1);
      add(
          "The "
              + AsyncText.fence(Order.RELEASE, producer, consumer)
              + " at "
              + run.line(release)
              + " does not synchronise with the acquire fence at "
              + run.line(acquire)
              + ". That takes a strong system-scope write after the one, and a like read of it before the other, each in the fence's own "
              + (run.threads().holds(Assumption.COOP_PATTERNS)
                  ? "thread or across a barrier."
                  : "thread."),
          "Signal and poll at system scope, and let the thread that polls run this fence.",
          acquire);
    }
  }

  private void noFence(Order order, Proxy producer, Proxy consumer, String where) {
    boolean releases = order == Order.RELEASE;
    String place;
    if (releases) {
      place =
          run.isTransfer(first)
              ? "after the flush that completes this line's transfer"
              : "after this line";
    } else {
      place = "before this line";
    }
    boolean alone = run.event(issue(run, first)).thread() == run.event(issue(run, second)).thread();
    if (alone) {
      place += releases ? ", and before the acquire fence" : ", and after the release fence";
    } else {
      place += releases ? ", and before the signal" : ", and after the wait for the signal";
    }
    add(
        "There is no "
            + AsyncText.fence(order, producer, consumer)
            + " "
            + where
            + "."
            + nearMiss(order, producer, consumer),
        "Add " + AsyncText.ptx(order, producer, consumer) + " " + place + ".",
        releases ? first : second);
  }

  /** A fence of the block that was likely meant to be the missing one. */
  private String nearMiss(Order order, Proxy producer, Proxy consumer) {
    int near = order == Order.RELEASE ? first : second;
    IntPredicate local = id -> run.distance(id, near) == Scope.CTA;
    for (int id : events(local.and(this::isBetween))) {
      if (run.event(id).action() instanceof Action.FabricFence fence
          && fence.order() == order
          && !isFence(id, order, producer, consumer)) {
        causes.show(id);
        return " The one at "
            + run.line(id)
            + " is a "
            + AsyncText.fence(order, fence.producer(), fence.consumer())
            + "; the direction runs from the proxy of the earlier access to that of the later.";
      }
    }
    List<Integer> early =
        events(
            local
                .and(
                    id ->
                        run.event(id).action() instanceof Action.FabricFence
                            && isFence(id, order, producer, consumer))
                .and(
                    id ->
                        order == Order.RELEASE
                            ? flow.leads(issue(run, first), id) && flow.leads(id, second)
                            : flow.leads(id, second)));
    if (early.isEmpty()) {
      return "";
    }
    int fence = early.get(early.size() - 1);
    causes.show(fence);
    return " The one that "
        + run.who(fence)
        + " runs at "
        + run.line(fence)
        + " can come too early.";
  }

  private boolean isFence(int id, Order order, Proxy producer, Proxy consumer) {
    Event event = run.event(id);
    if (producer == Proxy.FABRIC || consumer == Proxy.FABRIC) {
      return event.action().equals(new Action.FabricFence(order, producer, consumer))
          || ProxyRule.isLaunchBoundary(event);
    }
    Order has = MoralStrength.order(event);
    return (order == Order.RELEASE ? has.releases() : has.acquires())
        && SignalLinks.covers(event, run.distance(first, second));
  }

  private boolean isBetween(int id) {
    return ends.stream().anyMatch(end -> flow.leads(end, id)) && flow.leads(id, second);
  }

  /** Keeps the issues, and the signal that comes last before the second access, in the trace. */
  private void showSignals() {
    causes.show(issue(run, first));
    causes.show(issue(run, second));
    IntPredicate signal =
        id -> run.execution().source(id) >= 0 && !run.isMbarrier(id) && signals.steers(id);
    events(signal.and(id -> flow.leads(issue(run, first), id) && flow.leads(id, second))).stream()
        .reduce((earlier, later) -> later)
        .ifPresent(read -> List.of(read, run.execution().source(read)).forEach(causes::show));
  }

  private void add(String problem, String change, int at) {
    found = true;
    causes.add(problem, change, at);
  }

  private List<Integer> events(IntPredicate test) {
    return IntStream.range(0, run.execution().size()).filter(test).boxed().toList();
  }
}
