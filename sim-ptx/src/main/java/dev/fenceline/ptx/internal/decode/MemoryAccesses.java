package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.internal.program.Operator.XOR;
import static dev.fenceline.kernel.Type.F32;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.flow.PrivateMemory;
import dev.fenceline.ptx.internal.module.Argument;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Loads, stores and atomics, their multimem forms, and the instructions on addresses. */
final class MemoryAccesses {
  private final Emitter out;

  private final Addresses addresses;
  private final AddressChecks checks;

  private final NarrowAtomics narrow;
  private final int gpus;

  MemoryAccesses(Emitter out, Symbols symbols, AddressChecks checks, int gpus) {

    this.checks = checks;
    narrow = new NarrowAtomics(out);
    this.out = out;

    this.gpus = gpus;
    addresses = symbols.addresses();
  }

  /** Hears of every instruction, before its qualifiers are taken. */
  void follow(Step s) {
    narrow.follow(s);
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    switch (s.name()) {
      case "ld", "ldu" -> load(s);
      case "st" -> store(s);
      case "atom", "red" -> atomic(s);
      case "multimem" -> multimem(s);
      case "cvta" -> {
        boolean toSpace = s.take("to");
        boolean shared = Addresses.space(s).startsWith("shared");
        s.takeOne("u64");
        s.expect(2);
        s.result(
            !shared
                ? s.value(1)
                : toSpace ? addresses.toShared(s.value(1)) : addresses.fromShared(s.value(1)));
      }
      case "isspacep" -> isInSpace(s);
      case "mapa", "getctarank" -> peer(s);
      default -> {
        return false;
      }
    }
    return true;
  }

  static Operator reduction(Step s, String... others) {
    String[] names =
        Stream.concat(Stream.of("add", "min", "max", "and", "or", "xor"), Stream.of(others))
            .toArray(String[]::new);
    return Operator.valueOf(s.takeOne(names).toUpperCase(Locale.ROOT));
  }

  static int length(Step s) {
    String vector = s.takeAny("v2", "v4", "v8");
    return vector.isEmpty() ? 1 : vector.charAt(1) - '0';
  }

  private void load(Step s) {
    String space = Addresses.space(s);
    s.expect(2 + s.dropCacheHints());
    Mode mode = s.take("nc") || s.name().equals("ldu") ? nonCoherent() : mode(s, "acquire");
    int length = length(s);
    Format format = s.format();
    Operand address = checks.of(s, 1, space, bytes(length, format));
    List<Integer> targets =
        format.isWide()
            ? s.halves(s.vector(0, 1).get(0))
            : s.vector(0, length).stream().map(s::target).toList();
    Load load =
        new Load(targets, format.whole(), address, undivided(mode, length, format), Operand.ONE);
    Optional<NarrowAtomics.Part> part =
        mode.order().isStrong() && targets.size() == 1
            ? narrow.partAt(s, 1, load.type(), address)
            : Optional.empty();
    part.ifPresentOrElse(own -> narrow.load(own, load), () -> out.emit(load));
  }

  private Mode nonCoherent() {
    return out.grounds().holds(Assumption.PLAIN_NC_LOADS) ? Mode.WEAK : Mode.NON_COHERENT;
  }

  private void store(Step s) {
    String space = Addresses.space(s);
    s.expect(2 + s.dropCacheHints());
    Mode mode = mode(s, "release");
    int length = length(s);
    Format format = s.format();
    List<Operand> values =
        format.isWide()
            ? s.halves(s.vector(1, 1).get(0)).stream().map(Emitter::register).toList()
            : s.vector(1, length).stream().map(item -> s.value(item, format.whole())).toList();
    Operand address = checks.of(s, 0, space, bytes(length, format));
    Consumer<Operand> write =
        at -> out.emit(new Store(values, format.whole(), at, undivided(mode, length, format)));
    // Memory has asked, if the scenario has a multicast address. Without this, a store to one
    // traps.
    if ((space.isEmpty() || space.equals("global"))
        && out.grounds().on().contains(Assumption.PLAIN_MULTICAST)) {
      Operand multicast = out.op(EQ, U64, out.op(SHR, U64, address, Region.MULTICAST_BIT), 1);
      out.when(multicast, () -> writeEach(replicas(address), mode, write));
      out.when(out.not(multicast), () -> write.accept(address));
    } else {
      write.accept(address);
    }
  }

  private static int bytes(int length, Format format) {
    return (format.isWide() ? 2 : length) * format.whole().bytes();
  }

  private Mode undivided(Mode mode, int length, Format format) {
    int bytes = bytes(length, format);
    return mode.order().isStrong()
            && (format.isWide()
                || (length > 1
                    && (bytes == 8 || bytes == 16)
                    && out.origin().isInToolkit()
                    && out.grounds().holds(Assumption.TOOLKIT_ATOMICS)))
        ? mode.whole()
        : mode;
  }

