package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.index.CodeReader;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Signals;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Works out why two accesses of one cell are not ordered. */
public final class MissingLinks {
  private final ExecutionIndex run;
  private final Causes causes;
  private final Signals signals;
  private final BarrierIntervals phases;

  public MissingLinks(ExecutionIndex run, Causes causes) {
    this.run = run;
    this.causes = causes;
    signals = new Signals(run);
    phases = new BarrierIntervals(run);
  }

  /** Explains a race, and returns its accesses in the order that they seem meant to have. */
  public List<Integer> race(int one, int other) {
    if (TensorCoreLinks.concern(run, one, other)) {
      TensorCoreLinks links = new TensorCoreLinks(run, causes);
      int earlier = links.first(one, other);
      if (links.explain(earlier, one + other - earlier)) {
        return List.of(earlier, one + other - earlier);
      }
    }
    if (run.freesShared(one) || run.freesShared(other)) {
      int exit = run.freesShared(one) ? one : other;
      int access = one + other - exit;
      outlivesBlock(access, exit);
      return List.of(access, exit);
    }
    LaunchLinks launches = new LaunchLinks(run, one, other);
    if (explainsByLaunches(launches)) {
      return List.of(launches.first, launches.second);
    }
    int read = run.event(one).isRead() ? one : other;
    if (PipelineLinks.explain(run, causes, read, one + other - read)) {
      return List.of(read, one + other - read);
    }
    boolean swap = inOrder(other, one) && !inOrder(one, other);
    int first = swap ? other : one;
    int second = swap ? one : other;
    if (RestrictedLinks.explain(run, causes, first, second)
        || TransferLinks.explain(run, signals, causes, first, second)) {
      return List.of(first, second);
    }
    if (RestrictedLinks.explain(run, causes, second, first)
        || TransferLinks.explain(run, signals, causes, second, first)) {
      return List.of(second, first);
    }
    boolean transfers = run.isTransfer(first) || run.isTransfer(second);
    if (!transfers
        && isStrong(first)
        && isStrong(second)
        && SignalLinks.likeness(run, new Causes(run), first, second)) {
      makeMorallyStrong(first, second);
      return List.of(first, second);
    }
    if (StoreBuffering.explain(run, signals, causes, first, second)) {
      return List.of(first, second);
    }
    Optional<OrderingPath> forward = path(first, second);
    // A near miss that runs from a later launch back to an earlier one is an accident.
    Optional<OrderingPath> backward =
        path(second, first).filter(path -> path.isReal() || !isLaterLaunch(first, second));
    Optional<OrderingPath> best =
        Stream.concat(forward.stream(), backward.stream())
            .min(Comparator.comparingInt(OrderingPath::cost));
    boolean onFlag =
        signals.polls(first) || signals.polls(second) || (isStrong(first) && isStrong(second));
    if (onFlag && !transfers && best.filter(OrderingPath::isReal).isEmpty()) {
      makeMorallyStrong(first, second);
    } else if (run.site(first).equals(run.site(second))
        && run.event(first).isWrite() == run.event(second).isWrite()
        && !isLaterLaunch(first, second)
        && issuer(first) != issuer(second)
        && best.filter(OrderingPath::isReal).isEmpty()) {
      causes.add(
          "Two threads write one element from the same line, and nothing orders them.",
          "Give each thread an element of its own, let only one thread write, or use an atomic here.",
          second);
    } else {
      explain(best, first, second);
      return best.map(path -> List.of(path.first(), path.last())).orElse(List.of(first, second));
    }
    return List.of(first, second);
  }

  /** Explains why one access, which should come before another, need not. */
  public void order(int first, int second) {
    if (!(TensorCoreLinks.concern(run, first, second)
            && new TensorCoreLinks(run, causes).explain(first, second))
        && !explainsByLaunches(new LaunchLinks(run, first, second))
        && !RestrictedLinks.explain(run, causes, first, second)
        && !TransferLinks.explain(run, signals, causes, first, second)) {
      explain(path(first, second), first, second);
    }
  }

