package dev.fenceline.internal.execution;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Threads;
import org.jspecify.annotations.Nullable;

/**
 * A point at which some threads arrive and some wait. There is nothing to choose at one: each wait
 * follows all the arrivals.
 *
 * @param owner the block, cluster, launch or agent that it belongs to
 * @param id which barrier of the owner; for an exchange, its warp and lanes
 * @param phase how many meetings have been held there before
 * @param members how many arrivals fill it
 * @param quorum 0, or how many arrivals suffice for a litmus test's barrier
 */
public record SyncPoint(Kind kind, int owner, long id, int phase, int members, int quorum) {
  /** The ids of the two completions of a transfer. */
  public static final long SOURCE_READ = 0;

  public static final long COMPLETE = 1;

  /** The id of a fork that orders no memory. */
  public static final long RELAXED_FORK = 1;

  /**
   * Where a launch waits that is held back for its primary, or for other streams. Nothing arrives.
   */
  public static final SyncPoint HELD_BACK = new SyncPoint(Kind.ADMISSION, -1, 0, 0, 1, 0);

  /** The first id of the exchanges that span a block, beyond that of any warp's. */
  public static final long FIRST_SUM = 1L << 62;

  /** What the threads meet for. */
  public enum Kind {
    /** A block, warp or named barrier. */
    BARRIER,
    CLUSTER_BARRIER,
    /** A vote or shuffle. */
    EXCHANGE,
    /** A thread arrives as it departs, and stands in with that at the meetings that excuse it. */
    DEPARTURE,
    /** A launch's threads arrive as they end, and those of its followers wait to start. */
    LAUNCH,
    /** A thread arrives to let a dependent launch start. Nobody waits. */
    TRIGGER,
    /** A block's threads arrive as they end, and those that get its SM wait to start. */
    ADMISSION,
    /** A thread arrives to start an agent. */
    FORK,
    /** An agent arrives as it ends. */
    JOIN,
    /** A transfer's agent arrives when it has read its source, and when it is complete. */
    COMPLETION,
    /** An agent arrives with what it has read, and its issuers wait for that value. */
    HANDOVER
  }

  // Written out because the generated pair is slow until it is compiled, and most checks are short.
  @Override
  public int hashCode() {
    return ((31 * kind.hashCode() + owner) * 31 + Long.hashCode(id)) * 1021 + phase;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SyncPoint that
        && kind == that.kind
        && owner == that.owner
        && id == that.id
        && phase == that.phase
        && members == that.members
        && quorum == that.quorum;
  }

  public static SyncPoint departureOf(int thread) {
    return new SyncPoint(Kind.DEPARTURE, thread, 0, 0, 1, 0);
  }

  public static SyncPoint endOf(Threads threads, int launch) {
    return new SyncPoint(Kind.LAUNCH, launch, 0, 0, threads.launchSize(launch), 0);
  }

  /** Whether a thread waits here by {@code griddepcontrol.wait}, and not to start. */
  public boolean endsPrimaryOf(Threads threads, int thread) {
    return kind == Kind.LAUNCH && owner == threads.order().primary(threads.place(thread).launch());
  }

  public boolean isAttendance() {
    return kind == Kind.EXCHANGE && Instruction.Exchange.isAttendance(id);
  }

  public boolean isOfProduct() {
    return kind == Kind.EXCHANGE && Instruction.Multiply.isMeeting(id);
  }

  /** Whether the departure of a member that has not arrived counts as its arrival. */
  public boolean excusesDeparted() {
    return (kind == Kind.CLUSTER_BARRIER && id == 0) || isAttendance();
  }

  /** For a meeting that does, whether a thread is one of its members. */
  public boolean invites(Threads.Place thread) {
    return kind == Kind.CLUSTER_BARRIER
        ? thread.clusterId() == owner
        : thread.blockId() == owner
            && thread.thread() / Machine.WARP == Instruction.Exchange.warpOf(id)
            && (id >>> (thread.thread() % Machine.WARP) & 1) != 0;
  }

  public SyncPoint inPhase(int other) {
    return new SyncPoint(kind, owner, id, other, members, quorum);
  }

  public SyncPoint withMembers(int count) {
    return new SyncPoint(kind, owner, id, phase, count, quorum);
  }

  /** What all the meetings at one barrier have in common. */
  public SyncPoint barrier() {
    return inPhase(0).withMembers(0);
  }

  /** Whether this is no instruction's vote, but one on whether lanes have all wasted a pass. */
  public boolean isRollCall() {
    return kind == Kind.EXCHANGE && id < 0;
  }

  /** For an exchange, whether it spans a block and not a warp. */
  public boolean isOfBlock() {
    return id >= FIRST_SUM;
  }

  /** Whether a wait takes a value from the arrivals. */
  public boolean passesValue() {
    return kind == Kind.EXCHANGE || kind == Kind.HANDOVER;
  }

  public boolean ordersMemory() {
    return !passesValue()
        && kind != Kind.DEPARTURE
        && kind != Kind.TRIGGER
        && kind != Kind.ADMISSION
        && !(kind == Kind.FORK && id == RELAXED_FORK);
  }
}
