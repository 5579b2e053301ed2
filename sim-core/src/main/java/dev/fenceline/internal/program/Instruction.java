package dev.fenceline.internal.program;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.matrix.ProductForm;
import dev.fenceline.internal.program.tile.TileWork;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One step of a register machine. A {@code target} is the number of the register written.
 *
 * <p>There is no await instruction. A loop iteration that changes neither memory nor a live
 * register is a wait, whichever front end wrote it: the thread blocks there.
 */
public sealed interface Instruction {
  int NO_TARGET = -1;

  /** Arithmetic in the given type. Unused operands are {@link Operand#ZERO}. */
  record Compute(int target, Operator operator, Type type, Operand a, Operand b, Operand c)
      implements Instruction {}

  /** A numeric conversion. {@link Operator#MOVE} reinterprets bits instead. */
  record Convert(int target, Type to, Type from, Operand value) implements Instruction {}

  /**
   * Loads one element for each target. A vector's elements are separate, unordered accesses.
   *
   * @param used null if no compiler has been at it, so that reading unwritten memory is a misuse in
   *     itself. Otherwise such a value is undefined; and where this is 0 the value will be dropped,
   *     so that only the address is checked
   */
  record Load(List<Integer> targets, Type type, Operand address, Mode mode, @Nullable Operand used)
      implements Instruction {
    public Load(List<Integer> targets, Type type, Operand address, Mode mode) {
      this(targets, type, address, mode, null);
    }

    /** What decides whether it reads at all, if anything does. */
    public @Nullable Operand guard() {
      return Operand.ONE.equals(used) ? null : used;
    }
  }

  /** Stores one element for each value. */
  record Store(List<Operand> values, Type type, Operand address, Mode mode)
      implements Instruction {}

  /**
   * PTX's {@code atom}, or its {@code red} when the target is {@link #NO_TARGET}.
   *
   * @param compare what {@link Operator#CAS} expects to find
   */
  record Atomic(
      int target,
      Operator operator,
      Type type,
      Operand address,
      Operand value,
      Operand compare,
      Mode mode)
      implements Instruction {}

  /** A fence whose order is acquire, release, acq_rel or sc. */
  record Fence(Order order, Scope scope) implements Instruction {}

  /** A fence that forms the usual release or acquire patterns, but for some accesses only. */
  record RestrictedFence(Restriction restriction) implements Instruction {}

  /**
   * Orders a block's accesses through a proxy with generic ones, in both directions.
   *
   * @param space the only state space whose accesses it orders, or null for all
   * @param ownBlock whether, of shared memory, it orders only that of its own block
   */
  record ProxyFence(Proxy proxy, Region.@Nullable Space space, boolean ownBlock)
      implements Instruction {
    public ProxyFence(Proxy proxy, Region.@Nullable Space space) {
      this(proxy, space, false);
    }

    public ProxyFence(Proxy proxy) {
      this(proxy, null);
    }
  }

  /**
   * Releases earlier writes to the tensormap proxy, or acquires one map there for its block.
   *
   * @param map {@link Operand#ZERO} for a release
   */
  record TensormapFence(Order order, Scope scope, Operand map) implements Instruction {}

  /** Orders accesses to one location through different addresses. */
  record AliasFence() implements Instruction {}

  /**
   * Arrives at a barrier, and perhaps waits there. Each phase must be complete before the next one
   * begins, except in litmus tests, where a thread's k-th arrival is in the k-th phase.
   *
   * @param level the block or the cluster in which {@code id} names one barrier
   * @param id 0 to 15 for PTX's named barriers, or {@link #warpId}; any other number works too
   * @param members how many threads take part
   * @param quorum 0, or for litmus tests how many of the members suffice
   * @param key {@link Operand#ZERO}, or for litmus tests a register: only members with equal keys
   *     synchronise, and count towards a quorum
   * @param ofWarp whether {@code id} is a {@link #warpId}, which shared code has to compute
   * @param relaxed whether the arrival releases only what the thread's earlier fences of the
   *     cluster's scope do
   */
  record Barrier(
      Scope level,
      Operand id,
      Operand members,
      int quorum,
      Operand key,
      boolean waits,
      boolean ofWarp,
      boolean relaxed)
      implements Instruction {
    public static final int MOST_MEMBERS = 1 << 20;

    public Barrier(
        Scope level,
        Operand id,
        Operand members,
        int quorum,
        Operand key,
        boolean waits,
        boolean ofWarp) {
      this(level, id, members, quorum, key, waits, ofWarp, false);
    }

    public Barrier(
        Scope level, Operand id, Operand members, int quorum, Operand key, boolean waits) {
      this(
          level,
          id,
          members,
          quorum,
          key,
          waits,
          id instanceof Operand.Constant known && known.bits() >>> Integer.SIZE != 0);
    }

    public static Barrier of(long id, int members, boolean waits) {
      return new Barrier(
          Scope.CTA,
          new Operand.Constant(id),
          new Operand.Constant(members),
          0,
          Operand.ZERO,
          waits);
    }

    /** The id of the barrier that the given lanes of a warp share. */
    public static long warpId(int warp, int lanes) {
      return (warp + 1L) << 32 | Integer.toUnsignedLong(lanes);
    }
  }

