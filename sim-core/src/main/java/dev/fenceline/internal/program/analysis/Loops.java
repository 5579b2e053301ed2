package dev.fenceline.internal.program.analysis;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.*;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The loops of some code: each runs from the target of a backward branch to the last such branch. A
 * wait at the very top of a loop shares its head, and is told apart.
 */
public final class Loops {
  private final List<Instruction> code;
  private final BitSet liveAtExit;
  private final Liveness liveness;
  private final List<Loop> all = new ArrayList<>();
  private final BitSet retried = new BitSet();
  private final BitSet meetsWarp = new BitSet();
  private final BitSet meetsBlock = new BitSet();
  private final boolean sleeps;
  private final boolean counts;
  private final boolean mayTimeOut;
  private @Nullable Traps traps;
  private @Nullable Repetition repetition;
  private final @Nullable Loop[] byStart;
  private final @Nullable Loop[] innerByStart;
  private final Int2ObjectMap<BitSet> liveBefore = new Int2ObjectOpenHashMap<>(2);
  private final BitSet innerRepeats = new BitSet();
  private final BitSet inWait = new BitSet();
  private final BitSet mainPolls = new BitSet();
  private final BitSet solePolls = new BitSet();
  private final BitSet usedPolls = new BitSet();

  public Loops(List<Instruction> code, BitSet liveAtExit) {
    this.code = code;
    this.liveAtExit = liveAtExit;
    liveness = new Liveness(code, liveAtExit);
    int looped = code.size();
    while (looped > 0
        && !(code.get(looped - 1) instanceof Branch last && last.destination() < looped)) {
      looped--;
    }
    byStart = new Loop[looped];
    innerByStart = new Loop[looped];
    int[] ends = new int[looped];
    Arrays.fill(ends, -1);
    for (int pc = looped - 1; pc >= 0; pc--) {
      if (code.get(pc) instanceof Branch branch && branch.destination() <= pc) {
        ends[branch.destination()] = Math.max(ends[branch.destination()], pc);
      }
      // A loop takes in any that starts inside it, so that loops always nest.
      for (int inner = pc + 1; inner <= ends[pc]; inner++) {
        ends[pc] = Math.max(ends[pc], ends[inner]);
      }
      if (ends[pc] >= 0) {
        Loop loop = describe(code, pc, -1, ends[pc]);
        Loop inner = loop.isPlainWait() ? null : innerWait(code, pc, ends, loop);
        if (inner != null) {
          add(code, inner);
          for (int at = pc; at <= inner.end(); at++) {
            if (jumpsTo(code.get(at), pc)) {
              innerRepeats.set(at);
            }
          }
          loop = describe(code, pc, inner.end(), ends[pc]);
        }
        add(code, loop);
      }
    }
    BitSet first = new BitSet();
    for (int pc = 0; pc < looped; pc++) {
      int later = inWait.get(pc) ? -1 : FirstTries.retryOf(code, pc, inWait);
      if (later >= 0) {
        first.set(pc);
        retried.set(pc, !meetsWarp.get(later));
        meetsWarp.set(pc, meetsWarp.get(later));
        meetsBlock.set(pc, meetsBlock.get(later));
      }
    }
    inWait.or(first);
    sleeps = any(code, step -> step instanceof Compute c && c.operator() == Operator.SLEEP);
    counts = all.stream().anyMatch(loop -> loop.endsByPolling() && !loop.isPlainWait());
    mayTimeOut =
        (sleeps || counts)
            && any(code, step -> step instanceof Trap trap && trap.kind() == FindingKind.ASSERTION);
  }

  /** Whether the code both traps and has a wait that counts, or sleeps. */
  public boolean mayTimeOut() {
    return mayTimeOut;
  }

  /** Whether any loop that polls also counts. */
  public boolean hasCountingWait() {
    return counts;
  }

  public boolean sleeps() {
    return sleeps;
  }

  /** A loop of one poll, for a thread that blocks in a wait that was unrolled whole. */
  public Loop onceAt(int pc) {
    int[] live = toArray(liveBefore(pc));
    return new Loop(pc, pc, pc, live, pc + 1, Loop.Kind.COUNTING_WAIT, new BitSet(), true);
  }

  public Repetition repetition() {
    if (repetition == null) {
      repetition = new Repetition(code, this, traps(), liveAtExit);
    }
    return repetition;
  }

  private Traps traps() {
    if (traps == null) {
      traps = new Traps(code);
    }
    return traps;
  }

  /** The innermost loop that holds two instructions, or null. */
  public @Nullable Loop around(int first, int second) {
    for (Loop loop : all) {
      if (loop.contains(first) && loop.contains(second)) {
        return loop;
      }
    }
    return null;
  }

