package dev.fenceline.internal.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.differential.Engines.Seen;
import dev.fenceline.internal.differential.Sketch.*;
import dev.fenceline.internal.engine.enumerate.Enumerator;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.Statistics;

/**
 * Holds the explorer against the reference enumerator. For a longer run, set the system property
 * {@code jqwik.tries.default}.
 */
class DifferentialTest {
  @Provide
  Arbitrary<Sketch> sketches() {
    return Sketches.any();
  }

  @Provide
  Arbitrary<List<Grant>> grants() {
    return Arbitraries.of(Assumption.class).map(Grant::everywhere).list().ofMinSize(1).ofMaxSize(3);
  }

  @Property(seed = "1")
  void explorerFindsEachExecutionWithoutLoadBufferingOnce(@ForAll("sketches") Sketch sketch) {
    cover(sketch, compare(new Engines(sketch.program())));
  }

  @Example
  void aHangMayReadAWriteThatASpinnerOnlyRepeats() {
    assertThat(compare(waitBesideASpinner(2, List.of())).executions()).hasSize(2);
  }

  @Example
  void aFailedTryRacesWhereTheLastIsExcused() {
    // Both writes race with the try that reads 0, and the spinner hangs.
    assertThat(
            compare(waitBesideASpinner(1, List.of(Grant.everywhere(Assumption.SAME_VALUE_RACES))))
                .findings())
        .hasSize(3);
  }

  private static Engines waitBesideASpinner(int awaited, List<Grant> assumptions) {
    Op waits = new Op(Kind.AWAIT, 0, Order.WEAK, Scope.SYS, awaited, Sketch.Twist.NONE);
    Op stores = new Op(Kind.STORE, 0, Order.WEAK, Scope.SYS, 1, Sketch.Twist.NONE);
    Op repeats = new Op(Kind.AWAIT_EXCH, 0, Order.WEAK, Scope.SYS, 1, Sketch.Twist.NONE);
    Sketch sketch =
        new Sketch(
            false,
            List.of(
                new Sketch.Strand(0, false, List.of(waits)),
                new Sketch.Strand(0, false, List.of(stores, repeats))));
    return new Engines(sketch.program(), MemoryModel.PTX, assumptions);
  }

  @Property(seed = "2")
  void withoutDoubtTheExplorerMissesNothingThatNtaPlusAllows(@ForAll("sketches") Sketch sketch) {
    Engines engines = new Engines(sketch.program());
    Seen reference = decided(engines.reference(Enumerator::ntaPlus));
    Seen explorer = engines.explorer();
    Assume.that(!explorer.doubts());

    assertThat(explorer.outcomes()).isEqualTo(reference.outcomes());
    assertThat(explorer.findings()).isEqualTo(reference.findings());
    cover(sketch, reference);
  }

  @Property(seed = "3", tries = 500)
  void strengtheningAddsNoOutcome(
      @ForAll("sketches") Sketch sketch,
      @ForAll byte position,
      @ForAll Order order,
      @ForAll Scope scope) {
    Sketch stronger =
        sketch.edit(
            Byte.toUnsignedInt(position),
            op -> op.with(atLeast(op, order), scope.includes(op.scope()) ? scope : op.scope()));

    assertThat(exact(sketch, MemoryModel.PTX).outcomes())
        .containsAll(exact(stronger, MemoryModel.PTX).outcomes());
  }

  @Property(seed = "4")
  void everyScOutcomeIsAPtxOutcome(@ForAll("sketches") Sketch sketch) {
    Seen sequential = compare(new Engines(sketch.program(), MemoryModel.SC, List.of()));

    assertThat(exact(sketch, MemoryModel.PTX).outcomes()).containsAll(sequential.outcomes());
  }

  @Property(seed = "5")
  void theEnginesAgreeUnderAssumptions(
      @ForAll("sketches") Sketch sketch, @ForAll("grants") List<Grant> grants) {
    compare(new Engines(sketch.program(), MemoryModel.PTX, grants));
  }

