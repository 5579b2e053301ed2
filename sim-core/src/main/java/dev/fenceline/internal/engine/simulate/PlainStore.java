package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.confirm.RecordedRun;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.order.LinkedClock;
import dev.fenceline.internal.program.Mode;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A plain store as the cells that it spans share it, until one of them needs a {@link Write}. */
final class PlainStore extends Stamp {
  /** No instruction accesses more bytes, or crosses a multiple of this. */
  private static final int MOST_BYTES = 64;

  final long number;
  final long landsAt;
  private final long sentAt;
  private final long noise;
  private final Mode mode;
  private final byte width;
  private final byte parts;

  /** By byte, the position in the record of the part that starts there; null if none is there. */
  private int @Nullable [] logged;

  PlainStore(Event first, long number, long sentAt, long landsAt, long noise) {
    super(first.thread(), first.step(), first.pc(), first.access().region(), true);
    this.number = number;
    this.sentAt = sentAt;
    this.landsAt = landsAt;
    this.noise = noise;
    mode = first.access().mode();
    width = (byte) first.access().width();
    parts = (byte) first.access().parts();
  }

  void log(Action.Access part, int position) {
    if (logged == null) {
      logged = new int[MOST_BYTES];
      Arrays.fill(logged, RecordedRun.LEFT_OUT);
    }
    logged[(int) (part.cell() % MOST_BYTES)] = position;
  }

  int logged(Action.Access part) {
    return logged == null ? RecordedRun.LEFT_OUT : logged[(int) (part.cell() % MOST_BYTES)];
  }

  /** Its part in the cell of another access. Nothing asks what is before a write that is past. */
  Write toWrite(Action.Access cell, long value) {
    Action store =
        new Action.Access(
            true,
            Action.Role.PLAIN,
            mode,
            cell.cell(),
            region,
            cell.offset(),
            cell.bytes(),
            width,
            cell.bytes(),
            parts,
            cell.initial());
    Write write =
        new Write(
            new Event(thread, 0, step, pc, store, value, Sources.NONE, Sources.NONE, Sources.NONE),
            LinkedClock.ZERO,
            kind());
    write.number = number;
    write.chain = number;
    write.sentAt = sentAt;
    write.landsAt = landsAt;
    write.noise = noise;
    write.logged = logged(cell);
    return write;
  }
}