  /** Launches that overlap are to blame unless their threads try to signal to each other. */
  private boolean explainsByLaunches(LaunchLinks launches) {
    int first = launches.first;
    int second = launches.second;
    if (launches.lacksWait() && path(first, second).filter(OrderingPath::isReal).isEmpty()) {
      launches.explainWait(causes);
      return true;
    } else if (launches.lacksEvent()
        && Stream.of(first, second).noneMatch(signals::polls)
        && path(first, second).filter(launches::isBetweenThem).isEmpty()
        && path(second, first).filter(launches::isBetweenThem).isEmpty()) {
      launches.explainEvent(causes);
      return true;
    }
    return false;
  }

  private void outlivesBlock(int access, int exit) {
    causes.add(
        "Shared memory goes when its block exits, and the block that holds "
            + run.memory(exit)
            + " can exit before "
            + run.the(access)
            + " is over.",
        run.threads().place(run.event(access).thread()).agent() > 0
            ? "Wait for the mbarrier of that operation, which no barrier does, before this block exits. If another block does the waiting, follow its wait with a cluster barrier."
            : "Put a cluster barrier, with an arrival that releases, after "
                + run.line(access)
                + " and before this block exits.",
        exit);
  }

  private void explain(Optional<OrderingPath> path, int first, int second) {
    if (path.isPresent()) {
      BrokenPath.explain(run, signals, causes, path.get());
    } else {
      unconnected(first, second);
    }
  }

  private Optional<OrderingPath> path(int from, int to) {
    return PathSearch.between(run, signals, phases, from, to);
  }

  /** The order to try first: by launch, then by line within a block, then a write before a read. */
  private boolean inOrder(int first, int second) {
    if (isLaterLaunch(first, second) || isLaterLaunch(second, first)) {
      return isLaterLaunch(first, second);
    }
    Site a = run.site(first);
    Site b = run.site(second);
    if (run.distance(first, second) == Scope.CTA
        && a.file().equals(b.file())
        && a.line() != b.line()) {
      return a.line() < b.line();
    }
    return run.event(first).isWrite();
  }

  private boolean isLaterLaunch(int first, int second) {
    return run.names().turn(run.event(first).thread())
        < run.names().turn(run.event(second).thread());
  }

  private int issuer(int id) {
    int thread = run.event(id).thread();
    return thread - run.threads().place(thread).agent();
  }

  private boolean isStrong(int id) {
    return MoralStrength.order(run.event(id)).isStrong();
  }

  /** For accesses that are meant to meet, as a flag's are. */
  private void makeMorallyStrong(int first, int second) {
    Scope needed = run.distance(first, second);
    SignalLinks.likeness(run, causes, first, second);
    for (int id : List.of(first, second)) {
      Event event = run.event(id);
      if (!isStrong(id)) {
        causes.strengthen(
            "Plain access to a flag: "
                + run.memory(id)
                + " is polled while it changes, but "
                + run.the(id)
                + " is plain. If the flag guards data, it also needs "
                + (event.isWrite() ? "release." : "acquire."),
            id,
            Order.RELAXED,
            needed);
      } else if (!SignalLinks.covers(event, needed)) {
        causes.strengthen(
            "Scope too narrow: "
                + run.the(id)
                + " has scope "
                + Words.of(MoralStrength.scope(event))
                + " but needs "
                + Words.of(needed)
                + ", since the two threads are "
                + SignalLinks.apart(needed)
                + ".",
            id,
            Order.RELAXED,
            needed);
      }
    }
  }

  private void unconnected(int first, int second) {
    if (acceptsOlderValue(first, second)) {
      return;
    }
    String scope = Words.of(run.distance(first, second));
    Launch earlier = run.threads().launchOf(run.event(first).thread());
    Launch later = run.threads().launchOf(run.event(second).thread());
    String signal =
        "signal with a release."
            + scope
            + " store after "
            + run.line(first)
            + ", and wait for that with an acquire."
            + scope
            + " load before this line.";
    if (isLaterLaunch(first, second) && earlier.gpu() != later.gpu()) {
      String cause =
          "GPU "
              + later.gpu()
              + " can reach this launch while GPU "
              + earlier.gpu()
              + " is still in an earlier one, since a launch waits only for its own stream.";
      causes.show(run.execution().id(run.event(second).thread(), 0));
      if (run.event(second).isWrite()) {
        causes.add(
            "The buffer is reused with no acknowledgement: " + cause,
            "Put a barrier across GPUs after "
                + run.line(first)
                + " and before this line. If each launch has one already, alternating between two buffers is enough.",
            second);
      } else {
        causes.add(
            "Nothing connects the two: " + cause,
            "Put a barrier across GPUs between them: " + signal,
            second);
      }
    } else if (!overwritesMessage(first, second)
        && !overwritesMessage(second, first)
        && !outrunsSignal(first, second)
        && !UnseenWait.explain(run, causes, first, second)) {
      LaunchLinks launches = new LaunchLinks(run, first, second);
      if (launches.lacksEvent()) {
        launches.explainEvent(causes);
        return;
      }
      causes.add(
          "Nothing connects the two: no barrier or signal leads from either thread to the other."
              + lastWait(first, second),
          "To put them in this order, " + signal,
          second);
    }
  }

