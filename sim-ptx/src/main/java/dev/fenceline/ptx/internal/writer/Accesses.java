package dev.fenceline.ptx.internal.writer;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.writer.Surroundings.At;
import dev.fenceline.ptx.internal.writer.Surroundings.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Prints loads, stores, atomics and fences with their own orders and scopes. */
final class Accesses {
  /** The most bytes, and elements, that one instruction moves on every architecture. */
  static final int WIDEST = 16;

  private static final int LONGEST = 4;

  private final Listing out;
  private final Values values;
  private final Surroundings around;

  Accesses(Listing out, Surroundings around) {
    this.out = out;
    this.values = new Values(out);
    this.around = around;
  }

  void load(At at, Instruction.Load load) {
    int size = load.type().bytes();
    int count = load.targets().size();
    Location location = around.locate(at, load.address(), size * count);
    if (load.mode().undivided()) {
      out.add(
          "{\n.reg .b128 %whole;\nld#1#2.b128 %whole, #3;\nmov.b128 #4, %whole;\n}",
          undivided(load.mode(), size, count),
          location.space(),
          location.plus(0),
          vector(load.targets().stream().map(Values::register).toList()));
      return;
    }
    // Only a load that is known to be of global memory can take the non-coherent path.
    boolean nonCoherent = load.mode().equals(Mode.NON_COHERENT);
    String head =
        nonCoherent
            ? location.space().replace(".global", ".global.nc")
            : qualifiers(load.mode()) + location.space();
    int piece = piece(size, count);
    for (int first = 0; first < count; first += piece) {
      List<String> targets =
          load.targets().subList(first, first + piece).stream().map(Values::register).toList();
      out.add(
          "ld#1#2 #3, #4;",
          head,
          shape(piece, load.type()),
          vector(targets),
          location.plus((long) first * size));
    }
  }

  void store(At at, Instruction.Store store) {
    int size = store.type().bytes();
    int count = store.values().size();
    Location location = around.locate(at, store.address(), size * count);
    if (store.mode().undivided()) {
      out.add(
          "{\n.reg .b128 %whole;\nmov.b128 %whole, {#4, #5};\nst#1#2.b128 #3, %whole;\n}",
          undivided(store.mode(), size, count),
          location.space(),
          location.plus(0),
          values.bits(store.values().get(0), "%t4"),
          values.bits(store.values().get(1), "%t5"));
      return;
    }
    int piece = piece(size, count);
    for (int first = 0; first < count; first += piece) {
      List<String> sources = new ArrayList<>();
      for (int element = 0; element < piece; element++) {
        sources.add(values.bits(store.values().get(first + element), "%t" + (4 + element)));
      }
      out.add(
          "st#1#2#3 #4, #5;",
          qualifiers(store.mode()),
          location.space(),
          shape(piece, store.type()),
          location.plus((long) first * size),
          vector(sources));
    }
  }

  void fence(Instruction.Fence fence) {
    if (fence.order() == Order.ACQUIRE || fence.order() == Order.RELEASE) {
      out.require(90, 86, "`fence." + Words.of(fence.order()) + "`");
    }
    out.add("fence#1;", qualifiers(Mode.of(fence.order(), fence.scope())));
  }

  void atomic(At at, Instruction.Atomic atomic) {
    Type type = atomic.type();
    if (type.bytes() == 1) {
      throw new UnprintableException("an 8-bit atomic");
    }
    Location location = around.locate(at, atomic.address(), type.bytes());
    Mode mode = atomic.mode();
    String head =
        qualifiers(
                mode.order().isStrong()
                    ? mode
                    : new Mode(Order.RELAXED, mode.scope(), mode.proxy()))
            + location.space();
    String value = values.read(atomic.value(), type, "%t4");
    Optional<String> operation = operation(atomic.operator(), type);
    boolean returns = atomic.target() != Instruction.NO_TARGET;
    if (atomic.operator() == Operator.CAS) {
      swap(head, location, type, values.bits(atomic.compare(), "%t5"), value);
    } else if (operation.isEmpty()) {
      emulate(at, head, location, atomic, value);
    } else {
      if (atomic.operator() == Operator.SUB) {
        out.add(
            type.isFloat() ? "xor.b64 %t4, #1, #2;" : "neg.s64 %t4, #1;",
            value,
            Values.literal(1L << (8 * type.bytes() - 1)));
        value = "%t4";
      }
      String operand = narrow(type, 1, value);
      if (!returns && !mode.order().acquires() && atomic.operator() != Operator.EXCH) {
        out.add("red#1.#2 #3, #4;", head, operation.get(), location.plus(0), operand);
      } else {
        out.add(
            "atom#1.#2 #3, #4, #5;",
            head,
            operation.get(),
            result(type),
            location.plus(0),
            operand);
        widen(type);
      }
    }
    if (returns) {
      values.normalise(Values.register(atomic.target()), type, "%t6");
    }
  }

