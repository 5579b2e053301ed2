package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.SampledTiles;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The forms of a program with smaller tiles in which a suspect may show again. */
final class SampledShapes {
  private static final int SEEDS = 24;

  /** Up to here the search gets through the tiles as they are. */
  private static final long SEARCHED_BYTES = 2 << 10;

  /** Up to here the simulator does. */
  private static final long SIMULATED_BYTES = 64 << 10;

  private static final int SPARSE = 256;
  private static final int DENSE = 16;

  private SampledShapes() {}

  static boolean suit(Attempt.Suspect suspect) {
    return suspect.tileBytes() > SEARCHED_BYTES;
  }

  /** The cheapest first. A wrong value needs the data. */
  static Stream<Program> of(Program program, Attempt.Suspect suspect) {
    if (suspect.tileBytes() <= SIMULATED_BYTES || suspect.kind() == FindingKind.ASSERTION) {
      return Stream.empty();
    }
    return Stream.<Supplier<Program>>of(
            () -> SampledTiles.of(program, SPARSE, true),
            () -> SampledTiles.of(program, DENSE, true),
            () -> SampledTiles.of(program, DENSE, false))
        .map(Supplier::get);
  }

  /**
   * The first run with a suspected failure. Its schedule is not reduced, as nobody is to repeat it.
   */
  static Optional<Report> simulate(
      Program program, Options options, Predicate<Diagnosis> suspected) {
    Sampler sampler =
        new Sampler(
            program,
            options.withEnough(found -> found.stream().anyMatch(suspected)),
            Costs.DEFAULT);
    try {
      for (int seed = 1; seed <= SEEDS && !options.cancelled().getAsBoolean(); seed++) {
        Report report =
            sampler
                .run(
                    seed == 1 ? Schedule.realistic(seed) : Schedule.hunting(seed),
                    TraceListener.NONE)
                .report();
        if (report.findings().stream().anyMatch(suspected)) {
          return Optional.of(report);
        }
      }
    } catch (OutOfMemoryError full) {
      // The search may yet do with less.
    }
    return Optional.empty();
  }

  /** Any other failure may come of the data that is missing. */
  static Report only(Report report, Predicate<Diagnosis> suspected, boolean sampled) {
    return report.toBuilder()
        .findings(report.findings().stream().filter(suspected).toList())
        .caveats(
            Stream.concat(report.caveats().stream(), Stream.of("the search stopped at a failure"))
                .distinct()
                .toList())
        .notes(
            sampled
                ? List.of("the trace leaves out most bytes of each tile, and their values")
                : List.of())
        .build();
  }
}
