package dev.fenceline.ptx.internal.litmus;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Type;
import java.util.List;
import org.antlr.v4.runtime.Token;

/** Fabric operations, bulk copies and mbarriers. A transfer moves one location, as one chunk. */
final class AsyncDecoder {
  private static final int CHUNK = Type.S64.bytes();
  private static final List<String> REDUCTIONS = List.of("add", "min", "max", "and", "or", "xor");

  /** As PTX spells them: the consumer, then the producer. */
  private static final List<String> DIRECTIONS =
      List.of("generic::fabric", "fabric::generic", "fabric::fabric");

  private final Source source;
  private final Locations locations;

  AsyncDecoder(Source source, Locations locations) {
    this.source = source;
    this.locations = locations;
  }

  /** Decodes the rest of a {@code fence.proxy}, if it names a direction. */
  static boolean fabricFence(LitmusStatement s) {
    for (String direction : DIRECTIONS) {
      if (s.take(direction)) {
        Order order =
            LitmusDecoder.named(Order.class, s.take("an order", List.of("release", "acquire")));
        allow(s, "alias", "sys");
        s.expect();
        int colon = direction.indexOf(':');
        s.emit(
            new Instruction.FabricFence(
                order,
                LitmusDecoder.named(Proxy.class, direction.substring(colon + 2)),
                LitmusDecoder.named(Proxy.class, direction.substring(0, colon))));
        return true;
      }
    }
    return false;
  }

  void fabric(LitmusStatement s) {
    String operation =
        s.take(
            "an operation",
            List.of("try_put", "try_get", "try_red", "try_pullred", "submit", "wait"));
    switch (operation) {
      case "submit" -> {
        s.expect();
        s.emit(new Instruction.Submit(Proxy.FABRIC));
      }
      case "wait" -> {
        allow(s, "sync_restrict::reads");
        s.expect();
        s.emit(new Instruction.Drain(Proxy.FABRIC, true, 0));
      }
      default -> fabricTransfer(s, operation);
    }
  }

  private void fabricTransfer(LitmusStatement s, String operation) {
    boolean pulls = operation.equals("try_pullred");
    boolean fetches = pulls || operation.equals("try_get");
    boolean multimem = (!operation.equals("try_get") && s.take("multimem")) || pulls;
    Operator operator = operation.endsWith("red") ? reduction(s) : Operator.MOVE;
    allow(s, "async", "relaxed", "sys");
    String endpoint = multimem ? "m" : "x";
    s.expect(fetches ? "s" : endpoint, fetches ? endpoint : "s", "b");
    Token remote = s.location(fetches ? 1 : 0);
    List<Integer> replicas =
        multimem ? locations.multicast(remote) : List.of(locations.unicast(remote));
    transfer(s, Proxy.FABRIC, fetches, replicas, operator);
  }

  void bulk(LitmusStatement s) {
    s.take("`.async.bulk`", List.of("async"));
    s.take("`.async.bulk`", List.of("bulk"));
    if (s.take("commit_group")) {
      s.expect();
      s.emit(new Instruction.Submit(Proxy.ASYNC));
    } else if (s.take("wait_group")) {
      boolean readsOnly = s.take("read");
      s.expect("0");
      Token count = s.operand(0);
      int pending =
          source.inRange(count, source.number(count), "group count", 0, Integer.MAX_VALUE);
      s.emit(new Instruction.Drain(Proxy.ASYNC, readsOnly, pending));
    } else {
      Operator operator = s.take("reduce") ? reduction(s) : Operator.MOVE;
      boolean fetches =
          operator == Operator.MOVE && s.operandCount() > 0 && locations.isShared(s.location(0));
      if (fetches) {
        s.expect("s", "x", "b");
      } else {
        s.expect("x", "s");
      }
      transfer(
          s,
          Proxy.ASYNC,
          fetches,
          List.of(locations.global(s.location(fetches ? 1 : 0))),
          operator);
    }
  }

  private void transfer(
      LitmusStatement s, Proxy path, boolean fetches, List<Integer> replicas, Operator operator) {
    boolean tracked = s.operandCount() > 2;
    s.emit(
        new Transfer(
            path,
            fetches,
            shared(s, fetches ? 0 : 1),
            replicas.stream().map(AsyncDecoder::address).toList(),
            new Operand.Constant(CHUNK),
            CHUNK,
            Transfer.WHOLE_CHUNK,
            operator,
            Type.S64,
            tracked ? shared(s, 2) : null,
            false));
    if (tracked) {
      change(s, unannounced(s, 2), Operator.ADD, fetches ? CHUNK : 1);
    }
  }

