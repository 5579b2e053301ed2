package dev.fenceline.internal.report.text;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Line;
import dev.fenceline.internal.report.Advice;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Prints advice for a terminal. */
public final class AdviceText {
  private final TerminalPage page;
  private final Advice advice;

  public AdviceText(Advice advice) {
    this(advice, new TerminalPage());
  }

  public AdviceText(Advice advice, TerminalPage page) {
    this.advice = advice;
    this.page = page;
  }

  public String print() {
    Advice.Conclusion conclusion = advice.conclusion();
    if (conclusion instanceof Advice.Repair repair) {
      repair(repair);
    } else if (conclusion instanceof Advice.Review review) {
      review(review);
    } else if (conclusion instanceof Advice.Unfixable unfixable) {
      heading(
          fails(unfixable.remaining())
              + ", and ordering cannot "
              + (isOutcome(unfixable.remaining()) ? "forbid" : "fix")
              + " it");
      page.blank();
      page.wrap(
          0,
          "It remains with every order raised, every scope widened, and fences"
              + (advice.litmus() ? "" : " and block barriers")
              + " wherever they can stand."
              + (unfixable.onAnyMachine()
                  ? " It also happens under sequential consistency, so the protocol itself must change."
                  : ""));
      failure(unfixable.remaining());
    } else if (conclusion instanceof Advice.Unknown unknown) {
      heading(
          unknown.failure().isPresent()
              ? fails(unknown.failure().get()) + "; no repair was found, and none was ruled out"
              : "neither proved nor refuted" + model() + ", so there is no advice");
      unknown.failure().ifPresent(this::failure);
    }
    return page.toString();
  }

  private void heading(String summary) {
    page.wrap(0, advice.litmus() ? "" : advice.verdict() + "  ", advice.name() + ": " + summary);
    boolean proposes =
        advice.conclusion() instanceof Advice.Repair
            || advice.conclusion() instanceof Advice.Review;
    if (!advice.size().isEmpty()) {
      page.wrap(
          2,
          "Established at: ",
          advice.size() + (proposes && !advice.litmus() ? "; other sizes may need more" : ""));
    }
    if (!advice.assumptions().isEmpty()) {
      page.wrap(2, "Assuming: ", String.join(", ", advice.assumptions()));
      FindingText.warn(page, advice.assumptions());
    }
    advice.caveats().forEach(caveat -> page.wrap(2, "Caveat: ", caveat));
  }

  private boolean isOutcome(Advice.Failure failure) {
    return advice.litmus() && failure.kind() == FindingKind.ASSERTION;
  }

  private String fails(Advice.Failure failure) {
    return (isOutcome(failure) ? "allowed" : "fails") + model();
  }

  private String model() {
    return advice.model() == MemoryModel.PTX
        ? " under the PTX model"
        : " under sequential consistency";
  }

  private void failure(Advice.Failure failure) {
    page.blank();
    page.wrap(0, failure.message());
    failure.sites().stream().limit(4).forEach(site -> page.site(6, site));
  }

  /** The heading of a repair with some edits, and the failure that it is for. */
  public void introduce(Advice.Failure failure, int edits) {
    heading(
        fails(failure)
            + "; "
            + Words.count(edits, "edit")
            + (isOutcome(failure) ? " forbid" : " repair")
            + (edits == 1 ? "s it" : " it"));
    failure(failure);
  }

  private void repair(Advice.Repair repair) {
    int count = repair.edits().size();
    introduce(repair.failure(), count);
    page.blank();
    page.wrap(
        0,
        "Repair, checked exhaustively"
            + (count == 1
                ? ":"
                : repair.smallest()
                    ? "; no smaller set of such edits passes:"
                    : "; a smaller one was not ruled out:"));
    edits(repair.edits());
  }

  private void edits(List<Edit> edits) {
    for (int at = 0; at < edits.size(); at++) {
      Edit edit = edits.get(at);
      String action = Character.toUpperCase(edit.action().charAt(0)) + edit.action().substring(1);
      String where =
          edit instanceof Edit.Add add
              ? " this line"
                  + (add.added().isBarrier() ? ", where every thread of the block runs it" : "")
              : "";
      page.wrap(2, (at + 1) + ". ", action + where + thread(edit.line()) + ".");
      page.site(6, edit.line().site());
    }
  }

  /** The threads of a litmus test share their lines. */
  private String thread(Line line) {
    return advice.litmus() ? " in " + line.site().frames().get(0).function() : "";
  }

  private void review(Advice.Review review) {
    int count = review.edits().size();
    heading(
        (advice.litmus() ? "forbidden" : "passes")
            + model()
            + "; "
            + (count > 0
                ? Words.count(count, "ordering") + " can be weaker"
                : review.open().isEmpty()
                    ? "no ordering can be weaker"
                    : "no ordering was shown to be needless"));
    if (count > 0) {
      page.blank();
      page.wrap(
          0,
          count == 1
              ? "Can be weakened, checked exhaustively:"
              : "Can be weakened together, checked exhaustively:");
      edits(review.edits());
    }
    if (!review.needed().isEmpty()) {
      page.blank();
      page.line(0, "Needed:");
      review.needed().forEach(this::need);
    }
    if (!review.open().isEmpty()) {
      page.blank();
      page.line(0, "Not settled:");
      for (Advice.Open open : review.open()) {
        page.wrap(
            2,
            "- ",
            open.use().ordering() + thread(open.use().line()) + ": " + open.reason() + ".");
        page.site(6, open.use().line().site());
      }
    }
  }

  private void need(Advice.Need need) {
    page.wrap(2, "- ", need.use().ordering() + thread(need.use().line()));
    page.site(6, need.use().line().site());
    Map<String, List<String>> byFailure = new LinkedHashMap<>();
    for (Advice.Breakage breakage : need.breakages()) {
      Advice.Failure failure = breakage.failure();
      List<String> unnamed =
          failure.sites().stream()
              .map(Words::line)
              .distinct()
              .filter(line -> !failure.message().contains(line))
              .toList();
      String lines =
          isOutcome(failure) || unnamed.isEmpty() ? "" : " (" + Words.list(unnamed, 3) + ")";
      byFailure
          .computeIfAbsent(
              (breakage.alone() ? "" : ", after the edits above")
                  + ": "
                  + failure.message()
                  + lines,
              unused -> new ArrayList<>())
          .add(breakage.edit() instanceof Edit.Change change ? "as " + change.to() : "without it");
    }
    byFailure.forEach(
        (failure, forms) -> {
          String text = String.join(", or ", forms) + failure;
          page.wrap(4, Character.toUpperCase(text.charAt(0)) + text.substring(1));
        });
  }
}
