package dev.fenceline.internal.program.edit;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds where an added instruction goes in the threads of one block. */
public final class Placement {
  /**
   * One pass through a line: the positions from {@code start} to just before {@code end}. In a
   * thread that skips the line, it is the pass through the next one.
   */
  public record Span(int start, int end) {
    boolean holds(int pc) {
      return start <= pc && pc < end;
    }
  }

  private final Launch.Block block;
  private final Map<Line, List<List<Site.Frame>>> routes = new HashMap<>();

  public Placement(Launch.Block block) {
    this.block = block;
  }

  /** The passes that an addition goes before or after, in order. */
  public List<Span> spans(Code code, Edit.Add edit) {
    if (!edit.added().isBarrier()) {
      return passes(code, edit.line());
    }
    List<Span> spans = new ArrayList<>(passes(code, edit.line()));
    List<List<Site.Frame>> own = routes(code, edit.line());
    for (List<Site.Frame> route : routes.computeIfAbsent(edit.line(), this::routesOfBlock)) {
      if (!own.contains(route)) {
        spans.addAll(crossings(code, route));
      }
    }
    spans.sort(Comparator.comparingInt(Span::start));
    return spans;
  }

  /** Whether an instruction marks its line's place. Compilers move the others about freely. */
  public static boolean isLandmark(Instruction instruction, int pc) {
    if (instruction instanceof Instruction.Branch branch) {
      return branch.destination() <= pc || branch.condition() instanceof Operand.Register;
    }
    return !(instruction instanceof Instruction.Compute
        || instruction instanceof Instruction.Convert
        || instruction instanceof Instruction.Check
        || instruction instanceof Instruction.Warning);
  }

  private static List<Span> passes(Code code, Line line) {
    List<Span> spans = new ArrayList<>();
    boolean open = false;
    for (int pc = 0; pc < code.instructions().size(); pc++) {
      Instruction instruction = code.instructions().get(pc);
      if (!isLandmark(instruction, pc)) {
        continue;
      }
      boolean here = line.holds(code.sites().at(pc));
      if (here) {
        // A line that closes a loop is the whole of that loop.
        int start =
            instruction instanceof Instruction.Branch branch
                ? Math.min(pc, branch.destination())
                : pc;
        while (!spans.isEmpty() && (open || spans.get(spans.size() - 1).end() > start)) {
          start = Math.min(start, spans.remove(spans.size() - 1).start());
          open = false;
        }
        spans.add(new Span(start, pc + 1));
      }
      open = here;
    }
    return spans;
  }

  private List<List<Site.Frame>> routesOfBlock(Line line) {
    Set<Code> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    return block.threads().stream()
        .filter(seen::add)
        .flatMap(code -> routes(code, line).stream())
        .distinct()
        .toList();
  }

  /** The call chains by which a thread comes to a line, from that line outwards. */
  private static List<List<Site.Frame>> routes(Code code, Line line) {
    Set<List<Site.Frame>> found = new LinkedHashSet<>();
    for (int pc = 0; pc < code.instructions().size(); pc++) {
      if (isLandmark(code.instructions().get(pc), pc)) {
        List<Site.Frame> frames = code.sites().at(pc).frames();
        int at = Collections.indexOfSubList(frames, line.site().frames());
        if (at >= 0) {
          found.add(frames.subList(at, frames.size()));
        }
      }
    }
    return List.copyOf(found);
  }

  /** Where a thread that skips a line goes from the source above it to the source below. */
  private static List<Span> crossings(Code code, List<Site.Frame> route) {
    List<Span> spans = new ArrayList<>();
    boolean above = true;
    for (int pc = 0; pc < code.instructions().size(); pc++) {
      if (isLandmark(code.instructions().get(pc), pc)) {
        boolean wasAbove = above;
        List<Site.Frame> frames = code.sites().at(pc).frames();
        above = isAbove(frames, route);
        if (wasAbove && !above) {
          for (Span pass : passes(code, Line.of(frames.get(parting(frames, route))))) {
            if (pass.holds(pc)) {
              spans.add(pass);
            }
          }
        }
      }
    }
    if (above) {
      spans.add(new Span(code.instructions().size(), code.instructions().size()));
    }
    return spans;
  }

  private static boolean isAbove(List<Site.Frame> frames, List<Site.Frame> route) {
    int at = parting(frames, route);
    return frames.get(at).line() < route.get(route.size() - (frames.size() - at)).line();
  }

  /** The position in a chain of its outermost frame that is not the route's. */
  private static int parting(List<Site.Frame> frames, List<Site.Frame> route) {
    int depth = 1;
    while (depth < Math.min(frames.size(), route.size())
        && frames.get(frames.size() - depth).equals(route.get(route.size() - depth))) {
      depth++;
    }
    return frames.size() - depth;
  }
}
