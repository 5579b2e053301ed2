package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.S32;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.flow.PrivateMemory;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Spot;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Moves between state spaces. Only shared memory has addresses of its own, in 32 bits: the rank of
 * its block from bit 24 up, and below that an offset in the {@link SharedWindow}.
 */
public final class Addresses {
  public static final int MOST_SHARED_VARIABLES = 255;

  /**
   * Marks a multicast address, which is otherwise that of GPU 0's copy; the next region is GPU 1's.
   */
  public static final long MULTICAST = 1L << Region.MULTICAST_BIT;

  /**
   * Marks a multicast endpoint. An endpoint's id is otherwise 1 plus the position of its region.
   */
  public static final long MULTICAST_ENDPOINT = 1L << 31;

  /** Names a shared variable that is none of the kernel's own. */
  private static final String LIFETIME = "the block's start";

  private static final int RANK_SHIFT = 24;

  /** The instructions by which a block can reach another's shared memory. */
  private static final Pattern TO_PEERS =
      Pattern.compile(
          "mapa|multicast::cluster|(st|red)\\.async|cta_group::2|\\b(ld|st|atom|red|mbarrier)\\.[\\w.:]*shared::cluster");

  private final Emitter out;
  private final Symbols symbols;
  private final List<PrivateMemory.Slab> locals = new ArrayList<>();
  private final SharedWindow window;

  /** A block writes this as it starts, and another reads it unless a cluster barrier has passed. */
  private final @Nullable Declaration lifetime;

  /** 1 once the thread has waited at the cluster barrier, so that every block has started. */
  private final int allStarted;

  private boolean hasUnjoinedWork;

  Addresses(Emitter out, Symbols symbols, PtxModule module) {
    this.out = out;
    this.symbols = symbols;

    allStarted = out.newCounter();
    window = new SharedWindow(out, symbols);
    boolean reachesPeers =
        module
            .operationsNear(TO_PEERS)
            .anyMatch(operation -> TO_PEERS.matcher(operation.opcode()).find());
    lifetime =
        reachesPeers
            ? new Declaration(
                new Spot(module.file(), 1, 1), LIFETIME, "shared", "u32", 4, 1, 0, false, List.of())
            : null;
  }

  /** Takes the instruction's state space; an empty string stands for the generic one. */
  static String space(Step step) {
    String space =
        step.takeAny(
            "global",
            "shared",
            "shared::cta",
            "shared::cluster",
            "local",
            "const",
            "param",
            "param::entry",
            "param::func");
    return space.startsWith("param") ? "param" : space;
  }

  /** The generic address that an operand in brackets names. */
  Operand of(Step step, int position, String space) {
    Argument inside = step.bracketed(position, 1).get(0);
    if (inside instanceof Argument.Name named
        && step.meaning(inside).orElse(null) instanceof Names.Variable variable
        && variable.declaration().space().equals("shared")) {
      window.startOf(variable.declaration());
      return out.op(ADD, U64, symbols.addressOf(variable.declaration()), named.offset());
    }
    boolean shared = space.startsWith("shared");
    Operand address =
        shared
            ? fromShared(step.value(inside, U64), Provenance.holders(step, inside).toList())
            : step.value(inside, U64);
    if (space.isEmpty() || space.equals("shared::cluster")) {
      requireAlive(address);
    } else if (shared) {
      requireOwn(
          address,
          "this address is in another block's shared memory, which needs `.shared::cluster`");
    }
    return address;
  }

  /** Makes it a misuse if a shared address is another block's. */
  void requireOwn(Operand generic, String rule) {
    if (lifetime != null) {
      out.misuse(out.op(AND, U8, isShared(generic), out.op(NE, U64, peerOf(generic), 0)), rule);
    }
  }

  /** Makes it a misuse if an mbarrier is not in the block whose data it counts. */
  void requireSameBlock(Operand data, Operand mbarrier) {
    if (lifetime != null) {
      out.misuse(
          out.op(NE, U64, peerOf(data), peerOf(mbarrier)),
          "the mbarrier must be in the block that receives the data");
    }
  }

  /** The local variables that have been declared so far. */
  List<PrivateMemory.Slab> locals() {
    return List.copyOf(locals);
  }

  void declareLocal(PrivateMemory.Slab variable) {
    locals.add(variable);
  }

  SharedWindow window() {
    return window;
  }

  /** A shared variable's address in its own state space. */
  Operand sharedAddressOf(Declaration variable) {
    Operand start = window.startOf(variable);
    return lifetime == null
        ? start
        : out.op(ADD, U32, start, out.op(SHL, U32, ownRank(), RANK_SHIFT));
  }

  /** The generic address of the offset that a matrix descriptor holds. */
  Operand startOfMatrix(Step step, int position) {
    window.noteTiles(true);
    return window.toGeneric(
        out.op(SHL, U32, out.field(step.value(position), 0, 14), 4),
        Provenance.holders(step, step.argument(position)).toList());
  }

  Operand fromShared(Operand address) {
    return fromShared(address, List.of());
  }

