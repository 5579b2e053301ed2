package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.prove.ProofProperties.Drawn;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.verify.BatchVerifier;
import dev.fenceline.internal.verify.Options;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;

/**
 * Holds what a batch is said to do to memory against the search with no reductions: its footprint
 * has every access, and each byte that can differ has a mark.
 */
class EffectPropertyTest {
  private static final long FIRST = Long.getLong("fenceline.firstSeed", 0);
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 60);

  /** How often a check may look at the time, which ends it alike on every machine. */
  private static final long WORK = 200;

  @Test
  void ofProtocols() {
    hold(ProverPropertyTest::protocol, false);
  }

  @Test
  void ofAtomicsInAnyOrder() {
    hold(RandomAtomics::new, false);
  }

  @Test
  void ofAcceptedRaces() {
    hold(
        seed ->
            new ProofProperties.Plain(
                new RandomRaces(seed).program, Options.DEFAULT.model(), List.of()),
        true);
  }

  private static void hold(LongFunction<Drawn> draw, boolean acceptsRaces) {
    Map<Long, String> wrong = new TreeMap<>();
    int compared = 0;
    for (long seed = FIRST; seed < FIRST + PROGRAMS; seed++) {
      Drawn drawn = draw.apply(seed);
      Program program = withImages(drawn.program());
      Options options =
          ProofProperties.unreduced(drawn)
              .withoutFollowUps()
              .withAcceptance((kind, sites) -> acceptsRaces && kind == FindingKind.RACE);
      BatchVerifier.Result result = verifier(program, options.withReductions(true)).check();
      if (result.report().verdict() != Verdict.PASS) {
        continue;
      }
      Effect claimed = requireNonNull(result.effect());
      List<Effect> all = verifier(program, options).variants().effects();
      List<String> faults = new ArrayList<>();
      all.forEach(real -> compare(real, claimed, program.regions(), faults));
      if (claimed.varies()) {
        BatchVerifier.Variants listed = verifier(program, options.withReductions(true)).variants();
        for (Effect real : listed.complete() ? all : List.<Effect>of()) {
          if (listed.effects().stream()
              .noneMatch(one -> one.leavesSameAs(real, program.regions()))) {
            faults.add("a result is not listed");
          }
        }
      }
      compared += all.isEmpty() ? 0 : 1;
      if (!faults.isEmpty()) {
        wrong.put(seed, (result.proved() ? "proved: " : "searched: ") + faults.get(0));
      }
    }
    assertThat(wrong).isEmpty();
    assertThat(compared).isGreaterThan(PROGRAMS / 5);
  }

  private static void compare(
      Effect real, Effect claimed, List<Region> regions, List<String> faults) {
    requireWithin(real.footprint().accessed(), claimed.footprint().accessed(), "access", faults);
    requireWithin(real.footprint().written(), claimed.footprint().written(), "write", faults);
    real.after()
        .forEach(
            (region, image) -> {
              Image said =
                  claimed.after().getOrDefault(region, requireNonNull(regions.get(region).image()));
              for (long at = 0; at < image.bytes(); at++) {
                if (said.taint(at, 1) == null
                    && (image.taint(at, 1) != null || image.bits(at, 1) != said.bits(at, 1))) {
                  faults.add("no mark on byte " + at + " of " + regions.get(region).name());
                }
              }
            });
  }

  private static void requireWithin(Ranges real, Ranges claimed, String what, List<String> faults) {
    real.forEach(
        (start, end) -> {
          for (long at = start; at < end; at++) {
            if (claimed.next(at) != at) {
              faults.add("no %s of %x".formatted(what, at));
            }
          }
        });
  }

  private static BatchVerifier verifier(Program program, Options options) {
    AtomicLong looks = new AtomicLong();
    return new BatchVerifier(program, options.withCancelled(() -> looks.incrementAndGet() > WORK));
  }

  private static Program withImages(Program program) {
    List<Region> regions = new ArrayList<>();
    for (Region region : program.regions()) {
      byte[] bytes = new byte[(int) region.bytes()];
      for (int at = 0; at < bytes.length; at++) {
        bytes[at] = (byte) region.initialBits(at, 1);
      }
      Image image = Image.unwritten(bytes.length).edit().write(0, bytes, 0, bytes.length).build();
      regions.add(
          region.space() == Region.Space.SHARED || region.isAlias()
              ? region
              : Region.of(
                  region.name(), region.space(), region.gpu(), region.type(), image, Map.of()));
    }
    return new Program(program.name(), program.machine(), regions, program.launches(), null);
  }
}
