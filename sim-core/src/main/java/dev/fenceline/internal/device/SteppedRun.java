package dev.fenceline.internal.device;

import dev.fenceline.check.FindingKind;
import dev.fenceline.device.Memory;
import dev.fenceline.device.Outcome;
import dev.fenceline.device.Run;
import dev.fenceline.device.Run.Step;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the threads of one run share apart from memory. Plain accesses never take its lock. */
final class SteppedRun implements Run {
  /** Names the gatherings that follow each other: the phases of one barrier, or a warp's votes. */
  record Key(int owner, Enum<?> kind, long id, long members) {
    boolean excuses(Threads.Place departed) {
      SyncPoint meeting =
          new SyncPoint(
              kind == Scope.CLUSTER ? SyncPoint.Kind.CLUSTER_BARRIER : SyncPoint.Kind.EXCHANGE,
              owner,
              id,
              0,
              0,
              0);
      return meeting.excusesDeparted() && meeting.invites(departed);
    }
  }

  final ProgramWorkload workload;
  private final HostThread[] threads;
  private final HostSyncPoint[] launchEnds;
  private final List<HostThread> agents = new ArrayList<>();
  private final Map<Key, HostSyncPoint> open = new HashMap<>();
  private final List<Threads.Place> departed = new ArrayList<>();
  private final SplittableRandom random;

  /**
   * By thread, how often it has changed something. Opaque accesses keep this from acting as a
   * fence.
   */
  private final AtomicIntegerArray effects;

  private Observation.@Nullable Fault fault;
  private volatile boolean stopped;

  SteppedRun(ProgramWorkload workload, long seed) {
    this.workload = workload;
    Threads program = workload.program();
    random = new SplittableRandom(seed);
    effects = new AtomicIntegerArray(workload.threads());
    launchEnds = new HostSyncPoint[program.program().launches().size()];
    Arrays.setAll(launchEnds, launch -> new HostSyncPoint(program.launchSize(launch), Scope.SYS));
    threads = new HostThread[workload.threads()];
    for (int thread = 0; thread < threads.length; thread++) {
      int launch = program.place(workload.placeOf(thread)).launch();
      int previous = program.previousLaunch(launch);
      threads[thread] =
          new HostThread(
              this,
              thread,
              previous < 0 ? null : launchEnds[previous],
              program.isFollowed(launch) ? launchEnds[launch] : null);
    }
  }

  @Override
  public Step step(int thread, Memory memory) {
    return stopped ? Step.ENDED : threads[thread].stepWithAgents(memory);
  }

  @Override
  public synchronized Outcome outcome(Memory memory) {
    if (!stopped && !strands().allMatch(HostThread::hasEnded)) {
      throw new IllegalStateException("a run has no outcome until all its threads have ended");
    }
    if (fault != null) {
      return fault;
    }
    Question question = workload.program().program().question();
    List<Long> values = new ArrayList<>();
    for (Question.Column column :
        question == null ? List.<Question.Column>of() : question.columns()) {
      if (column instanceof Question.Column.Register register) {
        int owner = workload.program().ownerOf(register);
        values.add(
            Stream.of(threads)
                .filter(thread -> thread.place == owner)
                .findFirst()
                .orElseThrow()
                .register(register.register()));
      } else if (column instanceof Question.Column.Memory location) {
        values.add(
            memory.load(
                workload.start(location.region(), 0), Long.BYTES, Order.ACQUIRE, Scope.SYS));
      }
    }
    return new Observation.Finished(List.copyOf(values));
  }

  synchronized void report(Observation.Fault found, boolean stops) {
    fault = fault == null ? found : fault;
    stopped = stopped || stops;
  }

  synchronized HostSyncPoint arrive(Key key, @Nullable Scope scope, int lane, long value) {
    HostSyncPoint gathering = open.get(key);
    if (gathering == null) {
      gathering = new HostSyncPoint((int) Math.min(key.members(), Integer.MAX_VALUE), scope);
      open.put(key, gathering);
      for (Threads.Place gone : departed) {
        if (key.excuses(gone)) {
          gathering.arrive();
        }
      }
    }
    if (scope == null) {
      gathering.values[lane] += value;
    }
    gathering.arrive();
    if (gathering.isComplete()) {
      open.remove(key);
    }
    return gathering;
  }

  /** A thread that has arrived at the cluster barrier, and not waited, is counted there already. */
  synchronized void depart(Threads.Place thread, @Nullable HostSyncPoint arrivedAt) {
    departed.add(thread);
    open.forEach(
        (key, gathering) -> {
          if (key.excuses(thread) && !gathering.equals(arrivedAt)) {
            gathering.arrive();
          }
        });
    open.values().removeIf(HostSyncPoint::isComplete);
  }

  synchronized void arrive(HostSyncPoint gathering) {
    gathering.arrive();
  }

  /** Returns the agent's handle. */
  synchronized int add(HostThread agent) {
    agents.add(agent);
    return agents.size();
  }

  synchronized @Nullable HostThread agent(long handle) {
    return handle >= 1 && handle <= agents.size() ? agents.get((int) handle - 1) : null;
  }

  synchronized int choose(int options) {
    return random.nextInt(options);
  }

  void noteEffect(int thread) {
    effects.setOpaque(thread, effects.getPlain(thread) + 1);
  }

  long effects() {
    long sum = 0;
    for (int thread = 0; thread < threads.length; thread++) {
      sum += effects.get(thread);
    }
    return sum;
  }

  /** Ends the run if no strand can go on. It blames a loop before a barrier that waits for it. */
  synchronized void endIfStuck() {
    long now = effects();
    if (strands()
        .allMatch(strand -> strand.hasEnded() || strand.isBlocked() || strand.spinsAt(now))) {
      strands()
          .filter(strand -> !strand.hasEnded())
          .min(
              Comparator.comparing((HostThread strand) -> !strand.spinsAt(now))
                  .thenComparing(strand -> !strand.hasBegun()))
          .ifPresent(
              strand -> report(strand.fault(FindingKind.HANG, Observation.Fault.WAIT), true));
    }
  }

  private Stream<HostThread> strands() {
    return Stream.concat(Stream.of(threads), agents.stream());
  }
}
