package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.ptx.internal.module.Origin;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Collectors;

/** A kernel in one launch, from which each thread gets code of its own. */
public final class Specialised {
  private final Graph original;
  private final Folder folder;

  Specialised(Graph original, Folder folder) {
    this.original = original;
    this.folder = folder;
  }

  public Graph thread(SortedMap<Integer, Long> inputs) {
    Graph own = folder.fold(inputs);
    Pruner.dropValues(own);
    return own;
  }

  /**
   * A thread's instructions.
   *
   * @param listsAll whether to add the synchronising lines that the thread cannot reach, so that a
   *     pass names those that no other thread reached either
   */
  public Code code(Graph thread, boolean listsAll, SourceText sources) {
    List<Node> unreached = new ArrayList<>();
    if (listsAll) {
      Set<Origin> listed =
          thread.nodes().stream()
              .filter(Specialised::synchronises)
              .map(node -> node.origin)
              .collect(Collectors.toCollection(HashSet::new));
      original.nodes().stream()
          .filter(node -> synchronises(node) && listed.add(node.origin))
          .forEach(unreached::add);
    }
    return CodeEmitter.of(thread, unreached, sources);
  }

  private static boolean synchronises(Node node) {
    Instruction instruction = node.instruction;
    return instruction instanceof Atomic
        || instruction instanceof Fence
        || instruction instanceof Instruction.ProxyFence
        || instruction instanceof Barrier
        || (instruction instanceof Load load && load.mode().order().isStrong())
        || (instruction instanceof Store store && store.mode().order().isStrong());
  }
}
