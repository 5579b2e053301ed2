package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Choices;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Checks a program with each lane that may be elected, and with lanes converged as well as alone.
 */
public final class Alternatives {
  /** Up to so many threads, it is quick to try every lane. */
  private static final long EVERY_LANE = 256;

  /** Clocks that undo an index, that follow it, and that have nothing to do with it. */
  private static final List<Integer> SKEWS = List.of(-1, 1, 1_000_003);

  /** Checks one reading of the program. */
  @FunctionalInterface
  interface Check {
    Report of(Program program, Options options, Deadline deadline);
  }

  /** One way for things to turn out. */
  private record Way(int lane, boolean converged, int skew) {
    Way(int lane, boolean converged) {
      this(lane, converged, 0);
    }

    Optional<Program> of(Program program) {
      return program
          .grounds()
          .choosing(new Choices(lane, converged, skew))
          .map(other -> other.withName(program.name()));
    }

    Options resizing(Options options) {
      return options.withResizer(options.resizer().andThen(small -> of(small).orElse(small)));
    }

    String describe(Choices asked) {
      String elected =
          lane == Choices.LAST_LANE
              ? "its last lane"
              : lane == 0 ? "its first lane" : "lane " + lane;
      List<String> parts = new ArrayList<>();
      if (asked.elects()) {
        parts.add("elect.sync picks " + elected);
      }
      if (asked.groups()) {
        parts.add(
            converged ? "lanes reach activemask together" : "each lane reaches activemask alone");
      }
      if (skew != 0) {
        parts.add("the blocks' clocks differ");
      }
      return String.join(" and ", parts);
    }
  }

  private static final Way USUAL = new Way(Choices.LAST_LANE, false);

  private Alternatives() {}

  /** The first reading of a program that fails, or else the program itself. */
  public static Program failing(Program program, Options options) {
    if (!program.grounds().choices().matter()) {
      return program;
    }
    Options brief =
        options.withCancelled(new Deadline(options.timeout().dividedBy(4), options.cancelled()));
    return Stream.concat(
            Stream.of(program), others(program).stream().flatMap(way -> way.of(program).stream()))
        .takeWhile(unused -> !brief.cancelled().getAsBoolean())
        .filter(each -> QuickCheck.asGiven(each, brief).verdict() == Verdict.FAIL)
        .findFirst()
        .orElse(program);
  }

  /** The first failure, or else the first doubt, or else the pass. */
  static Report check(Program program, Options options, Deadline deadline, Check check) {
    Choices asked = program.grounds().choices();
    // The lanes that run together may well fail, however long a search of lone ones would take.
    Deadline share =
        asked.groups() ? new Deadline(options.timeout().dividedBy(2), deadline) : deadline;
    Report result = check.of(program, options, share);
    if (asked.readsClock()
        && result.verdict() == Verdict.INCONCLUSIVE
        && turnsOn(Taint.Origin.CLOCK, result)) {
      for (int skew : SKEWS) {
        Way way = new Way(USUAL.lane, USUAL.converged, skew);
        Optional<Program> other = deadline.getAsBoolean() ? Optional.empty() : way.of(program);
        Report report =
            other.isEmpty() ? result : check.of(other.get(), way.resizing(options), deadline);
        if (report.verdict() == Verdict.FAIL) {
          return failingWhen(report, way.describe(asked));
        }
      }
    }
    if (!asked.matter()) {
      return result;
    } else if (result.verdict() == Verdict.FAIL) {
      return failingWhen(result, USUAL.describe(asked));
    }
    for (Way way : others(program)) {
      boolean mayShowMore = way.converged || turnsOn(Taint.Origin.ELECTED_LANE, result);
      if (result.verdict() != Verdict.PASS && (!mayShowMore || deadline.getAsBoolean())) {
        continue;
      }
      Optional<Program> other = way.of(program);
      if (other.isEmpty()) {
        return undecided(
            result,
            "elect.sync and activemask were tried with one outcome only; run `check` on the source");
      }
      Report report = check.of(other.get(), way.resizing(options), deadline);
      if (report.verdict() == Verdict.FAIL && !(way.converged && onlyHangs(report))) {
        return failingWhen(report, way.describe(asked));
      } else if (report.verdict() == Verdict.FAIL && result.verdict() == Verdict.PASS) {
        result =
            undecided(
                result,
                "lanes that were made to reach activemask together hang; a GPU need not keep them together");
      } else if (result.verdict() == Verdict.PASS && report.verdict() != Verdict.PASS) {
        result = report;
      }
    }
    return result;
  }

  private static List<Way> others(Program program) {
    Choices asked = program.grounds().choices();
    IntStream lanes = IntStream.of(Choices.LAST_LANE);
    if (asked.elects()) {
      int widest =
          program.launches().stream()
              .filter(launch -> !launch.blocks().isEmpty())
              .mapToInt(launch -> launch.blocks().get(0).threads().size())
              .max()
              .orElse(1);
      boolean samples =
          Sizes.threads(program) > EVERY_LANE
              && program.grounds().holds(Assumption.FIRST_OR_LAST_ELECTED);
      lanes =
          IntStream.concat(
              lanes, IntStream.range(0, samples ? 1 : Math.min(Machine.WARP, widest) - 1));
    }
    return lanes
        .boxed()
        .flatMap(lane -> Stream.of(new Way(lane, false), new Way(lane, true)))
        .filter(way -> !way.equals(USUAL) && (asked.groups() || !way.converged))
        .toList();
  }

  private static boolean turnsOn(Taint.Origin origin, Report report) {
    return report.caveats().stream().anyMatch(why -> why.contains(origin.words()));
  }

  private static boolean onlyHangs(Report report) {
    return report.findings().stream().allMatch(finding -> finding.kind() == FindingKind.HANG);
  }

  private static Report failingWhen(Report failure, String when) {
    return changed(
        failure,
        Verdict.FAIL,
        failure.coverage(),
        failure.caveats(),
        Stream.concat(failure.notes().stream(), Stream.of("in this execution " + when)).toList());
  }

  private static Report undecided(Report report, String why) {
    return changed(
        report,
        Verdict.INCONCLUSIVE,
        Report.Coverage.BOUNDED,
        Stream.concat(Stream.of(why), report.caveats().stream()).toList(),
        List.of());
  }

  private static Report changed(
      Report report,
      Verdict verdict,
      Report.Coverage coverage,
      List<String> caveats,
      List<String> notes) {
    return report.toBuilder()
        .verdict(verdict)
        .coverage(coverage)
        .caveats(caveats)
        .notes(notes)
        .unreached(List.of())
        .build();
  }
}