  /**
   * Waits for the phase of the cluster barrier at which the thread last arrived without waiting.
   */
  record ClusterWait() implements Instruction {}

  /**
   * Says that the thread is about to exit. From here on the cluster barrier, and its warp's {@link
   * Exchange#attendance}, do not wait for it. It orders no memory.
   */
  record Depart() implements Instruction {}

  /**
   * PTX's {@code griddepcontrol.launch_dependents}: as far as this block goes, a dependent launch
   * may start. It orders no memory.
   */
  record LaunchDependents() implements Instruction {}

  /**
   * PTX's {@code griddepcontrol.wait}: in a dependent launch, the thread waits for the end of the
   * primary.
   */
  record AwaitPrimary() implements Instruction {}

  /**
   * A vote or shuffle among the lanes of a warp. It orders no memory.
   *
   * @param lanes a mask of those that take part
   * @param lane whose value a shuffle takes
   * @param qualifiers 0 to 31; lanes meet only at instructions that have the same one
   */
  record Exchange(
      int target, Exchange.Kind kind, Operand lanes, Operand value, Operand lane, int qualifiers)
      implements Instruction {
    private static final int QUALIFIERS_SHIFT = 56;
    private static final int ATTENDANCE = 30;

    public Exchange(int target, Exchange.Kind kind, Operand lanes, Operand value, Operand lane) {
      this(target, kind, lanes, value, lane, 0);
    }

    /**
     * Gives those of some lanes that have not departed, once they have all come to such a ballot.
     */
    public static Exchange attendance(int target, Operand lanes) {
      return new Exchange(target, Kind.BALLOT, lanes, Operand.ONE, Operand.ZERO, ATTENDANCE);
    }

    public static boolean isAttendance(long meetingId) {
      return meetingId >>> QUALIFIERS_SHIFT == ATTENDANCE;
    }

    public boolean isAttendance() {
      return qualifiers == ATTENDANCE;
    }

    /** The id of the meeting of some lanes of a warp. */
    public long meetingId(int warp, int mask) {
      return Barrier.warpId(warp, mask) | (long) qualifiers << QUALIFIERS_SHIFT;
    }

    /** The warp of such an id or of a {@link Barrier#warpId}; negative for a named barrier. */
    public static long warpOf(long id) {
      return ((id & ~(31L << QUALIFIERS_SHIFT)) >>> Integer.SIZE) - 1;
    }

    /** How the lanes' values are combined. */
    public enum Kind {
      ALL,
      ANY,
      BALLOT,
      SHUFFLE,
      /**
       * The sum over some threads of a block: {@code lanes} is how many, and {@code lane} tells
       * groups apart.
       */
      SUM,
      /** Adds 0 to each such sum until one is 0, as a thread does that has exited. */
      LEAVE
    }
  }

  /**
   * A lane's part in a matrix product, for which the lanes of its warp or warpgroup meet. It orders
   * no memory.
   *
   * @param inputs in the order that the form gives
   */
  record Multiply(List<Integer> targets, ProductForm form, List<Operand> inputs)
      implements Instruction {
    public static final String APART =
        "other threads are at another matrix instruction; `.aligned` needs the whole warp, or for wgmma the warpgroup, at the same one";

    private static final long OF_WARP = 28;
    private static final long OF_WARPGROUP = 29;

    /** As {@link Exchange#meetingId}, for some warps from a first one. */
    public static long meetingId(int first, int warps) {
      return Barrier.warpId(first, -1)
          | (warps == 1 ? OF_WARP : OF_WARPGROUP) << Exchange.QUALIFIERS_SHIFT;
    }

    public static boolean isMeeting(long id) {
      long qualifiers = id >>> Exchange.QUALIFIERS_SHIFT;
      return qualifiers == OF_WARP || qualifiers == OF_WARPGROUP;
    }
  }

  /** Jumps if the condition is not zero. Everything later depends on the reads that fed it. */
  record Branch(Operand condition, int destination) implements Instruction {}

  /**
   * Stands just before the head of a wait, and does nothing. A simulation gives the report when the
   * wait has lasted for {@code polls} attempts or, if that is 0, for {@code time}.
   */
  record Limit(Duration time, long polls, String report) implements Instruction {}

