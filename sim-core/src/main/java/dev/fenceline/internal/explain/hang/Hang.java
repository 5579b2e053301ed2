package dev.fenceline.internal.explain.hang;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.CodeReader;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Formula;
import dev.fenceline.internal.explain.index.MbarrierHistory;
import dev.fenceline.internal.explain.index.StepText;
import dev.fenceline.internal.explain.picture.Traces;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Picture;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Explains a hang: who waits for what, with the waits that hold up the others first. */
public final class Hang {
  private static final int MOST_CAUSES = 3;
  private static final int MOST_NAMES = 2;
  private static final int MOST_BLOCKS = 4;
  private static final String MAKE_ROOM =
      "Launch no more blocks than fit together, run kernels that wait for each other in one order on every GPU, or do not wait for other blocks.";

  private static final String ORDER_LAUNCHES =
      "Put launches that wait for each other in one stream, in one order on every GPU and with the writer first.";

  /** Why a thread waits, from the likeliest root of a hang to its merest consequence. */
  private enum Cause {
    OVERTAKEN("the value that it wants was overwritten"),
    DESERTED("a thread that it counts on never comes"),
    WRITER_QUEUED("the writer cannot get an SM"),
    NEVER_WRITTEN("the value never comes"),
    WRITER_WAITS("the writer is itself stuck"),
    MEMBER_WAITS("a thread that it counts on is itself stuck");

    final String words;

    Cause(String words) {
      this.words = words;
    }
  }

  private record Waiter(
      Stall stall, Cause cause, String did, String problem, String change, List<Integer> shown) {}

  /** An instruction that a stalled thread has not come to. */
  private record Pending(Stall stall, int pc) {}

  private final ExecutionIndex run;
  private final Execution execution;
  private final Map<Integer, Stall> stalls = new LinkedHashMap<>();
  private final Map<Long, List<Pending>> pendingWrites = new HashMap<>();
  private final Map<SyncPoint, Set<Integer>> arrived = new HashMap<>();

  private final WaitGraph graph;

  private Hang(ExecutionIndex run, List<Stall> stalled) {
    this.run = run;
    execution = run.execution();
    graph = new WaitGraph(run, stalled);
    for (Stall stall : stalled) {
      stalls.put(stall.thread(), stall);
      // A later launch that would write a flag is no reason for this one to wait on it.
      if (!awaitsLaunch(stall)) {
        new CodeReader(run, stall.thread())
            .writesFrom(loop(stall).map(Loop::end).orElse(isQueued(stall) ? -1 : stall.pc()) + 1)
            .forEach(
                (address, pc) ->
                    pendingWrites
                        .computeIfAbsent(address, unused -> new ArrayList<>())
                        .add(new Pending(stall, pc)));
      }
    }
    for (Event event : execution.events()) {
      if (event.action() instanceof Action.Arrive arrive) {
        arrived.computeIfAbsent(arrive.meeting(), unused -> new HashSet<>()).add(event.thread());
      }
    }
  }

  public static Diagnosis explain(ExecutionIndex run, List<Stall> stalls) {
    return new Hang(run, stalls).explain();
  }

  private static boolean awaitsLaunch(Stall stall) {
    return stall.awaits(SyncPoint.Kind.LAUNCH);
  }

  private static boolean isQueued(Stall stall) {
    return stall.awaits(SyncPoint.Kind.ADMISSION);
  }

  private boolean holdsLaunchBack() {
    return stalls.values().stream()
        .anyMatch(stall -> SyncPoint.OTHER_STREAMS.equals(stall.meeting()));
  }

  private String makeRoom() {
    return holdsLaunchBack() ? ORDER_LAUNCHES : MAKE_ROOM;
  }

  private String room() {
    if (holdsLaunchBack()) {
      return "CUDA may run launches on different streams of a GPU one after the other, in any order.";
    }
    int slots =
        stalls.values().stream()
            .filter(Hang::isQueued)
            .mapToInt(
                stall ->
                    run.threads().program().slots(run.threads().place(stall.thread()).launch()))
            .min()
            .orElseThrow();
    return "A GPU holds "
        + Words.count(slots, "block")
        + " at a time, and a block keeps its SM until it exits.";
  }

