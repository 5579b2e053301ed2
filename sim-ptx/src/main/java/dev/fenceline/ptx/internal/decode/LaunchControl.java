package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.DIV;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.REM;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.internal.program.Operator.XOR;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Cancellations;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.TileOperation;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.internal.program.tile.TileMisuse;
import dev.fenceline.internal.program.tile.TilePlan;
import dev.fenceline.internal.program.tile.TileWork;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * {@code clusterlaunchcontrol}: PTX ISA 9.7.13.17 and 9.7.13.18. Who cancels whom is one of a
 * check's {@code Choices}, so a cluster that is to be cancelled ends as it starts, and the answer
 * to a try follows from how many came before it.
 */
final class LaunchControl {
  private static final int ANSWER_BYTES = 16;

  /** An answer is opaque, so its bits do not pass for an index. */
  private static final long SCRAMBLE = 0x5A17_C3E9_6B2D_84F1L;

  private static final String AXES = "xyz";

  /** Writes an answer. Its inputs are the address, the two halves, and the issuer's rank. */
  private record Answer() implements TileWork {
    @Override
    public String name() {
      return "try_cancel";
    }

    @Override
    public TilePlan plan(long[] inputs) {
      if (inputs[0] % ANSWER_BYTES != 0) {
        throw new TileMisuse("the answer of `try_cancel` needs 16 aligned bytes");
      } else if (inputs[3] != 0) {
        throw TileMisuse.unsupported(
            "a `try_cancel` by another block than its cluster's first is not supported");
      }
      TileData answer = new TileData(ANSWER_BYTES);
      answer.set(0, Long.BYTES, inputs[1]);
      answer.set(Long.BYTES, Long.BYTES, inputs[2]);
      return new TilePlan(
          List.of(),
          List.of(Tile.of(Proxy.ASYNC, inputs[0], ANSWER_BYTES)),
          ANSWER_BYTES,
          read -> List.of(answer));
    }
  }

  /** Stops a run in which a cluster ends without having cancelled one that never ran. */
  private record Unshared() implements TileWork {
    @Override
    public String name() {
      return "try_cancel";
    }

    @Override
    public TilePlan plan(long[] inputs) {
      throw TileMisuse.unsupported(Cancellations.IMPOSSIBLE);
    }
  }

  private final Emitter out;
  private final Symbols symbols;
  private final Declaration tries;
  private final Emitter.Insertion start;

  /** 1 once the thread has seen a try fail. */
  private final int failed;

  private boolean cancels;

  LaunchControl(Emitter out, Symbols symbols, Routine kernel) {
    this.out = out;
    this.symbols = symbols;
    tries =
        new Declaration(
            kernel.spot(), "the count of try_cancel", "shared", "u32", 4, 1, 0, false, List.of());
    start = out.reserve();
    failed = out.newCounter();
  }

  void decode(Step s) {
    s.takeOne("b128");
    s.expect(2);
    if (s.takeOne("try_cancel", "query_cancel").equals("try_cancel")) {
      cancel(s);
    } else {
      query(s);
    }
  }

  void leave() {
    if (!cancels) {
      return;
    }
    out.insert(
        start,
        () -> {
          out.when(isCancelled(), () -> out.emit(new Exit()));
          out.when(
              out.op(EQ, U32, out.input(Input.THREAD), 0),
              () ->
                  out.emit(
                      new Store(List.of(Operand.ZERO), U32, symbols.addressOf(tries), Mode.WEAK)));
          BlockBarriers.meetUnseen(out, false);
        });
    BlockBarriers.meetUnseen(out, true);
    out.when(
        out.op(
            EQ,
            U32,
            out.op(OR, U32, out.input(Input.THREAD), symbols.special("%cluster_ctarank")),
            0),
        () -> {
          Operand made =
              out.define(
                  target -> new Load(List.of(target), U32, symbols.addressOf(tries), Mode.WEAK));
          out.when(
              out.op(LT, U64, taken(out.op(ADD, U64, made, 1)), clusters()),
              () ->
                  out.emit(
                      new TileOperation(
                          new Unshared(), List.of(), WorkQueue.BULK, null, Instruction.NO_TARGET)));
        });
  }

