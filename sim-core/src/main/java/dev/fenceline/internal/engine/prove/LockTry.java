package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An atomic that would take a free word as a lock, in a loop that counts its tries or meets other
 * threads. A {@link Probe} reads it as the poll of a wait, which finds the word free or else as the
 * same atomic would leave it.
 *
 * @param operands its address, its value, and what it compares the word with
 */
@SuppressWarnings({"ReferenceEquality", "ArrayRecordComponent"}) // Never compared.
record LockTry(SyncWord word, Step step, Mode mode, long[] operands, long free, long held) {
  /**
   * Null unless the lane's atomic changes the word as it is, and then would not change it again.
   */
  static @Nullable LockTry of(SyncWord word, Warp warp, int lane, Step step, Mode mode) {
    if (!(step.instruction instanceof Atomic atomic)) {
      return null;
    }
    long[] operands =
        Arrays.stream(step.inputs).mapToLong(place -> warp.read(place, lane)).toArray();
    Operation operation = new Operation(atomic.operator(), atomic.type(), operands[1]);
    long free = word.last.value;
    long held = operation.applyTo(free);
    boolean takesOnce =
        atomic.operator() == Operator.CAS
            ? (operands[2] & Symbol.mask(word.bytes)) == free
            : operation.applyTo(held) == held;
    return held != free && takesOnce ? new LockTry(word, step, mode, operands, free, held) : null;
  }

  /** Whether an instruction with some operands is another such try. */
  boolean isRepeatedBy(Step other, long[] itsOperands) {
    return other.instruction instanceof Atomic atomic
        && atomic.operator() == ((Atomic) step.instruction).operator()
        && atomic.type() == step.type()
        && Arrays.equals(operands, itsOperands);
  }

  /** Gives a polled word its two values; returns false if it is not the lock. */
  boolean list(PolledWord polled) {
    if (polled.word != word) {
      return false;
    }
    polled.values.add(held);
    polled.versions.add(new Version(held));
    polled.values.add(free);
    polled.versions.add(word.last);
    return true;
  }

  /** Whether some failed tries only make such an atomic, and fences, which count for nothing. */
  boolean isAllOf(List<Try.Touch> failing) {
    return failing.stream()
        .allMatch(
            touch ->
                touch.step().kind == Step.Kind.FENCE
                    || (touch.step().kind == Step.Kind.ATOMIC && touch.mode().equals(mode)));
  }

  /** Whether the word is still as it was found. */
  boolean isCurrent() {
    return !word.overwritten
        && word.last.value == free
        && (word.lock == null || word.lock.open == null);
  }
}
