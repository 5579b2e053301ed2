package dev.fenceline.internal.engine.enumerate;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Product;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.Digraph;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Matches the waits of some runs with their arrivals. */
final class Rendezvous {
  /** The arrivals and waits that belong together. */
  private record Group(SyncPoint meeting, long key) {}

  private final Threads threads;
  private final List<Event> events;
  private final Map<SyncPoint, List<Integer>> arrivals = new HashMap<>();
  private final Map<Group, List<Integer>> waits = new LinkedHashMap<>();

  Rendezvous(Threads threads, List<Event> events) {
    this.threads = threads;
    this.events = events;
    for (int id = 0; id < events.size(); id++) {
      if (events.get(id).action() instanceof Action.Arrive arrive) {
        arrivals.computeIfAbsent(arrive.meeting(), unused -> new ArrayList<>()).add(id);
      } else if (events.get(id).action() instanceof Action.Wait wait) {
        waits.computeIfAbsent(groupOf(wait), unused -> new ArrayList<>()).add(id);
      }
    }
  }

  /** Whether exactly the waits of full meetings were passed, and votes came out as guessed. */
  boolean agreesWith(List<ThreadState> last) {
    for (ThreadState state : last) {
      if (state.isRunning()
          && state.next().action() instanceof Action.Wait wait
          && isFull(groupOf(wait))) {
        return false;
      }
    }
    return waits.entrySet().stream()
        .allMatch(
            group ->
                isFull(group.getKey())
                    && group.getValue().stream()
                        .map(events::get)
                        .allMatch(wait -> tookRightValue(wait, group.getKey())));
  }

  /** An arrival too many for its barrier, if there is one. */
  Optional<Event> surplus() {
    return events.stream()
        .filter(
            event ->
                event.action() instanceof Action.Arrive arrive
                    && arrivals.getOrDefault(arrive.meeting(), List.of()).size()
                        > arrive.meeting().members())
        .findFirst();
  }

  /**
   * An arrival that counting may have put in the wrong meeting, if there is one. Counting is right
   * where each meeting at a barrier is full, and over, before the next one begins.
   */
  Optional<Event> unmatched(Execution execution) {
    Map<SyncPoint, List<Integer>> byPlace = new LinkedHashMap<>();
    for (int id = 0; id < events.size(); id++) {
      if (events.get(id).action() instanceof Action.Arrive arrive) {
        SyncPoint meeting = arrive.meeting();
        if (Misuses.isMatchedByOrder(threads, meeting)
            || meeting.kind() == SyncPoint.Kind.EXCHANGE) {
          byPlace
              .computeIfAbsent(
                  meeting.ordersMemory() ? meeting.barrier() : meeting, unused -> new ArrayList<>())
              .add(id);
        }
      }
    }
    Digraph porf = byPlace.isEmpty() ? new Digraph(0) : ProgramOrder.withReadsFrom(execution);
    return byPlace.values().stream()
        .flatMap(
            ids -> ids.stream().filter(a -> ids.stream().anyMatch(b -> a > b && !fit(porf, a, b))))
        .map(events::get)
        .findFirst();
  }

  private boolean fit(Digraph porf, int a, int b) {
    SyncPoint one = Misuses.meetingOf(events.get(a));
    SyncPoint other = Misuses.meetingOf(events.get(b));
    if (one.equals(other)) {
      return !Misuses.clash(threads, events.get(a), events.get(b))
          && requireNonNull(arrivals.get(one)).size() <= one.members();
    }
    return porf.reaches(a, b) != porf.reaches(b, a)
        && isOverBefore(porf, porf.reaches(a, b) ? one : other, porf.reaches(a, b) ? other : one);
  }

  private boolean isOverBefore(Digraph porf, SyncPoint earlier, SyncPoint later) {
    List<Integer> first = requireNonNull(arrivals.get(earlier));
    return first.size() == earlier.members()
        && requireNonNull(arrivals.get(later)).stream()
            .allMatch(b -> first.stream().allMatch(a -> porf.reaches(a, b)));
  }

  /** Calls {@code action} with the arrivals that each wait follows, for each choice of quorums. */
  void forEach(Consumer<Map<Integer, int[]>> action) {
    List<Group> groups = List.copyOf(waits.keySet());
    Product.forEach(
        groups.stream().map(this::quorums).toList(),
        chosen -> {
          Map<Integer, int[]> followed = new HashMap<>();
          for (int i = 0; i < groups.size(); i++) {
            for (int wait : requireNonNull(waits.get(groups.get(i)))) {
              followed.put(wait, chosen.get(i));
            }
          }
          action.accept(followed);
        });
  }

  private static Group groupOf(Action.Wait wait) {
    return new Group(wait.meeting(), wait.meeting().ordersMemory() ? wait.key() : 0);
  }

  private boolean tookRightValue(Event wait, Group group) {
    return wait.value()
        == SyncInstructions.result(
            threads, wait, matching(group).stream().map(events::get).toList());
  }

  private boolean isFull(Group group) {
    SyncPoint meeting = group.meeting();
    return meeting.quorum() > 0
        ? matching(group).size() >= meeting.quorum()
        : arrivals.getOrDefault(meeting, List.of()).size() >= meeting.members();
  }

  private List<Integer> matching(Group group) {
    return arrivals.getOrDefault(group.meeting(), List.of()).stream()
        .filter(id -> ((Action.Arrive) events.get(id).action()).key() == group.key())
        .toList();
  }

  /** The smallest sets of arrivals that fill a meeting; a larger one would only add order. */
  private List<int[]> quorums(Group group) {
    List<Integer> candidates = matching(group);
    int size =
        group.meeting().quorum() > 0
            ? group.meeting().quorum()
            : Math.min(candidates.size(), group.meeting().members());
    List<int[]> subsets = new ArrayList<>();
    addSubsets(candidates, new int[size], 0, subsets);
    return subsets;
  }

  private static void addSubsets(
      List<Integer> candidates, int[] subset, int filled, List<int[]> subsets) {
    if (filled == subset.length) {
      subsets.add(subset.clone());
      return;
    }
    for (int i = 0; i <= candidates.size() - (subset.length - filled); i++) {
      subset[filled] = candidates.get(i);
      addSubsets(candidates.subList(i + 1, candidates.size()), subset, filled + 1, subsets);
    }
  }
}
