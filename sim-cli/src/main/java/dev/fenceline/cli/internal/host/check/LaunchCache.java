package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.BatchVerifier;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Remembers what single launches did. Programs repeat one launch a hundred times to time it, and
 * every further run of the host repeats what the first did.
 */
final class LaunchCache {
  private static final int MOST_FOR_ONE_LAUNCH = 4;
  private static final int MOST_ENTRIES = 512;

  /** The images of the entries may take up this part of the heap. */
  private static final int SHARE = 8;

  private record Entry(
      List<Object> launch,
      Map<Integer, Image> read,
      Map<Integer, Allocation> used,
      BatchVerifier.Result result,
      long bytes) {}

  private final KernelFacts kernels;

  /** The one that was used last is last. */
  private final List<Entry> entries = new ArrayList<>();

  LaunchCache(KernelFacts kernels) {
    this.kernels = kernels;
  }

  Optional<BatchVerifier.Result> find(Queued task, GpuMemory memory) {
    List<Object> launch = kernels.signature(task.task);
    for (int i = entries.size() - 1; i >= 0; i--) {
      Entry entry = entries.get(i);
      if (entry.launch().equals(launch) && fits(entry, task, memory)) {
        entries.add(entries.remove(i));
        return Optional.of(entry.result());
      }
    }
    return Optional.empty();
  }

  /** Before the effect is applied. */
  void add(Queued task, GpuMemory memory, BatchVerifier.Result result, Effect effect) {
    List<Object> launch = kernels.signature(task.task);
    Ranges constants = memory.constantsOf(task.task.gpu());
    BitSet needed = constants.regions();
    needed.or(effect.read());
    Map<Integer, Image> read = new HashMap<>();
    needed.stream().forEach(region -> read.put(region, memory.of(region).image));
    Map<Integer, Allocation> used = new HashMap<>();
    BitSet touched = effect.footprint().accessed().regions();
    touched.or(needed);
    touched.stream().forEach(region -> used.put(region, memory.of(region).allocation));
    long bytes =
        Stream.concat(read.values().stream(), effect.after().values().stream())
            .distinct()
            .mapToLong(Image::bytes)
            .sum();
    List<Entry> alike = entries.stream().filter(entry -> entry.launch().equals(launch)).toList();
    if (alike.size() == MOST_FOR_ONE_LAUNCH) {
      entries.remove(alike.get(0));
    }
    entries.add(new Entry(launch, read, used, result, bytes));
    long room = Runtime.getRuntime().maxMemory() / SHARE;
    while (entries.size() > MOST_ENTRIES
        || (entries.size() > MOST_FOR_ONE_LAUNCH
            && entries.stream().mapToLong(Entry::bytes).sum() > room)) {
      entries.remove(0);
    }
  }

  /**
   * Forgets what holds for one execution only.
   *
   * @param sampling whether a proof will do that tried only one outcome of {@code elect.sync} and
   *     the like
   */
  void keepProofs(boolean sampling) {
    entries.removeIf(
        entry ->
            !(sampling && entry.result().proved())
                && entry.result().report().coverage() != Report.Coverage.EXHAUSTIVE);
  }

  private static boolean fits(Entry entry, Queued task, GpuMemory memory) {
    return entry.used().entrySet().stream()
            .allMatch(
                used ->
                    memory
                        .find(used.getValue().address())
                        .filter(slot -> slot.region == used.getKey() && !slot.isGone())
                        .filter(slot -> slot.allocation.equals(used.getValue()))
                        .filter(slot -> slot.closedTo(task).isEmpty())
                        .isPresent())
        && entry.read().entrySet().stream()
            .allMatch(read -> memory.of(read.getKey()).image.agreesWith(read.getValue()));
  }
}
