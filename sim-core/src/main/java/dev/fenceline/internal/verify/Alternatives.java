package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Cancellations;
import dev.fenceline.internal.program.Choices;
import dev.fenceline.internal.program.Election;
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
 * Checks a program with each lane that may be elected, with lanes converged as well as alone, and
 * with each way in which its clusters may cancel one another.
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
  private record Way(Election election, boolean converged, int skew, Cancellations cancellations) {
    Way(Election election, boolean converged) {
      this(election, converged, 0, Cancellations.USUAL);
    }

    Optional<Program> of(Program program) {
      return program
          .grounds()
          .choosing(new Choices(election, converged, skew, cancellations))
          .map(other -> other.withName(program.name()));
    }

    Options resizing(Options options) {
      return options.withResizer(options.resizer().andThen(small -> of(small).orElse(small)));
    }

    String describe(Choices asked) {
      List<String> parts = new ArrayList<>();
      if (asked.elects()) {
        parts.add(election.describe());
      }
      if (asked.cancels()) {
        parts.add(cancellations.describe());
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

  private static final Way USUAL = new Way(Election.USUAL, false);

  private Alternatives() {}

  /** The first reading of a program that fails, or else the program itself. */
  public static Program failing(Program program, Options options) {
    if (!program.grounds().choices().matter()) {
      return program;
    }
    Options brief =
        options.withCancelled(new Deadline(options.timeout().dividedBy(4), options.cancelled()));
    return Stream.concat(
            Stream.of(program),
            others(program, false).stream().flatMap(way -> way.of(program).stream()))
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
    List<Taint.Origin> doubted =
        result.verdict() == Verdict.INCONCLUSIVE ? asked.actedOn() : List.of();
    if (asked.readsClock() && doubted.contains(Taint.Origin.CLOCK)) {
      for (int skew : SKEWS) {
        Way way = new Way(USUAL.election, USUAL.converged, skew, USUAL.cancellations);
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
    boolean coversMasks =
        doubted.contains(Taint.Origin.ELECTED_LANE)
            && program.grounds().holds(Assumption.MASKS_IN_PAIRS);
    // Where every way is tried, one that the kernel does not keep to says nothing.
    boolean triesAll = asked.cancels() && mostClusters(program) <= Cancellations.FEW;
    boolean replaces = coversMasks || (triesAll && isImpossible(result));
    for (Way way : others(program, coversMasks)) {
      boolean mayShowMore =
          replaces
              || way.converged
              || asked.cancels()
              || (!coversMasks && doubted.contains(Taint.Origin.ELECTED_LANE));
      if (result.verdict() != Verdict.PASS && (!mayShowMore || deadline.getAsBoolean())) {
        continue;
      }
      Optional<Program> other = way.of(program);
      if (other.isEmpty()) {
        return undecided(
            result,
            (asked.cancels() ? "try_cancel was" : "elect.sync and activemask were")
                + " tried with one outcome only; run `check` on the source");
      }
      Report report = check.of(other.get(), way.resizing(options), deadline);
      if (report.verdict() == Verdict.FAIL && !(way.converged && onlyHangs(report))) {
        return failingWhen(report, way.describe(asked));
      } else if (report.verdict() == Verdict.FAIL
          && (replaces || result.verdict() == Verdict.PASS)) {
        replaces = false;
        result =
            undecided(
                result,
                "lanes that were made to reach activemask together hang; a GPU need not keep them together");
      } else if (!(triesAll && isImpossible(report))
          && report.verdict() != Verdict.FAIL
          && (replaces || (result.verdict() == Verdict.PASS && report.verdict() != Verdict.PASS))) {
        result = report;
        replaces = false;
      }
    }
    return result.verdict() == Verdict.PASS
            && asked.cancels()
            && !triesAll
            && !program.grounds().holds(Assumption.SAMPLED_CANCELLATIONS)
        ? undecided(
            result,
            "only some of the ways in which over 4 clusters may cancel one another were tried")
        : result;
  }

  private static List<Way> others(Program program, boolean coversMasks) {
    Choices asked = program.grounds().choices();
    List<Cancellations> shares =
        asked.cancels() ? Cancellations.of(mostClusters(program)) : List.of(Cancellations.USUAL);
    List<Election> elections =
        asked.elects() ? elections(program, coversMasks) : List.of(Election.USUAL);
    // A kernel may not keep to the usual way, so each lane is also tried with no cancelling.
    Stream<Way> ofLanes =
        elections.stream()
            .flatMap(
                election ->
                    Stream.of(false, true)
                        .flatMap(
                            converged ->
                                shares.stream()
                                    .limit(2)
                                    .map(share -> new Way(election, converged, 0, share))));
    return Stream.concat(
            ofLanes, shares.stream().map(share -> new Way(elections.get(0), false, 0, share)))
        .distinct()
        .filter(way -> !way.equals(USUAL) && (asked.groups() || !way.converged))
        .toList();
  }

  private static List<Election> elections(Program program, boolean coversMasks) {
    int widest =
        program.launches().stream()
            .filter(launch -> !launch.blocks().isEmpty())
            .mapToInt(launch -> launch.blocks().get(0).threads().size())
            .max()
            .orElse(1);
    int lanes = Math.min(Machine.WARP, widest);
    boolean samples =
        (Sizes.threads(program) > EVERY_LANE || usesTensorCores(program))
            && program.grounds().holds(Assumption.FIRST_OR_LAST_ELECTED);
    Stream<Election> plain =
        IntStream.concat(
                IntStream.of(Election.LAST_LANE), IntStream.range(0, samples ? 1 : lanes - 1))
            .mapToObj(lane -> Election.of(lane, coversMasks));
    return Stream.concat(plain, Election.mixed(coversMasks ? lanes : 0)).toList();
  }

  /** Each check of such a kernel takes long, however few its threads. */
  private static boolean usesTensorCores(Program program) {
    return program.launches().stream()
        .filter(launch -> !launch.blocks().isEmpty())
        .flatMap(launch -> launch.blocks().get(0).threads().get(0).instructions().stream())
        .anyMatch(ProxyRule::feedsTensorCores);
  }

  private static long mostClusters(Program program) {
    return program.launches().stream()
        .filter(launch -> !launch.blocks().isEmpty())
        .mapToLong(launch -> launch.blocks().get(launch.blocks().size() - 1).cluster() + 1L)
        .max()
        .orElse(1);
  }

  private static boolean isImpossible(Report report) {
    return report.caveats().stream().anyMatch(why -> why.contains(Cancellations.IMPOSSIBLE));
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
