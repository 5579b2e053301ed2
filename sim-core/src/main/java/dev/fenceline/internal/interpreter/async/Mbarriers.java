package dev.fenceline.internal.interpreter.async;

import static java.util.function.Predicate.not;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.Accesses;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.*;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs mbarriers as atomics on their eight bytes, so that the engines need know nothing of them.
 * Whether anyone has seen a phase end is kept in a hidden word beside each: reading an old value
 * there means that no such wait need come before the reader.
 */
public final class Mbarriers {
  private static final Mode RELAXED = Mode.of(Order.RELAXED, Scope.CLUSTER);
  private static final String NOT_LIVE =
      "this mbarrier is not live: it was never initialised, has been invalidated, or was overwritten by an ordinary store";
  private static final String UNSEEN_PHASE =
      "this mbarrier is used in a phase that nobody is known to have seen begin: no one may issue, submit or arrive again until the flush before has finished, several coops must not flush one object at once, and several issuers must sync between their submits and one flush";
  private static final String UNSEEN_STAGE =
      "this mbarrier is used in a phase that nobody is known to have seen begin, so a waiter can miss a whole phase; in a pipeline, wait until the stage has been handed back before filling it again, and until it is full before handing it back";
  private static final String OUTSTANDING =
      "this mbarrier is invalidated with work outstanding; submit and flush every operation first";

  private static final String COMPLETES =
      "this `.noComplete` arrival can be the last one of its phase, which it must not end";

  private static final int MOST_FABRIC_ARRIVALS = 511;
  private static final String TOO_MANY_FOR_FABRIC =
      "a fabric operation needs an mbarrier of layout v1, which counts at most "
          + MOST_FABRIC_ARRIVALS
          + " arrivals";

  private final Interpreter interpreter;
  private final Accesses accesses;
  private final Long2ObjectMap<MbarrierState> states = new Long2ObjectOpenHashMap<>();

  public Mbarriers(Interpreter interpreter, Accesses accesses) {
    this.interpreter = interpreter;
    this.accesses = accesses;
  }

  public void run(ThreadState state, Mbarrier instruction) {
    Word address = interpreter.read(state, instruction.address());
    Word count = interpreter.read(state, instruction.count());
    Word tx = interpreter.read(state, instruction.tx());
    state.control = state.control.union(count.sources()).union(tx.sources());
    boolean counts = instruction.kind() == Mbarrier.Kind.INIT || instruction.kind().arrives();
    if ((counts && (count.bits() < 1 || count.bits() > MbarrierState.MOST_TX)) || tx.bits() < 0) {
      misuse(state, "an mbarrier's counts must be positive, and at most " + MbarrierState.MOST_TX);
    } else if (isShared(state, address)) {
      switch (instruction.kind()) {
        case INIT -> init(state, address, (int) count.bits());
        case INVAL -> invalidate(state, address);
        case EXPECT_TX -> update(state, address, instruction, old -> old.expecting(tx.bits()));
        case COMPLETE_TX ->
            update(state, address, instruction, old -> old.issuing(tx.bits(), List.of(), false));
        default ->
            update(
                state,
                address,
                instruction,
                old ->
                    old.expecting(tx.bits())
                        .arrived((int) count.bits(), instruction.kind().drops()));
      }
    }
  }

  private void update(
      ThreadState state, Word address, Mbarrier instruction, UnaryOperator<MbarrierState> change) {
    update(
        state,
        address,
        Mode.of(instruction.order(), instruction.scope()),
        instruction.target(),
        change,
        changed ->
            !instruction.kind().mayComplete() && changed.settled().phase() != changed.phase()
                ? COMPLETES
                : null,
        ThreadState::advance);
  }

  public void test(ThreadState state, TestPhase test) {
    Word address = interpreter.read(state, test.address());
    Word parity = interpreter.read(state, test.parity());
    if (state.held.stream().anyMatch(issue -> issue.mbarrier().bits() == address.bits())
        || state.transfers.open().stream()
            .anyMatch(entry -> entry.isUnsubmittedFabric() && entry.mbarrier() == address.bits())) {
      misuse(
          state,
          "flush without submit: this thread waits for a phase with fabric operations that it has not submitted");
    } else if (isShared(state, address)) {
      accesses.read(
          state,
          address,
          Type.U64,
          1,
          Mode.of(test.order(), test.scope()),
          (loaded, words) -> tested(loaded, test, address, parity, words[0]));
    }
  }

  /**
   * Applies a change atomically, having checked that its phase is known to have begun, and that the
   * result breaks no rule of the instruction. The target gets that phase.
   */
  void update(
      ThreadState state,
      Word address,
      Mode mode,
      int target,
      UnaryOperator<MbarrierState> change,
      Function<MbarrierState, @Nullable String> ownRule,
      Consumer<ThreadState> then) {
    state.effects++;
    accesses.update(
        state,
        address,
        Type.U64,
        mode,
        (loaded, word, write) -> {
          MbarrierState old = decode(loaded, word);
          if (old == null) {
            return;
          }
          if (target != Instruction.NO_TARGET) {
            loaded.registers.set(target, word.withBits(old.phase()));
          }
          MbarrierState changed = change.apply(old);
          String own = ownRule.apply(changed);
          String broken = own != null ? own : changed.brokenRule();
          if (broken != null) {
            misuse(loaded, broken);
          } else {
            write.accept(
                word.withBits(encode(changed.settled())),
                written ->
                    requireSeen(
                        written,
                        address,
                        old,
                        flushes(written) ? UNSEEN_PHASE : UNSEEN_STAGE,
                        then));
          }
        });
  }

