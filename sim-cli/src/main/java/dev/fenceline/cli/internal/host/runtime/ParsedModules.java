package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The PTX of one program. Each module is read once, however often the host runs. */
public final class ParsedModules {
  private record Key(int position, List<String> texts) {}

  private final String program;
  private final Map<Key, PtxModule> modules = new HashMap<>();

  public ParsedModules(String program) {
    this.program = program;
  }

  /**
   * @param position among the program's fat binaries; two with equal text have their own variables
   */
  PtxModule of(int position, List<String> texts) {
    return modules.computeIfAbsent(
        new Key(position, texts),
        key ->
            link(
                IntStream.range(0, texts.size()).mapToObj(at -> read(texts.get(at), at)).toList()));
  }

  /** Every source numbers its strings from the start, so later ones get names of their own. */
  private PtxModule read(String text, int part) {
    return PtxModule.read(
        program + " as PTX",
        part == 0 ? text : text.replaceAll("(?<!\\w)(\\$str|__unnamed_)", "$1_" + part + "_"));
  }

  /** Joins sources that were compiled with {@code -rdc}, which gives private names a prefix. */
  private static PtxModule link(List<PtxModule> parts) {
    if (parts.size() == 1) {
      return parts.get(0);
    }
    Map<String, Routine> routines = new LinkedHashMap<>();
    Map<String, Declaration> variables = new LinkedHashMap<>();
    for (PtxModule part : parts) {
      part.routines().forEach(routines::putIfAbsent);
      part.variables()
          .forEach(
              (name, variable) ->
                  variables.merge(name, variable, (old, own) -> old.external() ? own : old));
    }
    return new PtxModule(parts.get(0).file(), routines, variables);
  }
}
