package dev.fenceline.internal.differential;

import static dev.fenceline.kernel.Type.U32;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A few launches on random streams, with events and dependent edges, whose threads use two words of
 * data and some flags. Each flag is set at most once.
 *
 * @param slots how many blocks a GPU holds, or 0 for all
 */
public record LaunchGraph(List<Grid> grids, int slots, boolean concurrent) {
  enum Kind {
    WRITE,
    READ,
    READ_NC,
    SET,
    AWAIT,
    /** Asserts that a flag has not been set. */
    NOT_YET,
    WAIT,
    TRIGGER,
    BARRIER
  }

  record Op(Kind kind, int word) {
    @Override
    public String toString() {
      return kind + " " + word;
    }
  }

  /** Its blocks, as their threads, as their steps. */
  record Grid(
      int gpu,
      int stream,
      boolean host,
      List<Integer> after,
      boolean dependent,
      List<List<List<Op>>> blocks) {}

  private static final int DATA = 2;
  private static final int FLAGS = 3;
  private static final List<Kind> STEPS =
      List.of(
          Kind.WRITE, Kind.READ, Kind.READ_NC, Kind.WAIT, Kind.WAIT, Kind.TRIGGER, Kind.TRIGGER);

  public static LaunchGraph draw(long seed) {
    Random random = new Random(seed);
    int streams = 1 + random.nextInt(3);
    int gpus = 1 + random.nextInt(2);
    int slots = random.nextInt(5) == 0 ? 1 + random.nextInt(2) : 0;
    List<Grid> grids = new ArrayList<>();
    List<List<Op>> threads = new ArrayList<>();
    for (int at = 0, count = 2 + random.nextInt(3); at < count; at++) {
      boolean host = random.nextInt(10) == 0;
      List<List<List<Op>>> blocks = new ArrayList<>();
      for (int left = at > 0 && random.nextInt(10) == 0 ? 0 : random.nextInt(4) == 0 ? 2 : 1;
          left > 0;
          left--) {
        blocks.add(block(random));
        threads.addAll(blocks.get(blocks.size() - 1));
      }
      List<Integer> after =
          IntStream.range(0, at).filter(other -> random.nextInt(4) == 0).boxed().toList();
      grids.add(
          new Grid(
              random.nextInt(gpus),
              random.nextInt(streams),
              host,
              after,
              random.nextInt(3) > 0,
              blocks));
    }
    for (int flag = random.nextInt(FLAGS + 1); flag > 0; flag--) {
      int one = random.nextInt(threads.size());
      int other = random.nextInt(threads.size());
      boolean asserts = slots == 0 && random.nextInt(3) == 0;
      // Most waits are for earlier launches, and most assertions about later ones.
      boolean forward = (random.nextInt(5) > 0) != asserts;
      int setter = forward ? Math.min(one, other) : Math.max(one, other);
      insert(random, threads.get(setter), new Op(Kind.SET, flag - 1));
      insert(
          random,
          threads.get(one + other - setter),
          new Op(asserts ? Kind.NOT_YET : Kind.AWAIT, flag - 1));
    }
    return new LaunchGraph(grids, slots, random.nextInt(3) == 0);
  }

  private static List<List<Op>> block(Random random) {
    List<List<Op>> block = new ArrayList<>();
    for (int left = random.nextInt(4) == 0 ? 2 : 1; left > 0; left--) {
      List<Op> thread = new ArrayList<>();
      for (int steps = random.nextInt(4); steps > 0; steps--) {
        thread.add(new Op(STEPS.get(random.nextInt(STEPS.size())), random.nextInt(DATA)));
      }
      block.add(thread);
    }
    if (block.size() > 1 && random.nextBoolean()) {
      block.forEach(thread -> insert(random, thread, new Op(Kind.BARRIER, 0)));
    }
    return block;
  }

  private static void insert(Random random, List<Op> thread, Op op) {
    thread.add(random.nextInt(thread.size() + 1), op);
  }

  public Program program() {
    List<Launch> launches = new ArrayList<>();
    int[] threads = {0};
    for (Grid grid : grids) {
      List<Launch.Block> blocks = new ArrayList<>();
      for (List<List<Op>> block : grid.blocks()) {
        blocks.add(
            new Launch.Block(
                blocks.size(),
                block.stream().map(ops -> code(ops, block.size(), threads[0]++)).toList()));
      }
      launches.add(
          new Launch("k" + launches.size(), grid.gpu(), grid.stream(), 1, grid.host(), blocks)
              .withOrder(grid.after(), grid.dependent()));
    }
    Region words =
        new Region(
            "words", Region.Space.GLOBAL, 0, U32, DATA + FLAGS, List.of(), 0, Region.NO_ALIAS);
    Program program =
        new Program("graph", new Machine(1, 2, slots, 1), List.of(words), launches, null);
    Set<Assumption> on = new HashSet<>(program.grounds().on());
    on.add(Assumption.CONCURRENT_STREAMS);
    return concurrent ? program.under(on) : program;
  }

  private static Code code(List<Op> ops, int members, int thread) {
    List<Instruction> code = new ArrayList<>();
    Operand seen = new Operand.Register(0);
    for (Op op : ops) {
      Operand data = new Operand.Constant(Region.address(0, 4L * op.word()));
      Operand flag = new Operand.Constant(Region.address(0, 4L * (DATA + op.word())));
      Instruction poll =
          new Instruction.Load(List.of(0), U32, flag, Mode.of(Order.ACQUIRE, Scope.SYS));
      code.addAll(
          switch (op.kind()) {
            case WRITE ->
                List.of(
                    new Instruction.Store(
                        List.of(new Operand.Constant(thread + 1)), U32, data, Mode.WEAK));
            case READ -> List.of(new Instruction.Load(List.of(0), U32, data, Mode.WEAK));
            case READ_NC -> List.of(new Instruction.Load(List.of(0), U32, data, Mode.NON_COHERENT));
            case SET ->
                List.of(
                    new Instruction.Store(
                        List.of(Operand.ONE), U32, flag, Mode.of(Order.RELEASE, Scope.SYS)));
            case AWAIT ->
                List.of(
                    poll,
                    new Instruction.Compute(0, Operator.EQ, U32, seen, Operand.ZERO, Operand.ZERO),
                    new Instruction.Branch(seen, code.size()));
            case NOT_YET ->
                List.of(poll, new Instruction.Check(U32, seen, Operand.ZERO, true, "not yet"));
            case WAIT -> List.of(new Instruction.AwaitPrimary());
            case TRIGGER -> List.of(new Instruction.LaunchDependents());
            case BARRIER -> List.of(Instruction.Barrier.of(0, members, true));
          });
    }
    return new Code(code, 1, pc -> Site.of("thread" + thread, pc + 1, ""));
  }
}
