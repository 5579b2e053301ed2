package dev.fenceline.internal.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.differential.Engines.Seen;
import dev.fenceline.internal.differential.TransferSketch.Kind;
import dev.fenceline.internal.engine.enumerate.Enumerator;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.Diagnosis;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Holds the explorer against the reference enumerator on fabric operations and bulk copies. */
class TransferDifferentialTest {

  @Provide
  Arbitrary<TransferSketch> sketches() {
    return TransferSketches.any();
  }

  @Property(seed = "21", tries = 400)
  void theEnginesAgreeInBothProfiles(@ForAll("sketches") TransferSketch sketch) {
    Seen usual = compare(engines(sketch, Grounds.profile(false)));
    Seen strict = compare(engines(sketch, Grounds.profile(true)));
    assertThat(strict.outcomes()).containsAll(usual.outcomes());

    Map<String, Boolean> features = new LinkedHashMap<>();
    for (Kind kind :
        List.of(
            Kind.PUT,
            Kind.RED,
            Kind.GET,
            Kind.PULL_RED,
            Kind.MULTICAST_PUT,
            Kind.WIDE_PUT,
            Kind.FAILING_PUT,
            Kind.BULK_STORE,
            Kind.BULK_LOAD,
            Kind.DRAIN,
            Kind.BARRIER)) {
      features.put(kind.name(), sketch.ops().stream().anyMatch(op -> op.kind() == kind));
    }
    features.put("fabric fence", sketch.ops().stream().anyMatch(TransferSketch.Op::isFabricFence));
    features.put("race", usual.has(FindingKind.RACE));
    features.put("hang", usual.has(FindingKind.HANG));
    features.put("pass", usual.findings().isEmpty());
    features.put("the profiles differ", !usual.equals(strict));
    DifferentialTest.cover(features);
  }

  @Property(seed = "22", tries = 300)
  void withoutDoubtTheReducedExplorerMissesNothing(
      @ForAll("sketches") TransferSketch sketch, @ForAll Set<Assumption> readings) {
    Engines engines = engines(sketch, readings);
    Seen reference = DifferentialTest.decided(engines.reference(Enumerator::ntaPlus));
    Seen explorer = DifferentialTest.decided(engines.explorer(new Reductions(true)));
    Assume.that(!explorer.doubts());
    assertThat(explorer.outcomes()).isEqualTo(reference.outcomes());
    assertThat(explorer.findings()).isEqualTo(reference.findings());
  }

  @Property(seed = "23", tries = 200)
  void theEnginesAgreeUnderScAndAssumptions(
      @ForAll("sketches") TransferSketch sketch,
      @ForAll MemoryModel model,
      @ForAll Assumption assumption) {
    compare(
        new Engines(
            TransferLowering.program(sketch), model, List.of(Grant.everywhere(assumption))));
  }

  @Property(seed = "24", tries = 150)
  void everyFindingHasACauseInWords(@ForAll("sketches") TransferSketch sketch) {
    Engines engines = engines(sketch, Grounds.profile(true));
    for (Counterexample found : engines.findings()) {
      Diagnosis diagnosis = Explainer.explain(found);
      assertThat(diagnosis.kind() == FindingKind.MISUSE || !diagnosis.links().isEmpty())
          .as(diagnosis.message())
          .isTrue();
      assertThat(diagnosis.toString()).as("an mbarrier's bits").doesNotContainPattern("[0-9]{12}");
    }
  }

  private static Seen compare(Engines engines) {
    Seen reference = DifferentialTest.decided(engines.reference(Engines::buffersNoLoad));
    Seen explorer = engines.explorer();
    // After a trap, only the reference also counts the runs in which a spin is behind the times.
    if (reference.has(FindingKind.MISUSE)) {
      assertThat(explorer.executions()).isSubsetOf(reference.executions()).doesNotHaveDuplicates();
    } else {
      assertThat(explorer.executions()).isEqualTo(reference.executions());
    }
    assertThat(explorer.outcomes()).isEqualTo(reference.outcomes());
    assertThat(explorer.findings()).isEqualTo(reference.findings());
    assertThat(explorer.gaps()).isFalse();
    return reference;
  }

  private static Engines engines(TransferSketch sketch, Set<Assumption> readings) {
    return new Engines(
        new Threads(TransferLowering.program(sketch).under(readings)), MemoryModel.PTX, List.of());
  }
}