  private static Mode mode(Step s, String ordering) {
    if (s.take("volatile")) {
      return Mode.VOLATILE;
    }
    s.take("mmio");
    Order order = s.order(Order.WEAK, "weak", "relaxed", ordering);
    return order.isStrong()
        ? Mode.of(
            order,
            s.scope()
                .orElseThrow(
                    () ->
                        s.mistake(
                            "a relaxed, acquire or release access needs a scope, such as `.gpu`")))
        : Mode.WEAK;
  }

  private void atomic(Step s) {
    boolean returns = s.name().equals("atom");
    String space = Addresses.space(s);
    Operator operator =
        returns ? reduction(s, "inc", "dec", "exch", "cas") : reduction(s, "inc", "dec");
    Order order =
        returns
            ? s.order(Order.RELAXED, "relaxed", "acquire", "release", "acq_rel")
            : s.order(Order.RELAXED, "relaxed", "release");
    Mode mode = Mode.of(order, s.scope().orElse(Scope.GPU));
    int at = returns ? 1 : 0;
    s.expect(at + (operator == Operator.CAS ? 3 : 2) + s.dropCacheHints());
    int length = length(s);
    Format format = atomicFormat(s, operator);
    Operand address = checks.of(s, at, space, bytes(length, format));
    Operand compare = operator == Operator.CAS ? s.value(at + 1, format.whole()) : Operand.ZERO;
    List<Operand> values = elements(s, at + (operator == Operator.CAS ? 2 : 1), length, format);
    Optional<NarrowAtomics.Part> part =
        operator == Operator.CAS ? narrow.partAt(s, at, format.whole(), address) : Optional.empty();
    if (part.isPresent()) {
      int target = s.target(s.argument(0));
      narrow.swap(
          part.get(),
          new Atomic(target, operator, format.whole(), address, values.get(0), compare, mode));
      return;
    }
    Consumer<Operator> run =
        chosen -> {
          List<Operand> old =
              update(chosen, format.element(), address, values, compare, mode, returns);
          if (returns) {
            results(s, length, format, old);
          }
        };
    Operator global = inGlobalMemory(operator, format.element());
    if (global == operator || !space.isEmpty()) {
      run.accept(space.startsWith("shared") ? operator : global);
    } else {
      Operand shared = addresses.isShared(address);
      out.when(shared, () -> run.accept(operator));
      out.when(out.not(shared), () -> run.accept(global));
    }
  }

  /** There, an f32 sum flushes subnormals (PTX ISA 9.7.13.5). */
  static Operator inGlobalMemory(Operator reduction, Type type) {
    return reduction == ADD && type == F32 ? Operator.ADD_FTZ : reduction;
  }

  private static Format atomicFormat(Step s, Operator operator) {
    s.take("noftz");
    Format format = s.format();
    if (format.isWide()
        || (format.element().isFloat()
            && !List.of(ADD, MIN, MAX, Operator.EXCH).contains(operator))) {
      throw s.unsupported();
    }
    return format;
  }

  /** Each element of a vector or a pair is an atomic of its own. */
  private List<Operand> update(
      Operator operator,
      Type type,
      Operand address,
      List<Operand> values,
      Operand compare,
      Mode mode,
      boolean returns) {
    List<Operand> old = new ArrayList<>();
    for (Operand value : values) {
      Operand place =
          old.isEmpty() ? address : out.op(ADD, U64, address, (long) old.size() * type.bytes());
      int target = returns ? out.newRegister() : Instruction.NO_TARGET;
      out.emit(new Atomic(target, operator, type, place, value, compare, mode));
      old.add(Emitter.register(target));
    }
    return old;
  }

  private List<Operand> elements(Step s, int position, int length, Format format) {
    int bits = Format.bits(format.element());
    List<Operand> elements = new ArrayList<>();
    for (Argument item : s.vector(position, length)) {
      Operand value = s.value(item, format.whole());
      for (int lane = 0; lane < format.lanes(); lane++) {
        elements.add(format.lanes() == 1 ? value : out.field(value, lane * bits, bits));
      }
    }
    return elements;
  }

  private void results(Step s, int length, Format format, List<Operand> elements) {
    int lanes = format.lanes();
    for (int i = 0; i < length; i++) {
      out.set(
          s.target(s.vector(0, length).get(i)),
          lanes == 1
              ? elements.get(i)
              : out.pack(
                  elements.subList(i * lanes, (i + 1) * lanes), Format.bits(format.element())));
    }
  }

