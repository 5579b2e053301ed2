package dev.fenceline.internal.program.edit;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Edits one thread's code, keeping its jumps and sites right. */
final class Rewrite {
  private record Addition(Edit.Add edit, Placement.Span span) {
    int position() {
      return edit.after() ? span.end() : span.start();
    }

    /** Whether a jump to this position runs it: one into the line if before, out of it if after. */
    boolean catches(int jump) {
      return span.holds(jump) == edit.after();
    }
  }

  private final Code code;
  private final int blockSize;
  private final List<Instruction> old;
  private final List<Instruction> changed;
  private final BitSet dropped = new BitSet();
  private final Map<Integer, List<Addition>> additions = new HashMap<>();
  private int registers;

  Rewrite(Code code, int blockSize) {
    this.code = code;
    this.blockSize = blockSize;
    old = code.instructions();
    changed = new ArrayList<>(old);
    registers = code.registers();
  }

  Code apply(List<Edit> edits, Placement placement) {
    List<Addition> added = new ArrayList<>();
    for (Edit edit : edits) {
      if (edit instanceof Edit.Change change) {
        for (int pc : find(change.line(), change.from())) {
          changed.set(pc, qualified(old.get(pc), change.to()));
          dropped.clear(pc);
        }
      } else if (edit instanceof Edit.Drop drop) {
        IntStream.of(find(drop.line(), drop.dropped())).forEach(dropped::set);
      } else if (edit instanceof Edit.Add add) {
        placement.spans(code, add).forEach(span -> added.add(new Addition(add, span)));
      }
    }
    if (added.isEmpty() && dropped.isEmpty()) {
      return new Code(changed, registers, code.sites());
    }
    // A barrier stands outside a condition on the line, and so ahead of a fence for that line.
    added.sort(
        Comparator.comparing((Addition one) -> !one.edit().after())
            .thenComparing(one -> !one.edit().added().isBarrier()));
    added.forEach(
        one -> additions.computeIfAbsent(one.position(), unused -> new ArrayList<>()).add(one));
    return assemble(added.size());
  }

  /** Sites are slow, so it asks only for those of instructions of the right form. */
  private int[] find(Line line, InstructionOrdering form) {
    int[] alike =
        IntStream.range(0, old.size())
            .filter(pc -> form.equals(InstructionOrdering.of(old.get(pc))))
            .toArray();
    List<Site> sites = alike.length == 0 ? List.of() : code.sites().atEach(alike);
    return IntStream.range(0, alike.length)
        .filter(i -> line.issues(sites.get(i)))
        .map(i -> alike[i])
        .toArray();
  }

  private Code assemble(int added) {
    int[] starts = new int[old.size() + 1];
    for (int pc = 0; pc < old.size(); pc++) {
      starts[pc + 1] = starts[pc] + addedAt(pc).size() + (dropped.get(pc) ? 0 : 1);
    }
    List<Instruction> result = new ArrayList<>();
    int[] origins = new int[old.size() + added];
    Map<Integer, Site> addedSites = new HashMap<>();
    for (int pc = 0; pc <= old.size(); pc++) {
      for (Addition addition : addedAt(pc)) {
        addedSites.put(result.size(), addition.edit().line().site());
        result.add(instruction(addition.edit().added()));
      }
      if (pc < old.size() && !dropped.get(pc)) {
        origins[result.size()] = pc;
        result.add(relocated(pc, starts));
      }
    }
    Code.Sites sites = code.sites();
    return new Code(
        result,
        registers,
        pc -> {
          Site site = addedSites.get(pc);
          return site != null ? site : sites.at(origins[pc]);
        });
  }

  private List<Addition> addedAt(int pc) {
    return additions.getOrDefault(pc, List.of());
  }

  private Instruction relocated(int pc, int[] starts) {
    Instruction instruction = changed.get(pc);
    if (instruction instanceof Instruction.Branch branch) {
      return new Instruction.Branch(branch.condition(), landing(pc, branch.destination(), starts));
    }
    return instruction instanceof Instruction.Fork fork
        ? new Instruction.Fork(fork.target(), landing(pc, fork.entry(), starts), fork.relaxed())
        : instruction;
  }

  private int landing(int jump, int destination, int[] starts) {
    int target = Math.min(destination, old.size());
    return starts[target]
        + (int) addedAt(target).stream().takeWhile(one -> !one.catches(jump)).count();
  }

  private Instruction instruction(InstructionOrdering added) {
    return switch (added.kind()) {
      case FENCE -> new Instruction.Fence(added.order(), added.scope());
      case PROXY_FENCE -> new Instruction.ProxyFence(added.proxy());
      case ALIAS_FENCE -> new Instruction.AliasFence();
      case FABRIC_FENCE ->
          new Instruction.FabricFence(added.order(), added.proxy(), added.consumer());
      case BLOCK_BARRIER -> Instruction.Barrier.of(0, blockSize, true);
      default -> throw new IllegalArgumentException(added + " cannot be added");
    };
  }

  private Instruction qualified(Instruction instruction, InstructionOrdering to) {
    Mode mode = new Mode(to.order(), to.scope(), to.proxy());
    if (instruction instanceof Instruction.Load load) {
      Operand used = load.used() != null && mode.order().isStrong() ? Operand.ONE : load.used();
      return new Instruction.Load(load.targets(), load.type(), load.address(), mode, used);
    } else if (instruction instanceof Instruction.Store store) {
      return new Instruction.Store(store.values(), store.type(), store.address(), mode);
    } else if (instruction instanceof Instruction.Atomic atomic) {
      boolean needsTarget =
          to.kind() == InstructionOrdering.Kind.ATOM && atomic.target() == Instruction.NO_TARGET;
      return new Instruction.Atomic(
          needsTarget ? registers++ : atomic.target(),
          atomic.operator(),
          atomic.type(),
          atomic.address(),
          atomic.value(),
          atomic.compare(),
          mode);
    } else if (instruction instanceof Instruction.TestPhase test) {
      return new Instruction.TestPhase(
          test.target(), test.address(), test.parity(), to.order(), test.scope());
    } else if (instruction instanceof Instruction.Mbarrier arrival) {
      return new Instruction.Mbarrier(
          arrival.kind(),
          arrival.address(),
          arrival.count(),
          arrival.tx(),
          to.order(),
          arrival.scope(),
          arrival.target());
    }
    return instruction(to);
  }
}