  /**
   * Both engines drop the failed tries of a wait, so only this shows that nothing is lost by it.
   */
  @Property(seed = "6", tries = 400, maxDiscardRatio = 20)
  void keepingAFailedTryOfEachWaitChangesNothing(@ForAll("sketches") Sketch sketch) {
    Assume.that(has(sketch, op -> op.kind().name().startsWith("AWAIT")));
    Seen plain = decided(new Engines(sketch.program()).explorer(new Reductions(false)));
    Seen unrolled =
        decided(new Engines(new Lowering(sketch, true).program()).explorer(new Reductions(false)));

    assertThat(plain.outcomes()).isEqualTo(unrolled.outcomes());
    assertThat(plain.findings()).isEqualTo(unrolled.findings());
  }

  @Provide
  Arbitrary<Sketch> fenced() {
    return Sketches.fenced();
  }

  @Property(seed = "14", tries = 300)
  void theOrderOfFencesIsTheReferences(@ForAll("fenced") Sketch sketch) {
    Seen seen = compare(new Engines(sketch.program()));
    compareReduced(sketch);
    cover(Map.of("racy", seen.has(FindingKind.RACE), "race-free", !seen.has(FindingKind.RACE)));
  }

  @Provide
  Arbitrary<Sketch> votes() {
    return Sketches.votes();
  }

  @Property(seed = "15", tries = 200)
  void votesThatFailOnStaleReadsHideNothing(@ForAll("votes") Sketch sketch) {
    compare(new Engines(sketch.program()));
  }

  @Provide
  Arbitrary<Sketch> vectors() {
    return Sketches.vectors();
  }

  @Property(seed = "16", tries = 200)
  void tornLoadsHideNothing(@ForAll("vectors") Sketch sketch) {
    List<Grant> whole = List.of(Grant.everywhere(Assumption.ATOMIC_8));
    compare(new Engines(sketch.program(), MemoryModel.PTX, whole));
  }

  @Provide
  Arbitrary<Sketch> separateGpus() {
    return Sketches.separateGpus();
  }

  @Property(seed = "17", tries = 300)
  void exploringGpusInTurnKeepsTheFindings(@ForAll("separateGpus") Sketch sketch) {
    Program asked = sketch.program();
    Engines engines =
        new Engines(
            new Program("random", asked.machine(), asked.regions(), asked.launches(), null));
    Seen plain = decided(engines.explorer(new Reductions(false)));
    Seen split = decided(engines.explorer(new Reductions(true)));
    // Only hangs of several GPUs at once are left out.
    assertThat(plain.findings()).containsAll(split.findings());
    assertThat(split.has(FindingKind.HANG)).isEqualTo(plain.has(FindingKind.HANG));
    assertThat(plain.findings().stream().filter(key -> key.kind() != FindingKind.HANG))
        .isSubsetOf(split.findings());
    boolean saved = split.executions().size() < plain.executions().size();
    cover(
        Map.of(
            "saved, passes", saved && plain.findings().isEmpty(),
            "saved, fails", saved && !plain.findings().isEmpty(),
            "not saved", !saved));
  }

  @Provide
  Arbitrary<Sketch> flagProtocols() {
    return Sketches.flags();
  }

  @Property(seed = "7")
  void reducingMonotoneFlagsKeepsFindingsAndOutcomes(@ForAll("flagProtocols") Sketch sketch) {
    Statistics.label("fewer executions")
        .collect(compareReduced(sketch))
        .coverage(covered -> covered.check(true).percentage(percent -> percent >= 5));
  }

  @Provide
  Arbitrary<Sketch> counters() {
    return Sketches.counters();
  }

  @Property(seed = "8", tries = 300)
  void loadBufferingThroughBlindCountersAddsNothing(@ForAll("counters") Sketch sketch) {
    Engines engines = new Engines(sketch.program());
    Seen reference = decided(engines.reference(Enumerator::ntaPlus));
    Seen reduced = decided(engines.explorer(new Reductions(true)));
    if (!reduced.doubts()) {
      assertThat(reduced.outcomes()).isEqualTo(reference.outcomes());
      assertThat(reduced.findings()).isEqualTo(reference.findings());
    }
    Statistics.label("a doubt was lifted")
        .collect(!reduced.doubts() && engines.explorer().doubts())
        .coverage(covered -> covered.check(true).percentage(percent -> percent >= 20));
  }