  private void multimem(Step s) {
    String kind = s.takeOne("ld_reduce", "st", "red");
    boolean loads = kind.equals("ld_reduce");
    s.take("global");
    s.expect(2);
    Order order =
        loads
            ? s.order(Order.WEAK, "weak", "relaxed", "acquire")
            : kind.equals("st")
                ? s.order(Order.WEAK, "weak", "relaxed", "release")
                : s.order(Order.RELAXED, "relaxed", "release");
    Mode mode = order.isStrong() ? Mode.of(order, s.scope().orElse(Scope.SYS)) : Mode.WEAK;
    Operator operator = kind.equals("st") ? Operator.EXCH : reduction(s);
    int length = length(s);
    Format format = atomicFormat(s, operator);
    Operand address = s.value(s.bracketed(loads ? 1 : 0, 1).get(0), U64);
    out.misuse(
        out.op(EQ, U64, out.op(AND, U64, address, Addresses.MULTICAST), 0),
        "a multimem instruction needs a multicast address; pass the buffer as `NAME@multicast`");
    List<Operand> replicas = replicas(address);
    if (loads) {
      results(
          s,
          length,
          format,
          gather(
              operator,
              format,
              length,
              s.take("acc::f32") && format.element().isFloat() ? F32 : format.element(),
              replicas,
              mode));
      return;
    }
    List<Operand> values =
        kind.equals("st")
            ? s.vector(1, length).stream().map(item -> s.value(item, format.whole())).toList()
            : elements(s, 1, length, format);
    writeEach(
        replicas,
        mode,
        kind.equals("st")
            ? replica -> out.emit(new Store(values, format.whole(), replica, mode))
            : replica ->
                update(operator, format.element(), replica, values, Operand.ZERO, mode, false));
  }

  private List<Operand> replicas(Operand multicast) {
    return addresses.replicas(out.op(XOR, U64, multicast, Addresses.MULTICAST), gpus);
  }

  private void writeEach(List<Operand> replicas, Mode mode, Consumer<Operand> write) {
    List<Operand> agents = new ArrayList<>();
    for (Operand replica : replicas) {
      if (mode.order().releases()) {
        // In one thread, each write would also release the writes to the GPUs before it.
        agents.add(out.fork(() -> write.accept(replica)));
      } else {
        write.accept(replica);
      }
    }
    agents.forEach(agent -> out.emit(new Join(agent)));
  }

  private List<Operand> gather(
      Operator operator, Format format, int length, Type sum, List<Operand> replicas, Mode mode) {
    Type type = format.element();
    int bits = Format.bits(type);
    List<Operand> totals = new ArrayList<>();
    for (Operand replica : replicas) {
      int first = out.newRegisters(length);
      out.emit(
          new Load(
              IntStream.range(first, first + length).boxed().toList(),
              format.whole(),
              replica,
              mode));
      for (int i = 0; i < length * format.lanes(); i++) {
        Operand value =
            out.convert(
                sum,
                type,
                out.field(
                    Emitter.register(first + i / format.lanes()), i % format.lanes() * bits, bits));
        if (i < totals.size()) {
          totals.set(i, out.op(operator, sum, totals.get(i), value));
        } else {
          totals.add(value);
        }
      }
    }
    boolean orderMatters = operator == ADD && type.isFloat() && replicas.size() > 2;
    return totals.stream()
        .map(
            total -> out.convert(type, sum, orderMatters ? Reals.roundedAnyWay(out, total) : total))
        .toList();
  }

  private void isInSpace(Step s) {
    String space = s.takeOne("global", "shared", "shared::cta", "shared::cluster", "local");
    s.expect(2);
    Operand address = s.value(1);
    Operand local =
        out.op(LT, U64, out.op(SUB, U64, address, PrivateMemory.BASE), PrivateMemory.WINDOW);
    Operand shared = addresses.isShared(address);
    s.result(
        switch (space) {
          case "local" -> local;
          case "global" -> out.not(out.op(OR, U8, local, shared));
          case "shared::cluster" -> shared;
          default -> out.op(AND, U8, shared, out.op(EQ, U64, addresses.peerOf(address), 0));
        });
  }

  private void peer(Step s) {
    boolean shared = s.take("shared::cluster");
    s.takeOne("u32", "u64");
    boolean maps = s.name().equals("mapa");
    s.expect(maps ? 3 : 2);
    Operand address = shared ? addresses.fromShared(s.value(1)) : s.value(1);
    if (maps) {
      out.misuse(
          out.op(GE, U32, s.value(2), out.input(Input.CLUSTER_SIZE)),
          "out of bounds: the cluster has no block of this rank; the launch's `cluster` gives its size");
      Operand mapped = addresses.inBlock(address, s.value(2));
      s.result(shared ? addresses.toShared(mapped) : mapped);
    } else {
      s.result(addresses.rankOf(address));
    }
  }
}
