package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.SampledTiles;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The forms of a program with smaller tiles in which a suspect may show again. */
final class SampledShapes {
  static final int SEEDS = 24;

  /** Up to here the search gets through the tiles as they are. */
  private static final long FEW_BYTES = 64 << 10;

  private static final int SPARSE = 256;
  private static final int DENSE = 16;

  private SampledShapes() {}

  /** A wrong value needs the data. */
  static boolean suit(Attempt.Suspect suspect) {
    return suspect.tileBytes() > FEW_BYTES && suspect.kind() != FindingKind.ASSERTION;
  }

  /** The cheapest first. */
  static Stream<Program> of(Program program) {
    return Stream.<Supplier<Program>>of(
            () -> SampledTiles.of(program, SPARSE, true),
            () -> SampledTiles.of(program, DENSE, true),
            () -> SampledTiles.of(program, DENSE, false),
            () -> program)
        .map(Supplier::get);
  }

  /** Any other failure may come of the data that is missing. */
  static Report only(Report report, Predicate<Diagnosis> suspected) {
    return report.toBuilder()
        .findings(report.findings().stream().filter(suspected).toList())
        .caveats(
            Stream.concat(report.caveats().stream(), Stream.of("the search stopped at a failure"))
                .distinct()
                .toList())
        .notes(List.of("the trace may leave out most bytes of each tile, and their values"))
        .build();
  }
}
