package dev.fenceline.internal.program.edit;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an instruction orders, without its operands.
 *
 * @param proxy that of an access, a proxy fence or a drain; a fabric fence's producer
 * @param consumer a fabric fence's other proxy
 */
public record InstructionOrdering(
    Kind kind, Order order, Scope scope, Proxy proxy, Proxy consumer) {
  /** The instructions that can order anything. */
  public enum Kind {
    LOAD,
    STORE,
    ATOM,
    RED,
    MBARRIER_ARRIVE,
    MBARRIER_WAIT,
    FENCE,
    PROXY_FENCE,
    ALIAS_FENCE,
    FABRIC_FENCE,
    DRAIN,
    BLOCK_BARRIER,
    WARP_BARRIER,
    CLUSTER_BARRIER
  }

  public static final InstructionOrdering BLOCK_BARRIER = plain(Kind.BLOCK_BARRIER, Proxy.GENERIC);
  public static final InstructionOrdering ALIAS_FENCE = plain(Kind.ALIAS_FENCE, Proxy.GENERIC);

  public static InstructionOrdering fence(Order order, Scope scope) {
    return access(Kind.FENCE, Mode.of(order, scope));
  }

  public static InstructionOrdering proxyFence(Proxy proxy) {
    return plain(Kind.PROXY_FENCE, proxy);
  }

  public static InstructionOrdering fabricFence(Order order, Proxy producer, Proxy consumer) {
    return new InstructionOrdering(Kind.FABRIC_FENCE, order, Scope.SYS, producer, consumer);
  }

  /** Null for an instruction that orders nothing, whatever its qualifiers. */
  public static @Nullable InstructionOrdering of(Instruction instruction) {
    if (instruction instanceof Instruction.Load load) {
      return access(Kind.LOAD, load.mode());
    } else if (instruction instanceof Instruction.Store store) {
      return access(Kind.STORE, store.mode());
    } else if (instruction instanceof Instruction.Atomic atomic) {
      return access(atomic.target() == Instruction.NO_TARGET ? Kind.RED : Kind.ATOM, atomic.mode());
    } else if (instruction instanceof Instruction.Fence fence) {
      return fence(fence.order(), fence.scope());
    } else if (instruction instanceof Instruction.ProxyFence fence) {
      return proxyFence(fence.proxy());
    } else if (instruction instanceof Instruction.AliasFence) {
      return ALIAS_FENCE;
    } else if (instruction instanceof Instruction.FabricFence fence) {
      return fabricFence(fence.order(), fence.producer(), fence.consumer());
    } else if (instruction instanceof Instruction.Drain drain) {
      return plain(Kind.DRAIN, drain.path());
    } else if (instruction instanceof Instruction.Barrier barrier) {
      return plain(
          barrier.level() != Scope.CTA
              ? Kind.CLUSTER_BARRIER
              : barrier.ofWarp() ? Kind.WARP_BARRIER : Kind.BLOCK_BARRIER,
          Proxy.GENERIC);
    } else if (instruction instanceof Instruction.TestPhase test) {
      return access(Kind.MBARRIER_WAIT, Mode.of(test.order(), Scope.CTA));
    }
    return instruction instanceof Instruction.Mbarrier change
            && change.kind() == Instruction.Mbarrier.Kind.ARRIVE
        ? access(Kind.MBARRIER_ARRIVE, Mode.of(change.order(), Scope.CTA))
        : null;
  }

  private static InstructionOrdering access(Kind kind, Mode mode) {
    Scope scope = mode.order().isStrong() ? mode.scope() : Mode.WEAK.scope();
    return new InstructionOrdering(kind, mode.order(), scope, mode.proxy(), Proxy.GENERIC);
  }

  private static InstructionOrdering plain(Kind kind, Proxy proxy) {
    return new InstructionOrdering(kind, Order.ACQ_REL, Scope.CTA, proxy, Proxy.GENERIC);
  }

  public InstructionOrdering with(Order newOrder, Scope newScope) {
    return access(kind, new Mode(newOrder, newScope, proxy));
  }

  /** The {@code atom} that does what this {@code red} does, and can also acquire. */
  public InstructionOrdering asAtom() {
    return new InstructionOrdering(Kind.ATOM, order, scope, proxy, consumer);
  }

  /** Whether it is a load, a store or an atomic. */
  public boolean isAccess() {
    return kind.compareTo(Kind.RED) <= 0;
  }

  /** Whether it does nothing but order, and so can be dropped. */
  public boolean standsAlone() {
    return kind.compareTo(Kind.FENCE) >= 0;
  }

  public boolean isBarrier() {
    return kind.compareTo(Kind.BLOCK_BARRIER) >= 0;
  }

  /** The orders that PTX has for it, weakest first; none where it has no such qualifier. */
  public List<Order> orders() {
    if (proxy != Proxy.GENERIC && !order.isStrong()) {
      return List.of();
    }
    return switch (kind) {
      case LOAD -> List.of(Order.WEAK, Order.RELAXED, Order.ACQUIRE);
      case STORE -> List.of(Order.WEAK, Order.RELAXED, Order.RELEASE);
      case ATOM -> List.of(Order.RELAXED, Order.ACQUIRE, Order.RELEASE, Order.ACQ_REL);
      case RED, MBARRIER_ARRIVE -> List.of(Order.RELAXED, Order.RELEASE);
      case MBARRIER_WAIT -> List.of(Order.RELAXED, Order.ACQUIRE);
      case FENCE -> List.of(Order.ACQUIRE, Order.RELEASE, Order.ACQ_REL, Order.SC);
      default -> List.of();
    };
  }

  /** Whether it has a scope to choose. */
  public boolean isScoped() {
    return (isAccess() || kind == Kind.FENCE) && order.isStrong();
  }

  /** Each form that is one step weaker: in its order first, then in its scope. */
  public List<InstructionOrdering> weaker() {
    List<Order> below =
        orders().stream().filter(other -> other != order && implies(order, other)).toList();
    List<InstructionOrdering> steps = new ArrayList<>();
    below.stream()
        .filter(low -> below.stream().noneMatch(high -> high != low && implies(high, low)))
        .forEach(low -> steps.add(with(low, scope)));
    if (isScoped() && scope != Scope.CTA) {
      steps.add(with(order, scope == Scope.SYS ? Scope.GPU : Scope.CTA));
    }
    return steps;
  }

  /** Whether one order gives all that another does. */
  public static boolean implies(Order strong, Order weak) {
    return strong.compareTo(weak) >= 0
        && (strong.acquires() || !weak.acquires())
        && (strong.releases() || !weak.releases());
  }

  /** As PTX spells it, such as {@code st.release.sys}. */
  @Override
  public String toString() {
    String qualifiers = "." + Words.of(order) + (isScoped() ? "." + Words.of(scope) : "");
    return switch (kind) {
      case LOAD -> "ld" + qualifiers;
      case STORE -> "st" + qualifiers;
      case ATOM, RED, FENCE -> Words.of(kind) + qualifiers;
      case MBARRIER_ARRIVE -> "mbarrier.arrive" + qualifiers;
      case MBARRIER_WAIT -> "mbarrier.try_wait" + qualifiers;
      case PROXY_FENCE -> "fence.proxy." + Words.of(proxy);
      case ALIAS_FENCE -> "fence.proxy.alias";
      case FABRIC_FENCE ->
          "fence.proxy."
              + Words.of(consumer)
              + "::"
              + Words.of(proxy)
              + ".alias"
              + qualifiers
              + ".sys";
      case DRAIN -> proxy == Proxy.FABRIC ? "fabric.wait" : "cp.async.bulk.wait_group";
      case BLOCK_BARRIER -> "bar.sync";
      case WARP_BARRIER -> "bar.warp.sync";
      case CLUSTER_BARRIER -> "barrier.cluster";
    };
  }
}
