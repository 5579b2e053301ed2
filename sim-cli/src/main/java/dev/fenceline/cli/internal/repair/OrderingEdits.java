package dev.fenceline.cli.internal.repair;

import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Trace;
import dev.fenceline.kernel.Order;
import java.util.List;
import java.util.stream.Stream;

/**
 * States the edits that repair a compiled program as defects, so that they can be made in its
 * source.
 */
public final class OrderingEdits {
  private OrderingEdits() {}

  public static Diagnosis asFinding(Advice.Repair repair) {
    Advice.Failure failure = repair.failure();
    List<Diagnosis.Party> parties =
        failure.sites().stream().map(site -> new Diagnosis.Party("", "", site)).toList();
    return Diagnosis.of(failure.kind(), failure.message(), parties, List.of(), new Trace(List.of()))
        .withDefects(repair.edits().stream().flatMap(OrderingEdits::defect).toList());
  }

  private static Stream<Defect> defect(Edit edit) {
    Site site = edit.line().site();
    if (edit instanceof Edit.Change change) {
      String why = "This line's " + change.from() + " must be " + change.to() + ".";
      Order order = change.to().order();
      // Whether plain data may become atomic is for its author to say.
      return Stream.<Defect>of(
              new Defect.WeakOrder(why, site, change.from(), order, change.to().scope()))
          .filter(unused -> change.from().order().isStrong() || order != Order.RELAXED);
    } else if (edit instanceof Edit.Add add) {
      String ptx = add.added().isBarrier() ? SignalPaths.BLOCK_BARRIER : add.added().toString();
      return Stream.of(
          new Defect.NoInstruction(
              "The program lacks a " + add.added() + " here.", ptx, site, add.after()));
    }
    return Stream.empty();
  }
}
