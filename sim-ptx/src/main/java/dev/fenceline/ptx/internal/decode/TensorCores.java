package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Drain;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.RestrictedFence;
import dev.fenceline.internal.program.Instruction.Submit;
import dev.fenceline.internal.program.Instruction.TileOperation;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.tensor.InstructionDescriptor.Kind;
import dev.fenceline.internal.program.tensor.MatrixCopy;
import dev.fenceline.internal.program.tensor.TensorMemory;
import dev.fenceline.internal.program.tensor.TensorProduct;
import dev.fenceline.internal.program.tensor.TensorShift;
import dev.fenceline.internal.program.tile.TileWork;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * {@code tcgen05}: PTX ISA 9.7.16. Each operation makes its accesses as it is issued, with
 * qualifiers that keep them open until a wait, or the agent of a commit, has ended them.
 */
final class TensorCores {
  private static final int WORDS_OF_MASK = TensorMemory.LANES / Integer.SIZE;
  private static final int MOST_SCALE = 15;

  private final Emitter out;
  private final Symbols symbols;
  private final Addresses addresses;
  private final Warps warps;
  private final TensorAllocator allocator;
  private final TensorFragments fragments;

  /** The agent of the thread's last commit. Each arrives after the one before. */
  private final int lastCommit;

  /** How many blocks the kernel's instructions work on, or 0 before the first says. */
  private int blocks;

  TensorCores(Emitter out, Symbols symbols, Warps warps, Routine kernel) {
    this.out = out;
    this.symbols = symbols;
    this.warps = warps;
    addresses = symbols.addresses();
    allocator = new TensorAllocator(out, symbols, kernel.spot());
    fragments = new TensorFragments(out, symbols, allocator);
    lastCommit = out.newCounter();
  }

  void decode(Step s) {
    String name =
        s.takeOne(
            "alloc",
            "dealloc",
            "relinquish_alloc_permit",
            "ld",
            "st",
            "wait::ld",
            "wait::st",
            "mma",
            "cp",
            "shift",
            "commit",
            "fence::before_thread_sync",
            "fence::after_thread_sync");
    switch (name) {
      case "fence::before_thread_sync", "fence::after_thread_sync" -> {
        s.expect(0);
        fence(
            name.contains("before")
                ? Restriction.BEFORE_THREAD_SYNC
                : Restriction.AFTER_THREAD_SYNC);
      }
      case "wait::ld", "wait::st" -> {
        s.expect(0);
        meet(s, Operand.ZERO);
        fence(name.endsWith("ld") ? Restriction.WAIT_FOR_LOADS : Restriction.WAIT_FOR_STORES);
        implyFence(Restriction.BEFORE_THREAD_SYNC);
      }
      case "ld", "st" -> {
        if (s.has("red")) {
          throw s.unsupported();
        }
        Operand address = tensorAddress(s, name.equals("ld") ? 1 : 0);
        meet(s, address);
        implyFence(Restriction.AFTER_THREAD_SYNC);
        fragments.move(s, name.equals("ld"), address);
      }
      default -> {
        takeGroup(s);
        switch (name) {
          case "mma" -> multiply(s);
          case "cp" -> copy(s);
          case "shift" -> {
            s.takeOne("down");
            s.expect(1);
            issue(new TensorShift(blocks), List.of(tensorAddress(s, 0)));
          }
          case "commit" -> commit(s);
          default -> allocate(s, name);
        }
      }
    }
  }

  void leave() {
    allocator.leave();
  }

  private void takeGroup(Step s) {
    int own = s.takeOne("cta_group::1", "cta_group::2").endsWith("1") ? 1 : 2;
    if (blocks != 0 && own != blocks) {
      out.misuse(
          Operand.ONE, "all the tcgen05 instructions of a kernel must have the same `.cta_group`");
    }
    blocks = blocks == 0 ? own : blocks;
    if (own > 1) {
      out.misuse(
          out.field(out.input(Input.CLUSTER_SIZE), 0, 1),
          "`.cta_group::2` needs clusters with an even number of blocks");
    }
  }

