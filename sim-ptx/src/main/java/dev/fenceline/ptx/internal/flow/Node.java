package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.ptx.internal.module.Origin;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One instruction of a flow graph. The destinations of branches and forks are its edges. */
public final class Node {
  private static final Instruction SKIP = new Branch(Operand.ZERO, -1);

  Instruction instruction;
  final Origin origin;
  Node next = this;

  /** Where a branch goes if its condition holds, or where a fork's agent starts. */
  Node taken = this;

  /** The thread's own variables that a load or store may touch. */
  List<PrivateMemory.Slab> slabs = List.of();

  /** Its position in the graph. */
  int index = -1;

  /** The last search of its graph that came here. */
  @Nullable Object visitor;

  private @Nullable Mentions mentions;

  private record Mentions(Instruction instruction, List<Integer> reads, List<Integer> writes) {}

  public Node(Instruction instruction, Origin origin) {
    this.instruction = instruction;
    this.origin = origin;
  }

  /** A node that does nothing, such as a label. */
  public static Node skip(Origin origin) {
    return new Node(SKIP, origin);
  }

  static Node move(int target, Operand value, Origin origin) {
    return new Node(moving(target, value), origin);
  }

  static Instruction moving(int target, Operand value) {
    return new Compute(target, MOVE, U64, value, Operand.ZERO, Operand.ZERO);
  }

  /** Returns the node that now follows. */
  public Node then(Node following) {
    next = following;
    return following;
  }

  public Node taking(Node destination) {
    taken = destination;
    return this;
  }

  /** Adds an instruction after this one, which must have one successor. */
  Node append(Instruction added) {
    Node node = new Node(added, origin);
    node.next = next;
    return then(node);
  }

  void jumpTo(Node destination) {
    instruction = SKIP;
    next = destination;
  }

  boolean isSkip() {
    return instruction instanceof Branch branch && branch.destination() < 0;
  }

  boolean isBranch() {
    return instruction instanceof Branch && !isSkip();
  }

  /** Whether it only computes a register. */
  boolean isPure() {
    return instruction instanceof Compute || instruction instanceof Convert;
  }

  /** Whether it gets a value that another thread may change meanwhile. */
  boolean polls() {
    return !isPure()
        && !writes().isEmpty()
        && !(instruction instanceof Load load && !load.mode().order().isStrong());
  }

  boolean synchronises() {
    return instruction instanceof Atomic
        || instruction instanceof Fence
        || instruction instanceof Instruction.RestrictedFence
        || instruction instanceof Instruction.ProxyFence
        || instruction instanceof Barrier
        || (instruction instanceof Load load && load.mode().order().isStrong())
        || (instruction instanceof Store store && store.mode().order().isStrong());
  }

  boolean ends() {
    return instruction instanceof Exit || instruction instanceof Trap;
  }

  /** Whether it jumps to itself for ever. */
  boolean isEndless() {
    return isBranch() && taken.equals(this) && next.equals(this);
  }

  Operand condition() {
    return ((Branch) instruction).condition();
  }

  List<Node> successors() {
    return ends() ? List.of() : forks() ? List.of(taken, next) : List.of(next);
  }

  /** One of {@link #successors}, or null past the last. */
  @Nullable Node successor(int which) {
    int count = ends() ? 0 : forks() ? 2 : 1;
    return which >= count ? null : which == count - 1 ? next : taken;
  }

  /** Whether it has two successors. */
  boolean forks() {
    return isBranch() || instruction instanceof Fork;
  }

  List<Integer> reads() {
    return mentions().reads();
  }

  List<Integer> writes() {
    return mentions().writes();
  }

  @SuppressWarnings("ReferenceEquality") // Comparing would cost as much as asking again.
  private Mentions mentions() {
    Mentions known = mentions;
    if (known == null || known.instruction() != instruction) {
      known = new Mentions(instruction, Operands.read(instruction), Operands.written(instruction));
      mentions = known;
    }
    return known;
  }

  void redirect(Node from, Node to) {
    next = next.equals(from) ? to : next;
    taken = taken.equals(from) ? to : taken;
  }

  /** Adds an instruction before this one, for every path that leads here. */
  void prepend(Instruction added) {
    Node moved = new Node(instruction, origin).taking(taken);
    moved.next = next;
    instruction = added;
    next = moved;
  }
}
