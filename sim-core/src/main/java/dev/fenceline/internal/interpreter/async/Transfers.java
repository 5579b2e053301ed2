package dev.fenceline.internal.interpreter.async;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Accesses;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Steps;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.*;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The issuer's side of fabric operations and bulk copies: checks, forks, submits and waits. */
public final class Transfers {
  /** A transfer with its operands read, ready to start. */
  public record Issue(
      int pc,
      Instruction.Asynchronous transfer,
      Movement movement,
      Word mbarrier,
      Sources handed,
      boolean fails) {
    Issue failing() {
      return new Issue(pc, transfer, movement, mbarrier, handed, true);
    }
  }

  private final Interpreter interpreter;
  private final LateSubmits lateSubmits;
  private final Accesses accesses;
  private final Mbarriers mbarriers;

  public Transfers(Interpreter interpreter, Accesses accesses, Mbarriers mbarriers) {
    this.interpreter = interpreter;
    this.accesses = accesses;
    this.mbarriers = mbarriers;
    lateSubmits = new LateSubmits(interpreter);
  }

  /** Where an agent arrives once it has read its source, or once it is complete. */
  static SyncPoint completionOf(int agent, boolean sourceOnly) {
    return new SyncPoint(
        SyncPoint.Kind.COMPLETION,
        agent,
        sourceOnly ? SyncPoint.SOURCE_READ : SyncPoint.COMPLETE,
        0,
        1,
        0);
  }

  /** Waits for each agent in turn. */
  static void await(
      ThreadState state, List<Integer> agents, boolean sourceOnly, Consumer<ThreadState> then) {
    Steps.forEach(
        state,
        agents.size(),
        (waiter, i, next) ->
            waiter.emit(
                new Action.Wait(completionOf(agents.get(i), sourceOnly), 0),
                (done, events) -> next.accept(done)),
        then);
  }

  public void issue(ThreadState state, Transfer transfer) {
    Sources inputs = Sources.NONE;
    for (Operand operand : transfer.operands()) {
      inputs = inputs.union(interpreter.read(state, operand).sources());
    }
    TransferAgent movement =
        new TransferAgent(
            interpreter.threads(),
            accesses,
            transfer,
            bits(state, transfer.local()),
            transfer.remote().stream().map(replica -> bits(state, replica)).toList(),
            bits(state, transfer.bytes()),
            (int) bits(state, transfer.mask()));
    String broken =
        interpreter.threads().place(state.thread).agent() > 0
            ? "asynchronous work cannot start more of it"
            : movement.brokenRule();
    Operand mbarrier = transfer.mbarrier();
    Word address = mbarrier == null ? Word.ZERO : interpreter.read(state, mbarrier);
    Issue issue = new Issue(state.pc, transfer, movement, address, inputs, false);
    if (broken != null) {
      Interpreter.trap(state, FindingKind.MISUSE, broken, inputs);
    } else if (transfer.mayFail()) {
      state.emit(
          new Action.Choice(2),
          (chosen, events) ->
              startOrHold(chosen, events[0].value() == 0 ? issue : issue.failing()));
    } else {
      startOrHold(state, issue);
    }
  }

  private void startOrHold(ThreadState state, Issue issue) {
    if (issue.transfer().path() != Proxy.FABRIC) {
      track(state, issue, ThreadState::advance);
    } else if (!state.held.isEmpty()) {
      hold(state, issue);
    } else if (lateSubmits.mayWaitBeforeSubmit(state.thread, state.pc)) {
      state.emit(
          new Action.Choice(2),
          (chosen, events) -> {
            if (events[0].value() == 0) {
              track(chosen, issue, ThreadState::advance);
            } else {
              hold(chosen, issue);
            }
          });
    } else {
      track(state, issue, ThreadState::advance);
    }
  }

  private static void hold(ThreadState state, Issue issue) {
    state.effects++;
    state.held = Stream.concat(state.held.stream(), Stream.of(issue)).toList();
    state.advance();
  }

  public void submit(ThreadState state, Submit submit) {
    List<Issue> held = submit.path() == Proxy.FABRIC ? state.held : List.of();
    int pc = state.pc;
    Steps.forEach(
        state,
        held.size(),
        (issuer, i, next) -> {
          issuer.pc = held.get(i).pc();
          track(issuer, held.get(i), next);
        },
        issuer -> {
          issuer.held = held.isEmpty() ? issuer.held : List.of();
          issuer.transfers = issuer.transfers.submitting(submit);
          issuer.jump(pc + 1);
        });
  }

