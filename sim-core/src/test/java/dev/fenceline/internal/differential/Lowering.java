package dev.fenceline.internal.differential;

import dev.fenceline.internal.differential.Sketch.*;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.*;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Turns a sketch into a program that observes every loaded value and all of memory. */
final class Lowering {
  private static final int REGISTERS = 64;

  private final Sketch sketch;
  private final boolean unrollsWaits;
  private final List<Question.Column> columns = new ArrayList<>();

  private List<Instruction> code;
  private List<Site> sites;
  private List<Integer> observed;
  private Operand latest;
  private Operand agent;
  private int registers;

  /** With {@code unrollsWaits}, each wait is preceded by one try that is no loop. */
  Lowering(Sketch sketch, boolean unrollsWaits) {
    this.sketch = sketch;
    this.unrollsWaits = unrollsWaits;
  }

  Program program() {
    List<Launch> launches = new ArrayList<>();
    for (boolean second : List.of(false, true)) {
      for (List<Integer> places : List.of(List.of(0, 1, 2), List.of(3))) {
        List<Launch.Block> blocks = new ArrayList<>();
        for (int place : places) {
          List<Integer> members =
              IntStream.range(0, sketch.strands().size())
                  .filter(
                      i ->
                          sketch.strands().get(i).place() == place
                              && sketch.strands().get(i).secondLaunch() == second)
                  .boxed()
                  .toList();
          List<Code> threads = new ArrayList<>();
          for (int member : members) {
            threads.add(lower(member, members));
            for (int register : observed) {
              columns.add(
                  new Question.Column.Register(
                      "P" + member + ":" + columns.size(),
                      launches.size(),
                      blocks.size(),
                      threads.size() - 1,
                      register));
            }
          }
          if (!threads.isEmpty()) {
            blocks.add(new Launch.Block(place / 2, threads));
          }
        }
        if (!blocks.isEmpty()) {
          launches.add(new Launch("random", places.get(0) / 3, 0, second ? 2 : 1, false, blocks));
        }
      }
    }
    columns.add(new Question.Column.Memory("x", 0));
    columns.add(new Question.Column.Memory("y", 1));
    return new Program(
        "random",
        new Machine(1, 2),
        List.of(
            region("x", Region.NO_ALIAS),
            region("y", Region.NO_ALIAS),
            region("x2", 0),
            region("y2", 1)),
        launches,
        asking(columns));
  }

  /** A question that only lists outcomes. */
  static Question asking(List<Question.Column> columns) {
    return new Question(
        Question.Quantifier.EXISTS,
        Question.Formula.TRUE,
        Question.Formula.TRUE,
        columns,
        "exists",
        Site.of("random", 1, ""));
  }

  private static Region region(String name, int aliasOf) {
    // Of the two aliases, that of x is a multicast address.
    return new Region(
        name, Region.Space.GLOBAL, 0, Type.U32, 2, List.of(), 0, aliasOf, aliasOf == 0);
  }

  private Code lower(int strand, List<Integer> block) {
    code = new ArrayList<>();
    sites = new ArrayList<>();
    observed = new ArrayList<>();
    latest = Operand.ZERO;
    agent = null;
    registers = 0;
    List<Op> ops = sketch.strands().get(strand).ops();
    int skip = -1;
    for (int line = 0; line < ops.size(); line++) {
      Op op = tidied(ops.get(line));
      int start = code.size();
      lower(op, block);
      if (skip >= 0) {
        code.set(skip, new Branch(((Branch) code.get(skip)).condition(), code.size()));
      }
      skip = op.kind() == Kind.SKIP_IF ? code.size() - 1 : -1;
      sites.addAll(
          Collections.nCopies(code.size() - start, Site.of("P" + strand, line + 1, op.toString())));
    }
    return new Code(code, REGISTERS, sites::get);
  }

  private Op tidied(Op op) {
    if (!sketch.tidy()) {
      return op;
    }
    boolean uniform = op.twist() == Twist.DATA_DEPENDENT || op.twist() == Twist.ADDRESS_DEPENDENT;
    return new Op(
        op.kind(),
        op.location(),
        op.order().isStrong() ? op.order() : Order.RELAXED,
        Scope.SYS,
        op.value(),
        uniform ? op.twist() : Twist.NONE);
  }

