package dev.fenceline.ptx.internal.litmus;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** Works out who takes part in each barrier of a CTA, which a litmus test leaves implicit. */
final class Barriers {
  /**
   * One {@code bar I, ID, N} in the text.
   *
   * @param pc the place kept for it in its thread
   */
  record Use(
      ThreadBuilder thread,
      int pc,
      Token opcode,
      int number,
      @Nullable Operand id,
      @Nullable Operand needed,
      boolean waits) {}

  private Barriers() {}

  static void lower(Source source, List<ThreadBuilder> cta) {
    NavigableMap<Integer, List<Use>> byNumber =
        cta.stream()
            .flatMap(thread -> thread.barriers().stream())
            .collect(Collectors.groupingBy(Use::number, TreeMap::new, Collectors.toList()));
    long spare = byNumber.isEmpty() ? 0 : byNumber.lastKey() + 1L;
    for (Map.Entry<Integer, List<Use>> entry : byNumber.entrySet()) {
      List<Use> uses = entry.getValue();
      boolean keyed = uses.stream().anyMatch(use -> use.id() != null && fixedId(use).isEmpty());
      // Those with no ID meet each other. The rest split by ID now, or else by key as they run.
      Map<OptionalLong, List<Use>> groups = new LinkedHashMap<>();
      for (Use use : uses) {
        OptionalLong group = keyed && use.id() != null ? OptionalLong.of(0) : fixedId(use);
        groups.computeIfAbsent(group, unused -> new ArrayList<>()).add(use);
      }
      boolean first = true;
      for (List<Use> group : groups.values()) {
        lowerGroup(source, group, first ? entry.getKey().longValue() : spare++, keyed);
        first = false;
      }
    }
  }

  private static void lowerGroup(Source source, List<Use> group, long id, boolean keyed) {
    int present = (int) group.stream().map(Use::thread).distinct().count();
    for (Use use : group) {
      int needed = needed(source, use);
      Operand key = keyed && use.id() != null ? use.id() : Operand.ZERO;
      // With keys, even a quorum of everyone is a condition: all the keys must be equal.
      int quorum = needed < present || (keyed && needed == present) ? needed : 0;
      Operand members = new Operand.Constant(Math.max(present, needed));
      use.thread()
          .fill(
              use.pc(),
              new Instruction.Barrier(
                  Scope.CTA, new Operand.Constant(id), members, quorum, key, use.waits()));
    }
  }

  private static OptionalLong fixedId(Use use) {
    return use.id() == null ? OptionalLong.empty() : use.thread().fixedValue(use.id());
  }

  /** The N of a use, or 0 when it has none. */
  private static int needed(Source source, Use use) {
    if (use.needed() == null) {
      return 0;
    }
    OptionalLong needed = use.thread().fixedValue(use.needed());
    if (needed.isEmpty()) {
      throw source.error(
          use.opcode(),
          "a barrier's thread count cannot be a register that the thread writes; use a number");
    }
    return source.inRange(
        use.opcode(), needed.getAsLong(), "thread count", 1, Instruction.Barrier.MOST_MEMBERS);
  }
}
