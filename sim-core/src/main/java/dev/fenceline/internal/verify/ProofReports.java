package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.matrix.UnknownProducts;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Sizes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/** The reports of a check that the prover ended, and words for why it gave no proof. */
final class ProofReports {
  private final Program program;
  private final Options options;

  ProofReports(Program program, Options options) {
    this.program = program;
    this.options = options;
  }

  Report of(Attempt.Proved proved) {
    Verdict verdict = Gaps.ifNothingFails(program);
    boolean passes = verdict == Verdict.PASS;
    Reliance.noteFabric(proved.usesFabric(), program, options);
    return Report.builder(program.name(), options.model())
        .size(Sizes.of(program, proved.threadsPerBlock()))
        .verdict(verdict)
        .coverage(passes ? Report.Coverage.EXHAUSTIVE : Report.Coverage.BOUNDED)
        .caveats(Gaps.before(proved.warnings(), program))
        .notes(passes ? notes(proved) : List.of())
        .assumptions(assumptions())
        .executions(1)
        .assertions(proved.assertions())
        .unreached(passes ? proved.unreached() : List.of())
        .build();
  }

  private List<String> notes(Attempt.Proved proved) {
    List<String> notes = new ArrayList<>(Summary.notesOnPass(program));
    if (proved.resident() > 1) {
      notes.add(ResidentBlocks.note(proved.resident()));
    }
    return notes;
  }

  Report outOfTime() {
    return inconclusive(
        options.cancelled().getAsBoolean()
            ? "interrupted while proving"
            : "time ran out while proving; try a longer --timeout, or a smaller size with --set");
  }

  Report outOfMemory() {
    return inconclusive(
        "memory ran out while proving; try a smaller size with --set, or a larger heap with FENCELINE_JAVA_OPTS=-Xmx...");
  }

  Report unsearched(long threads) {
    return inconclusive(
        "%,d threads are too many to search; try a smaller size with --set, or `fenceline simulate`"
            .formatted(threads));
  }

  Report unspecified(Attempt.Refused refused) {
    return inconclusive(whyNoProof(refused));
  }

  String whyNoProof(Attempt attempt) {
    if (attempt instanceof Attempt.Failed failed) {
      Attempt.Suspect suspect = failed.suspects().get(0);
      return "one run seems to have %s at %s, but no search has confirmed it"
          .formatted(withArticle(suspect.kind()), lines(suspect.sites()));
    }
    Attempt.Refused refused = (Attempt.Refused) attempt;
    String word = refused.word() == null ? "a word" : name(refused.word());
    String lines = lines(refused.sites());
    return "one run cannot stand for all: "
        + switch (refused.reason()) {
          case CONTESTED ->
              "%s is contested, as what happens turns on the order of the accesses at %s"
                  .formatted(word, lines);
          case MIXED_SIZES ->
              "%s has strong accesses of two sizes, one of them at %s".formatted(word, lines);
          case ROUNDED ->
              "the float sum in %s is rounded in an order that timing decides (%s)"
                  .formatted(word, lines);
          case RESIDENCY -> "blocks that wait at %s might hold every SM".formatted(lines);
          case ENDLESS -> "the loop at %s does not seem to end".formatted(lines);
          case UNSUPPORTED -> "only the search handles what is done at " + lines;
          case UNSPECIFIED ->
              "what is done at %s turns on %s; not every value of it was tried"
                  .formatted(
                      lines,
                      program.grounds().choices().actedOn().stream()
                          .map(Taint.Origin::words)
                          .findFirst()
                          .orElse("an unspecified value"));
          case UNKNOWN ->
              "what is done at %s turns on %s"
                  .formatted(
                      lines(refused.sites().subList(0, 1)),
                      UnknownProducts.describe(refused.sites().subList(1, refused.sites().size())));
          case RACY_VALUE ->
              "what is done at %s turns on a value that an accepted race leaves open"
                  .formatted(lines(refused.sites().subList(0, 1)));
          case ACCEPTED -> "only the search can go on past the accepted finding at " + lines;
          case TOO_LARGE -> "the program is too large";
        };
  }

  private static String withArticle(FindingKind kind) {
    return switch (kind) {
      case RACE -> "a race";
      case ASSERTION -> "a failed assertion";
      case HANG -> "a hang";
      case MISUSE -> "a misuse";
    };
  }

  private Report inconclusive(String caveat) {
    return Report.builder(program.name(), options.model())
        .size(Sizes.of(program))
        .caveats(List.of(caveat))
        .assumptions(assumptions())
        .build();
  }

  private List<String> assumptions() {
    return Assumptions.parse(options.assumptions()).stream().map(Grant::toString).toList();
  }

  private String name(Attempt.Word word) {
    Region region = program.regions().get(word.region());
    return "%s[%d]%s"
        .formatted(
            region.name(),
            word.offset() / region.type().bytes(),
            region.gpu() == Region.NO_GPU ? "" : " on GPU " + region.gpu());
  }

  private static String lines(Collection<Site> sites) {
    return sites.stream()
        .map(site -> site.file() + ":" + site.line())
        .collect(Collectors.joining(" and "));
  }
}