  private void allocate(Step s, String name) {
    boolean relinquishes = name.startsWith("relinquish");
    s.expect(relinquishes ? 0 : 2);
    Operand columns = relinquishes ? Operand.ZERO : out.op(MOVE, U32, s.value(1));
    meet(s, columns);
    Runnable work =
        () -> {
          if (relinquishes) {
            allocator.relinquish();
            return;
          }
          s.takeOne("b32");
          if (name.equals("dealloc")) {
            allocator.free(out.op(MOVE, U32, s.value(0)), columns, blocks > 1);
          } else {
            Operand destination = addresses.of(s, 0, Addresses.space(s));
            out.misuse(
                out.not(addresses.isShared(destination)),
                "`tcgen05.alloc` writes its address to shared memory");
            allocator.allocate(destination, columns, blocks > 1);
          }
        };
    out.when(out.op(EQ, U32, symbols.special("%laneid"), 0), work);
    if (name.equals("alloc")) {
      // The ISA's own example loads the address with no barrier.
      warps.meetAll();
    }
  }

  private void multiply(Step s) {
    if (s.has("ws") || s.has("ashift")) {
      throw s.unsupported();
    }
    Kind kind =
        Arrays.stream(Kind.values())
            .filter(one -> s.take("kind::" + Words.of(one)))
            .findFirst()
            .orElseThrow(s::unsupported);
    boolean sparse = s.take("sp");
    s.takeAny(
        "collector::a::fill",
        "collector::a::use",
        "collector::a::lastuse",
        "collector::a::discard");
    int descriptor = sparse ? 4 : 3;
    boolean masked = !kind.isScaled() && s.argument(descriptor + 1) instanceof Argument.Group;
    int accumulates = descriptor + (kind.isScaled() ? 3 : masked ? 2 : 1);
    s.expect(accumulates + 1, accumulates + (kind == Kind.F16 || kind == Kind.TF32 ? 2 : 1));
    long scale = s.count() > accumulates + 1 ? s.immediate(accumulates + 1) : 0;
    if (scale < 0 || scale > MOST_SCALE) {
      throw s.mistake("`tcgen05.mma` scales its accumulator by 0 to 15 bits");
    }
    if (kind.isScaled()) {
      s.takeOne("block_scale");
      s.takeAny("scale_vec::1X", "scale_vec::2X", "scale_vec::4X", "block16", "block32");
    }
    boolean sharedA = !(s.argument(1) instanceof Argument.Address);
    List<Operand> inputs =
        new ArrayList<>(
            List.of(
                tensorAddress(s, 0),
                sharedA ? s.value(1) : tensorAddress(s, 1),
                sharedA ? addresses.startOfMatrix(s, 1) : Operand.ZERO,
                s.value(2),
                addresses.startOfMatrix(s, 2),
                s.value(descriptor),
                s.predicate(accumulates),
                sparse ? tensorAddress(s, 3) : Operand.ZERO,
                kind.isScaled() ? scales(s, descriptor + 1) : Operand.ZERO,
                kind.isScaled() ? scales(s, descriptor + 2) : Operand.ZERO));
    for (int word = 0; word < WORDS_OF_MASK * blocks; word++) {
      inputs.add(
          masked
              ? s.value(s.vector(descriptor + 1, WORDS_OF_MASK * blocks).get(word), U32)
              : Operand.ZERO);
    }
    issue(new TensorProduct(kind, blocks, sharedA, sparse, (int) scale, out.grounds()), inputs);
  }

  /** CUTLASS leaves the choice of a byte in the top two bits of the address. */
  private Operand scales(Step s, int position) {
    return out.field(tensorAddress(s, position), 0, Integer.SIZE - 2);
  }

  private void copy(Step s) {
    s.expect(2);
    String shape = s.takeOne("128x256b", "128x128b", "64x128b", "32x128b", "4x256b");
    int quarter = Warps.SIZE;
    IntUnaryOperator rowOfLane =
        switch (shape) {
          case "4x256b" -> lane -> lane % quarter == 0 ? lane / quarter : -1;
          case "32x128b" -> {
            s.takeOne("warpx4");
            yield lane -> lane % quarter;
          }
          case "64x128b" ->
              s.takeOne("warpx2::02_13", "warpx2::01_23").endsWith("13")
                  ? lane -> lane % (2 * quarter)
                  : lane -> lane / (2 * quarter) * quarter + lane % quarter;
          default -> lane -> lane;
        };
    boolean decompresses = s.take("b8x16");
    if (decompresses) {
      s.takeOne("b6x16_p32", "b4x16_p64");
    }
    issue(
        new MatrixCopy(
            blocks,
            IntStream.range(0, TensorMemory.LANES).map(rowOfLane).boxed().toList(),
            shape.endsWith("256b") ? 32 : 16,
            decompresses),
        List.of(tensorAddress(s, 0), s.value(1), addresses.startOfMatrix(s, 1)));
  }

