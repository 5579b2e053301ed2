package dev.fenceline.internal.engine.simulate;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The first events of some release patterns, newest first.
 *
 * @param room how many more may be added before the list is pruned
 */
record ReleaseHeads(ClockedEvent head, @Nullable ReleaseHeads older, int room) {
  private static final int LEAST_ROOM = 16;

  /** A thread's own heads with one more, less those whose scope that one includes. */
  static ReleaseHeads own(ClockedEvent head, @Nullable ReleaseHeads older) {
    Scope scope = MoralStrength.scope(head.event);
    ReleaseHeads wider = older;
    while (wider != null
        && scope.includes(MoralStrength.scope(wider.head.event))
        && head.kind() % 2 == wider.head.kind() % 2) {
      wider = wider.older;
    }
    return new ReleaseHeads(head, wider, LEAST_ROOM);
  }

  /** Both lists in one. A counter that is never reset would otherwise gather heads for ever. */
  static @Nullable ReleaseHeads concat(
      @Nullable ReleaseHeads newer, @Nullable ReleaseHeads older, Superseded superseded) {
    if (newer == null || older == null) {
      return newer == null ? older : newer;
    }
    ReleaseHeads rest = requireNonNull(concat(newer.older, older, superseded));
    if (rest.room > 0) {
      return new ReleaseHeads(newer.head, rest, rest.room - 1);
    }
    List<ClockedEvent> acts = new ArrayList<>();
    for (ReleaseHeads at = rest; at != null; at = at.older) {
      acts.add(at.head);
    }
    Collections.reverse(acts);
    superseded.remove(acts);
    ReleaseHeads pruned = null;
    for (ClockedEvent act : acts) {
      pruned = new ReleaseHeads(act, pruned, 0);
    }
    return new ReleaseHeads(newer.head, pruned, LEAST_ROOM + acts.size());
  }
}
