package dev.fenceline.internal.engine.prove;

import static dev.fenceline.internal.engine.prove.KernelScript.THREAD;
import static dev.fenceline.internal.engine.prove.KernelScript.at;
import static dev.fenceline.internal.engine.prove.KernelScript.number;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.MUL;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.engine.prove.AtomicsKernel.Spread;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Draws a program whose blocks meet at unordered atomics: a story, perhaps with some mutations, and
 * then a launch that checks a digest of the memory that it leaves.
 */
final class RandomAtomics implements ProofProperties.Drawn {
  /** What the kernel does. */
  enum Story {
    GRID_BARRIER,
    BALANCE,
    UNEQUAL_UPDATES,
    COUNTED_ARRIVALS,
    WINNER,
    STRAGGLERS,
    TWO_ROLES,
    TOURNAMENT,
    LAST_BLOCK,
    ONLOOKER,
    TICKETS,
    WORK_COUNTER,
    SWAP_LOOP,
    LOCKS,
    LOCK_AND_SIGNAL,
    LANE_BESIDE_LOCK
  }

  /** Those with the most forms come up more often. */
  private static final List<Story> STORIES =
      Stream.concat(
              Stream.of(Story.values()),
              Stream.of(Story.WINNER, Story.TICKETS, Story.LOCKS, Story.LOCKS))
          .toList();

  /** How many values the digest can have. */
  private static final int DIGESTS = 13;

  private final MemoryModel model;
  private final List<String> assumptions;
  private final AtomicsKernel kernel;
  private final List<Launch> launches = new ArrayList<>();

  RandomAtomics(long seed) {
    this(seed, STORIES.get((int) (seed % STORIES.size())), true);
  }

  RandomAtomics(long seed, Story story, boolean mayMutate) {
    Random random = new Random(seed * 0x9E3779B97F4A7C15L);
    kernel = write(story, random);
    for (int left = mayMutate ? kernel.pick(0, 0, 1, 1, 2) : 0; left > 0; left--) {
      new Mutations(kernel.s.code, random).makeOne();
    }
    voteWhereNoBarrierFollows(kernel.s.code, kernel.threads);
    model = random.nextInt(16) == 0 ? MemoryModel.SC : MemoryModel.PTX;
    assumptions =
        Stream.of("launch-fences", "plain-flags", "polls-acquire", "flags-release")
            .filter(name -> random.nextInt(24) == 0)
            .toList();
    if (kernel.countsArrivals) {
      launches.add(arrivalThatStandsIn());
    }
    for (int part = 0; part < (kernel.spread == Spread.NONE ? 1 : kernel.blocks); part++) {
      launches.addAll(Collections.nCopies(kernel.launches, launchOf(part)));
    }
  }

  @Override
  public MemoryModel model() {
    return model;
  }

  @Override
  public List<String> assumptions() {
    return assumptions;
  }

  @Override
  public Program program() {
    return programOf(launches);
  }

  /**
   * A last launch runs as many assertions as the digest, and so tells what the prover makes of it.
   */
  @Override
  public Optional<Program> strongestProved(Function<Program, Attempt> prove) {
    Program alone = program();
    if (!(prove.apply(alone) instanceof Attempt.Proved plain)) {
      return Optional.empty();
    }
    Program telling =
        withDigest(
            (last, digest) -> {
              Operand.Register left = last.register();
              last.set(left, digest);
              last.repeat(
                  () -> {
                    last.check(number(0), number(0));
                    last.set(left, last.op(Operator.SUB, left, 1));
                    return last.op(Operator.GE, left, 0);
                  });
            });
    if (prove.apply(telling) instanceof Attempt.Proved told) {
      Program checked =
          withDigest(
              (last, digest) ->
                  last.check(digest, number(told.assertions() - plain.assertions() - 1)));
      return Optional.of(prove.apply(checked) instanceof Attempt.Proved ? checked : alone);
    }
    return Optional.of(alone);
  }

  private static AtomicsKernel write(Story story, Random random) {
    return switch (story) {
      case GRID_BARRIER -> tell(new RandomBarriers(random), RandomBarriers::gridBarrier);
      case BALANCE -> tell(new RandomBarriers(random), RandomBarriers::balance);
      case UNEQUAL_UPDATES -> tell(new RandomBarriers(random), RandomBarriers::unequalUpdates);
      case COUNTED_ARRIVALS -> tell(new RandomBarriers(random), RandomBarriers::countedArrivals);
      case WINNER -> tell(new RandomWinners(random), RandomWinners::winner);
      case STRAGGLERS -> tell(new RandomWinners(random), RandomWinners::stragglers);
      case TWO_ROLES -> tell(new RandomWinners(random), RandomWinners::twoRoles);
      case TOURNAMENT -> tell(new RandomWinners(random), RandomWinners::tournament);
      case LAST_BLOCK -> tell(new RandomWinners(random), RandomWinners::lastBlock);
      case ONLOOKER -> tell(new RandomWinners(random), RandomWinners::onlooker);
      case TICKETS -> tell(new RandomTickets(random), RandomTickets::tickets);
      case WORK_COUNTER -> tell(new RandomTickets(random), RandomTickets::workCounter);
      case SWAP_LOOP -> tell(new RandomLocks(random), RandomLocks::swapLoop);
      case LOCKS -> tell(new RandomLocks(random), RandomLocks::locks);
      case LOCK_AND_SIGNAL -> tell(new RandomLocks(random), RandomLocks::lockAndSignal);
      case LANE_BESIDE_LOCK -> tell(new RandomLocks(random), RandomLocks::laneBesideLock);
    };
  }

