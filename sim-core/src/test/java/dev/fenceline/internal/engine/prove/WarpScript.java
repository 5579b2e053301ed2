package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.BlockScript.ADDRESS;
import static dev.fenceline.internal.engine.prove.BlockScript.OTHER;
import static dev.fenceline.internal.engine.prove.BlockScript.TEST;
import static dev.fenceline.internal.engine.prove.BlockScript.VALUE;
import static dev.fenceline.internal.engine.prove.BlockScript.constant;
import static dev.fenceline.internal.program.Operand.Special.BLOCK_INDEX;
import static dev.fenceline.internal.program.Operand.Special.THREAD_INDEX;

import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * A program whose threads all share one code, and whose only ordering is plain to see. Each thread
 * adds up what it loads, and checks the sum when its launch ends.
 *
 * @param threads in each block; a multiple of 16
 * @param bytes the size of the global buffer, and of each block's shared one
 */
record WarpScript(int blocks, int threads, int bytes, List<Statement> statements) {
  private static final int GLOBAL = 0;
  private static final int SHARED = 1;
  private static final int FLAGS = 2;
  private static final int SUMS = 3;
  private static final Operand SUM = new Operand.Register(4);

  sealed interface Statement {}

  /**
   * An access by the threads in a mask, of one block or of all (-1).
   *
   * @param size in bytes; 16 is a vector of two
   * @param loops whether odd threads make it twice
   */
  record Access(
      Mode mode,
      boolean writes,
      boolean shared,
      int size,
      long mask,
      int block,
      Slots slots,
      boolean loops)
      implements Statement {}

  /** Where each thread's access lands, in units of its size. */
  record Slots(int first, int stride, int shift, int scramble, int perBlock) {
    int of(int block, int thread) {
      return first + ((thread ^ scramble) >> shift) * stride + block * perBlock;
    }
  }

  /** A barrier for each group of so many neighbouring threads. */
  record Sync(int group) implements Statement {}

  /** Neighbours swap their sums, which orders nothing. */
  record Shuffle() implements Statement {}

  /** A release and an acquire, between two threads that are numbered across the grid. */
  record Signal(int from, int to) implements Statement {}

  /** Ends a launch, and begins one in a stream. The first is in stream 0. */
  record Relaunch(int stream) implements Statement {}

  WarpScript then(Statement next) {
    List<Statement> longer = new ArrayList<>(statements);
    longer.add(next);
    return new WarpScript(blocks, threads, bytes, longer);
  }

  /** What a thread stores at a statement. */
  static long stored(int statement, int thread) {
    return (statement + 1) * 0x9E3779B97F4A7C15L + thread;
  }

  /** The program, given the sum that each thread of each launch is to have. */
  Program program(List<Long> sums) {
    List<Launch> launches = new ArrayList<>();
    BlockScript s = new BlockScript(threads);
    int stream = 0;
    for (int at = 0; at < statements.size(); at++) {
      Statement statement = statements.get(at);
      if (statement instanceof Access access) {
        access(s, access, at);
      } else if (statement instanceof Sync sync) {
        s.compute(VALUE, Operator.DIV, THREAD_INDEX, constant(sync.group()));
        s.add(
            new Barrier(
                Scope.CTA,
                sync.group() == threads ? constant(15) : VALUE,
                constant(sync.group()),
                0,
                Operand.ZERO,
                true));
      } else if (statement instanceof Signal signal) {
        signal(s, signal, constant(Region.address(FLAGS, 8L * at)));
      } else if (statement instanceof Relaunch relaunch) {
        launches.add(launch(s, stream, launches.size()));
        s = new BlockScript(threads);
        stream = relaunch.stream();
      } else {
        shuffle(s);
      }
    }
    launches.add(launch(s, stream, launches.size()));
    return new Program(
        "warps",
        new Machine(1, 1),
        List.of(
            region("global", Region.Space.GLOBAL, bytes / 8, List.of()),
            region("shared", Region.Space.SHARED, bytes / 8, List.of()),
            region("flags", Region.Space.GLOBAL, statements.size() + 1, List.of()),
            region("sums", Region.Space.GLOBAL, sums.size(), sums)),
        launches,
        null);
  }

