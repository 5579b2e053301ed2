package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/** Strong stores, atomics and fences, a lane at a time. */
final class StrongAccesses implements Patterns.Acquirer<Release> {
  private final ProofRun run;
  private final Accessor by;

  // The lane that is acquiring.
  private @Nullable Warp acquiring;
  private int acquiringLane;
  private boolean onlyTransfers;

  private boolean hasFenceOrder;

  StrongAccesses(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  void store(Warp warp, int lane, Step step) {
    Storage storage = locate(warp, lane, step);
    long offset = run.addresses.offset;
    Mode mode = modeOf(warp, step, storage, offset);
    int width = step.type().bytes();
    int unit = run.qualifiers.unit(warp, step, mode);
    if (unit == step.bytes()) {
      write(
          run.words.access(storage, offset, unit, width, mode.scope(), true),
          mode,
          bits(warp, lane, step, 0, unit),
          false);
      return;
    }
    // No time can name one element of a vector without the others, so the head names none.
    Release head = mode.order().releases() ? warp.release(lane, run.joins) : null;
    for (int done = 0; done < step.bytes(); done += unit) {
      SyncWord word = run.words.access(storage, offset + done, unit, width, mode.scope(), true);
      StrongWrite write = run.chains.newWrite(word, mode.scope(), head);
      write.whole = run.qualifiers.isWhole(warp, step, mode);
      run.chains.append(word, write, bits(warp, lane, step, done, unit), false);
    }
    warp.tick();
  }

  /** Any atomic but a poll. */
  void atomic(Warp warp, int lane, Step step) {
    Atomic atomic = (Atomic) step.instruction;
    Storage storage = locate(warp, lane, step);
    long offset = run.addresses.offset;
    Mode mode = modeOf(warp, step, storage, offset);
    int bytes = step.bytes();
    SyncWord word = run.words.access(storage, offset, bytes, bytes, mode.scope(), true);
    boolean used = Probe.isUsed(warp.code, step);
    if (word.startsUnwritten && !word.isWritten() && (used || atomic.operator() != Operator.EXCH)) {
      run.failLater(FindingKind.MISUSE, by.position());
    }
    Operation operation =
        new Operation(atomic.operator(), atomic.type(), warp.read(step.inputs[1], lane));
    Version source = word.last;
    if (!used && atomic.operator() != Operator.EXCH) {
      run.chains.update(word, newWrite(word, mode), operation);
      return;
    }
    // Its place in the chain is fixed, or the proof is lost, so it has one write to observe.
    word.exchanged = true;
    run.words.requireExact(word, source);
    run.chains.requireAfterLast(word);
    StrongRead read = new StrongRead(by, mode.scope());
    if ((step.outputs.length > 0 || run.model == MemoryModel.SC)
        && source.isMorallyStrongWith(read)) {
      observe(word, source, mode);
    }
    if (used) {
      warp.registers[step.outputs[0] + lane] = Arithmetic.normalise(atomic.type(), source.value);
    }
    write(word, mode, operation.applyTo(source.value), true);
  }

  /** Adds the accessor's store, or the write of its atomic, to a word. */
  void write(SyncWord word, Mode mode, long value, boolean atomic) {
    if (word.mbarrier != null) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, word.name(), by.position());
    }
    run.chains.append(
        word, newWrite(word, mode), value & (-1L >>> (Long.SIZE - Byte.SIZE * word.bytes)), atomic);
  }

  /** The accessor's write, after which its thread's time moves on. */
  StrongWrite newWrite(SyncWord word, Mode mode) {
    Warp warp = by.warp;
    warp.join(by.lane, run.joins);
    Release head = mode.order().releases() ? warp.asHead(by.lane) : null;
    StrongWrite write = run.chains.newWrite(word, mode.scope(), head);
    warp.tick();
    return write;
  }

  /** A {@code fence.sc} counts as {@code fence.acq_rel}, since its place among others is open. */
  void fence(Warp warp, int lane, Order order, Scope scope) {
    hasFenceOrder |= order == Order.SC;
    if (order.acquires()) {
      acquireAll(warp, lane, scope, false);
      if (run.hasRoutes) {
        run.fences.acquire(warp, lane, scope);
      }
    }
    if (order.releases()) {
      Release head = warp.release(lane, run.joins);
      warp.patterns[lane] = warp.patterns[lane].releasing(head, scope);
      if (run.hasRoutes && scope == Scope.SYS) {
        warp.block.fabric.released(warp, lane, head);
      }
    }
  }

  /**
   * Whether a {@code fence.sc} has run, so that a stale value may be ruled out though it seems not.
   */
  boolean hasFenceOrder() {
    return hasFenceOrder;
  }

  /** A thread ends only after the transfers that it has seen complete. */
  void acquireTransfers(Warp warp, int lane) {
    acquireAll(warp, lane, Scope.CTA, true);
  }

  /** Lets the accessor's strong read observe some writes of a word. */
  void observe(SyncWord word, Version source, Mode mode) {
    ReleaseHeads<Release> heads = source.heads(run.joins);
    long address = word.address(by.route);
    if (run.hasRoutes && heads != null) {
      by.warp.block.fabric.observed(
          by.warp, by.lane, address, new CarriedPatterns.Sighting(heads, source.isThroughFabric()));
    }
    observe(by.warp, by.lane, address, heads, mode);
  }

  /** Lets a strong read come by some heads, and acquire them if it does. */
  void observe(
      Warp warp, int lane, long address, @Nullable ReleaseHeads<Release> heads, Mode mode) {
    warp.patterns[lane] = warp.patterns[lane].observing(address, heads);
    if (mode.order().acquires()) {
      acquiring = warp;
      acquiringLane = lane;
      onlyTransfers = false;
      warp.patterns[lane] = warp.patterns[lane].acquiringAt(address, mode.scope(), this);
    }
  }

  @Override
  public Scope distanceTo(Release head) {
    return head.distanceTo(requireNonNull(acquiring).block.place);
  }

  @Override
  public void follow(Release head) {
    if (head.place() == null) {
      run.copies.awaited(head);
    }
    if (head.place() == null || !onlyTransfers) {
      requireNonNull(acquiring).follow(acquiringLane, head, run.joins);
    }
  }

  private void acquireAll(Warp warp, int lane, Scope scope, boolean transfers) {
    acquiring = warp;
    acquiringLane = lane;
    onlyTransfers = transfers;
    warp.patterns[lane] = warp.patterns[lane].acquiringAll(scope, this);
  }

  private Storage locate(Warp warp, int lane, Step step) {
    by.of(warp, 1 << lane, step.pc);
    return run.addresses.require(
        warp, lane, step.pc, warp.read(step.inputs[0], lane), step.bytes(), step.bytes(), true);
  }

  private Mode modeOf(Warp warp, Step step, Storage storage, long offset) {
    Mode mode = run.qualifiers.modeAt(warp, step, storage, offset);
    Page page = storage.page(offset, Page.WIDEST_GRANULE);
    SyncWord word = page.word(page.granuleOf(offset));
    if (mode.proxy() != Proxy.GENERIC
        || !mode.order().isStrong()
        || (word != null && word.mbarrier != null)) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
    }
    return mode;
  }

  /** Some of the bytes that a store writes. */
  private static long bits(Warp warp, int lane, Step step, int from, int bytes) {
    int width = step.type().bytes();
    long bits = 0;
    for (int at = 0; at < bytes; at += width) {
      long element = warp.read(step.inputs[1 + (from + at) / width], lane);
      bits |= (element & (-1L >>> (Long.SIZE - Byte.SIZE * width))) << (Byte.SIZE * at);
    }
    return bits;
  }
}
