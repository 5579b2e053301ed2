package dev.fenceline.internal.explain.picture;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Dependencies;
import dev.fenceline.internal.model.Digraph;
import dev.fenceline.internal.model.FenceOrder;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.report.LazyPicture;
import dev.fenceline.internal.report.OutcomeTable;
import dev.fenceline.internal.report.Picture;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the cycle by which an execution, with all its orders chosen, breaks an axiom. */
public final class Cycles {
  private final ExecutionIndex run;
  private final Execution execution;
  private final Causality causality;

  private Cycles(Causality causality, Orders orders) {
    this.causality = causality;
    execution = causality.execution();
    run = new ExecutionIndex(execution, orders, Budget.unlimited());
  }

  /** Takes causality under the fence order of {@code orders}, and an axiom that they break. */
  public static OutcomeTable.Refutation refute(
      Causality causality, Orders orders, Axioms.Axiom axiom, boolean onlyWay) {
    LazyPicture drawing = unused -> new Cycles(causality, orders).draw(axiom);
    return switch (axiom) {
      case COHERENCE ->
          new OutcomeTable.Refutation(
              "Coherence",
              "Writes to one location take effect in the order in which they cause each other.",
              onlyWay,
              drawing);
      case FENCE_SC ->
          new OutcomeTable.Refutation(
              "Fence-SC", "The order of fence.sc agrees with causality.", onlyWay, drawing);
      case ATOMICITY ->
          new OutcomeTable.Refutation(
              "Atomicity",
              "No morally strong write comes between an atomic's read and its write.",
              onlyWay,
              drawing);
      case NO_THIN_AIR ->
          new OutcomeTable.Refutation(
              "No thin air",
              "No value is its own cause, through reads and dependencies.",
              onlyWay,
              drawing);
      case CAUSALITY ->
          new OutcomeTable.Refutation(
              "Causality",
              "A read takes no write that comes after it, and none that was overwritten before it.",
              onlyWay,
              drawing);
      case INDIVISIBILITY ->
          new OutcomeTable.Refutation(
              "Indivisibility", "Morally strong accesses see each other whole.", onlyWay, drawing);
      case SEQUENTIAL_CONSISTENCY ->
          new OutcomeTable.Refutation(
              "Sequential consistency",
              "The instructions interleave in one order, and each read takes the latest write.",
              onlyWay,
              drawing);
    };
  }

  private Optional<Picture> draw(Axioms.Axiom axiom) {
    Marks marks = new Marks();
    marks.cycle(
        cycles(axiom)
            .map(this::shortened)
            .min(Comparator.comparingInt(List::size))
            .orElse(List.of()));
    return PictureBuilder.later(run, List.of(), ids().boxed().toList(), marks)
        .picture(MemoryModel.PTX);
  }

  private IntStream ids() {
    return IntStream.range(0, execution.size());
  }

  private Stream<List<Marks.Arrow>> cycles(Axioms.Axiom axiom) {
    return switch (axiom) {
      case COHERENCE ->
          pairs((a, b) -> run.event(a).isWrite() && causality.causes(a, b) && run.co(b, a))
              .map(
                  pair ->
                      closed(
                          causal(pair.from(), pair.to()),
                          Relations.coherence(pair.to(), pair.from())));
      case CAUSALITY ->
          Stream.concat(
              pairs(
                      (read, write) ->
                          execution.source(read) == write && causality.causes(read, write))
                  .map(
                      pair ->
                          closed(
                              causal(pair.from(), pair.to()),
                              Relations.readsFrom(pair.to(), pair.from()))),
              pairs((read, write) -> misses(read, write) && causality.causes(write, read))
                  .map(
                      pair ->
                          closed(
                              causal(pair.to(), pair.from()), fromRead(pair.from(), pair.to()))));
      case ATOMICITY ->
          pairs(
                  (atomic, other) ->
                      execution.readHalf(atomic) >= 0
                          && causality.morallyStrong(atomic, other)
                          && misses(execution.readHalf(atomic), other)
                          && run.co(other, atomic))
              .map(
                  pair ->
                      List.of(
                          fromRead(execution.readHalf(pair.from()), pair.to()),
                          Relations.coherence(pair.to(), pair.from())));
      case FENCE_SC ->
          ids()
              .filter(id -> FenceOrder.isScFence(run.event(id)) && causality.base(id, id))
              .mapToObj(
                  id -> along(causality.path(id, id), (a, b) -> Relations.ordering(run, a, b)));
      case NO_THIN_AIR ->
          within(
              Dependencies.of(execution),
              (a, b) ->
                  execution.source(b) == a
                      ? Relations.readsFrom(a, b)
                      : new Marks.Arrow(a, b, Picture.Relation.DEPENDENCY, "dependency"));
      case SEQUENTIAL_CONSISTENCY -> within(interleaving(), this::interleaved);
      case INDIVISIBILITY -> Stream.empty();
    };
  }

