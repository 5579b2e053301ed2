package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The computations that a thread makes first, to turn its indices into the kernel's inputs. */
public final class Prologue {
  private final Graph graph;
  private final BitSet read;
  private final List<Node> nodes = new ArrayList<>();

  /**
   * @param read the registers that the graph reads
   */
  Prologue(Graph graph, BitSet read) {
    this.graph = graph;
    this.read = read;
  }

  List<Node> nodes() {
    return nodes;
  }

  /** The prologue and then the graph, which is used up. */
  Graph withKernel() {
    List<Node> all = new ArrayList<>(nodes);
    all.addAll(graph.nodes());
    for (int at = 0; at < nodes.size(); at++) {
      all.get(at).then(all.get(at + 1));
    }
    return new Graph(all, graph.registers());
  }

  boolean setsConstants() {
    return nodes.stream().anyMatch(node -> Operands.resultOf(node.instruction) != null);
  }

  /** Computes in 32 unsigned bits. */
  public Operand op(Operator operator, Operand a, Operand b) {
    int target = graph.newRegister();
    nodes.add(new Node(PrivateMemory.step(target, operator, Type.U32, a, b), graph.entry().origin));
    return new Operand.Register(target);
  }

  public void set(int register, Operand value) {
    if (read.get(register)) {
      nodes.add(Node.move(register, value, graph.entry().origin));
    }
  }
}
