package dev.fenceline.internal.interpreter.loop;

import dev.fenceline.internal.interpreter.Waiting;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A thread's effects that a wait may have in every pass; see {@link Waiting#WIDE}. Immutable.
 *
 * @param count how many it has had in all
 * @param stores the latest such stores
 */
public record SoftEffects(int count, @Nullable Stored stores) {
  public static final SoftEffects NONE = new SoftEffects(0, null);

  private static final int MOST_STORES = 64;

  /** A store's operands, in a list that starts with the newest. */
  record Stored(LongList operands, int number, @Nullable Stored older) {}

  static boolean mayBeOne(Instruction instruction) {
    return instruction instanceof Store
        || (instruction instanceof Atomic atomic && atomic.operator() == Operator.EXCH)
        || (instruction instanceof Exchange exchange && exchange.kind() == Exchange.Kind.SUM)
        || (instruction instanceof Barrier barrier
            && barrier.waits()
            && barrier.level() == Scope.CTA);
  }

  public SoftEffects plus(int more) {
    return more == 0 ? this : new SoftEffects(count + more, stores);
  }

  SoftEffects storing(long[] operands) {
    return new SoftEffects(count, new Stored(LongList.of(operands), number() + 1, stores));
  }

  /** The stores since an earlier point, or null if they are too many for a wait. */
  @Nullable List<LongList> storesSince(SoftEffects earlier) {
    List<LongList> recent = new ArrayList<>();
    if (number() - earlier.number() > MOST_STORES) {
      return null;
    }
    for (Stored at = stores; at != null && at.number > earlier.number(); at = at.older) {
      recent.add(at.operands);
    }
    return recent;
  }

  private int number() {
    return stores == null ? 0 : stores.number;
  }
}
