package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.kernel.Scope;

/**
 * Runs mbarriers. Each operation must follow a test that saw its phase begin, so it is in that
 * phase in every execution. The phase then ends on all its operations and on no fewer, provided
 * that what it expects is announced before an arrival.
 */
final class MbarrierOperations {
  static final long MOST_UNITS = (1 << 20) - 1;

  private final ProofRun run;
  private final Accessor by;

  MbarrierOperations(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  void run(Warp warp, int lane, Step step) {
    Mbarrier.Kind kind = ((Mbarrier) step.instruction).kind();
    long address = warp.read(step.inputs[0], lane);
    long count = warp.read(step.inputs[1], lane);
    long units = warp.read(step.inputs[2], lane);
    boolean arrives = kind.arrives();
    by.of(warp, 1 << lane, step.pc);
    require(
        units >= 0
            && (!(arrives || kind == Mbarrier.Kind.INIT) || (count >= 1 && count <= MOST_UNITS)));
    if (kind == Mbarrier.Kind.INIT || kind == Mbarrier.Kind.INVAL) {
      replace(warp, lane, step, address, kind == Mbarrier.Kind.INIT ? count : 0);
      return;
    }
    SyncWord word = live(warp, lane, step, address);
    MbarrierPhase phase = requireNonNull(word.mbarrier);
    if (step.outputs.length > 0) {
      warp.registers[step.outputs[0] + lane] = word.last.value;
    }
    StrongWrite operation = operate(word, step);
    if (kind == Mbarrier.Kind.COMPLETE_TX) {
      phase.issued += units;
    } else {
      phase.expected += units;
    }
    if (arrives) {
      phase.pending -= count;
      phase.count -= kind.drops() ? count : 0;
      require(kind.mayComplete() || phase.pending > 0 || phase.issued < phase.expected);
      (kind.mayComplete() ? phase.arrivals : phase.announcements).add(operation);
    } else if (kind == Mbarrier.Kind.EXPECT_TX || units == 0) {
      phase.announcements.add(operation);
    }
    settle(word, phase);
  }

  /** Counts a transfer, which is complete from the start: it is the waits that wait for it. */
  void issue(Warp warp, int lane, Step step, long address, long units, int key) {
    SyncWord word = live(warp, lane, step, address);
    MbarrierPhase phase = requireNonNull(word.mbarrier);
    StrongWrite operation = operate(word, step);
    // It stands for the complete-tx, which does not follow the issuer's fences.
    operation.heads = operation.own;
    phase.issued += units;
    if (units == 0 && step.instruction instanceof Transfer) {
      phase.announcements.add(operation);
    } else {
      phase.transfers.add(key);
    }
    settle(word, phase);
  }

  /** Lets the phase of a fabric operation end, once a lane has submitted it. */
  void submitted(Warp warp, int lane, FabricTransfer transfer) {
    by.of(warp, 1 << lane, transfer.step().pc);
    MbarrierPhase phase = requireNonNull(transfer.mbarrier().mbarrier);
    phase.pending--;
    settle(transfer.mbarrier(), phase);
  }

  /** After the accessor's test has taken a phase. */
  void tested(SyncWord word, StrongRead read, Version source, Try.Touch touch) {
    if ((MbarrierPhase.resultOfTest(source.value, touch.operand()) & TestPhase.ENDED) == 0) {
      return;
    }
    requireNonNull(word.mbarrier).witnesses.add(read);
    Release transfers = source.transfers;
    if (transfers != null) {
      // An acquire of a later phase does not order these, so they have an address of their own.
      run.strong.observe(
          by.warp,
          by.lane,
          ~transfers.key(),
          new ReleaseHeads<>(transfers, Scope.SYS, null),
          touch.mode());
    }
  }

  private StrongWrite operate(SyncWord word, Step step) {
    MbarrierPhase phase = requireNonNull(word.mbarrier);
    Mode mode = run.qualifiers.modeAt(by.warp, step, word.page.storage, word.offset);
    run.words.judge(word, mode.scope(), true);
    requireWitness(word, phase);
    StrongWrite operation = run.strong.newWrite(word, mode);
    operation.next = phase.operations;
    phase.operations = operation;
    return operation;
  }

  private void requireWitness(SyncWord word, MbarrierPhase phase) {
    require(
        word.last.value == 0
            || !run.keeps(Rule.MBARRIER_PHASES)
            || phase.witnesses.stream().anyMatch(by::isForcedAfter));
  }

  private void settle(SyncWord word, MbarrierPhase phase) {
    require(phase.pending >= 0 && phase.issued <= MOST_UNITS && phase.expected <= MOST_UNITS);
    if (phase.pending > 0) {
      return;
    }
    require(phase.issued <= phase.expected);
    for (StrongWrite early : phase.announcements) {
      if (run.keeps(Rule.EXPECTED_BEFORE_ARRIVAL)
          && phase.arrivals.stream().noneMatch(arrival -> arrival.follows(early))) {
        run.doubt(Attempt.Reason.CONTESTED, word, early.position(), by.position());
      }
    }
    phase.announcements.clear();
    if (phase.issued == phase.expected) {
      word.mbarrier = new MbarrierPhase(phase.count);
      run.chains.endPhase(
          word, requireNonNull(phase.operations), run.copies.completionOf(phase.transfers));
    }
  }

  /** Initialises an mbarrier or, with a count of 0, invalidates it. Both are weak writes. */
  private void replace(Warp warp, int lane, Step step, long address, long count) {
    Storage storage =
        run.addresses.require(warp, lane, step.pc, address, Long.BYTES, Long.BYTES, true);
    long offset = run.addresses.offset;
    Page page = storage.page(offset, Long.BYTES);
    SyncWord old = page.word(page.granuleOf(offset));
    MbarrierPhase phase = old == null || old.overwritten ? null : old.mbarrier;
    require(storage.isShared() && (phase == null) == (count > 0));
    if (old != null && phase != null) {
      require(phase.issued + phase.expected == 0);
      if (old.last.transfers != null) {
        requireWitness(old, phase);
      }
    }
    run.weak.begin(warp, 1 << lane, step.pc, Mode.WEAK, true);
    run.weak.write(page, offset, Long.BYTES, lane);
    page.set(offset, Long.BYTES, 0);
    if (count > 0) {
      run.words.at(storage, offset, Long.BYTES, Long.BYTES).mbarrier = new MbarrierPhase(count);
      if (warp.code.has(Restriction.MBARRIER_INIT)) {
        run.restricted.initialised(warp.at(lane, step.pc));
      }
    }
  }

  SyncWord live(Warp warp, int lane, Step step, long address) {
    Storage storage =
        run.addresses.require(warp, lane, step.pc, address, Long.BYTES, Long.BYTES, true);
    Page page = storage.page(run.addresses.offset, Long.BYTES);
    SyncWord word = page.word(page.granuleOf(run.addresses.offset));
    by.of(warp, 1 << lane, step.pc);
    require(word != null && word.mbarrier != null && !word.overwritten);
    return requireNonNull(word);
  }

  private void require(boolean kept) {
    if (!kept) {
      throw run.fail(FindingKind.MISUSE, by.position());
    }
  }
}
