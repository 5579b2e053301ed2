package dev.fenceline.ptx.internal.decode;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.flow.ProductRegisters;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.Set;

/** Hands each instruction that is not control flow to the class that knows it. */
final class Operations {
  /** These bear only on speed. */
  private static final Set<String> WITHOUT_EFFECT =
      Set.of("prefetch", "prefetchu", "applypriority", "pmevent");

  private final Emitter out;
  private final Symbols symbols;
  private final AddressChecks checks;
  private final Integers integers;
  private final Bits bits;
  private final Reals reals;
  private final Comparisons comparisons;
  private final Conversions conversions;
  private final MemoryAccesses accesses;
  private final Warps warps;
  private final Synchronisation synchronisation;
  private final MbarrierSteps mbarriers;
  private final Copies copies;
  private final AsyncStores stores;
  private final TensorCores tensorCores;
  private final LaunchControl launchControl;
  private final WarpMatrices matrices;
  private final WarpgroupProducts products;
  private final RegisterPool pool;

  Operations(Emitter out, Symbols symbols, Routine kernel, int gpus) {
    launchControl = new LaunchControl(out, symbols, kernel);
    pool = new RegisterPool(out, symbols, kernel);
    this.out = out;
    this.symbols = symbols;
    checks = new AddressChecks(out, symbols);
    integers = new Integers(out);
    bits = new Bits(out);
    reals = new Reals(out);
    comparisons = new Comparisons(out, reals);
    conversions = new Conversions(out, reals);
    accesses = new MemoryAccesses(out, symbols, checks, gpus);
    warps = new Warps(out, symbols, kernel);
    matrices = new WarpMatrices(out, symbols, checks, warps);
    products = new WarpgroupProducts(out, symbols.addresses(), warps);
    synchronisation = new Synchronisation(out, symbols.addresses(), warps);
    stores = new AsyncStores(out, symbols.addresses(), checks);
    tensorCores = new TensorCores(out, symbols, warps, kernel);
    mbarriers = new MbarrierSteps(out, symbols.addresses());
    copies = new Copies(out, symbols.addresses(), checks, warps, gpus);
  }

  void decode(Step s) {
    checks.follow(s);
    pool.follow(s);
    accesses.follow(s);
    if (WITHOUT_EFFECT.contains(s.name())) {
      return;
    } else if (s.name().equals("setmaxnreg")) {
      pool.decode(s);
    } else if (s.name().equals("griddepcontrol")) {
      out.emit(
          s.takeOne("wait", "launch_dependents").equals("wait")
              ? new Instruction.AwaitPrimary()
              : new Instruction.LaunchDependents());
    } else if (s.name().equals("nanosleep")) {
      s.takeOne("u32");
      s.expect(1);
      // PTX gives a sleep a millisecond at most.
      symbols.sleep(out.op(Operator.MIN, Type.U32, s.value(0), 1_000_000));
    } else if (s.name().equals("createpolicy")) {
      s.result(Operand.ZERO);
      return;
    } else if (s.name().equals("wgmma")) {
      products.decode(s);
    } else if (s.name().equals("tcgen05")) {
      tensorCores.decode(s);
    } else if (s.name().equals("clusterlaunchcontrol")) {
      launchControl.decode(s);
    } else if (s.name().equals("cvt")) {
      conversions.decode(s);
    } else if (s.name().equals("mbarrier")) {
      mbarriers.decode(s);
    } else if (!(bits.decode(s)
        || matrices.decode(s)
        || copies.decode(s)
        || stores.decode(s)
        || accesses.decode(s)
        || comparisons.decode(s)
        || (s.hasFloatType() ? reals.decode(s) : integers.decode(s))
        || synchronisation.decode(s)
        || warps.decode(s))) {
      throw s.unsupported();
    }
    s.finish();
  }

  int dynamicOffset() {
    return checks.dynamicOffset();
  }

  ProductRegisters productRegisters() {
    return products.registers();
  }

  /** Ends the kernel. */
  void leave() {
    checks.insert();
    copies.leave();
    stores.leave();
    pool.leave();
    synchronisation.leave();
    tensorCores.leave();
    launchControl.leave();
  }
}
