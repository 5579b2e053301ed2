package dev.fenceline.internal.interpreter;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Action.Access;
import dev.fenceline.internal.execution.Action.Role;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.PhaseNotes;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.loop.LoopWatch;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.*;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns loads, stores and atomics into an event for each cell that they span. */
public final class Accesses {
  /** The bytes that one instruction accesses, and how. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and on a hot path.
  private record Span(
      int region,
      long offset,
      long firstCell,
      Type type,
      int unit,
      int[] sizes,
      Mode mode,
      Sources address) {}

  /** Decides what an atomic writes: {@code write} takes the value, and what to do afterwards. */
  @FunctionalInterface
  public interface Modifier {
    void accept(ThreadState state, Word old, BiConsumer<Word, Consumer<ThreadState>> write);
  }

  private static final int SHADOW_PHASE_SHIFT = 24;

  private final Interpreter interpreter;
  private final Threads threads;
  private final List<Region> regions;
  private final int[] sharedRank;
  private int sharedCount;

  Accesses(Interpreter interpreter) {
    this.interpreter = interpreter;
    threads = interpreter.threads();
    regions = threads.program().regions();
    sharedRank = new int[regions.size()];
    for (int region = 0; region < sharedRank.length; region++) {
      sharedRank[region] = regions.get(region).space() == Region.Space.SHARED ? sharedCount++ : -1;
    }
    if (regions.size() + (long) threads.count() * sharedCount > Integer.MAX_VALUE) {
      throw new OutOfMemoryError("there are too many copies of shared memory to number");
    }
  }

  void load(ThreadState state, Load load) {
    if (isDropped(state, load)) {
      Word address = interpreter.read(state, load.address());
      if (resolve(state, address, load.type(), load.targets().size(), load.mode(), true, false)
          != null) {
        load.targets().forEach(target -> state.registers.set(target, Word.ZERO));
        state.advance();
      }
      return;
    }
    read(
        state,
        interpreter.read(state, load.address()),
        load.type(),
        load.targets().size(),
        load.mode(),
        (loaded, words) -> {
          for (int i = 0; i < words.length; i++) {
            loaded.registers.set(load.targets().get(i), words[i]);
          }
          loaded.advance();
        });
  }

  private boolean isDropped(ThreadState state, Load load) {
    Operand guard = load.guard();
    if (guard == null) {
      return false;
    }
    Word used = interpreter.read(state, guard);
    // A try of a wait that reads and one that does not are not alike.
    state.controlSettledAt = Math.max(state.controlSettledAt, used.settledAt());
    return used.bits() == 0 && used.taint() == null;
  }

  void store(ThreadState state, Store store) {
    Word[] values = new Word[store.values().size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = interpreter.read(state, store.values().get(i));
    }
    write(
        state,
        interpreter.read(state, store.address()),
        store.type(),
        values,
        store.mode(),
        ThreadState::advance);
  }

  public void read(
      ThreadState state,
      Word address,
      Type type,
      int count,
      Mode mode,
      BiConsumer<ThreadState, Word[]> then) {
    read(state, resolve(state, address, type, count, mode, true, false), count, then);
  }

  public void write(
      ThreadState state,
      Word address,
      Type type,
      Word[] values,
      Mode mode,
      Consumer<ThreadState> then) {
    write(state, resolve(state, address, type, values.length, mode, false, true), values, then);
  }

  /** Reads the word that lies, out of the program's reach, beside one of shared memory. */
  public void readShadow(
      ThreadState state, Word address, int phase, Mode mode, BiConsumer<ThreadState, Word[]> then) {
    read(state, shadow(resolve(state, address, Type.U64, 1, mode, true, false), phase), 1, then);
  }

  public void writeShadow(
      ThreadState state,
      Word address,
      int phase,
      Word value,
      Mode mode,
      Consumer<ThreadState> then) {
    write(
        state,
        shadow(resolve(state, address, Type.U64, 1, mode, false, true), phase),
        new Word[] {value},
        then);
  }

  /** Reads the note that the thread's block keeps, out of the program's reach, on a tensor map. */
  public void readNote(ThreadState state, long map, BiConsumer<ThreadState, Word[]> then) {
    read(state, noteOn(state, map), 1, then);
  }

  public void writeNote(ThreadState state, long map, Consumer<ThreadState> then) {
    write(state, noteOn(state, map), new Word[] {Word.constant(1)}, then);
  }

