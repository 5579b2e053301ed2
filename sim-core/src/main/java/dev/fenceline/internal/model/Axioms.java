package dev.fenceline.internal.model;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Execution;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;

/** The axioms, one method each, over an execution whose orders have been chosen. */
public final class Axioms {
  /** The axioms by name. */
  public enum Axiom {
    COHERENCE,
    FENCE_SC,
    ATOMICITY,
    NO_THIN_AIR,
    CAUSALITY,
    INDIVISIBILITY,
    SEQUENTIAL_CONSISTENCY
  }

  private final Execution execution;
  private final Orders orders;
  private final Causality causality;

  /** Takes causality under the fence order of {@code orders}. */
  public Axioms(Causality causality, Orders orders) {
    this.execution = causality.execution();
    this.orders = orders;
    this.causality = causality;
  }

  /** The axioms of a model. Sequential consistency implies all of PTX's. */
  public static Set<Axiom> of(MemoryModel model) {
    return model == MemoryModel.SC
        ? EnumSet.of(Axiom.FENCE_SC, Axiom.SEQUENTIAL_CONSISTENCY)
        : EnumSet.complementOf(EnumSet.of(Axiom.SEQUENTIAL_CONSISTENCY));
  }

  /** The first of some axioms that does not hold. */
  public Optional<Axiom> firstBroken(Set<Axiom> axioms) {
    return axioms.stream().filter(axiom -> !holds(axiom)).findFirst();
  }

  private boolean holds(Axiom axiom) {
    return switch (axiom) {
      case COHERENCE -> coherence();
      case FENCE_SC -> fenceSc();
      case ATOMICITY -> atomicity();
      case NO_THIN_AIR -> noThinAir();
      case CAUSALITY -> causality();
      case INDIVISIBILITY -> indivisibility();
      case SEQUENTIAL_CONSISTENCY -> sequentialConsistency();
    };
  }

  /** ISA 8.10.1: co follows causality, and relates morally strong writes one way or the other. */
  private boolean coherence() {
    return everyPairOfWrites(
        (a, b) ->
            !(orders.co(a, b) && orders.co(b, a))
                && (orders.co(a, b) || !causality.causes(a, b))
                && (orders.co(a, b) || orders.co(b, a) || !causality.morallyStrong(a, b)));
  }

  /** ISA 8.10.2: morally strong {@code fence.sc} are ordered, and base causality agrees. */
  private boolean fenceSc() {
    return FenceOrder.pairs(causality).stream()
        .allMatch(
            pair ->
                causality.base(pair.from(), pair.to()) != causality.base(pair.to(), pair.from()));
  }

  /** ISA 8.10.3: no morally strong write comes between an atomic's source and its write. */
  private boolean atomicity() {
    return everyPairOfWrites(
        (atomic, other) -> {
          int read = execution.readHalf(atomic);
          return read < 0
              || !(causality.morallyStrong(atomic, other)
                  && orders.co(execution.source(read), other)
                  && orders.co(other, atomic));
        });
  }

  /** ISA 8.10.4: no value is its own cause, through reads-from and dependencies. */
  private boolean noThinAir() {
    return Dependencies.of(execution).isAcyclic();
  }

  /** ISA 8.10.6: a read takes no write that it precedes, nor one overwritten before it. */
  private boolean causality() {
    for (int read = 0; read < execution.size(); read++) {
      int source = execution.source(read);
      if (source == Execution.NO_SOURCE) {
        continue;
      }
      if (source >= 0 && causality.causes(read, source)) {
        return false;
      }
      for (int later : execution.writesAt(read)) {
        if (orders.co(source, later) && causality.causes(later, read)) {
          return false;
        }
      }
    }
    return true;
  }

  /** ISA 8.10.3, single-copy atomicity: morally strong accesses see each other whole. */
  private boolean indivisibility() {
    return Indivisibility.tears(execution).stream()
        .noneMatch(tear -> tear.stream().allMatch(edge -> orders.co(edge.from(), edge.to())));
  }

  /** Instructions can be interleaved so that every read takes the latest write. */
  private boolean sequentialConsistency() {
    int[] instruction = Interleaving.instructions(execution, true);
    Digraph order = new Digraph(execution.size());
    BiConsumer<Integer, Integer> before =
        (a, b) -> {
          if (instruction[a] != instruction[b]) {
            order.add(instruction[a], instruction[b]);
          }
        };
    ProgramOrder.withReadsFrom(execution)
        .edges()
        .forEach(edge -> before.accept(edge.from(), edge.to()));
    orders.fenceOrder().forEach(edge -> before.accept(edge.from(), edge.to()));
    for (int id = 0; id < execution.size(); id++) {
      if (execution.event(id).isAccess()) {
        int seen = execution.event(id).isWrite() ? id : execution.source(id);
        if (seen >= 0 && seen != id && instruction[seen] == instruction[id]) {
          return false;
        }
        for (int later : execution.writesAt(id)) {
          if (orders.co(seen, later)) {
            before.accept(id, later);
          }
        }
      }
    }
    return order.isAcyclic() && everyPairOfWrites((a, b) -> orders.co(a, b) != orders.co(b, a));
  }

  private boolean everyPairOfWrites(BiPredicate<Integer, Integer> rule) {
    for (IntList cell : execution.cells()) {
      int[] writes = execution.writesAt(cell.getInt(0));
      for (int a : writes) {
        for (int b : writes) {
          if (a != b && !rule.test(a, b)) {
            return false;
          }
        }
      }
    }
    return true;
  }
}