  private Diagnosis explain() {
    Map<Site, List<Waiter>> groups = new LinkedHashMap<>();
    List<Waiter> waiters =
        stalls.values().stream()
            .filter(stall -> !awaitsLaunch(stall) && !isQueued(stall))
            .map(stall -> stall.meeting() == null ? spinner(stall) : member(stall, stall.meeting()))
            .sorted(Comparator.comparing(Waiter::cause))
            .toList();
    waiters.forEach(
        waiter ->
            groups.computeIfAbsent(site(waiter.stall()), unused -> new ArrayList<>()).add(waiter));

    List<Diagnosis.Party> parties = new ArrayList<>();
    List<Diagnosis.Link> links = new ArrayList<>();
    List<Integer> culprits = new ArrayList<>();
    List<Integer> shown = new ArrayList<>();
    groups.forEach(
        (site, alike) -> {
          Waiter first = alike.get(0);
          String others =
              alike.size() == 1
                  ? ""
                  : " (" + Words.count(alike.size() - 1, "more thread") + " stuck here)";
          parties.add(new Diagnosis.Party(name(first.stall()), first.did() + others, site));
          boolean isRoot =
              first.cause().compareTo(Cause.WRITER_WAITS) < 0
                  || first.cause() == waiters.get(0).cause();
          if (isRoot && links.size() < MOST_CAUSES) {
            links.add(new Diagnosis.Link(first.problem(), first.change(), null));
            culprits.addAll(lastEvents(first.stall()));
            shown.addAll(first.shown());
          }
        });
    String message =
        waiters.isEmpty()
            ? "Hang: no thread can go on."
            : "Hang: the wait at "
                + Words.line(site(waiters.get(0).stall()))
                + " can never end. "
                + Words.count(waiters.size(), "thread")
                + (waiters.size() == 1 ? " is" : " are")
                + " stuck"
                + (stalls.values().stream().anyMatch(Hang::awaitsLaunch)
                    ? ", and later launches never start."
                    : ".");
    List<String> queued =
        stalls.values().stream()
            .filter(Hang::isQueued)
            .map(stall -> run.threads().place(stall.thread()).blockId())
            .distinct()
            .map(run.names()::block)
            .toList();
    if (!queued.isEmpty()) {
      message += " " + Words.list(queued, MOST_BLOCKS) + " never got an SM.";
      if (waiters.stream().noneMatch(waiter -> waiter.cause() == Cause.WRITER_QUEUED)) {
        links.add(0, new Diagnosis.Link(room(), makeRoom(), null));
      }
    }
    HeldTransfers.of(run, List.copyOf(stalls.values())).ifPresent(link -> links.add(0, link));
    Map<Integer, Supplier<Picture.Wait>> waits = new LinkedHashMap<>();
    waiters.forEach(
        waiter ->
            waits.put(
                waiter.stall().thread(),
                () ->
                    new Picture.Wait(
                        name(waiter.stall()),
                        waiter.did(),
                        site(waiter.stall()),
                        List.of(),
                        waiter.cause().words)));
    return Diagnosis.of(
        FindingKind.HANG,
        message,
        parties,
        links,
        Traces.of(run, culprits, shown, graph.marks(waits)));
  }

  /** The iteration that a thread repeats, or its arrival at a meeting. */
  private IntList lastEvents(Stall stall) {
    IntList own = execution.ofThread(stall.thread());
    int from = stall.meeting() == null ? stall.iteration() : own.size() - 1;
    return own.subList(Math.max(0, Math.min(from, own.size())), own.size());
  }

  private Optional<Loop> loop(Stall stall) {
    return stall.meeting() == null
        ? run.loops(stall.thread()).around(stall.pc())
        : Optional.empty();
  }

  private int[] polls(Stall stall) {
    return lastEvents(stall).intStream().filter(id -> run.event(id).isRead()).toArray();
  }

  private Site site(Stall stall) {
    int[] polls = stall.meeting() == null ? polls(stall) : new int[0];
    return polls.length > 0 ? run.site(polls[0]) : run.site(stall.thread(), stall.pc());
  }

  private String name(Stall stall) {
    return run.names().thread(stall.thread());
  }