  private void issue(TileWork work, List<Operand> own) {
    Operand memory = allocator.memory();
    List<Operand> inputs = new ArrayList<>(List.of(memory, Operand.ZERO, Operand.ZERO));
    for (int half = 0; blocks > 1 && half < blocks; half++) {
      Operand rank =
          out.op(ADD, U32, out.op(AND, U32, symbols.special("%cluster_ctarank"), ~1), half);
      inputs.set(1 + half, out.op(SUB, U64, addresses.inBlock(memory, rank), memory));
    }
    inputs.addAll(own);
    implyFence(Restriction.AFTER_THREAD_SYNC);
    Operand outside =
        out.define(
            target ->
                new TileOperation(
                    work, inputs, WorkQueue.TCGEN05, null, Instruction.NO_TARGET, List.of(target)));
    out.emit(new Submit(Proxy.ASYNC, WorkQueue.TCGEN05));
    out.emit(new Drain(Proxy.ASYNC, false, 0, WorkQueue.TCGEN05));
    out.misuse(outside, TensorMemory.UNALLOCATED);
    implyFence(Restriction.BEFORE_THREAD_SYNC);
  }

  private void commit(Step s) {
    s.takeOne("mbarrier::arrive::one");
    s.takeOne("b64");
    boolean multicast = s.take("multicast::cluster");
    s.expect(multicast ? 2 : 1);
    Operand mbarrier = mbarrierOf(s);
    Operand mask = multicast ? out.field(s.value(1), 0, Region.MOST_PEERS) : Operand.ZERO;

    Order order = out.grounds().holds(Assumption.RELEASING_COMMITS) ? Order.RELEASE : Order.RELAXED;
    Consumer<Operand> arrive =
        address ->
            out.emit(
                new Mbarrier(
                    Mbarrier.Kind.ARRIVE,
                    address,
                    Operand.ONE,
                    Operand.ZERO,
                    order,
                    Scope.CLUSTER,
                    Instruction.NO_TARGET));
    fence(Restriction.BEFORE_THREAD_SYNC);
    Operand previous = Emitter.register(lastCommit);
    Operand agent =
        out.fork(
            () -> {
              out.when(out.op(NE, U64, previous, 0), () -> out.emit(new Join(previous)));
              fence(Restriction.COMMITTED);
              if (multicast) {
                addresses.forEachReceiver(
                    mask, mbarrier, rank -> arrive.accept(addresses.inBlock(mbarrier, rank)));
              } else {
                arrive.accept(mbarrier);
              }
            });
    out.set(lastCommit, agent);
    addresses.noteUnjoinedWork();
  }

  /**
   * Triton leaves the state space out, and yet gives an address in it. No generic one is so low.
   */
  private Operand mbarrierOf(Step s) {
    String space = Addresses.space(s);
    Operand address = addresses.of(s, 0, space);
    return space.isEmpty() && out.grounds().holds(Assumption.COMMIT_OFFSETS)
        ? out.select(
            out.op(Operator.SHR, U64, address, Integer.SIZE),
            address,
            addresses.fromShared(address))
        : address;
  }

  /** Has all 32 lanes meet at an instruction, with the same operand. */
  private void meet(Step s, Operand value) {
    warps.align(s);
    Operand first = warps.fromLane(value, Operand.ZERO);
    out.misuse(
        out.op(NE, U32, first, value),
        "all the lanes of a warp must give this the same address, or the same number of columns");
  }

  private void implyFence(Restriction fence) {
    if (out.grounds().holds(Assumption.IMPLIED_TCGEN05_FENCES)) {
      fence(fence);
    }
  }

  private void fence(Restriction fence) {
    out.emit(new RestrictedFence(fence));
  }

  private Operand tensorAddress(Step s, int position) {
    return out.op(MOVE, U32, s.value(s.bracketed(position, 1).get(0), U32));
  }
}
