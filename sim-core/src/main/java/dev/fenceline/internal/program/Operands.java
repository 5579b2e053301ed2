package dev.fenceline.internal.program;

import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Choose;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Instruction.TileOperation;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What an instruction reads and writes. */
public final class Operands {
  private Operands() {}

  public static List<Integer> written(Instruction instruction) {
    int target = Instruction.NO_TARGET;
    if (instruction instanceof Compute compute) {
      target = compute.target();
    } else if (instruction instanceof Load load) {
      return load.targets();
    } else if (instruction instanceof TileOperation operation) {
      return operation.targets();
    } else if (instruction instanceof Instruction.Multiply multiply) {
      return multiply.targets();
    } else if (instruction instanceof Convert convert) {
      target = convert.target();
    } else if (instruction instanceof Atomic atomic) {
      target = atomic.target();
    } else if (instruction instanceof Exchange exchange) {
      target = exchange.target();
    } else if (instruction instanceof Choose choose) {
      target = choose.target();
    } else if (instruction instanceof Fork fork) {
      target = fork.target();
    } else if (instruction instanceof TestPhase test) {
      target = test.target();
    } else if (instruction instanceof Mbarrier mbarrier) {
      target = mbarrier.target();
    }
    return target == Instruction.NO_TARGET ? List.of() : List.of(target);
  }

  public static List<Integer> read(Instruction instruction) {
    List<Integer> registers = new ArrayList<>();
    for (Operand operand : of(instruction)) {
      if (operand instanceof Operand.Register register) {
        registers.add(register.index());
      }
    }
    return registers;
  }

  public static boolean readsAny(Instruction instruction, BitSet registers) {
    for (Operand operand : of(instruction)) {
      if (operand instanceof Operand.Register register && registers.get(register.index())) {
        return true;
      }
    }
    return false;
  }

  public static boolean writesAny(Instruction instruction, BitSet registers) {
    for (int target : written(instruction)) {
      if (registers.get(target)) {
        return true;
      }
    }
    return false;
  }

  /** The inputs; an address comes first. */
  public static List<Operand> of(Instruction instruction) {
    if (instruction instanceof Compute compute) {
      return List.of(compute.a(), compute.b(), compute.c());
    } else if (instruction instanceof Convert convert) {
      return List.of(convert.value());
    } else if (instruction instanceof Load load) {
      Operand guard = load.guard();
      return guard == null ? List.of(load.address()) : List.of(load.address(), guard);
    } else if (instruction instanceof Store store) {
      List<Operand> inputs = new ArrayList<>(store.values());
      inputs.add(0, store.address());
      return inputs;
    } else if (instruction instanceof Atomic atomic) {
      return List.of(atomic.address(), atomic.value(), atomic.compare());
    } else if (instruction instanceof Barrier barrier) {
      return List.of(barrier.id(), barrier.members(), barrier.key());
    } else if (instruction instanceof Exchange exchange) {
      return List.of(exchange.lanes(), exchange.value(), exchange.lane());
    } else if (instruction instanceof Branch branch) {
      return List.of(branch.condition());
    } else if (instruction instanceof Check check) {
      return List.of(check.actual(), check.expected(), check.index());
    } else if (instruction instanceof Instruction.Multiply multiply) {
      return multiply.inputs();
    } else if (instruction instanceof Join join) {
      return List.of(join.handle());
    } else if (instruction instanceof Transfer transfer) {
      return transfer.operands();
    } else if (instruction instanceof TileOperation operation) {
      return operation.operands();
    } else if (instruction instanceof Instruction.TensormapFence fence) {
      return List.of(fence.map());

    } else if (instruction instanceof Mbarrier mbarrier) {
      return List.of(mbarrier.address(), mbarrier.count(), mbarrier.tx());
    } else if (instruction instanceof TestPhase test) {
      return List.of(test.address(), test.parity());
    }
    return List.of();
  }

