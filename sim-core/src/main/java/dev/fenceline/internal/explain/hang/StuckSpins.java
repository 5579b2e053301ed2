package dev.fenceline.internal.explain.hang;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.explain.hang.Waiter.Cause;
import dev.fenceline.internal.explain.index.CodeReader;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.MbarrierHistory;
import dev.fenceline.internal.explain.index.PolledFormula;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.internal.program.tensor.TensorMemory;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds why a thread that spins never sees the value that it wants. */
final class StuckSpins {
  /** An instruction that a stalled thread has not come to. */
  private record Pending(Stall stall, int pc) {}

  private final ExecutionIndex run;
  private final Execution execution;
  private final Stalls stalls;
  private final WaitGraph graph;
  private final Map<Long, List<Pending>> pendingWrites = new HashMap<>();

  StuckSpins(ExecutionIndex run, Stalls stalls, WaitGraph graph) {
    this.run = run;
    this.stalls = stalls;
    this.graph = graph;
    execution = run.execution();
    for (Stall stall : stalls.all()) {
      // A later launch that would write a flag is no reason for this one to wait on it.
      if (!Stalls.awaitsLaunch(stall)) {
        int last =
            stalls.loop(stall).map(Loop::end).orElse(Stalls.isQueued(stall) ? -1 : stall.pc());
        new CodeReader(run, stall.thread())
            .writesFrom(last + 1)
            .forEach(
                (address, pc) ->
                    pendingWrites
                        .computeIfAbsent(address, unused -> new ArrayList<>())
                        .add(new Pending(stall, pc)));
      }
    }
  }

  Waiter explain(Stall stall) {
    int[] polls = stalls.polls(stall);
    if (polls.length == 0) {
      return new Waiter(
          stall,
          Cause.NEVER_WRITTEN,
          "loops for ever",
          "The loop at "
              + Words.line(stalls.site(stall))
              + " reads no memory, so no other thread can end it.",
          "Check its exit test.",
          List.of());
    }
    for (int poll : polls) {
      if (run.isMbarrier(poll)) {
        MbarrierHistory.Lack lack = MbarrierHistory.lack(run, poll);
        String did = "waits for a phase of mbarrier " + run.memory(poll);
        return new Waiter(
            stall, Cause.NEVER_WRITTEN, did, lack.problem(), lack.change(), lack.shown());
      }
      String region =
          run.threads().program().regions().get(run.event(poll).access().region()).name();
      if (region.equals(TensorMemory.ALLOCATOR)) {
        return new Waiter(
            stall,
            Cause.NEVER_WRITTEN,
            "waits for columns of tensor memory",
            "The block's allocations together need more than its 512 columns.",
            "Ask for fewer columns, or free an earlier allocation before this line.",
            List.of());
      } else if (region.equals(Region.REGISTER_POOL)) {
        return new Waiter(
            stall,
            Cause.NEVER_WRITTEN,
            "waits for registers",
            "The block's warpgroups ask for more registers than they have freed.",
            "Lower this count, or that of a setmaxnreg.dec, and let each decrease come before anything that waits for this line.",
            List.of());
      }
    }
    Optional<PolledFormula> test =
        stalls.loop(stall).flatMap(loop -> new CodeReader(run, stall.thread(), loop).exitTest());
    String memory =
        Words.list(
            Arrays.stream(polls).mapToObj(run::memory).distinct().toList(), Waiter.MOST_NAMES);
    String did =
        test.map(formula -> "waits until " + formula.text())
            .orElse("waits for " + memory + " to change");
    List<Integer> sources =
        Arrays.stream(polls).map(execution::source).filter(id -> id >= 0).boxed().toList();
    String state =
        Words.list(
            Arrays.stream(polls).mapToObj(this::contents).distinct().toList(), Waiter.MOST_NAMES);

    if (stalls
        .lastEvents(stall)
        .intStream()
        .anyMatch(id -> run.instruction(id) instanceof Instruction.Exchange)) {
      return new Waiter(
          stall,
          Cause.NEVER_WRITTEN,
          "spins with its warp, reading " + memory,
          "The warp's vote never ends the loop. For this lane "
              + state
              + "; the value that is missing may be another lane's.",
          "Check that each lane's address is signalled, with a value that the wait accepts.",
          sources);
    }
    for (int poll : polls) {
      for (int write : execution.writesAt(poll)) {
        if (write != execution.source(poll)
            && test.isPresent()
            && passesWith(test.get(), poll, write)) {
          graph.missed(stall.thread(), write);
          return new Waiter(
              stall,
              Cause.OVERTAKEN,
              did,
              "The wait was overtaken: it missed " + run.origin(write) + ", and now " + state + ".",
              remedy(test.get(), poll, write),
              Stream.concat(sources.stream(), Stream.of(write)).toList());
        }
      }
    }
    Pending writer =
        Arrays.stream(polls)
            .mapToObj(this::pendingWriters)
            .flatMap(List::stream)
            .min(Comparator.comparing(pending -> !Stalls.isQueued(pending.stall())))
            .orElse(null);
    if (writer == null) {
      graph.polls(stall.thread(), polls[0]);
      return new Waiter(
          stall,
          Cause.NEVER_WRITTEN,
          did,
          "The value never comes: " + state + ", and no thread that can still run writes it.",
          stalls.all().stream().anyMatch(Stalls::isQueued)
              ? ""
              : "Check that some thread signals this very address, with a value that the wait accepts.",
          sources);
    }
    graph.awaits(stall.thread(), List.of(writer.stall().thread()));
    if (Stalls.isQueued(writer.stall())) {
      return new Waiter(
          stall,
          Cause.WRITER_QUEUED,
          did,
          "The writer cannot start: "
              + state
              + ", and "
              + stalls.name(writer.stall())
              + " would write it at "
              + Words.line(run.site(writer.stall().thread(), writer.pc()))
              + ". "
              + stalls.room(),
          stalls.makeRoom(),
          sources);
    }
    return new Waiter(
        stall,
        Cause.WRITER_WAITS,
        did,
        "The waits form a circle: "
            + state
            + ". "
            + stalls.name(writer.stall())
            + " would write it at "
            + Words.line(run.site(writer.stall().thread(), writer.pc()))
            + ", but is itself stuck at "
            + Words.line(stalls.site(writer.stall()))
            + ".",
        "Signal before waiting, in at least one of the threads.",
        Stream.concat(sources.stream(), stalls.lastEvents(writer.stall()).intStream().boxed())
            .toList());
  }

