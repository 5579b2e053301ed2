package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SELECT;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;
import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.flow.Graph;
import dev.fenceline.ptx.internal.flow.Node;
import dev.fenceline.ptx.internal.module.Origin;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Appends instructions to a flow graph. */
final class Emitter {
  /** A place between two instructions, where more can be put later. */
  record Insertion(Node before, Node after, Origin origin) {}

  private final Map<Input, Integer> inputs = new EnumMap<>(Input.class);
  private final Grounds grounds;
  private final Node first;
  private final List<Integer> zeroed = new ArrayList<>();
  private final Set<String> gaps = new LinkedHashSet<>();
  private Node last;
  private Origin origin;
  private int registers;
  private int nodes;
  private @Nullable List<Node> placed;

  Emitter(Origin origin, Grounds grounds) {
    this.grounds = grounds;
    this.origin = origin;
    first = Node.skip(origin);
    last = first;
    Stream.of(Input.values()).forEach(input -> inputs.put(input, newRegister()));
  }

  static Operand number(long bits) {
    return new Operand.Constant(bits);
  }

  static Operand register(int index) {
    return new Operand.Register(index);
  }

  Graph graph() {
    Node entry = Node.skip(origin);
    last = entry;
    zeroed.forEach(register -> set(register, Operand.ZERO));
    last.then(first);
    return new Graph(entry, registers);
  }

  Map<Input, Integer> inputs() {
    return inputs;
  }

  Operand input(Input input) {
    return register(requireNonNull(inputs.get(input)));
  }

  Grounds grounds() {
    return grounds;
  }

  Origin origin() {
    return origin;
  }

  void at(Origin line) {
    origin = line;
  }

  boolean isTooLarge() {
    return nodes > Graph.MOST_NODES || registers > Graph.MOST_NODES;
  }

  int newRegister() {
    return newRegisters(1);
  }

  int newRegisters(int count) {
    registers += count;
    return registers - count;
  }

  /** A register that is 0 when the thread starts. */
  int newCounter() {
    zeroed.add(registers);
    return newRegister();
  }

  void emit(Instruction instruction) {
    place(new Node(instruction, origin));
  }

  /** Emits an instruction that writes a new register. */
  Operand define(IntFunction<Instruction> instruction) {
    int target = newRegister();
    emit(instruction.apply(target));
    return register(target);
  }

  void set(int target, Operand value) {
    emit(new Compute(target, MOVE, U64, value, Operand.ZERO, Operand.ZERO));
  }

  Operand op(Operator operator, Type type, Operand a, Operand b, Operand c) {
    return define(target -> new Compute(target, operator, type, a, b, c));
  }

  Operand op(Operator operator, Type type, Operand a, Operand b) {
    return op(operator, type, a, b, Operand.ZERO);
  }

  Operand op(Operator operator, Type type, Operand a, long b) {
    return op(operator, type, a, number(b));
  }

  Operand op(Operator operator, Type type, Operand a) {
    return op(operator, type, a, Operand.ZERO);
  }

  Operand select(Operand condition, Operand yes, Operand no) {
    return op(SELECT, U64, yes, no, condition);
  }

  Operand not(Operand predicate) {
    return op(EQ, U8, predicate, Operand.ZERO);
  }

  /** Some bits of a value, moved down. */
  Operand field(Operand value, int from, int bits) {
    Operand moved = from == 0 ? value : op(SHR, U64, value, from);
    return bits == Long.SIZE ? moved : op(AND, U64, moved, (1L << bits) - 1);
  }

  /** Parts of one width side by side, the first lowest. */
  Operand pack(List<Operand> parts, int bits) {
    Operand packed = field(parts.get(0), 0, bits);
    for (int i = 1; i < parts.size(); i++) {
      packed = op(OR, U64, packed, op(SHL, U64, field(parts.get(i), 0, bits), (long) i * bits));
    }
    return packed;
  }

  Operand convert(Type to, Type from, Operand value) {
    return define(target -> new Convert(target, to, from, value));
  }

  Node label() {
    return Node.skip(origin);
  }

  void place(Node node) {
    nodes++;
    if (placed != null) {
      placed.add(node);
    }
    last = last.then(node);
  }

  /** Runs some code, and gives the nodes that it has placed. */
  List<Node> nodesOf(Runnable code) {
    List<Node> own = new ArrayList<>();
    placed = own;
    code.run();
    placed = null;
    return own;
  }

  void branch(Operand condition, Node destination) {
    place(new Node(new Branch(condition, 0), origin).taking(destination));
  }

  void jump(Node destination) {
    last.then(destination);
    last = label();
  }

  void when(Operand condition, Runnable body) {
    Node inside = label();
    Node after = label();
    branch(condition, inside);
    jump(after);
    place(inside);
    body.run();
    place(after);
  }

  /** Says why the current instruction keeps the kernel from passing. */
  void gap(String reason) {
    gap(origin, reason);
  }

  void gap(Origin line, String reason) {
    gaps.add(line.describe() + ": " + reason);
  }

  List<String> gaps() {
    return List.copyOf(gaps);
  }

  Insertion reserve() {
    Insertion place = new Insertion(last, label(), origin);
    last = last.then(place.after());
    return place;
  }

  void insert(Insertion place, Runnable code) {
    Node end = last;
    Origin line = origin;
    last = place.before();
    origin = place.origin();
    code.run();
    last.then(place.after());
    last = end;
    origin = line;
  }

  void misuse(Operand condition, String rule) {
    when(condition, () -> emit(new Trap(FindingKind.MISUSE, rule)));
  }

  /** Starts asynchronous work, and gives its handle. */
  Operand fork(Runnable work) {
    int handle = newRegister();
    Node start = label();
    Node after = label();
    place(new Node(new Fork(handle, 0), origin).taking(start));
    jump(after);
    place(start);
    work.run();
    emit(new Exit());
    place(after);
    return register(handle);
  }
}