  /** After an acquire: orders the transfers that relaxed tests saw complete. */
  public static void acquire(ThreadState state, Consumer<ThreadState> then) {
    List<Integer> agents = state.glimpsed;
    state.glimpsed = List.of();
    await(state, agents, false, then);
  }

  /**
   * Makes the work with a result, of another warp, part of the group that a thread has just added
   * to.
   */
  public static void adopt(Interpreter interpreter, ThreadState state, long result) {
    List<PendingTransfers.Entry> open = state.transfers.open();
    state.transfers =
        state.transfers.with(
            interpreter.tileResults().agentOf(result),
            open.get(open.size() - 1).transfer(),
            0,
            true);
  }

  public void drain(ThreadState state, Drain drain) {
    int newest =
        drain.path() == Proxy.ASYNC
            ? state.transfers.groupsOf(drain.queue()) - drain.pending() - 1
            : Integer.MAX_VALUE;
    List<Integer> agents =
        state.transfers.open().stream()
            .filter(
                entry ->
                    entry.isOf(drain.path(), drain.queue())
                        && entry.group() != PendingTransfers.UNSUBMITTED
                        && entry.group() <= newest)
            .filter(entry -> !drain.readsOnly() || entry.holdsSource())
            .map(PendingTransfers.Entry::agent)
            .toList();
    state.transfers =
        drain.readsOnly() ? state.transfers.sourcesRead(agents) : state.transfers.completed(agents);
    await(state, agents, drain.readsOnly(), ThreadState::advance);
  }

  /** Before a thread exits: a launch ends only when its bulk stores have landed. */
  public void finish(ThreadState state, Consumer<ThreadState> then) {
    if (state.held.isEmpty() && state.transfers.open().isEmpty() && state.glimpsed.isEmpty()) {
      then.accept(state);
      return;
    }
    List<PendingTransfers.Entry> grouped =
        state.transfers.open().stream()
            .filter(entry -> entry.transfer().mbarrier() == null)
            .toList();
    WorkQueue reading =
        grouped.stream()
            .filter(PendingTransfers.Entry::holdsSource)
            .map(entry -> entry.transfer().queue())
            .findFirst()
            .orElse(null);
    if (!state.held.isEmpty()
        || state.transfers.open().stream().anyMatch(PendingTransfers.Entry::isUnsubmittedFabric)) {
      Interpreter.trap(
          state,
          FindingKind.MISUSE,
          "exit with work outstanding: this thread never submitted a fabric operation that it issued",
          Sources.NONE);
    } else if (reading != null) {
      Interpreter.trap(state, FindingKind.MISUSE, reading.ruleAtExit(), Sources.NONE);
    } else {
      await(
          state,
          grouped.stream().map(PendingTransfers.Entry::agent).toList(),
          false,
          done -> acquire(done, then));
    }
  }

  /** Counts the transfer on its mbarrier, if it has one, and then starts it. */
  void track(ThreadState state, Issue issue, Consumer<ThreadState> then) {
    Instruction.Asynchronous transfer = issue.transfer();
    Movement movement = issue.movement();
    Operand mbarrier = transfer.mbarrier();
    Word address = issue.mbarrier();
    int first = state.thread + state.forks + 1;
    int count =
        movement.units() > MbarrierState.MOST_TX && mbarrier != null ? 0 : movement.agents();
    List<Integer> agents = IntStream.range(first, first + count).boxed().toList();
    Consumer<ThreadState> start =
        issuer ->
            Steps.forEach(
                issuer,
                agents.size(),
                (forking, part, next) -> {
                  forking.transfers =
                      forking.transfers.with(
                          agents.get(part), transfer, address.bits(), movement.holdsSource());
                  interpreter
                      .meetings()
                      .spawn(
                          forking,
                          forking.pc,
                          /* relaxed= */ false,
                          issue.handed(),
                          (agent, events) -> movement.run(agent, part, issue.fails()),
                          (forked, agent) -> next.accept(forked));
                },
                then);
    if (mbarrier == null) {
      start.accept(state);
    } else if (mbarriers.isShared(state, address)) {
      mbarriers.update(
          state,
          address,
          Mode.of(Order.RELAXED, Scope.CLUSTER),
          Instruction.NO_TARGET,
          old -> old.issuing(movement.units(), agents, issue.fails()),
          transfer.path() == Proxy.FABRIC ? Mbarriers::ruleOfFabric : changed -> null,
          start);
    }
  }

  private long bits(ThreadState state, Operand operand) {
    return interpreter.read(state, operand).bits();
  }
}
