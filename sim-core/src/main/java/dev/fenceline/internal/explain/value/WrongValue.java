package dev.fenceline.internal.explain.value;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.index.Defects;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Signals;
import dev.fenceline.internal.explain.index.StepText;
import dev.fenceline.internal.explain.picture.Marks;
import dev.fenceline.internal.explain.picture.Traces;
import dev.fenceline.internal.explain.race.Causes;
import dev.fenceline.internal.explain.race.CompetingLaunches;
import dev.fenceline.internal.explain.race.MissingLinks;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Picture;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Explains a failed assertion, by finding the read that took the wrong write. */
public final class WrongValue {
  /**
   * A read that may be to blame.
   *
   * @param meant the write that it should have taken, which may be the initial one
   * @param weight how sure that is
   */
  private record Suspect(int read, int meant, int weight) {}

  private final ExecutionIndex run;
  private final Execution execution;
  private final int fault;
  private final Action.Fault action;
  private final Causes causes;
  private final List<Diagnosis.Party> parties = new ArrayList<>();

  private final Feeds feeds;

  private WrongValue(ExecutionIndex run, int fault, Action.Fault action) {
    this.run = run;
    this.fault = fault;
    this.action = action;
    execution = run.execution();
    causes = new Causes(run);
    feeds = new Feeds(run, fault);
  }

  public static Diagnosis explain(ExecutionIndex run, int fault, Action.Fault action) {
    return new WrongValue(run, fault, action).explain();
  }

  private Diagnosis explain() {
    parties.add(new Diagnosis.Party(run.who(fault), "asserts here", run.site(fault)));
    Causality causality =
        new Causality(execution, run.budget()).withFenceOrder(run.orders().fenceOrder());
    Optional<Suspect> suspect =
        feeds.reads.keySet().stream()
            .flatMap(read -> suspects(causality, read))
            .max(Comparator.comparingInt(Suspect::weight));
    suspect.ifPresentOrElse(found -> blame(found, causality), this::listInputs);
    String message =
        "Assertion failed at "
            + run.line(fault)
            + (action.message().isBlank() ? "" : " (" + action.message() + ")")
            + StepText.mismatch(action, run.event(fault))
            + ".";
    List<Integer> culprits =
        suspect.map(found -> List.of(fault, found.read())).orElse(List.of(fault));
    return Diagnosis.of(
            FindingKind.ASSERTION,
            message,
            parties,
            causes.links(),
            Traces.of(
                run, culprits, causes.shown(), suspect.map(this::marks).orElseGet(Marks::new)))
        .withDefects(
            Stream.concat(suspect.stream().flatMap(this::defects), Defects.lateResets(run).stream())
                .toList());
  }

  private Stream<Defect> defects(Suspect suspect) {
    int source = execution.source(suspect.read());
    return (run.co(suspect.meant(), source)
            ? causes.defects(suspect.read(), source)
            : causes.defects(suspect.meant(), suspect.read()))
        .stream();
  }

  private Marks marks(Suspect suspect) {
    int read = suspect.read();
    int source = execution.source(read);
    boolean tooNew = run.co(suspect.meant(), source);
    int first = tooNew ? read : suspect.meant();
    int second = tooNew ? source : read;
    Marks marks = causes.marks(first, second);
    marks.arrow(
        first,
        second,
        Picture.Relation.CONFLICT,
        tooNew ? "overwrites it too soon" : "should have read this");
    return marks;
  }

  /**
   * The writes that a read could as well have taken, since nothing orders it with one of the two.
   */
  private Stream<Suspect> suspects(Causality causality, int read) {
    int source = execution.source(read);
    if (source == Execution.NO_SOURCE) {
      return Stream.empty();
    }
    int[] writes = execution.writesAt(read);
    List<Suspect> suspects = new ArrayList<>();
    for (int write : writes) {
      if (write != source
          && !run.co(write, source)
          && !causality.base(read, write)
          && differs(read, write)) {
        suspects.add(new Suspect(read, write, weigh(read, write) + 1));
      }
    }
    // A write that is ordered with the read only by being read is a signal, or else came too soon.
    if (source >= 0 && (!causality.base(source, read) || isExpectedBefore(source, writes))) {
      int before =
          Arrays.stream(writes)
              .filter(write -> run.co(write, source))
              .reduce(Execution.INITIAL, (latest, write) -> run.co(latest, write) ? write : latest);
      if (differs(read, before)) {
        suspects.add(new Suspect(read, before, weigh(read, before) - (before < 0 ? 1 : 0)));
      }
    }
    return suspects.stream().filter(suspect -> suspect.weight() > 0);
  }

  private boolean isExpectedBefore(int source, int[] writes) {
    return MoralStrength.order(run.event(source)).isStrong()
        && Arrays.stream(writes)
            .anyMatch(write -> run.co(write, source) && isExpected(run.elementBits(write)));
  }

