package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.flow.Kernel;
import dev.fenceline.ptx.internal.flow.Node;
import dev.fenceline.ptx.internal.module.Spot;
import java.util.HashMap;
import java.util.Map;

/** Fences, and the barriers of blocks and clusters. */
final class Synchronisation {
  private static final int VOTE_SHIFT = 16;

  private final Emitter out;
  private final Addresses addresses;
  private final Warps warps;
  private final Map<Spot, Integer> alignedBarriers = new HashMap<>();

  Synchronisation(Emitter out, Addresses addresses, Warps warps) { this.addresses = addresses;
    this.out = out;
    this.warps = warps;
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    switch (s.name()) {
      case "fence", "membar" -> {
        s.expect(0);
        if (s.take("proxy")) {
          proxyFence(s);
        } else {
          fence(s);
        }
      }
      case "bar", "barrier" -> {
        boolean aligned = s.take("aligned") || s.name().equals("bar");
        if (s.take("warp")) {
          warps.barrier(s);
        } else if (s.take("cluster")) {
          cluster(s);
        } else {
          block(s, aligned);
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  /** Keeps an exiting thread answering "not here" to its block's barriers until all have exited. */
  void leave() {
    out.when(
        out.input(Input.EARLY_EXITS),
        () ->
            out.emit(
                new Exchange(
                    Instruction.NO_TARGET,
                    Exchange.Kind.LEAVE,
                    out.input(Input.BLOCK_SIZE),
                    Operand.ZERO,
                    Operand.ZERO)));
  }

  private void fence(Step s) {
    boolean old = s.name().equals("membar");
    Order order = old ? Order.SC : s.order(Order.ACQ_REL, "sc", "acq_rel", "acquire", "release");
    Scope scope = old && s.take("gl") ? Scope.GPU : s.scope().orElseThrow(s::unsupported);
    String restricted =
        s.takeAny("sync_restrict::shared::cta", "sync_restrict::shared::cluster", "mbarrier_init");
    if (restricted.isEmpty()) {
      out.emit(new Fence(order, scope));
      return;
    }
    Restriction restriction =
        restricted.equals("mbarrier_init")
            ? Restriction.MBARRIER_INIT
            : restricted.endsWith("cta") ? Restriction.OWN_SHARED : Restriction.CLUSTER_SHARED;
    if (scope != Scope.CLUSTER
        || order != (restriction.releases() ? Order.RELEASE : Order.ACQUIRE)) {
      throw s.unsupported();
    }
    out.emit(new Instruction.RestrictedFence(restriction));
  }

  private void proxyFence(Step s) {
    String kind =
        s.takeOne("async", "generic::fabric", "fabric::generic", "fabric::fabric", "alias");
    if (kind.equals("alias")) {
      out.emit(new Instruction.AliasFence());
    } else if (kind.equals("async")) {
      String space = s.takeAny("global", "shared::cta", "shared::cluster");
      out.emit(
          new Instruction.ProxyFence(
              Proxy.ASYNC,
              space.isEmpty()
                  ? null
                  : space.equals("global") ? Region.Space.GLOBAL : Region.Space.SHARED));
    } else {
      s.take("alias");
      s.takeOne("sys");
      Order order =
          s.takeOne("acquire", "release").equals("acquire") ? Order.ACQUIRE : Order.RELEASE;
      // PTX names the consumer first.
      out.emit(
          new Instruction.FabricFence(
              order,
              kind.endsWith("fabric") ? Proxy.FABRIC : Proxy.GENERIC,
              kind.startsWith("fabric") ? Proxy.FABRIC : Proxy.GENERIC));
    }
  }

  private void cluster(Step s) {
    s.expect(0);
    if (s.takeOne("arrive", "wait").equals("wait")) {
      s.take("acquire");
      out.emit(new Instruction.ClusterWait());
      addresses.passClusterBarrier();
      return;
    }
    boolean relaxed = s.takeAny("release", "relaxed").equals("relaxed");
    out.emit(
        new Barrier(
            Scope.CLUSTER,
            Operand.ZERO,
            out.op(MUL, U32, out.input(Input.BLOCK_SIZE), out.input(Input.CLUSTER_SIZE)),
            0,
            Operand.ZERO,
            /* waits= */ false,
            /* ofWarp= */ false,
            relaxed));
  }

  private void block(Step s, boolean aligned) {
    s.take("cta");
    String kind = s.takeOne("sync", "arrive", "red");
    boolean votes = kind.equals("red");
    int first = votes ? 1 : 0;
    s.expect(kind.equals("sync") ? 1 : 2 + first, 2 + 2 * first);
    Operand id = out.op(MOVE, U32, s.value(first));
    out.misuse(out.op(GE, U32, id, Kernel.NAMED_BARRIERS), "named barriers run from 0 to 15");
    Operand size = out.input(Input.BLOCK_SIZE);
    boolean counted = s.count() == 2 + 2 * first;
    Operand invited = size;
    Node after = out.label();
    if (counted) {
      Operand count = out.op(MOVE, U32, s.value(first + 1));
      out.misuse(
          out.op(NE, U32, out.op(AND, U32, count, Warps.SIZE - 1), 0),
          "a barrier counts whole warps, so its count must be a multiple of 32");
      // A count is in whole warps, and the last warp of a block may be short.
      Operand whole = out.op(AND, U32, out.op(ADD, U32, size, Warps.SIZE - 1), -Warps.SIZE);
      invited = out.select(out.op(EQ, U32, count, whole), size, count);
      if (!votes) {
        out.when(
            out.op(AND, U8, out.op(NE, U32, count, whole), out.input(Input.SHORT_WARPS)),
            () -> {
              warps.arriveAsOne(id, count, kind.equals("sync"));
              out.jump(after);
            });
      }
    }
    int members = out.newRegister();
    out.set(members, invited);
    Operand tally = Operand.ZERO;
    if (votes) {
      Operand ballot = out.op(OR, U32, out.op(SHL, U32, s.predicate(s.count() - 1), VOTE_SHIFT), 1);
      Operand sum = sum(invited, ballot, counted ? out.op(ADD, U32, id, 1) : Operand.ZERO);
      out.when(out.input(Input.EARLY_EXITS), () -> out.set(members, out.field(sum, 0, VOTE_SHIFT)));
      tally = out.op(SHR, U32, sum, VOTE_SHIFT);
    } else if (!counted) {
      out.when(out.input(Input.EARLY_EXITS), () -> out.set(members, countPresent(s, aligned)));
    }
    out.emit(
        new Barrier(
            Scope.CTA, id, Emitter.register(members), 0, Operand.ZERO, !kind.equals("arrive")));
    out.place(after);
    if (votes) {
      String reduction = s.takeOne("popc", "and", "or");
      s.takeOne("u32", "pred");
      s.result(
          reduction.equals("popc")
              ? tally
              : reduction.equals("or")
                  ? out.op(NE, U32, tally, 0)
                  : out.op(EQ, U32, tally, Emitter.register(members)));
    }
  }

  /** How many threads have not exited. Each also adds the number of its instruction. */
  private Operand countPresent(Step s, boolean aligned) {
    long own =
        aligned
            ? alignedBarriers.computeIfAbsent(s.spot(), unused -> alignedBarriers.size() + 1)
            : 0;
    Operand sum =
        sum(out.input(Input.BLOCK_SIZE), Emitter.number(own << VOTE_SHIFT | 1), Operand.ZERO);
    Operand present = out.field(sum, 0, VOTE_SHIFT);
    if (aligned) {
      out.misuse(
          out.op(NE, U32, sum, out.op(MUL, U32, present, own << VOTE_SHIFT | 1)),
          "other threads of the block are at another barrier instruction; `__syncthreads` and any `.aligned` barrier need them all at the same one");
    }
    return present;
  }

  private Operand sum(Operand members, Operand value, Operand group) {
    return out.define(target -> new Exchange(target, Exchange.Kind.SUM, members, value, group));
  }
}