  /** Each access with each other write of its cell, where they pass a test. */
  private Stream<Orders.Edge> pairs(BiPredicate<Integer, Integer> test) {
    return ids()
        .filter(id -> run.event(id).isAccess())
        .boxed()
        .flatMap(
            id ->
                Arrays.stream(execution.writesAt(id))
                    .filter(write -> write != id && test.test(id, write))
                    .mapToObj(write -> new Orders.Edge(id, write)));
  }

  private boolean misses(int read, int write) {
    return run.event(read).isRead() && run.co(execution.source(read), write);
  }

  private Digraph interleaving() {
    Digraph graph = ProgramOrder.withReadsFrom(execution);
    pairs((id, write) -> run.event(id).isWrite() ? run.co(id, write) : misses(id, write))
        .forEach(pair -> graph.add(pair.from(), pair.to()));
    // An atomic is one step, so what its read must precede, its write must too.
    pairs(
            (atomic, write) ->
                execution.readHalf(atomic) >= 0 && misses(execution.readHalf(atomic), write))
        .forEach(pair -> graph.add(pair.from(), pair.to()));
    return graph;
  }

  private Marks.Arrow interleaved(int from, int to) {
    if (run.event(from).precedes(run.event(to)) || !run.event(from).isAccess()) {
      return Relations.ordering(run, from, to);
    }
    if (execution.source(to) == from) {
      return Relations.readsFrom(from, to);
    }
    return run.event(from).isWrite() && run.co(from, to)
        ? Relations.coherence(from, to)
        : fromRead(from, to);
  }

  /** The shortest cycle through each event, without the graph's nodes that are no events. */
  private Stream<List<Marks.Arrow>> within(
      Digraph graph, BiFunction<Integer, Integer, Marks.Arrow> name) {
    return ids()
        .filter(id -> graph.reaches(id, id))
        .mapToObj(
            id ->
                along(
                    IntArrayList.wrap(
                        graph
                            .path(id, id)
                            .intStream()
                            .filter(node -> node < execution.size())
                            .toArray()),
                    name));
  }

  /** The edges by which one access causes another of its cell. */
  private List<Marks.Arrow> causal(int from, int to) {
    List<Marks.Arrow> arrows = new ArrayList<>();
    int start = from;
    if (!causality.proxyPreserved(from, to)) {
      start =
          execution
              .accesses(run.event(from).access().cell())
              .intStream()
              .filter(
                  read ->
                      causality.observedBy(read).contains(from)
                          && causality.proxyPreserved(read, to))
              .findFirst()
              .orElseThrow();
      arrows.add(
          execution.source(start) == from
              ? Relations.readsFrom(from, start)
              : Relations.throughAtomics(from, start));
    }
    IntList path = causality.path(start, to);
    // Two fabric fences that count as one form no path.
    arrows.addAll(
        path.isEmpty()
            ? List.of(
                new Marks.Arrow(
                    start, to, Picture.Relation.SYNCHRONISES, "ordered by fabric fences"))
            : along(path, (a, b) -> Relations.ordering(run, a, b)));
    return arrows;
  }

  private static Marks.Arrow fromRead(int read, int write) {
    return new Marks.Arrow(read, write, Picture.Relation.FROM_READ, "from-read: misses this write");
  }

  private static List<Marks.Arrow> along(
      IntList path, BiFunction<Integer, Integer, Marks.Arrow> name) {
    return IntStream.range(1, path.size())
        .mapToObj(at -> name.apply(path.getInt(at - 1), path.getInt(at)))
        .toList();
  }

  private static List<Marks.Arrow> closed(List<Marks.Arrow> path, Marks.Arrow back) {
    return Stream.concat(path.stream(), Stream.of(back)).toList();
  }

  /** Joins runs of program order, except at a proxy fence, which the cycle may need. */
  private List<Marks.Arrow> shortened(List<Marks.Arrow> cycle) {
    List<Marks.Arrow> kept = new ArrayList<>();
    for (Marks.Arrow arrow : cycle) {
      if (run.step(arrow.from()) == run.step(arrow.to())
          && arrow.relation() != Picture.Relation.READS_FROM) {
        continue;
      }
      int last = kept.size() - 1;
      if (last >= 0
          && arrow.relation() == Picture.Relation.PROGRAM_ORDER
          && kept.get(last).relation() == arrow.relation()
          && !ProxyRule.isProxyFence(run.event(arrow.from()))) {
        kept.set(
            last,
            new Marks.Arrow(kept.get(last).from(), arrow.to(), arrow.relation(), arrow.label()));
      } else {
        kept.add(arrow);
      }
    }
    return kept;
  }
}
