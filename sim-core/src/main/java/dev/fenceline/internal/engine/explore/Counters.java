package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The commutative-counter reduction: n atomics whose results nobody uses are one execution and not
 * n!. Such an <em>update</em> reads from no write, and a read of its cell takes a set of them.
 *
 * <p>That is sound while the set is the same in every coherence order. The conditions for it are
 * checked as nodes are added, and when one fails the search restarts without reducing that cell.
 * What an update would acquire is left out, and a wait does not take the later updates that it
 * could. Both only allow more than the model does, so findings and outcomes are confirmed with the
 * updates chained in one order.
 */
final class Counters {
  private static final Counted UNREAD = new Counted.Unread();

  private final Interpreter interpreter;
  private final Threads threads;
  private final Reductions reductions;
  private final Nodes nodes;
  private final FixedLoads fixedLoads;

  Counters(Interpreter interpreter, Reductions reductions, FixedLoads fixedLoads, Nodes nodes) {
    this.fixedLoads = fixedLoads;
    this.interpreter = interpreter;
    this.reductions = reductions;
    this.nodes = nodes;
    threads = interpreter.threads();
  }

  /** Whether a thread is at a wait on a counter, and so cannot go on until that ends. */
  boolean isWait(Graph graph, ThreadState state) {
    return graph.hasCounters()
        && fixedLoads.isAtPoll(state)
        && graph.location(state.next()).isCounter();
  }

  boolean canEnd(Graph graph, ThreadState state) {
    Tries tries = new Tries(interpreter, graph, state, reductions.counters);
    return needs(graph, state, tries).isPresent();
  }

  /** How many of its counter's writes a wait needs, if there are enough. */
  private OptionalInt needs(Graph graph, ThreadState state, Tries tries) {
    Location location = graph.location(state.next());
    Node previous = graph.last(state.thread());
    int count = Math.max(location.stored(), settled(location, previous));
    for (int i = count; i < location.writes.size(); i++) {
      count = location.writes.get(i).isBeforeWhatFollows(previous) ? i + 1 : count;
    }
    long value = location.valueAfter(count);
    while (!tries.ends(value)) {
      if (count == location.writes.size()) {
        return OptionalInt.empty();
      }
      value = location.operation(count++).applyTo(value);
    }
    return OptionalInt.of(count);
  }

  /** The node for a thread's next read if that is of a counter, or makes one; otherwise null. */
  @Nullable Node read(Graph graph, ThreadState state) {
    Event event = state.next();
    Location location = graph.location(event);
    Node previous = graph.last(state.thread());
    if (isUpdate(state, location)) {
      require(location.isCounter() || location.isChain(), event);
      reductions.noteApplied();
      Node read = nodes.other(graph, state, previous, operation(state, event).changedValue());
      read.counted = UNREAD;
      return read;
    }
    if (!location.isCounter()) {
      return null;
    }
    boolean waits = fixedLoads.isAtPoll(state);
    Tries tries = new Tries(interpreter, graph, state, reductions.counters);
    int count =
        waits ? needs(graph, state, tries).orElse(location.writes.size()) : location.writes.size();
    List<Node> observed = new ArrayList<>();
    for (Node write : location.writes.subList(0, count)) {
      if (!write.isBeforeWhatFollows(previous) || !needsNoFence(write, event)) {
        require(waits && write.counted != null, event);
        observed.add(write);
      }
    }
    require(location.commutes(count) && !event.access().spansCells(), event);
    Node read =
        nodes.reading(
            graph, state, location.valueAfter(count), new Counted.Reading(count, observed));
    if (waits) {
      checkWait(graph, location, tries, read, count, observed);
      fixedLoads.standFor(graph, read, state, tries);
    }
    return read;
  }

  /** Checks a write that is about to be added, and marks it if it is an update's. */
  void write(Graph graph, Node write) {
    Node read = write.readHalf();
    boolean updates = read != null && read.counted instanceof Counted.Unread;
    Location location = graph.location(write.event);
    if (!updates && !location.isCounter()) {
      return;
    }
    require(!write.event.access().spansCells(), write.event);
    for (int i = 0; i < location.writes.size(); i++) {
      Node earlier = location.writes.get(i);
      require(
          (updates && i >= location.stored())
              ? graph.cause.morallyStrong(earlier, write)
              : isOrdered(earlier, write),
          write.event);
    }
    int floor = 0;
    int taken = 0;
    for (Node reader : location.reads) {
      boolean ordered = isOrdered(reader, write);
      if (reader.counted instanceof Counted.Reading reading) {
        require(
            ordered
                || (updates && reader.waiter != null && graph.cause.morallyStrong(reader, write)),
            write.event);
        floor = ordered ? Math.max(floor, reading.writes()) : floor;
        taken = Math.max(taken, reading.writes());
      } else {
        require(ordered, write.event);
      }
    }
    if (updates) {
      while (floor < location.writes.size() && isOrdered(location.writes.get(floor), write)) {
        floor++;
      }
      // Otherwise an early arrival could stand in for a late one.
      require(floor >= taken, write.event);
      write.counted = new Counted.Update(operation(requireNonNull(read).after, write.event), floor);
    }
  }

