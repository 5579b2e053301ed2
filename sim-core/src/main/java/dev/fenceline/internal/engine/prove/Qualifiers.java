package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.interpreter.VolatileWords;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Region;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.BitSet;
import java.util.List;

/** The order, scope and indivisible size of each access, under the model and the assumptions. */
final class Qualifiers {
  private final MemoryModel model;
  private final List<Grant> grants;
  private final boolean watchesPolls;

  /** By storage, a bit for each four bytes that a wait polls. It is kept from run to run. */
  private final Long2ObjectMap<BitSet> polled = new Long2ObjectOpenHashMap<>();

  private boolean learnt;

  final VolatileWords volatiles = new VolatileWords();

  /**
   * Whether stores of volatile data stay strong where no other access is, so that equal ones may be
   * unordered.
   */
  boolean keepsVolatileStores;

  Qualifiers(MemoryModel model, List<Grant> grants) {
    this.model = model;
    this.grants = grants;
    watchesPolls = isGranted(Assumption.PLAIN_FLAGS) || isGranted(Assumption.FLAGS_RELEASE);
  }

  /**
   * Whether the meaning of an access can turn on whether a wait polls its bytes. To take a polled
   * word for one that is not grants less, so a run need not know them all.
   */
  boolean watchesPolls() {
    return watchesPolls;
  }

  /** Whether any polled word has been found since the last call. */
  boolean hasLearnt() {
    boolean any = learnt;
    learnt = false;
    return any;
  }

  void notePoll(Warp warp, Step step, SyncWord word) {
    if (watchesPolls && word.bytes >= Integer.BYTES && warp.code.polls(step.pc)) {
      BitSet bits = polled.computeIfAbsent(word.page.storage.id, unused -> new BitSet());
      int first = (int) (word.offset / Integer.BYTES);
      learnt |= !bits.get(first);
      bits.set(first, first + word.bytes / Integer.BYTES);
    }
  }

  /** Whether {@link #modeAt} must be asked for each lane of a load or store. */
  boolean turnsOnAddress(Warp warp, Step step) {
    Mode usual = mode(warp, step, false);
    return usual.order().isStrong()
        ? volatiles.areSeparated() && step.writtenMode().isVolatile()
        : (watchesPolls && mode(warp, step, true).order().isStrong())
            || volatiles.concerns(warp.code.code, step.pc, usual);
  }

  Mode modeAt(Warp warp, Step step, Storage storage, long offset) {
    if (isVolatileData(warp.code.code, step, storage, offset)) {
      return Mode.VOLATILE_DATA;
    }
    if (!watchesPolls) {
      return mode(warp, step, false);
    }
    BitSet bits = polled.get(storage.id);
    boolean isPolled = polls(warp, step);
    for (long at = offset; bits != null && at < offset + step.bytes(); at += Integer.BYTES) {
      isPolled |= bits.get((int) (at / Integer.BYTES));
    }
    return mode(warp, step, isPolled);
  }

  Mode mode(Warp warp, Step step, boolean isPolled) {
    Mode mode = isPolled ? step.polledMode : step.mode;
    if (mode == null) {
      boolean writes = step.kind != Step.Kind.LOAD && step.kind != Step.Kind.TEST_PHASE;
      mode =
          Semantics.mode(
              model,
              step.writtenMode(),
              writes,
              polls(warp, step),
              isPolled,
              assumption -> holds(assumption, warp, step.pc));
      step.polledMode = isPolled ? mode : step.polledMode;
      step.mode = isPolled ? step.mode : mode;
    }
    return mode;
  }

  /** Whether each sixteen bytes of an access do not tear. Wider parts are taken to. */
  boolean isWhole(Warp warp, Step step, Mode mode) {
    int total = step.bytes();
    return total >= Tearing.BYTES
        && (step.writtenMode().undivided()
            || Semantics.unit(
                    model,
                    mode,
                    step.type().bytes(),
                    total,
                    assumption -> holds(assumption, warp, step.pc))
                == Tearing.BYTES);
  }

  /** Whether an access is assumed not to tear its 128-byte line. No proof rests on that. */
  boolean keepsLineWhole(Warp warp, Step step) {
    return holds(Assumption.ATOMIC_128, warp, step.pc);
  }

  /** The size of the words of a strong access. */
  int unit(Warp warp, Step step, Mode mode) {
    if (step.unit == 0) {
      int total = step.bytes();
      int unit =
          step.writtenMode().undivided()
              ? total
              : Semantics.unit(
                  model,
                  mode,
                  step.type().bytes(),
                  total,
                  assumption -> holds(assumption, warp, step.pc));
      step.unit = Math.min(Long.BYTES, Math.min(total, unit));
    }
    return step.unit;
  }

  boolean excusesEqualValues(Warp warp, int pc) {
    return !grants.isEmpty() && holds(Assumption.SAME_VALUE_RACES, warp, pc);
  }

  boolean fencesLaunch(Warp warp, int pc) {
    return holds(Assumption.LAUNCH_FENCES, warp, pc);
  }

  private boolean isVolatileData(Code code, Step step, Storage storage, long offset) {
    Mode written = step.writtenMode();
    return volatiles.concerns(code, step.pc, written)
        && volatiles.isData(
            code, step.pc, written, storage.id, Region.address(storage.index, offset), step.bytes())
        && !(keepsVolatileStores
            && step.kind == Step.Kind.STORE
            && !volatiles.hasAtomics(storage.id, offset, step.bytes()));
  }

  private boolean polls(Warp warp, Step step) {
    return step.kind != Step.Kind.STORE
        && (watchesPolls || isGranted(Assumption.POLLS_ACQUIRE))
        && warp.code.polls(step.pc);
  }

  private boolean isGranted(Assumption assumption) {
    return !grants.isEmpty() && grants.stream().anyMatch(grant -> grant.assumption() == assumption);
  }

  private boolean holds(Assumption assumption, Warp warp, int pc) {
    Code code = warp.code.code;
    for (Grant grant : grants) {
      if (grant.assumption() == assumption
          && (grant.file() == null
              || (!code.instructions().isEmpty()
                  && code.sites()
                      .at(Math.min(pc, code.instructions().size() - 1))
                      .passesThrough(grant.file(), grant.line())))) {
        return true;
      }
    }
    return false;
  }
}
