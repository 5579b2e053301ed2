package dev.fenceline.internal.device;

import static java.util.Objects.requireNonNull;

import dev.fenceline.device.Memory;
import dev.fenceline.device.Outcome;
import dev.fenceline.device.Run;
import dev.fenceline.device.Run.Step;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.program.Question;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the threads of one run share apart from memory. Plain accesses never take its lock. */
final class SteppedRun implements Run {
  final ProgramWorkload workload;
  final Interpreter interpreter;
  final ArrivalCounter arrivals;
  private final SteppedThread[] threads;
  private final List<SteppedThread> agents = new ArrayList<>();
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
    interpreter = workload.interpreter();
    arrivals = new ArrivalCounter(workload.program());
    random = new SplittableRandom(seed);
    effects = new AtomicIntegerArray(workload.threads());
    threads = new SteppedThread[workload.threads()];
    Arrays.setAll(
        threads,
        at -> new SteppedThread(this, at, requireNonNull(interpreter.start(workload.placeOf(at)))));
  }

  @Override
  public Step step(int thread, Memory memory) {
    return stopped ? Step.ENDED : threads[thread].stepWithAgents(memory);
  }

  @Override
  public synchronized Outcome outcome(Memory memory) {
    if (!stopped && !all().allMatch(SteppedThread::hasEnded)) {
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
                .map(SteppedThread::state)
                .filter(state -> state.thread() == owner)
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

  synchronized SteppedThread add(SteppedThread agent) {
    agents.add(agent);
    return agent;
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

  /**
   * Ends the run if no thread can go on. It blames a loop before a barrier that waits for it, and
   * either before a launch that has not begun.
   */
  synchronized void endIfStuck() {
    long now = effects();
    if (all().allMatch(one -> one.hasEnded() || one.isBlocked() || one.spins.isStuckAt(now))) {
      all()
          .filter(one -> !one.hasEnded())
          .min(
              Comparator.comparing((SteppedThread one) -> !one.spins.isStuckAt(now))
                  .thenComparing(one -> !one.hasBegun()))
          .ifPresent(one -> report(one.hang(), true));
    }
  }

  private Stream<SteppedThread> all() {
    return Stream.concat(Stream.of(threads), agents.stream());
  }
}
