package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.DIV;
import static dev.fenceline.internal.program.Operator.REM;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Declaration;
import dev.fenceline.ptx.internal.module.PtxModule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The values of names: registers, special registers, and the addresses of variables and functions.
 */
public final class Symbols {
  private static final Pattern SPECIAL =
      Pattern.compile(
          "%(n?(tid|ctaid|clusterid)\\.[xyz]|cluster_n?(ctaid\\.[xyz]|ctarank)|is_explicit_cluster|laneid|n?warpid|lanemask_(eq|l[te]|g[te])|gridid|dynamic_smem_size|envreg[12])");

  /** Years on, with the lower half of either clock far from 0 and from an overflow. */
  private static final long START_TIME = (1L << 56) + (1L << 29);

  private static final int NANOSECONDS_TO_READ = 32;
  private static final int CYCLES_PER_NANOSECOND = 2;
  private static final Pattern CLOCK = Pattern.compile("%(clock(64|_hi)?|globaltimer(_lo|_hi)?)");
  private static final int RESERVED_BYTES = 1024;
  private static final long FIRST_FUNCTION = 0x1000;

  private final PtxModule module;
  private final Emitter out;
  private final Addresses addresses;
  private final ActiveLanes activeLanes;
  private final int clock;
  private final Map<String, Integer> specials = new TreeMap<>();
  private final Map<Declaration, Integer> variables = new LinkedHashMap<>();
  private @Nullable Declaration reserved;

  Symbols(PtxModule module, Emitter out) {
    this.module = module;
    this.out = out;
    clock = out.newRegister();
    out.set(clock, Emitter.number(START_TIME));
    addresses = new Addresses(out, this, module);
    activeLanes = new ActiveLanes(out, this);
  }

  /** The value of a pointer to a function. */
  public static long addressOf(PtxModule module, String routine) {
    return FIRST_FUNCTION
        + (long) Long.BYTES * List.copyOf(module.routines().keySet()).indexOf(routine);
  }

  Addresses addresses() {
    return addresses;
  }

  void sleep(Operand nanoseconds) {
    passTime(Emitter.register(clock), nanoseconds);
  }

  private void passTime(Operand from, Operand nanoseconds) {
    out.emit(new Compute(clock, Operator.SLEEP, U64, from, nanoseconds, Operand.ZERO));
  }

  ActiveLanes activeLanes() {
    return activeLanes;
  }

  Map<String, Integer> specials() {
    return specials;
  }

  Map<Declaration, Integer> variables() {
    return variables;
  }

  Operand special(String name) {
    return Emitter.register(specials.computeIfAbsent(name, unused -> out.newRegister()));
  }

  /** A variable's generic address. */
  Operand addressOf(Declaration variable) {
    return Emitter.register(variables.computeIfAbsent(variable, unused -> out.newRegister()));
  }

  Operand valueOf(Step step, String name) {
    Names.Meaning meaning = step.meaning(new Argument.Name(name, 0)).orElse(null);
    if (meaning instanceof Names.Register register) {
      return Emitter.register(register.index());
    } else if (meaning instanceof Names.Own own) {
      return Emitter.number(own.slab().address());
    } else if (meaning instanceof Names.Variable variable) {
      Declaration declared = variable.declaration();
      return declared.space().equals("shared")
          ? addresses.sharedAddressOf(declared)
          : addressOf(declared);
    } else if (module.routines().containsKey(name)) {
      return Emitter.number(addressOf(module, name));
    } else if (name.equals("WARP_SZ")) {
      return Emitter.number(Warps.SIZE);
    } else if (name.equals("%reserved_smem_offset_1")) {
      return addresses.sharedAddressOf(reservedShared(step));
    } else if (name.equals("%warpid")) {
      // A warp may get any of the SM's slots, so these count down from the last.
      Operand last = out.op(SUB, U32, special("%nwarpid"), 1);
      return unspecified(out.op(SUB, U32, last, special(name)), Taint.Origin.WARP_SLOT);
    } else if (SPECIAL.matcher(name).matches()) {
      return special(name);
    } else if (name.equals("%smid") || name.equals("%nsmid")) {
      return unspecified(name.equals("%smid") ? sm() : out.input(Input.SMS), Taint.Origin.SM);
    } else if (CLOCK.matcher(name).matches()) {
      Operand now = out.op(Operator.CLOCK, U64, Emitter.register(clock));
      passTime(now, Emitter.number(NANOSECONDS_TO_READ));
      Operand shown = name.startsWith("%clock") ? cycles(now) : now;
      return name.endsWith("_hi") ? out.op(SHR, U64, shown, Integer.SIZE) : shown;
    }
    throw step.mistake(
        "`%s` is not declared, or is a special register that is not supported".formatted(name));
  }

  private Operand cycles(Operand now) {
    Operand cycles = out.op(Operator.MUL, U64, now, CYCLES_PER_NANOSECOND);
    int skew = out.grounds().choices().skew();
    return skew == 0
        ? cycles
        : out.op(Operator.ADD, U64, cycles, out.op(Operator.MUL, U64, special("%smid"), skew));
  }

  /** Where cooperative groups keep the scratch space of tiles that are wider than a warp. */
  private Declaration reservedShared(Step step) {
    if (reserved == null) {
      reserved =
          new Declaration(
              step.spot(),
              Region.RESERVED_SHARED,
              "shared",
              "b8",
              16,
              RESERVED_BYTES,
              0,
              false,
              List.of());
    }
    return reserved;
  }

  /** Neighbouring blocks share an SM if two fit, from the last SM down. */
  private Operand sm() {
    Operand sms = out.input(Input.SMS);
    Operand group = out.op(DIV, U32, special("%smid"), out.input(Input.BLOCKS_ON_SM));
    return out.op(SUB, U32, out.op(SUB, U32, sms, 1), out.op(REM, U32, group, sms));
  }

  private Operand unspecified(Operand value, Taint.Origin origin) {
    return out.define(target -> Taint.marking(target, value, origin, Operand.ONE));
  }
}
