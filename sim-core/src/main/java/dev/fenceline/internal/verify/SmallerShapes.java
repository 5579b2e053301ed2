package dev.fenceline.internal.verify;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Sizes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Uses smaller shapes of a program to say more about one that is too large to search. */
final class SmallerShapes {
  private static final String PHASE = "looking for a smaller shape";
  private static final int SEEDS = 8;

  /** Blocks go first, since each later try is then cheap. */
  private static final List<String> KEYS = List.of("blocks", "nodes", "gpus", "threads", "repeat");

  private static final List<String> SLOT_KEYS = List.of("blocksPerSm", "sms");

  private static final List<String> GROWING_KEYS =
      List.of("gpus", "blocks", "threads", "nodes", "repeat");

  private static final int MOST_GROWTH = 2;

  /**
   * @param partial whether some blocks have been left out
   */
  private record Shape(Map<String, Integer> sizes, Program program, boolean partial) {
    Shape(Map<String, Integer> sizes, Program program) {
      this(sizes, program, false);
    }
  }

  /**
   * @param searched whether the search came to its end, so that a larger one may too
   */
  private record Confirmation(Optional<Report> report, boolean searched) {}

  private final Shape asked;
  private final Options options;
  private final Deadline deadline;

  SmallerShapes(Program program, Options options, Deadline deadline) {
    asked = new Shape(options.resizer().sizes(), program);
    this.options = options;
    this.deadline = deadline;
  }

  /**
   * Has a failure of the full shape confirmed by the axioms and explained, at the smallest shape
   * that fails in the same way.
   */
  Optional<Report> show(Attempt.Suspect suspect) {
    // A kernel on tiles needs all its threads, and each size that is tried reads it again.
    if (SampledShapes.suit(suspect)) {
      Optional<Report> few = showInFewBlocks(asked, suspect);
      if (few.isPresent() || Sizes.threads(asked.program()) <= Verifier.SOON_SEARCHED) {
        return few.or(() -> confirm(asked, suspect, deadline).report());
      }
    }
    Shape shape =
        new SmallerShapes(
                asked.program(), options, new Deadline(options.timeout().dividedBy(4), deadline))
            .shrink(asked, suspect, true);
    if (Sizes.threads(shape.program()) > Verifier.SOON_SEARCHED) {
      shape = shrink(shape, suspect, false);
    }
    Optional<Report> few = showInFewBlocks(shape, suspect);
    if (few.isPresent()) {
      return few;
    }
    Confirmation smallest = confirm(shape, suspect, deadline);
    // A program that is soon searched itself loses nothing by a suspect that stays unconfirmed.
    return smallest.report().isEmpty()
            && smallest.searched()
            && Sizes.threads(asked.program()) > Verifier.SOON_SEARCHED
        ? showNear(shape, suspect)
        : smallest.report();
  }

  /** For a shape that would not shrink, as that of a whole program never does. */
  private Optional<Report> showInFewBlocks(Shape shape, Attempt.Suspect suspect) {
    Program whole = shape.program();
    if (Sizes.threads(whole) <= Verifier.SMALL) {
      return Optional.empty();
    }
    return (shape.sizes().equals(asked.sizes())
            ? Optional.of(suspect)
            : alike(whole, suspect, false))
        .stream()
            .flatMap(own -> FewerBlocks.around(own, whole))
            .filter(few -> failsAlike(few, whole, suspect, false))
            .findFirst()
            .flatMap(
                few -> confirm(new Shape(shape.sizes(), few, true), suspect, deadline).report());
  }

  /**
   * The prover suspects more than can happen, so the smallest shape that it suspects may lack a
   * party that the real failure needs.
   */
  private Optional<Report> showNear(Shape smallest, Attempt.Suspect suspect) {
    Deadline share = new Deadline(options.timeout().dividedBy(4), deadline);
    for (Map<String, Integer> sizes : near(smallest.sizes())) {
      if (share.getAsBoolean()) {
        break;
      }
      Deadline each = new Deadline(options.timeout().dividedBy(8), share);
      Optional<Report> report =
          at(sizes)
              .filter(program -> failsAlike(program, asked.program(), suspect, false))
              .flatMap(program -> confirm(new Shape(sizes, program), suspect, each).report());
      if (report.isPresent()) {
        return report;
      }
    }
    return Optional.empty();
  }

