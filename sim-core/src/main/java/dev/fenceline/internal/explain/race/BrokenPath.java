package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Signals;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Proxy;
import java.util.List;
import java.util.function.Predicate;

/** Walks a path, and says what each of its hops lacks. */
final class BrokenPath {

  private final ExecutionIndex run;
  private final Signals signals;
  private final Causes causes;
  private final OrderingPath path;

  private BrokenPath(ExecutionIndex run, Signals signals, Causes causes, OrderingPath path) {
    this.run = run;
    this.signals = signals;
    this.causes = causes;
    this.path = path;
  }

  static void explain(ExecutionIndex run, Signals signals, Causes causes, OrderingPath path) {
    BrokenPath broken = new BrokenPath(run, signals, causes, path);
    broken.hops();
    broken.proxies();
  }

  private void hops() {
    List<OrderingPath.Hop> hops = path.hops();
    for (int at = 0; at < hops.size(); at++) {
      OrderingPath.Hop hop = hops.get(at);
      int entry = at == 0 ? path.first() : hops.get(at - 1).to();
      int exit = at + 1 == hops.size() ? path.last() : hops.get(at + 1).from();
      causes.show(hop.from());
      causes.show(hop.read());
      int known = causes.count();
      switch (hop.kind()) {
        case SIGNAL, AWAITED_SIGNAL, MISSED_SIGNAL -> signal(hop, entry, exit);
        case NO_BARRIER -> barrier(hop, at == 0 ? -1 : hops.get(at - 1).read());
        case NO_JOIN -> join(hop.from(), exit);
        case SOUND -> {}
      }
      causes.missing(known, hop.from(), hop.to());
    }
  }

  private void join(int access, int exit) {
    if (run.isTransfer(access)) {
      TransferLinks.noFlush(run, causes, access, path.last());
      return;
    }
    causes.add(
        "No wait for asynchronous work: "
            + run.the(access)
            + " may still be under way when "
            + run.who(exit)
            + " goes on.",
        "Wait for that work to complete before this line.",
        exit);
  }

  private void signal(OrderingPath.Hop hop, int entry, int exit) {
    int write = hop.from();
    int read = hop.read();
    // A transfer takes no qualifiers; its fences are named once nothing else on the path is amiss.
    if (!run.isTransfer(write) && !run.isTransfer(read)) {
      SignalLinks handover = new SignalLinks(run, causes, write, read);
      handover.release(entry);
      if (hop.kind() == OrderingPath.Kind.SIGNAL) {
        handover.observation();
      }
      handover.acquire(hop.to(), exit);
    }
    int source = run.execution().source(read);
    if (!signals.steers(read)) {
      causes.add(
          "No wait: "
              + run.who(read)
              + " reads "
              + run.memory(read)
              + " but goes on whatever it finds there.",
          "Read it in a loop here, until the signal from " + run.line(write) + " has come.",
          read);
    } else if (hop.kind() == OrderingPath.Kind.MISSED_SIGNAL
        && !GivenUpWait.explain(run, causes, read, run.origin(write))) {
      causes.show(source);
      boolean same = run.event(read).value() == run.event(write).value();
      causes.add(
          "The wait ends too early: "
              + run.who(read)
              + " accepts "
              + run.origin(source)
              + (source < 0 ? " " + run.value(read) : "")
              + " in "
              + run.memory(read)
              + ", so it does not wait for "
              + run.origin(write)
              + ".",
          same
              ? "Give each signal a value or a flag of its own, and wait for that here."
              : "Wait here for a value that only that signal can give.",
          read);
    }
  }

  /**
   * Explains a missing block barrier; {@code wait} brought the path into the first thread, if any
   * did.
   */
  private void barrier(OrderingPath.Hop hop, int wait) {
    int from = hop.from();
    int to = hop.to();
    if (wait >= 0) {
      barrierAfterWait(run, causes, run.event(wait).thread(), run.event(wait).pc(), to);
    } else if (to == path.last()) {
      causes.addBarrier(
          "No block barrier: the two threads are in one block, but nothing makes "
              + run.who(to)
              + " wait for "
              + run.the(from)
              + ".",
          run.site(from),
          to);
    } else {
      causes.addBarrier(
          "No block barrier before the signal: "
              + run.who(to)
              + " signals for its block, but nothing makes it wait for "
              + run.the(from)
              + " by "
              + run.who(from)
              + ".",
          run.site(from),
          to);
    }
  }

  /** Reports that a thread's wait, at an instruction, does not hold back an event of its block. */
  static void barrierAfterWait(ExecutionIndex run, Causes causes, int waiter, int pc, int to) {
    Site wait = run.site(waiter, pc);
    causes.addBarrier(
        "No block barrier after the wait: "
            + run.names().thread(waiter)
            + " waits for its block at "
            + Words.line(wait)
            + ", but nothing holds "
            + run.who(to)
            + " back until that wait is over.",
        wait,
        to);
  }

  /** The fences that proxies and aliases need, each after the one before. */
  private void proxies() {
    int first = path.first();
    int last = path.last();
    Event a = run.event(first);
    Event b = run.event(last);
    if (ProxyRule.needsNoFence(run.threads(), a, b)
        || run.isTransfer(first)
        || run.isTransfer(last)) {
      return;
    }
    int reached = 0;
    if (a.access().mode().proxy() != Proxy.GENERIC) {
      int found = find(reached, fence -> ProxyRule.fencesProxyOf(run.threads(), fence, a));
      if (found < 0) {
        proxyFence(first, "leads out of it to " + run.the(last), "after");
      }
      reached = Math.max(reached, found);
    }
    if (a.access().region() != b.access().region()) {
      int found =
          find(
              reached,
              fence ->
                  ProxyRule.isProxyFence(fence) && !(fence.action() instanceof Action.ProxyFence));
      if (found < 0) {
        causes.addInstruction(
            "No alias fence: "
                + run.memory(first)
                + " and "
                + run.memory(last)
                + " are one location under two addresses, and only an alias fence orders accesses across them.",
            "fence.proxy.alias",
            "after this line",
            path.events().get(reached));
      }
      reached = Math.max(reached, found);
    }
    if (b.access().mode().proxy() != Proxy.GENERIC
        && find(reached, fence -> ProxyRule.fencesProxyOf(run.threads(), fence, b)) < 0) {
      proxyFence(last, "leads into it from " + run.the(first), "before");
    }
  }

  private void proxyFence(int access, String direction, String side) {
    if (run.event(access).access().mode().equals(Mode.NON_COHERENT)) {
      causes.add(
          "Non-coherent load: "
              + run.the(access)
              + " is an ld.global.nc, which may be served from a cache that no fence refreshes, so nothing may write its bytes while its launch runs.",
          "Use an ordinary load here: drop `const __restrict__` from the pointer, or the `__ldg`.",
          access);
      return;
    }
    String proxy = Words.of(run.event(access).access().mode().proxy());
    causes.addInstruction(
        "No proxy fence: "
            + run.the(access)
            + " goes through the "
            + proxy
            + " proxy, and no fence in its block "
            + direction
            + ".",
        "fence.proxy." + proxy,
        side + " this line",
        access);
  }

  private int find(int from, Predicate<Event> serves) {
    for (int at = from; at < path.events().size(); at++) {
      int id = path.events().get(at);
      if (serves.test(run.event(id)) && !LaunchLinks.isOwnWait(run, id, path.first())) {
        causes.show(id);
        return at;
      }
    }
    return -1;
  }
}
