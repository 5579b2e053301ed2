package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Small changes to a kernel, which know nothing of its story, and so make slips that it does not.
 */
final class Mutations {
  private final List<Instruction> code;
  private final Random random;

  Mutations(List<Instruction> code, Random random) {
    this.code = code;
    this.random = random;
  }

  /** Leaves the first instruction alone. */
  void makeOne() {
    int[] effects =
        IntStream.range(1, code.size())
            .filter(pc -> !(code.get(pc) instanceof Compute || code.get(pc) instanceof Branch))
            .toArray();
    if (effects.length == 0) {
      return;
    }
    int effect = effects[random.nextInt(effects.length)];
    int other = effects[random.nextInt(effects.length)];
    Instruction chosen = code.get(effect);
    boolean standsAlone = Operands.read(chosen).isEmpty();
    switch (random.nextInt(6)) {
      case 0 -> drop(effect);
      case 1 -> code.set(effect, requalified(chosen));
      case 2 -> insert(standsAlone ? other + random.nextInt(2) : effect, chosen);
      case 3 -> {
        if (standsAlone) {
          drop(effect);
          insert(other + random.nextInt(2), chosen);
        }
      }
      default -> changeNumber(1 + random.nextInt(code.size() - 1));
    }
  }

  private void drop(int pc) {
    code.set(pc, new Branch(Operand.ZERO, pc + 1));
  }

  private void insert(int at, Instruction instruction) {
    int keeps = at - random.nextInt(2);
    code.replaceAll(
        old ->
            old instanceof Branch branch && branch.destination() > keeps
                ? new Branch(branch.condition(), branch.destination() + 1)
                : old);
    code.add(at, instruction);
  }

  /** Addresses stay, as a wrong one is only ever a misuse. */
  private void changeNumber(int pc) {
    Instruction old = code.get(pc);
    List<Operand> numbers =
        Operands.of(old).stream()
            .filter(
                operand ->
                    operand instanceof Operand.Constant constant && Math.abs(constant.bits()) < 4)
            .toList();
    if (!numbers.isEmpty()
        && !(old instanceof Branch || old instanceof Barrier || old instanceof Exchange)) {
      Operand.Constant number = (Operand.Constant) numbers.get(0);
      Operand changed =
          pick(number(number.bits() + 1), number(number.bits() - 1), KernelScript.BLOCK, THREAD);
      code.set(
          pc,
          Operands.replace(
              old, operand -> operand.equals(number) ? changed : operand, target -> target));
    }
  }

  private Instruction requalified(Instruction old) {
    Scope scope = pick(Scope.CTA, Scope.GPU, Scope.GPU, Scope.SYS);
    if (old instanceof Load load) {
      return new Load(
          load.targets(),
          load.type(),
          load.address(),
          pick(Mode.WEAK, Mode.of(Order.RELAXED, scope), Mode.of(Order.ACQUIRE, scope)));
    } else if (old instanceof Store store) {
      return new Store(
          store.values(),
          store.type(),
          store.address(),
          pick(Mode.WEAK, Mode.of(Order.RELAXED, scope), Mode.of(Order.RELEASE, scope)));
    }
    Order order = pick(Order.ACQUIRE, Order.RELEASE, Order.ACQ_REL);
    if (old instanceof Atomic atomic) {
      return new Atomic(
          atomic.target(),
          atomic.operator(),
          atomic.type(),
          atomic.address(),
          atomic.value(),
          atomic.compare(),
          Mode.of(pick(order, Order.RELAXED), scope));
    }
    return old instanceof Fence ? new Fence(order, scope) : old;
  }

  @SafeVarargs
  private <T> T pick(T... options) {
    return options[random.nextInt(options.length)];
  }
}
