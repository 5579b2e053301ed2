package dev.fenceline.cli.internal.cuda;

import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.BadInputException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * The modules of one CUDA source, read as {@code T}. It is compiled again only if what nvcc sees
 * would change.
 */
final class Modules<T> {
  /**
   * @param given what nvcc took for the unit that was asked for
   * @param unused macros that are known not to change the output
   */
  private record Compiled<T>(Unit asked, Unit given, String key, T module, Set<String> unused) {}

  private final MacroClashes clashes;
  private final Nvcc nvcc;
  private final InputClock clock;
  private final Function<Nvcc.Output, T> reader;
  private final List<Compiled<T>> compiled = new ArrayList<>();
  private final Set<String> used = new HashSet<>();
  private final Map<Unit, RuntimeException> refused = new HashMap<>();

  Modules(
      Map<String, String> environment,
      Source.Cuda source,
      InputClock clock,
      Function<Nvcc.Output, T> reader) {
    this.reader = reader;
    nvcc = new Nvcc(environment, source, clock);
    clashes = new MacroClashes(nvcc, source);
    this.clock = clock;
  }

  T of(Unit unit) {
    if (refused.containsKey(unit)) {
      throw refused.get(unit);
    }
    for (Compiled<T> earlier : compiled) {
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

  private Compiled<T> compile(Unit asked) {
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
    return new Compiled<>(asked, given, ptx.key(), reader.apply(ptx), unused);
  }

  private boolean serves(Compiled<T> earlier, Unit unit) {
    List<String> changed = unit.macrosUnlike(earlier.asked);
    return unit.instances().equals(earlier.asked.instances())
        && unit.probe().equals(earlier.asked.probe())
        && changed.stream().noneMatch(used::contains)
        && changed.stream().allMatch(macro -> isUnused(earlier, macro));
  }

  /** Only the preprocessor knows what the headers do with a macro. */
  private boolean isUnused(Compiled<T> earlier, String macro) {
    if (!earlier.unused.contains(macro)) {
      boolean same = nvcc.hasKey(earlier.given.with(macro, Unit.MARK), earlier.key);
      (same ? earlier.unused : used).add(macro);
    }
    return earlier.unused.contains(macro);
  }
}