  /** Each size in turn a little larger, and then all of them, within those that were asked for. */
  private Set<Map<String, Integer>> near(Map<String, Integer> smallest) {
    Set<Map<String, Integer>> near = new LinkedHashSet<>();
    for (int more = 1; more <= MOST_GROWTH; more++) {
      Map<String, Integer> all = new LinkedHashMap<>(smallest);
      for (String key : GROWING_KEYS) {
        if (smallest.containsKey(key)) {
          int size = Math.min(smallest.get(key) + more, requireNonNull(asked.sizes().get(key)));
          Map<String, Integer> one = new LinkedHashMap<>(smallest);
          one.put(key, size);
          near.add(one);
          all.put(key, size);
        }
      }
      near.add(all);
    }
    near.remove(smallest);
    return near;
  }

  private Confirmation confirm(Shape shape, Attempt.Suspect suspect, Deadline until) {
    Program small = shape.program();
    options.pace().progress().phase("confirming a failure", Double.NaN);
    Optional<Report> sampled =
        SampledShapes.suit(suspect) ? confirmOnSamples(shape, suspect, until) : Optional.empty();
    if (sampled.isPresent()) {
      return new Confirmation(sampled, false);
    }
    if (Sizes.threads(small) > (shape.partial() ? Verifier.SMALL : Verifier.SOON_SEARCHED)) {
      Optional<Report> run = confirmInOneRun(shape, suspect, until);
      if (run.isPresent()) {
        return new Confirmation(run, false);
      }
    }
    Report report = null;
    boolean searched = false;
    if (Sizes.threads(small) <= Verifier.MOST_SEARCHED) {
      Exploration exploration =
          new Exploration(
              small,
              options,
              keys -> keys.stream().anyMatch(key -> confirms(key.kind(), key.sites(), suspect)));
      // A shape that would not shrink may swamp the search, and the simulator must then have time.
      int share =
          Sizes.threads(small) > Verifier.SMALL
                  && Sizes.threads(asked.program()) <= Verifier.MOST_SEARCHED
              ? 8
              : 2;
      report = exploration.run(new Deadline(options.timeout().dividedBy(share), until));
      searched = exploration.finished();
      if (searched
          && !confirms(report, suspect)
          && report.coverage() == Report.Coverage.EXHAUSTIVE) {
        return new Confirmation(Optional.empty(), true);
      }
    }
    if ((report == null || !confirms(report, suspect)) && !until.getAsBoolean()) {
      report =
          Sampler.sample(
              small,
              options
                  .withCancelled(until)
                  .withEnough(found -> found.stream().anyMatch(one -> confirms(one, suspect))),
              SEEDS);
      report = report.withCaveats(List.of("the search stopped at a failure"));
    }
    return new Confirmation(
        report != null && confirms(report, suspect)
            ? Optional.of(forAskedShape(report, shape, suspect))
            : Optional.empty(),
        searched);
  }

  /** A search of so many threads seldom gets to the end of one execution. */
  private Optional<Report> confirmInOneRun(Shape shape, Attempt.Suspect suspect, Deadline until) {
    Options simulating =
        options
            .withCancelled(until)
            .withEnough(found -> found.stream().anyMatch(one -> confirms(one, suspect)));
    return alike(shape.program(), suspect, false).stream()
        .flatMap(own -> FewerBlocks.schedules(own, shape.program()))
        .takeWhile(unused -> !until.getAsBoolean())
        .map(
            schedule ->
                new Sampler(shape.program(), simulating, Costs.DEFAULT)
                    .run(schedule, TraceListener.NONE)
                    .report())
        .filter(report -> confirms(report, suspect))
        .findFirst()
        .map(
            report ->
                forAskedShape(
                    report.withCaveats(List.of("the search stopped at a failure")),
                    shape,
                    suspect));
  }

  /** A search makes an event of each word of a tile, so the simulator goes first. */
  private Optional<Report> confirmOnSamples(Shape shape, Attempt.Suspect suspect, Deadline until) {
    Options simulating = options.withCancelled(new Deadline(options.timeout().dividedBy(3), until));
    Optional<Program> sample =
        SampledShapes.of(shape.program(), suspect)
            .filter(one -> failsOnlyAlike(one, suspect))
            .findFirst();
    return SampledShapes.simulate(
            sample.orElse(shape.program()), simulating, found -> confirms(found, suspect))
        .map(
            report ->
                forAskedShape(
                    SampledShapes.only(
                        report, found -> confirms(found, suspect), sample.isPresent()),
                    shape,
                    suspect));
  }

  private boolean failsOnlyAlike(Program program, Attempt.Suspect suspect) {
    try {
      return Verifier.prover(options, deadline, PHASE).refuteBriefly(program, false)
              instanceof Attempt.Failed failed
          && failed.suspects().stream().allMatch(found -> isAlike(found, suspect));
    } catch (Budget.Spent gaveUp) {
      return false;
    }
  }

  private Optional<Program> at(Map<String, Integer> sizes) {
    return options.resizer().at(sizes).map(sized -> Assumptions.applied(sized, options));
  }

