package dev.fenceline.internal.differential;

import dev.fenceline.internal.differential.Sketch.*;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/** Generators of programs. */
public final class Sketches {
  private Sketches() {}

  /** Plain random programs seldom buffer loads, so some are mutants of ones that do. */
  public static Arbitrary<Sketch> any() {
    return Arbitraries.frequencyOf(Tuple.of(3, random()), Tuple.of(1, mutants(seeds())))
        .withoutEdgeCases();
  }

  /**
   * Programs that invite the monotone-flag reduction, and mutants of ones that defeat simpler forms
   * of it.
   */
  public static Arbitrary<Sketch> flags() {
    Arbitrary<Op> signal =
        Combinators.combine(order(), scope())
            .as((order, scope) -> new Op(Kind.STORE, 0, order, scope, 1, Twist.NONE));
    Arbitrary<Sketch> planted =
        Combinators.combine(
                random(), signal, signal, signal, Arbitraries.integers().between(0, 255))
            .as(
                (sketch, first, second, poll, bits) -> {
                  List<Strand> strands = new ArrayList<>(sketch.strands());
                  Op later = new Op(Kind.STORE, 0, second.order(), second.scope(), 2, Twist.NONE);
                  Op wait = new Op(Kind.AWAIT_FLAG, 0, poll.order(), poll.scope(), 1, Twist.NONE);
                  strands.replaceAll(
                      strand ->
                          new Strand(
                              strand.place(),
                              strand.secondLaunch(),
                              strand.ops().stream()
                                  .limit(3)
                                  .map(
                                      op ->
                                          bits >= 64 && op.location() == 0
                                              ? new Op(
                                                  op.kind(),
                                                  2,
                                                  op.order(),
                                                  op.scope(),
                                                  op.value(),
                                                  op.twist())
                                              : op)
                                  .toList()));
                  strands.set(
                      0,
                      insert(
                          insert(strands.get(0), bits / 4 % 4, later),
                          Math.min(bits % 4, bits / 4 % 4),
                          first));
                  strands.set(1, insert(strands.get(1), bits / 16 % 4, wait));
                  return new Sketch(sketch.tidy(), strands);
                });
    return Arbitraries.oneOf(planted, mutants(flagSeeds())).withoutEdgeCases();
  }

  /** Threads that add to two counters in opposite orders, with a statement or two of any kind. */
  public static Arbitrary<Sketch> counters() {
    Arbitrary<Order> order = Arbitraries.of(Order.RELAXED, Order.RELEASE);
    return Combinators.combine(
            op().list().ofMaxSize(2),
            order,
            order,
            Arbitraries.integers().between(0, 1023),
            Arbitraries.of(false, true))
        .as(
            (others, first, second, bits, tidy) -> {
              List<Strand> strands = new ArrayList<>();
              // The second thread's first step is an update, or a load that sees the other's store.
              boolean mixed = bits % 4 == 0;
              strands.add(
                  strand(
                      0,
                      op(Kind.RED, 0, first, 1),
                      mixed ? store(2, 1) : op(Kind.RED, 2, second, 1)));
              strands.add(
                  strand(
                      2,
                      mixed ? load(2) : op(Kind.RED, 2, Order.RELAXED, 2),
                      op(Kind.RED, 0, first, 2)));
              if (bits / 4 % 4 == 0) {
                strands.add(new Strand(0, true, List.of(load(0))));
              }
              for (int i = 0; i < others.size(); i++) {
                int where = bits >> (4 + 3 * i);
                strands.set(
                    where % 2, insert(strands.get(where % 2), where / 2 % 4, others.get(i)));
              }
              return new Sketch(tidy, strands);
            })
        .withoutEdgeCases();
  }