  private Span noteOn(ThreadState state, long map) {
    int region = 0;
    while (sharedRank[region] != 0) {
      region++;
    }
    long storage = threads.sharedStorage(threads.place(state.thread).blockId(), 0);
    return new Span(
        region,
        0,
        AccessPartition.name(storage, PhaseNotes.offsetFor(map)),
        Type.U64,
        AccessPartition.WORD,
        new int[] {AccessPartition.WORD},
        Mode.of(Order.RELAXED, Scope.CTA),
        Sources.NONE);
  }

  public boolean hasSharedMemory() {
    return sharedCount > 0;
  }

  /** An atomic whose write, if it has one, is up to the caller. */
  public void update(ThreadState state, Word address, Type type, Mode mode, Modifier modifier) {
    update(state, address, type, mode, Role.ATOMIC, modifier);
  }

  public void reduce(
      ThreadState state,
      Word address,
      Operator operator,
      Type type,
      Word operand,
      Mode mode,
      Consumer<ThreadState> then) {
    update(
        state,
        address,
        type,
        mode,
        reductionRole(),
        (loaded, old, write) -> {
          Word result = Word.compute(operator, type, old, operand, Word.ZERO);
          Instruction transfer = threads.instruction(loaded.thread, loaded.pc);
          if (!TaintedUses.stop(
              loaded,
              interpreter.code(loaded.thread),
              transfer,
              1,
              result,
              Taint.stored(result.taint()))) {
            write.accept(result, then);
          }
        });
  }

  public boolean isShared(long address) {
    return isIn(Region.Space.SHARED, address);
  }

  public boolean isIn(Region.Space space, long address) {
    long index = Region.regionOf(address);
    return index >= 0 && index < regions.size() && regions.get((int) index).space() == space;
  }

  private void read(
      ThreadState state, @Nullable Span span, int count, BiConsumer<ThreadState, Word[]> then) {
    if (span != null) {
      state.emit(
          events(state, span, Role.PLAIN, null),
          (loaded, events) -> {
            Word[] words = new Word[count];
            for (int i = 0; i < count; i++) {
              words[i] = element(span, events, i);
            }
            then.accept(loaded, words);
          });
    }
  }

  private void write(
      ThreadState state, @Nullable Span span, Word[] values, Consumer<ThreadState> then) {
    if (span != null) {
      state.effects++;
      state.emit(events(state, span, Role.PLAIN, values), (stored, events) -> then.accept(stored));
    }
  }

  private void update(
      ThreadState state, Word address, Type type, Mode mode, Role role, Modifier modifier) {
    Span span = resolve(state, address, type, 1, mode, true, true);
    if (span != null) {
      state.emit(
          events(state, span, role, null),
          (loaded, events) ->
              modifier.accept(
                  loaded,
                  element(span, events, 0),
                  (result, then) ->
                      loaded.emit(
                          events(loaded, span, role, new Word[] {result}),
                          (stored, written) -> then.accept(stored))));
    }
  }

  /** Each phase has a word of its own, so that a late note of an earlier one overwrites nothing. */
  private static @Nullable Span shadow(@Nullable Span span, int phase) {
    return span == null
        ? null
        : new Span(
            span.region(),
            span.offset(),
            span.firstCell()
                | PhaseNotes.MARK
                | ((long) phase << SHADOW_PHASE_SHIFT & (PhaseNotes.MARK - 1)),
            span.type(),
            span.unit(),
            new int[] {AccessPartition.WORD},
            span.mode(),
            span.address());
  }

  /** Under sequential consistency every strong access acquires, a {@code red} too. */
  private Role reductionRole() {
    return interpreter.semantics().model() == MemoryModel.PTX ? Role.REDUCTION : Role.ATOMIC;
  }

  void atomic(ThreadState state, Atomic atomic) {
    Role role = atomic.target() == Instruction.NO_TARGET ? reductionRole() : Role.ATOMIC;
    update(
        state,
        interpreter.read(state, atomic.address()),
        atomic.type(),
        atomic.mode(),
        role,
        (loaded, old, write) -> modify(loaded, atomic, old, write));
  }

  private void modify(
      ThreadState state, Atomic atomic, Word old, BiConsumer<Word, Consumer<ThreadState>> write) {
    Operator operator = atomic.operator();
    Word operand = interpreter.read(state, atomic.value());
    Word compare = interpreter.read(state, atomic.compare());
    Word result =
        Word.compute(
            operator, atomic.type(), operator == Operator.EXCH ? Word.ZERO : old, operand, compare);
    Taint used = operator == Operator.CAS ? old.taint() : Taint.stored(result.taint());
    if (TaintedUses.stop(state, interpreter.code(state.thread), atomic, 1, old, used)) {
      return;
    }
    if (atomic.target() != Instruction.NO_TARGET) {
      state.registers.set(atomic.target(), old);
    }
    // Whether the atomic has an effect turns on these, so they decide a spin as a branch does.
    state.controlSettledAt =
        Math.max(state.controlSettledAt, Math.max(old.settledAt(), result.settledAt()));
    if (operator == Operator.CAS
        && old.bits() != Arithmetic.normalise(atomic.type(), compare.bits())) {
      state.advance();
      return;
    }
    if (result.bits() != old.bits()) {
      state.effects++;
    } else if (operator == Operator.CAS) {
      LoopWatch.touchAsWrite(state);
    }
    write.accept(result, ThreadState::advance);
  }

