package dev.fenceline.internal.explain.picture;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.StepText;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.report.LazyPicture;
import dev.fenceline.internal.report.Picture;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Chooses the steps of an execution that a picture shows, and draws the relations between them. */
final class PictureBuilder {
  /** Threads that have no more steps than this between them are shown whole. */
  private static final int WHOLE = 8;

  private static final int MOST_NODES = 48;
  private static final int MOST_COLUMNS = 12;
  private static final int MOST_LOCATIONS = 6;

  /** A view takes a graph search for each access of its location. */
  private static final int MOST_ACCESSES = 200;

  private final ExecutionIndex run;
  private final Execution execution;
  private final Causality causality;
  private final MemoryModel model;
  private final Collection<Integer> culprits;
  private final Marks marks;
  private final int[] positions;

  /** The first event of each step shown, in the picture's order. */
  private final List<Integer> steps;

  private final List<Integer> threads;

  private PictureBuilder(
      ExecutionIndex run,
      MemoryModel model,
      Collection<Integer> culprits,
      Collection<Integer> matters,
      Marks marks) {
    this.run = run;
    this.model = model;
    this.culprits = culprits;
    this.marks = marks;
    execution = run.execution();
    causality = new Causality(execution).withFenceOrder(run.orders().fenceOrder());
    positions = DisplayOrder.of(execution, run.orders(), model, marks.arrows());
    steps = choose(matters).stream().sorted(Comparator.comparingInt(this::position)).toList();
    threads =
        steps.stream()
            .map(this::threadOf)
            .distinct()
            .sorted(
                Comparator.comparingInt((Integer thread) -> run.threads().launchOf(thread).gpu())
                    .thenComparing(thread -> thread))
            .toList();
  }

  /** The picture of a run, to be made later and so outside the run's budget. */
  static LazyPicture later(
      ExecutionIndex run, Collection<Integer> culprits, Collection<Integer> matters, Marks marks) {
    Execution execution = run.execution();
    Orders orders = run.orders();
    return model -> {
      PictureBuilder painter =
          new PictureBuilder(
              new ExecutionIndex(execution.exact(), orders, Budget.unlimited()),
              model,
              culprits,
              matters,
              marks);
      return painter.steps.isEmpty() ? Optional.empty() : Optional.of(painter.paint());
    };
  }

  private int threadOf(int id) {
    return run.event(id).thread();
  }

  /** An instruction stands where it ends. */
  private int position(int step) {
    return run.eventsOfStep(step).intStream().map(id -> positions[id]).max().orElseThrow();
  }

  private Set<Integer> choose(Collection<Integer> matters) {
    List<Integer> wanted = new ArrayList<>();
    Stream.concat(marks.cycle().stream(), marks.arrows().stream())
        .forEach(arrow -> wanted.addAll(List.of(arrow.from(), arrow.to())));
    wanted.addAll(culprits);
    wanted.addAll(marks.tags().keySet());
    wanted.addAll(matters);
    culprits.forEach(step -> wanted.addAll(sources(step)));
    Set<Integer> chosen = new LinkedHashSet<>();
    Set<Integer> involved = new LinkedHashSet<>();
    IntConsumer keep =
        id -> {
          if (chosen.size() < MOST_NODES
              && (involved.size() < MOST_COLUMNS || involved.contains(threadOf(id)))) {
            chosen.add(run.step(id));
            involved.add(threadOf(id));
          }
        };
    wanted.forEach(keep::accept);
    for (int thread : List.copyOf(involved)) {
      Relations.issue(run, thread).filter(id -> involved.contains(threadOf(id))).forEach(keep);
    }
    List<Integer> rest = involved.stream().flatMap(thread -> stepsOf(thread).boxed()).toList();
    if (rest.size() <= WHOLE) {
      rest.stream().filter(id -> !ProxyRule.isLaunchBoundary(run.event(id))).forEach(keep::accept);
    }
    List.copyOf(chosen).stream()
        .flatMap(step -> sources(step).stream())
        .filter(write -> involved.contains(threadOf(write)))
        .forEach(keep::accept);
    return chosen;
  }

  private IntStream stepsOf(int thread) {
    return execution.ofThread(thread).intStream().filter(id -> run.step(id) == id);
  }

