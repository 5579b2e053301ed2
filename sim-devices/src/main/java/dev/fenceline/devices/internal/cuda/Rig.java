package dev.fenceline.devices.internal.cuda;

import dev.fenceline.device.Outcome;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.device.Observation;
import dev.fenceline.internal.device.ProgramWorkload;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.writer.DeviceMemoryMap;
import dev.fenceline.ptx.internal.writer.HarnessPtx;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * A harness loaded on its GPUs, with its memory. The first GPU holds the records and the counts.
 */
final class Rig implements AutoCloseable {
  private static final int HELPER_THREADS = 256;
  private static final int MOST_GROUPS = 2048;

  /** What one GPU has loaded and allocated. */
  private record Part(
      Gpu gpu,
      long fill,
      long run,
      long collect,
      long arena,
      long noise,
      int firstRole,
      int roles,
      int resident) {}

  /** The first contents of a region that does not start as zeros. */
  private record Image(DeviceMemoryMap.Copies copies, long pointer) {}

  private final List<Gpu> gpus;
  private final HarnessPtx ptx;
  private final DeviceMemoryMap layout;
  private final List<Part> parts = new ArrayList<>();
  private final List<Image> images = new ArrayList<>();
  private final Deque<Runnable> cleanUps = new ArrayDeque<>();
  private long control;
  private long records;
  private long table;

  Rig(List<Gpu> gpus, HarnessPtx ptx) {
    this.gpus = gpus;
    this.ptx = ptx;
    layout = ptx.layout();
  }

  void prepare(List<Region> regions) {
    int firstRole = 0;
    for (Gpu gpu : gpus) {
      gpus.stream().filter(peer -> !peer.equals(gpu)).forEach(gpu::map);
      int device = parts.size();
      long module = gpu.load(ptx.text());
      cleanUps.push(() -> gpu.unload(module));
      long run = gpu.function(module, "run");
      int resident = gpu.residentBlocks(run, layout.blockSize());
      int roles = layout.rolesOn(device);
      if (roles > resident) {
        throw new BadInputException(
            "the launches have "
                + roles
                + " blocks in all, which must be resident together, and "
                + gpu.name()
                + " holds "
                + resident
                + "; use fewer blocks or repeats");
      }
      parts.add(
          new Part(
              gpu,
              gpu.function(module, "fill"),
              run,
              gpu.function(module, "collect"),
              allocate(gpu, layout.arenaBytes(device)),
              allocate(gpu, HarnessPtx.NOISE_BYTES),
              firstRole,
              roles,
              resident));
      firstRole += roles;
    }
    for (int index = 0; index < regions.size(); index++) {
      Region region = regions.get(index);
      DeviceMemoryMap.Copies copies = layout.copiesOf(index);
      if (copies.device() != DeviceMemoryMap.Copies.SHARED
          && !region.isAlias()
          && (region.fill() != 0 || !region.initial().stream().allMatch(bits -> bits == 0))) {
        Gpu gpu = gpus.get(copies.device());
        long pointer = allocate(gpu, copies.stride());
        gpu.write(
            pointer,
            Arrays.copyOf(ProgramWorkload.image(region), Math.toIntExact(copies.stride())));
        images.add(new Image(copies, pointer));
      }
    }
    Gpu first = gpus.get(0);
    control = allocate(first, (MOST_GROUPS + 1L) * HarnessPtx.CONTROL_LINE);
    records = allocate(first, (long) layout.capacity() * layout.recordBytes());
    table = allocate(first, (long) Long.BYTES * tableWords());
    first.clear(table, (long) Long.BYTES * tableWords());
  }

  private long allocate(Gpu gpu, long bytes) {
    long pointer = gpu.allocate(Math.max(1, bytes));
    cleanUps.push(() -> gpu.free(pointer));
    return pointer;
  }

  DeviceMemoryMap layout() {
    return layout;
  }

  /** How many groups can be resident, and have room for their memory. */
  int mostGroups() {
    int resident =
        parts.stream()
            .mapToInt(part -> part.resident() / Math.max(1, part.roles()))
            .min()
            .orElseThrow();
    return Math.min(resident, Math.min(MOST_GROUPS, layout.capacity() / layout.lanes()));
  }

