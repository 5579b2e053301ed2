package dev.fenceline.internal.staging;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Agent;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Branch;
import dev.fenceline.kernel.BulkOps;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.FabricOps;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.MbarrierOps;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.kernel.Variable;
import dev.fenceline.kernel.WaitLimit;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** What a body is handed. Its agents are handed the same object; the recorder tells them apart. */
final class StagedThread implements GpuThread {
  private final Definition definition;
  private final ThreadIndices position;
  private final Recorder recorder;
  private final StagedAccesses accesses;
  private final StagedSync meetings;
  private final ControlFlow flow;

  StagedThread(Definition definition, ThreadIndices position, Recorder recorder) {
    this.definition = definition;
    this.position = position;
    this.recorder = recorder;
    accesses = new StagedAccesses(this, recorder);
    meetings = new StagedSync(position, recorder);
    flow = new ControlFlow(recorder);
  }

  DeclaredMemory memory() {
    return definition.memory();
  }

  @Override
  public int rank() {
    return position.rank();
  }

  @Override
  public int ranks() {
    return definition.gpus();
  }

  @Override
  public int nodes() {
    return definition.nodes();
  }

  @Override
  public int blockIdx() {
    return position.block();
  }

  @Override
  public int gridDim() {
    return position.blocks();
  }

  @Override
  public int threadIdx() {
    return position.thread();
  }

  @Override
  public int blockDim() {
    return position.threads();
  }

  @Override
  public int round() {
    return position.round();
  }

  @Override
  public Value constant(Type type, long value) {
    return StagedValue.constant(type, value);
  }

  @Override
  public Value constant(Type type, double value) {
    return StagedValue.ofBits(type, Constants.roundedBits(type, value));
  }

  @Override
  public Variable variable(Value initial) {
    return new StagedVariable(recorder, initial);
  }

  @Override
  public Value addressOf(Address address) {
    return StagedAddress.of(address).resolve(this);
  }

  @Override
  public Address pointer(Value address, Type type) {
    Value base = StagedValue.of(address).ofType(Type.U64);
    return StagedAddress.at(thread -> base, type);
  }

  @Override
  public List<Value> loadVector(Address address, int length, Order order, Scope scope) {
    return accesses.load(StagedAddress.of(address), length, order, scope);
  }

  @Override
  public void storeVector(Address address, List<Value> values, Order order, Scope scope) {
    accesses.store(StagedAddress.of(address), values, order, scope);
  }

  @Override
  public Value atom(AtomicOp op, Address address, Value operand, Order order, Scope scope) {
    return accesses.atom(op, StagedAddress.of(address), operand, order, scope);
  }

  @Override
  public void red(AtomicOp op, Address address, Value operand, Order order, Scope scope) {
    accesses.red(op, StagedAddress.of(address), operand, order, scope);
  }

  @Override
  public Value cas(Address address, Value expected, Value replacement, Order order, Scope scope) {
    return accesses.cas(StagedAddress.of(address), expected, replacement, order, scope);
  }

  @Override
  public void fence(Order order, Scope scope) {
    accesses.fence(order, scope);
  }

  @Override
  public void proxyFence(Proxy proxy) {
    if (proxy == Proxy.GENERIC) {
      throw new Refusal("a proxy fence joins the GENERIC proxy with another; name that one");
    }
    if (proxy == Proxy.FABRIC) {
      throw new Refusal(
          "a fence for the FABRIC proxy has an order and a direction; use `t.fabric().fence`");
    }
    recorder.emit(new Instruction.ProxyFence(requireNonNull(proxy)));
  }

  @Override
  public void aliasFence() {
    recorder.emit(new Instruction.AliasFence());
  }

  @Override
  public FabricOps fabric() {
    return new StagedFabric(transfers(Proxy.FABRIC));
  }

  @Override
  public BulkOps bulk() {
    return new StagedBulk(transfers(Proxy.ASYNC));
  }

  @Override
  public MbarrierOps mbarrier(Address address) {
    return new StagedMbarrier(this, recorder, StagedAddress.of(address));
  }