  private void lower(Op op, List<Integer> block) {
    Operand value =
        op.twist() == Twist.DATA_DEPENDENT
            ? compute(Operator.ADD, latest, constant(op.value()))
            : constant(op.twist() == Twist.WIDE ? op.value() * 0x1_0000_0001L : op.value());
    switch (op.kind()) {
      case LOAD -> latest = observe(load(op, op.location(), registers++));
      case STORE ->
          code.add(new Store(List.of(value), type(op), address(op, op.location()), mode(op)));
      case FENCE ->
          code.add(
              new Fence(
                  op.order().acquires() || op.order().releases() ? op.order() : Order.ACQUIRE,
                  op.scope()));
      case ADD -> latest = observe(atomic(op, Operator.ADD, value, Operand.ZERO, registers++));
      case BLIND_ADD -> atomic(op, Operator.ADD, value, Operand.ZERO, registers++);
      case RED -> atomic(op, Operator.ADD, value, Operand.ZERO, Instruction.NO_TARGET);
      case EXCH -> latest = observe(atomic(op, Operator.EXCH, value, Operand.ZERO, registers++));
      case CAS ->
          latest = observe(atomic(op, Operator.CAS, value, constant(op.value() - 1), registers++));
      case AWAIT,
          AWAIT_FLAG,
          AWAIT_INDIRECT,
          AWAIT_ABOVE,
          AWAIT_OR_ABORT,
          AWAIT_BOTH,
          AWAIT_EITHER,
          AWAIT_CAS,
          AWAIT_EXCH,
          AWAIT_VOTE ->
          await(op, block);
      case BARRIER, ARRIVE ->
          code.add(
              Barrier.of(
                  0,
                  Integer.bitCount(lanesWith(block, Kind.BARRIER, Kind.ARRIVE)),
                  op.kind() == Kind.BARRIER));
      case VECTOR_LOAD -> {
        code.add(
            new Load(
                List.of(registers, registers + 1),
                Type.U32,
                constant(Region.address(op.location() / 2, 0)),
                mode(op)));
        observe(new Operand.Register(registers++));
        latest = observe(new Operand.Register(registers++));
      }
      case VECTOR_STORE ->
          code.add(
              new Store(
                  List.of(value, value),
                  Type.U32,
                  constant(Region.address(op.location() / 2, 0)),
                  mode(op)));
      case PROXY_FENCE ->
          code.add(op.value() == 1 ? new ProxyFence(Proxy.SURFACE) : new AliasFence());
      case SKIP_IF ->
          code.add(
              new Branch(compute(Operator.EQ, latest, constant(op.value() - 1)), code.size() + 1));
      case CHECK ->
          code.add(new Check(Type.U32, latest, constant(op.value() - 1), true, "random check"));
      case CHOOSE -> {
        code.add(new Choose(registers, 2));
        latest = observe(new Operand.Register(registers++));
      }
      case ASYNC_STORE -> {
        Store store = new Store(List.of(value), type(op), address(op, op.location()), mode(op));
        agent = new Operand.Register(registers);
        code.addAll(
            List.of(
                new Fork(registers++, code.size() + 2, /* relaxed= */ op.value() % 2 == 0),
                new Branch(Operand.ONE, code.size() + 4),
                store,
                new Exit()));
      }
      case JOIN -> code.add(agent == null ? new AliasFence() : new Join(agent));
    }
  }

  private void await(Op op, List<Integer> block) {
    int result = registers++;
    List<Integer> exits = new ArrayList<>();
    if (unrollsWaits) {
      attempt(op, block, result, exits);
    }
    int head = code.size();
    attempt(op, block, result, exits);
    code.add(new Branch(Operand.ONE, head));
    exits.forEach(
        exit -> code.set(exit, new Branch(((Branch) code.get(exit)).condition(), code.size())));
    latest =
        op.kind() == Kind.AWAIT_FLAG || loadsSecondWord(op)
            ? latest
            : observe(new Operand.Register(result));
  }