  /** Finds the bytes of an access, or traps and returns null. */
  private @Nullable Span resolve(
      ThreadState state,
      Word address,
      Type type,
      int count,
      Mode written,
      boolean reads,
      boolean writes) {
    int total = count * type.bytes();
    int peer = isShared(address.bits()) ? Region.peerOf(address.bits()) : -1;
    List<Integer> cluster = peer < 0 ? List.of() : threads.clusterOf(state.thread);
    String broken = brokenRule(address.bits(), total, total);
    int region = (int) Region.regionOf(address.bits());
    if (broken == null && peer >= cluster.size()) {
      broken = "out of bounds: this cluster has no block of rank " + peer;
    } else if (broken == null && writes && regions.get(region).space() == Region.Space.CONSTANT) {
      broken = "this writes to " + regions.get(region).name() + ", which kernels may only read";
    } else if (region >= 0
        && region < regions.size()
        && !regions.get(region).closedTo().isEmpty()) {
      broken =
          regions.get(region).closedTo().getOrDefault(threads.place(state.thread).launch(), broken);
    }
    if (broken != null) {
      Interpreter.trap(state, FindingKind.MISUSE, broken, address.sources());
      return null;
    }
    if (regions.get(region).name().equals(Region.RESERVED_SHARED)) {
      LoopWatch.giveUp(
          state,
          "this uses the shared memory that the driver reserves, as tiles wider than a warp do; that is not modelled");
      return null;
    }
    LoopWatch.touch(state, address);
    int root = regions.get(region).isAlias() ? regions.get(region).aliasOf() : region;
    long storage =
        sharedRank[root] < 0
            ? root
            : threads.sharedStorage(
                peer < 0 ? threads.place(state.thread).blockId() : cluster.get(peer),
                sharedRank[root]);
    long offset = offsetOf(address.bits());
    if (sharedRank[root] >= 0
        && !interpreter.isForDevice()
        && (peer >= 0 || threads.place(state.thread).agent() > 0)
        // Without a cluster, only a commit's arrival can be left running unseen.
        && (threads.clusterOf(state.thread).size() > 1
            || threads.instruction(state.thread, state.pc) instanceof Instruction.Mbarrier)) {
      interpreter.cells().fromOutside().note(root, offset, total);
    }
    long firstCell = AccessPartition.name(storage, offset);

    Semantics semantics = interpreter.semantics();
    boolean polls = reads && interpreter.loops(state.thread).polls(state.pc);
    boolean polled =
        semantics.watchesPolledWords() && interpreter.cells().isPolled(firstCell, total, polls);
    Mode meant =
        interpreter
            .cells()
            .qualify(threads.place(state.thread).code(), state.pc, written, root, firstCell, total);
    Mode mode = semantics.mode(state.thread, state.pc, meant, writes, polls, polled);
    int unit =
        meant.undivided()
            ? total
            : semantics.unit(state.thread, state.pc, mode, type.bytes(), total);
    int piece = Math.min(unit, total);
    int[] sizes = new int[count];
    int parts = 0;
    for (int done = 0; done < total; done += sizes[parts++]) {
      sizes = parts < sizes.length ? sizes : Arrays.copyOf(sizes, total);
      sizes[parts] = interpreter.cells().sizeAt(firstCell + done, piece - done % piece);
    }
    int through = semantics.model() == MemoryModel.SC ? root : region;
    return new Span(
        through,
        offset,
        firstCell,
        type,
        unit,
        parts == sizes.length ? sizes : Arrays.copyOf(sizes, parts),
        mode,
        address.sources());
  }

  private long offsetOf(long address) {
    long peer = isShared(address) ? Region.peerOf(address) : -1;
    return Region.offsetOf(address) - ((peer + 1) << Region.PEER_SHIFT);
  }

