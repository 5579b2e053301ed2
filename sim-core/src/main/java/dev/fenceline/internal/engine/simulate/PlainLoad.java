package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Event;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A plain load, and those before it since the last store. The cells of a vector share the list. */
final class PlainLoad extends Stamp {
  private static final int LEAST_ROOM = 24;

  final @Nullable PlainLoad older;

  /** How many more may be added before the list is thinned out. */
  private final int room;

  private PlainLoad(int thread, int step, int pc, int region, @Nullable PlainLoad older, int room) {
    super(thread, step, pc, region, true);
    this.older = older;
    this.room = room;
  }

  static PlainLoad add(Event load, @Nullable PlainLoad older, Superseded superseded) {
    PlainLoad rest = older == null || older.room > 0 ? older : older.thinned(superseded);
    return new PlainLoad(
        load.thread(),
        load.step(),
        load.pc(),
        load.access().region(),
        rest,
        rest == null ? LEAST_ROOM : rest.room - 1);
  }

  List<PlainLoad> oldestFirst() {
    List<PlainLoad> all = new ArrayList<>();
    for (PlainLoad at = this; at != null; at = at.older) {
      all.add(at);
    }
    Collections.reverse(all);
    return all;
  }

  private @Nullable PlainLoad thinned(Superseded superseded) {
    List<PlainLoad> all = oldestFirst();
    superseded.remove(all);
    PlainLoad left = null;
    for (PlainLoad load : all) {
      left =
          new PlainLoad(
              load.thread, load.step, load.pc, load.region, left, Math.max(LEAST_ROOM, all.size()));
    }
    return left;
  }
}