  @Override
  public void syncWarp(int mask) {
    meetings.warp(mask);
  }

  @Override
  public void barrierSync(int id, int threads) {
    meetings.named(id, threads, true);
  }

  @Override
  public void barrierArrive(int id, int threads) {
    meetings.named(id, threads, false);
  }

  @Override
  public void syncCluster() {
    meetings.cluster();
  }

  @Override
  public Condition voteAll(int mask, Condition condition) {
    return new StagedCondition(meetings.vote(Instruction.Exchange.Kind.ALL, mask, condition));
  }

  @Override
  public Condition voteAny(int mask, Condition condition) {
    return new StagedCondition(meetings.vote(Instruction.Exchange.Kind.ANY, mask, condition));
  }

  @Override
  public Value ballot(int mask, Condition condition) {
    return meetings.vote(Instruction.Exchange.Kind.BALLOT, mask, condition);
  }

  @Override
  public Value shuffle(int mask, Value value, Value lane) {
    return meetings.shuffle(mask, value, lane);
  }

  @Override
  public <T> T await(Supplier<T> attempt, Function<? super T, Condition> done) {
    return flow.await(attempt, done);
  }

  @Override
  public <T> T await(WaitLimit limit, Supplier<T> attempt, Function<? super T, Condition> done) {
    recorder.emit(new Instruction.Limit(limit.time(), limit.polls(), limit.report()));
    return flow.await(attempt, done);
  }

  @Override
  public Branch when(Condition condition, Runnable body) {
    return flow.when(condition, body);
  }

  @Override
  public void loopWhile(Supplier<Condition> test, Runnable body) {
    flow.loopWhile(test, body);
  }

  @Override
  public Value choose(int options) {
    recorder.refuseInAwait("a choice");
    if (options < 1) {
      throw new Refusal("a choice needs at least 1 option, not " + options);
    }
    return recorder.define(Type.U32, target -> new Instruction.Choose(target, options));
  }

  @Override
  public void exit() {
    recorder.refuseInAwait("an exit");
    recorder.emit(new Instruction.Exit());
  }

  @Override
  public Agent async(Consumer<GpuThread> body) {
    return flow.async(false, () -> body.accept(this));
  }

  @Override
  public Agent asyncRelaxed(Consumer<GpuThread> body) {
    return flow.async(true, () -> body.accept(this));
  }

  @Override
  public void join(Agent agent) {
    flow.join(agent);
  }

  @Override
  public void check(Condition condition, String message) {
    emitCheck(StagedCondition.of(condition).bit(), constant(Type.U32, 1), false, message);
  }

  @Override
  public void checkEquals(Value actual, Value expected, String message) {
    emitCheck(StagedValue.of(actual), expected, true, message);
  }

  @Override
  public void warn(String message) {
    recorder.emit(new Instruction.Warning(requireNonNull(message), null));
  }

  @Override
  public void needsReading(String name, String otherwise) {
    Assumption reading =
        Arrays.stream(Assumption.values())
            .filter(one -> one.isReading() && one.toString().equals(name))
            .findFirst()
            .orElseThrow(() -> new IllegalArgumentException("no reading is named " + name));
    recorder.emit(new Instruction.Warning(requireNonNull(otherwise), reading));
  }

  @Override
  public void misuse(String message) {
    recorder.refuseInAwait("a misuse");
    recorder.emit(new Instruction.Trap(FindingKind.MISUSE, requireNonNull(message)));
  }

  private StagedTransfers transfers(Proxy path) {
    return new StagedTransfers(this, recorder, path, StagedTransfers.WHOLE_CHUNK, false);
  }

  private void emitCheck(StagedValue actual, Value expected, boolean showsValues, String message) {
    recorder.refuseInAwait("a check");
    recorder.emit(
        new Instruction.Check(
            actual.type(),
            actual.in(recorder),
            actual.alike(expected).in(recorder),
            showsValues,
            requireNonNull(message)));
  }
}
