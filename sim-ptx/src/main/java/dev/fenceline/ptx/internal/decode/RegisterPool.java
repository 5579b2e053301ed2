package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.DIV;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.S32;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.flow.Kernel;
import dev.fenceline.ptx.internal.flow.Node;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * {@code setmaxnreg}: PTX ISA 9.7.19.5. A hidden word counts the registers in the block's pool,
 * less those asked for, and an increase waits until that is not negative. Increases race for that
 * word, which no proof can follow, so each first looks at a second one that says only what is given
 * up. Mostly that is enough whatever the others ask for.
 *
 * <p>Agents make the accesses, so that no fence of the kernel can synchronise through them.
 */
final class RegisterPool {
  private static final int WARPGROUP = 128;

  private static final int OF_SM = 65_536;
  private static final int GRAIN = 8;
  private static final int FEWEST = 24;
  private static final int MOST = 256;

  /** Past the groups of the named barriers' sums. */
  private static final int FIRST_GROUP = 2 * Kernel.NAMED_BARRIERS;

  /** The second word has the warpgroups that are below their first count from this bit up. */
  private static final int GIVERS_SHIFT = 20;

  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.GPU);

  private final Emitter out;
  private final Symbols symbols;
  private final Routine kernel;
  private final Declaration pool;
  private final Emitter.Insertion start;

  /** A thread's count, or 0 while that is unknown. */
  private final int held;

  /** 1 from a change until the thread next synchronises. */
  private final int unsynchronised;

  /** The uses of the pool, which a kernel with no increase does without. */
  private final Map<Emitter.Insertion, Runnable> ifAnyWaits = new LinkedHashMap<>();

  private long largestIncrease;
  private boolean used;

  RegisterPool(Emitter out, Symbols symbols, Routine kernel) {
    this.out = out;
    this.symbols = symbols;
    this.kernel = kernel;
    pool =
        new Declaration(
            kernel.spot(),
            Region.REGISTER_POOL,
            "shared",
            "s32",
            Long.BYTES,
            2,
            0,
            false,
            List.of());
    start = out.reserve();

    held = out.newRegister();
    unsynchronised = out.newCounter();
  }

  /** Hears of every instruction. */
  void follow(Step s) {
    if (s.name().equals("mbarrier") || (s.name().startsWith("bar") && !s.has("warp"))) {
      out.set(unsynchronised, Operand.ZERO);
    }
  }

  void decode(Step s) {
    boolean increases = s.takeOne("inc", "dec").equals("inc");
    List.of("sync", "aligned", "u32").forEach(s::takeOne);
    s.expect(1);
    long count = s.immediate(0);
    if (count < FEWEST || count > MOST || count % GRAIN != 0) {
      throw s.mistake("`setmaxnreg` takes a multiple of 8 from 24 to 256");
    }
    used = true;
    largestIncrease = Math.max(largestIncrease, increases ? count : 0);
    if (increases && limit() == 0) {
      out.gap(
          "whether `setmaxnreg.inc` must wait depends on the kernel's register count; give `__maxnreg__`, or `__launch_bounds__` with a number of blocks");
    }
    out.misuse(
        Emitter.register(unsynchronised),
        "the warpgroup must synchronise between one `setmaxnreg` and the next");
    out.set(unsynchronised, Operand.ONE);
    Operand now = out.op(Operator.MOVE, U32, Emitter.register(held));
    out.misuse(
        out.op(AND, U8, out.op(NE, U32, now, 0), out.op(increases ? GT : LT, U32, now, count)),
        increases
            ? "`setmaxnreg.inc` must not lower the count"
            : "`setmaxnreg.dec` must not raise the count");
    out.set(held, Emitter.number(count));
    Operand thread = out.input(Input.THREAD);
    Operand group = out.op(DIV, U32, thread, WARPGROUP);
    Operand first = out.op(MUL, U32, group, WARPGROUP);
    Operand members =
        out.op(MIN, U32, out.op(SUB, U32, out.input(Input.BLOCK_SIZE), first), WARPGROUP);
    out.misuse(
        out.op(NE, U32, meet(group, members, count), out.op(MUL, U32, members, count)),
        "all the threads of a warpgroup must run the same `setmaxnreg`");
    Operand warps = out.op(DIV, U32, out.op(ADD, U32, members, Warps.SIZE - 1), Warps.SIZE);

    ifAnyWaits.put(
        out.reserve(),
        () -> {
          out.when(
              out.op(EQ, U32, thread, first),
              () -> out.emit(new Join(out.fork(() -> change(now, count, warps, increases)))));
          if (increases) {
            meet(group, members, count);
          }
        });
  }

  void leave() {
    if (!used) {
      return;
    }
    long count = initial();
    boolean mayWait = count > 0 && largestIncrease > 0;
    if (mayWait) {
      ifAnyWaits.forEach(out::insert);
    }
    out.insert(
        start,
        () -> {
          out.set(held, Emitter.number(count));

          if (mayWait) {
            out.when(
                out.op(EQ, U32, out.input(Input.THREAD), 0),
                () ->
                    out.emit(
                        new Store(
                            List.of(Operand.ZERO, Operand.ZERO),
                            S32,
                            symbols.addressOf(pool),
                            Mode.WEAK)));
            BlockBarriers.meetUnseen(out, false);
          }
        });
  }

  private void change(Operand before, long count, Operand warps, boolean waits) {
    Operand balance = symbols.addressOf(pool);
    Operand given = out.op(ADD, U64, balance, Integer.BYTES);
    add(balance, out.op(MUL, S32, out.op(SUB, S32, before, count), warps));
    Operand more = out.op(SUB, S32, gift(Emitter.number(count), warps), gift(before, warps));
    out.when(out.op(NE, S32, more, 0), () -> add(given, more));
    if (!waits) {
      return;
    }
    Operand need = out.op(MUL, S32, warps, Math.max(0, count - initial()));
    Operand gifts = await(given, value -> out.op(LT, S32, out.field(value, 0, GIVERS_SHIFT), need));
    Operand groups =
        out.op(DIV, U32, out.op(ADD, U32, out.input(Input.BLOCK_SIZE), WARPGROUP - 1), WARPGROUP);
    Operand rivals =
        out.op(
            SUB,
            S32,
            out.op(SUB, S32, groups, count < initial() ? 0 : 1),
            out.op(Operator.SHR, U32, gifts, GIVERS_SHIFT));
    Operand worst =
        out.op(
            ADD,
            S32,
            need,
            out.op(
                MUL,
                S32,
                rivals,
                Math.max(0, largestIncrease - initial()) * WARPGROUP / Warps.SIZE));
    out.when(
        out.op(LT, S32, out.field(gifts, 0, GIVERS_SHIFT), worst),
        () -> await(balance, value -> out.op(LT, S32, value, 0)));
  }

  /** What a warpgroup with a count adds to the second word. */
  private Operand gift(Operand count, Operand warps) {
    Operand freed = out.op(MUL, S32, out.op(SUB, S32, Emitter.number(initial()), count), warps);
    return out.select(
        out.op(GT, S32, freed, 0), out.op(ADD, S32, freed, 1 << GIVERS_SHIFT), Operand.ZERO);
  }

  private void add(Operand word, Operand amount) {
    out.emit(
        new Instruction.Atomic(
            Instruction.NO_TARGET, ADD, S32, word, amount, Operand.ZERO, RELAXED));
  }

  private Operand await(Operand word, UnaryOperator<Operand> fails) {
    Node again = out.label();
    out.place(again);
    Operand value = out.define(target -> new Load(List.of(target), S32, word, RELAXED));
    out.branch(fails.apply(value), again);
    return value;
  }

  /** Under launch bounds, ptxas gives a kernel no more registers than it ever asks for. */
  private long initial() {
    return kernel.tuning().containsKey("maxnreg") ? limit() : Math.min(limit(), largestIncrease);
  }

  private Operand meet(Operand group, Operand members, long value) {
    Operand id = out.op(ADD, U32, group, FIRST_GROUP);
    return out.define(
        target -> new Exchange(target, Exchange.Kind.SUM, members, Emitter.number(value), id));
  }

  /**
   * The most registers that the kernel's directives let a thread start with, or 0 if they do not
   * say.
   */
  private long limit() {
    long threads = Math.max(tuning("maxntid"), tuning("reqntid"));
    long resident = (threads + WARPGROUP - 1) / WARPGROUP * WARPGROUP * tuning("minnctapersm");
    return tuning("maxnreg") > 0
        ? (tuning("maxnreg") + GRAIN - 1) & -GRAIN
        : resident == 0 ? 0 : OF_SM / resident & -GRAIN;
  }

  private long tuning(String directive) {
    return kernel.tuning().getOrDefault(directive, List.of()).stream()
        .reduce((a, b) -> a * b)
        .orElse(0L);
  }
}
