package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes and releases locks. The run orders no section after another. It shows instead that each
 * would synchronise with any next one, and ends whatever the others do.
 */
@SuppressWarnings("ReferenceEquality")
final class Locks {
  private final ProofRun run;
  private final Accessor by;
  private int openSections;

  /** Whether the access that is being judged takes or releases its word. */
  private boolean operating;

  Locks(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  boolean anyOpen() {
    return openSections > 0;
  }

  @Nullable Section sectionOf(Warp warp, int lane) {
    List<Section> sections = openSections == 0 ? List.of() : warp.block.waits().sections;
    for (int i = sections.size() - 1; i >= 0; i--) {
      if (sections.get(i).acquiredBy(warp, lane) != null) {
        return sections.get(i);
      }
    }
    return null;
  }

  /** Any other access of a lock's word must follow all its sections. */
  void requireIdle(SyncWord word, Lock lock) {
    require(
        operating
            || !run.keeps(Rule.LOCK_IS_LEFT_ALONE)
            || (lock.open == null && requireNonNull(lock.version).isBaseBefore(by)),
        word);
  }

  /** Runs the accessor's store or atomic if it ends a section. */
  boolean release(SyncWord word, Step step, Mode mode) {
    Lock lock = word.lock;
    Section section = lock == null ? null : lock.open;
    if (lock == null
        || section == null
        || section.warp.block != by.warp.block
        || !by.follows(section.taken)
        || !frees(lock, step)) {
      return false;
    }
    Warp warp = by.warp;
    if (step.outputs.length > 0) {
      warp.registers[step.outputs[0] + by.lane] = Arithmetic.normalise(step.type(), lock.held);
    }
    StrongWrite write = write(word, lock, mode);
    if (write.key != section.taken.key) {
      section.met = Section.Met.BLOCK;
    }
    require(
        (warp.block.waits().endsByItself(section) && !warp.isAgent())
            || !run.keeps(Rule.SECTIONS_DO_NOT_WAIT),
        word);
    Scope passed = section.passedOnBy(write.heads);
    // Were it to pass nothing on, the sections on either side of it would not be ordered.
    if (run.keeps(Rule.EVERY_SECTION_PASSES_ON)) {
      require(passed != null, word);
      lock.narrowTo(requireNonNull(passed));
    }
    section.words.forEach(guarded -> guarded.close(write.heads));
    require(lock.isWideEnough() || !run.keeps(Rule.LOCK_IS_IN_SCOPE), word);
    Patterns<Release>[] patterns = section.warp.patterns;
    patterns[section.lane] =
        patterns[section.lane].forgetting(word.address(Route.DIRECT), section.heads);
    warp.block.waits().sections.remove(section);
    lock.open = null;
    openSections--;
    Warp.Lanes next = lock.waiting.poll();
    if (next != null) {
      next.warp().polling &= ~next.mask();
      run.wake(next.warp(), next.mask());
    }
    run.wakeWaiters(word);
    return true;
  }

  /** Takes the accessor's lane through a loop that takes a lock, or leaves it waiting there. */
  boolean acquire(SyncWord word, Step step, MemoryTerms memory) {
    Warp warp = by.warp;
    int lane = by.lane;
    Lock lock = word.lock != null && word.lock.version == word.last ? word.lock : null;
    if (lock != null && lock.open != null) {
      warp.pcs[lane] = step.pc;
      warp.runnable &= ~(1 << lane);
      warp.polling |= 1 << lane;
      lock.waiting.add(new Warp.Lanes(warp, 1 << lane));
      return true;
    }
    AcquireLoop loop = AcquireLoop.at(run, warp, lane, step, word);
    if (loop == null) {
      return false;
    }
    if (lock == null
        || (lock.place.launch() != by.place().launch() && word.last.isBaseBefore(by))) {
      memory.access(word.page, word.offset, word.bytes, false);
      run.words.requireExact(word, word.last);
      lock = new Lock(word.last.value, loop.held, word.last, by.place());
    }
    lock.heldAlike &= lock.held == loop.held;
    lock.needsHeldAlike |= loop.needsHeldAlike;
    lock.held = loop.held;
    require(lock.heldAlike || !lock.needsHeldAlike, word);
    for (StrongRead read = word.reads; read != null; read = read.next) {
      require(by.follows(read) || !run.keeps(Rule.LOCK_IS_LEFT_ALONE), word);
    }
    require(lock.previous.isBefore(by) || !run.keeps(Rule.LOCK_IS_LEFT_ALONE), word);
    StrongWrite write = write(word, lock, Mode.of(Order.RELAXED, loop.scope));
    lock.open = new Section(lock, warp, lane, write, run.streams.newKey());
    openSections++;
    warp.block.waits().sections.add(lock.open);
    run.strong.observe(
        warp,
        lane,
        word.address(Route.DIRECT),
        lock.open.heads,
        Mode.of(loop.acquires ? Order.ACQUIRE : Order.RELAXED, loop.scope));
    loop.end().commit();
    return true;
  }

  private boolean frees(Lock lock, Step step) {
    if (step.kind == Step.Kind.LOAD) {
      return false;
    }
    long mask = Term.mask(step.bytes());
    long value = by.warp.read(step.inputs[1], by.lane);
    if (step.instruction instanceof Atomic atomic) {
      boolean fails =
          atomic.operator() == Operator.CAS
              && (by.warp.read(step.inputs[2], by.lane) & mask) != lock.held;
      value =
          fails
              ? lock.held
              : new Operation(atomic.operator(), atomic.type(), value).applyTo(lock.held);
    }
    return (value & mask) == lock.free;
  }

  private StrongWrite write(SyncWord word, Lock lock, Mode mode) {
    operating = true;
    run.words.judge(word, mode.scope(), true);
    operating = false;
    lock.include(by.place());
    lock.narrowTo(mode.scope());
    StrongWrite write = run.strong.newWrite(word, mode);
    if (lock.version == null) {
      lock.version = run.chains.linkLock(word, write);
      word.lock = lock;
    } else {
      lock.version.add(write);
    }
    return write;
  }

  private void require(boolean kept, SyncWord word) {
    if (!kept) {
      throw run.refuse(Attempt.Reason.CONTESTED, word.name(), by.position());
    }
  }
}