  private Waiter spinner(Stall stall) {
    int[] polls = polls(stall);
    if (polls.length == 0) {
      return new Waiter(
          stall,
          Cause.NEVER_WRITTEN,
          "loops for ever",
          "The loop at "
              + Words.line(site(stall))
              + " reads no memory, so no other thread can end it.",
          "Check its exit test.",
          List.of());
    }
    for (int poll : polls) {
      if (run.isMbarrier(poll)) {
        MbarrierHistory.Lack lack = MbarrierHistory.lack(run, poll);
        String did = "waits for a phase of mbarrier " + run.memory(poll);
        return new Waiter(
            stall, Cause.NEVER_WRITTEN, did, lack.problem(), lack.change(), lack.shown());
      } else if (run.threads()
          .program()
          .regions()
          .get(run.event(poll).access().region())
          .name()
          .equals(Region.REGISTER_POOL)) {
        return new Waiter(
            stall,
            Cause.NEVER_WRITTEN,
            "waits for registers",
            "The block's warpgroups ask for more registers than they have freed.",
            "Lower this count, or that of a setmaxnreg.dec, and let each decrease come before anything that waits for this line.",
            List.of());
      }
    }
    Optional<Formula> test =
        loop(stall).flatMap(loop -> new CodeReader(run, stall.thread(), loop).exitTest());
    String memory =
        Words.list(Arrays.stream(polls).mapToObj(run::memory).distinct().toList(), MOST_NAMES);
    String did =
        test.map(formula -> "waits until " + formula.text())
            .orElse("waits for " + memory + " to change");
    List<Integer> sources =
        Arrays.stream(polls).map(execution::source).filter(id -> id >= 0).boxed().toList();
    String state =
        Words.list(Arrays.stream(polls).mapToObj(this::contents).distinct().toList(), MOST_NAMES);

    if (lastEvents(stall)
        .intStream()
        .anyMatch(id -> run.instruction(id) instanceof Instruction.Exchange)) {
      return new Waiter(
          stall,
          Cause.NEVER_WRITTEN,
          "spins with its warp, reading " + memory,
          "The warp's vote never ends the loop. For this lane "
              + state
              + "; the value that is missing may be another lane's.",
          "Check that each lane's address is signalled, with a value that the wait accepts.",
          sources);
    }
    for (int poll : polls) {
      for (int write : execution.writesAt(poll)) {
        if (write != execution.source(poll)
            && test.isPresent()
            && passesWith(test.get(), poll, write)) {
          graph.missed(stall.thread(), write);
          return new Waiter(
              stall,
              Cause.OVERTAKEN,
              did,
              "The wait was overtaken: it missed " + run.origin(write) + ", and now " + state + ".",
              remedy(test.get(), poll, write),
              Stream.concat(sources.stream(), Stream.of(write)).toList());
        }
      }
    }
    Pending writer =
        Arrays.stream(polls)
            .mapToObj(this::pendingWriters)
            .flatMap(List::stream)
            .min(Comparator.comparing(pending -> !isQueued(pending.stall())))
            .orElse(null);
    if (writer == null) {
      graph.polls(stall.thread(), polls[0]);
      return new Waiter(
          stall,
          Cause.NEVER_WRITTEN,
          did,
          "The value never comes: " + state + ", and no thread that can still run writes it.",
          stalls.values().stream().anyMatch(Hang::isQueued)
              ? ""
              : "Check that some thread signals this very address, with a value that the wait accepts.",
          sources);
    }
    graph.awaits(stall.thread(), List.of(writer.stall().thread()));
    if (isQueued(writer.stall())) {
      return new Waiter(
          stall,
          Cause.WRITER_QUEUED,
          did,
          "The writer cannot start: "
              + state
              + ", and "
              + name(writer.stall())
              + " would write it at "
              + Words.line(run.site(writer.stall().thread(), writer.pc()))
              + ". "
              + room(),
          makeRoom(),
          sources);
    }
    return new Waiter(
        stall,
        Cause.WRITER_WAITS,
        did,
        "The waits form a circle: "
            + state
            + ". "
            + name(writer.stall())
            + " would write it at "
            + Words.line(run.site(writer.stall().thread(), writer.pc()))
            + ", but is itself stuck at "
            + Words.line(site(writer.stall()))
            + ".",
        "Signal before waiting, in at least one of the threads.",
        Stream.concat(sources.stream(), lastEvents(writer.stall()).intStream().boxed()).toList());
  }

  /** Whether a loop would have ended, had one of its polls taken a given write. */
  private boolean passesWith(Formula test, int poll, int write) {
    return test.evaluate(
            polled -> {
              int from = polled.read() == poll ? write : polled.read();
              return run.event(from).access().width() == run.event(polled.read()).access().width()
                  ? Optional.of(
                      Arithmetic.normalise(
                          run.type(polled.read()), run.elementBits(from, polled.offset())))
                  : Optional.empty();
            })
        .filter(result -> result != 0)
        .isPresent();
  }

