package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Declared;
import dev.fenceline.cli.internal.source.Expressions;
import dev.fenceline.cli.internal.source.Layout;
import dev.fenceline.cli.internal.source.SourceFile;
import dev.fenceline.cli.internal.source.Span;
import dev.fenceline.cli.internal.source.Statement;
import dev.fenceline.cli.internal.source.Variation;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.kernel.Scope;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Threads of one launch that do not meet: in a warp, a block, a cluster or the grid. */
final class MissingBarriers {
  private static final String IN_STEP =
      "Lanes are taken to run in step: since Volta, the lanes of a warp can be at different lines, and `volatile` does not hold them together.";
  private static final String OF_WARPS =
      "(?i)warp|\\blane|[%/]\\s*32\\b|&\\s*(31|0x1f)\\b|<\\s*32\\b|>>\\s*5\\b";

  private final Symptom symptom;
  private final Defect.Unordered race;

  private MissingBarriers(Symptom symptom, Defect.Unordered race) {
    this.symptom = symptom;
    this.race = race;
  }

  static Stream<Fix> fixes(Symptom symptom) {
    return symptom.unordered().filter(race -> race.launches() == Defect.Launches.SAME).stream()
        .flatMap(race -> new MissingBarriers(symptom, race).fixes());
  }

  private Stream<Fix> fixes() {
    if (race.second().kind() == Defect.Access.Kind.EXIT) {
      return beforeExit().map(Fix::of);
    }
    // No barrier waits for asynchronous work, so one helps only if that is over already.
    boolean doubtful =
        symptom.defects(Defect.NoBarrier.class).isEmpty()
            && symptom
                .accesses()
                .anyMatch(access -> access.kind() == Defect.Access.Kind.ASYNCHRONOUS);
    return symptom.pairs().stream()
        .flatMap(pair -> race.distance() == Scope.CTA ? inBlock(pair) : acrossBlocks(pair))
        .map(fix -> doubtful ? fix.asGuess() : fix);
  }

  private Stream<Fix> inBlock(StatementPair pair) {
    String why =
        "No block barrier: the two threads are in one block, and no barrier stands between their accesses.";
    Stream<BarrierPlacement> block =
        barriersFor(pair.later(), symptom.sources())
            .map(barrier -> new BarrierPlacement(symptom.sources(), barrier, why));
    Stream<BarrierPlacement> warp =
        Stream.of(new BarrierPlacement(symptom.sources(), Barrier.ofWarp(pair.later()), IN_STEP))
            .filter(unused -> race.oneWarp());
    // A small launch puts any two threads in one warp, so only the source can say that one is
    // meant.
    return (isForWarps(pair) ? Stream.concat(warp, block) : Stream.concat(block, warp))
        .flatMap(placement -> placed(placement, pair));
  }

  /** Those that the branch of some warps already uses, and then the block's. */
  static Stream<Barrier> barriersFor(Statement statement, Sources sources) {
    Stream<Barrier> own =
        statement
            .outwards()
            .filter(arm -> !arm.is(Statement.Kind.FUNCTION) && arm.parent().is(Statement.Kind.IF))
            .filter(arm -> Variation.of(arm.parent().head()).exceeds(Variation.BLOCK))
            .flatMap(Statement::descendants)
            .filter(
                one -> Barrier.isOne(one, sources) && !one.span().has("__syncwarp|__syncthreads"))
            .map(Barrier::like)
            .distinct();
    return Stream.concat(own, Stream.of(Barrier.ofBlock(statement)));
  }

  private boolean isForWarps(StatementPair pair) {
    Stream<Span> conditions =
        Stream.of(race.first(), race.second())
            .flatMap(access -> symptom.chain(access.site()).stream())
            .flatMap(Statement::outwards)
            .filter(outer -> outer.is(Statement.Kind.IF) || outer.is(Statement.Kind.LOOP))
            .map(Statement::head);
    boolean declaredVolatile =
        Expressions.memoryIn(pair.first().head()).stream()
            .flatMap(place -> Declared.of(place).stream())
            .anyMatch(Declared::isVolatile);
    boolean ofBlock = pair.loop().filter(loop -> loop.head().has("blockDim")).isPresent();
    return pair.first().name().matches("(?i).*warp.*")
        || conditions.anyMatch(
            condition ->
                condition.has("(?i)warp")
                    || (isByLane(condition) && Variation.of(condition).exceeds(Variation.BLOCK)))
        || (!ofBlock
            && (declaredVolatile
                || (isByLane(pair.first().head()) && isByLane(pair.second().head()))));
  }

  private static boolean isByLane(Span code) {
    return code.has(OF_WARPS)
        || code.findAll("\\w+").stream()
            .flatMap(name -> Variation.valuesOf(name.span(0)))
            .anyMatch(value -> value.has("threadIdx|(?i)tid") && value.has(OF_WARPS));
  }

