package dev.fenceline.internal.explain.picture;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.StepText;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.report.Picture;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The model's own edges between some steps of an execution. */
final class Relations {
  private final ExecutionIndex run;
  private final Causality causality;
  private final List<Integer> events;
  private final BitSet shown = new BitSet();
  private final List<Marks.Arrow> arrows = new ArrayList<>();

  Relations(ExecutionIndex run, Causality causality, List<Integer> steps) {
    this.run = run;
    this.causality = causality;
    events = steps.stream().flatMap(step -> run.eventsOfStep(step).intStream().boxed()).toList();
    events.forEach(shown::set);
  }

  List<Marks.Arrow> arrows() {
    for (int id : events) {
      int source = run.isMbarrier(id) ? Execution.NO_SOURCE : run.execution().source(id);
      if (source >= 0 && shown.get(source)) {
        arrows.add(readsFrom(source, id));
      } else if (source >= 0) {
        causality
            .observedBy(id)
            .intStream()
            .filter(shown::get)
            .limit(1)
            .forEach(write -> arrows.add(throughAtomics(write, id)));
      }
      if (run.event(id).isWrite() && !run.isMbarrier(id)) {
        nextWrites(id);
      }
    }
    for (Orders.Edge edge : causality.edges()) {
      if (shown.get(edge.from())
          && shown.get(edge.to())
          && run.event(edge.from()).thread() != run.event(edge.to()).thread()) {
        Marks.Arrow arrow = ordering(run, edge.from(), edge.to());
        arrows.add(
            isShared(arrow)
                ? new Marks.Arrow(
                    Math.min(run.step(edge.from()), run.step(edge.to())),
                    Math.max(run.step(edge.from()), run.step(edge.to())),
                    Picture.Relation.BARRIER,
                    arrow.label())
                : arrow);
      }
    }
    streamOrder();
    asynchronousWork();
    return arrows;
  }

  /** The event that starts a thread, if that is asynchronous work. */
  static IntStream issue(ExecutionIndex run, int thread) {
    return run.threads().place(thread).agent() == 0
        ? IntStream.empty()
        : run.execution().arrivals(run.execution().id(thread, 0)).intStream();
  }

  /**
   * Ties work to the steps that start it and wait for it, where its own start and end are left out.
   */
  private void asynchronousWork() {
    Map<Integer, Integer> lastOf = new HashMap<>();
    for (int id : events) {
      Event event = run.event(id);
      if (lastOf.put(event.thread(), id) == null && event.index() > 0) {
        issue(run, event.thread())
            .forEach(
                start ->
                    arrows.add(
                        new Marks.Arrow(start, id, Picture.Relation.SYNCHRONISES, "starts")));
      }
      if (event.meets(SyncPoint.Kind.COMPLETION) || event.meets(SyncPoint.Kind.JOIN)) {
        for (int end : run.execution().arrivals(id)) {
          Integer last = lastOf.get(run.event(end).thread());
          if (last != null && !shown.get(end) && causality.base(last, id)) {
            arrows.add(new Marks.Arrow(last, id, Picture.Relation.SYNCHRONISES, "completes"));
          }
        }
      }
    }
  }

  /** Joins the last step shown of a launch to the first of the next one shown that follows it. */
  private void streamOrder() {
    Map<Integer, Integer> lastOf = new HashMap<>();
    for (int id : events) {
      int launch = run.threads().place(run.event(id).thread()).launch();
      if (lastOf.put(launch, id) != null) {
        continue;
      }
      int earlier =
          lastOf.keySet().stream()
              .filter(other -> run.threads().order().precedes(other, launch))
              .max(Integer::compare)
              .orElse(-1);
      Integer from = lastOf.get(earlier);
      if (from != null
          && causality.base(from, id)
          && arrows.stream().noneMatch(arrow -> arrow.from() == from && arrow.to() == id)) {
        arrows.add(new Marks.Arrow(from, id, Picture.Relation.SYNCHRONISES, "stream order"));
      }
    }
  }

  /** Whether an edge out of an arrival comes back too, since its thread waits there as well. */
  private boolean isShared(Marks.Arrow arrow) {
    return run.event(arrow.from()).action() instanceof Action.Arrive arrive
        && run.eventsOfStep(arrow.from())
            .intStream()
            .anyMatch(
                id ->
                    run.event(id).action() instanceof Action.Wait wait
                        && wait.meeting().equals(arrive.meeting()));
  }

  private void nextWrites(int write) {
    int[] later =
        Arrays.stream(run.execution().writesAt(write))
            .filter(id -> shown.get(id) && run.co(write, id))
            .toArray();
    for (int next : later) {
      if (Arrays.stream(later).noneMatch(between -> run.co(between, next))) {
        arrows.add(coherence(write, next));
      }
    }
  }

  static Marks.Arrow readsFrom(int write, int read) {
    return new Marks.Arrow(write, read, Picture.Relation.READS_FROM, "reads-from");
  }

  static Marks.Arrow throughAtomics(int write, int read) {
    return new Marks.Arrow(write, read, Picture.Relation.READS_FROM, "reads-from, through atomics");
  }

  static Marks.Arrow coherence(int write, int later) {
    return new Marks.Arrow(write, later, Picture.Relation.COHERENCE, "coherence");
  }

  /** Names one edge of base causality. */
  static Marks.Arrow ordering(ExecutionIndex run, int from, int to) {
    Event first = run.event(from);
    if (first.precedes(run.event(to))) {
      return new Marks.Arrow(from, to, Picture.Relation.PROGRAM_ORDER, "program order");
    }
    String label = "synchronises";
    if (first.action() instanceof Action.Arrive arrive) {
      label += ": " + StepText.meeting(run, arrive.meeting(), first.thread());
    } else if (run.orders().fenceOrder().contains(new Orders.Edge(from, to))) {
      label += ": order of fence.sc";
    }
    return new Marks.Arrow(from, to, Picture.Relation.SYNCHRONISES, label);
  }
}
