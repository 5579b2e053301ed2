package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.DIV;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.flow.Kernel;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Spot;
import java.util.HashMap;
import java.util.Map;

/** A block's named barriers: PTX ISA 9.7.13.1. A sum has the votes above the number of threads. */
final class BlockBarriers {
  private static final int VOTE_SHIFT = 16;

  /**
   * One instruction. Its vote is 0 unless it is a {@code bar.red}, whose sum goes to a register.
   */
  private record Use(String kind, Operand id, Operand vote, int sum) {
    boolean votes() {
      return kind.equals("red");
    }

    boolean waits() {
      return !kind.equals("arrive");
    }
  }

  /** Past the named barriers, and the one at which a block frees its shared memory. */
  private static final int LAST_MEETING = 17;

  private final Emitter out;
  private final Warps warps;
  private final Map<Spot, Integer> numbers = new HashMap<>();
  private final Emitter.Insertion start;

  /** Holds {@link #arrivedIds}, which is known only at the end. */
  private final int arrived;

  /** A bit for each barrier at which some instruction arrives without waiting. */
  private long arrivedIds;

  BlockBarriers(Emitter out, Warps warps) {
    this.out = out;
    this.warps = warps;
    start = out.reserve();
    arrived = out.newRegister();
  }

  /** A number of its own for an aligned instruction, and otherwise 0. */
  long numberOf(Step s, boolean aligned) {
    return aligned ? numbers.computeIfAbsent(s.spot(), unused -> numbers.size() + 1) : 0;
  }

  void decode(Step s, boolean aligned) {
    s.take("cta");
    String kind = s.takeOne("sync", "arrive", "red");
    boolean votes = kind.equals("red");
    int first = votes ? 1 : 0;
    s.expect(kind.equals("sync") ? 1 : 2 + first, 2 + 2 * first);
    Operand id = out.op(MOVE, U32, s.value(first));
    out.misuse(out.op(GE, U32, id, Kernel.NAMED_BARRIERS), "named barriers run from 0 to 15");
    Use use =
        new Use(kind, id, votes ? s.predicate(s.count() - 1) : Operand.ZERO, out.newRegister());
    if (!use.waits()) {
      arrivedIds |= s.argument(0) instanceof Argument.Whole known ? 1L << known.value() : -1;
    }
    if (s.count() == 2 + 2 * first) {
      counted(use, out.op(MOVE, U32, s.value(first + 1)), numberOf(s, aligned));
    } else {
      ofBlock(use, numberOf(s, aligned));
    }
    if (votes) {
      Operand sum = Emitter.register(use.sum());
      Operand tally = out.op(SHR, U32, sum, VOTE_SHIFT);
      String reduction = s.takeOne("popc", "and", "or");
      s.takeOne("u32", "pred");
      s.result(
          reduction.equals("popc")
              ? tally
              : reduction.equals("or")
                  ? out.op(NE, U32, tally, 0)
                  : out.op(EQ, U32, tally, out.field(sum, 0, VOTE_SHIFT)));
    }
  }

  /** Has all of a block's threads meet before their first instruction, or after their last. */
  static void meetUnseen(Emitter out, boolean atEnd) {
    Operand id = Emitter.number(atEnd ? LAST_MEETING : 0);
    out.emit(new Barrier(Scope.CTA, id, out.input(Input.BLOCK_SIZE), 0, Operand.ZERO, true));
  }

  /** Keeps an exiting thread answering "not here" to its block's barriers until all have exited. */
  void leave() {
    out.insert(start, () -> out.set(arrived, Emitter.number(arrivedIds)));
    out.when(
        out.input(Input.EARLY_EXITS),
        () ->
            out.emit(
                new Exchange(
                    Instruction.NO_TARGET,
                    Exchange.Kind.LEAVE,
                    out.input(Input.BLOCK_SIZE),
                    Operand.ZERO,
                    Operand.ZERO)));
  }

