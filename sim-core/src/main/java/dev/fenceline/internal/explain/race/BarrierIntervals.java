package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.StepText;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The stretches between a block's barriers, and where one more barrier could go. */
final class BarrierIntervals {
  private final ExecutionIndex run;
  private final int[] phases;
  private final Map<List<Integer>, IntList> members = new HashMap<>();

  BarrierIntervals(ExecutionIndex run) {
    this.run = run;
    phases = new int[run.execution().size()];
    for (int thread = 0; thread < run.threads().count(); thread++) {
      Threads.Place place = run.threads().place(thread);
      int phase = 0;
      for (int id : run.execution().ofThread(thread)) {
        if (run.event(id).action() instanceof Action.Wait wait
            && StepText.isBlockWide(run, wait.meeting(), thread)) {
          phase++;
        }
        phases[id] = phase;
        if (place.agent() == 0) {
          members
              .computeIfAbsent(List.of(place.blockId(), phase), unused -> new IntArrayList())
              .add(id);
        }
      }
    }
  }

  /** The events of the block's other threads that no block barrier separates from this one. */
  IntStream beside(int id) {
    int thread = run.event(id).thread();
    Threads.Place place = run.threads().place(thread);
    return place.agent() > 0
        ? IntStream.empty()
        : members
            .getOrDefault(List.of(place.blockId(), phases[id]), IntList.of())
            .intStream()
            .filter(other -> run.event(other).thread() != thread);
  }

  /** False when the source shows that {@code to} comes first, so that no barrier fits between. */
  boolean barrierFits(int from, int to) {
    Event first = run.event(from);
    Event second = run.event(to);
    List<Instruction> code = run.code(first.thread());
    if (!code.equals(run.code(second.thread()))) {
      return !isInLaterPass(from, to)
          && twinIn(run, from, second.thread()) <= second.pc()
          && (twinIn(run, to, first.thread()) < 0 || twinIn(run, to, first.thread()) >= first.pc());
    }
    // With a barrier between them in the text, they can only have met round a loop.
    int low = Math.min(first.pc(), second.pc());
    int high = Math.min(code.size(), Math.max(first.pc(), second.pc()));
    boolean wraps =
        code.subList(low, high).stream().anyMatch(Instruction.Barrier.class::isInstance)
            && run.loops(first.thread())
                .around(low)
                .filter(loop -> loop.contains(high))
                .isPresent();
    return first.pc() == second.pc() || (first.pc() < second.pc()) != wraps;
  }

  /**
   * Whether, since the last barrier, the source has gone round a loop to reach one event and not
   * yet to reach another.
   */
  private boolean isInLaterPass(int id, int other) {
    OptionalInt opening =
        run.execution()
            .ofThread(run.event(id).thread())
            .intStream()
            .filter(own -> phases[own] == phases[id])
            .findFirst();
    if (phases[id] == 0 || opening.isEmpty()) {
      return false;
    }
    Site site = ExecutionIndex.apartFrom(run.site(id), run.site(other));
    int depth = site.frames().size() - site.main();
    List<Site.Frame> barrier = run.site(opening.getAsInt()).frames();
    List<Site.Frame> others = run.site(other).frames();
    if (barrier.size() < depth || others.size() < depth) {
      return false;
    }
    Site.Frame start = barrier.get(barrier.size() - depth);
    Site.Frame rival = others.get(others.size() - depth);
    return Stream.of(site.frames().get(site.main()), rival)
            .allMatch(
                frame ->
                    frame.file().equals(start.file()) && frame.function().equals(start.function()))
        && site.line() < start.line()
        && start.line() < rival.line();
  }

  /** Where another thread runs an event's line for the same time, or -1 if it never does. */
  static int twinIn(ExecutionIndex run, int id, int other) {
    Event event = run.event(id);
    long earlier = occurrences(run, id, event.thread()).takeWhile(pc -> pc < event.pc()).count();
    return occurrences(run, id, other).skip(earlier).findFirst().orElse(-1);
  }

  private static IntStream occurrences(ExecutionIndex run, int id, int thread) {
    List<Instruction> code = run.code(thread);
    return IntStream.range(0, code.size())
        .filter(
            pc ->
                run.instruction(id).getClass().isInstance(code.get(pc))
                    && run.site(thread, pc).equals(run.site(id)));
  }
}
