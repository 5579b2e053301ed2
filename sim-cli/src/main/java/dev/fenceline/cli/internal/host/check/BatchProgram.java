package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.launch.Call;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Some tasks as one program, with a launch for each, on memory as it now is. Each copy from or to
 * pageable memory gets a region of its own, after those of the allocations.
 */
final class BatchProgram implements ProgramBuilder.Loader {
  final BatchStreams streams;

  private final List<Queued> tasks;
  private final Variables variables;
  private final List<Region> regions;
  private final long firstStaged;
  private final Map<Queued, Integer> downloads = new LinkedHashMap<>();
  private final Map<Queued, List<Launch.Block>> moves = new HashMap<>();
  private final IdentityHashMap<Routine, PtxModule> modules = new IdentityHashMap<>();

  BatchProgram(List<Queued> tasks, GpuMemory memory, Variables variables) {
    this.tasks = tasks;
    this.variables = variables;
    streams = new BatchStreams(tasks);
    Ranges.Builder copiedTo = new Ranges.Builder();
    tasks.stream()
        .filter(task -> !task.isKernel())
        .forEach(task -> Move.rangesOf(Move.of(task.task.work()).to()).forEach(copiedTo::add));
    regions = memory.regions(tasks, copiedTo.build());
    firstStaged = Region.address(regions.size(), 0);
    for (Queued task : tasks) {
      if (task.task.work() instanceof Work.Kernel launch) {
        modules.put(launch.kernel(), launch.module());
      } else {
        moves.put(task, blocksOf(task));
      }
    }
  }

  @Override
  public List<Region> regions() {
    return regions;
  }

  @Override
  public PtxModule moduleOf(Routine kernel) {
    return requireNonNull(modules.get(kernel));
  }

  @Override
  public Optional<Long> addressOf(Routine kernel, Declaration variable, int gpu) {
    return variables
        .find(moduleOf(kernel), variable.name(), gpu)
        .map(slot -> slot.allocation.address());
  }

  Program read(String name, Machine machine, SourceText sources) {
    return Grounds.read(grounds -> build(name, machine, sources, grounds));
  }

  /** Gives the downloads their bytes, and returns what is done to the allocations. */
  Effect take(Effect effect) {
    downloads.forEach((task, region) -> task.received = effect.after().get(region));
    Map<Integer, Image> after = new TreeMap<>(effect.after());
    after.keySet().removeIf(region -> Region.address(region, 0) >= firstStaged);
    BitSet read = effect.read().get(0, (int) Region.regionOf(firstStaged));
    return new Effect(
        outside(effect.footprint()), read, after, effect.lastWrites(), effect.bounds());
  }

  /** Without the regions that are the program's own. */
  Footprint outside(Footprint footprint) {
    return new Footprint(
        footprint.accessed().below(firstStaged),
        footprint.written().below(firstStaged),
        footprint.strong().below(firstStaged));
  }

  private List<Launch.Block> blocksOf(Queued task) {
    Move move = Move.of(task.task.work());
    Work.Rows to = move.to();
    Work.Rows from = move.from();
    if (move.isEmpty()) {
      return List.of();
    } else if (task.task.work() instanceof Work.Upload upload) {
      from = stage(upload.to(), Move.staged(upload));
    } else if (to == null) {
      downloads.put(task, regions.size());
      to = stage(requireNonNull(from), Image.unwritten(from.bytes()));
    }
    return MoveCode.of(requireNonNull(to), from, move.pattern(), task.task.site());
  }

  private Work.Rows stage(Work.Rows like, Image image) {
    regions.add(
        Region.of("pageable memory", Region.Space.GLOBAL, Region.NO_GPU, Type.U8, image, Map.of()));
    return Move.packed(like, Region.address(regions.size() - 1, 0));
  }

  private Program build(String name, Machine machine, SourceText sources, Grounds grounds) {
    ProgramBuilder builder = new ProgramBuilder(this, machine, grounds);
    for (int position = 0; position < tasks.size(); position++) {
      Queued queued = tasks.get(position);
      Task task = queued.task;
      BatchStreams.Place place = streams.places.get(position);
      if (task.work() instanceof Work.Kernel launch) {
        builder.launch(
            new Call(
                launch.kernel(),
                task.gpu(),
                place.stream(),
                1,
                launch.blocks(),
                launch.threads(),
                launch.cluster(),
                launch.sharedBytes(),
                launch.arguments(),
                place.after(),
                place.dependent(),
                task.site()),
            launch.cooperative());
      } else {
        builder.launch(
            new Launch(
                task.call(),
                task.gpu(),
                place.stream(),
                1,
                true,
                requireNonNull(moves.get(queued)),
                1,
                place.after(),
                false,
                task.site()));
      }
    }
    return builder.build(name, sources);
  }
}
