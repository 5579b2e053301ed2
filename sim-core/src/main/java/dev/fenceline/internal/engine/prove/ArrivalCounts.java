package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.FencedClocks;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.kernel.Scope;

/**
 * Counters on which a later arrival can stand in for a late one, as where a barrier adds to one
 * counter on every GPU. Their updates are all equal, so a value says how many have come, and not
 * which. The links of such a word are therefore in no order, and a read that takes one has seen at
 * least as many updates as it and those before it hold. Either it has seen just those, or it has
 * seen a later one, and each later one must release all that they do.
 */
final class ArrivalCounts {
  private final ProofRun run;
  private final Accessor by;

  ArrivalCounts(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  /** Takes the accessor's update, if its word is such a counter. */
  boolean update(SyncWord word, StrongWrite write, Operation operation) {
    Version last = word.last;
    if (last.count == 0 && write.scope == Scope.SYS && !operation.type().isFloat()) {
      word.countsArrivals = run.countsArrivals(word.page.storage.region);
    }
    if (!word.countsArrivals) {
      if (last.updates != null && write.scope == Scope.SYS && couldStandIn(write, last)) {
        run.needsArrivalCounts(word.page.storage.region);
      }
      return false;
    }
    if (last.count > 0
        && (last.updates == null
            || !(last.updates.first.equals(operation) || !run.keeps(Rule.ARRIVALS_ARE_EQUAL)))) {
      run.doubt(Attempt.Reason.CONTESTED, word, write.position());
    }

    Clock released = released(write);
    // A stand-in may be farther away, so only an acquire of system scope gains anything.
    Release head = new Release(write.place, Scope.SYS, 0, 0, released, Clock.ZERO);
    write.heads = write.heads == null ? null : new ReleaseHeads<>(head, Scope.SYS, null);
    long value = operation.applyTo(last.value);
    if (last.updates == null || last.taken || (write.heads != null && releasesAll(write, last))) {
      Version version = new Version(last, true, run.joins);
      version.updates = new UpdateSet(operation);
      version.unordered = true;
      version.rounded = last.rounded && run.keeps(Rule.UNKNOWN_SUMS_STAY_UNKNOWN);
      run.chains.push(word, version);
    } else {
      last.updates.add(operation);
    }
    word.last.add(write);
    word.last.value = value;
    word.page.set(word.offset, word.bytes, value);

    for (StrongRead read = word.reads; read != null; read = read.next) {
      offer(word, read, write);
    }
    run.wakeWaiters(word);
    return true;
  }

  /** Requires that each update of a later link release all that a read has gained. */
  void requireStandIns(SyncWord word, StrongRead read, Version later) {
    for (StrongWrite write = later.writes; write != null; write = write.next) {
      requireStandIn(word, read, write);
    }
  }

  /** An update that is not after a read could give it any value up to the latest. */
  private void offer(SyncWord word, StrongRead read, StrongWrite write) {
    read.overtaken |= read.vouches || !Chains.endsAlike(read, word.last.value);
    if (read.open && !run.chains.isAfter(read)) {
      if (read.overtaken && run.keeps(Rule.LATER_WRITES_END_ALIKE)) {
        run.doubt(Attempt.Reason.CONTESTED, word, read.position(), write.position());
      }
      requireStandIn(word, read, write);
    }
  }

  private void requireStandIn(SyncWord word, StrongRead read, StrongWrite write) {
    read.observesSource = false;
    if (read.source != null
        && !releasesAll(write, read.source)
        && run.keeps(Rule.STAND_INS_RELEASE_NO_LESS)) {
      run.doubt(Attempt.Reason.CONTESTED, word, read.position(), write.position());
    }
  }

  private boolean releasesAll(StrongWrite write, Version earlier) {
    Clock released = write.heads == null ? Clock.ZERO : write.heads.head().causal();
    for (ReleaseHeads<Release> at = earlier.heads(run.joins); at != null; at = at.older()) {
      if (!released.includes(at.head().causal())) {
        return false;
      }
    }
    return true;
  }

  /** Whether an update knows of what some others released, though it does not follow them. */
  private boolean couldStandIn(StrongWrite write, Version others) {
    if (write.heads == null || (others.count < 2 && !others.taken) || others.isBefore(by)) {
      return false;
    }
    Clock released = released(write);
    for (StrongWrite other = requireNonNull(others.writes); other != null; other = other.next) {
      if (other.heads == null || !released.includes(released(other))) {
        return false;
      }
    }
    return true;
  }

  /** An agent's own step is left out, as those who saw its sibling on another word miss it. */
  private Clock released(StrongWrite write) {
    boolean agent = write.key != write.place.key() + write.thread;
    Clock all = Clock.ZERO;
    for (ReleaseHeads<Release> at = write.heads; at != null; at = at.older()) {
      Release head = at.head();
      if (at.scope() != Scope.SYS) {
        continue;
      }
      all = all.join(head.link() ? FencedClocks.linked(head.causal()) : head.causal(), run.joins);
      all =
          head.link() || (agent && head.key() == write.key)
              ? all
              : all.with(head.key(), head.time());
    }
    return all;
  }
}
