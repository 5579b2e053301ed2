package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Proxy;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * A branch in a section on what other sections may have written, as in {@code if (v > *best) *best
 * = v}. If its sides only compute and store, both are run: each store then writes its value or the
 * old one.
 */
final class ConditionalStores {
  private static final int MOST_STORES = 8;

  private record Write(Step step, long address, Symbol value, boolean ifTaken) {}

  /** Whether there was such a branch, which this run was not to take so. */
  boolean passedOver;

  private final ProofRun run;
  private final OpenOrders open;
  private final IdentityHashMap<Step, Integer> rejoins = new IdentityHashMap<>();

  ConditionalStores(ProofRun run, OpenOrders open) {
    this.run = run;
    this.open = open;
  }

  /** Takes a lane of a section to where the sides of a branch meet; returns whether it did. */
  boolean run(Warp warp, int lane, Step branch) {
    if (!(Symbols.of(warp, branch.inputs[0], lane) instanceof Symbol.Applied condition)) {
      return false;
    }
    if (!open.plan.takesBothSides) {
      passedOver = true;
      return false;
    }
    int rejoin = rejoins.computeIfAbsent(branch, unused -> Rejoins.after(warp.code, branch.pc));
    List<Write> writes = new ArrayList<>();
    Lookahead taken = new Lookahead(warp, lane, warp.code.destination(branch));
    Lookahead other = new Lookahead(warp, lane, branch.pc + 1);
    if (Taints.of(warp, branch.inputs[0], lane) != null
        || !follow(taken, rejoin, true, writes)
        || !follow(other, rejoin, false, writes)) {
      return false;
    }
    taken.widenBy(other);
    if (taken.hidesTaint()) {
      return false;
    }
    for (Write write : writes) {
      open.memory.change(
          warp,
          lane,
          write.step(),
          write.address(),
          old ->
              Symbol.either(
                  condition,
                  write.ifTaken() ? write.value() : old,
                  write.ifTaken() ? old : write.value()));
    }
    taken.commit(variable -> Symbol.UNKNOWN);
    return true;
  }

  private boolean follow(Lookahead side, int rejoin, boolean taken, List<Write> writes) {
    side.limit = rejoin;
    for (Step step = side.advance(symbol -> symbol, true);
        side.pc != rejoin;
        step = side.advance(symbol -> symbol, true)) {
      if (step.kind != Step.Kind.STORE
          || step.inputs.length != 2
          || writes.size() == MOST_STORES
          || side.meetsTaint()
          || !(side.input(0) instanceof Symbol.Constant address)) {
        return false;
      }
      // Shared memory would count as written.
      Storage storage =
          run.addresses.find(side.warp, step.pc, address.bits(), step.bytes(), step.bytes());
      if (storage == null
          || storage.region.space() != Region.Space.GLOBAL
          || storage.taints != null) {
        return false;
      }
      Mode mode = run.qualifiers.modeAt(side.warp, step, storage, run.addresses.offset);
      if (mode.order().isStrong() || mode.proxy() != Proxy.GENERIC) {
        return false;
      }
      writes.add(new Write(step, address.bits(), side.input(1), taken));
      side.pc++;
    }
    return true;
  }
}