  /**
   * Programs that only the order of their {@code fence.sc} keeps right, with idle fences beside.
   */
  static Arbitrary<Sketch> fenced() {
    Op fence = op(Kind.FENCE, 0, Order.SC, 1);
    Op near = fence.with(Order.SC, Scope.CTA);
    Op barrier = op(Kind.BARRIER, 0, Order.WEAK, 1);
    Op data = op(Kind.STORE, 2, Order.WEAK, 1);
    Op useData = op(Kind.LOAD, 2, Order.WEAK, 1);
    Op ticket = op(Kind.ADD, 0, Order.RELAXED, 1);
    Op arrive = op(Kind.RED, 0, Order.RELAXED, 1);
    List<Sketch> seeds = new ArrayList<>();
    for (Op signal : List.of(store(0, 1), ticket, arrive)) {
      for (Op poll : List.of(load(0), ticket, op(Kind.AWAIT_FLAG, 0, Order.RELAXED, 1))) {
        seeds.add(
            sketch(
                strand(0, data, fence, barrier),
                strand(0, barrier, signal),
                strand(2, poll, barrier),
                strand(2, barrier, fence, useData)));
        seeds.add(
            sketch(
                strand(0, data, fence, barrier),
                strand(0, barrier, signal),
                strand(1, ticket),
                strand(2, poll, fence, useData)));
      }
    }
    seeds.add(
        sketch(
            strand(0, store(0, 1), fence, load(2)),
            strand(1, fence),
            strand(2, store(2, 1), fence, load(0)),
            strand(2, near, load(0))));
    seeds.add(
        sketch(
            strand(0, store(0, 1), store(0, 2)),
            strand(2, load(0), near, load(2)),
            strand(2, store(2, 1), near, load(0))));
    seeds.add(
        sketch(
            strand(0, store(0, 1), near, load(1)),
            strand(0, near, fence),
            strand(2, store(1, 1), fence, ticket)));
    return mutants(seeds).withoutEdgeCases();
  }

  /** Two GPUs with words of their own, unless a mutation or a rare path crosses over. */
  static Arbitrary<Sketch> separateGpus() {
    List<Sketch> seeds = new ArrayList<>();
    for (int value = 1; value <= 2; value++) {
      Op skip = op(Kind.SKIP_IF, 0, Order.WEAK, value);
      for (Op rare :
          List.of(
              store(2, 2),
              load(0),
              store(1, 1),
              op(Kind.STORE, 0, Order.WEAK, 1),
              op(Kind.CHECK, 0, Order.WEAK, 3),
              op(Kind.AWAIT, 1, Order.RELAXED, 2))) {
        Strand reader = strand(3, load(2), load(3), op(Kind.SKIP_IF, 0, Order.WEAK, 1), load(2));
        Strand writer = strand(3, store(2, 1), store(3, 1));
        seeds.add(sketch(strand(0, store(0, 1)), strand(2, load(0), skip, rare), writer, reader));
        seeds.add(sketch(strand(0, load(0), skip, rare), strand(2, store(0, 1)), reader, writer));
        seeds.add(
            sketch(
                strand(0, store(2, 1)),
                strand(2, load(2)),
                strand(3, store(0, 1)),
                strand(3, load(0), skip, rare)));
      }
    }
    return mutants(seeds).withoutEdgeCases();
  }

  /** Lanes that wait by a vote, on words that change more than once. */
  static Arbitrary<Sketch> votes() {
    Op first = op(Kind.AWAIT_VOTE, 0, Order.RELAXED, 1);
    Op second = op(Kind.AWAIT_VOTE, 2, Order.RELAXED, 1);
    Strand writer = strand(2, store(0, 1), store(2, 1), store(2, 2));
    Op skip = op(Kind.SKIP_IF, 0, Order.WEAK, 1);
    return mutants(
            List.of(
                sketch(writer, strand(0, first), strand(0, second, load(0))),
                sketch(
                    strand(0, first),
                    strand(0, load(1), skip, second),
                    strand(2, store(0, 1), store(2, 1), store(1, 1))),
                sketch(
                    strand(0, store(0, 1)),
                    strand(1, first, store(3, 1)),
                    strand(1, second),
                    strand(2, load(3), store(2, 1)))))
        .withoutEdgeCases();
  }

  /** Vector loads of a word that vector stores, and now and then a store of one part, write. */
  static Arbitrary<Sketch> vectors() {
    Op get = op(Kind.VECTOR_LOAD, 0, Order.RELAXED, 1);
    Op put = op(Kind.VECTOR_STORE, 0, Order.RELAXED, 1);
    Op again = op(Kind.VECTOR_STORE, 0, Order.RELAXED, 2);
    return mutants(
            List.of(
                sketch(strand(0, put, again), strand(2, get, get)),
                sketch(strand(0, put), strand(1, get), strand(2, again)),
                sketch(strand(0, put), strand(1, get), strand(2, store(1, 2))),
                sketch(
                    strand(0, put), strand(1, get, store(2, 1)), strand(2, load(2), store(0, 2)))))
        .withoutEdgeCases();
  }

