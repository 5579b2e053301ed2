package dev.fenceline.internal.advice;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.ThreadView;
import dev.fenceline.internal.program.analysis.PollingLoops;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.program.edit.Line;
import dev.fenceline.internal.program.edit.Placement;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The edits that a repair is chosen from. Each is at full strength; the chosen ones are trimmed.
 */
final class CandidateEdits {
  private record ThreadCode(Code code, Placement placement, PollingLoops waits) {}

  /** An instruction that marks its line, and does not only compute. */
  private record Step(
      Instruction instruction,
      @Nullable InstructionOrdering ordering,
      Site site,
      boolean polls,
      boolean endsWait) {
    boolean is(InstructionOrdering.Kind... kinds) {
      return ordering != null && List.of(kinds).contains(ordering.kind());
    }

    boolean isStrong() {
      return ordering != null && (ordering.order().isStrong() || polls);
    }

    boolean isBarrier() {
      return ordering != null && ordering.isBarrier();
    }

    boolean isAccess() {
      return (ordering != null && ordering.isAccess())
          || instruction instanceof Instruction.Asynchronous;
    }

    boolean signals() {
      return (isStrong()
              && is(
                  InstructionOrdering.Kind.STORE,
                  InstructionOrdering.Kind.ATOM,
                  InstructionOrdering.Kind.RED,
                  InstructionOrdering.Kind.MBARRIER_ARRIVE))
          || instruction instanceof Instruction.Asynchronous
          || instruction instanceof Instruction.Fork;
    }

    boolean observes() {
      return endsWait
          || (isStrong()
              && is(
                  InstructionOrdering.Kind.LOAD,
                  InstructionOrdering.Kind.ATOM,
                  InstructionOrdering.Kind.MBARRIER_WAIT));
    }

    Proxy proxy() {
      if (instruction instanceof Instruction.Asynchronous) {
        return Proxy.ASYNC;
      }
      return ordering != null && ordering.isAccess() ? ordering.proxy() : Proxy.GENERIC;
    }
  }

  private final Program program;
  private final List<ThreadCode> threads = new ArrayList<>();
  private final Set<Step> steps = new LinkedHashSet<>();

