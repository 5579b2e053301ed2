package dev.fenceline.internal.engine.enumerate;

import dev.fenceline.internal.engine.Ending;
import dev.fenceline.internal.engine.InconclusiveReasons;
import dev.fenceline.internal.engine.Inspector;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Dependencies;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Tries every run of each thread, every source for each read and every order, on the axioms. */
public final class Enumerator {
  private final Interpreter interpreter;
  private final AllOrders allOrders;
  private final Predicate<Causality> admits;
  private final SearchResults tally;
  private final Inspector inspector;

  /**
   * Prepares a search; a spent budget also means that the program is beyond this engine.
   *
   * @param admits a further condition on executions, such as NTA+
   */
  public Enumerator(
      Interpreter interpreter,
      Set<Axioms.Axiom> axioms,
      Predicate<Causality> admits,
      SearchResults tally) {
    this.interpreter = interpreter;
    allOrders = new AllOrders(axioms, interpreter.budget());
    this.admits = admits;
    this.tally = tally;
    inspector = new Inspector(interpreter, tally);
  }

  /** Whether nothing in an execution runs ahead of an acquire, address, barrier or launch. */
  public static boolean ntaPlus(Causality causality) {
    return Dependencies.plus(causality).isAcyclic();
  }

  public void run() {
    new Candidates(interpreter, Guesses.PLAUSIBLE, this::judge).run();
  }

  private void judge(Execution execution, Ending ending, Rendezvous rendezvous) {
    interpreter.budget().tick();
    Causality unordered = new Causality(execution, interpreter.budget());
    if (!admits.test(unordered)) {
      return;
    }
    boolean[] ended = {false};
    allOrders.forEach(
        unordered,
        (causality, orders) -> {
          Optional<Event> unmatched = rendezvous.unmatched(execution);
          if (unmatched.isPresent()) {
            tally.gap(Point.of(unmatched.get()), InconclusiveReasons.UNMATCHED_ARRIVAL);
            return;
          }
          ended[0] |= inspector.inspect(causality, orders, ending);
          rendezvous
              .surplus()
              .ifPresent(
                  arrival -> tally.gap(Point.of(arrival), InconclusiveReasons.SURPLUS_ARRIVAL));
        });
    if (ended[0]) {
      tally.ended(ending, () -> execution);
    }
  }
}
