package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The computations that a thread makes first, to turn its indices into the kernel's inputs. */
public final class Prologue {
  private final Graph graph;
  private final Node first;
  private Node last;

  private Prologue(Graph graph) {
    this.graph = graph;
    first = Node.skip(graph.entry().origin);
    last = first;
  }

  static Graph before(Graph graph, Consumer<Prologue> steps) {
    Prologue prologue = new Prologue(graph);
    steps.accept(prologue);
    prologue.last.then(graph.entry());
    List<Node> nodes = new ArrayList<>();
    for (Node node = prologue.first; !node.equals(graph.entry()); node = node.next) {
      nodes.add(node);
    }
    nodes.addAll(graph.nodes());
    return new Graph(nodes, graph.registers());
  }

  /** Computes in 32 unsigned bits. */
  public Operand op(Operator operator, Operand a, Operand b) {
    int target = graph.newRegister();
    last = last.then(new Node(PrivateMemory.step(target, operator, Type.U32, a, b), last.origin));
    return new Operand.Register(target);
  }

  public void set(int register, Operand value) {
    last = last.then(Node.move(register, value, last.origin));
  }
}