  /** What is wrong with accessing some bytes, if anything. */
  public @Nullable String brokenRule(long address, long bytes, int alignment) {
    long index = Region.regionOf(address);
    long copy = Region.regionOf(address ^ 1L << Region.MULTICAST_BIT);
    if (copy >= 0 && copy < regions.size() && regions.get((int) copy).multicast()) {
      return "only `multimem` instructions may access "
          + regions.get((int) copy).name()
          + " (PTX ISA 8.2.3); use `multimem.st`, `multimem.red` or `multimem.ld_reduce`";
    }
    if (index < 0 || index >= regions.size() || regions.get((int) index).isUnused()) {
      return "out of bounds: address 0x"
          + Long.toHexString(address)
          + " is in no buffer"
          + (index >= 0 && index < regions.size()
              ? "; a kernel cannot reach the host's memory unless that is pinned or managed"
              : "");
    }
    Region region = regions.get((int) index);
    long offset = offsetOf(address);
    boolean outside = offset < 0 || offset + bytes > region.bytes();
    if (!outside && offset % alignment == 0) {
      return null;
    }
    String access =
        bytes
            + (Math.abs(offset) < Region.FARTHEST
                ? " bytes at byte " + offset + " of "
                : " bytes far outside ")
            + region.name()
            + (region.gpu() == Region.NO_GPU ? "" : " on GPU " + region.gpu());
    return outside
        ? "out of bounds: an access of "
            + access
            + ", which has "
            + region.bytes()
            + " bytes ("
            + region.count()
            + " elements)"
        : "misaligned: an access of " + access + " must start at a multiple of " + alignment;
  }

  /** The events of a read, or of a write if there are values. */
  private Event[] events(ThreadState state, Span span, Role role, Word @Nullable [] values) {
    Mode mode = half(span.mode(), role, values != null);
    Region region = regions.get(span.region());
    Region memory = region.isAlias() ? regions.get(region.aliasOf()) : region;
    int width = span.type().bytes();
    Event[] events = new Event[span.sizes().length];
    int done = 0;
    for (int part = 0; part < events.length; part++) {
      int size = span.sizes()[part];
      long bits = 0;
      Sources data = Sources.NONE;
      Taint taint = null;
      for (int at = done, bytes; values != null && at < done + size; at += bytes) {
        Word value = values[at / width];
        bytes = Math.min(width - at % width, done + size - at);
        bits |=
            (value.bits() >>> (8 * (at % width)) & -1L >>> (64 - 8 * bytes)) << (8 * (at - done));
        data = data.union(value.sources());
        taint = Taint.union(taint, Taint.part(value.taint(), at % width, bytes, at - done));
      }
      long offset = span.offset() + done;
      Access access =
          new Access(
              values != null,
              role,
              mode,
              span.firstCell() + done,
              span.region(),
              offset,
              size,
              width,
              span.unit(),
              events.length,
              memory.initialBits(offset, size));
      events[part] = state.event(access, bits, data, span.address()).withTaint(taint);
      done += size;
    }
    return events;
  }

  /** A read takes its instruction's acquire, and a write its release. */
  private static Mode half(Mode mode, Role role, boolean writes) {
    if (!mode.order().isStrong()) {
      return mode;
    }
    Order order = Order.RELAXED;
    if (writes && mode.order().releases()) {
      order = Order.RELEASE;
    } else if (!writes && mode.order().acquires() && role != Role.REDUCTION) {
      order = Order.ACQUIRE;
    }
    return order == mode.order() ? mode : new Mode(order, mode.scope(), mode.proxy());
  }

  /** Puts one element of a load together from the cells that hold its bytes. */
  private static Word element(Span span, Event[] reads, int element) {
    int width = span.type().bytes();
    Event own = reads[Math.min(element, reads.length - 1)];
    if (own.access().bytes() == width
        && own.access().offset() == span.offset() + (long) element * width) {
      return new Word(
          Arithmetic.normalise(span.type(), own.value()),
          Sources.of(own.index()),
          own.index(),
          false,
          Taint.cut(own.taint(), span.type()));
    }
    long bits = 0;
    Sources sources = Sources.NONE;
    int last = -1;
    Taint taint = null;
    for (Event read : reads) {
      int start = (int) (read.access().offset() - span.offset()) - element * width;
      if (start < width && start + read.access().bytes() > 0) {
        bits |= start >= 0 ? read.value() << (8 * start) : read.value() >>> (-8 * start);
        sources = sources.union(Sources.of(read.index()));
        last = read.index();
        taint =
            Taint.union(
                taint,
                Taint.part(read.taint(), Math.max(0, -start), Long.BYTES, Math.max(0, start)));
      }
    }
    return new Word(
        Arithmetic.normalise(span.type(), bits),
        sources,
        last,
        false,
        Taint.cut(taint, span.type()));
  }
}