  private void cancel(Step s) {
    s.takeOne("async");
    s.takeOne("mbarrier::complete_tx::bytes");
    boolean multicast = s.take("multicast::cluster::all");
    String space = Addresses.space(s);
    Addresses addresses = symbols.addresses();
    Operand slot = addresses.of(s, 0, space);
    Operand mbarrier = addresses.of(s, 1, space);
    cancels = true;
    out.misuse(Emitter.register(failed), "`try_cancel` must not follow one that was seen to fail");
    Operand before =
        out.define(
            target ->
                new Atomic(
                    target,
                    ADD,
                    U32,
                    symbols.addressOf(tries),
                    Operand.ONE,
                    Operand.ZERO,
                    Mode.of(Order.RELAXED, Scope.CTA)));
    Operand taken = taken(out.op(ADD, U64, before, 1));
    List<Operand> first = new ArrayList<>();
    Operand rest = taken;
    for (int i = 0; i < AXES.length(); i++) {
      char axis = AXES.charAt(i);
      Operand along = symbols.special("%nclusterid." + axis);
      first.add(
          out.op(
              MUL, U32, out.op(REM, U32, rest, along), symbols.special("%cluster_nctaid." + axis)));
      rest = out.op(DIV, U32, rest, along);
    }
    first.add(out.op(LT, U64, taken, clusters()));
    Operand low = out.op(XOR, U64, out.pack(first.subList(0, 2), Integer.SIZE), SCRAMBLE);
    Operand high = out.op(XOR, U64, out.pack(first.subList(2, 4), Integer.SIZE), SCRAMBLE);
    Operand own = symbols.special("%cluster_ctarank");
    BiConsumer<Operand, Operand> answer =
        (address, counter) ->
            out.emit(
                new TileOperation(
                    new Answer(),
                    List.of(address, low, high, own),
                    null,
                    counter,
                    Instruction.NO_TARGET));
    if (!multicast) {
      answer.accept(slot, mbarrier);
      return;
    }
    addresses.forEachReceiver(
        out.op(SUB, U32, out.op(SHL, U32, Operand.ONE, out.input(Input.CLUSTER_SIZE)), 1),
        slot,
        rank -> answer.accept(addresses.inBlock(slot, rank), addresses.inBlock(mbarrier, rank)));
  }

  private void query(Step s) {
    List<Operand> words = new ArrayList<>();
    for (int half : s.halves(s.argument(1))) {
      Operand bits = out.op(XOR, U64, Emitter.register(half), SCRAMBLE);
      words.addAll(
          List.of(out.field(bits, 0, Integer.SIZE), out.field(bits, Integer.SIZE, Integer.SIZE)));
    }
    Operand succeeded = out.op(EQ, U32, words.get(3), 1);
    if (s.take("is_canceled")) {
      s.takeOne("pred");
      out.set(failed, out.op(OR, U8, Emitter.register(failed), out.not(succeeded)));
      s.result(succeeded);
      return;
    }
    s.takeOne("b32");
    String form =
        s.takeOne(
            "get_first_ctaid", "get_first_ctaid::x", "get_first_ctaid::y", "get_first_ctaid::z");
    out.misuse(
        out.not(succeeded), "`get_first_ctaid` needs the answer of a `try_cancel` that succeeded");
    if (form.contains("::")) {
      s.result(words.get(AXES.indexOf(form.charAt(form.length() - 1))));
      return;
    }
    s.takeOne("v4");
    for (int axis = 0; axis < AXES.length(); axis++) {
      out.set(s.target(s.vector(0, 4).get(axis)), words.get(axis));
    }
  }

  private Operand isCancelled() {
    Cancellations way = out.grounds().choices().cancellations();
    if (way.stride() != 0) {
      return way.stride() > 0
          ? out.op(GE, U64, own(), way.stride())
          : out.op(LT, U64, out.op(ADD, U64, own(), 1), clusters());
    }
    return out.op(LT, U64, lookUp(way.predecessors(), own()), clusters());
  }

  /** The cluster that a try with some number, from 1, takes; if it is past the last, none. */
  private Operand taken(Operand number) {
    Cancellations way = out.grounds().choices().cancellations();
    if (way.stride() != 0) {
      return out.op(ADD, U64, own(), out.op(MUL, U64, number, way.stride()));
    }
    Operand cluster = own();
    for (int step = 0; step < Cancellations.FEW; step++) {
      cluster =
          out.select(out.op(GT, U64, number, step), lookUp(way.successors(), cluster), cluster);
    }
    return cluster;
  }

  /** A launch with fewer clusters than a table has breaks its chains at those that it lacks. */
  private Operand lookUp(int table, Operand cluster) {
    Operand entry =
        out.field(
            out.op(SHR, U64, Emitter.number(table), out.op(MUL, U64, cluster, Cancellations.BITS)),
            0,
            Cancellations.BITS);
    return out.select(
        out.op(LT, U64, cluster, clusters()), entry, Emitter.number(Cancellations.NONE));
  }

  private Operand own() {
    Operand number = Operand.ZERO;
    for (char axis : "zyx".toCharArray()) {
      number =
          out.op(
              ADD,
              U64,
              out.op(MUL, U64, number, symbols.special("%nclusterid." + axis)),
              symbols.special("%clusterid." + axis));
    }
    return number;
  }

  private Operand clusters() {
    return out.op(
        MUL,
        U64,
        symbols.special("%nclusterid.x"),
        out.op(MUL, U64, symbols.special("%nclusterid.y"), symbols.special("%nclusterid.z")));
  }
}