  private String remedy(Formula test, int poll, int missed) {
    int last = execution.source(poll);
    if (last >= 0
        && execution.readHalf(last) < 0
        && !new Causality(execution, run.budget())
            .withFenceOrder(run.orders().fenceOrder())
            .causes(missed, last)) {
      if (run.site(last).equals(run.site(missed))) {
        return "Nothing orders the two signals. Make them atomic adds, or give each a flag of its own.";
      }
      return "Nothing orders the two writes. If "
          + run.the(last)
          + " is meant to come first, as a reset is, have "
          + run.the(missed)
          + " wait for it, by a release and an acquire. If both are signals, make them atomic adds.";
    }
    String acknowledge = " the writer go on only once the waiter has acknowledged.";
    boolean grew =
        Arithmetic.apply(
                Operator.GT, run.type(poll), run.elementBits(poll), run.elementBits(missed), 0)
            != 0;
    Operator operator = test instanceof Formula.Apply apply ? apply.operator() : Operator.NE;
    if (operator == Operator.EQ && grew) {
      return "Wait with >= rather than == at " + run.line(poll) + ", or let" + acknowledge;
    }
    return (operator == Operator.GE || operator == Operator.GT) && !grew
        ? "If the flag wraps round, compare the signed difference with 0. Otherwise let"
            + acknowledge
        : "Let" + acknowledge;
  }

  private List<Pending> pendingWriters(int read) {
    Action.Access access = run.event(read).access();
    boolean shared =
        run.threads().program().regions().get(access.region()).space() == Region.Space.SHARED;
    return pendingWrites
        .getOrDefault(Region.address(access.region(), access.offset()), List.of())
        .stream()
        .filter(
            pending ->
                !shared
                    || run.threads().distance(pending.stall().thread(), run.event(read).thread())
                        == Scope.CTA)
        .toList();
  }

  private String contents(int read) {
    int source = execution.source(read);
    return run.memory(read)
        + (source < 0
            ? " still holds its initial value " + run.value(read)
            : " holds " + run.origin(source));
  }

  private Waiter member(Stall stall, SyncPoint meeting) {
    String what = StepText.meeting(run, meeting, stall.thread());
    Set<Integer> present = arrived.getOrDefault(meeting, Set.of());
    List<Integer> absent =
        invited(stall.thread(), meeting)
            .filter(thread -> !present.contains(thread))
            .filter(
                thread ->
                    !(meeting.excusesDeparted()
                        && arrived.containsKey(SyncPoint.departureOf(thread))))
            .boxed()
            .toList();
    List<Integer> exited = absent.stream().filter(thread -> !stalls.containsKey(thread)).toList();
    List<Stall> waiting = absent.stream().map(stalls::get).filter(Objects::nonNull).toList();
    int needed =
        meeting.quorum() > 0
            ? meeting.quorum()
            : meeting.excusesDeparted()
                ? Math.min(meeting.members(), present.size() + absent.size())
                : meeting.members();
    String did =
        meeting.kind() == SyncPoint.Kind.JOIN
            ? "waits for the " + what
            : "waits at a "
                + what
                + ", which "
                + present.size()
                + " of "
                + Words.count(needed, "thread")
                + " reached";
    String lead = "The " + what + " at " + Words.line(site(stall)) + " never fills: ";
    if (present.size() + waiting.size() >= needed && !waiting.isEmpty()) {
      Stall other = waiting.get(0);
      graph.awaits(stall.thread(), waiting.stream().limit(MOST_NAMES).map(Stall::thread).toList());
      return new Waiter(
          stall,
          Cause.MEMBER_WAITS,
          did,
          lead
              + name(other)
              + " has not arrived, because it is itself stuck at "
              + Words.line(site(other))
              + ".",
          "Make all its threads meet their barriers in the same order.",
          List.copyOf(lastEvents(other)));
    }
    graph.awaits(stall.thread(), exited.stream().limit(MOST_NAMES).toList());
    String gone =
        exited.isEmpty()
            ? "it counts on more threads than there are."
            : Words.list(exited.stream().map(run.names()::thread).toList(), MOST_NAMES)
                + " exited without arriving.";
    return new Waiter(
        stall,
        Cause.DESERTED,
        did,
        lead + gone,
        "Make every thread that it counts on reach it, and as often as the others.",
        List.of());
  }

  /** The threads that could arrive at a meeting. */
  private IntStream invited(int waiter, SyncPoint meeting) {
    Threads threads = run.threads();
    if (meeting.kind() == SyncPoint.Kind.JOIN) {
      return IntStream.rangeClosed(waiter + 1, waiter + threads.place(waiter).agents())
          .filter(stalls::containsKey);
    }
    Scope level = meeting.kind() == SyncPoint.Kind.CLUSTER_BARRIER ? Scope.CLUSTER : Scope.CTA;
    long warp = meeting.isOfBlock() ? -1 : Instruction.Exchange.warpOf(meeting.id());
    return IntStream.range(0, threads.count())
        .filter(
            thread ->
                threads.place(thread).agent() == 0
                    && level.includes(threads.distance(waiter, thread)))
        .filter(
            thread -> {
              int index = threads.place(thread).thread();
              return warp < 0 || (index / 32 == warp && (meeting.id() >>> (index % 32) & 1) != 0);
            });
  }
}
