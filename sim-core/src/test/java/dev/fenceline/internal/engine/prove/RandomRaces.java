package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.BlockScript.OTHER;
import static dev.fenceline.internal.engine.prove.BlockScript.TEST;
import static dev.fenceline.internal.engine.prove.BlockScript.VALUE;
import static dev.fenceline.internal.engine.prove.BlockScript.constant;

import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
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
import java.util.List;
import java.util.Random;

/** Draws a program whose threads crowd on two or three words, and act on what they read there. */
final class RandomRaces {
  private static final int GLOBAL = 0;
  private static final int SHARED = 1;
  private static final int FLAGS = 2;

  final Program program;

  private final Random random;
  private final int region;
  private int flags;

  RandomRaces(long seed) {
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    region = random.nextInt(3) == 0 ? SHARED : GLOBAL;
    int blocks = region == SHARED ? 1 : 1 + random.nextInt(2);
    int threads = blocks == 1 ? 2 + random.nextInt(2) : 1 + random.nextInt(2);
    List<Launch> launches = new ArrayList<>();
    int rounds = region == SHARED ? 1 : 1 + random.nextInt(2);
    for (int round = 1; round <= rounds; round++) {
      List<BlockScript> scripts = new ArrayList<>();
      for (int block = 0; block < blocks; block++) {
        scripts.add(new BlockScript(threads));
        scripts.get(block).compute(VALUE, Operator.MOVE, Operand.ZERO, Operand.ZERO);
      }
      for (int steps = 2 + random.nextInt(rounds == 1 ? 6 : 3); steps > 0; steps--) {
        step(scripts);
      }
      List<Launch.Block> grid = new ArrayList<>();
      for (int block = 0; block < blocks; block++) {
        grid.add(scripts.get(block).block("r" + round + ".b" + block, block, true));
      }
      launches.add(new Launch("races", 0, 0, round, false, grid));
    }
    program =
        new Program(
            "seed " + seed,
            new Machine(1, 1, 0, 1),
            List.of(
                region("global", Region.Space.GLOBAL),
                region("shared", Region.Space.SHARED),
                region("flags", Region.Space.GLOBAL)),
            launches,
            null);
  }

  private void step(List<BlockScript> scripts) {
    BlockScript script = scripts.get(random.nextInt(scripts.size()));
    int kind = random.nextInt(10);
    if (kind == 0) {
      script.add(
          new Barrier(Scope.CTA, Operand.ZERO, constant(script.threads), 0, Operand.ZERO, true));
    } else if (kind == 1) {
      handOver(script, scripts.get(random.nextInt(scripts.size())));
    } else {
      int mask = random.nextInt(4) == 0 ? script.all() : 1 << random.nextInt(script.threads);
      script.by(mask, () -> access(script));
    }
  }

  private void access(BlockScript script) {
    Operand word = word(script);
    switch (random.nextInt(15)) {
      case 0, 1, 2 -> store(script, word, constant(1 + random.nextInt(2)));
      case 3 -> store(script, word, VALUE);
      case 4 -> load(script, word);
      case 5 -> {
        load(script, word);
        script.compute(VALUE, Operator.ADD, VALUE, Operand.ONE);
        store(script, word, VALUE);
      }
      case 6, 7 -> {
        load(script, word);
        script.add(new Check(Type.U32, VALUE, constant(random.nextInt(3)), true, "value"));
      }
      case 8, 13 -> {
        load(script, word);
        script.unless(
            VALUE,
            () -> {
              switch (random.nextInt(4)) {
                case 0 -> load(script, word(script));
                case 1 -> script.compute(VALUE, Operator.ADD, VALUE, Operand.ONE);
                default -> store(script, word(script), constant(1 + random.nextInt(2)));
              }
            });
      }
      case 9 ->
          script.add(
              new Atomic(
                  -1,
                  Operator.ADD,
                  Type.U32,
                  word,
                  Operand.ONE,
                  Operand.ZERO,
                  Mode.of(Order.RELAXED, Scope.GPU)));
      case 10 ->
          script.add(new Store(List.of(Operand.ONE, VALUE), Type.U32, at(region, 0), Mode.WEAK));
      case 11 ->
          script.add(
              new Store(List.of(Operand.ONE), Type.U8, at(region, random.nextInt(2)), Mode.WEAK));
      case 12 ->
          script.add(new Load(List.of(0), Type.U32, word, Mode.of(Order.RELAXED, Scope.GPU)));
      default -> {
        // The address of the next access turns on the value.
        load(script, word);
        script.compute(OTHER, Operator.AND, VALUE, Operand.ONE);
        script.compute(OTHER, Operator.MUL, OTHER, constant(4));
        script.compute(OTHER, Operator.ADD, OTHER, at(region, 0));
        store(script, OTHER, constant(2));
      }
    }
  }

  private void handOver(BlockScript from, BlockScript to) {
    Operand flag = at(FLAGS, 4 * flags++);
    from.by(
        1 << random.nextInt(from.threads),
        () ->
            from.add(
                new Store(
                    List.of(Operand.ONE), Type.U32, flag, Mode.of(Order.RELEASE, Scope.GPU))));
    to.by(
        1 << random.nextInt(to.threads),
        () -> {
          int head = to.here();
          to.add(new Load(List.of(1), Type.U32, flag, Mode.of(Order.ACQUIRE, Scope.GPU)));
          to.compute(TEST, Operator.EQ, OTHER, Operand.ZERO);
          to.add(new Branch(TEST, head));
        });
  }

  /** One word for all, or each thread's own. */
  private Operand word(BlockScript script) {
    if (random.nextInt(5) > 0) {
      return at(region, random.nextInt(3) == 0 ? 4 : 0);
    }
    script.compute(BlockScript.ADDRESS, Operator.MUL, Operand.Special.THREAD_INDEX, constant(4));
    script.compute(BlockScript.ADDRESS, Operator.ADD, BlockScript.ADDRESS, at(region, 0));
    return BlockScript.ADDRESS;
  }

  /** Half of the loads only copy, so that unwritten memory is a misuse where it is used. */
  private void load(BlockScript script, Operand word) {
    script.add(
        new Load(List.of(0), Type.U32, word, Mode.WEAK, random.nextBoolean() ? Operand.ONE : null));
  }

  private static void store(BlockScript script, Operand word, Operand value) {
    script.add(new Store(List.of(value), Type.U32, word, Mode.WEAK));
  }

  private static Operand at(int region, int offset) {
    return constant(Region.address(region, offset));
  }

  private static Region region(String name, Region.Space space) {
    return new Region(name, space, Region.NO_GPU, Type.U32, 16, List.of(), 0, Region.NO_ALIAS);
  }
}
