package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.kernel.Type.S64;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Multiply;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.matrix.ProductForm;
import dev.fenceline.internal.program.tile.WorkQueue;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The rules for the registers of a {@code wgmma} (PTX ISA 9.7.15.7): nothing touches them between a
 * {@code wgmma.fence} and the product, or between that and its wait. Compilers put moves anywhere,
 * so a move is no access, and the rule follows the value. The paths of the graph show where a rule
 * may be broken, and a check there shows whether a thread takes such a path.
 */
public final class ProductRegisters {
  public static final int MOST_PENDING = 63;

  /**
   * Some registers at a node.
   *
   * @param age how many groups have been closed since the product
   */
  private record Visit(Node node, int age, BitSet registers) {}

  private record Place(Node node, int age) {}

  /** The nodes that may break a rule of a product. */
  private record Suspects(Node product, Set<Node> beforeIt, Set<Node> afterIt) {}

  private final int fences;
  private final int groups;
  private final int ended;
  private final Set<Node> moves = new HashSet<>();

  /** Takes the registers that count a thread's fences, its groups, and those that it waited for. */
  public ProductRegisters(int fences, int groups, int ended) {
    this.fences = fences;
    this.groups = groups;
    this.ended = ended;
  }

  public int fences() {
    return fences;
  }

  public int groups() {
    return groups;
  }

  public int ended() {
    return ended;
  }

  /** Hears of the nodes of an instruction that only moves values. */
  public void moves(List<Node> nodes) {
    moves.addAll(nodes);
  }

  /** Adds the checks to a kernel as it was decoded. */
  public void check(Graph graph) {
    List<Node> products = graph.nodes().stream().filter(ProductRegisters::isProduct).toList();
    if (products.isEmpty()) {
      return;
    }
    List<List<Node>> predecessors = graph.predecessors();
    int oldest =
        graph.nodes().stream().mapToInt(ProductRegisters::leavesPending).max().orElse(0) + 1;
    List<Suspects> suspects = new ArrayList<>();
    for (Node product : products) {
      Set<Node> after = new LinkedHashSet<>();
      inFlight(product, setOf(product.writes()), true, oldest, predecessors, after);
      inFlight(product, factorOf(product), false, oldest, predecessors, after);
      suspects.add(new Suspects(product, unfenced(product, predecessors), after));
    }
    List<Node> starts = new ArrayList<>();
    List<Runnable> checks = new ArrayList<>();
    suspects.forEach(some -> watch(graph, some, starts, checks));
    // They go before the notes that the same nodes make.
    checks.forEach(Runnable::run);
    if (!starts.isEmpty()) {
      graph.startWith(starts);
      graph.reorder();
    }
  }

  private void watch(Graph graph, Suspects suspects, List<Node> starts, List<Runnable> checks) {
    Node product = suspects.product();
    if (!suspects.afterIt().isEmpty()) {
      int group = note(graph, List.of(product), groups, starts);
      String rule =
          "this touches a register of the wgmma at %s, which may still be running; commit that and wait for its group (wgmma.wait_group) first"
              .formatted(product.origin.describe());
      suspects
          .afterIt()
          .forEach(node -> checks.add(() -> require(graph, node, group, ended, rule)));
    }
    if (!suspects.beforeIt().isEmpty()) {
      int touched = note(graph, List.copyOf(suspects.beforeIt()), fences, starts);
      String rule =
          "a register of this wgmma is accessed at %s; put a wgmma.fence between the two"
              .formatted(suspects.beforeIt().iterator().next().origin.describe());
      checks.add(() -> require(graph, product, touched, fences, rule));
    }
  }

  /** Has some nodes put what a counter will be next in a new register. */
  private static int note(Graph graph, List<Node> nodes, int counter, List<Node> starts) {
    int register = graph.newRegister();
    starts.add(Node.move(register, Operand.ZERO, nodes.get(0).origin));
    for (Node node : nodes) {
      node.prepend(
          PrivateMemory.step(register, ADD, S64, new Operand.Register(counter), Operand.ONE));
    }
    return register;
  }

  /** Makes it a misuse to come to a node before a counter has reached what was noted. */
  private static void require(Graph graph, Node node, int noted, int counter, String rule) {
    int early = graph.newRegister();
    node.prepend(new Instruction.Branch(new Operand.Register(early), 0));
    node.taking(new Node(new Instruction.Trap(FindingKind.MISUSE, rule), node.origin));
    node.prepend(
        PrivateMemory.step(
            early, GT, S64, new Operand.Register(noted), new Operand.Register(counter)));
  }