  static @Nullable String ruleOfFabric(MbarrierState state) {
    return state.count() > MOST_FABRIC_ARRIVALS ? TOO_MANY_FOR_FABRIC : null;
  }

  /** Traps, and returns false, unless the address is in shared memory. */
  boolean isShared(ThreadState state, Word address) {
    if (!accesses.isShared(address.bits())) {
      misuse(state, "an mbarrier must be in the shared memory of the block that uses it");
    }
    return state.isIdle();
  }

  private void init(ThreadState state, Word address, int count) {
    Word fresh =
        Word.constant(encode(MbarrierState.initial((long) state.thread << 32 | state.step, count)));
    accesses.read(
        state,
        address,
        Type.U64,
        1,
        Mode.WEAK,
        (loaded, words) -> {
          if (states.containsKey(words[0].bits())) {
            misuse(
                loaded,
                "this initialises an mbarrier that is still live; invalidate (destroy) it first");
          } else {
            accesses.write(
                loaded, address, Type.U64, new Word[] {fresh}, Mode.WEAK, ThreadState::advance);
          }
        });
  }

  private void invalidate(ThreadState state, Word address) {
    Consumer<ThreadState> erase =
        checked ->
            accesses.write(
                checked,
                address,
                Type.U64,
                new Word[] {Word.ZERO},
                Mode.WEAK,
                ThreadState::advance);
    accesses.read(
        state,
        address,
        Type.U64,
        1,
        Mode.WEAK,
        (loaded, words) -> {
          MbarrierState old = decode(loaded, words[0]);
          if (old != null && old.issued() + old.expected() > 0) {
            misuse(loaded, OUTSTANDING);
          } else if (old != null && old.lastAgents().isEmpty()) {
            erase.accept(loaded);
          } else if (old != null) {
            requireSeen(loaded, address, old, OUTSTANDING, erase);
          }
        });
  }

  private void tested(ThreadState state, TestPhase test, Word address, Word parity, Word word) {
    MbarrierState now = decode(state, word);
    if (now == null) {
      return;
    }
    boolean ended = ((now.phase() ^ parity.bits()) & 1) != 0;
    long result =
        (long) now.phase() << TestPhase.PHASE_SHIFT
            | (ended ? TestPhase.ENDED : 0)
            | (ended && now.lastFailed() ? TestPhase.REPORT : 0);
    state.registers.set(
        test.target(),
        Word.compute(Operator.OR, Type.U64, word, parity, Word.ZERO).withBits(result));
    if (!ended || now.phase() == 0) {
      state.advance();
      return;
    }
    boolean seen = state.transfers.hasSeen(address.bits(), now.phaseToken());
    Consumer<ThreadState> then =
        seen
            ? ThreadState::advance
            : done ->
                accesses.writeShadow(
                    done,
                    address,
                    now.phase(),
                    Word.constant(now.phaseToken()),
                    RELAXED,
                    ThreadState::advance);
    if (!seen) {
      state.transfers =
          state.transfers.seeing(address.bits(), now.phaseToken()).completed(now.lastAgents());
      state.glimpsed = Stream.concat(state.glimpsed.stream(), now.lastAgents().stream()).toList();
    }
    // The read's own order, since assumptions and sequential consistency can strengthen it.
    if (state.batch[0].access().mode().order().acquires()) {
      List<Integer> agents =
          state.glimpsed.stream().filter(Set.copyOf(now.lastAgents())::contains).toList();
      state.glimpsed = state.glimpsed.stream().filter(not(Set.copyOf(agents)::contains)).toList();
      Transfers.await(state, agents, false, then);
    } else {
      then.accept(state);
    }
  }

  /** An arrival that releases nothing hands over no stage, and may be a flush of no operations. */
  private boolean flushes(ThreadState state) {
    return interpreter.threads().usesFabric()
        || (interpreter.threads().instruction(state.thread(), state.pc())
                instanceof Instruction.Mbarrier arrival
            && arrival.kind().arrives()
            && !arrival.order().releases()
            && !interpreter.threads().usesTransfers());
  }

  private void requireSeen(
      ThreadState state, Word address, MbarrierState now, String rule, Consumer<ThreadState> then) {
    if (now.phase() == 0 || state.transfers.hasSeen(address.bits(), now.phaseToken())) {
      then.accept(state);
      return;
    }
    accesses.readShadow(
        state,
        address,
        now.phase(),
        RELAXED,
        (loaded, words) -> {
          loaded.control = loaded.control.union(words[0].sources());
          if (words[0].bits() == now.phaseToken()) {
            then.accept(loaded);
          } else {
            misuse(loaded, rule);
          }
        });
  }

  /** The state in a word, or null after a trap. All that follows depends on it. */
  private @Nullable MbarrierState decode(ThreadState state, Word word) {
    state.control = state.control.union(word.sources());
    state.controlSettledAt = Math.max(state.controlSettledAt, word.settledAt());
    MbarrierState decoded = states.get(word.bits());
    if (decoded == null) {
      misuse(state, NOT_LIVE);
    }
    return decoded;
  }

  private long encode(MbarrierState state) {
    long bits = state.bits();
    MbarrierState other = states.putIfAbsent(bits, state);
    if (other != null && !other.equals(state)) {
      throw new IllegalStateException("two mbarrier states have one hash");
    }
    return bits;
  }

  private static void misuse(ThreadState state, String rule) {
    Interpreter.trap(state, FindingKind.MISUSE, rule, Sources.NONE);
  }
}
