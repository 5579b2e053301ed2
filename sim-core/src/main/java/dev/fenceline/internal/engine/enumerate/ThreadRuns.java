package dev.fenceline.internal.engine.enumerate;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every run of every thread. Reads guess among the values that some run writes; as reads-from and
 * dependencies form no cycle, one round of guessing for each write finds them all.
 */
final class ThreadRuns {
  private static final int MOST_EVENTS = 500;

  /** A value that some run of a thread writes. */
  private record Offer(long value, int thread, int region, Proxy proxy) {}

  private final Interpreter interpreter;
  private final Guesses guesses;
  private final IdentityHashMap<ThreadState, List<ThreadRun>> runs = new IdentityHashMap<>();
  private final List<@Nullable ThreadState> starts = new ArrayList<>();
  private final Map<List<Long>, Integer> lastOfferer = new HashMap<>();
  private Map<Long, Set<Offer>> offers = new HashMap<>();

  ThreadRuns(Interpreter interpreter, Guesses guesses) {
    this.guesses = guesses;
    this.interpreter = interpreter;
    for (int thread = 0; thread < interpreter.threads().count(); thread++) {
      starts.add(interpreter.start(thread));
    }
    for (int round = 0; ; round++) {
      runs.clear();
      Map<Long, Set<Offer>> written = new HashMap<>();
      int[] mostWrites = new int[starts.size()];
      starts.stream()
          .filter(Objects::nonNull)
          .forEach(start -> collect(start, written, mostWrites));
      if (written.equals(offers) || round >= Arrays.stream(mostWrites).sum()) {
        return;
      }
      offers = written;
      lastOfferer.clear();
      offers.forEach(
          (cell, ofCell) ->
              ofCell.forEach(
                  offer ->
                      lastOfferer.merge(List.of(cell, offer.value()), offer.thread(), Math::max)));
    }
  }

  /** The state before a thread's first event, or null for an agent. */
  @Nullable ThreadState start(int thread) {
    return starts.get(thread);
  }

  List<ThreadRun> from(ThreadState start) {
    List<ThreadRun> found = runs.get(start);
    if (found == null) {
      found = new ArrayList<>();
      extend(start, new ArrayList<>(), List.of(), found);
      runs.put(start, found);
    }
    return found;
  }

  /** Whether a thread numbered above {@code thread} can write the value that a read guessed. */
  boolean isOfferedAfter(Event read, int thread) {
    return lastOfferer.getOrDefault(List.of(read.access().cell(), read.value()), -1) > thread;
  }

  private void collect(ThreadState start, Map<Long, Set<Offer>> written, int[] mostWrites) {
    for (ThreadRun run : from(start)) {
      List<Event> writes = run.events().stream().filter(Event::isWrite).toList();
      mostWrites[start.thread()] = Math.max(mostWrites[start.thread()], writes.size());
      for (Event write : writes) {
        Action.Access access = write.access();
        written
            .computeIfAbsent(access.cell(), unused -> new HashSet<>())
            .add(new Offer(write.value(), write.thread(), access.region(), access.mode().proxy()));
      }
      run.agents().forEach(agent -> collect(agent, written, mostWrites));
    }
  }

  private void extend(
      ThreadState state, List<Event> events, List<ThreadState> agents, List<ThreadRun> found) {
    interpreter.budget().tick();
    if (events.size() > MOST_EVENTS) {
      throw new Budget.Spent();
    }
    Action action = state.isRunning() ? state.next().action() : null;
    boolean mustStop = action == null || action instanceof Action.PastBound;
    if (mustStop
        || (action instanceof Action.Wait wait && wait.meeting().kind() != SyncPoint.Kind.FORK)) {
      found.add(new ThreadRun(List.copyOf(events), state, agents));
    }
    if (mustStop) {
      return;
    }
    for (long value : guesses(state.next(), events)) {
      Event event = state.next().withValue(value);
      ThreadState after = interpreter.resume(state, event);
      ThreadState agent = after.forked();
      events.add(event);
      extend(
          after,
          events,
          agent == null ? agents : Stream.concat(agents.stream(), Stream.of(agent)).toList(),
          found);
      events.remove(events.size() - 1);
    }
  }

  private Collection<Long> guesses(Event event, List<Event> earlier) {
    if (event.action() instanceof Action.Choice choice) {
      return LongStream.range(0, choice.options()).boxed().toList();
    }
    if (event.action() instanceof Action.Wait wait
        && wait.meeting().kind() == SyncPoint.Kind.EXCHANGE) {
      Instruction.Exchange.Kind kind = SyncInstructions.kindOf(interpreter.threads(), event);
      if (wait.meeting().isRollCall()
          || kind == Instruction.Exchange.Kind.SUM
          || kind == Instruction.Exchange.Kind.BALLOT
          || kind == Instruction.Exchange.Kind.SHUFFLE) {
        throw new Budget.Spent();
      }
      return List.of(0L, 1L);
    }
    if (!event.isRead()) {
      return List.of(event.value());
    }
    Action.Access read = event.access();
    // A thread's write hides the initial one, and its own earlier ones on the same path.
    long latest = read.initial();
    Set<Long> values = new TreeSet<>();
    for (Event own : earlier) {
      if (own.isWrite() && own.access().cell() == read.cell()) {
        if (ProxyRule.needsNoFence(interpreter.threads(), own, event)) {
          latest = own.value();
        } else {
          values.add(own.value());
        }
      }
    }
    values.add(latest);
    values.addAll(guesses.seeds());
    if (guesses.wild()) {
      values.add(read.initial());
    }
    for (Offer offer : offers.getOrDefault(read.cell(), Set.of())) {
      // A thread's later write is out of reach unless it takes another path to memory.
      if (guesses.wild()
          || offer.thread() != event.thread()
          || offer.region() != read.region()
          || offer.proxy() != read.mode().proxy()) {
        values.add(offer.value());
      }
    }
    return values;
  }
}
