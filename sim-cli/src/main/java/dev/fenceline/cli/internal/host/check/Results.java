package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.verify.BatchVerifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Picks one of the results of a batch for a run, and says how they differ. */
final class Results {
  /** A word that two results differ in. */
  private record Difference(Region region, long address, int bytes, long own, long other) {
    String name() {
      return "%s[%d]".formatted(region.name(), Region.offsetOf(address) / bytes);
    }

    /** What type it has is not known. Small integers are no likely floats. */
    static String show(long bits) {
      float real = Float.intBitsToFloat((int) bits);
      boolean likely = Math.abs(real) > 1e-20 && Math.abs(real) < 1e20;
      return likely ? "0x%08x (%s as a float)".formatted(bits, real) : Integer.toString((int) bits);
    }
  }

  private final ProgramCheck check;
  private final List<Queued> tasks;
  private final List<Region> regions;

  Results(ProgramCheck check, List<Queued> tasks, Program program) {
    this.check = check;
    this.tasks = tasks;
    regions = program.regions();
  }

  /** None if the batch is to leave its marks. */
  Optional<Effect> choose(int point, BatchVerifier verifier) {
    Optional<Effect> chosen = check.decisions.resultAt(point, () -> list(verifier));
    chosen.ifPresent(
        own ->
            check.decisions.resultsAt(point).stream()
                .flatMap(
                    other -> difference(own, other).map(word -> Map.entry(other, word)).stream())
                .findFirst()
                .ifPresent(entry -> describe(point, own, entry.getKey(), entry.getValue())));
    return chosen;
  }

  private List<Effect> list(BatchVerifier verifier) {
    BatchVerifier.Variants variants = verifier.variants();
    List<Effect> effects = variants.effects();
    if (!variants.complete()) {
      Diagnosis.Party observer = check.observer;
      String values =
          effects.stream()
              .flatMap(other -> difference(effects.get(0), other).stream())
              .findFirst()
              .map(
                  word ->
                      ": %s can be %s or %s"
                          .formatted(
                              word.name(),
                              Difference.show(word.own()),
                              Difference.show(word.other())))
              .orElse("");
      check.findings.doubt(
          "%s values that depend on the order of the threads in %s, and they are too many to try each%s"
              .formatted(
                  observer == null
                      ? "a later kernel uses"
                      : observer.thread() + " at " + Words.line(observer.site()) + " reads back",
                  BatchRunner.describe(tasks),
                  values));
    }
    return effects;
  }

  private void describe(int point, Effect own, Effect other, Difference word) {
    List<Diagnosis.Party> parties = new ArrayList<>();
    writer(own, word)
        .ifPresent(
            site ->
                parties.add(
                    new Diagnosis.Party(
                        "A thread",
                        "writes "
                            + word.name()
                            + " last, and leaves "
                            + Difference.show(word.own()),
                        site)));
    writer(other, word)
        .ifPresent(
            site ->
                parties.add(
                    new Diagnosis.Party(
                        "Another",
                        "could have been last, and left " + Difference.show(word.other()),
                        site)));
    check.decisions.describe(
        point,
        "%s is %s after %s; it can also be %s"
            .formatted(
                word.name(),
                Difference.show(word.own()),
                BatchRunner.describe(tasks),
                Difference.show(word.other())),
        parties);
  }

  private static Optional<Site> writer(Effect effect, Difference word) {
    return effect.lastWrites().entrySet().stream()
        .filter(write -> Math.abs(write.getKey() - word.address()) <= word.bytes())
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private Optional<Difference> difference(Effect own, Effect other) {
    for (Map.Entry<Integer, Image> entry : own.after().entrySet()) {
      Region region = regions.get(entry.getKey());
      Image mine = entry.getValue();
      Image others = other.after().getOrDefault(entry.getKey(), requireNonNull(region.image()));
      for (long page = 0; page < mine.bytes(); page += Image.PAGE) {
        long end = mine.agreesAt(page, others) ? page : Math.min(mine.bytes(), page + Image.PAGE);
        for (long at = page; at < end; at += Integer.BYTES) {
          long one = mine.bits(at, Integer.BYTES);
          long two = others.bits(at, Integer.BYTES);
          if (one != two) {
            return Optional.of(
                new Difference(
                    region, Region.address(entry.getKey(), at), Integer.BYTES, one, two));
          }
        }
      }
    }
    return Optional.empty();
  }
}
