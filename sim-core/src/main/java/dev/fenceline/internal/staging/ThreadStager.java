package dev.fenceline.internal.staging;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Site;
import dev.fenceline.kernel.GpuThread;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Stages one thread, and stages it again with stack walks if a report asks for its sites. */
final class ThreadStager implements Code.Sites {
  private final Definition definition;
  private final ThreadIndices position;
  private final Consumer<GpuThread> body;
  private final SiteFinder finder;
  private final List<Instruction> instructions;
  private final int registers;

  private @Nullable List<Site> sites;

  private ThreadStager(
      Definition definition,
      ThreadIndices position,
      Consumer<GpuThread> body,
      SiteFinder finder,
      List<Instruction> neighbour) {
    this.definition = definition;
    this.position = position;
    this.body = body;
    this.finder = finder;

    Recorder first = record(neighbour, () -> {});
    instructions = List.copyOf(first.instructions());
    registers = first.registers();
  }

  /**
   * Stages a thread.
   *
   * @param neighbour the code of a thread that is likely to be much the same
   * @param twice whether to stage it again, given how many instructions it has
   */
  static Code stage(
      Definition definition,
      ThreadIndices position,
      Consumer<GpuThread> body,
      SiteFinder finder,
      List<Instruction> neighbour,
      IntPredicate twice) {
    ThreadStager stager = new ThreadStager(definition, position, body, finder, neighbour);
    // A pass asks for no site, and would otherwise speak for just one of a body's many programs.
    if (twice.test(stager.instructions.size())) {
      List<Instruction> second = stager.record(() -> {}).instructions();
      if (!second.equals(stager.instructions)) {
        throw stager.unstable(second, stager.recordSites(new ArrayList<>()));
      }
    }
    return new Code(stager.instructions, stager.registers, stager);
  }

  @Override
  public synchronized Site at(int pc) {
    if (sites == null) {
      List<Instruction> again = new ArrayList<>();
      List<Site> found = recordSites(again);
      if (!again.equals(instructions)) {
        throw unstable(again, found);
      }
      sites = found;
    }
    return sites.get(pc);
  }

  @Override
  public synchronized List<Site> atEach(int[] pcs) {
    if (sites == null) {
      List<Site> found = new ArrayList<>();
      int[] emitted = {0};
      Runnable walkIfWanted =
          () -> {
            if (Arrays.binarySearch(pcs, emitted[0]++) >= 0) {
              found.add(finder.here(position.launch()));
            }
          };
      if (record(walkIfWanted).instructions().equals(instructions)) {
        return found;
      }
    }
    return Code.Sites.super.atEach(pcs);
  }

  private List<Site> recordSites(List<Instruction> recorded) {
    List<Site> found = new ArrayList<>();
    recorded.addAll(record(() -> found.add(finder.here(position.launch()))).instructions());
    return found;
  }

  private Recorder record(Runnable onEmit) {
    return record(instructions, onEmit);
  }

  private Recorder record(List<Instruction> neighbour, Runnable onEmit) {
    Recorder recorder = new Recorder(position, neighbour, onEmit);
    try {
      UserCode.run(
          position::describe, () -> body.accept(new StagedThread(definition, position, recorder)));
    } finally {
      recorder.close();
    }
    return recorder;
  }

  private BadInputException unstable(List<Instruction> other, List<Site> lines) {
    int differs = Arrays.mismatch(instructions.toArray(), other.toArray());
    String where = "";
    if (!lines.isEmpty()) {
      Site site = lines.get(Math.min(differs, lines.size() - 1));
      where = site.file() + ":" + site.line() + ": ";
    }
    return new BadInputException(
        where
            + "the body recorded different instructions when it was staged again; it must not"
            + " depend on a counter, a random number or other state that changes. `t.round()` and"
            + " `t.choose(n)` may serve instead ("
            + position.describe()
            + ")");
  }
}