  /** Grows a small shape for as long as it gets a verdict, and says how far that went. */
  Optional<String> largestDecided() {
    Map<String, Integer> sizes = new LinkedHashMap<>(asked.sizes());
    List<String> growing =
        Stream.of("threads", "blocks", "gpus", "nodes").filter(sizes::containsKey).toList();
    growing.forEach(key -> sizes.merge(key, key.equals("nodes") ? 1 : 2, Math::min));
    String decided = null;
    Set<Map<String, Integer>> tried = new HashSet<>(Set.of(asked.sizes()));
    for (int turn = 0; !sizes.equals(asked.sizes()) && !deadline.getAsBoolean(); turn++) {
      options.pace().progress().phase(PHASE, Double.NaN);
      Optional<Program> program =
          tried.add(Map.copyOf(sizes)) ? options.resizer().at(Map.copyOf(sizes)) : Optional.empty();
      if (program.isPresent()) {
        Optional<String> verdict = verdictOf(program.get());
        if (verdict.isEmpty()) {
          break;
        }
        decided =
            "the largest shape that was decided is %s (%s), where it %s"
                .formatted(Sizes.of(program.get()), settings(sizes), verdict.get());
      }
      String key = growing.get(turn % growing.size());
      sizes.merge(
          key, requireNonNull(asked.sizes().get(key)), (now, most) -> Math.min(2 * now, most));
    }
    return Optional.ofNullable(decided);
  }

  private Optional<String> verdictOf(Program program) {
    try {
      if (Sizes.threads(program) > Verifier.MOST_SEARCHED) {
        return Optional.empty();
      }
      QuickCheck check = QuickCheck.of(program, options.withCancelled(deadline));
      return switch (check.verdict()) {
        case PASS -> Optional.of("passes");
        case FAIL -> Optional.of("fails, perhaps only because of that size");
        case INCONCLUSIVE -> Optional.empty();
      };
    } catch (BadInputException refused) {
      return Optional.empty();
    }
  }

  /**
   * Lowers one size at a time. Too few threads can break a kernel in ways of their own, so a strict
   * search keeps only shapes that run to their end if the suspect allows it.
   */
  private Shape shrink(Shape from, Attempt.Suspect suspect, boolean strict) {
    boolean lacksSlots =
        suspect.kind() == FindingKind.HANG && !from.program().crowdedLaunches().isEmpty();
    List<String> keys =
        Stream.concat(lacksSlots ? SLOT_KEYS.stream() : Stream.empty(), KEYS.stream()).toList();
    Shape shape = from;
    Set<Map<String, Integer>> tried = new HashSet<>();
    for (Shape before = null; !shape.sizes().equals(before == null ? null : before.sizes()); ) {
      before = shape;
      for (String key : keys) {
        int now = shape.sizes().getOrDefault(key, 0);
        for (int size = 1;
            size < now && !deadline.getAsBoolean();
            size = size < 4 ? size + 1 : 2 * size) {
          Map<String, Integer> sizes = new LinkedHashMap<>(shape.sizes());
          sizes.put(key, size);
          options.pace().progress().phase(PHASE, Double.NaN);
          Optional<Program> smaller = tried.add(sizes) ? at(sizes) : Optional.empty();
          // A size that the kernel does not use changes nothing, and is left as it is.
          if (smaller.isPresent() && failsAlike(smaller.get(), shape.program(), suspect, strict)) {
            shape = new Shape(sizes, smaller.get());
            break;
          }
        }
      }
    }
    return shape;
  }

  private boolean failsAlike(
      Program smaller, Program larger, Attempt.Suspect suspect, boolean strict) {
    try {
      return (Sizes.threads(smaller) < Sizes.threads(larger)
              || !smaller.machine().equals(larger.machine()))
          && alike(smaller, suspect, strict).isPresent();
    } catch (BadInputException refused) {
      return false;
    }
  }

  private Optional<Attempt.Suspect> alike(
      Program program, Attempt.Suspect suspect, boolean strict) {
    try {
      if (!(Verifier.prover(options, deadline, PHASE).refuteBriefly(program, strict)
              instanceof Attempt.Failed failed)
          || failed.suspects().stream()
              .map(Attempt.Suspect::kind)
              .anyMatch(
                  kind ->
                      strict
                          && kind != suspect.kind()
                          && (kind == FindingKind.HANG || kind == FindingKind.MISUSE))) {
        return Optional.empty();
      }
      return failed.suspects().stream().filter(found -> isAlike(found, suspect)).findFirst();
    } catch (Budget.Spent gaveUp) {
      return Optional.empty();
    }
  }

