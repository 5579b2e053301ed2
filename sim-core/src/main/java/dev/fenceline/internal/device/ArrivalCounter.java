package dev.fenceline.internal.device;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts the arrivals of one run at barriers, votes and the ends of launches and agents. */
final class ArrivalCounter {
  /** One filling of a {@link SyncPoint}. Its events may be read once it is complete. */
  static final class Phase {
    final List<Event> events = new ArrayList<>();
    private volatile int missing;

    private Phase(int members) {
      missing = members;
    }

    boolean isComplete() {
      return missing <= 0;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Writers hold the lock.
    private void expect(int more) {
      missing += more;
    }

    private void add(Event arrival) {
      events.add(arrival);
      expect(-1);
    }
  }

  private final Threads threads;

  /** A device only counts, so each key is in phase 0. */
  private final Map<SyncPoint, Phase> open = new HashMap<>();

  private final Map<SyncPoint, Phase> ends = new HashMap<>();
  private final List<Event> departures = new ArrayList<>();

  ArrivalCounter(Threads threads) {
    this.threads = threads;
  }

  /** Whether threads wait there that do not arrive. */
  static boolean isEnd(SyncPoint point) {
    return point.kind() == SyncPoint.Kind.LAUNCH || point.kind() == SyncPoint.Kind.JOIN;
  }

  synchronized Phase end(SyncPoint point) {
    return ends.computeIfAbsent(
        point, unused -> new Phase(point.kind() == SyncPoint.Kind.JOIN ? 0 : point.members()));
  }

  /** A join waits for all the agents that have had its number. */
  synchronized void fork(int agent) {
    end(new SyncPoint(SyncPoint.Kind.JOIN, agent, 0, 0, 1, 0)).expect(1);
  }

  synchronized Phase arrive(Event arrival) {
    SyncPoint point = ((Action.Arrive) arrival.action()).meeting().inPhase(0);
    if (isEnd(point)) {
      end(point).expect(-1);
      return end(point);
    }
    Phase phase = open.computeIfAbsent(point, this::begin);
    phase.add(arrival);
    if (phase.isComplete()) {
      open.remove(point);
    }
    return phase;
  }

  private Phase begin(SyncPoint point) {
    Phase phase = new Phase(point.members());
    for (Event departure : departures) {
      if (excuses(point, departure)) {
        phase.add(departure);
      }
    }
    return phase;
  }

  /** A thread that has arrived at the cluster barrier, and not waited, is counted there already. */
  synchronized void depart(Event departure, @Nullable Phase arrivedAt) {
    departures.add(departure);
    open.forEach(
        (point, phase) -> {
          if (excuses(point, departure) && !phase.equals(arrivedAt)) {
            phase.add(departure);
          }
        });
    open.values().removeIf(Phase::isComplete);
  }

  private boolean excuses(SyncPoint point, Event departure) {
    return point.excusesDeparted() && point.invites(threads.place(departure.thread()));
  }
}