  @Provide
  Arbitrary<Sketch> counterProtocols() {
    return Sketches.counterProtocols();
  }

  @Property(seed = "9", tries = 500)
  void reducingCountersKeepsFindingsAndOutcomes(@ForAll("counterProtocols") Sketch sketch) {
    Statistics.label("fewer executions")
        .collect(compareReduced(sketch))
        .coverage(
            covered -> {
              covered.check(true).percentage(percent -> percent >= 20);
              covered.check(false).percentage(percent -> percent >= 20);
            });
  }

  @Property(seed = "10", tries = 300)
  void workersChangeNothing(@ForAll("sketches") Sketch sketch, @ForAll boolean reduces) {
    assertThat(new Engines(sketch.program()).inOrder(new Reductions(reduces), 3))
        .isEqualTo(new Engines(sketch.program()).inOrder(new Reductions(reduces), 1));
  }

  @Provide
  Arbitrary<Sketch> reloading() {
    return Sketches.reloading();
  }

  @Property(seed = "13", tries = 400)
  void reducingWaitsWithFixedLoadsKeepsFindingsAndOutcomes(@ForAll("reloading") Sketch sketch) {
    boolean saved = compareReduced(sketch);
    boolean written = has(sketch, op -> op.location() == 3);
    cover(
        Map.of(
            "saved, unwritten", saved && !written,
            "saved, written", saved && written,
            "not saved", !saved));
  }

  @Provide
  Arbitrary<Sketch> racy() {
    return Sketches.racy();
  }

  @Property(seed = "11", tries = 300)
  void limitingRacyReadsLosesNoFailureAndOwnsUpToTheRest(
      @ForAll("racy") Sketch sketch, @ForAll("work") long work, @ForAll boolean excuses) {
    Engines engines =
        new Engines(
            sketch.program(),
            MemoryModel.PTX,
            excuses ? List.of(Grant.everywhere(Assumption.SAME_VALUE_RACES)) : List.of());
    Seen plain = decided(engines.explorer(new Reductions(false)));
    Seen limited = engines.explorer(new Reductions(false, work)).orElseThrow();
    assertThat(limited.has(FindingKind.RACE)).isEqualTo(plain.has(FindingKind.RACE));
    assertThat(plain.findings()).containsAll(limited.findings());
    assertThat(plain.outcomes()).containsAll(limited.outcomes());
    if (!plain.has(FindingKind.RACE) || !limited.gaps()) {
      assertThat(limited).isEqualTo(plain);
    }
    cover(Map.of("cut short", limited.gaps(), "race-free", !plain.has(FindingKind.RACE)));
  }

  @Provide
  Arbitrary<Long> work() {
    return Arbitraries.of(0L, 100L, 400L);
  }

  @Property(seed = "12", tries = 150)
  void workersDoNotChangeWhichRacyReadsAreTried(
      @ForAll("racy") Sketch sketch, @ForAll("work") long work) {
    assertThat(new Engines(sketch.program()).inOrder(new Reductions(true, work), 3))
        .isEqualTo(new Engines(sketch.program()).inOrder(new Reductions(true, work), 1));
  }

  /** Returns whether the reduction saved anything. */
  private boolean compareReduced(Sketch sketch) {
    boolean saved = false;
    for (MemoryModel model : MemoryModel.values()) {
      Engines engines = new Engines(sketch.program(), model, List.of());
      Seen plain = decided(engines.explorer(new Reductions(false)));
      Seen reduced = decided(engines.explorer(new Reductions(true)));

      assertThat(reduced.outcomes()).isEqualTo(plain.outcomes());
      assertThat(reduced.findings()).isEqualTo(plain.findings());
      if (plain.doubts() && !reduced.doubts()) {
        Seen reference = decided(engines.reference(Enumerator::ntaPlus));
        assertThat(reduced.outcomes()).isEqualTo(reference.outcomes());
        assertThat(reduced.findings()).isEqualTo(reference.findings());
      }
      saved |= reduced.executions().size() < plain.executions().size();
    }
    return saved;
  }

