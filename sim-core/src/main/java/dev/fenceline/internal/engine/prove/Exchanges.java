package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Taint;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Votes, shuffles and the sums of block barriers. They order no memory. */
final class Exchanges {
  /** The lanes that have come to one exchange. */
  static final class Round {
    private final Exchange.Kind kind;
    private final long members;
    private final long[] values = new long[Warp.LANES];
    final List<Warp.Lanes> waiting = new ArrayList<>();
    private final BitSet threads = new BitSet();
    private final @Nullable BitSet lastThreads;
    private int arrived;
    private long sum;
    private long ballot;

    /** The marks of the lanes' values in a shuffle, and that of the result of any other. */
    private @Nullable Taint @Nullable [] taints;

    private @Nullable Taint taint;

    /** The lanes whose values depend on an open order. */
    private int unknown;

    private Round(Exchange.Kind kind, long members, @Nullable Round last) {
      this.kind = kind;
      this.members = members;
      lastThreads = last == null ? null : last.threads;
    }
  }

  private final ProofRun run;

  Exchanges(ProofRun run) {
    this.run = run;
  }

  /** The lanes stay at the instruction until all its members have come. */
  void arrive(Warp warp, Step step, int active) {
    Exchange.Kind written = ((Exchange) step.instruction).kind();
    Exchange.Kind kind = written == Exchange.Kind.LEAVE ? Exchange.Kind.SUM : written;
    if (warp.isAgent()) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(0, step.pc));
    }
    warp.moveTo(step.pc, active);
    warp.runnable &= ~active;
    for (int left = active; left != 0; ) {
      int lanes = warp.alike(step.inputs[0], left);
      lanes = kind == Exchange.Kind.SUM ? warp.alike(step.inputs[2], lanes) : lanes;
      arrive(warp, step, kind, lanes);
      left &= ~lanes;
    }
  }

  private void arrive(Warp warp, Step step, Exchange.Kind kind, int lanes) {
    int first = Integer.numberOfTrailingZeros(lanes);
    boolean sums = kind == Exchange.Kind.SUM;
    long mask = warp.read(step.inputs[0], first);
    long id =
        sums
            ? ~(warp.read(step.inputs[2], first) & 0xFF)
            : ((Exchange) step.instruction).meetingId(warp.firstThread / Warp.LANES, (int) mask);
    long members = sums ? Math.max(1, mask) : Integer.bitCount((int) mask);
    Round round = warp.block.exchanges.get(id);
    if (round == null || round.arrived == round.members) {
      round = new Round(kind, members, round);
      warp.block.exchanges.put(id, round);
      if (Exchange.isAttendance(id)) {
        round.arrived =
            Integer.bitCount((int) mask & warp.block.departed.get(warp.firstThread / Warp.LANES));
      }
    }
    boolean valid = round.kind == kind && round.members == members;
    for (int left = lanes; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      int own = (warp.firstThread + lane) % Warp.LANES;
      long from = kind == Exchange.Kind.SHUFFLE ? warp.read(step.inputs[2], lane) : own;
      valid &= sums || (holds(mask, own) && holds(mask, from));
      long value = warp.read(step.inputs[1], lane);
      round.values[own] = value;
      Taint taint = Taints.of(warp, step.inputs[1], lane);
      if (taint != null && kind == Exchange.Kind.SHUFFLE) {
        round.taints = round.taints == null ? new Taint[Warp.LANES] : round.taints;
        round.taints[own] = taint;
      } else if (taint != null) {
        round.taint = Taint.union(round.taint, Taint.ofVote(kind, own, taint));
      }
      Symbol symbol = Symbols.of(warp, step.inputs[1], lane);
      round.unknown |= symbol == null || symbol.pin() ? 0 : 1 << own;
      round.sum += value;
      round.ballot |= value == 0 ? 0 : 1L << own;
      if (sums) {
        round.threads.set(warp.firstThread + lane);
      }
    }
    if (!valid) {
      throw run.fail(FindingKind.MISUSE, warp.at(first, step.pc));
    }
    round.waiting.add(new Warp.Lanes(warp, lanes));
    round.arrived += Integer.bitCount(lanes);
    // A sum names no threads, so only the same ones each time make its matching sure.
    if (round.arrived > members
        || (round.arrived == members
            && round.lastThreads != null
            && !round.lastThreads.equals(round.threads))) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(first, step.pc));
    }
    answerIfFull(round);
  }

  /** The open attendances of their warp no longer wait for some lanes. */
  void depart(Warp warp, int active) {
    int number = warp.firstThread / Warp.LANES;
    int lanes = active << (warp.firstThread % Warp.LANES);
    warp.block.departed.put(number, warp.block.departed.get(number) | lanes);
    warp.block.exchanges.forEach(
        (id, round) -> {
          if (Exchange.isAttendance(id)
              && Exchange.warpOf(id) == number
              && round.arrived < round.members) {
            round.arrived += Integer.bitCount((int) id & lanes);
            answerIfFull(round);
          }
        });
  }

  private void answerIfFull(Round round) {
    if (round.arrived == round.members) {
      for (Warp.Lanes each : round.waiting) {
        answer(round, each.warp(), each.mask());
      }
      round.waiting.clear();
    }
  }

  private void answer(Round round, Warp warp, int lanes) {
    Step step = warp.code.steps[warp.pcs[Integer.numberOfTrailingZeros(lanes)]];
    boolean leaves = ((Exchange) step.instruction).kind() == Exchange.Kind.LEAVE;
    if (leaves && round.unknown != 0) {
      throw run.refuse(
          Attempt.Reason.CONTESTED, warp.at(Integer.numberOfTrailingZeros(lanes), step.pc));
    }
    for (int left = leaves ? 0 : lanes; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      Taints.set(
          warp,
          step.outputs[0],
          lane,
          round.taints == null ? round.taint : round.taints[(int) warp.read(step.inputs[2], lane)]);
      int sources =
          round.kind == Exchange.Kind.SHUFFLE ? 1 << (int) warp.read(step.inputs[2], lane) : -1;
      Symbols.set(
          warp, step.outputs[0], lane, (round.unknown & sources) == 0 ? null : Symbol.UNKNOWN);
      warp.registers[step.outputs[0] + lane] =
          resultOf(
              round.kind,
              round.ballot,
              round.sum,
              round.members,
              round.values[(int) warp.read(step.inputs[2], lane) & (Warp.LANES - 1)]);
    }
    warp.moveTo(leaves && round.sum != 0 ? step.pc : step.pc + 1, lanes);
    run.wake(warp, lanes);
  }

  static long resultOf(Exchange.Kind kind, long ballot, long sum, long members, long shuffled) {
    return switch (kind) {
      case ALL -> Long.bitCount(ballot) == members ? 1 : 0;
      case ANY -> ballot == 0 ? 0 : 1;
      case BALLOT -> ballot;
      case SHUFFLE -> shuffled;
      case SUM, LEAVE -> sum;
    };
  }

  private static boolean holds(long mask, long lane) {
    return lane >= 0 && lane < Warp.LANES && (mask >>> lane & 1) != 0;
  }
}
