package dev.fenceline.cli.internal.witness;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.OutcomeTable;
import dev.fenceline.internal.report.Picture;
import dev.fenceline.internal.report.Report;

/** How a witness spells constants. These words are the format; the Java names are not. */
final class Spellings {
  private Spellings() {}

  static String model(MemoryModel model) {
    return switch (model) {
      case PTX -> "ptx";
      case SC -> "sc";
    };
  }

  static String verdict(Verdict verdict) {
    return switch (verdict) {
      case PASS -> "pass";
      case FAIL -> "fail";
      case INCONCLUSIVE -> "inconclusive";
    };
  }

  static String coverage(Report.Coverage coverage) {
    return switch (coverage) {
      case EXHAUSTIVE -> "exhaustive";
      case BOUNDED -> "bounded";
      case SAMPLED -> "sampled";
    };
  }

  static String kind(FindingKind kind) {
    return switch (kind) {
      case RACE -> "race";
      case ASSERTION -> "assertion";
      case HANG -> "hang";
      case MISUSE -> "misuse";
    };
  }

  static String trial(Diagnosis.Trial trial) {
    return switch (trial) {
      case NOT_TRIED -> "not-tried";
      case PASSED -> "passed";
      case ANOTHER_FAILURE -> "another-failure";
      case UNDECIDED -> "undecided";
      case FAILED -> "failed";
    };
  }

  static String status(OutcomeTable.Status status) {
    return switch (status) {
      case ALLOWED -> "allowed";
      case FORBIDDEN -> "forbidden";
      case UNKNOWN -> "unknown";
    };
  }

  static String relation(Picture.Relation relation) {
    return switch (relation) {
      case PROGRAM_ORDER -> "program-order";
      case DEPENDENCY -> "dependency";
      case READS_FROM -> "reads-from";
      case COHERENCE -> "coherence";
      case FROM_READ -> "from-read";
      case SYNCHRONISES -> "synchronises";
      case BARRIER -> "barrier";
      case MISSING -> "missing";
      case CONFLICT -> "conflict";
      case WAITS_FOR -> "waits-for";
    };
  }
}
