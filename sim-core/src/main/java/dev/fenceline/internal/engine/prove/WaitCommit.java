package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.engine.prove.Try.Touch;
import dev.fenceline.kernel.Scope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes the accesses of a read that has been decided. The lane gains what the least source of each
 * word gives, and nothing from the tries that fail.
 */
@SuppressWarnings("ReferenceEquality")
final class WaitCommit {
  private final ProofRun run;
  private final Accessor by;
  private final Probe probe;
  private final WaitAnalysis analysis;
  private @Nullable PathCondition condition;

  WaitCommit(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
    probe = new Probe(run);
    analysis = new WaitAnalysis(run, by, probe);
  }

  /** Whether a strong read can start an acquire pattern: that of a {@code red} cannot. */
  static boolean startsPattern(Touch touch, MemoryModel model) {
    return touch.step().outputs.length > 0 || model == MemoryModel.SC;
  }

  static boolean acquires(Touch touch, MemoryModel model) {
    return touch.mode().order().acquires() && startsPattern(touch, model);
  }

  /** Takes a lane past a strong read, or leaves it there until one of its words is written. */
  void read(Warp warp, int lane, Step step) {
    Storage storage =
        run.addresses.require(
            warp,
            lane,
            step.pc,
            warp.read(step.inputs[0], lane),
            step.bytes(),
            step.bytes(),
            step.kind == Step.Kind.ATOMIC);
    if (run.isPatientWith(storage.region)) {
      warp.patient ^= 1 << lane;
      if ((warp.patient >>> lane & 1) != 0) {
        warp.pcs[lane] = step.pc;
        run.defer(warp, 1 << lane);
        return;
      }
    }
    if (run.groups.parks(warp, lane, step)) {
      return;
    }
    by.of(warp, 1 << lane, step.pc);
    Try decided = analysis.decide();
    if (decided == null) {
      probe.words.forEach(polled -> run.fabric.requireSubmitted(warp, lane, step.pc, polled.word));
      warp.pcs[lane] = step.pc;
      warp.runnable &= ~(1 << lane);
      warp.polling |= 1 << lane;
      probe.words.forEach(polled -> polled.word.await(warp, lane));
      return;
    }
    if (decided.loads() == 0) {
      throw step.kind == Step.Kind.TEST_PHASE
          ? run.fail(FindingKind.MISUSE, by.position())
          : run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
    }
    commit(warp, lane, analysis.failing, decided, analysis.condition);
  }

  /** Makes the accesses of a lane's failed tries, and of its last one if it polls. */
  void commit(
      Warp warp,
      int lane,
      List<Touch> failing,
      @Nullable Try decided,
      @Nullable PathCondition ofLaterValues) {
    condition = ofLaterValues;
    for (Touch touch : failing) {
      touch.step().reached = true;
      if (touch.polled() == null && touch.step().kind == Step.Kind.LOAD) {
        readWeak(warp, lane, touch);
      } else if (touch.polled() != null) {
        readInVain(warp, lane, touch, requireNonNull(decided));
      }
    }
    if (decided == null) {
      return;
    }
    List<Touch> touches = decided.touches();
    for (int i = 0; i < touches.size(); i++) {
      Touch touch = touches.get(i);
      touch.step().reached = true;
      if (touch.polled() != null) {
        // The elements of a vector are in no order, so each is judged before any acquires.
        for (int later = i + 1;
            later < touches.size()
                && touches.get(later).step() == touch.step()
                && touch.mode().order().acquires();
            later++) {
          begin(warp, lane, touches.get(later), false);
        }
        readStrong(warp, lane, touch, decided.writes());
      } else if (touch.step().kind == Step.Kind.LOAD) {
        readWeak(warp, lane, touch);
      } else {
        run.strong.fence(warp, lane, touch.mode().order(), touch.mode().scope());
      }
    }
    run.interpreter.ran(decided.checks());
    Try.State state = decided.state();
    for (int i = 0; i < state.registers().length; i++) {
      warp.registers[state.registers()[i] * warp.code.width + lane] = state.values()[i];
      Taints.set(warp, state.registers()[i] * warp.code.width, lane, null);
    }
    warp.pcs[lane] = state.pc();
  }

  private void readWeak(Warp warp, int lane, Touch touch) {
    Step step = touch.step();
    Storage storage =
        run.addresses.require(
            warp, lane, step.pc, touch.operand(), step.bytes(), step.bytes(), false);
    long offset = run.addresses.offset;
    run.weak.begin(warp, 1 << lane, step.pc, touch.mode(), false);
    by.route = run.addresses.routeOf(touch.operand(), false);
    run.weak.read(storage.page(offset, step.bytes()), offset, step.bytes(), 1 << lane);
  }

