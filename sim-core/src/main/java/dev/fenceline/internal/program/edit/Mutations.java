package dev.fenceline.internal.program.edit;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Lists the orderings of a program, and the single edits that weaken it. */
public final class Mutations {
  /** The instructions of one form that one line issues. */
  public record Use(Line line, InstructionOrdering ordering) {
    /** Each edit that weakens it by one step: dropping it, then its order, then its scope. */
    public List<Edit> weakenings() {
      List<Edit> edits = new ArrayList<>();
      if (ordering.standsAlone()) {
        edits.add(new Edit.Drop(line, ordering));
      }
      ordering.weaker().forEach(weaker -> edits.add(new Edit.Change(line, ordering, weaker)));
      return edits;
    }
  }

  private Mutations() {}

  /**
   * Every single-edit mutant, in program order. Each call of a helper is mutated by itself. This
   * reads every block, so list at a small size; {@link Editor#apply} then takes any size.
   */
  public static List<Edit> of(Program program) {
    return uses(program, Line::new).stream().flatMap(use -> use.weakenings().stream()).toList();
  }

  /**
   * The strong accesses, fences and barriers, in program order, once for each line that {@code
   * naming} gives.
   */
  public static List<Use> uses(Program program, Function<Site, Line> naming) {
    Set<Use> uses = new LinkedHashSet<>();
    for (Launch launch : program.launches()) {
      for (Launch.Block block : launch.blocks()) {
        Set<Code> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        block.threads().stream().filter(seen::add).forEach(code -> collect(code, naming, uses));
      }
    }
    return List.copyOf(uses);
  }

  private static void collect(Code code, Function<Site, Line> naming, Set<Use> uses) {
    for (int pc = 0; pc < code.instructions().size(); pc++) {
      InstructionOrdering ordering = InstructionOrdering.of(code.instructions().get(pc));
      if (ordering != null && ordering.order().isStrong()) {
        uses.add(new Use(naming.apply(code.sites().at(pc)), ordering));
      }
    }
  }
}
