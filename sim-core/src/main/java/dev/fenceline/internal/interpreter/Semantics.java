package dev.fenceline.internal.interpreter;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.model.Indivisibility;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.tile.TensorCopy;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** What an instruction means under a memory model and a list of granted assumptions. */
public final class Semantics {
  private record Use(int thread, int pc) {}

  private final MemoryModel model;
  private final List<Grant> grants;
  private final Set<Assumption> granted = EnumSet.noneOf(Assumption.class);
  private final Map<Assumption, Map<Use, Boolean>> uses = new EnumMap<>(Assumption.class);
  private final Threads threads;
  private boolean forgets;

  public Semantics(Threads threads, MemoryModel model, List<Grant> grants) {
    this.threads = threads;
    this.model = model;
    this.grants = List.copyOf(grants);
    grants.forEach(grant -> granted.add(grant.assumption()));
  }

  /** Semantics for large runs, which keep no record of {@link #sitesUsing}. */
  public static Semantics forgetful(Threads threads, MemoryModel model, List<Grant> grants) {
    Semantics semantics = new Semantics(threads, model, grants);
    semantics.forgets = true;
    return semantics;
  }

  Semantics copy() {
    Semantics copy = new Semantics(threads, model, grants);
    uses.forEach((assumption, known) -> copy.uses.put(assumption, new LinkedHashMap<>(known)));
    return copy;
  }

  int version() {
    int version = 0;
    for (Map<Use, Boolean> known : uses.values()) {
      version += known.size();
    }
    return version;
  }

  /** Whether an assumption is granted at any line. */
  public boolean grants(Assumption assumption) {
    return granted.contains(assumption);
  }

  public MemoryModel model() {
    return model;
  }

  /** The lines at which an assumption has made a difference so far. */
  public List<Site> sitesUsing(Assumption assumption) {
    return uses.getOrDefault(assumption, Map.of()).entrySet().stream()
        .filter(Map.Entry::getValue)
        .map(use -> threads.site(use.getKey().thread(), use.getKey().pc()))
        .distinct()
        .toList();
  }

  /** Whether two racing accesses are excused because their values are equal. */
  public boolean excuses(Event a, Event b) {
    return a.value() == b.value()
        && !isUnknown(a)
        && !isUnknown(b)
        && ((isVolatileStore(a) && isVolatileStore(b))
            || areOneTensorStore(a, b)
            || holds(Assumption.SAME_VALUE_RACES, a.thread(), a.pc())
            || holds(Assumption.SAME_VALUE_RACES, b.thread(), b.pc()));
  }

  private boolean areOneTensorStore(Event a, Event b) {
    Threads.Place first = threads.place(a.thread());
    Threads.Place second = threads.place(b.thread());
    return a.pc() == b.pc()
        && a.isWrite()
        && b.isWrite()
        && first.blockId() == second.blockId()
        && first.thread() != second.thread()
        && first.thread() / Machine.WARP == second.thread() / Machine.WARP
        && TensorCopy.isStore(threads.instruction(a.thread(), a.pc()))
        && threads.holds(Assumption.EQUAL_TENSOR_STORES);
  }

  private static boolean isUnknown(Event event) {
    return event.taint() != null && event.taint().isUnknown();
  }

  private static boolean isVolatileStore(Event event) {
    return event.isWrite() && event.access().mode().isVolatile();
  }

  /** Whether an access's meaning depends on whether some wait polls its bytes. */
  public boolean watchesPolledWords() {
    return granted.contains(Assumption.PLAIN_FLAGS) || granted.contains(Assumption.FLAGS_RELEASE);
  }

  boolean fencesLaunch(int thread, int pc) {
    return holds(Assumption.LAUNCH_FENCES, thread, pc);
  }