  private void access(BlockScript s, Access access, int at) {
    s.compute(TEST, Operator.SHR, constant(~access.mask()), THREAD_INDEX);
    s.compute(TEST, Operator.AND, TEST, Operand.ONE);
    if (access.block() >= 0) {
      s.compute(VALUE, Operator.NE, BLOCK_INDEX, constant(access.block()));
      s.compute(TEST, Operator.OR, TEST, VALUE);
    }
    s.unless(
        TEST,
        () -> {
          Slots slots = access.slots();
          s.compute(ADDRESS, Operator.XOR, THREAD_INDEX, constant(slots.scramble()));
          s.compute(ADDRESS, Operator.SHR, ADDRESS, constant(slots.shift()));
          s.compute(ADDRESS, Operator.MUL, ADDRESS, constant(slots.stride()));
          s.compute(VALUE, Operator.MUL, BLOCK_INDEX, constant(slots.perBlock()));
          s.compute(ADDRESS, Operator.ADD, ADDRESS, VALUE);
          s.compute(ADDRESS, Operator.ADD, ADDRESS, constant(slots.first()));
          s.compute(ADDRESS, Operator.MUL, ADDRESS, constant(access.size()));
          s.compute(ADDRESS, Operator.AND, ADDRESS, constant(bytes - 1));
          s.compute(
              ADDRESS,
              Operator.ADD,
              ADDRESS,
              constant(Region.address(access.shared() ? SHARED : GLOBAL, 0)));
          s.compute(TEST, Operator.AND, THREAD_INDEX, constant(access.loops() ? 1 : 0));
          int head = s.here();
          move(s, access, at);
          s.compute(VALUE, Operator.MOVE, TEST, Operand.ZERO);
          s.compute(TEST, Operator.MOVE, Operand.ZERO, Operand.ZERO);
          s.add(new Branch(VALUE, head));
        });
  }

  private static void move(BlockScript s, Access access, int at) {
    Type type =
        List.of(Type.U8, Type.U16, Type.U32, Type.U64, Type.U64)
            .get(Integer.numberOfTrailingZeros(access.size()));
    int elements = access.size() / type.bytes();
    if (access.writes()) {
      s.compute(VALUE, Operator.ADD, THREAD_INDEX, constant(stored(at, 0)));
      s.add(new Store(Collections.nCopies(elements, VALUE), type, ADDRESS, access.mode()));
    } else {
      s.add(new Load(List.of(0, 1).subList(0, elements), type, ADDRESS, access.mode()));
      List.of(VALUE, OTHER)
          .subList(0, elements)
          .forEach(part -> s.compute(SUM, Operator.ADD, SUM, part));
    }
  }

  private static void shuffle(BlockScript s) {
    s.compute(VALUE, Operator.AND, THREAD_INDEX, constant(16));
    s.compute(VALUE, Operator.SHL, constant(0xFFFF), VALUE);
    s.compute(OTHER, Operator.AND, THREAD_INDEX, constant(31));
    s.compute(OTHER, Operator.XOR, OTHER, Operand.ONE);
    s.add(new Exchange(4, Exchange.Kind.SHUFFLE, VALUE, SUM, OTHER));
  }

  private void signal(BlockScript s, Signal signal, Operand flag) {
    numberInGrid(s);
    s.compute(TEST, Operator.NE, ADDRESS, constant(signal.from()));
    s.unless(
        TEST,
        () ->
            s.add(
                new Store(
                    List.of(Operand.ONE), Type.U32, flag, Mode.of(Order.RELEASE, Scope.GPU))));
    s.compute(TEST, Operator.NE, ADDRESS, constant(signal.to()));
    s.unless(
        TEST,
        () -> {
          int head = s.here();
          s.add(new Load(List.of(0), Type.U32, flag, Mode.of(Order.ACQUIRE, Scope.GPU)));
          s.compute(TEST, Operator.EQ, VALUE, Operand.ZERO);
          s.add(new Branch(TEST, head));
        });
  }

  private Launch launch(BlockScript s, int stream, int index) {
    numberInGrid(s);
    s.compute(ADDRESS, Operator.MUL, ADDRESS, constant(8));
    s.compute(
        ADDRESS,
        Operator.ADD,
        ADDRESS,
        constant(Region.address(SUMS, 8L * index * blocks * threads)));
    s.add(new Load(List.of(0), Type.U64, ADDRESS, Mode.WEAK));
    s.add(new Check(Type.U64, SUM, VALUE, true, "the sum"));
    Launch.Block first = s.block("launch " + index, 0, true);
    Launch.Block[] grid = new Launch.Block[blocks];
    Arrays.setAll(grid, block -> new Launch.Block(block, first.threads()));
    return new Launch("warps", 0, stream, 1, false, List.of(grid));
  }

  private void numberInGrid(BlockScript s) {
    s.compute(ADDRESS, Operator.MUL, BLOCK_INDEX, constant(threads));
    s.compute(ADDRESS, Operator.ADD, ADDRESS, THREAD_INDEX);
  }

  private static Region region(String name, Region.Space space, int count, List<Long> initial) {
    return new Region(name, space, Region.NO_GPU, Type.U64, count, initial, 0, Region.NO_ALIAS);
  }
}