  private void attempt(Op op, List<Integer> block, int result, List<Integer> exits) {
    Consumer<Operand> exitIf =
        done -> {
          exits.add(code.size());
          code.add(new Branch(done, 0));
        };
    if (op.kind() == Kind.AWAIT_CAS || op.kind() == Kind.AWAIT_EXCH) {
      Operator operator = op.kind() == Kind.AWAIT_CAS ? Operator.CAS : Operator.EXCH;
      exitIf.accept(
          compute(
              Operator.EQ, atomic(op, operator, Operand.ONE, Operand.ZERO, result), Operand.ZERO));
      return;
    }
    if (loadsSecondWord(op)) {
      attemptWithSecondWord(op, result, exitIf);
      return;
    }
    Operand done =
        compute(
            op.twist() == Twist.DATA_DEPENDENT ? Operator.EQ : Operator.GE,
            load(op, op.location(), result),
            constant(op.value()));
    if (op.kind() == Kind.AWAIT_EITHER) {
      exitIf.accept(done);
    }
    if (op.kind() == Kind.AWAIT_BOTH || op.kind() == Kind.AWAIT_EITHER) {
      Operand other = compute(Operator.GE, load(op, op.location() ^ 1, registers++), Operand.ONE);
      done = op.kind() == Kind.AWAIT_BOTH ? compute(Operator.AND, done, other) : other;
    } else if (op.kind() == Kind.AWAIT_VOTE) {
      code.add(
          new Exchange(
              registers,
              Exchange.Kind.ALL,
              constant(lanesWith(block, Kind.AWAIT_VOTE)),
              done,
              Operand.ZERO));
      done = new Operand.Register(registers++);
    }
    exitIf.accept(done);
  }

  private static boolean loadsSecondWord(Op op) {
    return List.of(Kind.AWAIT_INDIRECT, Kind.AWAIT_ABOVE, Kind.AWAIT_OR_ABORT).contains(op.kind());
  }

  private void attemptWithSecondWord(Op op, int result, Consumer<Operand> exitIf) {
    Op second = op.with(op.scope() == Scope.SYS ? Order.RELAXED : Order.WEAK, Scope.SYS);
    Operand address = address(op, op.location());
    if (op.kind() == Kind.AWAIT_INDIRECT) {
      Operand moved = compute(Operator.AND, load(second, 3, registers++), constant(2));
      address = compute(Operator.XOR, address, compute(Operator.SHL, moved, Operand.ONE));
    }
    code.add(new Load(List.of(result), Type.U32, address, mode(op)));
    Operand least = constant(op.value());
    if (op.kind() == Kind.AWAIT_ABOVE) {
      least = compute(Operator.ADD, load(second, 3, registers++), least);
    }
    exitIf.accept(compute(Operator.GE, new Operand.Register(result), least));
    if (op.kind() == Kind.AWAIT_OR_ABORT) {
      exitIf.accept(compute(Operator.EQ, load(second, 3, registers++), constant(2)));
    }
  }

  private int lanesWith(List<Integer> block, Kind... kinds) {
    return IntStream.range(0, block.size())
        .filter(
            lane ->
                sketch.strands().get(block.get(lane)).ops().stream()
                    .anyMatch(op -> List.of(kinds).contains(op.kind())))
        .map(lane -> 1 << lane)
        .sum();
  }

  private Operand load(Op op, int location, int target) {
    code.add(new Load(List.of(target), type(op), address(op, location), mode(op)));
    return new Operand.Register(target);
  }

  private Operand atomic(Op op, Operator operator, Operand value, Operand compare, int target) {
    Mode mode = mode(op.order().isStrong() ? op : op.with(Order.RELAXED, op.scope()));
    code.add(
        new Atomic(target, operator, type(op), address(op, op.location()), value, compare, mode));
    return new Operand.Register(target);
  }

  private Operand address(Op op, int location) {
    int region = location / 2 + (op.twist() == Twist.ALIAS ? 2 : 0);
    Operand address =
        constant(Region.address(region, op.twist() == Twist.WIDE ? 0 : 4L * (location % 2)));
    return op.twist() == Twist.ADDRESS_DEPENDENT
        ? compute(
            Operator.XOR,
            address,
            compute(Operator.SHL, compute(Operator.AND, latest, Operand.ONE), constant(2)))
        : address;
  }

  private static Type type(Op op) {
    return op.twist() == Twist.WIDE ? Type.U64 : op.twist() == Twist.NARROW ? Type.U16 : Type.U32;
  }

  private static Mode mode(Op op) {
    return new Mode(
        op.order(), op.scope(), op.twist() == Twist.SURFACE ? Proxy.SURFACE : Proxy.GENERIC);
  }

  private Operand compute(Operator operator, Operand a, Operand b) {
    code.add(new Compute(registers, operator, Type.U64, a, b, Operand.ZERO));
    return new Operand.Register(registers++);
  }

  private Operand observe(Operand register) {
    observed.add(((Operand.Register) register).index());
    return register;
  }

  private static Operand constant(long bits) {
    return new Operand.Constant(bits);
  }
}