  CandidateEdits(Program program) {
    this.program = program;
    Set<Code> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Launch launch : program.launches()) {
      for (int at = 0; at < launch.blocks().size() && !launch.isHarness(); at++) {
        Launch.Block block = ThreadView.split(launch, at, program.regions());
        Placement placement = new Placement(block);
        block.threads().stream().filter(seen::add).forEach(code -> read(code, placement));
      }
    }
  }

  private void read(Code code, Placement placement) {
    PollingLoops waits = new PollingLoops(code.instructions());
    threads.add(new ThreadCode(code, placement, waits));
    for (int pc = 0; pc < code.instructions().size(); pc++) {
      Instruction instruction = code.instructions().get(pc);
      if (Placement.isLandmark(instruction, pc)) {
        steps.add(
            new Step(
                instruction,
                InstructionOrdering.of(instruction),
                code.sites().at(pc),
                waits.reloads(pc),
                waits.endsAt(pc)));
      }
    }
  }

  /** Raises what synchronises already. A litmus test has no plain data, so there it raises all. */
  List<Edit> raises() {
    return changes(
            step -> step.isStrong() || !Goal.of(program).hasPlainData(), CandidateEdits::raised)
        .stream()
        .sorted(
            Comparator.comparing(
                (Edit.Change change) -> change.from().order() != change.to().order()))
        .map(Edit.class::cast)
        .toList();
  }

  /** Makes a plain access strong; empty for any other. */
  static Optional<Edit> promotion(QuickCheck.Access access) {
    return Optional.ofNullable(InstructionOrdering.of(access.instruction()))
        .filter(from -> !from.order().isStrong() && !raised(from).equals(from))
        .map(from -> new Edit.Change(Line.of(access.site()), from, raised(from)));
  }

  /** Releases and acquires at system scope, as far as the instruction can. */
  private static InstructionOrdering raised(InstructionOrdering from) {
    List<Order> orders =
        from.orders().stream()
            .filter(order -> order != Order.SC || from.order() == Order.SC)
            .toList();
    if (orders.isEmpty()) {
      return from;
    }
    boolean scoped = from.isAccess() || from.isScoped();
    return from.with(orders.get(orders.size() - 1), scoped ? Scope.SYS : from.scope());
  }

  List<Edit> fences() {
    InstructionOrdering fence = InstructionOrdering.fence(Order.ACQ_REL, Scope.SYS);
    return concat(additions(Step::signals, false, fence), additions(Step::observes, true, fence));
  }

  /**
   * What makes a search costly, and a kernel slow: {@code fence.sc}, and a {@code red} that
   * acquires.
   */
  List<Edit> heavy() {
    InstructionOrdering fence = InstructionOrdering.fence(Order.SC, Scope.SYS);
    List<Edit> edits =
        new ArrayList<>(
            changes(
                step ->
                    step.is(InstructionOrdering.Kind.FENCE)
                        && !raised(Objects.requireNonNull(step.ordering())).equals(fence),
                from -> fence));
    edits.addAll(
        changes(step -> step.is(InstructionOrdering.Kind.RED), from -> raised(from.asAtom())));
    edits.addAll(
        additions(
            step ->
                (step.isAccess() && (step.isStrong() || !Goal.of(program).hasPlainData()))
                    || step.endsWait(),
            false,
            fence));
    return edits;
  }

  /** Only for the proxies that the program uses. */
  List<Edit> proxyFences() {
    List<Edit> edits = new ArrayList<>();
    for (Proxy proxy : List.of(Proxy.TEXTURE, Proxy.SURFACE, Proxy.CONSTANT, Proxy.ASYNC)) {
      if (steps.stream().anyMatch(step -> step.proxy() == proxy)) {
        InstructionOrdering fence = InstructionOrdering.proxyFence(proxy);
        edits.addAll(additions(step -> step.proxy() == proxy, false, fence));
        edits.addAll(
            additions(step -> step.isAccess() || step.isBarrier() || step.signals(), false, fence));
      }
    }
    if (steps.stream()
        .anyMatch(
            step ->
                step.instruction() instanceof Instruction.Transfer transfer
                    && transfer.path() == Proxy.FABRIC)) {
      for (List<Proxy> pair :
          List.of(
              List.of(Proxy.FABRIC, Proxy.GENERIC),
              List.of(Proxy.GENERIC, Proxy.FABRIC),
              List.of(Proxy.FABRIC, Proxy.FABRIC))) {
        InstructionOrdering release =
            InstructionOrdering.fabricFence(Order.RELEASE, pair.get(0), pair.get(1));
        InstructionOrdering acquire =
            InstructionOrdering.fabricFence(Order.ACQUIRE, pair.get(0), pair.get(1));
        edits.addAll(additions(Step::signals, false, release));
        edits.addAll(additions(Step::observes, true, acquire));
        edits.addAll(additions(Step::isBarrier, false, release));
        edits.addAll(additions(Step::isBarrier, true, acquire));
      }
    } else if (program.regions().stream().anyMatch(Region::isAlias)) {
      edits.addAll(additions(Step::isAccess, false, InstructionOrdering.ALIAS_FENCE));
    }
    return edits.stream().distinct().toList();
  }

  /** Outer lines come first: they are the likeliest to be run by a whole block at any size. */
  List<Edit> barriers() {
    Map<Site.Frame, Integer> depths = new LinkedHashMap<>();
    for (Step step : steps) {
      List<Site.Frame> frames = step.site().frames();
      for (int at = frames.size() - 1; at >= step.site().main() && !step.isBarrier(); at--) {
        depths.merge(frames.get(at), frames.size() - at, Math::min);
      }
    }
    return distinct(
        depths.entrySet().stream()
            .sorted(Map.Entry.comparingByValue())
            .map(
                entry ->
                    new Edit.Add(
                        Line.of(entry.getKey()), false, InstructionOrdering.BLOCK_BARRIER)));
  }

  private List<Edit.Change> changes(
      Predicate<Step> where, UnaryOperator<InstructionOrdering> change) {
    Set<Edit.Change> changes = new LinkedHashSet<>();
    for (Step step : steps) {
      InstructionOrdering from = step.ordering();
      if (from != null && where.test(step) && !change.apply(from).equals(from)) {
        changes.add(new Edit.Change(Line.of(step.site()), from, change.apply(from)));
      }
    }
    return List.copyOf(changes);
  }

  private List<Edit> additions(Predicate<Step> where, boolean after, InstructionOrdering added) {
    return distinct(
        steps.stream()
            .filter(where)
            .map(
                step ->
                    new Edit.Add(
                        Line.of(step.site().frames().get(step.site().main())), after, added)));
  }

  /** Leaves out those that fall inside a wait, or just where an earlier one does. */
  private List<Edit> distinct(Stream<Edit.Add> additions) {
    Map<List<List<Integer>>, Edit> byEffect = new LinkedHashMap<>();
    for (Edit.Add add : additions.distinct().toList()) {
      List<List<Integer>> effect = new ArrayList<>();
      boolean inWait = false;
      for (ThreadCode thread : threads) {
        List<Placement.Span> spans = thread.placement().spans(thread.code(), add);
        inWait |=
            spans.stream().anyMatch(span -> thread.waits().encloses(span.start(), span.end()));
        effect.add(spans.stream().map(span -> add.after() ? span.end() : span.start()).toList());
      }
      if (!inWait) {
        byEffect.putIfAbsent(effect, add);
      }
    }
    return List.copyOf(byEffect.values());
  }

  static List<Edit> concat(List<Edit> first, List<Edit> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