  /** Counter barriers of one or two rounds, and the programs that defeat simpler reductions. */
  static Arbitrary<Sketch> counterProtocols() {
    Op arrive = op(Kind.RED, 0, Order.RELEASE, 1);
    Op data = op(Kind.STORE, 2, Order.WEAK, 1);
    Op useData = op(Kind.LOAD, 2, Order.WEAK, 1);
    Op fence = op(Kind.FENCE, 0, Order.ACQ_REL, 1);
    Op fenceSc = op(Kind.FENCE, 0, Order.SC, 1);
    Op blind = op(Kind.BLIND_ADD, 0, Order.RELAXED, 1);
    Op two = op(Kind.AWAIT_FLAG, 0, Order.ACQUIRE, 2);
    Op four = op(Kind.AWAIT_FLAG, 0, Order.ACQUIRE, 4);
    Op relaxed = two.with(Order.RELAXED, Scope.SYS);
    Op exactlyTwo = new Op(Kind.AWAIT_FLAG, 0, Order.ACQUIRE, Scope.SYS, 2, Twist.DATA_DEPENDENT);
    return mutants(
            List.of(
                sketch(strand(0, data, arrive, two), strand(3, arrive, two, useData)),
                sketch(
                    strand(0, data, arrive, two, arrive, four),
                    strand(2, arrive, two, useData, arrive)),
                sketch(
                    strand(0, data, fence, blind, relaxed, fence),
                    strand(2, fence, blind, relaxed, fence, useData)),
                sketch(
                    strand(0, store(1, 1), fenceSc, blind, relaxed),
                    strand(2, blind, fenceSc, load(1), relaxed)),
                // Only the atomic acquires, so the order of arrival decides.
                sketch(strand(0, data, arrive), strand(2, blind, fence, useData)),
                // Read, reset and used again after a launch boundary.
                sketch(
                    strand(0, arrive),
                    strand(0, op(Kind.RED, 0, Order.RELAXED, 2)),
                    new Strand(0, true, List.of(load(0), store(0, 1), arrive)),
                    strand(1, blind)),
                sketch(
                    strand(0, arrive),
                    strand(2, data, arrive),
                    strand(3, two, store(0, 0), arrive, useData)),
                // An early arrival stands in for a late one.
                sketch(strand(0, arrive, arrive), strand(2, data, arrive), strand(3, two, useData)),
                // An equality wait is overtaken.
                sketch(strand(0, arrive, exactlyTwo, arrive), strand(2, arrive, exactlyTwo)),
                // The wait is not morally strong with one arrival.
                sketch(
                    strand(0, data, arrive),
                    strand(2, arrive),
                    strand(0, two.with(Order.ACQUIRE, Scope.CTA), useData)),
                // A wait that some arrivals end, but not the first to be added.
                sketch(
                    strand(0, op(Kind.RED, 0, Order.RELEASE, 3)),
                    strand(2, op(Kind.RED, 0, Order.RELEASE, 2)),
                    strand(3, exactlyTwo, store(1, 1))),
                // Load buffering across the barrier.
                sketch(strand(0, load(1), blind, relaxed), strand(2, blind, relaxed, store(1, 1)))))
        .withoutEdgeCases();
  }

  /** Flag and counter protocols whose waits load a second word, which up to two steps write. */
  static Arbitrary<Sketch> reloading() {
    Arbitrary<Op> write =
        Combinators.combine(
                Arbitraries.of(Kind.STORE, Kind.STORE, Kind.STORE, Kind.RED),
                order(),
                Arbitraries.of(1, 2))
            .as((kind, order, value) -> op(kind, 3, order, value));
    return Combinators.combine(
            Arbitraries.oneOf(mutants(flagSeeds()), counterProtocols()),
            Arbitraries.of(Kind.AWAIT_INDIRECT, Kind.AWAIT_ABOVE, Kind.AWAIT_OR_ABORT),
            write.list().ofMaxSize(2),
            Arbitraries.integers().between(0, 575).withDistribution(RandomDistribution.uniform()))
        .as(
            (sketch, wait, writes, bits) -> {
              Sketch edited = sketch;
              for (int i = 0; i < sketch.ops().size(); i++) {
                edited =
                    edited.edit(
                        i,
                        op ->
                            op.kind() == Kind.AWAIT_FLAG
                                ? new Op(
                                    wait,
                                    op.location(),
                                    op.order(),
                                    op.scope(),
                                    op.value(),
                                    Twist.NONE)
                                : op);
              }
              List<Strand> strands = new ArrayList<>(edited.strands());
              int where = bits;
              for (Op op : writes) {
                int writer = where % 6 % (strands.size() + 1);
                // A thread of its own writes after the wait has been added, in no order with it.
                if (writer == strands.size()) {
                  strands.add(strand(1));
                }
                strands.set(writer, insert(strands.get(writer), where / 6 % 4, op));
                where /= 24;
              }
              return new Sketch(sketch.tidy(), strands);
            })
        .withoutEdgeCases();
  }