  /** PTX's own name for an atomic operation, if it has one. */
  private Optional<String> operation(Operator operator, Type type) {
    int bits = 8 * type.bytes();
    if (type.isFloat()
        && (operator == Operator.ADD || operator == Operator.ADD_FTZ || operator == Operator.SUB)) {
      if (type == Type.BF16) {
        out.require(90, 78, "a bf16 atomic");
      }
      return Optional.of((bits == 16 ? "add.noftz." : "add.") + Words.of(type));
    }
    String name = Words.of(operator);
    return Optional.ofNullable(
        bits < 32
            ? null
            : switch (operator) {
              case ADD, SUB -> "add.u" + bits;
              case AND, OR, XOR, EXCH -> name + ".b" + bits;
              case MIN, MAX -> type.isFloat() ? null : name + "." + Values.integer(type);
              case INC, DEC -> type == Type.U32 ? name + ".u32" : null;
              default -> null;
            });
  }

  /** Repeats a compare-and-swap, from a guess of 0, until it finds what it expected. */
  private void emulate(
      At at, String head, Location location, Instruction.Atomic atomic, String value) {
    String label = out.label();
    Type type = atomic.type();
    out.add("mov.b64 %t5, 0;\n#1:", label);
    values.apply("%t7", atomic.operator(), type, "%t5", value);
    swap(head, location, type, "%t5", "%t7");
    values.normalise("%t6", type, "%t6");
    out.add("setp.eq.u64 %p0, %t6, %t5;\n@%p0 bra #1_done;\nmov.b64 %t5, %t6;", label);
    around.repeat(at, label);
    out.add("#1_done:", label);
  }

  /** Leaves what it found in %t6. */
  private void swap(String head, Location location, Type type, String expected, String value) {
    out.add(
        "atom#1.cas.b#2 #3, #4, #5, #6;",
        head,
        8 * type.bytes(),
        result(type),
        location.plus(0),
        narrow(type, 1, expected),
        narrow(type, 2, value));
    widen(type);
  }

  /** Unlike a load or a store, an atomic takes only registers of its own width. */
  private String narrow(Type type, int scratch, String value) {
    if (type.bytes() == 8) {
      return value;
    }
    String register = (type.bytes() == 4 ? "%w" : "%h") + scratch;
    out.add("cvt.u#1.u64 #2, #3;", 8 * type.bytes(), register, value);
    return register;
  }

  private static String result(Type type) {
    return type.bytes() == 8 ? "%t6" : type.bytes() == 4 ? "%w3" : "%h3";
  }

  private void widen(Type type) {
    if (type.bytes() < 8) {
      out.add("cvt.u64.u#1 %t6, #2;", 8 * type.bytes(), result(type));
    }
  }

  private String undivided(Mode mode, int size, int count) {
    if (size != Long.BYTES || count != 2) {
      throw new UnprintableException("an undivided access that is not of 128 bits");
    }
    out.require(70, 84, "a 128-bit access");
    return qualifiers(mode);
  }

  private String qualifiers(Mode mode) {
    if (mode.proxy() != Proxy.GENERIC) {
      throw new UnprintableException("an access through the " + Words.of(mode.proxy()) + " proxy");
    }
    if (!mode.order().isStrong()) {
      return ".weak";
    }
    if (mode.scope() == Scope.CLUSTER) {
      out.require(90, 78, "cluster scope");
    }
    return "." + Words.of(mode.order()) + "." + Words.of(mode.scope());
  }

  private static int piece(int size, int count) {
    return Math.min(Integer.lowestOneBit(count), Math.min(LONGEST, WIDEST / size));
  }

  private static String shape(int elements, Type type) {
    return (elements == 1 ? "." : ".v" + elements + ".") + Values.integer(type);
  }

  private static String vector(List<String> registers) {
    return registers.size() == 1 ? registers.get(0) : "{" + String.join(", ", registers) + "}";
  }
}
