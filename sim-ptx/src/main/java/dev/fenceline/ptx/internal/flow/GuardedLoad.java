package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.ptx.internal.flow.Conditions.ALWAYS;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Writes a load as parts, each of which reads only if its value will be used. */
final class GuardedLoad {
  private static final List<Type> NARROW = List.of(Type.U8, Type.U16, Type.U32);

  private record Part(int offset, int bytes, long when) {}

  private final Graph graph;
  private final Load load;
  private final int width;
  private final List<Instruction> steps = new ArrayList<>();
  private final Conditions.Writer guards;

  GuardedLoad(Graph graph, Load load, Conditions conditions) {
    this.graph = graph;
    this.load = load;
    width = load.type().bytes();
    guards = conditions.new Writer(graph, steps::add);
  }

  /** Takes the condition under which each byte is used. */
  List<Instruction> steps(long[] used) {
    List<Part> parts = new ArrayList<>();
    cut(used, 0, used.length, parts);
    if (parts.size() == 1) {
      read(load.targets(), load.type(), load.address(), used[0]);
      return steps;
    }
    Operand start = step(Operator.MOVE, load.address(), 0);
    read(
        Stream.generate(graph::newRegister).limit(load.targets().size()).toList(),
        load.type(),
        start,
        0);
    for (Part part : parts) {
      if (part.when == 0 || (part.bytes < width && part.offset % width == 0)) {
        targetsOf(part).forEach(target -> steps.add(Node.moving(target, Operand.ZERO)));
      }
    }
    // A guard may ask for an element that is always used.
    parts.stream().filter(part -> part.when == ALWAYS).forEach(part -> read(part, start));
    parts.stream()
        .filter(part -> part.when != ALWAYS && part.when != 0)
        .forEach(part -> read(part, start));
    return steps;
  }

  /** The largest aligned parts whose bytes are used alike. */
  private static void cut(long[] used, int offset, int bytes, List<Part> parts) {
    if (Arrays.stream(used, offset, offset + bytes).allMatch(when -> when == used[offset])) {
      parts.add(new Part(offset, bytes, used[offset]));
    } else {
      cut(used, offset, bytes / 2, parts);
      cut(used, offset + bytes / 2, bytes / 2, parts);
    }
  }

  private void read(Part part, Operand start) {
    Operand address = step(Operator.ADD, start, part.offset);
    if (part.bytes >= width) {
      read(targetsOf(part), load.type(), address, part.when);
      return;
    }
    int piece = graph.newRegister();
    read(List.of(piece), NARROW.get(Integer.numberOfTrailingZeros(part.bytes)), address, part.when);
    Operand moved =
        step(Operator.SHL, new Operand.Register(piece), part.offset % width * Byte.SIZE);
    int target = targetsOf(part).get(0);
    steps.add(
        PrivateMemory.step(target, Operator.OR, load.type(), new Operand.Register(target), moved));
  }

  private void read(List<Integer> targets, Type type, Operand address, long when) {
    Operand guard = guards.of(when);
    steps.add(new Load(targets, type, address, load.mode(), guard));
  }

  private List<Integer> targetsOf(Part part) {
    return load.targets().subList(part.offset / width, (part.offset + part.bytes - 1) / width + 1);
  }

  private Operand step(Operator operator, Operand a, int b) {
    int target = graph.newRegister();
    steps.add(PrivateMemory.step(target, operator, U64, a, new Operand.Constant(b)));
    return new Operand.Register(target);
  }
}