  /** Follows a product's results, or else its factor, which may be read, up to the waits. */
  private void inFlight(
      Node product,
      BitSet start,
      boolean results,
      int oldest,
      List<List<Node>> predecessors,
      Set<Node> found) {
    Map<Place, BitSet> seen = new HashMap<>();
    Deque<Visit> pending = new ArrayDeque<>(List.of(new Visit(product.next, 0, start)));
    while (!pending.isEmpty()) {
      Visit visit = pending.pop();
      Node node = visit.node();
      BitSet busy = visit.registers();
      int waitsFor = leavesPending(node);
      if ((waitsFor >= 0 && visit.age() > waitsFor)
          || (predecessors.get(node.index).size() > 1 && !isNew(visit, seen))
          || busy.isEmpty()) {
        continue;
      }
      boolean reads = results && node.reads().stream().anyMatch(busy::get);
      if (isProduct(node)
          ? (results ? factorOf(node) : setOf(node.writes())).intersects(busy)
          : !moves.contains(node) && (reads || node.writes().stream().anyMatch(busy::get))) {
        found.add(node);
      }
      node.writes().forEach(register -> busy.set(register, reads && moves.contains(node)));
      boolean closes =
          node.instruction instanceof Instruction.Submit submit
              && submit.queue() == WorkQueue.WGMMA;
      spread(node.successors(), Math.min(oldest, visit.age() + (closes ? 1 : 0)), busy, pending);
    }
  }

  /**
   * Goes back from a product to the fences. Age 0 is for its accumulators, which nothing may read
   * either, 1 for the values that are moved to those, and 2 for its factor.
   */
  private Set<Node> unfenced(Node product, List<List<Node>> predecessors) {
    Set<Node> found = new LinkedHashSet<>();
    Map<Place, BitSet> seen = new HashMap<>();
    Deque<Visit> pending = new ArrayDeque<>();
    spread(predecessors.get(product.index), 0, setOf(product.writes()), pending);
    spread(predecessors.get(product.index), 2, factorOf(product), pending);
    while (!pending.isEmpty()) {
      Visit visit = pending.pop();
      Node node = visit.node();
      BitSet wanted = visit.registers();
      if (node.writes().contains(fences)
          || (node.forks() && !isNew(visit, seen))
          || wanted.isEmpty()) {
        continue;
      }
      boolean writes = node.writes().stream().anyMatch(wanted::get);
      List<Node> earlier = predecessors.get(node.index);
      if (moves.contains(node)) {
        if (writes) {
          spread(earlier, Math.max(1, visit.age()), setOf(node.reads()), pending);
        }
      } else if ((writes || (visit.age() == 0 && node.reads().stream().anyMatch(wanted::get)))
          && !(visit.age() < 2 && chains(node, product))) {
        found.add(node);
      }
      node.writes().forEach(wanted::clear);
      spread(earlier, visit.age(), wanted, pending);
    }
    return found;
  }

  /** Leaves a visit only the registers that no earlier one brought, and says if there are any. */
  private static boolean isNew(Visit visit, Map<Place, BitSet> seen) {
    Cancellation.check();
    BitSet known =
        seen.computeIfAbsent(new Place(visit.node(), visit.age()), unused -> new BitSet());
    visit.registers().andNot(known);
    known.or(visit.registers());
    return !visit.registers().isEmpty();
  }

  private static void spread(List<Node> nodes, int age, BitSet registers, Deque<Visit> pending) {
    for (int i = 0; i < nodes.size(); i++) {
      pending.push(new Visit(nodes.get(i), age, i == 0 ? registers : (BitSet) registers.clone()));
    }
  }

  private static boolean chains(Node earlier, Node product) {
    return isProduct(earlier)
        && formOf(earlier).n() == formOf(product).n()
        && formOf(earlier).k() == formOf(product).k();
  }

  private static boolean isProduct(Node node) {
    return node.instruction instanceof Multiply multiply && multiply.form().shared() != null;
  }

  private static ProductForm formOf(Node product) {
    return ((Multiply) product.instruction).form();
  }

  /** The count of a wait, or -1 for any other node. */
  private static int leavesPending(Node node) {
    return node.instruction instanceof Instruction.Drain drain && drain.queue() == WorkQueue.WGMMA
        ? drain.pending()
        : -1;
  }

  private static BitSet factorOf(Node product) {
    BitSet registers = new BitSet();
    ProductForm form = formOf(product);
    for (Operand input :
        ((Multiply) product.instruction).inputs().subList(form.firstOfA(), form.firstOfB())) {
      if (input instanceof Operand.Register register) {
        registers.set(register.index());
      }
    }
    return registers;
  }

  private static BitSet setOf(List<Integer> registers) {
    BitSet set = new BitSet();
    registers.forEach(set::set);
    return set;
  }
}