  public boolean startsDelay(int pc) {
    Loop loop = startingAt(pc, 0);
    return loop != null && loop.kind() == Loop.Kind.DELAY;
  }

  /** Whether an instruction is a poll of a wait in which threads meet. */
  public boolean meetsOthers(int pc) {
    return meetsWarp.get(pc);
  }

  /** For such a poll, whether they may be of several warps. */
  public boolean meetsBlock(int pc) {
    return meetsBlock.get(pc);
  }

  /** Whether an instruction is a poll of a wait that counts, or the first try of any wait. */
  public boolean isRetried(int pc) {
    return retried.get(pc);
  }

  /** The outer (0) or inner (1) loop whose passes start at an instruction, or null. */
  public @Nullable Loop startingAt(int pc, int depth) {
    return pc >= byStart.length || depth > 1 ? null : depth == 0 ? byStart[pc] : innerByStart[pc];
  }

  /** Whether a jump repeats a wait, and not the loop with which that shares its head. */
  public boolean repeatsInnerWait(int pc) {
    return innerRepeats.get(pc);
  }

  /** Whether any instruction, or the caller, reads a register. */
  public boolean isEverRead(int register) {
    return liveness.isEverRead(register);
  }

  public boolean anyWaitContains(int pc) {
    return all.stream().anyMatch(loop -> loop.isWait() && loop.contains(pc));
  }

  public boolean anyContains(int pc) {
    return Arrays.stream(byStart).anyMatch(loop -> loop != null && loop.contains(pc));
  }

  /** Whether an instruction is in the body of a wait, or is one of its polls. */
  public boolean polls(int pc) {
    return inWait.get(pc);
  }

  /** Whether an instruction is the one load of a wait that otherwise only computes and fences. */
  public boolean isSolePoll(int pc) {
    return solePolls.get(pc);
  }

  /** Whether an instruction is its wait's {@link Poll}, though the wait may have other loads. */
  public boolean isMainPoll(int pc) {
    return mainPolls.get(pc);
  }

  /** Whether what such a poll read can matter once its wait has ended. */
  public boolean isUsedAfterWait(int pc) {
    return usedPolls.get(pc);
  }

  private void add(Poll poll) {
    mainPolls.set(poll.pc());
    solePolls.set(poll.pc(), poll.isSole());
    usedPolls.set(poll.pc(), poll.isUsedAfter());
  }

  /** The registers live before any instruction. The set is shared: do not change it. */
  public BitSet liveBefore(int pc) {
    return liveBefore.computeIfAbsent(pc, liveness::before);
  }

  public BitSet liveAt(int label) {
    return liveness.at(label);
  }

  private void add(List<Instruction> code, Loop loop) {
    innerByStart[loop.start()] = byStart[loop.start()];
    byStart[loop.start()] = loop;
    all.add(loop);
    List<Instruction> body = code.subList(loop.head(), loop.end() + 1);
    boolean holdsWait =
        inWait.nextSetBit(loop.head()) >= 0 && inWait.nextSetBit(loop.head()) <= loop.end();
    if (loop.isWait() || (loop.endsByPolling() && !holdsWait && PollTests.onlyMeets(code, loop))) {
      boolean meets = any(body, step -> step instanceof Barrier || step instanceof Exchange);
      boolean ofBlock =
          meets && any(body, step -> step instanceof Barrier barrier && !barrier.ofWarp());
      for (int pc = loop.head(); pc <= loop.end(); pc++) {
        if (Operands.polls(code.get(pc)) && !inWait.get(pc)) {
          inWait.set(pc);
          retried.set(pc, loop.kind() == Loop.Kind.COUNTING_WAIT && !meets);
          meetsWarp.set(pc, meets);
          meetsBlock.set(pc, ofBlock);
        }
      }
    }
    if (loop.isPlainWait()) {
      inWait.set(loop.head(), loop.end() + 1);
    }
    if (loop.kind() == Loop.Kind.WAIT) {
      Poll.of(code, loop, liveness).ifPresent(this::add);
      if (mainPolls.get(loop.head(), loop.end()).isEmpty() && startsDelayWithin(loop)) {
        retried.set(loop.head(), loop.end());
      }
    }
  }

  private static int[] toArray(BitSet registers) {
    int[] array = new int[registers.cardinality()];
    for (int i = 0, register = -1; i < array.length; i++) {
      register = registers.nextSetBit(register + 1);
      array[i] = register;
    }
    return array;
  }

  private boolean startsDelayWithin(Loop loop) {
    return IntStream.range(loop.head(), loop.end()).anyMatch(this::startsDelay);
  }

