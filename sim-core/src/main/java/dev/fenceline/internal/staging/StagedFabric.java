package dev.fenceline.internal.staging;

import static dev.fenceline.internal.program.Machine.WARP;
import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.FabricOps;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.MbarrierOps;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Records fabric operations and fences, and the rules on endpoints and warps that they break. */
record StagedFabric(StagedTransfers transfers) implements FabricOps {
  private static final long MIXER = 0x9E37_79B9_7F4A_7C15L;

  @Override
  public FabricOps masked(int mask) {
    if (mask < 0 || mask > StagedTransfers.WHOLE_CHUNK) {
      throw new Refusal(
          "a mask has a bit for each of a chunk's 16 bytes, so it is from 0 to 0xFFFF, not 0x"
              + Integer.toHexString(mask));
    }
    return with(mask, transfers.mayFail());
  }

  @Override
  public FabricOps fallible() {
    return with(transfers.mask(), true);
  }

  @Override
  public void put(Endpoint destination, Address source, long bytes, MbarrierOps completion) {
    transfers.issue(false, null, source, replicas(destination), bytes, requireNonNull(completion));
  }

  @Override
  public void red(
      AtomicOp op, Endpoint destination, Address source, long bytes, MbarrierOps completion) {
    transfers.issue(
        false,
        requireNonNull(op),
        source,
        replicas(destination),
        bytes,
        requireNonNull(completion));
  }

  @Override
  public void get(Endpoint source, Address destination, long bytes, MbarrierOps completion) {
    refuseMask();
    if (StagedEndpoint.of(source).isMulticast()) {
      transfers.thread().misuse("a get needs a unicast endpoint, and this one is multicast");
    }
    transfers.issue(true, null, destination, replicas(source), bytes, requireNonNull(completion));
  }

  @Override
  public void pullRed(
      AtomicOp op, Endpoint source, Address destination, long bytes, MbarrierOps completion) {
    refuseMask();
    StagedThread t = transfers.thread();
    List<Address> replicas = replicas(source);
    if (!source.isMulticast()) {
      t.misuse("a pullRed needs a multicast endpoint, and this one is unicast");
    }
    int lane = t.threadIdx() % WARP;
    int lanes = t.blockDim() - (t.threadIdx() - lane);
    if (lanes < WARP) {
      t.misuse("a pullRed needs all 32 lanes of a warp, and this warp has " + lanes);
    }
    // One shuffle compares a digest of all the operands.
    Value digest = t.constant(Type.U64, bytes * MIXER + (op + " " + destination.type()).hashCode());
    for (Address operand :
        List.of(replicas.get(0), destination, StagedTransfers.mbarrier(completion))) {
      digest = digest.xor(digest.shiftRight(Integer.SIZE)).times(MIXER).plus(t.addressOf(operand));
    }
    t.misuse(
        t.shuffle(GpuThread.ALL_LANES, digest, 0).isNot(digest),
        "all 32 lanes of a pullRed must pass equal operands, and this lane's differ from lane 0's");
    if (lane == 0) {
      transfers.issue(true, requireNonNull(op), destination, replicas, bytes, completion);
    }
  }

  @Override
  public void submit() {
    transfers.submit();
  }

  @Override
  public void awaitReads() {
    transfers.drain(true, 0);
  }

  @Override
  public void fence(Order order, Proxy producer, Proxy consumer) {
    if (order != Order.RELEASE && order != Order.ACQUIRE) {
      throw new Refusal("a fabric fence cannot be " + order + "; use RELEASE or ACQUIRE");
    }
    Set<Proxy> pair = EnumSet.of(producer, consumer);
    if (!pair.remove(Proxy.FABRIC) || !Set.of(Proxy.GENERIC).containsAll(pair)) {
      throw new Refusal(
          "there is no fabric fence from "
              + producer
              + " to "
              + consumer
              + "; one proxy must be FABRIC, and the other FABRIC or GENERIC");
    }
    transfers.recorder().emit(new Instruction.FabricFence(order, producer, consumer));
  }

  private FabricOps with(int mask, boolean mayFail) {
    return new StagedFabric(
        new StagedTransfers(transfers.thread(), transfers.recorder(), Proxy.FABRIC, mask, mayFail));
  }

  private void refuseMask() {
    if (transfers.mask() != StagedTransfers.WHOLE_CHUNK) {
      throw new Refusal("only a put or a red takes a mask; a get or pullRed fetches whole chunks");
    }
  }

  private List<Address> replicas(Endpoint handle) {
    transfers.refuseOutOfLine();
    StagedEndpoint endpoint = StagedEndpoint.of(handle);
    StagedThread t = transfers.thread();
    if (endpoint.isMulticast() && !endpoint.members().contains(t.rank())) {
      t.misuse(
          "only members may use a multicast endpoint, and GPU "
              + t.rank()
              + " is no member of `"
              + endpoint.name()
              + "`");
    }
    return endpoint.replicas();
  }
}