  /** Programs with a few more loads, most of which race. */
  static Arbitrary<Sketch> racy() {
    return Combinators.combine(any(), Arbitraries.integers().between(0, 23).list().ofSize(3))
        .as(
            (sketch, places) -> {
              List<Strand> strands = new ArrayList<>(sketch.strands());
              for (int place : places) {
                int reader = place % strands.size();
                Op load = op(Kind.LOAD, place / 3 % 2, Order.WEAK, 1);
                strands.set(reader, insert(strands.get(reader), place / 6, load));
              }
              return new Sketch(sketch.tidy(), strands);
            })
        .withoutEdgeCases();
  }

  private static Strand insert(Strand strand, int position, Op op) {
    List<Op> ops = new ArrayList<>(strand.ops());
    ops.add(Math.min(position, ops.size()), op);
    return new Strand(strand.place(), strand.secondLaunch(), ops);
  }

  private static List<Sketch> flagSeeds() {
    Op data = op(Kind.STORE, 2, Order.WEAK, 1);
    Op useData = op(Kind.LOAD, 2, Order.WEAK, 1);
    Op first = op(Kind.STORE, 0, Order.RELEASE, 1);
    Op second = op(Kind.STORE, 0, Order.RELEASE, 2);
    Op acquire = op(Kind.AWAIT_FLAG, 0, Order.ACQUIRE, 1);
    Op relaxed = op(Kind.AWAIT_FLAG, 0, Order.RELAXED, 1);
    Op fenceSc = op(Kind.FENCE, 0, Order.SC, 1);
    Op fence = op(Kind.FENCE, 0, Order.ACQ_REL, 1);
    return List.of(
        sketch(strand(0, data, first, second), strand(3, acquire, useData)),
        // The second round comes from another launch.
        sketch(
            strand(0, data, fence, store(0, 1)),
            new Strand(0, true, List.of(fence, store(0, 2))),
            strand(3, relaxed, fence, useData)),
        // A failed poll races.
        sketch(
            strand(0, op(Kind.STORE, 0, Order.WEAK, 1), second),
            strand(2, op(Kind.AWAIT_FLAG, 0, Order.ACQUIRE, 2))),
        // The later release is out of the fence's scope.
        sketch(
            strand(0, data, first),
            strand(2, acquire, second),
            strand(0, relaxed, fence.with(Order.ACQ_REL, Scope.CTA), useData)),
        // Only the earlier write is ordered by being observed.
        sketch(
            strand(0, store(0, 1).with(Order.RELAXED, Scope.CTA), store(0, 2)),
            strand(0, relaxed, op(Kind.STORE, 1, Order.RELEASE, 1)),
            strand(2, op(Kind.AWAIT_FLAG, 1, Order.ACQUIRE, 1), load(0))),
        // Only the earlier write has the dependency that rules out load buffering.
        sketch(
            strand(
                0,
                load(1),
                new Op(Kind.STORE, 0, Order.RELAXED, Scope.SYS, 1, Twist.DATA_DEPENDENT),
                store(0, 2)),
            strand(2, relaxed, store(1, 1))),
        // The fences hide the earlier write.
        sketch(
            strand(0, store(0, 1), store(0, 2), fenceSc, load(1)),
            strand(2, store(1, 1), fenceSc, relaxed)),
        // An equality wait is overtaken.
        sketch(
            strand(0, first, second),
            strand(
                2, new Op(Kind.AWAIT_FLAG, 0, Order.ACQUIRE, Scope.SYS, 1, Twist.DATA_DEPENDENT))));
  }

  private static Arbitrary<Sketch> random() {
    Arbitrary<Strand> strand =
        Combinators.combine(
                Arbitraries.frequency(
                    Tuple.of(4, 0), Tuple.of(1, 1), Tuple.of(2, 2), Tuple.of(1, 3)),
                Arbitraries.frequency(Tuple.of(9, false), Tuple.of(1, true)),
                op().list()
                    .ofMinSize(1)
                    .ofMaxSize(4)
                    .withSizeDistribution(RandomDistribution.uniform()))
            .as(Strand::new);
    return Combinators.combine(
            Arbitraries.of(false, true),
            strand
                .list()
                .ofMinSize(2)
                .ofMaxSize(3)
                .withSizeDistribution(RandomDistribution.uniform()))
        .as(Sketch::new);
  }

