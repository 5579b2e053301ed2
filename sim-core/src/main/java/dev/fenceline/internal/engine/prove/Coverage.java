package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** What a pass says beside its verdict: the code's warnings, and the lines that nobody ran. */
final class Coverage {
  /** Sites are slow to find, so unreached lines are not named where threads have more codes. */
  private static final int MOST_CODES = 4096;

  private final Program program;
  private final Map<String, Position> warnings = new LinkedHashMap<>();

  /** For each code, by the first thread to have it, the synchronising instructions not run. */
  private final Map<Position, BitSet> missed = new LinkedHashMap<>();

  private boolean anyMissed;

  Coverage(Program program) {
    this.program = program;
  }

  FlatCode decode(Code code, int width, Position user) {
    FlatCode flat = new FlatCode(code, width, user);
    for (Step step : flat.steps) {
      if (step.instruction instanceof Instruction.Warning warning && warning.reading() == null) {
        warnings.putIfAbsent(warning.message(), user.at(step.pc));
      }
    }
    return flat;
  }

  /** Hears that one more user of some code is done with it. */
  void leave(FlatCode code) {
    if (--code.users > 0 || missed.size() > MOST_CODES) {
      return;
    }
    BitSet unreached = new BitSet();
    for (Step step : code.steps) {
      if (!step.reached && Operands.synchronises(step.instruction)) {
        unreached.set(step.pc);
        anyMissed = true;
      }
    }
    missed.put(code.firstUser, unreached);
  }

  List<String> warnings() {
    List<String> texts = new ArrayList<>();
    warnings.forEach(
        (message, position) -> {
          Site site = position.siteIn(program);
          texts.add(site.file() + ":" + site.line() + ": " + message);
        });
    return texts;
  }

  /** A line is unreached if it is so in all the code that has it. */
  List<Site> unreached(Budget budget) {
    if (!anyMissed || missed.size() > MOST_CODES) {
      return List.of();
    }
    Set<Site> unreached = new LinkedHashSet<>();
    Set<Site> reached = new HashSet<>();
    List<Position> users = new ArrayList<>(missed.keySet());
    users.sort(Position.ORDER);
    List<Code> threads = List.of();
    Position last = null;
    for (Position user : users) {
      budget.poll();
      if (last == null || last.launch() != user.launch() || last.block() != user.block()) {
        threads = program.launches().get(user.launch()).blocks().get(user.block()).threads();
      }
      last = user;
      Code code = threads.get(user.thread());
      int[] pcs =
          IntStream.range(0, code.instructions().size())
              .filter(pc -> Operands.synchronises(code.instructions().get(pc)))
              .toArray();
      List<Site> sites = pcs.length == 0 ? List.of() : code.sites().atEach(pcs);
      for (int i = 0; i < pcs.length; i++) {
        (requireNonNull(missed.get(user)).get(pcs[i]) ? unreached : reached).add(sites.get(i));
      }
    }
    unreached.removeAll(reached);
    return List.copyOf(unreached);
  }
}