  void mbarrier(LitmusStatement s) {
    String operation =
        s.take("an operation", List.of("init", "inval", "arrive", "expect_tx", "try_wait", "wait"));
    switch (operation) {
      case "init" -> {
        s.expect("b", "1");
        update(s, Mbarrier.Kind.INIT, s.value(1), Operand.ZERO, Order.RELAXED);
        change(s, parity(s), Operator.AND, 0);
      }
      case "inval" -> {
        s.expect("b");
        update(s, Mbarrier.Kind.INVAL, Operand.ZERO, Operand.ZERO, Order.RELAXED);
      }
      case "arrive", "expect_tx" -> {
        if (operation.equals("arrive") || s.take("arrive")) {
          arrive(s, operation.equals("expect_tx") || s.take("expect_tx"));
        } else {
          allow(s, "relaxed", "cta");
          s.expect("b", "8");
          update(s, Mbarrier.Kind.EXPECT_TX, Operand.ZERO, s.value(1), Order.RELAXED);
        }
      }
      case "try_wait" -> {
        Order order = order(s, "acquire", "parity");
        s.expect("r0", "b", "0");
        test(s, s.target(0), 1, s.value(2), order);
      }
      default -> {
        Order order = order(s, "acquire", "parity");
        s.expect("b", "0");
        await(s, s.value(1), order);
      }
    }
  }

  private void arrive(LitmusStatement s, boolean expects) {
    Order order = order(s, "release");
    if (expects) {
      s.expect("b", "8");
    } else {
      s.expect("b");
    }
    update(s, Mbarrier.Kind.ARRIVE, Operand.ONE, expects ? s.value(1) : Operand.ZERO, order);
  }

  /** NCCL's submit and flush by one thread, which keeps the count of units and the parity. */
  void flush(LitmusStatement s) {
    s.expect("b");
    Operand.Register units = unannounced(s, 0);
    s.emit(new Instruction.Submit(Proxy.FABRIC));
    update(s, Mbarrier.Kind.ARRIVE, Operand.ONE, units, Order.RELAXED);
    change(s, units, Operator.AND, 0);
    await(s, parity(s), Order.ACQUIRE);
    change(s, parity(s), Operator.XOR, 1);
  }

  private void update(
      LitmusStatement s, Mbarrier.Kind kind, Operand count, Operand tx, Order order) {
    s.emit(new Mbarrier(kind, shared(s, 0), count, tx, order));
  }

  private void await(LitmusStatement s, Operand parity, Order order) {
    int head = s.thread().pc();
    Operand.Register ended = new Operand.Register(s.thread().scratch());
    test(s, ended.index(), 0, parity, order);
    change(s, ended, Operator.EQ, 0);
    s.emit(new Instruction.Branch(ended, head));
  }

  private void test(LitmusStatement s, int target, int position, Operand parity, Order order) {
    s.emit(new TestPhase(target, shared(s, position), parity, order));
    change(s, new Operand.Register(target), Operator.AND, TestPhase.ENDED);
  }

  private static void change(
      LitmusStatement s, Operand.Register register, Operator operator, long by) {
    s.emit(
        LitmusDecoder.computation(register.index(), operator, register, new Operand.Constant(by)));
  }

  private static Operand.Register unannounced(LitmusStatement s, int position) {
    return new Operand.Register(s.thread().hidden("units " + s.location(position).getText()));
  }

  private static Operand.Register parity(LitmusStatement s) {
    return new Operand.Register(s.thread().hidden("parity " + s.location(0).getText()));
  }

  private Operand shared(LitmusStatement s, int position) {
    return address(locations.shared(s.location(position)));
  }

  private static Operand address(int region) {
    return new Operand.Constant(Region.address(region, 0));
  }

  private static Operator reduction(LitmusStatement s) {
    return LitmusDecoder.named(Operator.class, s.take("a reduction", REDUCTIONS));
  }

  private static Order order(LitmusStatement s, String usual, String... implied) {
    allow(s, implied);
    allow(s, "cta");
    return LitmusDecoder.named(Order.class, s.takeOrFirst(List.of(usual, "relaxed")));
  }

  /** Takes qualifiers that PTX has, and that say nothing new here. */
  private static void allow(LitmusStatement s, String... words) {
    for (String word : words) {
      s.take(word);
    }
  }
}