  /** The longest wait with which a loop begins, if it begins with one that is simpler. */
  private @Nullable Loop innerWait(List<Instruction> code, int head, int[] ends, Loop outer) {
    Loop longest = null;
    int nestedEnd = -1;
    for (int pc = head; pc < ends[head] && !Operands.alwaysHasEffect(code.get(pc)); pc++) {
      nestedEnd = pc > head ? Math.max(nestedEnd, ends[pc]) : nestedEnd;
      if (jumpsTo(code.get(pc), head) && nestedEnd <= pc) {
        Loop loop = describe(code, head, -1, pc);
        longest = loop.isPlainWait() || (loop.isWait() && !outer.isWait()) ? loop : longest;
      }
    }
    return longest;
  }

  /** Each thread of a litmus test has its own loops, so a stream for each question shows. */
  private static boolean any(List<Instruction> code, Predicate<Instruction> test) {
    for (int pc = 0; pc < code.size(); pc++) {
      if (test.test(code.get(pc))) {
        return true;
      }
    }
    return false;
  }

  private static boolean jumpsTo(Instruction instruction, int destination) {
    return instruction instanceof Branch branch && branch.destination() == destination;
  }

  private Loop describe(List<Instruction> code, int head, int innerEnd, int end) {
    int start = head;
    Loop.Kind kind = kindOf(code, head, end, liveness.at(head));
    // In `while (v == 0) v = load()`, a pass that starts after the test carries nothing.
    int afterTest = kind == Loop.Kind.WAIT || innerEnd >= 0 ? -1 : afterFirstTest(code, head, end);
    if (afterTest >= 0 && kindOf(code, head, end, liveness.at(afterTest)) == Loop.Kind.WAIT) {
      start = afterTest;
      kind = Loop.Kind.WAIT;
    }
    List<Instruction> body = code.subList(head, end + 1);
    boolean polls = PollTests.steers(code, head, end, this::traps);
    if (kind == Loop.Kind.WORK && body.stream().allMatch(PollTests::onlyComputes)) {
      kind = Loop.Kind.DELAY;
    } else if (kind == Loop.Kind.WORK && polls && !any(body, Operands::alwaysHasEffect)) {
      kind = Loop.Kind.COUNTING_WAIT;
      start = innerEnd >= 0 ? head : firstPoll(head, end);
    }
    BitSet carried = liveness.before(start);
    int firstFork = Forks.first(code, head, start, end, carried);
    return new Loop(
        head,
        start,
        end,
        toArray(carried),
        firstFork,
        kind,
        ExitTests.of(code, head, innerEnd, end),
        polls);
  }

  /**
   * The poll that every pass comes to first, if it only computes until then; otherwise the head.
   */
  private int firstPoll(int head, int end) {
    int poll = head;
    while (PollTests.onlyComputes(code.get(poll)) && poll < end) {
      poll++;
    }
    for (int pc = head; pc <= end; pc++) {
      if (code.get(pc) instanceof Branch branch) {
        int to = branch.destination();
        if (pc < poll ? to <= pc || (to > poll && to <= end) : to > head && to <= poll) {
          return head;
        }
      }
    }
    return Operands.polls(code.get(poll)) ? poll : head;
  }

  /** What follows an exit test that a loop begins with and that only computes or votes, or -1. */
  private int afterFirstTest(List<Instruction> code, int head, int end) {
    int pc = head;
    while (code.get(pc) instanceof Compute
        || code.get(pc) instanceof Convert
        || code.get(pc) instanceof Instruction.Exchange) {
      pc++;
    }
    boolean tests = pc < end && code.get(pc) instanceof Branch branch && branch.destination() > end;
    return tests && IntStream.rangeClosed(head + 1, pc + 1).allMatch(at -> byStart[at] == null)
        ? pc + 1
        : -1;
  }

  private static Loop.Kind kindOf(List<Instruction> code, int head, int end, BitSet carried) {
    List<Instruction> body = code.subList(head, end + 1);
    if (any(body, Operands::alwaysHasEffect)) {
      return Loop.Kind.WORK;
    }
    BitSet fromLastPass = new BitSet();
    body.forEach(instruction -> Operands.written(instruction).forEach(fromLastPass::set));
    fromLastPass.and(carried);
    if (fromLastPass.isEmpty()) {
      return Loop.Kind.WAIT;
    }
    BitSet justRead = new BitSet();
    for (Instruction instruction : body) {
      List<Integer> inputs = Operands.read(instruction);
      boolean old =
          inputs.stream().anyMatch(input -> fromLastPass.get(input) && !justRead.get(input));
      boolean fresh =
          !old
              && (!(instruction instanceof Compute || instruction instanceof Convert)
                  || inputs.stream().anyMatch(justRead::get));
      for (int target : Operands.written(instruction)) {
        if (carried.get(target) && !fresh) {
          return Loop.Kind.WORK;
        }
        fromLastPass.set(target, old);
        justRead.set(target, fresh);
      }
    }
    return Loop.Kind.RELOADING_WAIT;
  }
}
