package dev.fenceline.internal.engine;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.Long2LongLinkedOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a search has seen so far. It outlives a search that runs out of budget. */
public final class SearchResults {
  /** A read that might take a write that follows it. */
  public record Doubt(Event read, Event write) {}

  /** Hears of results as they come. */
  public interface Listener {
    /** Ends, by throwing, a search that is to find nothing itself. */
    static Listener refusing() {
      return new Listener() {
        @Override
        public void found(Counterexample counterexample) {
          throw new Budget.Spent();
        }

        @Override
        public void answering() {
          throw new Budget.Spent();
        }
      };
    }

    /** A finding unlike the earlier ones. */
    default void found(Counterexample counterexample) {}

    /** The first outcome that answers a litmus test is about to be recorded. */
    default void answering() {}

    /** The search starts again, and what it found so far may not stand. */
    default void restarted() {}

    /** Asked between executions. */
    default boolean hasEnough() {
      return false;
    }

    /** An execution that finished, trapped or hangs. Building it is not free. */
    default void ended(Supplier<Execution> execution) {}

    /** Whether it is to hear of {@link #accessed} and {@link #finished}. */
    default boolean wantsMemory() {
      return false;
    }

    /** An access of some execution, which may be one that goes nowhere. */
    default void accessed(Event access) {}

    default void finished(FinalState state) {}

    /** The same listener, which has enough as soon as something else holds. */
    default Listener orUntil(BooleanSupplier stop) {
      Listener own = this;
      return new Listener() {
        @Override
        public void found(Counterexample counterexample) {
          own.found(counterexample);
        }

        @Override
        public void answering() {
          own.answering();
        }

        @Override
        public void restarted() {
          own.restarted();
        }

        @Override
        public boolean hasEnough() {
          return own.hasEnough() || stop.getAsBoolean();
        }

        @Override
        public void ended(Supplier<Execution> execution) {
          own.ended(execution);
        }

        @Override
        public boolean wantsMemory() {
          return own.wantsMemory();
        }

        @Override
        public void accessed(Event access) {
          own.accessed(access);
        }

        @Override
        public void finished(FinalState state) {
          own.finished(state);
        }
      };
    }
  }

  private final Threads threads;
  private final Listener listener;
  private final Acceptance acceptance;
  private final Map<FindingKey, Point> accepted = new LinkedHashMap<>();
  private final Map<FindingKey, Counterexample> findings = new LinkedHashMap<>();
  private final Map<List<Object>, FindingKey> keys = new HashMap<>();
  private final Set<List<Long>> outcomes = new LinkedHashSet<>();
  private final Map<List<Point>, Doubt> doubts = new LinkedHashMap<>();
  private final Map<Point, String> gaps = new LinkedHashMap<>();
  private final Set<Site> racing = new HashSet<>();
  private final Map<Point, Site> sites = new HashMap<>();
  private final BitSet[] reached;
  private final Long2LongMap branches = new Long2LongLinkedOpenHashMap();
  private @Nullable Counterexample example;
  private long executions;
  private long assertions;
  private boolean anyFinished;

  public SearchResults(Threads threads, Listener listener) {
    this(threads, listener, Acceptance.NONE);
  }

  /** An accepted finding is not listed, and the listener does not hear of it. */
  public SearchResults(Threads threads, Listener listener, Acceptance acceptance) {
    this.acceptance = acceptance;
    this.threads = threads;
    this.listener = listener;
    reached = new BitSet[threads.count()];
    Arrays.setAll(reached, unused -> new BitSet());
  }

  /** A tally that knows of the same results, and has counted nothing. It accepts no more. */
  public SearchResults copy(Listener other) {
    SearchResults copy = new SearchResults(threads, other);
    copy.findings.putAll(findings);
    copy.accepted.putAll(accepted);
    copy.keys.putAll(keys);
    copy.outcomes.addAll(outcomes);
    copy.doubts.putAll(doubts);
    copy.gaps.putAll(gaps);
    copy.example = example;
    copy.racing.addAll(racing);
    return copy;
  }

  /** A number that grows with each result that {@link #add} would not carry over. */
  public int version() {
    return findings.size() + accepted.size() + doubts.size() + gaps.size();
  }

  /** Takes in the work of a copy, and the counts that are to stand for it. */
  public void add(SearchResults copy, long itsExecutions, long itsAssertions) {
    executions += itsExecutions;
    anyFinished |= copy.anyFinished;
    assertions = Math.max(assertions, itsAssertions);
    outcomes.addAll(copy.outcomes);
    for (int thread = 0; thread < reached.length; thread++) {
      reached[thread].or(copy.reached[thread]);
    }
  }

  public void addExecutions(long more) {
    executions += more;
  }