  /**
   * Does nothing. The result of checking a program that holds one has the message as a caveat.
   *
   * @param reading if not null, there is no caveat; the message is a misuse unless this holds
   */
  record Warning(String message, @Nullable Assumption reading) implements Instruction {}

  /** Gives any number below {@code options}; a search tries each. */
  record Choose(int target, int options) implements Instruction {}

  /**
   * Reports an assertion if the two values' bits differ. It only watches: the thread goes on, and
   * nothing depends on it.
   *
   * @param showsValues false when {@code actual} is just a truth value
   * @param index in a loop over elements, what {@link #ELEMENT} stands for in the message;
   *     otherwise {@link Operand#ZERO}
   */
  record Check(
      Type type,
      Operand actual,
      Operand expected,
      boolean showsValues,
      String message,
      Operand index)
      implements Instruction {
    public static final String ELEMENT = "[i]";

    public Check(Type type, Operand actual, Operand expected, boolean showsValues, String message) {
      this(type, actual, expected, showsValues, message, Operand.ZERO);
    }

    /** The message, given the value of {@code index}. */
    public String messageAt(long element) {
      return index.equals(Operand.ZERO) ? message : message.replace(ELEMENT, "[" + element + "]");
    }
  }

  /** Reports an assertion or a misuse, and stops the thread. */
  record Trap(FindingKind kind, String message) implements Instruction {}

  /**
   * Starts asynchronous work: an agent, in the thread's block but outside its program order, which
   * runs this code from {@code entry} to an {@link Exit} on a copy of the registers. The agent
   * follows all that came before, and may outlive the launch. An agent cannot fork.
   *
   * @param target gets a handle for {@link Join}
   * @param relaxed whether the agent only starts after this point, with no memory ordered before it
   */
  record Fork(int target, int entry, boolean relaxed) implements Instruction {
    public Fork(int target, int entry) {
      this(target, entry, false);
    }
  }

  /** Waits for an agent to exit; later instructions follow its accesses. */
  record Join(Operand handle) implements Instruction {}

  /** One half of a bridge between proxies: a system-scope release or acquire in one direction. */
  record FabricFence(Order order, Proxy producer, Proxy consumer) implements Instruction {}

  /** An instruction whose accesses are made by agents that stand outside program order. */
  sealed interface Asynchronous extends Instruction {
    /** {@link Proxy#FABRIC} or {@link Proxy#ASYNC}. */
    Proxy path();

    /** Where its completion is counted, unless it is in a queue. */
    @Nullable Operand mbarrier();

    /** Null exactly if it has an mbarrier. */
    @Nullable WorkQueue queue();
  }

  /**
   * Issues work on tiles. Its agent follows what came before; its completion orders nothing else.
   * The issuer has the result at once, which orders nothing.
   *
   * @param inputs what the work makes its plan from
   * @param target gets a handle of the result, good until the thread's next such instruction
   * @param words get the result's first words
   */
  record TileOperation(
      TileWork work,
      List<Operand> inputs,
      @Nullable WorkQueue queue,
      @Nullable Operand mbarrier,
      int target,
      List<Integer> words)
      implements Asynchronous {
    public TileOperation(
        TileWork work,
        List<Operand> inputs,
        @Nullable WorkQueue queue,
        @Nullable Operand mbarrier,
        int target) {
      this(work, inputs, queue, mbarrier, target, List.of());
    }

    @Override
    public Proxy path() {
      return Proxy.ASYNC;
    }

    public boolean isOfWarp() {
      return queue != null && queue.isOfWarp();
    }

    public boolean hasResult() {
      return target != NO_TARGET || !words.isEmpty();
    }

    public List<Operand> operands() {
      return Stream.concat(inputs.stream(), Stream.ofNullable(mbarrier)).toList();
    }

    public List<Integer> targets() {
      return target == NO_TARGET
          ? words
          : Stream.concat(words.stream(), Stream.of(target)).toList();
    }
  }

