package dev.fenceline.internal.staging;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Records loads, stores, atomics and fences, and refuses the qualifiers that PTX does not have. */
final class StagedAccesses {
  /** The instructions that take an order. */
  private enum Kind {
    LOAD("a load", Order.ACQUIRE, Order.WEAK, Order.RELAXED),
    STORE("a store", Order.RELEASE, Order.WEAK, Order.RELAXED),
    ATOM("an atomic", Order.ACQ_REL, Order.RELAXED, Order.ACQUIRE, Order.RELEASE),
    RED("a `red`", Order.RELEASE, Order.RELAXED),
    FENCE("a fence", Order.ACQ_REL, Order.ACQUIRE, Order.RELEASE);

    private final String noun;
    private final Order strongest;
    private final int allowed;

    Kind(String noun, Order strongest, Order... weaker) {
      this.noun = noun;
      this.strongest = strongest;
      allowed =
          Stream.concat(Stream.of(strongest, Order.SC), Stream.of(weaker))
              .mapToInt(Kind::bit)
              .sum();
    }

    @SuppressWarnings("EnumOrdinal") // The mask is never stored.
    private static int bit(Order order) {
      return 1 << order.ordinal();
    }

    void require(Order order) {
      if ((allowed & bit(order)) == 0) {
        throw new Refusal(
            noun
                + " cannot be "
                + order
                + "; use one of "
                + Stream.of(Order.values())
                    .filter(o -> (allowed & bit(o)) != 0)
                    .map(Order::name)
                    .collect(Collectors.joining(", ")));
      }
    }
  }

  private final StagedThread thread;
  private final Recorder recorder;

  StagedAccesses(StagedThread thread, Recorder recorder) {
    this.thread = thread;
    this.recorder = recorder;
  }

  List<Value> load(StagedAddress address, int length, Order order, Scope scope) {
    requireLength(length);
    Operand at = resolve(address);
    Mode mode = mode(Kind.LOAD, address, order, scope);
    StagedValue[] values = new StagedValue[length];
    for (int i = 0; i < length; i++) {
      values[i] = recorder.fresh(address.type());
    }
    recorder.emit(
        new Instruction.Load(targets(values[0].register(), length), address.type(), at, mode));
    return List.<Value>of(values);
  }

  void store(StagedAddress address, List<Value> values, Order order, Scope scope) {
    recorder.refuseInAwait("a store");
    requireLength(values.size());
    Operand[] operands = new Operand[values.size()];
    for (int i = 0; i < operands.length; i++) {
      operands[i] = operand(address, values.get(i));
    }
    Operand at = resolve(address);
    recorder.emit(
        new Instruction.Store(
            List.of(operands), address.type(), at, mode(Kind.STORE, address, order, scope)));
  }

  Value atom(AtomicOp op, StagedAddress address, Value value, Order order, Scope scope) {
    if (op != AtomicOp.EXCH) {
      recorder.refuseInAwait("an atomic " + op);
    }
    return returning(operator(op, address.type()), address, value, Operand.ZERO, order, scope);
  }

  Value cas(StagedAddress address, Value expected, Value replacement, Order order, Scope scope) {
    return returning(Operator.CAS, address, replacement, operand(address, expected), order, scope);
  }

  void red(AtomicOp op, StagedAddress address, Value value, Order order, Scope scope) {
    recorder.refuseInAwait("a `red`");
    if (op == AtomicOp.EXCH) {
      throw new Refusal("a `red` cannot be EXCH; use `t.atom`, or a store");
    }
    Operand at = resolve(address);
    Mode mode = mode(Kind.RED, address, order, scope);
    Type type = address.type();
    recorder.emit(
        new Instruction.Atomic(
            Instruction.NO_TARGET,
            operator(op, type),
            type,
            at,
            operand(address, value),
            Operand.ZERO,
            mode));
  }

  void fence(Order order, Scope scope) {
    Kind.FENCE.require(order);
    recorder.emit(new Instruction.Fence(order, requireNonNull(scope)));
  }

  private Value returning(
      Operator operator,
      StagedAddress address,
      Value value,
      Operand compare,
      Order order,
      Scope scope) {
    Operand at = resolve(address);
    Operand operand = operand(address, value);
    Mode mode = mode(Kind.ATOM, address, order, scope);
    Type type = address.type();
    return recorder.define(
        type, target -> new Instruction.Atomic(target, operator, type, at, operand, compare, mode));
  }

  /** Also records the fence that starts a sequentially consistent access. */
  private Mode mode(Kind kind, StagedAddress address, Order order, Scope scope) {
    kind.require(order);
    Proxy proxy = address.proxy();
    if (kind != Kind.LOAD && (proxy == Proxy.TEXTURE || proxy == Proxy.CONSTANT)) {
      throw new Refusal(kind.noun + " cannot go through the " + proxy + " proxy, which only reads");
    }
    if (order == Order.SC) {
      fence(Order.SC, scope);
    }
    if (order == Order.WEAK && proxy == Proxy.GENERIC) {
      return Mode.WEAK;
    }
    Mode mode =
        new Mode(
            order == Order.SC ? kind.strongest : order,
            order.isStrong() ? requireNonNull(scope) : Mode.WEAK.scope(),
            proxy);
    return recorder.likely() instanceof Instruction.Load likely && likely.mode().equals(mode)
        ? likely.mode()
        : mode;
  }

  private List<Integer> targets(int first, int length) {
    return recorder.likely() instanceof Instruction.Load likely
            && likely.targets().size() == length
            && likely.targets().get(0) == first
        ? likely.targets()
        : IntStream.range(first, first + length).boxed().toList();
  }

  private Operand resolve(StagedAddress address) {
    return StagedValue.of(address.resolve(thread)).in(recorder);
  }

  private Operand operand(StagedAddress address, Value value) {
    return StagedValue.of(value).ofType(address.type()).in(recorder);
  }

  static Operator operator(AtomicOp op, Type type) {
    Operator operator = Operator.valueOf(op.name());
    boolean takesFloats =
        switch (op) {
          case ADD, SUB, MIN, MAX, EXCH -> true;
          case AND, OR, XOR, INC, DEC -> false;
        };
    if (type.isFloat() && !takesFloats) {
      throw new Refusal("an atomic " + op + " needs an integer, not " + Refusal.word(type));
    }
    return operator;
  }

  private static void requireLength(int length) {
    if (length < 1 || length > 8 || Integer.bitCount(length) != 1) {
      throw new Refusal("a vector has 1, 2, 4 or 8 elements, not " + length);
    }
  }
}
