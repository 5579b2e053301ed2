package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.simulate.Hardware;
import dev.fenceline.internal.engine.simulate.SampledFinding;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.explain.hang.HeldBack;
import dev.fenceline.internal.explain.index.Names;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Trace;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Puts the simulator's findings into words, each once. */
public final class SampledFindings {
  private static final int MOST_NAMES = 4;

  private final Hardware hardware;
  private final Budget budget;
  private final IdentityHashMap<SampledFinding.Evidence, Diagnosis> known = new IdentityHashMap<>();

  /** Once the budget's time is over, a finding only names its lines. */
  public SampledFindings(Hardware hardware, Budget budget) {
    this.budget = budget;
    this.hardware = hardware;
  }

  /** Runs can show that a finding needs no weak memory, but never that it does. */
  public List<Diagnosis> explain(List<SampledFinding> findings) {
    return findings.stream()
        .map(
            found ->
                known
                    .computeIfAbsent(found.evidence(), evidence -> explain(found.kind(), evidence))
                    .withFollowUp(
                        found.seenUnderSc() ? Optional.of(false) : Optional.empty(), List.of()))
        .toList();
  }

  private Diagnosis explain(FindingKind kind, SampledFinding.Evidence evidence) {
    Counterexample confirmed = evidence.confirmed();
    return withQueue(
        confirmed == null ? unconfirmed(kind, evidence) : Explainer.explain(confirmed, budget),
        evidence);
  }

  /** A finding with its threads and lines, and no execution. */
  private static Diagnosis unconfirmed(FindingKind kind, SampledFinding.Evidence evidence) {
    Threads threads = evidence.threads();
    Names names = new Names(threads);
    List<Event> culprits = evidence.culprits();
    List<Point> points = evidence.points();
    List<String> lines =
        points.stream()
            .map(point -> SampleText.line(threads.site(point.thread(), point.pc())))
            .distinct()
            .toList();
    String message;
    IntFunction<String> did;
    if (kind == FindingKind.RACE) {
      String memory = names.element(culprits.get(1).access());
      message =
          "Data race on "
              + memory
              + ": the accesses at "
              + Words.list(lines, 2)
              + " are not ordered.";
      did = i -> (culprits.get(i).isWrite() ? "writes " : "reads ") + memory;
    } else if (kind == FindingKind.HANG) {
      message =
          lines.isEmpty()
              ? "Hang: no thread can go on."
              : "Hang: "
                  + Words.count(evidence.stalled(), "thread")
                  + " can never go on from "
                  + Words.list(lines, MOST_NAMES)
                  + ".";
      did = i -> "waits here";
    } else {
      Event event = culprits.get(0);
      Action.Fault fault = faultOf(threads, culprits);
      Action.Mismatch mismatch = fault.mismatch();
      String values =
          mismatch == null
              ? ""
              : " (expected 0x"
                  + Long.toHexString(mismatch.expected())
                  + ", saw 0x"
                  + Long.toHexString(event.value())
                  + ")";
      message =
          (kind == FindingKind.MISUSE ? "Misuse at " : "Assertion failed at ")
              + lines.get(0)
              + ": "
              + fault.message()
              + values
              + ".";
      did = i -> "fails here";
    }
    List<Diagnosis.Party> parties =
        IntStream.range(0, points.size())
            .mapToObj(
                i ->
                    new Diagnosis.Party(
                        names.thread(points.get(i).thread()),
                        did.apply(i),
                        threads.site(points.get(i).thread(), points.get(i).pc())))
            .toList();
    return new Diagnosis(
        kind, message, parties, "", new Trace(List.of()), Optional.empty(), List.of());
  }

  private static Action.Fault faultOf(Threads threads, List<Event> culprits) {
    Event event = culprits.get(0);
    if (culprits.size() == 2) {
      return new Action.Fault(
          FindingKind.MISUSE, Misuses.ruleOf(threads, event, culprits.get(1)), null);
    }
    if (event.isRead()) {
      return new Action.Fault(FindingKind.MISUSE, Misuses.unwritten(threads, event), null);
    }
    return event.action() instanceof Action.Fault raised ? raised : Explainer.NEVER_AWAITED;
  }

  /** Adds to a hang the blocks that never got an SM. */
  private Diagnosis withQueue(Diagnosis hang, SampledFinding.Evidence evidence) {
    if (!evidence.held().isEmpty()) {
      Threads threads = evidence.threads();
      int launch = evidence.held().get(0);
      HeldBack why =
          HeldBack.of(threads, launch, evidence.points().stream().map(Point::thread).toList());
      return withUnstarted(
          hang,
          SampleText.block(threads, threads.firstOfLaunch(launch)),
          new Diagnosis.Link(why.cause, why.fix, null));
    } else if (evidence.queued().isEmpty()) {
      return hang;
    }
    String blocks =
        Words.list(
            evidence.queued().stream()
                .map(first -> SampleText.block(evidence.threads(), first))
                .toList(),
            MOST_NAMES);
    Diagnosis.Link link =
        new Diagnosis.Link(
            "A GPU holds "
                + Words.count(
                    hardware.slots(
                        evidence
                            .threads()
                            .program()
                            .launches()
                            .get(evidence.threads().place(evidence.queued().get(0)).launch())),
                    "block")
                + " at a time, and a block keeps its SM until it exits.",
            "Launch no more blocks than fit together, or do not wait for other blocks.",
            null);
    return withUnstarted(hang, blocks, link);
  }

  private static Diagnosis withUnstarted(Diagnosis hang, String blocks, Diagnosis.Link link) {
    return new Diagnosis(
        hang.kind(),
        hang.message() + " " + blocks + " never got an SM.",
        hang.parties(),
        Stream.concat(Stream.of(link), hang.links().stream()).toList(),
        hang.trace(),
        hang.needsWeakMemory(),
        hang.clearedBy());
  }
}
