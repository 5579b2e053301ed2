package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.ImageEditor;
import dev.fenceline.internal.program.Region;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Some tasks that have run together, and that a later task may yet conflict with. */
final class Batch {
  final List<Queued> tasks;
  final Footprint footprint;
  final boolean chosen;

  /** The GPUs on which it needs blocks to be resident together, with no promise of that. */
  final BitSet crowds = new BitSet();

  /** By region, the images that it started from; null once they have been let go. */
  @Nullable Map<Integer, Image> before = new HashMap<>();

  /** Applies an effect to memory. */
  Batch(List<Queued> tasks, BatchRunner.Ran ran, GpuMemory memory) {
    this.tasks = tasks;
    footprint = ran.effect().footprint();
    chosen = ran.chosen();
    crowds.or(crowdsOf(tasks, ran));
    Map<Integer, Image> old = new HashMap<>();
    footprint.written().regions().stream()
        .forEach(region -> old.put(region, memory.of(region).image));
    before = old;
    write(ran.effect().after(), memory);
  }

  static BitSet crowdsOf(List<Queued> tasks, BatchRunner.Ran ran) {
    BitSet gpus = new BitSet();
    for (Queued task : ran.waitsAcrossBlocks() ? tasks : List.<Queued>of()) {
      if (task.task.work() instanceof Work.Kernel launch && launch.blocks().size() > 1) {
        gpus.set(task.task.gpu());
      }
    }
    return gpus;
  }

  void undo(GpuMemory memory) {
    write(requireNonNull(before), memory);
  }

  /** Whether some tasks do not all follow all of its own. */
  boolean mayOverlap(List<Queued> others) {
    return others.stream().anyMatch(other -> !other.start.holdsAll(tasks));
  }

  /**
   * Whether it had to run after an earlier batch, for the order of their tasks or of their
   * accesses.
   */
  boolean dependsOn(Batch earlier) {
    return tasks.stream().anyMatch(own -> earlier.tasks.stream().anyMatch(own.end::holds))
        || footprint.conflictsWith(earlier.footprint);
  }

  /** What those of its tasks access that are not in some past. That is exact for copies. */
  Footprint footprintAfter(Past past) {
    List<Queued> later = tasks.stream().filter(task -> !past.holds(task)).toList();
    return later.size() == tasks.size() || later.stream().anyMatch(Queued::isKernel)
        ? footprint
        : later.stream()
            .map(task -> Move.of(task.task.work()).footprint())
            .reduce(Footprint.NONE, Footprint::union);
  }

  /** Takes the bytes that it writes from some images. */
  private void write(Map<Integer, Image> images, GpuMemory memory) {
    Map<Slot, ImageEditor> editors = new LinkedHashMap<>();
    footprint
        .written()
        .forEach(
            (start, end) -> {
              Slot slot = memory.at(start);
              Image source = images.get(slot.region);
              long offset = Region.offsetOf(start);
              if (source != null && !slot.isGone()) {
                editors
                    .computeIfAbsent(slot, unused -> slot.image.edit())
                    .copy(offset, source, offset, end - start);
              }
            });
    editors.forEach((slot, editor) -> slot.image = editor.build());
  }
}
