package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.LE;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.internal.program.Operator.XOR;
import static dev.fenceline.kernel.Type.S32;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Choices;
import dev.fenceline.internal.program.Election;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Multiply;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.Spot;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BinaryOperator;

/** What the lanes of a warp do together. A mask counts only the lanes that are there. */
final class Warps {
  static final int SIZE = 32;

  /** Lanes meet only at shuffles of one form (PTX ISA 9.7.9.6). */
  private static final List<String> FORMS =
      List.of("idx", "up", "down", "bfly", "match", "redux", "bar", "matrix");

  private final Emitter out;
  private final Symbols symbols;
  private final Map<Spot, Integer> matrixSteps = new HashMap<>();
  private final boolean ofCutlass;
  private boolean takesAttendance;

  Warps(Emitter out, Symbols symbols, Routine kernel) {
    ofCutlass = kernel.name().startsWith("_ZN7cutlass");
    this.out = out;
    this.symbols = symbols;
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    switch (s.name()) {
      case "shfl" -> shuffle(s);
      case "vote" -> vote(s);
      case "match" -> match(s);
      case "redux" -> reduce(s);
      case "elect" -> elect(s);
      case "activemask" -> {
        s.takeOne("b32");
        s.expect(1);
        s.result(symbols.activeLanes().mask());
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  void barrier(Step s) {
    Operand lanes = lanes(s, 1);
    out.misuse(
        out.not(has(lanes, lane())), "the mask of a warp barrier must hold the calling lane");
    meet(lanes);
  }

  /** Whether some instruction may have to leave out lanes that have exited. */
  boolean takesAttendance() {
    return takesAttendance;
  }

  /** Has the whole warp meet if its lanes may have parted, and gives those that have not exited. */
  Operand wholeWarp() {
    return present(Emitter.number(-1));
  }

  /** Makes it a misuse if the lanes are not all at the instruction that has this number. */
  void requireOneInstruction(Operand lanes, long number) {
    out.when(
        out.input(Input.LANES_DIVERGE),
        () ->
            out.misuse(
                out.op(NE, U32, fromFirst(lanes, Emitter.number(number)), number),
                "other lanes of the warp are at another barrier instruction; `bar` and any `.aligned` barrier need them all at the same one"));
  }

  /** Makes it a misuse if a matrix instruction is run by a warp that lacks some lanes. */
  void requireAll(Step s) {
    s.takeOne("sync");
    s.take("aligned");
    out.misuse(
        out.op(NE, U32, wholeWarp(), -1), "`%s` needs all 32 lanes of a warp".formatted(s.name()));
  }

  /** The same, and they must be at this one. A product checks that by itself. */
  void align(Step s) {
    requireAll(s);
    long number = matrixSteps.computeIfAbsent(s.spot(), unused -> matrixSteps.size());
    out.when(
        out.input(Input.LANES_DIVERGE),
        () ->
            out.misuse(
                out.op(NE, U32, fromLane(Emitter.number(number), Operand.ZERO), number),
                Multiply.APART));
  }

  /** A shuffle within a matrix instruction. */
  Operand fromLane(Operand value, Operand lane) {
    return shuffleFrom("matrix", Emitter.number(0xFFFF_FFFFL), value, lane);
  }

  /** Has only the first lane turn the number of votes for, and of lanes, into a value for all. */
  Operand voteAsOne(Operand lanes, Operand vote, BinaryOperator<Operand> combine) {
    Operand votes =
        out.op(Operator.POPC, U32, exchange(Exchange.Kind.BALLOT, lanes, vote, Operand.ZERO));
    int combined = out.newRegister();
    out.set(combined, Operand.ZERO);
    out.when(
        out.op(EQ, U32, lowest(lanes), lane()),
        () -> out.set(combined, combine.apply(votes, out.op(Operator.POPC, U32, lanes))));
    return fromFirst(lanes, Emitter.register(combined));
  }

  private Operand fromFirst(Operand lanes, Operand value) {
    return shuffleFrom("bar", lanes, value, lowest(lanes));
  }

  /** Has a warp count as 32 at a named barrier: its lanes meet, and the first arrives for all. */
  void arriveAsOne(Operand lanes, Operand id, Operand count, boolean waits) {
    meet(lanes);
    out.when(
        out.op(AND, U8, out.op(EQ, U32, lowest(lanes), lane()), out.op(NE, U32, count, SIZE)),
        () ->
            out.emit(
                new Barrier(
                    Scope.CTA,
                    id,
                    out.op(Operator.DIV, U32, count, SIZE),
                    0,
                    Operand.ZERO,
                    waits)));
    if (waits) {
      meet(lanes);
    }
  }

  /** A barrier of a warp that has all its lanes. */
  void meetAll() {
    meet(wholeWarp());
  }

  private void meet(Operand lanes) {
    Operand warp = out.op(SHL, U64, out.op(ADD, U64, symbols.special("%warpid"), 1), Integer.SIZE);
    out.emit(
        new Barrier(
            Scope.CTA,
            out.op(OR, U64, warp, lanes),
            out.op(Operator.POPC, U32, lanes),
            0,
            Operand.ZERO,
            true,
            true));
  }

  /** Has the lanes of the last operand meet, and tells the first of them. */
  Operand converge(Step s) {
    Operand lanes = lanes(s, s.count());
    out.misuse(out.op(NE, U32, lanes, -1), "this needs all 32 lanes of a warp");
    exchange(Exchange.Kind.ALL, lanes, Operand.ONE, Operand.ZERO);
    return out.op(EQ, U32, lane(), 0);
  }

  private Operand lanes(Step s, int operands) {
    s.takeOne("sync");
    s.expect(operands);
    return present(s.value(operands - 1));
  }

  private Operand present(Operand mask) {
    takesAttendance = true;
    Operand existing = out.op(AND, U32, mask, existing());
    int lanes = out.newRegister();
    out.set(lanes, existing);
    out.when(out.input(Input.LANES_DIVERGE), () -> out.emit(Exchange.attendance(lanes, existing)));
    return Emitter.register(lanes);
  }

  /** Only a block's last warp can be short. This is a constant unless there are others too. */
  private Operand existing() {
    Operand size = out.input(Input.BLOCK_SIZE);
    Operand rest = out.op(AND, U32, size, SIZE - 1);
    Operand whole = out.op(SUB, U32, size, rest);
    Operand isShort =
        out.op(
            AND,
            U8,
            out.op(NE, U32, rest, 0),
            out.op(
                OR,
                U8,
                out.op(EQ, U32, whole, 0),
                out.op(GE, U32, out.input(Input.THREAD), whole)));
    return out.select(
        isShort, out.op(SUB, U32, out.op(SHL, U32, Operand.ONE, rest), 1), Emitter.number(-1));
  }

  private void shuffle(Step s) {
    Operand lanes = lanes(s, 5);
    s.takeOne("b32");
    String mode = s.takeOne("up", "down", "bfly", "idx");
    Operand by = out.field(s.value(2), 0, 5);
    Operand segment = out.field(s.value(3), Byte.SIZE, 5);
    Operand within = out.op(XOR, U32, segment, SIZE - 1);
    Operand first = out.op(AND, U32, lane(), segment);
    Operand bound = out.op(OR, U32, first, out.op(AND, U32, s.value(3), within));
    Operand wanted =
        switch (mode) {
          case "up" -> out.op(SUB, S32, lane(), by);
          case "down" -> out.op(ADD, S32, lane(), by);
          case "bfly" -> out.op(XOR, S32, lane(), by);
          default -> out.op(OR, S32, first, out.op(AND, U32, by, within));
        };
    Operand inRange = out.op(mode.equals("up") ? GE : LE, S32, wanted, bound);
    Operand source = out.select(inRange, wanted, lane());
    Operand there = out.op(OR, U8, out.op(EQ, U32, lanes, -1), has(lanes, source));
    Operand taken = shuffleFrom(mode, lanes, s.value(1, U32), out.select(there, source, lane()));
    Operand value = out.select(there, taken, Emitter.number(Taint.GARBAGE));
    Operand absent = out.not(there);
    s.result(
        out.define(target -> Taint.marking(target, value, Taint.Origin.ABSENT_LANE, absent)),
        () -> inRange);
  }

  private void elect(Step s) {
    Operand lanes = lanes(s, 2);
    exchange(Exchange.Kind.ALL, lanes, Operand.ONE, Operand.ZERO);
    // CUTLASS elects its producer, and then has only thread 0 announce the bytes.
    if ((ofCutlass || out.origin().isInCute())
        && out.grounds().holds(Assumption.CUTLASS_ELECTS_FIRST)) {
      Operand first = lowest(lanes);
      s.result(first, () -> out.op(EQ, U32, first, lane()));
      return;
    }
    Choices choices = out.grounds().choices();
    Election way = choices.election();
    Operand early = out.op(AND, U32, lanes, (2L << way.lane()) - 1);
    Operand last = out.op(SUB, U32, Emitter.number(SIZE - 1), out.op(Operator.CLZ, U32, early));
    Operand mask = s.value(1);
    Operand forward =
        out.op(way.reversesOthers() ? NE : EQ, U32, out.op(AND, U32, mask, way.reversedBy()), 0);
    Operand picked = out.select(out.select(forward, early, Operand.ZERO), last, lowest(lanes));
    int offered = mask instanceof Operand.Constant constant ? (int) constant.bits() : -1;
    Operand untried =
        way.coversMasks() ? Operand.ZERO : out.op(NE, U32, mask, choices.electionMask(offered));
    Operand leader =
        out.define(target -> Taint.marking(target, picked, Taint.Origin.ELECTED_LANE, untried));
    s.result(leader, () -> out.op(EQ, U32, leader, lane()));
  }

  private void vote(Step s) {
    Operand lanes = lanes(s, 3);
    String mode = s.takeOne("all", "any", "uni", "ballot");
    s.takeOne("pred", "b32");
    Exchange.Kind kind =
        mode.equals("uni")
            ? Exchange.Kind.BALLOT
            : Exchange.Kind.valueOf(mode.toUpperCase(Locale.ROOT));
    Operand result = exchange(kind, lanes, s.predicate(1), Operand.ZERO);
    s.result(
        mode.equals("uni")
            ? out.op(OR, U8, out.op(EQ, U32, result, 0), out.op(EQ, U32, result, lanes))
            : result);
  }

  private void match(Step s) {
    Operand lanes = lanes(s, 3);
    Type type = s.type();
    Operand own = out.op(MOVE, type, s.value(1));
    Operand equal =
        overLanes(
            s.name(),
            lanes,
            own,
            Operand.ZERO,
            (lane, value) -> out.op(SHL, U32, out.op(EQ, type, value, own), lane),
            OR,
            U32);
    if (s.takeOne("any", "all").equals("any")) {
      s.result(equal);
    } else {
      Operand all = out.op(EQ, U32, equal, lanes);
      s.result(out.select(all, lanes, Operand.ZERO), () -> all);
    }
  }

  private void reduce(Step s) {
    Operand lanes = lanes(s, 3);
    Operator operator = MemoryAccesses.reduction(s);
    Type type = s.type();
    if (type.isFloat()) {
      throw s.unsupported();
    }
    Operand own = s.value(1);
    s.result(
        overLanes(
            s.name(),
            lanes,
            own,
            operator == ADD || operator == XOR ? Operand.ZERO : own,
            (lane, value) -> value,
            operator,
            type));
  }

  /** Shuffles from each lane in turn, and combines what comes of each value. */
  private Operand overLanes(
      String name,
      Operand lanes,
      Operand own,
      Operand start,
      BinaryOperator<Operand> part,
      Operator combine,
      Type type) {
    int total = out.newRegister();
    out.set(total, start);
    for (int source = 0; source < SIZE; source++) {
      Operand lane = Emitter.number(source);
      out.when(
          has(lanes, lane),
          () ->
              out.set(
                  total,
                  out.op(
                      combine,
                      type,
                      Emitter.register(total),
                      part.apply(lane, shuffleFrom(name, lanes, own, lane)))));
    }
    return Emitter.register(total);
  }

  private Operand exchange(Exchange.Kind kind, Operand lanes, Operand value, Operand lane) {
    return out.define(target -> new Exchange(target, kind, lanes, value, lane));
  }

  private Operand shuffleFrom(String form, Operand lanes, Operand value, Operand lane) {
    return out.define(
        target ->
            new Exchange(target, Exchange.Kind.SHUFFLE, lanes, value, lane, FORMS.indexOf(form)));
  }

  private Operand has(Operand lanes, Operand lane) {
    return out.field(out.op(SHR, U32, lanes, lane), 0, 1);
  }

  private Operand lowest(Operand lanes) {
    return out.op(Operator.CLZ, U32, out.op(Operator.BREV, U32, lanes));
  }

  Operand lane() {
    return symbols.special("%laneid");
  }
}