  private void readInVain(Warp warp, int lane, Touch touch, Try decided) {
    StrongRead read = begin(warp, lane, touch, touch.rewrites());
    for (Touch ending : decided.touches()) {
      if (ending.isLike(touch) && ending == decided.touches().get(0)) {
        return;
      }
    }
    PolledWord polled = requireNonNull(touch.polled());
    // Its updates are all that it can see, so those that come later must be offered to it.
    read.condition = null;
    read.open = decided.touches().stream().noneMatch(ending -> ending.polled() == polled);
    run.chains.add(polled.word, read);
  }

  private void readStrong(Warp warp, int lane, Touch touch, boolean swaps) {
    PolledWord polled = requireNonNull(touch.polled());
    SyncWord word = polled.word;
    Version least = polled.versions.get(polled.least);
    boolean whole = polled.isWhole(polled.least) || !run.keeps(Rule.WAIT_NEEDS_WHOLE_PHASE);
    Version source = whole ? least : requireNonNull(least.previous);
    StrongRead read = begin(warp, lane, touch, touch.rewrites() || swaps);
    boolean tests = touch.step().kind == Step.Kind.TEST_PHASE;
    read.source = source;
    read.partOf = whole ? null : least;
    source.lent = source.lent || (source.stores && !source.repeated && !source.isBaseBefore(by));
    read.condition = polled.index == 0 && !tests ? condition : null;
    // The write of a cas must follow the last one, so it can have read no other.
    read.open = !swaps;
    if (tests && source != word.last) {
      run.doubt(
          Attempt.Reason.CONTESTED,
          word,
          by.position(),
          requireNonNull(word.last.writes).position());
    }
    for (int later = polled.least + 1; later < polled.versions.size(); later++) {
      if (polled.isWhole(later)) {
        run.chains.requireNoLess(word, read, polled.versions.get(later));
      }
    }
    run.chains.add(word, read);
    if (startsPattern(touch, run.model) && (word.isUniform() || source.isMorallyStrongWith(read))) {
      run.strong.observe(word, source, touch.mode());
    }
    if (tests) {
      run.mbarriers.tested(word, read, source, touch);
    }
    // Arrivals that are only counted need not have waited for those before them.
    boolean counts = least.unordered && run.keeps(Rule.COUNTS_NEED_EVERY_ARRIVAL);
    for (int at = polled.least; at > 0 && (at == polled.least || counts); at--) {
      if (at == polled.least || polled.isWhole(at)) {
        noteWait(read, polled.versions.get(at));
      }
    }
    Version first = polled.versions.get(0);
    boolean waited = whole ? polled.least > 0 : first != source && first != least;
    if (waited && read.gates && !source.repeated && !source.unordered) {
      follow(warp, lane, source);
    }
    if (swaps) {
      run.strong.write(word, touch.mode(), touch.operand(), true);
    }
  }

  /** Judges a read for races, and for the values that it could find. */
  private StrongRead begin(Warp warp, int lane, Touch touch, boolean writes) {
    PolledWord polled = requireNonNull(touch.polled());
    SyncWord word = polled.word;
    by.of(warp, 1 << lane, touch.step().pc);
    by.route = polled.route;
    run.fabric.requireSubmitted(warp, lane, by.pc, word);
    word.rewritten |= touch.rewrites();
    run.words.judge(word, touch.mode().scope(), writes);
    run.qualifiers.notePoll(warp, touch.step(), word);
    if (word.startsUnwritten && polled.versions.get(0).count == 0 && word.mbarrier == null) {
      run.failLater(FindingKind.MISUSE, by.position());
    }
    for (int i = 0; i < polled.versions.size(); i++) {
      if (polled.isWhole(i)) {
        run.words.requireExact(word, polled.versions.get(i));
      }
    }
    StrongRead read = new StrongRead(by, touch.mode().scope());
    read.writes = touch.rewrites();
    read.gates = polled.gates;
    read.vouches = polled.vouches;
    read.value = word.last.value;
    return read;
  }

  private void noteWait(StrongRead read, Version awaited) {
    for (StrongWrite write = awaited.writes; write != null; write = write.next) {
      if (!Scope.CLUSTER.includes(write.place.distance(read.place))) {
        run.residency.waitsOutside(read.place, write.place, read.position());
      }
    }
  }

  /** The lane has had to wait for a write, which is so forced before all that it does next. */
  private void follow(Warp warp, int lane, Version source) {
    StrongWrite write = requireNonNull(source.writes);
    if (source.count > 1) {
      warp.forced[lane] = warp.forced[lane].after(source.past(run.joins), 0, 0, run.joins);
    } else if (!warp.causal[lane].knows(write.key, write.time)) {
      warp.forced[lane] =
          warp.forced[lane]
              .after(write.forced, 0, 0, run.joins)
              .after(write.causal, write.key, write.time, run.joins);
    }
  }
}