  private List<Integer> sources(int step) {
    return run.eventsOfStep(step)
        .intStream()
        .filter(id -> !run.isMbarrier(id))
        .map(execution::source)
        .filter(id -> id >= 0)
        .boxed()
        .toList();
  }

  private Picture paint() {
    List<Integer> locations = marks.cycle().isEmpty() ? locations() : List.of();
    VisibleWrites views = new VisibleWrites(run, causality, model, positions);
    Map<List<Integer>, List<String>> seen = new HashMap<>();
    Map<Integer, String> tags = new HashMap<>();
    marks.tags().forEach((id, tag) -> tags.putIfAbsent(run.step(id), tag));
    List<Picture.Node> nodes = new ArrayList<>();
    for (int step : steps) {
      List<Picture.View> changed = new ArrayList<>();
      for (int column = 0; column < threads.size(); column++) {
        for (int location = 0; location < locations.size(); location++) {
          List<String> values =
              views.of(threads.get(column), locations.get(location), position(step));
          if (!values.equals(seen.put(List.of(column, location), values))) {
            changed.add(new Picture.View(column, location, values));
          }
        }
      }
      nodes.add(
          new Picture.Node(
              threads.indexOf(threadOf(step)),
              StepText.of(run, step),
              run.site(step),
              culprits.stream().anyMatch(id -> run.step(id) == step),
              tags.getOrDefault(step, ""),
              skippedBefore(step),
              changed));
    }
    return new Picture(
        threads.stream().map(run.names()::column).toList(),
        nodes,
        edges(
            Stream.concat(
                marks.arrows().stream(), new Relations(run, causality, steps).arrows().stream())),
        edges(marks.cycle().stream()),
        locations.stream().map(run::memory).toList(),
        marks.waits(),
        (int)
            IntStream.range(0, execution.size())
                .filter(
                    id ->
                        run.step(id) == id
                            && (steps.contains(id) || !ProxyRule.isLaunchBoundary(run.event(id))))
                .count(),
        (int)
            IntStream.range(0, run.threads().count())
                .filter(
                    thread ->
                        run.threads().place(thread).agent() == 0
                            || !execution.ofThread(thread).isEmpty())
                .count(),
        marks.stuck());
  }

  private int skippedBefore(int step) {
    return stepsOf(threadOf(step))
        .takeWhile(id -> id != step)
        .filter(id -> steps.contains(id) || !ProxyRule.isLaunchBoundary(run.event(id)))
        .reduce(0, (count, id) -> steps.contains(id) ? 0 : count + 1);
  }

  /** An access of each location shown, the culprits' first. */
  private List<Integer> locations() {
    Set<Long> cells = new HashSet<>();
    Set<String> names = new HashSet<>();
    return Stream.concat(culprits.stream(), steps.stream().flatMap(this::tellingParts))
        .filter(id -> run.event(id).isAccess() && !run.isMbarrier(id))
        .filter(id -> execution.accesses(run.event(id).access().cell()).size() <= MOST_ACCESSES)
        .filter(id -> cells.add(run.event(id).access().cell()) && names.add(run.memory(id)))
        .limit(MOST_LOCATIONS)
        .toList();
  }

  /** One element stands for a vector, unless the elements come from different writes. */
  private Stream<Integer> tellingParts(int step) {
    Set<Integer> writers = new HashSet<>();
    List<Integer> parts =
        run.eventsOfStep(step)
            .intStream()
            .filter(
                id ->
                    writers.add(
                        execution.source(id) < 0
                            ? execution.source(id)
                            : run.step(execution.source(id))))
            .boxed()
            .toList();
    return parts.size() == 1 && culprits.stream().anyMatch(id -> run.step(id) == step)
        ? Stream.empty()
        : parts.stream();
  }

  private List<Picture.Edge> edges(Stream<Marks.Arrow> arrows) {
    return arrows
        .map(
            arrow ->
                new Picture.Edge(
                    steps.indexOf(run.step(arrow.from())),
                    steps.indexOf(run.step(arrow.to())),
                    arrow.relation(),
                    arrow.label()))
        .filter(edge -> edge.from() >= 0 && edge.to() >= 0 && edge.from() != edge.to())
        .distinct()
        .toList();
  }
}
