package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Site;
import dev.fenceline.ptx.internal.module.Origin;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes a graph out as a list of instructions, with few registers. */
final class CodeEmitter {
  private final List<Instruction> instructions = new ArrayList<>();
  private final List<Origin> origins = new ArrayList<>();
  private final Map<Integer, Integer> registers = new HashMap<>();
  private final Map<Integer, Node> jumps = new HashMap<>();

  private CodeEmitter() {}

  /**
   * @param unreached what no thread can run; it goes at the end, for a pass to name
   */
  static Code of(Graph graph, List<Node> unreached, SourceText sources) {
    CodeEmitter layout = new CodeEmitter();
    int[] positions = new int[graph.size()];
    if (graph.entry().index != 0) {
      layout.jump(Operand.ONE, graph.entry(), graph.entry());
    }
    for (Node node : graph.nodes()) {
      positions[node.index] = layout.instructions.size();
      layout.add(node);
    }
    unreached.forEach(
        node ->
            layout.emit(
                Operands.replace(node.instruction, operand -> Operand.ZERO, target -> -2), node));
    layout.jumps.forEach(
        (pc, node) ->
            layout.instructions.set(
                pc,
                layout.instructions.get(pc) instanceof Fork fork
                    ? new Fork(fork.target(), positions[node.index], fork.relaxed())
                    : new Branch(
                        ((Branch) layout.instructions.get(pc)).condition(),
                        positions[node.index])));
    int registers = RegisterAllocator.allocate(layout.instructions, layout.registers.size());
    List<Origin> origins = List.copyOf(layout.origins);
    @Nullable Site[] sites = new Site[origins.size()];
    return new Code(
        layout.instructions,
        registers,
        pc -> {
          // Every thread of the launch may ask; a site is immutable, so a race only repeats work.
          Site site = sites[pc];
          if (site == null) {
            site = origins.get(pc).site(sources);
            sites[pc] = site;
          }
          return site;
        });
  }

  private void add(Node node) {
    Node following = node.next;
    if (node.isEndless()) {
      jump(Operand.ONE, node, node);
      return;
    } else if (!node.isBranch()) {
      if (node.instruction instanceof Fork) {
        jumps.put(instructions.size(), node.taken);
      }
      emit(node.instruction, node);
    } else if (node.taken.index == node.index + 1) {
      int negated = -3 - node.index;
      emit(PrivateMemory.step(negated, EQ, U8, node.condition(), Operand.ZERO), node);
      jump(new Operand.Register(negated), node.next, node);
      following = node.taken;
    } else {
      jump(node.condition(), node.taken, node);
    }
    if (!node.ends() && following.index != node.index + 1) {
      jump(Operand.ONE, following, node);
    }
  }

  private void jump(Operand condition, Node destination, Node from) {
    jumps.put(instructions.size(), destination);
    emit(new Branch(condition, 0), from);
  }

  private void emit(Instruction instruction, Node from) {
    instructions.add(
        Operands.replace(
            instruction,
            operand ->
                operand instanceof Operand.Register register
                    ? new Operand.Register(dense(register.index()))
                    : operand,
            this::dense));
    origins.add(from.origin);
  }

  private int dense(int register) {
    return registers.computeIfAbsent(register, unused -> registers.size());
  }
}
