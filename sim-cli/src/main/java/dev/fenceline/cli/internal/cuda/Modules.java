package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.ptx.internal.module.PtxModule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The modules of one CUDA source. It is compiled again only if what nvcc sees would change. */
final class Modules {
  /**
   * @param key what the preprocessor made of the unit
   * @param unused macros that are known to leave that as it is
   */
  private record Compiled(Unit unit, String key, PtxModule module, Set<String> unused) {}

  private final Nvcc nvcc;
  private final InputClock clock;
  private final List<Compiled> compiled = new ArrayList<>();
  private final Set<String> used = new HashSet<>();
  private final Map<Unit, RuntimeException> refused = new HashMap<>();

  Modules(Map<String, String> environment, Source.Cuda source, InputClock clock) {
    nvcc = new Nvcc(environment, source, clock);
    this.clock = clock;
  }

  PtxModule of(Unit unit) {
    if (refused.containsKey(unit)) {
      throw refused.get(unit);
    }
    for (Compiled earlier : compiled) {
      if (serves(earlier, unit)) {
        return earlier.module;
      }
    }
    try {
      Nvcc.Output ptx = nvcc.compile(unit);
      if (compiled.isEmpty()) {
        clock.phase(CudaPrograms.PARSING);
      }
      PtxModule module = PtxModule.read(ptx.file(), ptx.text());
      compiled.add(new Compiled(unit, ptx.key(), module, new HashSet<>()));
      return module;
    } catch (RuntimeException e) {
      refused.put(unit, e);
      throw e;
    }
  }

  private boolean serves(Compiled earlier, Unit unit) {
    List<String> changed = unit.macrosUnlike(earlier.unit);
    return unit.instances().equals(earlier.unit.instances())
        && changed.stream().noneMatch(used::contains)
        && changed.stream().allMatch(macro -> isUnused(earlier, macro));
  }

  /**
   * Only the preprocessor knows what the headers do with a macro. A string in its place is an error
   * in {@code #if} and in pasting, and shows anywhere else.
   */
  private boolean isUnused(Compiled earlier, String macro) {
    if (!earlier.unused.contains(macro)) {
      boolean same = nvcc.hasKey(earlier.unit.with(macro, "\"fenceline\""), earlier.key);
      (same ? earlier.unused : used).add(macro);
    }
    return earlier.unused.contains(macro);
  }
}
