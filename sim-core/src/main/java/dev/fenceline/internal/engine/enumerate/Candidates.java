package dev.fenceline.internal.engine.enumerate;

import dev.fenceline.internal.engine.Ending;
import dev.fenceline.internal.engine.Product;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.model.ProxyRule;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** Every run of each thread with every source for each read, before any axiom is asked. */
public final class Candidates {
  /** Takes one candidate. */
  interface Judge {
    void judge(Execution execution, Ending ending, Rendezvous rendezvous);
  }

  private final Interpreter interpreter;
  private final Guesses guesses;
  private final Judge judge;
  private final ThreadRuns runs;

  Candidates(Interpreter interpreter, Guesses guesses, Judge judge) {
    this.interpreter = interpreter;
    this.guesses = guesses;
    this.judge = judge;
    runs = new ThreadRuns(interpreter, guesses);
  }

  /** Calls {@code action} with each candidate in which every thread ends. */
  public static void forEachFinished(
      Interpreter interpreter, Guesses guesses, BiConsumer<Execution, Ending> action) {
    new Candidates(
            interpreter,
            guesses,
            (execution, ending, rendezvous) -> {
              interpreter.budget().tick();
              if (ending.kind() == Ending.Kind.FINISHED) {
                action.accept(execution, ending);
              }
            })
        .run();
  }

  void run() {
    choose(0, new ArrayList<>());
  }

  private void choose(int thread, List<ThreadRun> chosen) {
    interpreter.budget().tick();
    if (thread == interpreter.threads().count()) {
      combine(chosen);
      return;
    }
    ThreadState start = runs.start(thread);
    if (start == null) {
      start =
          chosen.stream()
              .flatMap(run -> run.agents().stream())
              .filter(agent -> agent.thread() == thread)
              .findFirst()
              .orElse(null);
    }
    if (start == null) {
      choose(thread + 1, chosen);
      return;
    }
    for (ThreadRun run : runs.from(start)) {
      interpreter.budget().tick();
      chosen.add(run);
      if (canBeFed(chosen, thread)) {
        choose(thread + 1, chosen);
      }
      chosen.remove(chosen.size() - 1);
    }
  }

  /** Whether each guess so far is a value that a chosen run writes, or a later thread may. */
  private boolean canBeFed(List<ThreadRun> chosen, int thread) {
    for (ThreadRun run : chosen) {
      for (Event read : run.events()) {
        if (read.isRead()
            && read.value() != read.access().initial()
            && !isWritten(read, chosen)
            && !runs.isOfferedAfter(read, thread)) {
          return false;
        }
      }
    }
    return true;
  }

  private static boolean isWritten(Event read, List<ThreadRun> chosen) {
    for (ThreadRun run : chosen) {
      for (Event write : run.events()) {
        if (feeds(write, read)) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean feeds(Event write, Event read) {
    return write.value() == read.value()
        && write.isWrite()
        && write.access().cell() == read.access().cell();
  }

  private void combine(List<ThreadRun> chosen) {
    List<Event> events = chosen.stream().flatMap(run -> run.events().stream()).toList();
    List<ThreadState> last = chosen.stream().map(ThreadRun::last).toList();
    Rendezvous rendezvous = new Rendezvous(interpreter.threads(), events);
    if (!rendezvous.agreesWith(last)) {
      return;
    }
    List<List<Integer>> sources = events.stream().map(event -> sourcesOf(event, events)).toList();
    Ending ending = new Ending(last);
    rendezvous.forEach(
        arrivals -> {
          Execution bare =
              new Execution(interpreter.threads(), events, new int[events.size()], arrivals);
          // A cycle here is a deadlock, which the runs that stop at their waits stand for.
          if (ProgramOrder.withMeetings(bare, wait -> true).isAcyclic()) {
            Product.forEach(
                sources, picked -> judge.judge(bare.withSources(picked::get), ending, rendezvous));
          }
        });
  }

  private List<Integer> sourcesOf(Event read, List<Event> events) {
    if (!read.isRead()) {
      return List.of(Execution.NO_SOURCE);
    }
    List<Integer> sources = new ArrayList<>();
    if (read.value() == read.access().initial()) {
      sources.add(Execution.INITIAL);
    }
    for (int id = 0; id < events.size(); id++) {
      Event write = events.get(id);
      if (feeds(write, read)
          && !(!guesses.wild()
              && read.precedes(write)
              && ProxyRule.needsNoFence(interpreter.threads(), read, write))) {
        sources.add(id);
      }
    }
    return sources;
  }
}
