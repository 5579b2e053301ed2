package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.kernel.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Reads off an execution those defects that need no search for a path. */
public final class Defects {
  /** Each write is held against the others of its word, which must stay quick. */
  private static final int MOST_EVENTS = 20_000;

  private Defects() {}

  public static Defect unordered(ExecutionIndex run, int first, int second) {
    Threads.Place one = run.threads().place(run.event(first).thread());
    Threads.Place other = run.threads().place(run.event(second).thread());
    Scope distance = run.distance(first, second);
    return new Defect.Unordered(
        access(run, first),
        access(run, second),
        distance,
        distance == Scope.CTA && one.thread() / Machine.WARP == other.thread() / Machine.WARP,
        launches(run.threads(), one.launch(), other.launch()));
  }

  /** The strong stores of zero that come after another thread's write, and so may wipe it out. */
  public static List<Defect> lateResets(ExecutionIndex run) {
    return IntStream.range(0, Math.min(MOST_EVENTS, run.execution().size()))
        .filter(id -> run.event(id).isWrite() && run.event(id).value() == 0)
        .filter(id -> !run.isMbarrier(id) && run.order(id).isStrong() && wipes(run, id))
        .<Defect>mapToObj(id -> new Defect.LateReset(run.site(id)))
        .distinct()
        .toList();
  }

  private static boolean wipes(ExecutionIndex run, int reset) {
    return Arrays.stream(run.execution().writesAt(reset))
        .anyMatch(
            write ->
                run.event(write).value() != 0
                    && run.event(write).thread() != run.event(reset).thread()
                    && run.co(write, reset));
  }

  private static Defect.Launches launches(Threads threads, int one, int other) {
    Launch early = threads.program().launches().get(Math.min(one, other));
    Launch late = threads.program().launches().get(Math.max(one, other));
    if (one == other) {
      return Defect.Launches.SAME;
    } else if (early.gpu() != late.gpu()) {
      return Defect.Launches.OTHER;
    } else if (early.stream() != late.stream()) {
      return Defect.Launches.STREAMS;
    }
    return late.dependent() ? Defect.Launches.DEPENDENT : Defect.Launches.OTHER;
  }

  private static Defect.Access access(ExecutionIndex run, int id) {
    Launch launch = launchOf(run, id);
    return new Defect.Access(
        run.site(id),
        kind(run, id),
        run.event(id).isWrite(),
        launch.name(),
        launch.host() && !launch.isHarness() ? run.site(id) : launch.call());
  }

  private static Defect.Access.Kind kind(ExecutionIndex run, int id) {
    Event event = run.event(id);
    if (launchOf(run, id).host()) {
      return Defect.Access.Kind.HOST;
    } else if (event.access().mode().equals(Mode.NON_COHERENT)) {
      return Defect.Access.Kind.NON_COHERENT;
    } else if (run.freesShared(id)) {
      return Defect.Access.Kind.EXIT;
    } else if (run.threads().place(event.thread()).agent() > 0 || event.tensorCore() != null) {
      return Defect.Access.Kind.ASYNCHRONOUS;
    }
    return event.access().role() == Action.Role.PLAIN && !run.order(id).isStrong()
        ? Defect.Access.Kind.PLAIN
        : Defect.Access.Kind.STRONG;
  }

  private static Launch launchOf(ExecutionIndex run, int id) {
    return run.threads().launchOf(run.event(id).thread());
  }
}
