package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.RestrictedFence;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.flow.Node;
import java.util.List;

/** {@code st.async} and {@code red.async} (PTX ISA 9.7.9.12 and 9.7.13.7), and {@code st.bulk}. */
final class AsyncStores {
  private final Emitter out;
  private final Addresses addresses;
  private final AddressChecks checks;

  /** The agent of the latest release. Each ends by waiting for the one before. */
  private final int lastRelease;

  private boolean releases;

  AsyncStores(Emitter out, Addresses addresses, AddressChecks checks) {
    this.out = out;
    this.addresses = addresses;
    this.checks = checks;
    lastRelease = out.newCounter();
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    if (s.name().equals("st") && s.take("bulk")) {
      clear(s);
    } else if (!(s.name().equals("st") || s.name().equals("red")) || !s.take("async")) {
      return false;
    } else if (s.take("release")) {
      release(s);
    } else {
      signal(s);
    }
    return true;
  }

  /** Nothing but the end of its block waits for a release. */
  void leave() {
    if (releases) {
      joinLast();
    }
  }

  private void signal(Step s) {
    boolean reduces = s.name().equals("red");
    s.take("mbarrier::complete_tx::bytes");
    s.take(reduces ? "relaxed" : "weak");
    s.take("cluster");
    s.expect(3);
    String space = Addresses.space(s);
    Operator operator = reduces ? MemoryAccesses.reduction(s, "inc", "dec") : Operator.MOVE;
    int length = reduces ? 1 : MemoryAccesses.length(s);
    Type type = s.type();
    List<Operand> values = s.vector(1, length).stream().map(item -> s.value(item, type)).toList();
    Operand address = addresses.of(s, 0, space);
    Operand mbarrier = addresses.of(s, 2, space);
    addresses.requireSameBlock(address, mbarrier);
    out.misuse(
        out.op(EQ, U32, out.input(Input.CLUSTER_SIZE), 1),
        "`%s.async` needs a cluster of several blocks".formatted(s.name()));
    if (reduces) {
      out.misuse(
          out.op(EQ, U64, addresses.peerOf(address), 0),
          "`red.async` must be to another block of the cluster");
    }
    Mode mode = reduces ? Mode.of(Order.RELAXED, Scope.CLUSTER) : Mode.WEAK;
    out.fork(
        () -> {
          write(operator, type, address, values, mode);
          out.emit(new RestrictedFence(Restriction.ASYNC_STORE));
          out.emit(
              new Mbarrier(
                  Mbarrier.Kind.COMPLETE_TX,
                  mbarrier,
                  Operand.ZERO,
                  Emitter.number((long) length * type.bytes()),
                  Order.RELAXED,
                  Scope.CLUSTER,
                  Instruction.NO_TARGET));
        });
  }

  private void release(Step s) {
    s.take("mmio");
    s.take("global");
    s.expect(2);
    Mode mode = Mode.of(Order.RELEASE, s.scope().orElseThrow(s::unsupported));
    Operator operator = s.name().equals("red") && !s.takeOne("add").isEmpty() ? ADD : Operator.MOVE;
    Type type = s.type();
    Operand address = checks.of(s, 0, "global", type.bytes());
    Operand value = s.value(1, type);
    releases = true;
    Operand agent =
        out.fork(
            () -> {
              write(operator, type, address, List.of(value), mode);
              joinLast();
            });
    out.set(lastRelease, agent);
  }

  private void write(
      Operator operator, Type type, Operand address, List<Operand> values, Mode mode) {
    out.emit(
        operator == Operator.MOVE
            ? new Store(values, type, address, mode)
            : new Atomic(
                Instruction.NO_TARGET, operator, type, address, values.get(0), Operand.ZERO, mode));
  }

  private void joinLast() {
    Operand agent = Emitter.register(lastRelease);
    out.when(out.op(NE, U64, agent, 0), () -> out.emit(new Join(agent)));
  }

  /** It is synchronous, and no more than plain stores. */
  private void clear(Step s) {
    s.take("weak");
    s.expect(3);
    if (s.immediate(2) != 0) {
      throw s.mistake("`st.bulk` stores only zeros");
    }
    Operand start = checks.of(s, 0, Addresses.space(s), Long.BYTES);
    String rule = "`st.bulk` needs an address in its own block's shared memory";
    out.misuse(out.not(addresses.isShared(start)), rule);
    addresses.requireOwn(start, rule);
    out.misuse(out.field(s.value(1), 0, 3), "the size of `st.bulk` must be a multiple of 8");
    Operand end = out.op(ADD, U64, start, s.value(1));
    int next = out.newRegister();
    Operand address = Emitter.register(next);
    out.set(next, start);
    Node again = out.label();
    out.when(
        out.op(NE, U64, address, end),
        () -> {
          out.place(again);
          out.emit(new Store(List.of(Operand.ZERO), U64, address, Mode.WEAK));
          out.set(next, out.op(ADD, U64, address, Long.BYTES));
          out.branch(out.op(NE, U64, address, end), again);
        });
  }
}
