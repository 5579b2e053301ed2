package dev.fenceline.internal.program.edit;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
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
    return withBlocks(program, blocks -> editor.new Blocks(blocks));
  }

  /** Whether an edit changes anything. It reads blocks only until it finds one that does change. */
  public static boolean changes(Program program, Edit edit) {
    Editor editor = new Editor(List.of(edit));
    for (Launch launch : program.launches()) {
      for (Launch.Block block : launch.blocks()) {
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
    return withBlocks(program, List::copyOf);
  }

  private static Program withBlocks(Program program, UnaryOperator<List<Launch.Block>> change) {
    return program.withLaunches(
        program.launches().stream()
            .map(
                old ->
                    new Launch(
                        old.name(),
                        old.gpu(),
                        old.stream(),
                        old.round(),
                        old.host(),
                        change.apply(old.blocks())))
            .toList());
  }

  @SuppressWarnings(
      "ReferenceEquality") // Comparing the instructions would cost as much as editing.
  private Launch.Block edit(Launch.Block block) {
    Placement placement = new Placement(block);
    List<Code> threads = new ArrayList<>();
    boolean shared = block.threads().stream().allMatch(code -> code == block.threads().get(0));
    for (Code code : block.threads()) {
      Memo memo = latest;
      if (!shared
          || memo == null
          || memo.original() != code
          || memo.blockSize() != block.threads().size()) {
        memo =
            new Memo(
                code,
                block.threads().size(),
                new Rewrite(code, block.threads().size()).apply(edits, placement));
        latest = shared ? memo : null;
      }
      threads.add(memo.edited());
    }
    return new Launch.Block(block.cluster(), threads);
  }

  private final class Blocks extends AbstractList<Launch.Block> {
    private final List<Launch.Block> originals;

    Blocks(List<Launch.Block> originals) {
      this.originals = originals;
    }

    @Override
    public int size() {
      return originals.size();
    }

    @Override
    public Launch.Block get(int position) {
      return edit(originals.get(position));
    }
  }
}