  /** Reports a read that is itself the wait for a write, and ended on what was there before. */
  private boolean acceptsOlderValue(int write, int read) {
    if (!run.event(write).isWrite()
        || !signals.polls(read)
        || signals.isStillWaiting(read)
        || !isStrong(read)
        || !run.co(run.execution().source(read), write)) {
      return false;
    }
    if (GivenUpWait.explain(run, causes, read, run.the(write))) {
      return true;
    }
    causes.show(run.execution().source(read));
    causes.add(
        "The wait ends too early: "
            + run.who(read)
            + " accepts "
            + run.origin(run.execution().source(read))
            + " in "
            + run.memory(read)
            + ", so it does not wait for "
            + run.the(write)
            + ".",
        "Wait here for a flag that neither an earlier message nor the initial contents can hold.",
        read);
    return true;
  }

  /** Reports a write that replaces an earlier one which had been handed to the reader. */
  private boolean overwritesMessage(int read, int write) {
    if (!run.event(read).isRead()) {
      return false;
    }
    int message =
        Arrays.stream(run.execution().writesAt(write))
            .filter(id -> run.event(id).precedes(run.event(write)))
            .reduce(-1, (earlier, later) -> later);
    Optional<OrderingPath> handed =
        message < 0 ? Optional.empty() : path(message, read).filter(OrderingPath::isReal);
    if (handed.isEmpty()) {
      return false;
    }
    causes.show(message);
    handed.get().hops().forEach(hop -> List.of(hop.from(), hop.read()).forEach(causes::show));
    causes.add(
        "The buffer is reused with no acknowledgement: "
            + run.who(write)
            + " hands "
            + run.memory(write)
            + " over, then writes it again without learning that "
            + run.who(read)
            + " has read it.",
        "Have the reader signal back after "
            + run.line(read)
            + " and wait for that before this line, or write to another buffer.",
        write);
    return true;
  }

  /** Reports a wait that ended before a signal which the first thread has yet to give. */
  private boolean outrunsSignal(int first, int second) {
    int wait = waitBefore(second);
    if (wait < 0) {
      return false;
    }
    Event event = run.event(first);
    Action.Access flag = run.event(wait).access();
    Integer signal =
        new CodeReader(run, event.thread())
            .writesFrom(event.pc() + 1)
            .get(Region.address(flag.region(), flag.offset()));
    if (signal == null) {
      return false;
    }
    if (GivenUpWait.explain(
        run, causes, wait, "the signal at " + Words.line(run.site(event.thread(), signal)))) {
      return true;
    }
    causes.show(run.execution().source(wait));
    causes.add(
        "The wait ends too early: "
            + run.who(wait)
            + " accepts "
            + run.origin(run.execution().source(wait))
            + " in "
            + run.memory(wait)
            + ", so it does not wait for "
            + run.who(first)
            + " to signal at "
            + Words.line(run.site(event.thread(), signal))
            + ".",
        "Wait here for a value that only that signal can give.",
        wait);
    return true;
  }

  private int waitBefore(int access) {
    return run.execution()
        .ofThread(run.event(access).thread())
        .intStream()
        .filter(id -> run.event(id).precedes(run.event(access)) && signals.polls(id))
        .reduce(-1, (earlier, later) -> later);
  }

  /** Says why the wait nearest to the second access, if there is one, does not help. */
  private String lastWait(int first, int second) {
    int wait = waitBefore(second);
    if (wait < 0) {
      return "";
    }
    causes.show(wait);
    causes.show(run.execution().source(wait));
    return " The wait at "
        + run.line(wait)
        + " ends on "
        + run.origin(run.execution().source(wait))
        + ", which does not follow "
        + run.the(first)
        + ".";
  }
}
