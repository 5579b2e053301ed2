package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.S64;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Region;
import dev.fenceline.ptx.internal.module.Declaration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToIntFunction;

/**
 * Lays a kernel's shared variables out in one window, and moves between offsets there and generic
 * addresses, in which each variable is a region of its own. The variables lie as far apart as the
 * window allows, so that a stray offset stays with its own.
 */
final class SharedWindow {
  /** The bits of an offset that a matrix descriptor keeps. */
  static final int DESCRIPTOR_BITS = 18;

  /** Every swizzle repeats after so many bytes. */
  static final int FULL_ALIGNMENT = 1024;

  private static final int WIDE_BITS = 23;

  /** A variable at an offset. The offsets from {@code from} up to the next one's are its own. */
  private record Placed(Declaration variable, long start, long from) {}

  private record Deferred(
      Emitter.Insertion place, int target, Function<List<Placed>, Operand> code) {}

  private final Emitter out;
  private final Symbols symbols;
  private final Emitter.Insertion entry;
  private final Map<Declaration, Integer> starts = new LinkedHashMap<>();
  private final List<Deferred> deferred = new ArrayList<>();
  private final AddressOwners owners = new AddressOwners();
  private boolean hasDescriptors;
  private boolean hasTiles;

  SharedWindow(Emitter out, Symbols symbols) {
    this.out = out;
    this.symbols = symbols;
    entry = out.reserve();
  }

  Operand startOf(Declaration variable) {
    symbols.addressOf(variable);
    return Emitter.register(starts.computeIfAbsent(variable, unused -> out.newRegister()));
  }

  /** Hears of an instruction to which the low bits of an offset matter. */
  void noteTiles(boolean byDescriptor) {
    hasTiles = true;
    hasDescriptors |= byDescriptor;
  }

  boolean hasTiles() {
    return hasTiles;
  }

  void follow(Step s) {
    owners.follow(s);
  }

  /**
   * The generic address of a signed offset in the thread's own block. Descriptors leave little room
   * between variables, so there an offset stays with the one that it was computed from.
   *
   * @param holders the registers that have the offset
   */
  Operand toGeneric(Operand offset, List<Object> holders) {
    return later(
        all -> {
          List<Placed> layout =
              hasDescriptors && all.size() > 1
                  ? owners
                      .of(holders, starts.keySet())
                      .map(own -> List.of(placeOf(own, all)))
                      .orElse(all)
                  : all;
          return out.op(
              ADD, U64, offset, shift(layout, one -> out.op(GE, S64, offset, one.from())));
        });
  }

  /** The inverse of {@link #toGeneric}. */
  Operand toOffset(Operand generic) {
    return later(
        layout -> {
          Operand region = regionOf(generic);
          return out.op(
              SUB,
              U64,
              generic,
              shift(
                  layout,
                  one -> out.op(EQ, U64, region, regionOf(symbols.addressOf(one.variable())))));
        });
  }

  /**
   * Places the variables, once the whole kernel is decoded.
   *
   * @param skew how far past a multiple of 1,024 each is to start
   */
  void insert(ToIntFunction<Declaration> skew) {
    List<Placed> layout = layOut(skew);
    out.insert(
        entry,
        () ->
            starts.forEach(
                (variable, register) ->
                    out.set(register, Emitter.number(placeOf(variable, layout).start()))));
    deferred.forEach(
        use -> out.insert(use.place(), () -> out.set(use.target(), use.code().apply(layout))));
  }

  /** All the variables of unknown size are the launch's dynamic memory, which comes last. */
  private List<Placed> layOut(ToIntFunction<Declaration> skew) {
    List<Declaration> variables = new ArrayList<>(starts.keySet());
    variables.sort(Comparator.comparing(variable -> variable.count() == 0));
    int fixed = (int) variables.stream().filter(variable -> variable.count() > 0).count();
    boolean dynamic = fixed < variables.size();
    variables = variables.subList(0, dynamic ? fixed + 1 : fixed);
    long used =
        dynamic
            ? Occupancy.MOST_SHARED_BYTES
            : variables.stream().mapToLong(Declaration::bytes).sum();
    long spare = (1L << (hasDescriptors ? DESCRIPTOR_BITS : WIDE_BITS)) - used;
    long gap = Math.max(0, spare / (variables.size() + 1) - 2 * FULL_ALIGNMENT);
    List<Placed> layout = new ArrayList<>();
    long end = FULL_ALIGNMENT;
    for (Declaration variable : variables) {
      int low = skew.applyAsInt(variable);
      // Without a gap, a skew need only keep the variable off the next larger alignment.
      long unit = gap == 0 && low > 0 && variable.count() > 0 ? 2L * low : FULL_ALIGNMENT;
      unit = Math.max(unit, variable.alignment());
      long start = ((end + gap - low + unit - 1) & -unit) + low;
      layout.add(new Placed(variable, start, (end + start + 1) / 2));
      end = start + variable.bytes();
    }
    return layout;
  }

  private static Placed placeOf(Declaration variable, List<Placed> layout) {
    return layout.stream()
        .filter(one -> one.variable().equals(variable))
        .findFirst()
        .orElse(layout.get(layout.size() - 1));
  }

  /** What to add to an offset, for the last variable that passes a test or else the first. */
  private Operand shift(List<Placed> layout, Function<Placed, Operand> test) {
    Operand shift = Operand.ZERO;
    for (int i = 0; i < layout.size(); i++) {
      Placed one = layout.get(i);
      Operand own = out.op(SUB, U64, symbols.addressOf(one.variable()), one.start());
      shift = i == 0 ? own : out.select(test.apply(one), own, shift);
    }
    return shift;
  }

  private Operand regionOf(Operand generic) {
    return out.op(
        SHR, U64, out.op(ADD, U64, generic, 1L << (Region.OFFSET_BITS - 1)), Region.OFFSET_BITS);
  }

  private Operand later(Function<List<Placed>, Operand> code) {
    int target = out.newRegister();
    deferred.add(new Deferred(out.reserve(), target, code));
    return Emitter.register(target);
  }
}
