package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.ptx.internal.module.Argument;
import java.util.Locale;
import java.util.function.Supplier;

/** The {@code mbarrier} instructions. The token of an arrival is the number of its phase. */
final class MbarrierSteps {
  private final Emitter out;
  private final Addresses addresses;

  MbarrierSteps(Emitter out, Addresses addresses) {
    this.out = out;
    this.addresses = addresses;
  }

  void decode(Step s) {
    String operation =
        s.takeOne(
            "init",
            "inval",
            "arrive",
            "arrive_drop",
            "expect_tx",
            "complete_tx",
            "test_wait",
            "try_wait");
    String space = Addresses.space(s);
    s.takeOne("b64");
    Scope scope = s.scope().orElseGet(() -> usualScope(operation));

    switch (operation) {
      case "init" -> {
        s.takeAny("layout::v0", "layout::v1");
        s.expect(2);
        out.emit(
            new Mbarrier(
                Mbarrier.Kind.INIT, own(s, 0, space), count(s, 1), Operand.ZERO, Order.RELAXED));
      }
      case "inval" -> {
        s.expect(1);
        out.emit(
            new Mbarrier(
                Mbarrier.Kind.INVAL, own(s, 0, space), Operand.ZERO, Operand.ZERO, Order.RELAXED));
      }
      case "expect_tx", "complete_tx" -> {
        s.take("relaxed");
        s.expect(2);
        out.emit(
            new Mbarrier(
                Mbarrier.Kind.valueOf(operation.toUpperCase(Locale.ROOT)),
                addresses.of(s, 0, space),
                Operand.ZERO,
                count(s, 1),
                Order.RELAXED,
                scope,
                Instruction.NO_TARGET));
      }
      case "arrive", "arrive_drop" ->
          arrive(
              s,
              Mbarrier.Kind.valueOf(
                  operation.toUpperCase(Locale.ROOT)
                      + (s.take("noComplete") ? "_NO_COMPLETE" : "")),
              space,
              scope);
      default -> test(s, space, scope);
    }
  }

  /** The ISA says the block, but CUTLASS signals across a cluster without naming a scope. */
  private Scope usualScope(String operation) {
    return addresses.reachesPeers()
            && !operation.startsWith("in")
            && out.grounds().holds(Assumption.CLUSTER_MBARRIERS)
        ? Scope.CLUSTER
        : Scope.CTA;
  }

  private void arrive(Step s, Mbarrier.Kind kind, String space, Scope scope) {
    boolean expects = s.take("expect_tx");

    Order order = s.order(Order.RELEASE, "release", "relaxed");
    int at = s.argument(0) instanceof Argument.Address ? 0 : 1;

    s.expect(at + (expects ? 2 : 1), at + 2);
    Operand amount = s.count() == at + 2 ? count(s, at + 1) : Operand.ONE;
    out.emit(
        new Mbarrier(
            kind,
            addresses.of(s, at, space),
            expects ? Operand.ONE : amount,
            expects ? amount : Operand.ZERO,
            order,
            scope,
            at == 0 ? Instruction.NO_TARGET : s.target(s.argument(0))));
  }

  private void test(Step s, String space, Scope scope) {
    s.take("parity");
    s.take("phase_type::primary");
    Order order = s.order(Order.ACQUIRE, "acquire", "relaxed");
    int at = s.argument(1) instanceof Argument.Address ? 1 : 2;
    s.expect(at + 2, at + 3);
    Operand address = own(s, at, space);
    Operand parity = s.value(at + 1);
    Operand answer = out.define(target -> new TestPhase(target, address, parity, order, scope));
    Supplier<Operand> reported =
        () -> out.op(NE, U64, out.op(AND, U64, answer, TestPhase.REPORT), 0);
    s.result(out.op(AND, U64, answer, TestPhase.ENDED), reported);
    if (at == 2) {
      out.set(s.target(s.argument(1)), reported.get());
    }
  }

  private Operand own(Step s, int position, String space) {
    Operand address = addresses.of(s, position, space);
    addresses.requireOwn(
        address, "another block's mbarrier allows only arrivals and transaction counts");
    return address;
  }

  private Operand count(Step s, int position) {
    return out.op(MOVE, U32, s.value(position));
  }
}
