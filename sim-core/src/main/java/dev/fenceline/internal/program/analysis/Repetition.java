package dev.fenceline.internal.program.analysis;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides a loop by what its passes do, and not by its shape. Every engine asks it what becomes of
 * a thread whose pass had no effect, but changed some registers. Not for several threads at once.
 */
public final class Repetition {
  private static final int FIRST_SKIP = 16;
  private static final int MOST_KEPT = 4096;

  final List<Instruction> code;
  final Traps traps;

  private final Loops loops;
  private final Map<Liveness.Uses, Liveness> analyses = new EnumMap<>(Liveness.Uses.class);
  private final Map<List<Object>, BitSet> liveSets = new HashMap<>();
  private final Map<Integer, Integer> clocks = new HashMap<>();
  private final Map<List<Object>, CounterUses> uses = new HashMap<>();
  private final Map<List<Object>, Progression> progressions = new HashMap<>();

  Repetition(List<Instruction> code, Loops loops, Traps traps, BitSet liveAtExit) {
    this.code = code;
    this.loops = loops;
    this.traps = traps;
    for (Liveness.Uses uses : Liveness.Uses.values()) {
      analyses.put(uses, new Liveness(code, liveAtExit, uses, traps));
    }
  }

  /**
   * What follows a pass that begins at an instruction, if the responses stay as they are. Null if
   * the pass does not come back, or nothing can be said: it is then an ordinary one.
   */
  public @Nullable Outlook ahead(
      int start,
      long[] registers,
      Responses responses,
      Outlook.History history,
      Outlook.Request request) {
    Forecast watched = new Forecast(this, start, responses, history, request, true);
    Outlook outlook = watched.from(registers);
    Outlook asserting =
        watched.mayHideAssertion()
            ? new Forecast(this, start, responses, history, request, false).from(registers)
            : null;
    return asserting != null && asserting.failsAgain() ? asserting : outlook;
  }

  /** Whether a loop that has gone round so often is worth another look by {@link #skipDelay}. */
  public static boolean isTimeToSkip(long repeats) {
    return repeats >= FIRST_SKIP && Long.bitCount(repeats) == 1;
  }

  /**
   * Takes the registers as far on as it can, if they are at the start of a loop that only counts.
   */
  public void skipDelay(int start, long[] registers, Responses responses) {
    if (loops.startsDelay(start)) {
      Outlook outlook =
          ahead(start, registers, responses, Outlook.History.NONE, Outlook.Request.EXACT);
      if (outlook != null && !outlook.spins()) {
        System.arraycopy(outlook.registers(), 0, registers, 0, registers.length);
      }
    }
  }

  /** Whether a thread does no more than report something before it traps. */
  public boolean leadsToTrap(int pc, long[] registers, Responses responses) {
    return new Pass(this, pc, registers, responses).leadsToTrap();
  }

  /** The registers that can matter before an instruction, other than to how long things take. */
  public BitSet liveButForTime(int pc) {
    return live(Liveness.Uses.BUT_TIME, pc);
  }

  BitSet live(int pc) {
    return loops.liveBefore(pc);
  }

  CounterUses.Reach reach(int register, int pc) {
    if (live(Liveness.Uses.BUT_TRAPS, pc).get(register)) {
      return CounterUses.Reach.ANYTHING;
    }
    return live(Liveness.Uses.BUT_SLEEPS, pc).get(register)
        ? CounterUses.Reach.TRAP
        : CounterUses.Reach.TIME;
  }

  private BitSet live(Liveness.Uses kind, int pc) {
    return liveSets.computeIfAbsent(
        List.of(kind, pc), key -> requireNonNull(analyses.get(kind)).before(pc));
  }

  boolean isInWait(int pc) {
    return loops.anyWaitContains(pc);
  }

  Loop loopAround(int from, int to) {
    return requireNonNull(loops.around(from, to));
  }

  /** The register that keeps the time in a loop, or -1. */
  int clockOf(Loop loop) {
    return clocks.computeIfAbsent(
        loop.end(),
        end -> all(Operator.SLEEP, loop).mapToInt(Compute::target).findFirst().orElse(-1));
  }

  /** For a thread that leaves the polling to others: how often the compiler has copied the try. */
  int triesInPass(Loop loop) {
    List<Instruction> polls =
        code.subList(loop.head(), loop.end()).stream()
            .filter(Operands::polls)
            .map(poll -> Operands.replace(poll, operand -> operand, target -> 0))
            .toList();
    return polls.isEmpty() ? 1 : Collections.frequency(polls, polls.get(0));
  }

  boolean readsClock(Loop loop) {
    return all(Operator.CLOCK, loop).findAny().isPresent();
  }

  private Stream<Compute> all(Operator operator, Loop loop) {
    return code.subList(loop.head(), loop.end()).stream()
        .flatMap(
            step ->
                step instanceof Compute c && c.operator() == operator
                    ? Stream.of(c)
                    : Stream.empty());
  }

  CounterUses usesOf(Loop loop, int start, BitSet counters) {
    return uses.computeIfAbsent(
        List.of(loop.end(), start, counters), key -> new CounterUses(this, loop, start, counters));
  }

  Progression progression(CounterUses of, LongList numbers, BitSet free) {
    if (progressions.size() > MOST_KEPT) {
      progressions.clear();
    }
    return progressions.computeIfAbsent(
        List.of(of, numbers), key -> new Progression(of, numbers, free));
  }
}