  private static boolean isAlike(Attempt.Suspect found, Attempt.Suspect wanted) {
    return found.kind() == wanted.kind()
        // Stale values may be impossible, so a shape that fails without them confirms nothing.
        && found.afterStaleValues() == wanted.afterStaleValues()
        && found.forced() == wanted.forced()
        && found.acrossRounds() == wanted.acrossRounds()
        && lines(found.sites()).equals(lines(wanted.sites()));
  }

  private static boolean confirms(Report report, Attempt.Suspect suspect) {
    return report.findings().stream().anyMatch(found -> confirms(found, suspect));
  }

  private static boolean confirms(Diagnosis found, Attempt.Suspect suspect) {
    return confirms(found.kind(), found.sites(), suspect);
  }

  /** The engines blame different instructions for a hang. */
  private static boolean confirms(
      FindingKind kind, Collection<Site> sites, Attempt.Suspect suspect) {
    return kind == suspect.kind()
        && (kind == FindingKind.HANG || lines(sites).containsAll(lines(suspect.sites())));
  }

  private static Set<String> lines(Collection<Site> sites) {
    return sites.stream().map(site -> site.file() + ":" + site.line()).collect(Collectors.toSet());
  }

  private Report forAskedShape(Report report, Shape shape, Attempt.Suspect suspect) {
    List<Diagnosis> findings =
        report.findings().stream().filter(found -> confirms(found, suspect)).limit(1).toList();
    if (!options.enough().test(findings)) {
      findings = report.findings();
    }
    List<String> notes = new ArrayList<>();
    List<String> caveats = new ArrayList<>(report.caveats());
    if (!shape.sizes().equals(asked.sizes())) {
      notes.add(
          "shown at %s (%s), the smallest shape found to fail in the same way"
              .formatted(Sizes.of(shape.program()), settings(shape.sizes())));
    } else if (shape.partial()) {
      notes.add(
          "the trace is of a run with only the blocks at fault; one with all of them fails in the same way");
    }
    if (!shape.sizes().equals(asked.sizes()) || shape.partial()) {
      findings = withClearingTried(findings, notes);
      if (report.coverage() == Report.Coverage.EXHAUSTIVE) {
        caveats.add("only that smaller shape was searched for further failures");
      }
    }
    notes.addAll(report.notes());
    boolean whole =
        shape.sizes().equals(asked.sizes())
            && !shape.partial()
            && report.coverage() == Report.Coverage.EXHAUSTIVE;
    return report.toBuilder()
        .size(Sizes.of(asked.program()))
        .verdict(Verdict.FAIL)
        .coverage(whole ? Report.Coverage.EXHAUSTIVE : Report.Coverage.BOUNDED)
        .caveats(caveats)
        .notes(notes)
        .unreached(List.of())
        .findings(findings)
        .answer(null)
        .build();
  }

  /** What clears a small shape may leave a larger one failing at other lines. */
  private List<Diagnosis> withClearingTried(List<Diagnosis> findings, List<String> notes) {
    List<String> clearing = findings.get(0).clearedBy();
    Deadline share = new Deadline(options.timeout().dividedBy(4), deadline);
    if (clearing.isEmpty() || clears(clearing, share)) {
      return findings;
    }
    List<String> everywhere =
        clearing.stream().map(grant -> grant.split("@", 2)[0]).distinct().toList();
    if (!everywhere.equals(clearing) && clears(everywhere, share)) {
      return findings.stream()
          .map(found -> found.withFollowUp(found.needsWeakMemory(), everywhere))
          .toList();
    }
    notes.add(
        "that shape passes with --assume %s, which was not shown for the full one"
            .formatted(String.join(" --assume ", clearing)));
    return findings.stream()
        .map(found -> found.withFollowUp(found.needsWeakMemory(), List.of()))
        .toList();
  }

  private boolean clears(List<String> more, Deadline share) {
    Options granted =
        options.withAssumptions(
            Stream.concat(options.assumptions().stream(), more.stream()).toList());
    try {
      Program cleared = Assumptions.applied(asked.program(), granted);
      return Verifier.prover(granted, share, "trying assumptions").prove(cleared)
              instanceof Attempt.Proved
          && Gaps.ifNothingFails(cleared) == Verdict.PASS;
    } catch (Budget.Spent | OutOfMemoryError gaveUp) {
      return false;
    }
  }

  private String settings(Map<String, Integer> sizes) {
    return Stream.concat(KEYS.stream(), SLOT_KEYS.stream())
        .filter(key -> !Objects.equals(sizes.get(key), asked.sizes().get(key)))
        .map(key -> "--set " + key + "=" + sizes.get(key))
        .collect(Collectors.joining(" "));
  }
}