  /** The instruction with other inputs and other targets. */
  public static Instruction replace(
      Instruction instruction, UnaryOperator<Operand> in, IntUnaryOperator targets) {
    IntUnaryOperator out =
        target -> target == Instruction.NO_TARGET ? target : targets.applyAsInt(target);
    if (instruction instanceof Compute i) {
      return new Compute(
          out.applyAsInt(i.target()),
          i.operator(),
          i.type(),
          in.apply(i.a()),
          in.apply(i.b()),
          in.apply(i.c()));
    } else if (instruction instanceof Convert i) {
      return new Convert(out.applyAsInt(i.target()), i.to(), i.from(), in.apply(i.value()));
    } else if (instruction instanceof Branch i) {
      return new Branch(in.apply(i.condition()), i.destination());
    } else if (instruction instanceof Load i) {
      Operand guard = i.guard();
      return new Load(
          i.targets().stream().map(out::applyAsInt).toList(),
          i.type(),
          in.apply(i.address()),
          i.mode(),
          guard == null ? i.used() : in.apply(guard));
    } else if (instruction instanceof Store i) {
      return new Store(
          i.values().stream().map(in).toList(), i.type(), in.apply(i.address()), i.mode());
    } else if (instruction instanceof Atomic i) {
      return new Atomic(
          out.applyAsInt(i.target()),
          i.operator(),
          i.type(),
          in.apply(i.address()),
          in.apply(i.value()),
          in.apply(i.compare()),
          i.mode());
    } else if (instruction instanceof Barrier i) {
      return new Barrier(
          i.level(),
          in.apply(i.id()),
          in.apply(i.members()),
          i.quorum(),
          in.apply(i.key()),
          i.waits(),
          i.ofWarp(),
          i.relaxed());
    } else if (instruction instanceof Exchange i) {
      return new Exchange(
          out.applyAsInt(i.target()),
          i.kind(),
          in.apply(i.lanes()),
          in.apply(i.value()),
          in.apply(i.lane()),
          i.qualifiers());
    } else if (instruction instanceof Instruction.Multiply i) {
      return new Instruction.Multiply(
          i.targets().stream().map(out::applyAsInt).toList(),
          i.form(),
          i.inputs().stream().map(in).toList());
    } else if (instruction instanceof Check i) {
      return new Check(
          i.type(),
          in.apply(i.actual()),
          in.apply(i.expected()),
          i.showsValues(),
          i.message(),
          in.apply(i.index()));
    } else if (instruction instanceof Choose i) {
      return new Choose(out.applyAsInt(i.target()), i.options());
    } else if (instruction instanceof Fork i) {
      return new Fork(out.applyAsInt(i.target()), i.entry(), i.relaxed());
    } else if (instruction instanceof Join i) {
      return new Join(in.apply(i.handle()));
    } else if (instruction instanceof Transfer i) {
      Operand mbarrier = i.mbarrier();
      return new Transfer(
          i.path(),
          i.fetches(),
          in.apply(i.local()),
          i.remote().stream().map(in).toList(),
          in.apply(i.bytes()),
          i.chunk(),
          in.apply(i.mask()),
          i.operator(),
          i.type(),
          mbarrier == null ? null : in.apply(mbarrier),
          i.mayFail());
    } else if (instruction instanceof Instruction.TensormapFence i) {
      return new Instruction.TensormapFence(i.order(), i.scope(), in.apply(i.map()));
    } else if (instruction instanceof TileOperation i) {
      Operand mbarrier = i.mbarrier();
      return new TileOperation(
          i.work(),
          i.inputs().stream().map(in).toList(),
          i.queue(),
          mbarrier == null ? null : in.apply(mbarrier),
          out.applyAsInt(i.target()),
          i.words().stream().map(out::applyAsInt).toList());

    } else if (instruction instanceof Mbarrier i) {
      return new Mbarrier(
          i.kind(),
          in.apply(i.address()),
          in.apply(i.count()),
          in.apply(i.tx()),
          i.order(),
          i.scope(),
          out.applyAsInt(i.target()));
    } else if (instruction instanceof TestPhase i) {
      return new TestPhase(
          out.applyAsInt(i.target()),
          in.apply(i.address()),
          in.apply(i.parity()),
          i.order(),
          i.scope());
    }
    return instruction;
  }

