package dev.fenceline.internal.program.edit;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.ThreadView;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Applies edits to a program. Each block is edited when it is asked for, and is not kept. */
public final class Editor {
  /** Threads that share their code go on sharing it. */
  private record Memo(Code original, int blockSize, Code edited) {}

  private final List<Edit> edits;
  private volatile @Nullable Memo latest;

  private Editor(List<Edit> edits) {
    this.edits = List.copyOf(edits);
  }

  /**
   * Every edit names a part of the given program; of two for one instruction, the later counts. An
   * edit whose line is not run at this size changes nothing.
   */
  public static Program apply(Program program, List<Edit> edits) {
    if (edits.isEmpty()) {
      return program;
    }
    Editor editor = new Editor(edits);
    return withBlocks(program, launch -> editor.new Blocks(launch, program.regions()));
  }

  /** Whether an edit changes anything. It reads blocks only until it finds one that does change. */
  public static boolean changes(Program program, Edit edit) {
    Editor editor = new Editor(List.of(edit));
    for (Launch launch : program.launches()) {
      for (int position = 0; position < launch.blocks().size(); position++) {
        Launch.Block block = editor.original(launch, position, program.regions());
        if (!instructions(editor.edit(block)).equals(instructions(block))) {
          return true;
        }
      }
    }
    return false;
  }

  private static List<List<Instruction>> instructions(Launch.Block block) {
    return block.threads().stream().map(Code::instructions).toList();
  }

  /** The same program with every block staged and kept, for one that is edited many times. */
  public static Program staged(Program program) {
    return withBlocks(program, launch -> List.copyOf(launch.blocks()));
  }

  private static Program withBlocks(Program program, Function<Launch, List<Launch.Block>> change) {
    return program.withLaunches(
        program.launches().stream().map(old -> old.withBlocks(change.apply(old))).toList());
  }

  /** Where an addition goes in a thread depends on the lines that it skips. */
  private Launch.Block original(Launch launch, int position, List<Region> regions) {
    return edits.stream().anyMatch(Edit.Add.class::isInstance)
        ? ThreadView.split(launch, position, regions)
        : launch.blocks().get(position);
  }

  @SuppressWarnings(
      "ReferenceEquality") // Comparing the instructions would cost as much as editing.
  private Launch.Block edit(Launch.Block block) {
    int size = block.threads().size();
    Code first = size == 0 ? null : block.threads().get(0);
    boolean shared = block.threads().stream().allMatch(code -> code == first);
    IdentityHashMap<Code, Code> edited = new IdentityHashMap<>();
    Memo memo = latest;
    if (shared && memo != null && memo.blockSize() == size) {
      edited.put(memo.original(), memo.edited());
    }
    Placement placement = new Placement(block);
    List<Code> threads = new ArrayList<>();
    for (Code code : block.threads()) {
      threads.add(
          edited.computeIfAbsent(code, unused -> new Rewrite(code, size).apply(edits, placement)));
    }
    latest = shared && first != null ? new Memo(first, size, threads.get(0)) : null;
    return new Launch.Block(block.cluster(), threads);
  }

  private final class Blocks extends AbstractList<Launch.Block> {
    private final Launch launch;
    private final List<Region> regions;

    Blocks(Launch launch, List<Region> regions) {
      this.launch = launch;
      this.regions = regions;
    }

    @Override
    public int size() {
      return launch.blocks().size();
    }

    @Override
    public Launch.Block get(int position) {
      return edit(original(launch, position, regions));
    }
  }
}