  static Seen compare(Engines engines) {
    Seen reference = decided(engines.reference(Engines::buffersNoLoad));
    Seen explorer = engines.explorer();
    if (!explorer.executions().equals(reference.executions())) {
      // A step that the explorer only tried out can have cut a cell since.
      reference = decided(engines.reference(Engines::buffersNoLoad));
    }

    assertThat(explorer.executions()).isEqualTo(reference.executions());
    assertThat(explorer.outcomes()).isEqualTo(reference.outcomes());
    assertThat(explorer.findings()).isEqualTo(reference.findings());
    assertThat(explorer.gaps()).isFalse();
    return reference;
  }

  private static Seen exact(Sketch sketch, MemoryModel model) {
    return decided(new Engines(sketch.program(), model, List.of()).reference(causality -> true));
  }

  static Seen decided(Optional<Seen> seen) {
    Assume.that(seen.isPresent() && !seen.get().gaps());
    return seen.orElseThrow();
  }

  /** The weakest order that includes both; a sketch's weakest fence already acquires. */
  private static Order atLeast(Op op, Order other) {
    Order order = op.kind() == Kind.FENCE && !op.order().releases() ? Order.ACQUIRE : op.order();
    boolean opposite = EnumSet.of(order, other).equals(EnumSet.of(Order.ACQUIRE, Order.RELEASE));
    return opposite ? Order.ACQ_REL : Collections.max(List.of(order, other));
  }

  /** Fails the property if a feature or a verdict is in under 5% of the programs compared. */
  private static void cover(Sketch sketch, Seen seen) {
    Map<String, Boolean> features = new LinkedHashMap<>();
    features.put("await", has(sketch, op -> op.kind().name().startsWith("AWAIT")));
    features.put("cas", has(sketch, op -> op.kind() == Kind.CAS || op.kind() == Kind.AWAIT_CAS));
    features.put("barrier", has(sketch, op -> op.kind() == Kind.BARRIER));
    features.put(
        "vector",
        has(sketch, op -> op.kind() == Kind.VECTOR_LOAD || op.kind() == Kind.VECTOR_STORE));
    List<Instruction> code =
        sketch.program().launches().stream()
            .flatMap(launch -> launch.blocks().stream())
            .flatMap(block -> block.threads().stream())
            .flatMap(thread -> thread.instructions().stream())
            .toList();
    features.put(
        "mixed sizes",
        code.stream().flatMap(DifferentialTest::accessOf).map(Map.Entry::getKey).distinct().count()
            > 1);
    features.put(
        "proxy",
        code.stream()
            .flatMap(DifferentialTest::accessOf)
            .anyMatch(access -> access.getValue().proxy() != Proxy.GENERIC));
    features.put("two launches", new Threads(sketch.program()).order().isFollowed(0));
    features.put("race", seen.has(FindingKind.RACE));
    features.put("hang", seen.has(FindingKind.HANG));
    features.put("pass", seen.findings().isEmpty());
    cover(features);
  }

  static void cover(Map<String, Boolean> features) {
    features.forEach(
        (name, present) ->
            Statistics.label(name)
                .collect(present)
                .coverage(covered -> covered.check(true).percentage(percent -> percent >= 5)));
  }

  private static Stream<Map.Entry<Type, Mode>> accessOf(Instruction instruction) {
    if (instruction instanceof Instruction.Load load) {
      return Stream.of(Map.entry(load.type(), load.mode()));
    }
    return instruction instanceof Instruction.Store store
        ? Stream.of(Map.entry(store.type(), store.mode()))
        : Stream.empty();
  }

  private static boolean has(Sketch sketch, Predicate<Op> test) {
    return sketch.ops().stream().anyMatch(test);
  }
}
