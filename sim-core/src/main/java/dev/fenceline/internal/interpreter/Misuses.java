package dev.fenceline.internal.interpreter;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.Threads;
import org.jspecify.annotations.Nullable;

/** The rules that no thread can check alone, because they turn on what other threads did. */
public final class Misuses {
  private static final String UNORDERED =
      ", so who meets whom depends on timing; each use of a barrier must be complete before the next one begins";

  private Misuses() {}

  /**
   * Whether a read has no initial value to take, or one with a mark. Shared memory has none, but in
   * litmus tests.
   */
  public static boolean needsWrite(Threads threads, Event read) {
    if (initialTaint(threads.program(), read.access()) == null) {
      return false;
    }
    Instruction instruction = threads.instruction(read.thread(), read.pc());
    return instruction instanceof Load
        || instruction instanceof Atomic
        || (instruction instanceof Instruction.Asynchronous
            && read.access().role() == Action.Role.PLAIN);
  }

  /** Whether a read that finds no write is a misuse, whatever becomes of the value. */
  public static boolean failsUnwritten(Threads threads, Event read) {
    return needsWrite(threads, read)
        && requireNonNull(initialTaint(threads.program(), read.access())).isUndefined()
        && usesAtOnce(threads.instruction(read.thread(), read.pc()));
  }

  /** The rule that such a read breaks. */
  public static String unwritten(Threads threads, Event read) {
    Taint.Origin origin = requireNonNull(initialTaint(threads.program(), read.access())).origin();
    return "it reads " + origin.words();
  }

  private static @Nullable Taint initialTaint(Program program, Action.Access access) {
    Region region = program.regions().get(access.region());
    return region.space() == Region.Space.SHARED && !Goal.of(program).initialisesSharedMemory()
        ? Taint.part(Taint.UNWRITTEN, 0, access.bytes(), 0)
        : region.initialTaint(access.offset(), access.bytes());
  }

  /** Whether an instruction acts on the value that it reads, and does not just copy it. */
  public static boolean usesAtOnce(Instruction instruction) {
    return (instruction instanceof Load load && load.used() == null)
        || (instruction instanceof Atomic atomic && atomic.operator() != Operator.EXCH);
  }

  /** A read with the value of a write, or for null with the initial one. */
  public static Event taking(Threads threads, Event read, @Nullable Event write) {
    if (write != null) {
      return read.withValue(write.value()).withTaint(write.taint());
    }
    Event taken = read.withValue(read.access().initial());
    return needsWrite(threads, read) && !failsUnwritten(threads, read)
        ? taken.withTaint(initialTaint(threads.program(), read.access()))
        : taken.withTaint(null);
  }

  /** Whether a meeting's phase follows from the order of the arrivals, not from their number. */
  public static boolean isMatchedByOrder(Threads threads, SyncPoint meeting) {
    return !Goal.of(threads.program()).hasLitmusBarriers()
        && (meeting.kind() == SyncPoint.Kind.BARRIER
            || meeting.kind() == SyncPoint.Kind.CLUSTER_BARRIER);
  }

  /** Whether two arrivals of one phase cannot be part of one meeting. */
  public static boolean clash(Threads threads, Event first, Event second) {
    return meetingOf(first).kind() == SyncPoint.Kind.EXCHANGE
        ? SyncInstructions.kindOf(threads, first) != SyncInstructions.kindOf(threads, second)
        : first.thread() == second.thread() || !meetingOf(first).equals(meetingOf(second));
  }

  /** The rule that is broken by two arrivals that clash, or of which the second is one too many. */
  public static String ruleOf(Threads threads, Event first, Event second) {
    SyncPoint one = meetingOf(first);
    SyncPoint other = meetingOf(second);
    if (one.kind() == SyncPoint.Kind.EXCHANGE) {
      return exchange(threads, first)
          + " meets "
          + exchange(threads, second)
          + "; the lanes of a mask must all run the same kind of vote or shuffle";
    }
    if (one.members() != other.members()) {
      return "one barrier is used for "
          + one.members()
          + " threads and for "
          + other.members()
          + " at once"
          + UNORDERED;
    }
    return first.thread() == second.thread()
        ? "a thread arrives at a barrier again before its last phase is known to be complete"
            + UNORDERED
        : "more than "
            + one.members()
            + " threads can reach one phase of a barrier for "
            + one.members()
            + UNORDERED;
  }

  public static SyncPoint meetingOf(Event arrival) {
    return ((Action.Arrive) arrival.action()).meeting();
  }

  private static String exchange(Threads threads, Event arrival) {
    return switch (SyncInstructions.kindOf(threads, arrival)) {
      case ALL -> "an `all` vote";
      case ANY -> "an `any` vote";
      case BALLOT -> "a ballot";
      case SHUFFLE -> "a shuffle";
      case SUM, LEAVE -> "a block barrier";
    };
  }
}