  private Operand fromShared(Operand address, List<Object> holders) {
    if (lifetime == null) {
      return window.toGeneric(out.op(MOVE, S32, address), holders);
    }
    // An offset a little below 0 stays with its block.
    Operand rank = out.op(SHR, U32, out.op(ADD, U32, address, 1L << (RANK_SHIFT - 2)), RANK_SHIFT);
    Operand own =
        window.toGeneric(out.op(SUB, S32, address, out.op(SHL, U32, rank, RANK_SHIFT)), holders);
    return out.op(ADD, U64, own, out.op(SHL, U64, peerOfRank(rank), Region.PEER_SHIFT));
  }

  Operand toShared(Operand generic) {
    // Whatever names another block lies above the 32 bits.
    Operand offset = out.op(MOVE, U32, window.toOffset(generic));
    return lifetime == null
        ? offset
        : out.op(ADD, U32, offset, out.op(SHL, U32, rankOf(generic), RANK_SHIFT));
  }

  /** The rank of the block that has a shared address. */
  Operand rankOf(Operand generic) {
    Operand peer = peerOf(generic);
    return out.select(peer, out.op(SUB, U32, peer, 1), ownRank());
  }

  private Operand ownRank() {
    return symbols.special("%cluster_ctarank");
  }

  private Operand peerOfRank(Operand rank) {
    return out.select(
        out.op(EQ, U32, rank, ownRank()),
        Operand.ZERO,
        out.op(ADD, U32, out.op(MIN, U32, rank, Region.MOST_PEERS), 1));
  }

  Operand isShared(Operand generic) {
    return out.op(LT, U64, out.op(SUB, U64, variableOf(generic), 1), MOST_SHARED_VARIABLES);
  }

  /** For a shared address: 0 for the thread's own block, or 1 plus another's rank. */
  Operand peerOf(Operand generic) {
    return out.field(
        out.op(ADD, U64, generic, 1L << (Region.PEER_SHIFT - 1)),
        Region.PEER_SHIFT,
        Region.OFFSET_BITS - Region.PEER_SHIFT);
  }

  /** The same place in the shared memory of the block with a rank. */
  Operand inBlock(Operand generic, Operand rank) {
    Operand peer = peerOfRank(rank);
    return out.op(
        ADD,
        U64,
        generic,
        out.op(SHL, U64, out.op(SUB, U64, peer, peerOf(generic)), Region.PEER_SHIFT));
  }

  /**
   * Emits some code for the rank of each block that a multicast to an address names in its mask.
   */
  void forEachReceiver(Operand mask, Operand generic, Consumer<Operand> code) {
    Operand size = out.input(Input.CLUSTER_SIZE);
    out.misuse(
        out.op(NE, U32, out.op(SHR, U32, out.field(mask, 0, Region.MOST_PEERS), size), 0),
        "out of bounds: the multicast mask names a block that the cluster does not have");
    for (int rank = 0; rank < Region.MOST_PEERS; rank++) {
      Operand block = Emitter.number(rank);
      out.when(
          out.op(AND, U8, out.field(mask, rank, 1), out.op(GT, U32, size, rank)),
          () -> {
            requireAlive(inBlock(generic, block));
            code.accept(block);
          });
    }
  }

  /** Whether the module has a way to another block's shared memory. */
  boolean reachesPeers() {
    return lifetime != null;
  }

  /** Makes it a race if the block that owns an address may not have started. */
  void requireAlive(Operand generic) {
    if (lifetime != null) {
      Operand mark = symbols.addressOf(lifetime);
      Operand peer = peerOf(generic);
      out.when(
          out.op(
              AND,
              U8,
              out.not(Emitter.register(allStarted)),
              out.op(AND, U8, isShared(generic), out.op(NE, U64, peer, 0))),
          () ->
              out.emit(
                  new Load(
                      List.of(out.newRegister()),
                      U32,
                      out.op(ADD, U64, mark, out.op(SHL, U64, peer, Region.PEER_SHIFT)),
                      Mode.WEAK)));
    }
  }

  void passClusterBarrier() {
    out.set(allStarted, Operand.ONE);
  }

  /** Hears of work in the block's own shared memory that its end does not wait for. */
  void noteUnjoinedWork() {
    hasUnjoinedWork = true;
  }

  /** Marks the start of the block, or ends the thread with an exit that frees its shared memory. */
  void markLifetime(boolean ends) {
    if (ends && hasUnjoinedWork) {
      out.emit(new Exit(true));
      return;
    }
    if (lifetime == null) {
      return;
    }
    Operand mark = symbols.addressOf(lifetime);
    Operand clustered = out.op(GT, U32, out.input(Input.CLUSTER_SIZE), 1);
    if (ends) {
      out.when(clustered, () -> out.emit(new Exit(true)));
    } else {
      out.when(
          out.op(AND, U8, clustered, out.op(EQ, U32, out.input(Input.THREAD), 0)),
          () -> out.emit(new Store(List.of(Operand.ONE), U32, mark, Mode.WEAK)));
    }
  }

  /** Every GPU's copy, given GPU 0's. */
  List<Operand> replicas(Operand first, int gpus) {
    return IntStream.range(0, gpus)
        .mapToObj(gpu -> out.op(ADD, U64, first, (long) gpu << Region.OFFSET_BITS))
        .toList();
  }

  private Operand variableOf(Operand generic) {
    return out.op(
        SHR,
        U64,
        out.op(
            ADD,
            U64,
            out.op(SUB, U64, generic, out.input(Input.SHARED_BASE)),
            1L << (Region.OFFSET_BITS - 1)),
        Region.OFFSET_BITS);
  }
}