  /** What a computation gives, if its constant operands decide that. */
  public static @Nullable Operand resultOf(Instruction instruction) {
    if (instruction instanceof Convert convert
        && convert.value() instanceof Operand.Constant value) {
      return new Operand.Constant(Arithmetic.convert(convert.to(), convert.from(), value.bits()));
    }
    if (!(instruction instanceof Compute compute)) {
      return null;
    } else if (compute.operator() == Operator.TAINT) {
      return compute.c().equals(Operand.ZERO) ? compute.a() : null;
    } else if (compute.operator() == Operator.CLOCK || compute.operator() == Operator.SLEEP) {
      return null;
    }
    if (compute.a() instanceof Operand.Constant a
        && compute.b() instanceof Operand.Constant b
        && compute.c() instanceof Operand.Constant c) {
      return new Operand.Constant(
          Arithmetic.apply(compute.operator(), compute.type(), a.bits(), b.bits(), c.bits()));
    }
    Operator operator = compute.operator();
    if (operator == Operator.SELECT
        && compute.type() == Type.U64
        && compute.c() instanceof Operand.Constant c) {
      return c.bits() != 0 ? compute.a() : compute.b();
    }
    List<Operand> sides = List.of(compute.a(), compute.b());
    if ((operator == Operator.AND || (operator == Operator.MUL && !compute.type().isFloat()))
        && sides.contains(Operand.ZERO)) {
      return Operand.ZERO;
    }
    // Only predicates are computed in eight bits.
    return operator == Operator.OR && compute.type() == Type.U8 && sides.contains(Operand.ONE)
        ? Operand.ONE
        : null;
  }

  /** The bits that one of an instruction's targets gets, if its constant operands decide that. */
  public static @Nullable Long knownResult(
      Instruction instruction, int element, List<Region> regions) {
    if (resultOf(instruction) instanceof Operand.Constant result) {
      return result.bits();
    } else if (instruction instanceof Load load && load.address() instanceof Operand.Constant at) {
      List<Long> read = Region.readOnly(regions, at.bits(), load.type(), load.targets().size());
      return read.isEmpty() ? null : read.get(element);
    }
    return null;
  }

  /** Whether an instruction reads a word that another thread may rightly change meanwhile. */
  public static boolean polls(Instruction instruction) {
    return instruction instanceof TestPhase
        || (instruction instanceof Load load && load.mode().order().isStrong())
        || (instruction instanceof Atomic atomic && atomic.target() != Instruction.NO_TARGET);
  }

  /** Whether no wait can hold the instruction, since it changes something whatever it reads. */
  public static boolean alwaysHasEffect(Instruction instruction) {
    if (instruction instanceof Atomic atomic) {
      boolean addsNothing = atomic.value().equals(Operand.ZERO);
      return switch (atomic.operator()) {
        case ADD, ADD_FTZ, SUB, XOR -> !addsNothing;
        case INC, DEC -> true;
        default -> false;
      };
    }
    return instruction instanceof Store
        || instruction instanceof Barrier
        || instruction instanceof Instruction.Multiply
        || instruction instanceof Fork
        || instruction instanceof Instruction.Asynchronous
        || instruction instanceof Mbarrier
        || instruction instanceof Choose;
  }

  /** Whether a pass should say so if no thread ran the instruction. */
  public static boolean synchronises(Instruction instruction) {
    return instruction instanceof Atomic
        || instruction instanceof Barrier
        || instruction instanceof Instruction.Fence
        || instruction instanceof Instruction.RestrictedFence
        || instruction instanceof Instruction.ProxyFence
        || instruction instanceof Instruction.AliasFence
        || instruction instanceof Instruction.TensormapFence
        || instruction instanceof Instruction.FabricFence
        || instruction instanceof Mbarrier
        || instruction instanceof TestPhase
        || (instruction instanceof Load load && load.mode().order().isStrong())
        || (instruction instanceof Store store && store.mode().order().isStrong());
  }
}