  /** Makes one launch on each GPU, and counts its first instances. Returns whether one hung. */
  boolean run(Round round) {
    reset(round);
    for (Part part : parts) {
      int blocks = round.groups() * part.roles();
      int stress = Math.min(round.stressBlocks(), part.resident() - blocks);
      if (blocks > 0) {
        part.gpu()
            .launch(
                part.run(),
                blocks + stress,
                layout.blockSize(),
                true,
                withArenas(
                    control,
                    records,
                    part.noise(),
                    round.seed(),
                    round.groups(),
                    round.steps(),
                    part.firstRole(),
                    part.roles(),
                    round.spread(),
                    round.stressLength()));
      }
    }
    gpus.forEach(Gpu::synchronise);
    Part first = parts.get(0);
    first
        .gpu()
        .launch(
            first.collect(),
            blocksFor(round.counted()),
            HELPER_THREADS,
            false,
            withArenas(table, records, round.counted()));
    long halt = first.gpu().read(control, 1)[0];
    if (halt == HarnessPtx.HALT_APART) {
      throw new DriverException(
          "the blocks of one run did not all start within 5 s; is something else using the GPU?");
    }
    if (halt == HarnessPtx.HALT_FULL) {
      throw new BadInputException(
          "a block uses more than 256 different barriers and masks, which is the limit on a GPU");
    }
    return halt == HarnessPtx.HALT_HANG;
  }

  private void reset(Round round) {
    gpus.get(0).clear(control, (round.groups() + 1L) * HarnessPtx.CONTROL_LINE);
    gpus.get(0)
        .clear(
            records, (long) round.groups() * round.steps() * layout.lanes() * layout.recordBytes());
    for (int device = 0; device < parts.size(); device++) {
      gpus.get(device).clear(parts.get(device).arena(), Math.max(1, layout.arenaBytes(device)));
    }
    for (Image image : images) {
      Part part = parts.get(image.copies().device());
      long period = image.copies().stride() / Long.BYTES;
      long words = period * layout.capacity();
      part.gpu()
          .launch(
              part.fill(),
              blocksFor(words),
              HELPER_THREADS,
              false,
              part.arena() + image.copies().offset(),
              image.pointer(),
              period,
              words);
    }
    gpus.forEach(Gpu::synchronise);
  }

  private static int blocksFor(long threads) {
    return Math.toIntExact((threads + HELPER_THREADS - 1) / HELPER_THREADS);
  }

  private long[] withArenas(long... arguments) {
    return LongStream.concat(LongStream.of(arguments), parts.stream().mapToLong(Part::arena))
        .toArray();
  }

  private int tableWords() {
    return (HarnessPtx.TABLE_SLOTS + 1) * (HarnessPtx.ENTRY_HEAD + layout.columns());
  }

  Map<Outcome, Long> outcomes() {
    long[] words = gpus.get(0).read(table, tableWords());
    int width = HarnessPtx.ENTRY_HEAD + layout.columns();
    if (words[HarnessPtx.TABLE_SLOTS * width + 1] != 0) {
      throw new BadInputException(
          "there were more different outcomes than a GPU can count (about 16,000); observe fewer locations");
    }
    Map<Outcome, Long> outcomes = new LinkedHashMap<>();
    for (int entry = 0; entry < words.length; entry += width) {
      int fault = (int) words[entry + 2];
      if (words[entry + 1] > 0) {
        outcomes.merge(
            fault > 0
                ? ptx.faults().get(fault - 1)
                : new Observation.Finished(
                    Arrays.stream(words, entry + HarnessPtx.ENTRY_HEAD, entry + width)
                        .boxed()
                        .toList()),
            words[entry + 1],
            Long::sum);
      }
    }
    return outcomes;
  }

  /** Releases all that it can, and then throws the first failure. */
  @Override
  public void close() {
    List<DriverException> failures = new ArrayList<>();
    while (!cleanUps.isEmpty()) {
      try {
        cleanUps.pop().run();
      } catch (DriverException e) {
        failures.add(e);
      }
    }
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
  }
}
