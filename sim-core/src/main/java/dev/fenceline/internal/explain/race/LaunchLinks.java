package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Spins;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Explains accesses of two launches that may overlap: a missing event, or a missing wait for a
 * primary.
 */
final class LaunchLinks {
  private static final String WAIT = "griddepcontrol.wait (cudaGridDependencySynchronize())";

  private final ExecutionIndex run;
  private final Threads threads;
  private final LaunchOrder order;

  /** The access of the launch that was made first, and that of the other. */
  final int first;

  final int second;

  private final int earlier;
  private final int later;

  LaunchLinks(ExecutionIndex run, int one, int other) {
    this.run = run;
    threads = run.threads();
    order = threads.order();
    first = launchOf(one) <= launchOf(other) ? one : other;
    second = one + other - first;
    earlier = launchOf(first);
    later = launchOf(second);
  }

  /** Whether an event is a wait for the primary of an access's launch, and so no fence for it. */
  static boolean isOwnWait(ExecutionIndex run, int id, int access) {
    Threads threads = run.threads();
    return run.event(id).awaitsPrimary(threads)
        && threads.place(run.event(id).thread()).launch()
            == threads.place(run.event(access).thread()).launch();
  }

  /** Whether the second access is in a dependent launch, and no wait puts it after the first's. */
  boolean lacksWait() {
    return order.isPrerequisite(earlier, later)
        && (order.primary(later) != earlier || !hasWaited());
  }

  /**
   * Whether the launches are on streams that an event would order. One kernel on several GPUs, or
   * kernels that signal to other GPUs, are meant to run together.
   */
  boolean lacksEvent() {
    Launch a = launch(earlier);
    Launch b = launch(later);
    return !run.names().isLitmus()
        && !order.inOneStream(earlier, later)
        && order.mayOverlap(earlier, later)
        && (a.gpu() == b.gpu()
            || a.isHostCall()
            || b.isHostCall()
            || (!a.name().equals(b.name()) && !Spins.anyIn(threads)));
  }

  /** Whether the two launches have signalled along a path, with no other's help. */
  boolean isBetweenThem(OrderingPath path) {
    return path.isReal()
        && path.events().stream()
            .map(this::launchOf)
            .allMatch(launch -> launch == earlier || launch == later);
  }

  void explainEvent(Causes causes) {
    Launch a = launch(earlier);
    Launch b = launch(later);
    boolean alike = a.name().equals(b.name());
    String awaited = (alike ? "the earlier " : "") + name(earlier) + at(a);
    String waiter = (alike ? "the later " : "") + name(later) + at(b);
    String event =
        "cudaEventRecord and cudaStreamWaitEvent"
            + (b.call() == null ? ", or `after` in a scenario" : "");
    String problem = waiter + " does not wait for " + awaited;
    if (a.host() || b.host()) {
      causes.addAt(
          "Missing synchronisation: "
              + problem
              + ". No stream, event or synchronising call orders them.",
          "Wait for "
              + awaited
              + " before this line, as with cudaStreamSynchronize. If both are queued work, one stream or an event will do.",
          second,
          b.call());
    } else {
      boolean local = a.gpu() == b.gpu();
      causes.addAt(
          "Missing event: "
              + problem
              + ". They are on different "
              + (local ? "streams" : "GPUs")
              + ", and no event orders them.",
          "Record an event after "
              + awaited
              + ", and have "
              + waiter
              + " wait for it: "
              + event
              + (local ? ". Or use one stream." : "."),
          second,
          b.call());
    }
  }

  private static String at(Launch launch) {
    return launch.call() == null ? "" : " at " + Words.line(launch.call());
  }

  void explainWait(Causes causes) {
    if (hasWaited()) {
      int middle = order.primary(later);
      causes.add(
          "Broken chain of dependent launches: griddepcontrol.wait here waits only for the launch just before, "
              + name(middle)
              + ", and that can end while the earlier "
              + name(earlier)
              + " still runs.",
          "Have each dependent launch between the two run " + WAIT + " before it ends.",
          second);
      return;
    }
    Event access = run.event(second);
    int[] waits = waitsIn(threads.place(access.thread()).code().instructions()).toArray();
    OptionalInt ahead =
        waitsIn(run.code(access.thread())).filter(pc -> pc > access.pc()).findFirst();
    String overlap =
        name(later)
            + " is a dependent launch, so it can run while "
            + (name(earlier).equals(name(later)) ? "the earlier " : "")
            + name(earlier)
            + " still does";
    if (ahead.isPresent()) {
      String line = Words.line(run.site(access.thread(), ahead.getAsInt()));
      causes.add(
          "The wait comes too late: "
              + run.the(second)
              + " comes before "
              + WAIT
              + " at "
              + line
              + ". "
              + overlap
              + ".",
          "Move the wait at "
              + line
              + " above this line."
              + (access.access().mode().equals(Mode.NON_COHERENT)
                  ? " If it is there already, the compiler has hoisted this ld.global.nc: drop `const __restrict__` from the pointer, or the `__ldg`."
                  : ""),
          second);
    } else {
      causes.addInstruction(
          "Missing wait: "
              + overlap
              + ", and "
              + (waits.length == 0
                  ? "it never runs " + WAIT + "."
                  : "this thread skips "
                      + WAIT
                      + " at "
                      + Words.line(run.site(access.thread(), waits[0]))
                      + ", which orders only the threads that run it."),
          "griddepcontrol.wait",
          "before this line",
          second);
    }
  }

  private static IntStream waitsIn(List<Instruction> code) {
    return IntStream.range(0, code.size())
        .filter(pc -> code.get(pc) instanceof Instruction.AwaitPrimary);
  }

  /** Whether the second access's thread, or the one that issued it, has waited before it. */
  private boolean hasWaited() {
    Event access = run.event(second);
    int issuer = access.thread() - threads.place(access.thread()).agent();
    return run.execution()
        .ofThread(issuer)
        .intStream()
        .mapToObj(run::event)
        .anyMatch(
            event ->
                event.awaitsPrimary(threads)
                    && (issuer == access.thread()
                        ? event.precedes(access)
                        : event.pc() < access.pc()));
  }

  private int launchOf(int id) {
    return threads.place(run.event(id).thread()).launch();
  }

  private Launch launch(int position) {
    return threads.program().launches().get(position);
  }

  private String name(int launch) {
    String name = launch(launch).name();
    return launch(launch).isHostCall() ? name : "`" + name + "`";
  }
}