  /**
   * Issues a fabric operation or a bulk copy between shared memory and other memory. Its accesses
   * are made by agents, which follow what came before; their completion orders nothing else.
   *
   * @param path {@link Proxy#FABRIC}, or {@link Proxy#ASYNC} for a bulk copy
   * @param fetches whether data moves into {@code local}, rather than out of it
   * @param remote an address for each replica; an endpoint is an alias of each region behind it
   * @param chunk the unit of size and alignment: 16, or 8 in litmus tests
   * @param mask a bit for each byte of a chunk that moves
   * @param operator {@link Operator#MOVE} to copy, or how elements of {@code type} are reduced
   * @param mbarrier where completion is counted, or null for a bulk copy tracked by its group
   * @param mayFail whether it can also fail in part, which the mbarrier's phase then reports
   */
  record Transfer(
      Proxy path,
      boolean fetches,
      Operand local,
      List<Operand> remote,
      Operand bytes,
      int chunk,
      Operand mask,
      Operator operator,
      Type type,
      @Nullable Operand mbarrier,
      boolean mayFail)
      implements Asynchronous {
    /** Up to this many replicas, a fetched float sum is tried in every order and grouping. */
    public static final int MOST_ORDERS_TRIED = 8;

    public static final Operand WHOLE_CHUNK = new Operand.Constant(0xFFFF);

    @Override
    public @Nullable WorkQueue queue() {
      return mbarrier == null ? WorkQueue.BULK : null;
    }

    public boolean reduces() {
      return operator != Operator.MOVE;
    }

    public boolean isPushedReduction() {
      return !fetches && reduces();
    }

    /** How many agents to make room for; a search makes more if it must. */
    public int likelyAgents() {
      long size = bytes instanceof Operand.Constant constant ? constant.bits() : chunk;
      int selected =
          mask instanceof Operand.Constant constant
              ? Long.bitCount(constant.bits() & ((1 << chunk) - 1))
              : chunk;
      long elements = Math.max(1, Math.min(1024, size / chunk * selected / type.bytes()));
      return isPushedReduction() ? (int) elements * remote.size() : 1;
    }

    public List<Operand> operands() {
      return Stream.of(
              List.of(local, bytes, mask, mbarrier == null ? Operand.ZERO : mbarrier), remote)
          .flatMap(List::stream)
          .toList();
    }
  }

  /** PTX's {@code fabric.submit}, or for {@link Proxy#ASYNC} the end of a queue's group. */
  record Submit(Proxy path, WorkQueue queue) implements Instruction {
    public Submit(Proxy path) {
      this(path, WorkQueue.BULK);
    }
  }

  /**
   * Waits for the thread's own submitted transfers: {@code fabric.wait}, or the {@code wait_group}
   * of a queue.
   *
   * @param readsOnly whether it waits only until they have read their sources
   * @param pending how many of the latest groups it does not wait for
   */
  record Drain(Proxy path, boolean readsOnly, int pending, WorkQueue queue) implements Instruction {
    public Drain(Proxy path, boolean readsOnly, int pending) {
      this(path, readsOnly, pending, WorkQueue.BULK);
    }
  }

  /**
   * Changes the mbarrier in eight bytes of shared memory.
   *
   * @param count the arrivals that a phase needs, or that this instruction makes
   * @param tx the transaction units to expect, before any arrival
   * @param order relaxed, or release for an arrival
   * @param target for an arrival, gets the number of phases that had ended before it
   */
  record Mbarrier(
      Mbarrier.Kind kind,
      Operand address,
      Operand count,
      Operand tx,
      Order order,
      Scope scope,
      int target)
      implements Instruction {
    public Mbarrier(Mbarrier.Kind kind, Operand address, Operand count, Operand tx, Order order) {
      this(kind, address, count, tx, order, Scope.CTA, NO_TARGET);
    }

    /** The operations. */
    public enum Kind {
      INIT,
      INVAL,
      EXPECT_TX,
      /** Completes {@code tx} units, as a transfer would. */
      COMPLETE_TX,
      ARRIVE,
      /** Arrives, and lowers the count of every later phase by as much. */
      ARRIVE_DROP,
      /** The two arrivals with {@code .noComplete}, which must not end the phase. */
      ARRIVE_NO_COMPLETE,
      ARRIVE_DROP_NO_COMPLETE;

      public boolean arrives() {
        return compareTo(ARRIVE) >= 0;
      }

      public boolean drops() {
        return this == ARRIVE_DROP || this == ARRIVE_DROP_NO_COMPLETE;
      }

      public boolean mayComplete() {
        return compareTo(ARRIVE_NO_COMPLETE) < 0;
      }
    }
  }

  /**
   * PTX's {@code mbarrier.try_wait.parity}: tests, once, whether the phase with a parity has ended,
   * and if so follows its transfers. The target gets {@link #ENDED}, {@link #REPORT} if one of them
   * failed, and from bit {@link #PHASE_SHIFT} up the number of phases that have ended.
   */
  record TestPhase(int target, Operand address, Operand parity, Order order, Scope scope)
      implements Instruction {
    public static final int ENDED = 1;
    public static final int REPORT = 2;
    public static final int PHASE_SHIFT = 2;

    public TestPhase(int target, Operand address, Operand parity, Order order) {
      this(target, address, parity, order, Scope.CTA);
    }
  }

  /**
   * Ends the thread or agent.
   *
   * @param freesShared whether the block's shared memory goes once all its threads have come here.
   *     That is a weak write of all of it, with which another block or an asynchronous operation
   *     can race.
   */
  record Exit(boolean freesShared) implements Instruction {
    public Exit() {
      this(false);
    }
  }
}
