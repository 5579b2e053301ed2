package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.kernel.Proxy;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Follows the values that depend on an open order through memory. */
@SuppressWarnings("ReferenceEquality")
final class MemorySymbols {
  private final ProofRun run;
  private final Accessor by;
  private final Locks locks;
  private boolean anyPage;

  /** Whether the access that is being made has been seen to already. */
  private boolean seen;

  MemorySymbols(ProofRun run, Accessor by, Locks locks) {
    this.run = run;
    this.by = by;
    this.locks = locks;
  }

  PageSymbols of(Page page) {
    anyPage = true;
    if (page.symbols == null) {
      page.symbols = new PageSymbols(page);
    }
    return page.symbols;
  }

  /** Whether a plain access by some lane of a warp might have to do with an open order. */
  boolean concern(Warp warp) {
    return anyPage || warp.symbols != null;
  }

  /** Runs a plain load or store. */
  void run(Warp warp, Step step, Mode mode, int lanes) {
    if (!locks.anyOpen()
        || warp.block.waits().sections.isEmpty()
        || !run.keeps(Rule.SECTIONS_HOLD_SINGLE_LANES)) {
      runTogether(warp, step, mode, lanes);
      return;
    }
    // A guard puts back the history that it found, which must hold the lanes before its own.
    for (int left = lanes; left != 0; left &= left - 1) {
      runTogether(warp, step, mode, left & -left);
    }
  }

  private void runTogether(Warp warp, Step step, Mode mode, int lanes) {
    int width = step.type().bytes();
    for (int left = concern(warp) ? lanes : 0; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      Storage storage =
          run.addresses.find(
              warp, step.pc, warp.read(step.inputs[0], lane), step.bytes(), step.bytes());
      long offset = run.addresses.offset;
      Section section = mode.proxy() == Proxy.GENERIC ? locks.sectionOf(warp, lane) : null;
      by.of(warp, 1 << lane, step.pc);
      for (int i = 0; storage != null && i < step.bytes() / width; i++) {
        long at = offset + (long) i * width;
        Page page = storage.page(at, section == null ? Page.WIDEST_GRANULE : width);
        if (step.kind == Step.Kind.STORE) {
          element(page, at, width, section, true, storedBy(step, i));
        } else {
          Symbol old = element(page, at, width, section, false, null);
          Symbols.set(
              warp, step.outputs[i], lane, old == null ? null : Symbol.loaded(step.type(), old));
        }
      }
    }
    seen = true;
    run.weak.run(warp, step, mode, lanes);
    seen = false;
  }

  /** Makes a plain store of one element, whose value turns on the old one. */
  void change(Warp warp, int lane, Step step, long address, UnaryOperator<Symbol> change) {
    int bytes = step.bytes();
    Storage storage = run.addresses.require(warp, lane, step.pc, address, bytes, bytes, true);
    long offset = run.addresses.offset;
    Page page = storage.page(offset, bytes);
    Section section = locks.sectionOf(warp, lane);
    run.weak.begin(warp, 1 << lane, step.pc, Mode.WEAK, true);
    Symbol old = element(page, offset, bytes, section, false, null);
    Symbol value = change.apply(old == null ? new Symbol.Constant(page.get(offset, bytes)) : old);
    element(page, offset, bytes, section, true, value);
    seen = true;
    run.weak.write(page, offset, bytes, lane);
    seen = false;
    page.set(offset, bytes, value.equals(Symbol.UNKNOWN) ? 0 : value.bits());
  }

  /** Hears of any access by the accessor to a page that has symbols. */
  void access(Page page, long offset, int bytes, boolean replaces) {
    if (seen) {
      return;
    }
    PageSymbols symbols = of(page);
    requireOrdinary(page, offset, bytes);
    dissolveGuards(page, offset, bytes);
    if (replaces) {
      symbols.set(offset, bytes, null);
    } else if (!symbols.pin(offset, bytes) && run.keeps(Rule.RESULTS_AGREE)) {
      throw run.refuse(Attempt.Reason.CONTESTED, page.storage.wordAt(offset), by.position());
    }
  }

  /** Whether the run knows some bytes, and a thread may store them once its block has met. */
  boolean areOrdinary(Page page, long offset, int bytes) {
    dissolveGuards(page, offset, bytes);
    PageSymbols symbols = page.symbols;
    return symbols == null
        || (symbols.pin(offset, bytes)
            && (symbols.start == null || !symbols.start.forbids(offset, bytes)));
  }

  /** From now on some bytes are judged as if they had never been accessed under a lock. */
  void dissolveGuards(Page page, long offset, int bytes) {
    for (int i = 0; page.symbols != null && i < bytes; i++) {
      GuardedWord guard = page.symbols.guardAt(offset + i);
      if (guard != null) {
        guard.dissolve();
      }
    }
  }

  /** Returns what a read gives, unless that is the same in every execution. */
  private @Nullable Symbol element(
      Page page,
      long offset,
      int width,
      @Nullable Section section,
      boolean writes,
      @Nullable Symbol value) {
    if (page.symbols == null && section == null && value == null) {
      return null;
    }
    PageSymbols symbols = of(page);
    requireOrdinary(page, offset, width);
    GuardedWord guard = symbols.guardAt(offset);
    if (guard == null || section == null || !guard.admits(section, offset, width)) {
      // Sections of two locks may read one word, which then has no guard.
      boolean guardable = section != null && (guard == null || !guard.isOpen());
      dissolveGuards(page, offset, width);
      guard =
          guardable ? GuardedWord.on(run, page, offset, width, requireNonNull(section).lock) : null;
    }
    Symbol old = writes ? null : symbols.get(offset, width);
    if (guard != null) {
      old = guard.access(requireNonNull(section), by, writes, old);
    }
    if (writes) {
      symbols.set(offset, width, value);
    }
    return old;
  }

  private @Nullable Symbol storedBy(Step step, int element) {
    Symbol symbol = Symbols.of(by.warp, step.inputs[1 + element], by.lane);
    if (symbol instanceof Symbol.OneOf one) {
      // A reader's own symbols of this family would stand for another choice.
      return (one.varying & Symbol.mask(step.type().bytes())) == 0 ? null : Symbol.UNKNOWN;
    }
    return symbol;
  }

  private void requireOrdinary(Page page, long offset, int bytes) {
    SharedState start = of(page).start;
    if (start != null
        && !start.admits(by, offset, bytes)
        && run.keeps(Rule.EARLIER_TURNS_ARE_OVER)) {
      throw run.refuse(Attempt.Reason.CONTESTED, page.storage.wordAt(offset), by.position());
    }
    for (int i = 0; page.words != null && i < bytes; i++) {
      SyncWord word = page.word(page.granuleOf(offset + i));
      if (word != null && word.lock != null) {
        locks.requireIdle(word.lock);
      }
    }
  }
}
