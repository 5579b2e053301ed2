package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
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
   * @param given what nvcc took for the unit that was asked for
   * @param unused macros that are known not to change the output
   */
  private record Compiled(
      Unit asked, Unit given, String key, PtxModule module, Set<String> unused) {}

  private final MacroClashes clashes;
  private final Nvcc nvcc;
  private final InputClock clock;
  private final List<Compiled> compiled = new ArrayList<>();
  private final Set<String> used = new HashSet<>();
  private final Map<Unit, RuntimeException> refused = new HashMap<>();

  Modules(Map<String, String> environment, Source.Cuda source, InputClock clock) {
    nvcc = new Nvcc(environment, source, clock);
    clashes = new MacroClashes(nvcc, source);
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
      compiled.add(compile(unit));
      return compiled.get(compiled.size() - 1).module;
    } catch (RuntimeException e) {
      refused.put(unit, e);
      throw e;
    }
  }

  private Compiled compile(Unit asked) {
    Unit given = asked;
    Nvcc.Output ptx = null;
    BadInputException first = null;
    while (ptx == null) {
      try {
        ptx = nvcc.compile(given);
      } catch (BadInputException e) {
        BadInputException reported = first == null ? e : first;
        first = reported;
        given = clashes.avoid(given, String.valueOf(e.getMessage())).orElseThrow(() -> reported);
      }
    }
    if (compiled.isEmpty()) {
      clock.phase(CudaPrograms.PARSING);
    }
    Set<String> unused = new HashSet<>(asked.macros().keySet());
    unused.removeAll(given.macros().keySet());
    return new Compiled(asked, given, ptx.key(), PtxModule.read(ptx.file(), ptx.text()), unused);
  }

  private boolean serves(Compiled earlier, Unit unit) {
    List<String> changed = unit.macrosUnlike(earlier.asked);
    return unit.instances().equals(earlier.asked.instances())
        && changed.stream().noneMatch(used::contains)
        && changed.stream().allMatch(macro -> isUnused(earlier, macro));
  }

  /** Only the preprocessor knows what the headers do with a macro. */
  private boolean isUnused(Compiled earlier, String macro) {
    if (!earlier.unused.contains(macro)) {
      boolean same = nvcc.hasKey(earlier.given.with(macro, Unit.MARK), earlier.key);
      (same ? earlier.unused : used).add(macro);
    }
    return earlier.unused.contains(macro);
  }
}