  private static <K extends AtomicsKernel> K tell(K kernel, Consumer<K> story) {
    story.accept(kernel);
    return kernel;
  }

  /** In PTX a block's sum comes with a barrier, and the search counts on that in a loop. */
  private static void voteWhereNoBarrierFollows(List<Instruction> code, int threads) {
    for (int pc = 0; pc + 1 < code.size(); pc++) {
      if (code.get(pc) instanceof Exchange sum
          && sum.kind() == Exchange.Kind.SUM
          && !(code.get(pc + 1) instanceof Barrier)) {
        code.set(
            pc,
            new Exchange(
                sum.target(),
                Exchange.Kind.ANY,
                number((1 << threads) - 1),
                sum.value(),
                sum.lane()));
      }
    }
  }

  private Launch launchOf(int part) {
    KernelScript s = kernel.s;
    if (kernel.spread != Spread.STREAMS) {
      return s.launch(
          "random", part, kernel.spread == Spread.NONE ? kernel.blocks : 1, kernel.threads);
    }
    s.code.set(0, Operands.replace(s.code.get(0), operand -> number(part), target -> target));
    return new Launch(
        "random", 0, part, 1, false, s.launch("random", 0, 1, kernel.threads).blocks());
  }

  /** Its last arrival can stand in for the others, so the words of that region only count. */
  private static Launch arrivalThatStandsIn() {
    KernelScript first = new KernelScript();
    Operand word = at(AtomicsKernel.SYNC, AtomicsKernel.WORDS - 1);
    Operand early = first.op(Operator.LT, THREAD, 2);
    first.when(early, () -> first.add(new Fence(Order.ACQ_REL, Scope.SYS)));
    first.add(Barrier.of(0, 3, true));
    first.when(
        early,
        () -> first.atomic(ADD, word, number(1), AtomicsKernel.RELAXED),
        () -> first.atomic(ADD, word, number(1), Mode.of(Order.RELEASE, Scope.SYS)));
    return first.launch("first", 0, 1, 3);
  }

  private Program withDigest(BiConsumer<KernelScript, Operand> use) {
    KernelScript last = new KernelScript();
    if (kernel.countsArrivals) {
      last.atomic(ADD, AtomicsKernel.COUNTER, number(1), Mode.of(Order.RELEASE, Scope.SYS));
    }
    Operand sum = last.load(AtomicsKernel.COUNTER, Mode.WEAK);
    for (int word : namedData().stream().toArray()) {
      Operand value = last.load(at(AtomicsKernel.DATA, word), Mode.WEAK);
      sum = last.op(ADD, sum, last.op(MUL, value, 1 + word % (DIGESTS - 1)));
    }
    use.accept(last, last.op(Operator.REM, last.op(AND, sum, 0xFFFF), DIGESTS));
    List<Launch> all = new ArrayList<>(launches);
    all.add(
        last.launch("digest", 0, 1, 1)
            .withOrder(
                kernel.spread == Spread.NONE
                    ? List.of()
                    : IntStream.range(0, launches.size()).boxed().toList(),
                false));
    return programOf(all);
  }

  /** The words that the kernel could well write. To load them all would slow each execution. */
  private BitSet namedData() {
    BitSet words = new BitSet();
    for (Instruction instruction : kernel.s.code) {
      if (!(instruction instanceof Load)
          && Operands.of(instruction).stream().findFirst().orElse(null)
              instanceof Operand.Constant address
          && Region.regionOf(address.bits()) == AtomicsKernel.DATA) {
        int first = (int) Region.offsetOf(address.bits()) / Integer.BYTES;
        words.set(
            first, first + (instruction instanceof Compute ? Math.max(3, kernel.parties()) : 1));
      }
    }
    return words.get(0, AtomicsKernel.WORDS);
  }

  private Program programOf(List<Launch> grids) {
    return new Program(
        "random",
        new Machine(1, kernel.spread == Spread.GPUS ? kernel.blocks : 1, kernel.slots, 1),
        List.of(
            KernelScript.region("data", Region.Space.GLOBAL, AtomicsKernel.WORDS),
            KernelScript.region("sync", Region.Space.GLOBAL, AtomicsKernel.WORDS),
            KernelScript.region("shared", Region.Space.SHARED, AtomicsKernel.WORDS)),
        grids,
        null);
  }

  @Override
  public String toString() {
    return "%d x %d, %d slots, %d launches, spread %s, %s %s\n%s"
        .formatted(
            kernel.blocks,
            kernel.threads,
            kernel.slots,
            kernel.launches,
            kernel.spread,
            model,
            assumptions,
            kernel.s);
  }
}
