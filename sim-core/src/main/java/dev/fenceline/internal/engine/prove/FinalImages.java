package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.ImageEditor;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Taint;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads a run's {@link Effect} off its pages, as a later launch would find them. */
final class FinalImages {
  private final ProofRun run;
  private final boolean marksOrder;
  private final Ranges.Builder accessed = new Ranges.Builder();
  private final Ranges.Builder written = new Ranges.Builder();
  private final Ranges.Builder strong = new Ranges.Builder();
  private final BitSet read = new BitSet();
  private final Map<Integer, Image> after = new TreeMap<>();

  private FinalImages(ProofRun run, boolean marksOrder) {
    this.run = run;
    this.marksOrder = marksOrder;
  }

  /**
   * @param marksOrder whether to mark what another execution could leave otherwise. That can bind
   *     the run, which must not yet have finished
   */
  static Effect of(ProofRun run, boolean marksOrder) {
    FinalImages images = new FinalImages(run, marksOrder);
    run.addresses.forEachGlobal(images::add);
    // A stand-in does work that any of several launches might.
    LaunchBounds bounds = run.open == null ? run.addresses.bounds : null;
    return new Effect(
        new Footprint(images.accessed.build(), images.written.build(), images.strong.build()),
        images.read,
        images.after,
        Map.of(),
        bounds == null ? List.of() : bounds.footprints());
  }

  private void add(Storage storage) {
    Image before = storage.region.image();
    if (before == null) {
      return;
    }
    if (storage.isRead) {
      read.set(storage.index);
    }
    ImageEditor editor = before.edit();
    storage.forEachPage((start, page) -> add(page, start, editor));
    after.put(storage.index, editor.build());
  }

  private void add(Page page, long start, ImageEditor editor) {
    Storage storage = page.storage;
    int length = (int) Math.min(Image.PAGE, storage.region.bytes() - start);
    if (marksOrder && run.open != null) {
      run.open.memory.dissolveGuards(page, start, length);
    }
    long base = Region.address(storage.index, start);
    int from = -1;
    for (int at = 0, end; at < length; at = end) {
      int granule = at >> page.shift;
      end = Math.min(length, at + (1 << page.shift));
      boolean writes = !page.isUnwritten(granule);
      boolean isStrong = page.word(granule) != null;
      if (writes || isStrong || page.reads[granule] != null || page.readingLaunches != null) {
        accessed.add(base + at, base + end);
      }
      if (isStrong) {
        strong.add(base + at, base + end);
        read.set(storage.index);
      }
      if (writes || (isStrong && requireNonNull(page.word(granule)).rewritten)) {
        from = from < 0 ? at : from;
      } else if (from >= 0) {
        copy(page, start + from, at - from, editor);
        from = -1;
      }
    }
    if (from >= 0) {
      copy(page, start + from, length - from, editor);
    }
  }

  private void copy(Page page, long offset, int length, ImageEditor editor) {
    Storage storage = page.storage;
    long address = Region.address(storage.index, offset);
    written.add(address, address + length);
    page.copyTo(editor, offset, length);
    boolean mayVary = marksOrder && (page.symbols != null || page.words != null);
    for (long at = offset; (mayVary || storage.taints != null) && at < offset + length; at++) {
      Taint taint = storage.taints == null ? null : storage.taints.get(at, 1);
      if (taint != null) {
        // A mark stays under a strong write, which may well have replaced the value.
        boolean doubtful = taint.isUndefined() && page.word(page.granuleOf(at)) != null;
        editor.mark(at, 1, doubtful ? Taint.Origin.ORDER : taint.origin());
      } else if (mayVary && varies(page, at)) {
        editor.mark(at, 1, Taint.Origin.ORDER);
      }
    }
  }

  private static boolean varies(Page page, long offset) {
    SyncWord word = page.word(page.granuleOf(offset));
    return (word != null && !word.last.isExact())
        || (page.symbols != null && !page.symbols.pin(offset, 1));
  }
}
