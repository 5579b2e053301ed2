package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Words for transfers, mbarriers and fabric fences. */
public final class AsyncText {

  private AsyncText() {}

  /** Says what a step did, if it is an issue, an mbarrier's, a flushSmem or a transfer's own. */
  static Optional<String> step(ExecutionIndex run, int id) {
    if (run.isTransfer(id)) {
      return Optional.ofNullable(ofTransfer(run, id));
    }
    if (!run.tracksTransfers(id)) {
      return Optional.empty();
    }
    Instruction instruction = run.instruction(id);
    if (instruction instanceof Instruction.Drain drain) {
      return Optional.of(
          drain.queue() == WorkQueue.WGMMA
              ? "wait for groups of wgmma"
              : drain.readsOnly()
                  ? "wait until transfers have read their sources"
                  : "wait for bulk copies to complete");
    }
    String mbarrier = run.isMbarrier(id) ? "mbarrier " + run.memory(id) : "";

    if (instruction instanceof Instruction.Asynchronous transfer) {
      return Optional.of(
          "issue a " + name(transfer) + (mbarrier.isEmpty() ? "" : ", counted on " + mbarrier));
    }
    if (instruction instanceof Instruction.TestPhase) {
      return Optional.of(
          "test "
              + mbarrier
              + (run.event(id).value() == 0
                  ? ""
                  : ": it is in phase " + MbarrierHistory.phase(run, id)));
    }
    String verb =
        switch (((Instruction.Mbarrier) instruction).kind()) {
          case INIT -> "initialise ";
          case INVAL -> "invalidate ";
          case EXPECT_TX -> "announce transfers to ";
          case COMPLETE_TX -> "complete transfers on ";
          default -> "arrive at ";
        };
    boolean ends =
        run.eventsOfStep(id)
            .intStream()
            .anyMatch(
                write ->
                    run.execution().readHalf(write) == id
                        && MbarrierHistory.phase(run, write) != MbarrierHistory.phase(run, id));
    return Optional.of(
        verb
            + mbarrier
            + (ends
                ? ": phase "
                    + MbarrierHistory.phase(run, id)
                    + " ends once its transfers are complete"
                : ""));
  }

  private static @Nullable String ofTransfer(ExecutionIndex run, int id) {
    Event event = run.event(id);
    String name = name((Instruction.Asynchronous) run.instruction(id));
    if (event.action() instanceof Action.Arrive arrive) {
      return "the "
          + name
          + (arrive.meeting().id() == SyncPoint.COMPLETE ? " is complete" : " has read its source");
    }
    return event.action() instanceof Action.Wait ? "the " + name + " starts" : null;
  }

  /** The noun for an access by a transfer or to an mbarrier. */
  static String noun(ExecutionIndex run, int id) {
    Instruction instruction = run.instruction(id);

    if (instruction instanceof Instruction.Asynchronous transfer) {
      return name(transfer)
          + (run.isTransfer(id)
                  && readsSource(run, id)
                  && run.event(id).access().mode().proxy() != Proxy.TENSORMAP
              ? "'s source read"
              : "");
    }
    return instruction instanceof Instruction.Mbarrier mbarrier
        ? "mbarrier." + Words.of(mbarrier.kind())
        : "mbarrier wait";
  }

  /** Whether a transfer's access reads the shared memory that it sends. */
  public static boolean readsSource(ExecutionIndex run, int access) {
    return run.event(access).isRead()
        && !run.event(access).access().mode().order().isStrong()
        && (run.instruction(access) instanceof Instruction.Transfer transfer
            ? !transfer.fetches()
            : ((Instruction.Asynchronous) run.instruction(access)).queue() != null);
  }

  public static String name(Instruction.Asynchronous work) {
    if (!(work instanceof Instruction.Transfer transfer)) {
      return ((Instruction.TileOperation) work).work().name();
    }
    boolean copies = transfer.operator() == Operator.MOVE;
    if (transfer.path() == Proxy.ASYNC) {
      return copies ? "bulk copy" : "bulk reduction";
    }
    if (transfer.fetches()) {
      return copies ? "get" : "pullRed";
    }
    return copies ? "put" : "fabric red";
  }

  /** Such as "Fabric-to-Generic release fence". */
  public static String fence(Order order, Proxy producer, Proxy consumer) {
    return capital(producer) + "-to-" + capital(consumer) + " " + Words.of(order) + " fence";
  }

  /** The same as PTX spells it, with the consumer first. */
  public static String ptx(Order order, Proxy producer, Proxy consumer) {
    String proxies =
        producer == Proxy.GENERIC && consumer == Proxy.GENERIC
            ? ""
            : "proxy." + Words.of(consumer) + "::" + Words.of(producer) + ".alias.";
    return "fence." + proxies + Words.of(order) + ".sys";
  }

  private static String capital(Proxy proxy) {
    return proxy.name().charAt(0) + Words.of(proxy).substring(1);
  }
}
