package dev.fenceline.cli.internal.host.check;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.report.Diagnosis;
import java.util.EnumSet;
import java.util.Set;

/** Judges the bytes that reach the host, whose use of them cannot be seen. */
final class Observations {
  private final ProgramCheck check;
  private boolean blind;

  Observations(ProgramCheck check) {
    this.check = check;
  }

  /** Whether the host has been given bytes that no execution need have. */
  boolean isBlind() {
    return blind;
  }

  /** Whether a byte with such a mark could still change what is known of the run. */
  boolean matters(Taint.Origin origin) {
    if (origin.isUndefined() || (blind && origin != Taint.Origin.ORDER)) {
      return false;
    }
    return origin != Taint.Origin.ORDER
        || !(check.findings.isInDoubt() || check.decisions.isSuperseded());
  }

  /**
   * Hears that the host reads some bytes.
   *
   * @param variesBy as {@link Slot#variesBy}
   */
  void observe(Image image, int variesBy, long start, long end, String who, Site site) {
    Set<Taint.Origin> origins = EnumSet.noneOf(Taint.Origin.class);
    image.forEachMark(start, end, (offset, origin) -> origins.add(origin));
    for (Taint.Origin origin : origins) {
      if (!matters(origin)) {
        continue;
      }
      boolean varies = origin == Taint.Origin.ORDER;
      if (varies) {
        check.observer = new Diagnosis.Party(who, "reads it back", site);
      }
      blind |= !varies;
      boolean harmless = check.schedule != null && origin != Taint.Origin.UNKNOWN_PRODUCT;
      if (varies ? !check.decisions.needs(variesBy) : !harmless) {
        check.findings.doubt(
            "%s at %s reads back values that turn on %s; not every value was tried"
                .formatted(who, Words.line(site), origin.words()));
      }
    }
  }

  /** Some bytes as the host gets them. */
  byte[] deliver(Image image, long start, int length, String who, Site site) {
    byte[] bytes = new byte[length];
    image.read(start, bytes, 0, length);
    boolean garbage = false;
    for (long page = start & -Image.PAGE; page < start + length; page += Image.PAGE) {
      long end = image.hasMarksAt(page) ? Math.min(start + length, page + Image.PAGE) : page;
      for (long at = Math.max(start, page); at < end; at++) {
        Taint taint = image.taint(at, 1);
        if (taint != null && taint.isUndefined()) {
          bytes[(int) (at - start)] = Garbage.BYTE;
          garbage = true;
        }
      }
    }
    if (garbage && !check.findings.holds(Assumption.UNUSED_READBACK)) {
      check.findings.doubt(
          "%s at %s reads back bytes that nothing wrote".formatted(who, Words.line(site)));
    }
    return bytes;
  }
}
