package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.CAS;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.XOR;
import static dev.fenceline.kernel.Type.U16;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Origin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The toolkit's headers make an atomic of one or two bytes out of loads and swaps of the word
 * around it: they round its address down, and shift a mask by the bits that were cut off. This
 * finds such accesses, and confines each to the object's own bytes.
 */
final class NarrowAtomics {
  /**
   * An address that was rounded down.
   *
   * @param pointer the register that held it before
   * @param exact its value then
   */
  private record Window(Object pointer, Operand exact, int bytes, Origin origin) {}

  /** The object within a window. */
  record Part(Type type, Operand address, Operand shift) {}

  private static final String DERIVING_HEADER = "cuda_ptx_derived.h";

  private final Emitter out;

  // By register.
  private final Map<Object, Window> windows = new HashMap<>();
  private final Map<Object, Long> constants = new HashMap<>();
  private final Map<Object, Object> lowBitsOf = new HashMap<>();
  private final Map<Object, Type> pointees = new HashMap<>();

  private @Nullable Window latest;

  NarrowAtomics(Emitter out) {
    this.out = out;
  }

  /** Call this before the instruction's qualifiers are taken. */
  void follow(Step s) {
    Object target = s.count() < 2 ? null : registerAt(s, s.argument(0)).orElse(null);
    if (target == null) {
      return;
    }
    windows.remove(target);
    constants.remove(target);
    Object source = registerAt(s, s.argument(1)).orElse(target);
    if (s.name().equals("mov") && s.argument(1) instanceof Argument.Whole whole) {
      constants.put(target, whole.value());
    } else if (s.name().equals("cvt") && (s.has("u64") || lowBitsOf.containsKey(source))) {
      lowBitsOf.put(target, lowBitsOf.getOrDefault(source, source));
    } else if (s.count() == 3 && List.of("and", "shl", "mul").contains(s.name())) {
      followMask(s, target, source);
    }
  }

  private void followMask(Step s, Object target, Object source) {
    if (!(s.argument(2) instanceof Argument.Whole whole)) {
      long mask =
          s.argument(1) instanceof Argument.Whole bits
              ? bits.value()
              : constants.getOrDefault(source, 0L);
      if (s.name().equals("shl") && (mask == 0xFF || mask == 0xFFFF)) {
        // The value to be stored is shifted too, but after the mask, and is no wider.
        registerAt(s, s.argument(2))
            .map(lowBitsOf::get)
            .ifPresent(
                pointer ->
                    pointees.merge(pointer, mask == 0xFF ? U8 : U16, (a, b) -> a == U16 ? a : b));
      }
    } else if (s.name().equals("and")
        && s.has("b64")
        && (whole.value() == -2 || whole.value() == -4)) {
      int exact = out.newRegister();
      out.set(exact, s.value(1));
      latest = new Window(source, Emitter.register(exact), (int) -whole.value(), out.origin());
      windows.put(target, latest);
    } else if (s.name().equals("and") && s.has("b64") && whole.value() == 3) {
      lowBitsOf.put(target, source);
    } else if (lowBitsOf.containsKey(source)) {
      lowBitsOf.put(target, lowBitsOf.get(source));
    }
  }

  /** The object that a strong access of some type, with its address at a position, is meant for. */
  Optional<Part> partAt(Step s, int position, Type type, Operand address) {
    Argument inside = s.bracketed(position, 1).get(0);
    Window window = registerAt(s, inside).map(windows::get).orElseGet(this::ofCaller);
    if (window == null
        || window.bytes() != type.bytes()
        || !(inside instanceof Argument.Name name && name.offset() == 0)) {
      return Optional.empty();
    }
    Type narrow = window.bytes() == 2 ? U8 : pointees.get(window.pointer());
    if (narrow == null || !isToolkits(window) || !out.grounds().holds(Assumption.TOOLKIT_ATOMICS)) {
      return Optional.empty();
    }
    Operand offset = out.op(AND, U64, window.exact(), window.bytes() - 1);
    return Optional.of(
        new Part(narrow, out.op(OR, U64, address, offset), out.op(SHL, U32, offset, 3)));
  }

  /** A debug build hands the rounded address to a function of its own, for the access. */
  private @Nullable Window ofCaller() {
    Origin rounding = latest == null ? null : latest.origin();
    return rounding != null
            && rounding.path().endsWith(DERIVING_HEADER)
            && Stream.iterate(out.origin(), Objects::nonNull, Origin::caller)
                .anyMatch(
                    link ->
                        link.function().equals(rounding.function())
                            && Objects.equals(link.caller(), rounding.caller()))
        ? latest
        : null;
  }

  /** nvcc gives the user's line to what it hoists, and the user's own rounding must not count. */
  private boolean isToolkits(Window window) {
    return out.origin().isInToolkit()
        && (window.origin().isInToolkit()
            || Stream.iterate(out.origin(), Objects::nonNull, Origin::caller)
                .anyMatch(link -> link.isInToolkit() && link.path().endsWith(DERIVING_HEADER)));
  }

  /** The other bytes of the word are given as zeros. */
  void load(Part part, Load wide) {
    Operand value =
        out.define(target -> new Load(List.of(target), part.type(), part.address(), wide.mode()));
    out.set(wide.targets().get(0), out.op(SHL, U32, value, part.shift()));
  }

  /** The other bytes of the word are given as they were expected to be. */
  void swap(Part part, Atomic wide) {
    Operand expected = out.op(SHR, U32, wide.compare(), part.shift());
    Operand wanted = out.op(SHR, U32, wide.value(), part.shift());
    int bits = Format.bits(part.type());
    Operand compare = out.field(expected, 0, bits);
    Operand value = out.field(wanted, 0, bits);
    Operand old =
        out.define(
            target ->
                new Atomic(target, CAS, part.type(), part.address(), value, compare, wide.mode()));
    Operand difference = out.op(SHL, U32, out.op(XOR, U32, old, compare), part.shift());
    out.set(wide.target(), out.op(XOR, U32, wide.compare(), difference));
  }

  private static Optional<Object> registerAt(Step s, Argument argument) {
    return s.meaning(argument).orElse(null) instanceof Names.Register register
        ? Optional.of(register.index())
        : Optional.empty();
  }
}