  /** Notes that an event could have gone another way. */
  public void branched(Event event) {
    branches.mergeLong((long) event.thread() << 32 | event.pc(), 1, Long::sum);
  }

  /** How many branches each instruction has caused. */
  public Map<Point, Long> branches() {
    Map<Point, Long> counts = new LinkedHashMap<>();
    branches.forEach((at, count) -> counts.put(new Point((int) (at >> 32), (int) at), count));
    return counts;
  }

  public Threads threads() {
    return threads;
  }

  public Listener listener() {
    return listener;
  }

  public boolean hasEnough() {
    return listener.hasEnough();
  }

  public boolean isNew(FindingKind kind, List<Point> points) {
    return isNew(
        keys.computeIfAbsent(
            List.of(kind, points), unused -> FindingKey.of(threads, kind, points)));
  }

  private boolean isNew(FindingKey key) {
    return !findings.containsKey(key) && !accepted.containsKey(key);
  }

  public void found(Counterexample counterexample) {
    FindingKey key = FindingKey.of(counterexample);
    if (!isNew(key)) {
      return;
    }
    if (key.kind() == FindingKind.RACE) {
      racing.addAll(key.sites());
    }
    if (acceptance.accepts(key.kind(), key.sites())) {
      accepted.put(key, placeOf(counterexample));
    } else {
      findings.put(key, counterexample);
      listener.found(counterexample);
    }
  }

  /** Once the search is over, notes as gaps what its accepted findings have kept from it. */
  public void noteWhatAcceptedHide() {
    accepted.forEach(
        (key, point) -> {
          if (key.kind() == FindingKind.MISUSE) {
            gap(point, InconclusiveReasons.ACCEPTED_MISUSE);
          } else if (key.kind() != FindingKind.RACE && !anyFinished) {
            gap(point, InconclusiveReasons.NEVER_FINISHED);
          }
        });
  }

  private static Point placeOf(Counterexample found) {
    return found.culprits().isEmpty()
        ? FindingKey.roots(found.stalls()).stream().findFirst().orElse(new Point(0, 0))
        : Point.of(found.execution().event(found.culprits().get(0)));
  }

  public boolean hasRace() {
    return !racing.isEmpty();
  }

  /** Whether an instruction is at either line of a race that has been found. */
  public boolean isInRace(Point point) {
    return racing.contains(sites.computeIfAbsent(point, at -> threads.site(at.thread(), at.pc())));
  }

  public void reached(Event event) {
    // The start and end of a thread borrow the pc of an instruction that may not have run.
    if (!ProxyRule.isLaunchBoundary(event) && !event.meets(SyncPoint.Kind.ADMISSION)) {
      reached[event.thread()].set(event.pc());
    }
  }

  /** Counts an execution that finished, trapped or hangs. */
  public void ended(Ending ending, Supplier<Execution> execution) {
    executions++;
    anyFinished |= ending.kind() == Ending.Kind.FINISHED;
    assertions = Math.max(assertions, ending.checks());
    listener.ended(execution);
  }

  /** Records an outcome; {@code witness} is asked for if it is the first to answer the question. */
  public void outcome(Question question, List<Long> values, Supplier<Counterexample> witness) {
    if (!question.filter().holdsIn(values) || outcomes.contains(values)) {
      return;
    }
    if (example == null
        && question.condition().holdsIn(values)
            != (question.quantifier() == Question.Quantifier.FORALL)) {
      listener.answering();
      example = witness.get();
    }
    outcomes.add(values);
  }

  public boolean isDoubted(Event read, Event write) {
    return !doubts.isEmpty() && doubts.containsKey(List.of(Point.of(read), Point.of(write)));
  }

  public void doubt(Event read, Event write) {
    doubts.putIfAbsent(List.of(Point.of(read), Point.of(write)), new Doubt(read, write));
  }

  /** Notes behaviour at a line that the search does not cover, and why. */
  public void gap(Point point, String reason) {
    gaps.putIfAbsent(point, reason);
  }

  public Map<FindingKey, Counterexample> findings() {
    return Collections.unmodifiableMap(findings);
  }

  public Set<List<Long>> outcomes() {
    return Collections.unmodifiableSet(outcomes);
  }

  /** An execution that satisfies the condition's formula, or for {@code forall} breaks it. */
  public @Nullable Counterexample example() {
    return example;
  }

  public Collection<Doubt> doubts() {
    return Collections.unmodifiableCollection(doubts.values());
  }

  public Map<Point, String> gaps() {
    return Collections.unmodifiableMap(gaps);
  }

  public boolean wasReached(int thread, int pc) {
    return reached[thread].get(pc);
  }

  public long executions() {
    return executions;
  }

  public long assertions() {
    return assertions;
  }
}