  private static Stream<Fix> placed(BarrierPlacement placement, StatementPair pair) {
    Statement common = pair.common();
    Statement step =
        pair.isOne()
            ? pair.first()
                .outwards()
                .filter(outer -> outer.parent().is(Statement.Kind.BLOCK) && !isOnlyArm(outer))
                .findFirst()
                .orElseThrow()
            : common.is(Statement.Kind.BLOCK) ? common.childWith(pair.earlier()) : common;
    List<Statement> steps = BarrierPlacement.alike(step);
    Stream<Fix> single = placement.between(pair).map(Fix::of);
    if (steps.size() > 1 && steps.stream().anyMatch(one -> one.contains(pair.later()))) {
      Fix apart = forEach(steps, placement::after);
      Fix split = forEach(steps, one -> updateIn(one).flatMap(placement::within));
      return Stream.concat(
          pair.isOne() ? Stream.of(split, apart) : Stream.of(apart, split), single);
    }
    Stream<Fix> split =
        placement.within(pair.first()).filter(unused -> pair.isOne()).map(Fix::of).stream();
    boolean passesApart =
        pair.loop().stream()
            .flatMap(loop -> loop.body().stream())
            .anyMatch(one -> Barrier.isOne(one, placement.sources()));
    return passesApart ? Stream.concat(split, single) : Stream.concat(single, split);
  }

  private static boolean isOnlyArm(Statement statement) {
    return statement.siblings().size() == 1 && statement.parent().parent().is(Statement.Kind.IF);
  }

  private static Optional<Statement> updateIn(Statement step) {
    return step.descendants().filter(one -> one.is(Statement.Kind.SIMPLE)).findFirst();
  }

  /** One step that is made at each of some like statements, and worded once. */
  private static Fix forEach(List<Statement> statements, Function<Statement, Optional<Step>> edit) {
    List<Step> steps = statements.stream().flatMap(one -> edit.apply(one).stream()).toList();
    return steps.size() < statements.size()
        ? Fix.NONE
        : Fix.of(
            steps
                .get(0)
                .with(steps.stream().skip(1).flatMap(step -> step.changes().stream()).toList())
                .adding(
                    "Do the same for the "
                        + Words.count(steps.size() - 1, "like step")
                        + " below."));
  }

  private Stream<Fix> acrossBlocks(StatementPair pair) {
    boolean cuda = pair.first().file().language() == SourceFile.Language.CUDA;
    if (race.distance() == Scope.SYS || (race.distance() == Scope.GPU && !cuda)) {
      return Stream.empty();
    }
    Barrier barrier =
        race.distance() == Scope.CLUSTER
            ? Barrier.ofCluster(pair.later())
            : Barrier.ofGrid(pair.later());
    String mistaken =
        "A block barrier between blocks: the two threads are in different blocks, and `__syncthreads()` holds back only its own.";
    Stream<Step> replaced =
        Stream.concat(pair.between(), pair.loop().stream().flatMap(loop -> loop.body().stream()))
            .filter(
                one ->
                    one.span()
                        .match("__syncthreads\\s*\\(\\s*\\)\\s*;|(\\w+)\\.sync\\(\\);")
                        .filter(found -> !found.text(1).matches("(?i).*(grid|cluster).*"))
                        .isPresent())
            .map(one -> barrier.complete(Step.replace(mistaken, one.span(), barrier.code())));
    String why =
        "Nothing connects the two: the threads are in different blocks, which run in any order.";
    // A new barrier would also pass where one that is there, or a signal, only needs mending.
    Stream<Step> added =
        blamesAnotherLine() || hasRelaxedArrival(pair)
            ? Stream.empty()
            : new BarrierPlacement(symptom.sources(), barrier, why).between(pair);
    // With no barrier in the source, the blocks may be meant to signal to each other instead.
    return Stream.concat(replaced.map(this::launched), added.map(step -> launched(step).asGuess()));
  }

  private boolean blamesAnotherLine() {
    return symptom.finding().links().stream()
        .map(Diagnosis.Link::site)
        .anyMatch(site -> site != null && !symptom.finding().sites().contains(site));
  }

  private static boolean hasRelaxedArrival(StatementPair pair) {
    return pair.common().span().has("cluster[._](barrier_)?arrive[._]relaxed");
  }

  private Fix launched(Step barrier) {
    String kernel = race.first().kernel().replaceFirst("[<(].*", "").replaceFirst(".*::", "");
    return Fix.of(barrier)
        .and(
            race.distance() == Scope.CLUSTER
                ? Fix.NONE
                : CooperativeLaunches.of(kernel, symptom.sources()));
  }

  private Stream<Step> beforeExit() {
    String why =
        "A block exits while it is read: its shared memory goes with it, and nothing keeps it until the other blocks of the cluster are done.";
    List<Statement> chain = symptom.chain(race.first().site());
    if (chain.isEmpty()) {
      return Stream.empty();
    }
    Statement access = chain.get(chain.size() - 1);
    Statement kernel = access.function();
    Barrier barrier = Barrier.ofCluster(access);
    Step atEnd =
        new Step(
            why,
            "Add `" + barrier.code() + "` after this statement, at the end of the kernel.",
            kernel.body().get(kernel.body().size() - 1).span(),
            Layout.last(kernel.children().get(0), barrier.code()));
    List<Change> atReturns =
        kernel
            .descendants()
            .filter(
                one ->
                    one.span().text().equals("return;")
                        && BranchSplit.divergentAround(one, Variation.BLOCK).isEmpty())
            .flatMap(one -> Layout.before(one, Barrier.ofCluster(one).code()).stream())
            .toList();
    return Stream.concat(
        Stream.of(
            barrier.complete(
                atEnd
                    .with(atReturns)
                    .adding(
                        atReturns.isEmpty()
                            ? ""
                            : "Put one before each `return` of a whole block too."))),
        new BarrierPlacement(symptom.sources(), barrier, why).after(access).stream());
  }
}
