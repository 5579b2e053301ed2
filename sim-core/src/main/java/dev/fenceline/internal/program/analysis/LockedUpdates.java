package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds where the holder of a lock loads a volatile word and then stores it. A section begins with
 * a tested swap of a word or a wait on it, and ends on every path with a strong write of that word.
 */
public final class LockedUpdates {
  /**
   * An address, as far as the code tells.
   *
   * @param base the instruction that computes the rest, or -1 if there is none
   */
  public record Address(int base, long offset) {}

  private final List<Instruction> code;
  private final Map<Integer, Address> addresses = new HashMap<>();
  private final Map<Integer, Address> locks = new HashMap<>();

  private LockedUpdates(List<Instruction> code) {
    this.code = code;
  }

  /**
   * By position, the lock of each such load, and of every strong write in a section. It is empty if
   * there is no such load.
   *
   * @param tested see {@link TestedReads}
   */
  public static Map<Integer, Address> of(List<Instruction> code, BitSet tested) {
    LockedUpdates updates = new LockedUpdates(code);
    updates.nameAddresses();
    if (updates.anyUpdate()) {
      updates.findSections(tested);
    }
    return updates.locks.keySet().stream().anyMatch(updates::loads) ? updates.locks : Map.of();
  }

  private void nameAddresses() {
    Map<Operand, Address> held = new HashMap<>();
    for (int pc = 0; pc < code.size(); pc++) {
      Instruction step = code.get(pc);
      Address result = null;
      if (step instanceof Compute sum
          && (sum.operator() == Operator.ADD || sum.operator() == Operator.MOVE)
          && sum.b() instanceof Operand.Constant more) {
        Address start = addressIn(sum.a(), held);
        result = start == null ? null : new Address(start.base(), start.offset() + more.bits());
      } else if (step instanceof Load || writes(pc)) {
        Address address = addressIn(Operands.of(step).get(0), held);
        addresses.put(pc, address == null ? new Address(pc, 0) : address);
      }
      for (int target : Operands.written(step)) {
        held.put(new Operand.Register(target), result == null ? new Address(pc, 0) : result);
      }
    }
  }

  private static @Nullable Address addressIn(Operand operand, Map<Operand, Address> held) {
    return operand instanceof Operand.Constant constant
        ? new Address(-1, constant.bits())
        : held.get(operand);
  }

  private boolean anyUpdate() {
    Set<Address> loaded = new HashSet<>();
    positions(this::loads).forEach(pc -> loaded.add(addresses.get(pc)));
    return positions(this::stores).anyMatch(pc -> loaded.contains(addresses.get(pc)));
  }

  private void findSections(BitSet tested) {
    Loops loops = new Loops(code, new BitSet());
    Map<Address, BitSet> takings = new HashMap<>();
    addresses.forEach(
        (pc, word) -> {
          Instruction step = code.get(pc);
          // A wait on a word of the thread's own, as for a packet, keeps nobody out.
          boolean takes =
              swaps(step)
                  ? tested.get(pc)
                  : word.base() < 0 && Operands.polls(step) && loops.polls(pc);
          if (takes) {
            takings.computeIfAbsent(word, unused -> new BitSet()).set(pc);
          }
        });
    takings.forEach((lock, taking) -> addSections(lock, taking, loops));
  }

  private void addSections(Address lock, BitSet taking, Loops loops) {
    IntPredicate leavesAlone = pc -> !writes(pc) || !lock.equals(addresses.get(pc));
    BitSet held = new BitSet();
    taking.stream().forEach(pc -> held.or(after(pc, leavesAlone)));
    for (int pc : held.stream().toArray()) {
      Address word = addresses.get(pc);
      if (word == null || word.equals(lock) || !(writes(pc) || (loads(pc) && !loops.polls(pc)))) {
        continue;
      }
      BitSet rest = after(pc, leavesAlone);
      boolean releases =
          !rest.intersects(taking)
              && rest.stream().noneMatch(at -> at == code.size() || code.get(at) instanceof Exit)
              && rest.stream().anyMatch(leavesAlone.negate());
      if (releases
          && (writes(pc)
              || rest.stream().anyMatch(at -> stores(at) && word.equals(addresses.get(at))))) {
        locks.merge(pc, lock, (one, other) -> one.offset() <= other.offset() ? one : other);
      }
    }
  }

  /** What a thread can come to from an instruction, if it goes past only some others. */
  private BitSet after(int start, IntPredicate passes) {
    BitSet reached = new BitSet();
    Deque<Integer> pending = new ArrayDeque<>(List.of(start + 1));
    while (!pending.isEmpty()) {
      int pc = pending.pop();
      boolean isNew = !reached.get(pc);
      reached.set(pc);
      Instruction step = isNew && pc < code.size() && passes.test(pc) ? code.get(pc) : new Exit();
      if (step instanceof Branch branch) {
        pending.push(branch.destination());
      }
      if (!(step instanceof Exit
          || step instanceof Trap
          || (step instanceof Branch jump && Liveness.isUnconditional(jump)))) {
        pending.push(pc + 1);
      }
    }
    return reached;
  }

  private IntStream positions(IntPredicate wanted) {
    return IntStream.range(0, code.size()).filter(wanted);
  }

  private static boolean swaps(Instruction step) {
    return step instanceof Atomic atomic
        && (atomic.operator() == Operator.CAS || atomic.operator() == Operator.EXCH);
  }

  private boolean loads(int pc) {
    return code.get(pc) instanceof Load load && load.mode().isVolatile();
  }

  private boolean stores(int pc) {
    return code.get(pc) instanceof Store store && store.mode().isVolatile();
  }

  private boolean writes(int pc) {
    return pc < code.size()
        && (code.get(pc) instanceof Atomic
            || (code.get(pc) instanceof Store store && store.mode().order().isStrong()));
  }
}
