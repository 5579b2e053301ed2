package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.kernel.Type.U32;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.List;

/** Fences and the cluster barrier; it hands the other barriers on. */
final class Synchronisation {

  private final Emitter out;
  private final Addresses addresses;
  private final Warps warps;
  private final BlockBarriers barriers;
  private boolean meetsCluster;

  Synchronisation(Emitter out, Addresses addresses, Warps warps) {
    this.addresses = addresses;
    this.out = out;
    this.warps = warps;
    barriers = new BlockBarriers(out, warps);
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    switch (s.name()) {
      case "fence", "membar" -> {
        s.expect(0);
        if (s.has("async::generic") && s.take("proxy")) {
          s.take("async::generic");
          restrictedProxyFence(s);
        } else if (s.take("proxy")) {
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
          cluster(s, aligned);
        } else {
          barriers.decode(s, aligned);
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  /** No barrier or warp operation waits for a thread that has exited. */
  void leave() {
    if (meetsCluster || warps.takesAttendance()) {
      out.when(
          meetsCluster ? Operand.ONE : out.input(Input.LANES_DIVERGE),
          () -> out.emit(new Instruction.Depart()));
    }
    barriers.leave();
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

  private void restrictedProxyFence(Step s) {
    s.takeOne("cluster");
    boolean releases = s.takeOne("release", "acquire").equals("release");
    s.takeOne(releases ? "sync_restrict::shared::cta" : "sync_restrict::shared::cluster");
    (releases
            ? List.of(Restriction.RELEASE_TO_ASYNC, Restriction.OWN_SHARED)
            : List.of(Restriction.CLUSTER_SHARED, Restriction.ACQUIRE_FOR_ASYNC))
        .forEach(part -> out.emit(new Instruction.RestrictedFence(part)));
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
                  : space.equals("global") ? Region.Space.GLOBAL : Region.Space.SHARED,
              space.equals("shared::cta")));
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

  private void cluster(Step s, boolean aligned) {
    s.expect(0);
    meetsCluster = true;
    if (aligned) {
      warps.requireOneInstruction(warps.wholeWarp(), barriers.numberOf(s, true));
    }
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
}