  private boolean differs(int read, int write) {
    return run.event(read).value()
        != (write < 0 ? run.event(read).access().initial() : run.event(write).value());
  }

  private int weigh(int read, int meant) {
    long bits = meant < 0 ? run.event(read).access().initial() : run.elementBits(meant);
    int turn = run.names().turn(run.event(read).thread());
    int source = execution.source(read);
    boolean inTurn = meant >= 0 && run.names().turn(run.event(meant).thread()) == turn;
    boolean tookFromTurn = source >= 0 && run.names().turn(run.event(source).thread()) == turn;
    return (TornVector.partThatTook(run, read, meant) >= 0 ? 16 : 0)
        + (mends(read, bits) ? 8 : 0)
        + (inTurn ? 2 : 0)
        + (tookFromTurn ? 0 : 2);
  }

  /** Whether the assertion would hold with these bits, were it a copy or a sum of the read's. */
  private boolean mends(int read, long bits) {
    Action.Mismatch mismatch = action.mismatch();
    if (mismatch == null) {
      return false;
    }
    long rest =
        Arithmetic.apply(
            Operator.SUB, mismatch.type(), run.event(fault).value(), run.elementBits(read), 0);
    return isExpected(Arithmetic.apply(Operator.ADD, mismatch.type(), rest, bits, 0));
  }

  private boolean isExpected(long bits) {
    Action.Mismatch mismatch = action.mismatch();
    return mismatch != null
        && Arithmetic.normalise(mismatch.type(), bits)
            == Arithmetic.normalise(mismatch.type(), mismatch.expected());
  }

  private void blame(Suspect suspect, Causality causality) {
    int read = suspect.read();
    int meant = suspect.meant();
    int source = execution.source(read);
    for (int at = read; at != fault; at = feeds.reads.getOrDefault(at, fault)) {
      causes.show(at);
      causes.show(execution.source(at));
    }
    causes.show(meant);
    boolean tooNew = run.co(meant, source);
    parties.add(reader(read, !tooNew));
    int write = tooNew ? source : meant;
    String instead =
        meant < 0 ? "the initial value" : "the " + run.value(meant) + " from " + run.line(meant);
    String did =
        tooNew
            ? "writes " + run.value(write) + " too soon: the read should have taken " + instead
            : "writes the " + run.value(write) + " that it should have taken";
    parties.add(new Diagnosis.Party(run.who(write), did, run.site(write)));
    // The read did not merely take old data: nothing orders the two writes.
    boolean competes =
        source >= 0
            && meant >= 0
            && !causality.causes(source, meant)
            && !causality.causes(meant, source);
    int whole = TornVector.partThatTook(run, read, meant);
    if (whole >= 0 && !MoralStrength.order(run.event(read)).acquires() && isSignalledInBand(read)) {
      TornVector.explain(run, causes, read, whole, meant);
    } else if (competes && CompetingLaunches.explain(run, causes, source, meant)) {
      return;
    } else if (tooNew) {
      new MissingLinks(run, causes).order(read, source);
    } else if (competes || !TornLine.explain(run, causes, meant, read)) {
      new MissingLinks(run, causes).order(meant, read);
    }
    if (causes.isEmpty() && whole >= 0) {
      TornVector.explain(run, causes, read, whole, meant);
    }
  }

  /** Whether the thread relies on one part of the load to vouch for another. */
  private boolean isSignalledInBand(int read) {
    Signals signals = new Signals(run);
    return MoralStrength.order(run.event(read)).isStrong()
        || run.eventsOfStep(read).intStream().anyMatch(signals::steers);
  }

  private Diagnosis.Party reader(int read, boolean withWriter) {
    int source = execution.source(read);
    String origin =
        source < 0
            ? ", its initial value"
            : withWriter ? ", written by " + run.who(source) + " at " + run.line(source) : "";
    return new Diagnosis.Party(
        run.who(read),
        "reads " + run.value(read) + " from " + run.memory(read) + origin,
        run.site(read));
  }

  private void listInputs() {
    if (feeds.reads.isEmpty() && feeds.fromMbarrier) {
      causes.add(
          "The value comes from an mbarrier: its phase, or its report that a transfer failed.",
          "",
          -1);
      return;
    }
    List<Integer> reads =
        feeds.reads.keySet().stream()
            .filter(read -> execution.source(read) != Execution.NO_SOURCE)
            .limit(3)
            .toList();
    for (int read : reads) {
      parties.add(reader(read, true));
      causes.show(read);
      causes.show(execution.source(read));
    }
    causes.add(
        feeds.reads.isEmpty()
            ? "The value depends on no read of memory, so no ordering can change it."
            : "This execution shows no other write that those reads should have taken. Either the value is computed"
                + " or addressed wrongly, or the write that it needs has not happened yet and nothing waits for it.",
        "",
        -1);
  }
}
