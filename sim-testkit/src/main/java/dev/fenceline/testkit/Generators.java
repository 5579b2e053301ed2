package dev.fenceline.testkit;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Program;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Shape;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** jqwik arbitraries for the things on which an ordering bug depends. */
public final class Generators {
  /** How far from a boundary an epoch or a payload may lie. */
  private static final int NEAR = 4;

  private Generators() {}

  /**
   * Returns the shapes in which every size lies between those of the two given, and whose GPUs
   * spread evenly over their nodes. They shrink towards the smallest.
   */
  public static Arbitrary<Shape> shapes(Shape smallest, Shape largest) {
    Function<ToIntFunction<Shape>, Arbitrary<Integer>> range =
        size -> {
          int least = size.applyAsInt(smallest);
          int most = size.applyAsInt(largest);
          if (least < 1 || least > most) {
            throw new BadInputException(
                "every size must be at least 1, and no larger in `smallest` ("
                    + smallest
                    + ") than in `largest` ("
                    + largest
                    + ")");
          }
          return Arbitraries.integers().between(least, most).shrinkTowards(least);
        };
    return Combinators.combine(
            Arbitraries.of(machines(smallest, largest)),
            range.apply(Shape::blocks),
            range.apply(Shape::threads),
            range.apply(Shape::repeat))
        .as(
            (machine, blocks, threads, repeat) ->
                Shape.of(machine.gpus(), blocks, threads)
                    .withNodes(machine.nodes())
                    .withRepeat(repeat));
  }

  /** One list, since neither GPUs nor nodes can shrink alone while one divides the other. */
  private static List<Shape> machines(Shape smallest, Shape largest) {
    List<Shape> machines = new ArrayList<>();
    for (int gpus = Math.max(1, smallest.gpus());
        gpus <= Math.min(largest.gpus(), Program.MAX_BLOCKS);
        gpus++) {
      for (int nodes = Math.max(1, smallest.nodes());
          nodes <= Math.min(gpus, largest.nodes());
          nodes++) {
        if (gpus % nodes == 0) {
          machines.add(Shape.of(gpus, 1, 1).withNodes(nodes));
        }
      }
    }
    if (machines.isEmpty()) {
      throw new BadInputException(
          "no shape from ("
              + smallest
              + ") to ("
              + largest
              + ") spreads its GPUs evenly over its nodes");
    }
    return machines;
  }

  /** Returns seeds for {@link Trial#assertRunsPass}. They shrink towards 0. */
  public static Arbitrary<Long> seeds() {
    return Arbitraries.longs().between(0, Integer.MAX_VALUE);
  }

  /** Returns the orders of a load. Like all orders here, they shrink towards the strongest. */
  public static Arbitrary<Order> loadOrders() {
    return Arbitraries.of(Order.SC, Order.ACQUIRE, Order.RELAXED, Order.WEAK);
  }

  /** Returns the orders of a store. */
  public static Arbitrary<Order> storeOrders() {
    return Arbitraries.of(Order.SC, Order.RELEASE, Order.RELAXED, Order.WEAK);
  }

  /** Returns the orders of an atomic that returns a value. */
  public static Arbitrary<Order> atomicOrders() {
    return Arbitraries.of(Order.SC, Order.ACQ_REL, Order.RELEASE, Order.ACQUIRE, Order.RELAXED);
  }

  /** Returns the orders of a fence. */
  public static Arbitrary<Order> fenceOrders() {
    return Arbitraries.of(Order.SC, Order.ACQ_REL, Order.RELEASE, Order.ACQUIRE);
  }

  /** Returns the scopes. They shrink towards the widest. */
  public static Arbitrary<Scope> scopes() {
    return Arbitraries.of(Scope.SYS, Scope.GPU, Scope.CLUSTER, Scope.CTA);
  }

  /**
   * Returns starts for a counter of 2 to 64 bits: 0, and those at most 4 steps before it wraps as
   * an unsigned or a signed number. They shrink towards 0, and else towards the unsigned wrap.
   */
  public static Arbitrary<Long> epochs(int bits) {
    if (bits < 2 || bits > Long.SIZE) {
      throw new BadInputException("a counter has 2 to 64 bits, not " + bits);
    }
    LongStream unsigned = LongStream.rangeClosed(0, NEAR).map(steps -> -steps);
    LongStream signed = LongStream.rangeClosed(1, NEAR).map(steps -> (1L << (bits - 1)) - steps);
    return patterns(bits, LongStream.concat(unsigned, signed));
  }

  /**
   * Returns bit patterns of a type that a protocol may mistake for its sentinel: the sentinel, its
   * 4 neighbours on each side, those that differ in one bit, and those that share one half with it.
   * For the float -0.0 that takes in +0.0 and subnormals. They shrink towards the sentinel.
   */
  public static Arbitrary<Long> payloads(Type type, long sentinel) {
    int bits = Byte.SIZE * type.bytes();
    long lowHalf = (1L << (bits / 2)) - 1;
    return patterns(
        bits,
        Stream.of(
                LongStream.rangeClosed(0, NEAR)
                    .flatMap(step -> LongStream.of(sentinel + step, sentinel - step)),
                LongStream.range(0, bits).map(bit -> sentinel ^ (1L << bit)),
                LongStream.of(sentinel ^ lowHalf, sentinel ^ ~lowHalf))
            .flatMapToLong(some -> some));
  }

  /**
   * Returns {@link Trial#mutants}, which must not be empty. jqwik tries them all if its tries
   * allow.
   */
  public static Arbitrary<Trial> mutants(Trial trial) {
    List<Trial> mutants = trial.mutants();
    if (mutants.isEmpty()) {
      throw new BadInputException(trial + " has no strong access, fence or barrier to mutate");
    }
    return Arbitraries.of(mutants);
  }

  private static Arbitrary<Long> patterns(int bits, LongStream values) {
    return Arbitraries.of(
        values.map(value -> value & (-1L >>> (Long.SIZE - bits))).distinct().boxed().toList());
  }
}
