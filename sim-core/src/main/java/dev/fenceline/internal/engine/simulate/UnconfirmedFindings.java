package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Trace;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Words for what the explainer cannot say: findings in very large runs, and blocks with no SM. */
final class UnconfirmedFindings {
  private static final int MOST_NAMES = 4;

  private UnconfirmedFindings() {}

  /** A finding with its threads and lines, and no execution. */
  static Diagnosis of(RawRun played, Suspect suspect) {
    LaunchIndex layout = played.layout();
    List<ClockedEvent> culprits = suspect.culprits();
    List<Point> points = played.pointsOf(suspect);
    List<String> lines =
        points.stream().map(point -> layout.lineOf(point.thread(), point.pc())).distinct().toList();
    String message;
    IntFunction<String> did;
    if (suspect.kind() == FindingKind.RACE) {
      String memory = layout.names.element(culprits.get(1).event.access());
      message =
          "Data race on "
              + memory
              + ": the accesses at "
              + Words.list(lines, 2)
              + " are not ordered.";
      did = i -> (culprits.get(i).event.isWrite() ? "writes " : "reads ") + memory;
    } else if (suspect.kind() == FindingKind.HANG) {
      message =
          lines.isEmpty()
              ? "Hang: no thread can go on."
              : "Hang: "
                  + Words.count(played.ending().stalls().size(), "thread")
                  + " can never go on from "
                  + Words.list(lines, MOST_NAMES)
                  + ".";
      did = i -> "waits here";
    } else {
      Event event = culprits.get(0).event;
      Action.Fault fault = faultOf(layout, culprits);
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
          (suspect.kind() == FindingKind.MISUSE ? "Misuse at " : "Assertion failed at ")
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
                        layout.nameOf(points.get(i).thread()),
                        did.apply(i),
                        layout.threads.site(points.get(i).thread(), points.get(i).pc())))
            .toList();
    return new Diagnosis(
        suspect.kind(), message, parties, "", new Trace(List.of()), Optional.empty(), List.of());
  }

  private static Action.Fault faultOf(LaunchIndex layout, List<ClockedEvent> culprits) {
    Event event = culprits.get(0).event;
    if (culprits.size() == 2) {
      return new Action.Fault(
          FindingKind.MISUSE, Misuses.ruleOf(layout.threads, event, culprits.get(1).event), null);
    }
    if (event.isRead()) {
      return new Action.Fault(FindingKind.MISUSE, Misuses.UNWRITTEN, null);
    }
    return event.action() instanceof Action.Fault raised ? raised : Explainer.NEVER_AWAITED;
  }

  /** Adds to a hang the blocks that never got an SM. */
  static Diagnosis withQueue(Diagnosis hang, RawRun played, Hardware hardware) {
    if (played.queued().isEmpty()) {
      return hang;
    }
    String blocks =
        Words.list(played.queued().stream().map(played.layout()::nameOfBlock).toList(), MOST_NAMES);
    Diagnosis.Link link =
        new Diagnosis.Link(
            "A GPU holds "
                + Words.count((long) hardware.sms() * hardware.blocksPerSm(), "block")
                + " at a time, and a block keeps its SM until it exits.",
            "Launch no more blocks than fit together, or do not wait for other blocks.",
            null);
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
