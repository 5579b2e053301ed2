package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.differential.LaunchGraph;
import dev.fenceline.internal.differential.Sketch;
import dev.fenceline.internal.differential.Sketches;
import dev.fenceline.internal.differential.TransferSketch;
import dev.fenceline.internal.differential.TransferSketches;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Grounds;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropagationMode;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;

/** Holds whole simulated runs of random programs against the axioms. */
@AddLifecycleHook(
    value = AxiomsPropertyTest.Tries.class,
    propagateTo = PropagationMode.ALL_DESCENDANTS)
class AxiomsPropertyTest {
  /** The system property {@code fenceline.thorough} asks for the long run. */
  static final class Tries implements AroundPropertyHook {
    @Override
    public PropertyExecutionResult aroundProperty(
        PropertyLifecycleContext context, PropertyExecutor property) {
      context.attributes().setTries(Boolean.getBoolean("fenceline.thorough") ? 2000 : 150);
      return property.execute();
    }
  }

  private static final int SEEDS = 6;

  @Provide
  Arbitrary<Sketch> sketches() {
    return Arbitraries.oneOf(Sketches.any(), Sketches.any(), Sketches.flags(), Sketches.counters());
  }

  @Provide
  Arbitrary<TransferSketch> transfers() {
    return TransferSketches.any();
  }

  @Provide
  Arbitrary<List<String>> assumptions() {
    return Arbitraries.of(Assumption.class)
        .map(Assumption::toString)
        .list()
        .ofMinSize(1)
        .ofMaxSize(3);
  }

  @Property(seed = "1")
  void everyRunSatisfiesPtx(@ForAll("sketches") Sketch sketch) {
    Audit.runs(sketch.program(), Setup.of(Hardware.GENERIC, MemoryModel.PTX), SEEDS);
  }

  @Property(seed = "2")
  void everyRunUnderScIsSequentiallyConsistent(@ForAll("sketches") Sketch sketch) {
    Audit.runs(sketch.program(), Setup.of(Hardware.GENERIC, MemoryModel.SC), SEEDS);
  }

  @Property(seed = "3")
  void everyRunHonoursItsAssumptions(
      @ForAll("sketches") Sketch sketch, @ForAll("assumptions") List<String> assumptions) {
    Audit.runs(sketch.program(), Kernels.assuming(assumptions), SEEDS);
  }

  @Property(seed = "9")
  void everyRunOfALaunchGraphSatisfiesPtx(@ForAll long seed) {
    Audit.runs(
        LaunchGraph.draw(seed).program(), Setup.of(Hardware.GENERIC, MemoryModel.PTX), SEEDS);
  }

  @Property(seed = "4")
  void everyRunSatisfiesTheFabricRules(
      @ForAll("transfers") TransferSketch sketch, @ForAll boolean strict) {
    Audit.runs(sketch.program().under(Grounds.profile(strict)), Kernels.assuming(List.of()), SEEDS);
  }
}
