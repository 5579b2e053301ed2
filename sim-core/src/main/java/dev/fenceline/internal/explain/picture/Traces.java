package dev.fenceline.internal.explain.picture;

import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.StepText;
import dev.fenceline.internal.report.Trace;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Writes an execution down thread by thread, one step for each instruction. */
public final class Traces {
  /** A barrier of n threads has n squared edges, so a wide one keeps only some. */
  private static final int MOST_ARRIVALS = 32;

  private final ExecutionIndex run;
  private final BitSet culprits = new BitSet();
  private final BitSet matters = new BitSet();
  private final int[] numbers;

  private Traces(
      ExecutionIndex run, Collection<Integer> culpritEvents, Collection<Integer> eventsThatMatter) {
    this.run = run;
    culpritEvents.forEach(id -> culprits.set(run.step(id)));
    eventsThatMatter.forEach(id -> matters.set(run.step(id)));
    matters.or(culprits);
    numbers = new int[run.execution().size()];
    int count = 0;
    for (int id = 0; id < numbers.length; id++) {
      numbers[id] = run.step(id) == id ? ++count : numbers[run.step(id)];
    }
  }

  public static Trace of(
      ExecutionIndex run, Collection<Integer> culprits, Collection<Integer> matters) {
    return of(run, culprits, matters, new Marks());
  }

  public static Trace of(
      ExecutionIndex run, Collection<Integer> culprits, Collection<Integer> matters, Marks marks) {
    return new Trace(
        new Traces(run, culprits, matters).lanes(),
        PictureBuilder.later(run, culprits, matters, marks));
  }

  /** A trace with no culprit, in which every step matters. */
  public static Trace whole(ExecutionIndex run) {
    return of(run, List.of(), IntStream.range(0, run.execution().size()).boxed().toList());
  }

  private List<Trace.Lane> lanes() {
    List<Trace.Lane> lanes = new ArrayList<>();
    for (int thread = 0; thread < run.threads().count(); thread++) {
      List<Trace.Step> steps =
          run.execution()
              .ofThread(thread)
              .intStream()
              .filter(id -> run.step(id) == id)
              .mapToObj(this::step)
              .toList();
      if (!steps.isEmpty()) {
        lanes.add(new Trace.Lane(run.names().thread(thread), steps));
      }
    }
    if (run.names().isLitmus()) {
      lanes.sort(
          Comparator.comparing((Trace.Lane lane) -> lane.thread().length())
              .thenComparing(Trace.Lane::thread));
    }
    return lanes;
  }

  private Trace.Step step(int first) {
    Set<Integer> sources = new TreeSet<>();
    for (int id : run.eventsOfStep(first)) {
      if (run.execution().source(id) >= 0) {
        sources.add(numbers[run.execution().source(id)]);
      }
      IntList arrivals = run.execution().arrivals(id);
      boolean narrow = arrivals.size() <= MOST_ARRIVALS;
      if (narrow || matters.get(first)) {
        arrivals
            .intStream()
            .filter(
                arrival -> run.step(arrival) != first && (narrow || matters.get(run.step(arrival))))
            .limit(MOST_ARRIVALS)
            .forEach(arrival -> sources.add(numbers[arrival]));
      }
    }
    return new Trace.Step(
        numbers[first],
        StepText.of(run, first),
        run.site(first),
        List.copyOf(sources),
        culprits.get(first),
        matters.get(first));
  }
}