  private static Arbitrary<Op> op() {
    Arbitrary<Kind> kind =
        Arbitraries.frequency(
            Tuple.of(18, Kind.LOAD),
            Tuple.of(28, Kind.STORE),
            Tuple.of(9, Kind.FENCE),
            Tuple.of(4, Kind.ADD),
            Tuple.of(2, Kind.RED),
            Tuple.of(2, Kind.EXCH),
            Tuple.of(3, Kind.CAS),
            Tuple.of(3, Kind.AWAIT),
            Tuple.of(2, Kind.AWAIT_FLAG),
            Tuple.of(1, Kind.AWAIT_BOTH),
            Tuple.of(1, Kind.AWAIT_EITHER),
            Tuple.of(1, Kind.AWAIT_CAS),
            Tuple.of(1, Kind.AWAIT_EXCH),
            Tuple.of(1, Kind.AWAIT_VOTE),
            Tuple.of(5, Kind.BARRIER),
            Tuple.of(1, Kind.ARRIVE),
            Tuple.of(2, Kind.VECTOR_LOAD),
            Tuple.of(3, Kind.VECTOR_STORE),
            Tuple.of(3, Kind.PROXY_FENCE),
            Tuple.of(4, Kind.SKIP_IF),
            Tuple.of(1, Kind.CHECK),
            Tuple.of(1, Kind.CHOOSE),
            Tuple.of(1, Kind.ASYNC_STORE),
            Tuple.of(1, Kind.JOIN));
    Arbitrary<Twist> twist =
        Arbitraries.frequency(
            Tuple.of(28, Twist.NONE),
            Tuple.of(4, Twist.DATA_DEPENDENT),
            Tuple.of(2, Twist.ADDRESS_DEPENDENT),
            Tuple.of(2, Twist.WIDE),
            Tuple.of(1, Twist.NARROW),
            Tuple.of(2, Twist.SURFACE),
            Tuple.of(1, Twist.ALIAS));
    return Combinators.combine(
            kind,
            Arbitraries.frequency(Tuple.of(3, 0), Tuple.of(3, 1), Tuple.of(1, 2)),
            order(),
            scope(),
            Arbitraries.of(1, 2),
            twist)
        .as(Op::new);
  }

  private static Arbitrary<Order> order() {
    return Arbitraries.frequency(
        Tuple.of(2, Order.WEAK),
        Tuple.of(3, Order.RELAXED),
        Tuple.of(1, Order.ACQUIRE),
        Tuple.of(1, Order.RELEASE),
        Tuple.of(2, Order.ACQ_REL),
        Tuple.of(2, Order.SC));
  }

  private static Arbitrary<Scope> scope() {
    return Arbitraries.frequency(
        Tuple.of(4, Scope.SYS),
        Tuple.of(3, Scope.GPU),
        Tuple.of(1, Scope.CLUSTER),
        Tuple.of(2, Scope.CTA));
  }

  private static Arbitrary<Sketch> mutants(List<Sketch> seeds) {
    Arbitrary<UnaryOperator<Sketch>> edit =
        Combinators.combine(Arbitraries.integers().between(0, 11), op(), Arbitraries.of(0, 1, 2))
            .as(
                (position, other, how) ->
                    sketch ->
                        sketch.edit(
                            position,
                            op ->
                                switch (how) {
                                  case 0 -> op.with(other.order(), op.scope());
                                  case 1 -> op.with(op.order(), other.scope());
                                  default -> other;
                                }));
    return Combinators.combine(Arbitraries.of(seeds), edit.list().ofMaxSize(3))
        .as(
            (seed, edits) -> {
              Sketch sketch = seed;
              for (UnaryOperator<Sketch> change : edits) {
                sketch = change.apply(sketch);
              }
              return sketch;
            });
  }

