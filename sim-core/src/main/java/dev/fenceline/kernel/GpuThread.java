package dev.fenceline.kernel;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Records the instructions of one GPU thread. Not for implementing outside Fenceline.
 *
 * <p>A launch's body runs in Java for each thread, before anything is checked. The thread's
 * position is a plain {@code int} then, so ordinary {@code if} and {@code for} work on it. What is
 * loaded from memory is a {@link Value}, which needs {@link #when}, {@link #loopWhile} and {@link
 * #await}. A body runs several times for one thread, and must record the same instructions each
 * time.
 *
 * <p>{@link Order#SC} on an access means C++'s {@code seq_cst}: a {@code fence.sc}, then the access
 * with acquire, release or both. An order that PTX does not allow on an instruction is refused, as
 * is a value whose type differs from that of its address.
 */
public interface GpuThread {
  /** The mask of a whole warp. Lanes that the block does not have are left out of any mask. */
  int ALL_LANES = -1;

  /** Returns the number of this thread's GPU, from 0, counting across nodes. */
  int rank();

  /** Returns the number of GPUs on all nodes together. */
  int ranks();

  /** Returns the number of nodes. Ranks fill them evenly, in order. */
  int nodes();

  /** Returns the position of the block in its launch. */
  int blockIdx();

  /** Returns the number of blocks in the launch on this GPU. */
  int gridDim();

  /** Returns the position of the thread in its block. Every 32 threads form a warp. */
  int threadIdx();

  /** Returns the number of threads in the block. */
  int blockDim();

  /** Returns which repeat of the launches this is, from 1. */
  int round();

  /** Returns a constant, which the type must hold exactly. Any {@code long} is a U64's bits. */
  Value constant(Type type, long value);

  /** Returns a floating-point constant, rounded to the type. */
  Value constant(Type type, double value);

  /** Declares a variable, which has the type of its first value. */
  Variable variable(Value initial);

  /** Returns an address as a U64, so that it can be stored. */
  Value addressOf(Address address);

  /**
   * Turns a U64 that came from {@link #addressOf} back into an address. Only this can lead from one
   * buffer to another: an {@link Address} that is moved out of its buffer is out of bounds.
   */
  Address pointer(Value address, Type type);

  /** Records a plain load. */
  default Value load(Address address) {
    return load(address, Order.WEAK, Scope.CTA);
  }

  /** Records a load that is weak, relaxed, acquire or sc. */
  default Value load(Address address, Order order, Scope scope) {
    return loadVector(address, 1, order, scope).get(0);
  }

  /** Records a plain vector load. */
  default List<Value> loadVector(Address address, int length) {
    return loadVector(address, length, Order.WEAK, Scope.CTA);
  }

  /**
   * Records a load of 1, 2, 4 or 8 elements. They are separate accesses, so the vector can tear.
   */
  List<Value> loadVector(Address address, int length, Order order, Scope scope);

  /** Records a plain store. */
  default void store(Address address, Value value) {
    store(address, value, Order.WEAK, Scope.CTA);
  }

  /** Records a plain store of a constant. */
  default void store(Address address, long value) {
    store(address, constant(address.type(), value));
  }

  /** Records a store that is weak, relaxed, release or sc. */
  default void store(Address address, Value value, Order order, Scope scope) {
    storeVector(address, List.of(value), order, scope);
  }

  /** Records a store of a constant that is weak, relaxed, release or sc. */
  default void store(Address address, long value, Order order, Scope scope) {
    store(address, constant(address.type(), value), order, scope);
  }

  /** Records a plain vector store. */
  default void storeVector(Address address, List<Value> values) {
    storeVector(address, values, Order.WEAK, Scope.CTA);
  }

  /**
   * Records a store of 1, 2, 4 or 8 elements. They are separate accesses, so the vector can tear.
   */
  void storeVector(Address address, List<Value> values, Order order, Scope scope);

  /** Records an atomic update, and returns the old value. */
  Value atom(AtomicOp op, Address address, Value operand, Order order, Scope scope);

  /** Records an atomic update by a constant, and returns the old value. */
  default Value atom(AtomicOp op, Address address, long operand, Order order, Scope scope) {
    return atom(op, address, constant(address.type(), operand), order, scope);
  }

  /** Records an atomic update that returns nothing, and so cannot acquire. */
  void red(AtomicOp op, Address address, Value operand, Order order, Scope scope);

  /** Records an atomic update by a constant that returns nothing, and so cannot acquire. */
  default void red(AtomicOp op, Address address, long operand, Order order, Scope scope) {
    red(op, address, constant(address.type(), operand), order, scope);
  }

  /** Records a compare-and-swap, and returns the old value. If it fails, it is only a read. */
  Value cas(Address address, Value expected, Value replacement, Order order, Scope scope);

  /** Records a compare-and-swap of constants, and returns the old value. */
  default Value cas(Address address, long expected, long replacement, Order order, Scope scope) {
    Type type = address.type();
    return cas(address, constant(type, expected), constant(type, replacement), order, scope);
  }

  /** Records a fence. CUDA's {@code __threadfence_system()} is {@code fence(SC, SYS)}. */
  void fence(Order order, Scope scope);

  /** Orders this block's accesses through a proxy with generic ones, in both directions. */
  void proxyFence(Proxy proxy);

  /** Orders accesses to one location through different {@linkplain Host#alias aliases}. */
  void aliasFence();

  /** Returns the recorder of this thread's fabric operations and fabric fences. */
  FabricOps fabric();

  /** Returns the recorder of this thread's bulk copies. */
  BulkOps bulk();

  /** Returns the recorder of this thread's uses of the mbarrier in 8 bytes of shared memory. */
  MbarrierOps mbarrier(Address address);

  /** Waits for the whole block, on barrier 0: {@code __syncthreads()}. */
  default void syncThreads() {
    barrierSync(0, blockDim());
  }

  /** Waits for the given lanes of this warp, its own among them: {@code __syncwarp(mask)}. */
  void syncWarp(int mask);

  /** Arrives at a named barrier, 0 to 15, and waits until that many threads have arrived. */
  void barrierSync(int id, int threads);

  /** Arrives at a named barrier, 0 to 15, of that many threads, and goes on without waiting. */
  void barrierArrive(int id, int threads);

  /** Waits for every thread of the {@linkplain Grid#clusterSize cluster}. */
  void syncCluster();

  /** Returns whether the condition holds in all the given lanes. It orders no memory. */
  Condition voteAll(int mask, Condition condition);

  /** Returns whether the condition holds in any of the given lanes. It orders no memory. */
  Condition voteAny(int mask, Condition condition);

  /** Returns a U32 with a bit for each given lane in which it holds. It orders no memory. */
  Value ballot(int mask, Condition condition);

  /** Returns the value that one of the given lanes passes. It orders no memory. */
  Value shuffle(int mask, Value value, Value lane);

  /** Returns the value that one of the given lanes passes. It orders no memory. */
  default Value shuffle(int mask, Value value, int lane) {
    return shuffle(mask, value, constant(Type.U32, lane));
  }

  /** Polls an address until the test holds, and returns the value that ended the wait. */
  default Value await(Address address, Order order, Scope scope, Function<Value, Condition> done) {
    return await(() -> load(address, order, scope), done);
  }

  /**
   * Repeats an attempt until the test holds. The checker blocks the thread instead of unrolling the
   * loop, and reports a hang if it can never end. Everything later depends on all its loads.
   *
   * <p>A failed attempt must change nothing. So it may hold loads, arithmetic, fences, {@code cas},
   * {@link AtomicOp#EXCH}, votes and shuffles, and nothing else; other loops need {@link
   * #loopWhile}.
   *
   * @return what {@code attempt} returned; the values in it are those of the last attempt
   */
  <T> T await(Supplier<T> attempt, Function<? super T, Condition> done);

  /** As {@link #await(Supplier, Function)}, for a wait with a time-out or a spin limit. */
  <T> T await(WaitLimit limit, Supplier<T> attempt, Function<? super T, Condition> done);

  /** Records a body that runs if the condition holds. Its values cannot be used outside it. */
  Branch when(Condition condition, Runnable body);

  /**
   * Records a loop that tests before each iteration. Its values cannot be used outside it. If the
   * test depends on what other threads write, the checker's loop bound applies.
   */
  void loopWhile(Supplier<Condition> test, Runnable body);

  /** Returns any U32 below {@code options}. The checker tries each. */
  Value choose(int options);

  /** Ends the thread, or the agent. */
  void exit();

  /**
   * Starts asynchronous work, such as a network put. It follows all that this thread did before,
   * but is unordered with what it does next, and may outlive the launch.
   *
   * @param body may use the values that this thread already has; it cannot start further agents,
   *     take part in a barrier or vote, or assign the thread's variables
   */
  Agent async(Consumer<GpuThread> body);

  /**
   * As {@link #async}, but like a doorbell rung with a relaxed store: the agent starts after this
   * point, and none of this thread's accesses is ordered before it.
   */
  Agent asyncRelaxed(Consumer<GpuThread> body);

  /** Waits for asynchronous work to end. What comes next follows all its accesses. */
  void join(Agent agent);

  /** Reports an assertion finding unless the condition holds. The thread goes on. */
  void check(Condition condition, String message);

  /** Reports an assertion finding unless the two have the same bits. The thread goes on. */
  void checkEquals(Value actual, Value expected, String message);

  /** Reports an assertion finding unless the value is the constant. The thread goes on. */
  default void checkEquals(Value actual, long expected, String message) {
    checkEquals(actual, constant(actual.type(), expected), message);
  }

  /** Adds a caveat, which names this line, to the result. It changes no verdict. */
  void warn(String message);

  /** Has a pass list a reading. Where that is off, this is a misuse with the message. */
  void needsReading(String name, String otherwise);

  /** Reports a broken rule of an API as a misuse finding, and stops the thread. */
  void misuse(String message);

  /** Reports a misuse finding and stops the thread, if {@code broken} holds. */
  default void misuse(Condition broken, String message) {
    when(broken, () -> misuse(message));
  }
}