  /** For a graph that cannot grow: each wait would have ended alike on any later updates. */
  void ended(Graph graph) {
    if (!graph.hasCounters()) {
      return;
    }
    for (Node read : graph.nodes) {
      if (read.waiter != null && read.counted instanceof Counted.Reading reading) {
        Tries tries = new Tries(interpreter, graph, read, reductions.counters);
        checkLater(graph.location(read.event), read, tries, reading.writes());
      }
    }
  }

  /** The last write of a counter, with the value that all of them leave. */
  Event last(Location location) {
    Event last = requireNonNull(location.latest()).event;
    require(location.commutes(location.writes.size()), last);
    Taint taint = null;
    for (Node write :
        location.writes.subList(Math.max(0, location.stored() - 1), location.writes.size())) {
      taint = Taint.union(taint, write.event.taint());
    }
    return last.withValue(location.valueAfter(location.writes.size()))
        .withTaint(Taint.spread(taint, -1));
  }

  private void checkWait(
      Graph graph, Location location, Tries tries, Node read, int count, List<Node> observed) {
    List<Node> writes = location.writes;
    int settled = settled(location, read.previous);
    long known = location.valueAfter(location.stored());
    List<Operation> open = new ArrayList<>();
    for (int i = location.stored(); i < writes.size(); i++) {
      Node update = writes.get(i);
      // Whichever update it reads must let it observe the others.
      require(
          (observed.isEmpty() && count == writes.size()) || graph.cause.morallyStrong(update, read),
          read.event);
      if (i >= count) {
        require(((Counted.Update) requireNonNull(update.counted)).floor() >= count, read.event);
      } else if (i < settled || update.isBeforeWhatFollows(read.previous)) {
        known = location.operation(i).applyTo(known);
      } else {
        open.add(location.operation(i));
      }
    }
    for (long value : partial(known, open, read.event)) {
      require(!tries.ends(value), read.event);
    }
  }

  private void checkLater(Location location, Node read, Tries tries, int count) {
    List<Operation> later = new ArrayList<>();
    for (int i = count; i < location.writes.size(); i++) {
      if (!read.isInPrefixOf(location.writes.get(i))) {
        later.add(location.operation(i));
      }
    }
    if (later.isEmpty()) {
      return;
    }
    long taken = read.event.value();
    require(Operation.commute(taken, later), read.event);
    LongSet values = partial(taken, later, read.event);
    values.add(Operation.applyAll(taken, later));
    for (long value : values) {
      require(tries.endsAlike(value, taken), read.event);
    }
  }

  /** How many writes were taken by reads that are before whatever follows a node. */
  private int settled(Location location, @Nullable Node last) {
    int settled = 0;
    for (Node reader : location.reads) {
      if (reader.counted instanceof Counted.Reading reading && reader.isBeforeWhatFollows(last)) {
        settled = Math.max(settled, reading.writes());
      }
    }
    return settled;
  }

  private boolean isUpdate(ThreadState state, Location location) {
    Event event = state.next();
    Action.Access access = event.access();
    // The conditions know nothing of links between fabric fences.
    return access.role() != Action.Role.PLAIN
        && access.parts() == 1
        && !access.spansCells()
        && !threads.usesFabric()
        && interpreter.isBlindUpdate(state)
        && reductions.counters.allow(threads, access)
        && isDefined(location, event);
  }

  /** An update of an undefined value is a misuse, which shows only if it reads that value. */
  private boolean isDefined(Location location, Event read) {
    if (location.writes.isEmpty()) {
      return !Misuses.needsWrite(threads, read);
    }
    Taint taint = location.writes.get(location.writes.size() - 1).event.taint();
    return taint == null || !taint.isUndefined();
  }

  private Operation operation(ThreadState state, Event event) {
    Instruction.Atomic atomic =
        (Instruction.Atomic) threads.instruction(event.thread(), event.pc());
    return new Operation(
        atomic.operator(), atomic.type(), interpreter.valueOf(state, atomic.value()));
  }

  private LongSet partial(long start, List<Operation> operations, Event access) {
    LongSet values = Operation.partial(start, operations);
    require(values != null, access);
    return requireNonNull(values);
  }

  private boolean isOrdered(Node first, Node second) {
    return first.isBaseBefore(second) && needsNoFence(first, second.event);
  }

  private boolean needsNoFence(Node first, Event second) {
    return ProxyRule.needsNoFence(threads, first.event, second);
  }

  private void require(boolean condition, Event access) {
    if (!condition) {
      throw reductions.counters.giveUp(threads, List.of(access));
    }
  }
}