  /** For all the threads that have not exited. Those of one number must be at one instruction. */
  private void ofBlock(Use use, long number) {
    Operand size = out.input(Input.BLOCK_SIZE);
    int members = out.newRegister();
    out.set(members, size);
    out.when(out.input(Input.EARLY_EXITS), () -> out.set(members, countPresent(number)));
    byThread(use, size, Operand.ZERO, Emitter.register(members));
  }

  private void counted(Use use, Operand count, long number) {
    out.misuse(
        out.op(NE, U32, out.op(AND, U32, count, Warps.SIZE - 1), 0),
        "a barrier counts whole warps, so its count must be a multiple of 32");
    Operand lanes = warps.wholeWarp();
    if (number != 0) {
      warps.requireOneInstruction(lanes, number);
    }
    Operand size = out.input(Input.BLOCK_SIZE);
    Operand whole = out.op(AND, U32, out.op(ADD, U32, size, Warps.SIZE - 1), -Warps.SIZE);
    Operand covers = out.op(EQ, U32, count, whole);
    Operand allWait =
        out.op(
            OR,
            U8,
            out.op(EQ, U32, Emitter.register(arrived), 0),
            out.not(out.field(out.op(SHR, U32, Emitter.register(arrived), use.id()), 0, 1)));
    Operand byWarps =
        out.op(
            OR,
            U8,
            out.input(Input.LANES_DIVERGE),
            out.op(
                AND,
                U8,
                out.not(covers),
                out.op(OR, U8, out.op(NE, U32, size, whole), out.op(EQ, U32, count, Warps.SIZE))));
    Operand group = out.op(ADD, U32, use.id(), 1);
    Operand threads = out.select(covers, size, count);
    Operand asUncounted = out.op(AND, U8, covers, allWait);
    out.when(asUncounted, () -> ofBlock(use, 0));
    out.when(
        out.not(asUncounted),
        () -> {
          out.when(byWarps, () -> byWarp(use, lanes, count, group));
          out.when(out.not(byWarps), () -> byThread(use, threads, group, threads));
        });
  }

  private void byThread(Use use, Operand voters, Operand group, Operand members) {
    if (use.votes()) {
      out.set(use.sum(), sum(voters, ballot(use.vote(), Operand.ONE), group));
    }
    out.emit(new Barrier(Scope.CTA, use.id(), members, 0, Operand.ZERO, use.waits()));
  }

  private void byWarp(Use use, Operand lanes, Operand count, Operand group) {
    if (use.votes()) {
      out.set(
          use.sum(),
          warps.voteAsOne(
              lanes,
              use.vote(),
              (votes, threads) -> sumOfWarps(count, ballot(votes, threads), group)));
    }
    warps.arriveAsOne(lanes, use.id(), count, use.waits());
  }

  /** A barrier for one warp is that warp's alone, whichever others use its number. */
  private Operand sumOfWarps(Operand count, Operand own, Operand group) {
    int total = out.newRegister();
    out.set(total, own);
    out.when(
        out.op(NE, U32, count, Warps.SIZE),
        () -> out.set(total, sum(out.op(DIV, U32, count, Warps.SIZE), own, group)));
    return Emitter.register(total);
  }

  /** How many threads have not exited. Each also adds the number of its instruction. */
  private Operand countPresent(long number) {
    long own = number << VOTE_SHIFT | 1;
    Operand sum = sum(out.input(Input.BLOCK_SIZE), Emitter.number(own), Operand.ZERO);
    Operand present = out.field(sum, 0, VOTE_SHIFT);
    if (number != 0) {
      out.misuse(
          out.op(NE, U32, sum, out.op(MUL, U32, present, own)),
          "other threads of the block are at another barrier instruction; `__syncthreads` and any `.aligned` barrier need them all at the same one");
    }
    return present;
  }

  private Operand ballot(Operand votes, Operand threads) {
    return out.op(OR, U32, out.op(SHL, U32, votes, VOTE_SHIFT), threads);
  }

  private Operand sum(Operand members, Operand value, Operand group) {
    return out.define(target -> new Exchange(target, Exchange.Kind.SUM, members, value, group));
  }
}
