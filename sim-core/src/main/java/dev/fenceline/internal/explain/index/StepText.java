package dev.fenceline.internal.explain.index;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Proxy;
import it.unimi.dsi.fastutil.ints.IntList;

/** Says what one instruction did, in PTX's words. */
public final class StepText {
  private StepText() {}

  /** Describes the whole instruction that made an event. */
  public static String of(ExecutionIndex run, int id) {
    return AsyncText.step(run, run.step(id)).orElseGet(() -> plain(run, id));
  }

  private static String plain(ExecutionIndex run, int id) {
    Event event = run.event(run.step(id));
    Action action = event.action();
    if (event.isAccess()) {
      return access(run, run.eventsOfStep(id));
    } else if (action instanceof Action.Fence fence) {
      return "fence." + Words.of(fence.order()) + "." + Words.of(fence.scope());
    } else if (action instanceof Action.RestrictedFence fence) {
      return fence.restriction().ptx();
    } else if (action instanceof Action.ProxyFence fence) {
      return "fence.proxy." + Words.of(fence.proxy());
    } else if (action instanceof Action.FabricFence fence) {
      return AsyncText.fence(fence.order(), fence.producer(), fence.consumer());
    } else if (action instanceof Action.TensormapFence fence) {
      return "fence.proxy.tensormap::generic."
          + Words.of(fence.order())
          + "."
          + Words.of(fence.scope());
    } else if (action instanceof Action.AliasFence) {
      return "fence.proxy.alias";
    } else if (action instanceof Action.Arrive arrive) {
      return arrival(run, arrive.meeting(), id);
    } else if (action instanceof Action.Wait wait) {
      return switch (wait.meeting().kind()) {
        case LAUNCH ->
            event.awaitsPrimary(run.threads())
                ? "griddepcontrol.wait"
                : "start, after the previous launch";
        case ADMISSION -> "start, on an SM that another block has left";
        case FORK -> "start";
        case JOIN -> "wait for asynchronous work";
        default -> "wait at " + meeting(run, wait.meeting(), event.thread());
      };
    } else if (action instanceof Action.Choice choice) {
      if (choice.isOfTries()) {
        return "go on trying";
      }
      return "choose " + event.value() + " of " + Words.count(choice.options(), "option");
    } else if (action instanceof Action.Fault fault) {
      return (fault.kind() == FindingKind.MISUSE ? "misuse" : "assertion fails")
          + mismatch(fault, event);
    }
    return "go round a loop, past its bound";
  }

  /** Such as ": expected 1, saw 0", or nothing for a fault that compares no values. */
  public static String mismatch(Action.Fault fault, Event event) {
    Action.Mismatch mismatch = fault.mismatch();
    return mismatch == null
        ? ""
        : ": expected "
            + Arithmetic.format(mismatch.type(), mismatch.expected())
            + ", saw "
            + Arithmetic.format(mismatch.type(), event.value());
  }

  /** What a thread calls a meeting, such as "block barrier". */
  public static String meeting(ExecutionIndex run, SyncPoint meeting, int thread) {
    return switch (meeting.kind()) {
      case COMPLETION ->
          meeting.id() == SyncPoint.COMPLETE
              ? "completion of a transfer"
              : "end of a transfer's source reads";
      case BARRIER -> {
        if (meeting.id() >>> 32 != 0) {
          yield "warp barrier";
        }
        yield meeting.id() == 0 && isBlockWide(run, meeting, thread)
            ? "block barrier"
            : "barrier " + meeting.id();
      }
      case CLUSTER_BARRIER -> "cluster barrier";
      case EXCHANGE ->
          meeting.isOfProduct()
              ? "matrix product"
              : meeting.isOfBlock()
                  ? "count of a block barrier"
                  : meeting.isAttendance() ? "meeting of a warp's lanes" : "warp vote or shuffle";
      case HANDOVER -> "result of asynchronous work";
      case DEPARTURE -> "exit";
      case LAUNCH -> "end of the launch";
      case TRIGGER -> "start of a dependent launch";
      case ADMISSION -> "end of the block";
      case FORK -> "start of asynchronous work";
      case JOIN -> "end of asynchronous work";
    };
  }

  /** Whether a meeting is a barrier for every thread of this thread's block. */
  public static boolean isBlockWide(ExecutionIndex run, SyncPoint meeting, int thread) {
    return (meeting.kind() == SyncPoint.Kind.BARRIER
            || meeting.kind() == SyncPoint.Kind.CLUSTER_BARRIER)
        && meeting.members() >= run.threads().place(thread).blockSize();
  }

  private static String arrival(ExecutionIndex run, SyncPoint meeting, int id) {
    String name = meeting(run, meeting, run.event(id).thread());
    return switch (meeting.kind()) {
      case LAUNCH, JOIN, DEPARTURE -> "exit";
      case TRIGGER -> "griddepcontrol.launch_dependents";
      case ADMISSION -> "leave the SM";
      case FORK -> "start asynchronous work";
      default -> run.eventsOfStep(id).size() > 1 ? name : "arrive at " + name;
    };
  }

  private static String access(ExecutionIndex run, IntList events) {
    int first = events.getInt(0);
    Action.Access access = run.event(first).access();
    long from =
        events.intStream().mapToLong(id -> run.event(id).access().offset()).min().orElseThrow();
    long bytes =
        events
            .intStream()
            .mapToObj(id -> run.event(id).access())
            .mapToLong(part -> part.offset() + part.bytes() - from)
            .max()
            .orElseThrow();
    String memory = run.names().memory(access, from, bytes);
    int last = events.getInt(events.size() - 1);
    String read = run.values(first, from, bytes);
    String written = run.event(last).isWrite() ? run.values(last, from, bytes) : "";
    if (run.freesShared(first)) {
      return "the block exits, and frees " + memory;
    }
    if (run.isTransfer(first)) {
      String did =
          access.writes()
              ? "write " + written + " to " + memory
              : written.isEmpty()
                  ? "read " + read + " from " + memory
                  : "reduce " + memory + ": " + read + " becomes " + written;
      return access.mode().tensorCore() != null
          ? did
          : did + " (" + Words.of(access.mode().proxy()) + " proxy)";
    }
    if (run.instruction(first) instanceof Instruction.Atomic atomic) {
      String name = access.role() == Action.Role.REDUCTION ? "red." : "atom.";
      String result = written.isEmpty() ? "finds " + read : read + " becomes " + written;
      return name
          + Words.of(atomic.operator() == Operator.ADD_FTZ ? Operator.ADD : atomic.operator())
          + qualifiers(atomic.mode())
          + " "
          + memory
          + ": "
          + result;
    }
    if (access.writes()) {
      return "store" + qualifiers(access.mode()) + " " + written + " to " + memory;
    }
    boolean initial =
        events.intStream().allMatch(id -> run.execution().source(id) == Execution.INITIAL);
    return "load"
        + qualifiers(access.mode())
        + " "
        + read
        + (initial ? " (initial)" : "")
        + " from "
        + memory;
  }

  private static String qualifiers(Mode mode) {
    String order =
        mode.order().isStrong() ? "." + Words.of(mode.order()) + "." + Words.of(mode.scope()) : "";
    if (mode.equals(Mode.NON_COHERENT)) {
      return ".nc";
    }
    return mode.proxy() == Proxy.GENERIC || mode.tensorCore() != null
        ? order
        : "." + Words.of(mode.proxy()) + order;
  }
}