  /**
   * The qualifiers with which an instruction accesses memory.
   *
   * @param polls whether it is in the body of a wait
   * @param polled whether some wait reads its bytes
   */
  Mode mode(int thread, int pc, Mode written, boolean writes, boolean polls, boolean polled) {
    return model == MemoryModel.PTX && granted.isEmpty()
        ? written
        : mode(model, written, writes, polls, polled, assumption -> holds(assumption, thread, pc));
  }

  /** The same for any engine; {@code holds} is asked only where its answer makes a difference. */
  public static Mode mode(
      MemoryModel model,
      Mode written,
      boolean writes,
      boolean polls,
      boolean polled,
      Predicate<Assumption> holds) {
    // The assumptions about flags speak of a thread's own loads and stores, not of transfers.
    if (model == MemoryModel.PTX
        && (written.proxy() == Proxy.FABRIC
            || written.proxy() == Proxy.ASYNC
            || written.proxy() == Proxy.TENSORMAP)) {
      return written;
    }
    if (written.tensorCore() != null) {
      // Sequential consistency knows no proxies, but does not complete an operation any sooner.
      return new Mode(Order.WEAK, Scope.CTA, Proxy.GENERIC, false, false, written.tensorCore());
    }
    Mode mode = written;
    if (polled && !mode.order().isStrong() && holds.test(Assumption.PLAIN_FLAGS)) {
      mode = new Mode(Order.RELAXED, Scope.SYS, mode.proxy());
    }
    boolean strong = mode.order().isStrong();
    if (model == MemoryModel.SC) {
      return strong ? Mode.of(Order.ACQ_REL, Scope.SYS) : mode.isVolatile() ? mode : Mode.WEAK;
    }
    boolean acquires = mode.order().acquires();
    boolean releases = mode.order().releases();
    boolean narrow = mode.scope() != Scope.SYS;
    boolean gainsAcquire =
        strong && polls && (narrow || !acquires) && holds.test(Assumption.POLLS_ACQUIRE);
    boolean gainsRelease =
        strong && writes && polled && (narrow || !releases) && holds.test(Assumption.FLAGS_RELEASE);
    if (!gainsAcquire && !gainsRelease) {
      return mode;
    }
    Order order =
        !(releases || gainsRelease)
            ? Order.ACQUIRE
            : acquires || gainsAcquire ? Order.ACQ_REL : Order.RELEASE;
    return new Mode(order, Scope.SYS, mode.proxy());
  }

  /** The size of the aligned parts of an access that do not tear. */
  int unit(int thread, int pc, Mode mode, int width, int total) {
    return width == total
        ? total
        : unit(model, mode, width, total, assumption -> holds(assumption, thread, pc));
  }

  /** The same for any engine. */
  public static int unit(
      MemoryModel model, Mode mode, int width, int total, Predicate<Assumption> holds) {
    if (mode.proxy() == Proxy.FABRIC) {
      return total;
    }
    if (mode.order().isStrong() && width < total && holds.test(Assumption.ATOMIC_128)) {
      return Indivisibility.LINE;
    }
    if (model == MemoryModel.SC) {
      return total;
    }
    if (width < Math.min(16, total) && holds.test(Assumption.ATOMIC_16)) {
      return Math.min(16, total);
    }
    return width < Math.min(8, total) && holds.test(Assumption.ATOMIC_8)
        ? Math.min(8, total)
        : width;
  }

  private boolean holds(Assumption assumption, int thread, int pc) {
    if (forgets && granted.contains(assumption) && grants.contains(Grant.everywhere(assumption))) {
      return true;
    }
    return granted.contains(assumption)
        && uses.computeIfAbsent(assumption, unused -> new LinkedHashMap<>())
            .computeIfAbsent(
                new Use(thread, pc),
                use -> grants.stream().anyMatch(grant -> covers(grant, assumption, use)));
  }

  private boolean covers(Grant grant, Assumption assumption, Use use) {
    return grant.assumption() == assumption
        && (grant.file() == null
            || threads.site(use.thread(), use.pc()).passesThrough(grant.file(), grant.line()));
  }
}
