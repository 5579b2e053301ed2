package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Effect;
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

  /** The GPUs on which it may need blocks to be resident together, with no promise of that. */
  final BitSet crowds = new BitSet();

  /** By region, the images that it started from; null once they have been let go. */
  @Nullable Map<Integer, Image> before = new HashMap<>();

  /** As {@link Effect#bounds}. */
  private final List<Footprint> bounds;

  /** Applies an effect to memory. */
  Batch(List<Queued> tasks, BatchRunner.Ran ran, GpuMemory memory) {
    this.tasks = tasks;
    footprint = ran.effect().footprint();
    bounds = ran.effect().bounds();
    chosen = ran.chosen();
    crowds.or(crowdsOf(tasks, ran));
    Map<Integer, Image> old = new HashMap<>();
    footprint.written().regions().stream()
        .forEach(region -> old.put(region, memory.of(region).image));
    before = old;
    if (ran.effect().varies()) {
      // Marks that it only passes on go away with those that it read.
      BitSet inputs = (BitSet) ran.effect().read().clone();
      inputs.andNot(footprint.written().regions());
      int source = memory.variesBy(inputs);
      old.keySet()
          .forEach(
              region ->
                  memory.of(region).variesBy = source == Decisions.NO_POINT ? ran.point() : source);
    }
    write(ran.effect().after(), memory);
  }

  static BitSet crowdsOf(List<Queued> tasks, BatchRunner.Ran ran) {
    BitSet gpus = new BitSet();
    boolean waitsAcrossLaunches = mayWaitForEachOther(tasks, ran);
    for (Queued task : tasks) {
      if (task.task.work() instanceof Work.Kernel launch
          && (waitsAcrossLaunches || (ran.waitsAcrossBlocks() && launch.blocks().size() > 1))) {
        gpus.set(task.task.gpu());
      }
    }
    return gpus;
  }

  static boolean mayWaitForEachOther(List<Queued> tasks, BatchRunner.Ran ran) {
    return !ran.effect().footprint().strong().isEmpty()
        && tasks.stream().filter(Queued::isKernel).count() > 1;
  }

  /** Whether one of some kernels could keep one of its own from starting, which another follows. */
  boolean mayBeHeldBackBy(List<Queued> others) {
    return tasks.stream()
        .filter(own -> own.isKernel() && others.stream().anyMatch(other -> other.end.holds(own)))
        .anyMatch(
            own ->
                others.stream()
                    .anyMatch(
                        other ->
                            other.isKernel()
                                && other.task.gpu() == own.task.gpu()
                                && !other.end.holds(own)));
  }

  /**
   * Whether it follows an earlier batch, and whatever conflicts with that conflicts with it too.
   */
  boolean repeats(Batch earlier) {
    return footprint.equals(earlier.footprint)
        && tasks.size() == 1
        && crowds.equals(earlier.crowds)
        && tasks.get(0).start.holdsAll(earlier.tasks)
        && earlier.tasks.stream().noneMatch(task -> task.task.work() instanceof Work.Free);
  }

  /** Whether every task that is yet to be queued comes after it. */
  boolean isOver(Past host) {
    return tasks.stream().allMatch(task -> host.holds(task) || task.chain == Queued.NO_CHAIN);
  }

  void undo(GpuMemory memory) {
    write(requireNonNull(before), memory);
  }

  /** Whether some tasks do not all follow all of its own. */
  boolean mayOverlap(List<Queued> others) {
    for (Queued other : others) {
      for (Queued own : tasks) {
        if (!other.comesAfter(own)) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Whether it had to run after an earlier batch, for the order of their tasks or of their
   * accesses.
   */
  boolean dependsOn(Batch earlier) {
    return tasks.stream().anyMatch(own -> earlier.tasks.stream().anyMatch(own.end::holds))
        || footprint.conflictsWith(earlier.footprint);
  }

  /** At least what those of its tasks access that are not in some past. */
  Footprint footprintAfter(Past past) {
    if (tasks.stream().noneMatch(past::holds)) {
      return footprint;
    }
    Footprint later = Footprint.NONE;
    for (int position = 0; position < tasks.size(); position++) {
      Queued task = tasks.get(position);
      if (past.holds(task)) {
        continue;
      } else if (task.isKernel() && bounds.isEmpty()) {
        return footprint;
      }
      later =
          later.union(
              task.isKernel() ? bounds.get(position) : Move.of(task.task.work()).footprint());
    }
    return footprint.within(later);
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
