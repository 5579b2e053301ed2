package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Task;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;

/** What is worked out once about each kernel of a program. */
final class KernelFacts {
  private final IdentityHashMap<Routine, Integer> numbers = new IdentityHashMap<>();
  private final IdentityHashMap<Routine, List<BitSet>> loadedBytes = new IdentityHashMap<>();
  private final IdentityHashMap<Routine, Long> sharedBytes = new IdentityHashMap<>();

  long staticSharedBytes(PtxModule module, Routine kernel) {
    return sharedBytes.computeIfAbsent(
        kernel, unused -> new ProgramBuilder(module, new Machine(1, 1)).staticSharedBytes(kernel));
  }

  /**
   * Equal for launches that do the same. The bytes that a kernel never loads differ from run to
   * run.
   */
  List<Object> signature(Task task) {
    Work.Kernel launch = (Work.Kernel) task.work();
    List<BitSet> loaded = loadedBytes.computeIfAbsent(launch.kernel(), unused -> loadedBy(launch));
    List<Object> parts = new ArrayList<>();
    Collections.addAll(
        parts,
        numbers.computeIfAbsent(launch.kernel(), unused -> numbers.size()),
        task.gpu(),
        launch.blocks(),
        launch.threads(),
        launch.cluster(),
        launch.sharedBytes(),
        launch.cooperative());
    for (int i = 0; i < launch.arguments().size(); i++) {
      byte[] argument = launch.arguments().get(i);
      byte[] kept = new byte[argument.length];
      loaded.get(i).stream().forEach(at -> kept[at] = argument[at]);
      parts.add(ByteBuffer.wrap(kept));
    }
    return parts;
  }

  boolean usesGridBarrier(Work.Kernel launch) {
    return new ProgramBuilder(launch.module(), new Machine(1, 1)).usesGridBarrier(launch.kernel());
  }

  private static List<BitSet> loadedBy(Work.Kernel launch) {
    ProgramBuilder reader = new ProgramBuilder(launch.module(), new Machine(1, 1));
    List<BitSet> all = new ArrayList<>();
    for (int position = 0; position < launch.arguments().size(); position++) {
      BitSet loaded = new BitSet();
      for (int at = 0; at < launch.arguments().get(position).length; at++) {
        loaded.set(at, reader.mayRead(launch.kernel(), position, at, at + 1));
      }
      all.add(loaded);
    }
    return all;
  }
}