  private static List<Sketch> seeds() {
    Op barrier = op(Kind.BARRIER, 0, Order.WEAK, 1);
    Op fenceSc = op(Kind.FENCE, 0, Order.SC, 1);
    return List.of(
        // Slot reuse.
        sketch(
            strand(0, load(0), op(Kind.STORE, 1, Order.RELEASE, 1)),
            strand(2, op(Kind.AWAIT, 1, Order.ACQUIRE, 1), store(0, 1))),
        // Message passing, through a barrier.
        sketch(
            strand(0, op(Kind.STORE, 0, Order.WEAK, 1), barrier),
            strand(0, barrier, op(Kind.STORE, 1, Order.RELEASE, 1)),
            strand(3, op(Kind.AWAIT, 1, Order.ACQUIRE, 1), op(Kind.LOAD, 0, Order.WEAK, 1))),
        // Store buffering, with fences.
        sketch(
            strand(0, store(0, 1), fenceSc, load(1)),
            strand(1, store(1, 1), fenceSc, load(0)),
            strand(2, load(0), fenceSc, load(1))),
        // An atomic overtaken by the one that it enables.
        sketch(
            strand(0, op(Kind.ADD, 0, Order.RELEASE, 1), store(1, 1)),
            strand(2, op(Kind.AWAIT, 1, Order.RELAXED, 1), op(Kind.ADD, 0, Order.ACQUIRE, 1))),
        // An exchange reads what an atomic out of its scope made of the exchange's own write.
        sketch(
            strand(0, op(Kind.ADD, 0, Order.RELAXED, 1)),
            strand(3, op(Kind.EXCH, 0, Order.RELAXED, 1).with(Order.RELAXED, Scope.GPU))),
        // A counter barrier that is used twice.
        sketch(
            strand(
                0,
                op(Kind.RED, 0, Order.RELEASE, 1),
                op(Kind.AWAIT, 0, Order.ACQUIRE, 2),
                op(Kind.RED, 0, Order.RELEASE, 1)),
            strand(
                2,
                op(Kind.RED, 0, Order.RELEASE, 1),
                op(Kind.AWAIT, 0, Order.ACQUIRE, 2),
                op(Kind.RED, 0, Order.RELEASE, 1))),
        // An acquire that escapes its release by reading what it causes.
        sketch(
            strand(0, store(1, 1), op(Kind.ADD, 0, Order.RELEASE, 1)),
            strand(
                1,
                op(Kind.ADD, 0, Order.ACQUIRE, 1),
                load(1),
                op(Kind.SKIP_IF, 0, Order.WEAK, 2),
                store(2, 1)),
            strand(2, op(Kind.AWAIT, 2, Order.RELAXED, 1), store(0, 2))),
        // A lock.
        sketch(
            strand(
                0,
                op(Kind.AWAIT_CAS, 0, Order.ACQUIRE, 1),
                op(Kind.STORE, 1, Order.WEAK, 1),
                op(Kind.STORE, 0, Order.RELEASE, 0)),
            strand(
                2,
                op(Kind.AWAIT_EXCH, 0, Order.ACQUIRE, 1),
                op(Kind.LOAD, 1, Order.WEAK, 1),
                op(Kind.STORE, 0, Order.RELEASE, 0))),
        // A packet, whose words can tear.
        sketch(
            strand(
                0,
                op(Kind.VECTOR_STORE, 0, Order.RELAXED, 1),
                op(Kind.VECTOR_STORE, 0, Order.RELAXED, 2)),
            strand(
                3,
                op(Kind.AWAIT_BOTH, 0, Order.RELAXED, 1),
                op(Kind.VECTOR_LOAD, 0, Order.RELAXED, 1))),
        // Wide accesses of a word that is also written in halves.
        sketch(
            strand(0, store(0, 1), barrier, wide(Kind.STORE, 1)),
            strand(0, barrier, wide(Kind.ADD, 2)),
            strand(2, wide(Kind.LOAD, 1), wide(Kind.CAS, 1))));
  }

  private static Sketch sketch(Strand... strands) {
    return new Sketch(false, List.of(strands));
  }

  private static Strand strand(int place, Op... ops) {
    return new Strand(place, false, List.of(ops));
  }

  private static Op op(Kind kind, int location, Order order, int value) {
    return new Op(kind, location, order, Scope.SYS, value, Twist.NONE);
  }

  private static Op wide(Kind kind, int value) {
    return new Op(kind, 0, Order.RELAXED, Scope.SYS, value, Twist.WIDE);
  }

  private static Op load(int location) {
    return op(Kind.LOAD, location, Order.RELAXED, 1);
  }

  private static Op store(int location, int value) {
    return op(Kind.STORE, location, Order.RELAXED, value);
  }
}
