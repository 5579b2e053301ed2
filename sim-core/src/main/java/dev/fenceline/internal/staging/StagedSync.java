package dev.fenceline.internal.staging;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Value;

/** Records what threads do together: barriers, votes and shuffles. */
final class StagedSync {
  private static final int NAMED_BARRIERS = 16;

  private final ThreadIndices position;
  private final Recorder recorder;

  StagedSync(ThreadIndices position, Recorder recorder) {
    this.position = position;
    this.recorder = recorder;
  }

  void named(int id, int threads, boolean waits) {
    if (id < 0 || id >= NAMED_BARRIERS) {
      throw new Refusal("named barriers run from 0 to 15, so there is no barrier " + id);
    }
    if (threads < 1 || threads > position.threads()) {
      throw new Refusal(
          "a barrier of this block takes 1 to " + position.threads() + " threads, not " + threads);
    }
    arrive(Instruction.Barrier.of(id, threads, waits));
  }

  void warp(int mask) {
    int lanes = lanes(mask);
    long id = Instruction.Barrier.warpId(position.thread() / WARP, lanes);
    arrive(Instruction.Barrier.of(id, Integer.bitCount(lanes), true));
  }

  void cluster() {
    Operand members = new Operand.Constant((long) position.clusterSize() * position.threads());
    arrive(new Instruction.Barrier(Scope.CLUSTER, Operand.ZERO, members, 0, Operand.ZERO, true));
  }

  StagedValue vote(Instruction.Exchange.Kind kind, int mask, Condition condition) {
    return exchange(kind, lanes(mask), StagedCondition.of(condition).bit(), Operand.ZERO);
  }

  Value shuffle(int mask, Value value, Value lane) {
    int lanes = lanes(mask);
    Operand source = StagedValue.of(lane).integer("a lane").in(recorder);
    if (source instanceof Operand.Constant known && !contains(lanes, known.bits())) {
      throw new Refusal("the shuffle reads lane " + known.bits() + ", which does not take part");
    }
    return exchange(Instruction.Exchange.Kind.SHUFFLE, lanes, StagedValue.of(value), source);
  }

  private StagedValue exchange(
      Instruction.Exchange.Kind kind, int lanes, StagedValue value, Operand lane) {
    recorder.refuseInAgent("a vote or shuffle");
    Operand mask = new Operand.Constant(Integer.toUnsignedLong(lanes));
    Operand passed = value.in(recorder);
    return recorder.define(
        value.type(), target -> new Instruction.Exchange(target, kind, mask, passed, lane));
  }

  private void arrive(Instruction.Barrier barrier) {
    recorder.refuseInAwait("a barrier");
    recorder.refuseInAgent("a barrier");
    recorder.emit(barrier);
  }

  /** The lanes of a mask that this warp has; the last warp of a block may be short. */
  private int lanes(int mask) {
    int lane = position.thread() % WARP;
    if (!contains(mask, lane)) {
      throw new Refusal(
          "the mask 0x" + Integer.toHexString(mask) + " leaves out the calling lane, " + lane);
    }
    int width = Math.min(WARP, position.threads() - (position.thread() - lane));
    return mask & (-1 >>> (WARP - width));
  }

  private static boolean contains(int mask, long lane) {
    return lane >= 0 && lane < WARP && ((mask >>> lane) & 1) != 0;
  }
}