  /** Whether a loop would have ended, had one of its polls taken a given write. */
  private boolean passesWith(PolledFormula test, int poll, int write) {
    return test.evaluate(
            polled -> {
              int from = polled.read() == poll ? write : polled.read();
              return run.event(from).access().width() == run.event(polled.read()).access().width()
                  ? Optional.of(
                      Arithmetic.normalise(
                          run.type(polled.read()), run.elementBits(from, polled.offset())))
                  : Optional.empty();
            })
        .filter(result -> result != 0)
        .isPresent();
  }

  private String remedy(PolledFormula test, int poll, int missed) {
    int last = execution.source(poll);
    if (last >= 0
        && execution.readHalf(last) < 0
        && !new Causality(execution, run.budget())
            .withFenceOrder(run.orders().fenceOrder())
            .causes(missed, last)) {
      if (run.site(last).equals(run.site(missed))) {
        return "Nothing orders the two signals. Make them atomic adds, or give each a flag of its own.";
      }
      return "Nothing orders the two writes. If "
          + run.the(last)
          + " is meant to come first, as a reset is, have "
          + run.the(missed)
          + " wait for it, by a release and an acquire. If both are signals, make them atomic adds.";
    }
    String acknowledge = " the writer go on only once the waiter has acknowledged.";
    boolean grew =
        Arithmetic.apply(
                Operator.GT, run.type(poll), run.elementBits(poll), run.elementBits(missed), 0)
            != 0;
    Operator operator = test instanceof PolledFormula.Apply apply ? apply.operator() : Operator.NE;
    if (operator == Operator.EQ && grew) {
      return "Wait with >= rather than == at " + run.line(poll) + ", or let" + acknowledge;
    }
    return (operator == Operator.GE || operator == Operator.GT) && !grew
        ? "If the flag wraps round, compare the signed difference with 0. Otherwise let"
            + acknowledge
        : "Let" + acknowledge;
  }

  private List<Pending> pendingWriters(int read) {
    Action.Access access = run.event(read).access();
    boolean shared =
        run.threads().program().regions().get(access.region()).space() == Region.Space.SHARED;
    return pendingWrites
        .getOrDefault(Region.address(access.region(), access.offset()), List.of())
        .stream()
        .filter(
            pending ->
                !shared
                    || run.threads().distance(pending.stall().thread(), run.event(read).thread())
                        == Scope.CTA)
        .toList();
  }

  private String contents(int read) {
    int source = execution.source(read);
    return run.memory(read)
        + (source < 0
            ? " still holds its initial value " + run.value(read)
            : " holds " + run.origin(source));
  }
}
