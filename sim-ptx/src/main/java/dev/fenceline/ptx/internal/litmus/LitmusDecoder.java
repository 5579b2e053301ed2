package dev.fenceline.ptx.internal.litmus;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.litmus.LitmusParser.CellContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.antlr.v4.runtime.Token;

/** The instruction set: a table from each mnemonic to what it adds to a thread. */
final class LitmusDecoder {
  private static final List<String> SCOPES = List.of("cta", "cluster", "gpu", "sys");
  private static final List<String> LOAD_ORDERS = List.of("weak", "relaxed", "acquire", "volatile");
  private static final List<String> STORE_ORDERS =
      List.of("weak", "relaxed", "release", "volatile");
  private static final List<String> ATOMIC_ORDERS =
      List.of("relaxed", "acquire", "release", "acq_rel");
  private static final List<String> FENCE_ORDERS = List.of("sc", "acq_rel", "acquire", "release");
  private static final List<String> PROXY_FENCES =
      List.of("alias", "surface", "texture", "constant", "generic", "async");
  private static final List<String> ARITHMETIC =
      List.of("add", "sub", "mul", "div", "and", "or", "xor", "min", "max");
  private static final List<String> ATOMIC_OPERATIONS =
      Stream.concat(ARITHMETIC.stream(), Stream.of("exch", "cas")).toList();

  private final Source source;
  private final Locations locations;
  private final Map<String, Consumer<LitmusStatement>> table = new LinkedHashMap<>();

  LitmusDecoder(Source source, Locations locations) {
    this.source = source;
    this.locations = locations;
    table.put("ld", s -> load(s, Proxy.GENERIC));
    table.put("st", s -> store(s, Proxy.GENERIC));
    table.put("atom", s -> atom(s, Proxy.GENERIC));
    table.put("red", s -> red(s, Proxy.GENERIC));
    table.put("tld", s -> load(s, Proxy.TEXTURE));
    table.put("cold", s -> load(s, Proxy.CONSTANT));
    table.put("suld", s -> load(s, Proxy.SURFACE));
    table.put("sust", s -> store(s, Proxy.SURFACE));
    table.put("suatom", s -> atom(s, Proxy.SURFACE));
    table.put("sured", s -> red(s, Proxy.SURFACE));
    table.put("fence", LitmusDecoder::fence);
    table.put("membar", LitmusDecoder::membar);
    table.put("bar", this::barrier);
    AsyncDecoder async = new AsyncDecoder(source, locations);
    table.put("fabric", async::fabric);
    table.put("cp", async::bulk);
    table.put("mbarrier", async::mbarrier);
    table.put("flush", async::flush);
    table.put("mov", LitmusDecoder::move);
    table.put("goto", LitmusDecoder::jump);
    for (String operation : ARITHMETIC) {
      table.put(operation, s -> compute(s, named(Operator.class, operation)));
    }
    for (String relation : List.of("eq", "ne", "lt", "le", "gt", "ge")) {
      table.put("b" + relation, s -> branch(s, named(Operator.class, relation)));
    }
  }

  void decode(CellContext cell, ThreadBuilder thread) {
    cell.label().forEach(label -> thread.label(label.getStart()));
    if (cell.instruction() == null) {
      return;
    }
    LitmusStatement statement = new LitmusStatement(source, cell.instruction(), thread);
    Consumer<LitmusStatement> rule = table.get(statement.mnemonic());
    if (rule == null) {
      String advice =
          statement.operandCount() == 0 && !statement.hasQualifiers()
              ? "if it is a label, put `:` after it"
              : "the instructions are " + String.join(", ", table.keySet());
      throw source.error(
          statement.opcode(),
          "unknown or unsupported instruction %s%s",
          Source.quote(statement.opcode()),
          Source.suggest(statement.mnemonic(), table.keySet(), advice));
    }
    rule.accept(statement);
  }

  private void load(LitmusStatement s, Proxy proxy) {
    if (!s.hasQualifiers()) {
      move(s);
      return;
    }
    Mode mode = mode(s, LOAD_ORDERS, proxy);
    s.expect("r0", "x");
    s.emit(new Instruction.Load(List.of(s.target(0)), Type.S64, address(s, 1), mode));
  }

  private void store(LitmusStatement s, Proxy proxy) {
    Mode mode = mode(s, STORE_ORDERS, proxy);
    s.expect("x", "1");
    Operand address = address(s, 0);
    s.emit(new Instruction.Store(List.of(s.value(1)), Type.S64, address, mode));
  }

  private void atom(LitmusStatement s, Proxy proxy) {
    Mode mode = mode(s, ATOMIC_ORDERS, proxy);
    Operator operator = named(Operator.class, s.take("an operation", ATOMIC_OPERATIONS));
    boolean compares = operator == Operator.CAS;
    if (compares) {
      s.expect("r0", "x", "0", "1");
    } else {
      s.expect("r0", "x", "1");
    }
    s.emit(
        new Instruction.Atomic(
            s.target(0),
            operator,
            Type.S64,
            address(s, 1),
            s.value(compares ? 3 : 2),
            compares ? s.value(2) : Operand.ZERO,
            mode));
  }

  private void red(LitmusStatement s, Proxy proxy) {
    Mode mode = mode(s, ATOMIC_ORDERS, proxy);
    Operator operator = named(Operator.class, s.take("an operation", ARITHMETIC));
    s.expect("x", "1");
    s.emit(
        new Instruction.Atomic(
            Instruction.NO_TARGET,
            operator,
            Type.S64,
            address(s, 0),
            s.value(1),
            Operand.ZERO,
            mode));
  }

  private static void fence(LitmusStatement s) {
    if (s.take("proxy")) {
      proxyFence(s);
      return;
    }
    Order order = named(Order.class, s.take("an order", FENCE_ORDERS));
    Scope scope = scope(s);
    s.expect();
    s.emit(new Instruction.Fence(order, scope));
  }

  private static void membar(LitmusStatement s) {
    if (s.take("proxy")) {
      proxyFence(s);
      return;
    }
    String level = s.take("a level", List.of("cta", "gl", "sys"));
    s.expect();
    s.emit(
        new Instruction.Fence(
            Order.SC, level.equals("gl") ? Scope.GPU : named(Scope.class, level)));
  }

  private static void proxyFence(LitmusStatement s) {
    if (AsyncDecoder.fabricFence(s)) {
      return;
    }
    String kind = s.take("a proxy", PROXY_FENCES);
    s.expect();
    s.emit(
        kind.equals("alias")
            ? new Instruction.AliasFence()
            : new Instruction.ProxyFence(named(Proxy.class, kind)));
  }

  private void barrier(LitmusStatement s) {
    s.take("cta");
    boolean waits = s.take("a mode", List.of("sync", "arrive")).equals("sync");
    s.expectAtLeast(1, "I", "ID", "N");
    Token number = s.operand(0);
    s.thread()
        .barrier(
            new Barriers.Use(
                s.thread(),
                s.thread().reserve(s.syntax()),
                s.opcode(),
                source.inRange(number, source.number(number), "barrier", 0, Integer.MAX_VALUE),
                s.operandCount() > 1 ? s.value(1) : null,
                s.operandCount() > 2 ? s.value(2) : null,
                waits));
  }

  private static void move(LitmusStatement s) {
    s.expect("r0", "1");
    s.emit(computation(s.target(0), Operator.MOVE, s.value(1), Operand.ZERO));
  }

  private static void compute(LitmusStatement s, Operator operator) {
    s.expect("r0", "r1", "1");
    s.emit(computation(s.target(0), operator, s.value(1), s.value(2)));
  }

  private static void branch(LitmusStatement s, Operator relation) {
    s.expect("r0", "1", "LABEL");
    int taken = s.thread().scratch();
    s.emit(computation(taken, relation, s.value(0), s.value(1)));
    s.thread().jump(new Operand.Register(taken), s.operand(2), s.syntax());
  }

  private static void jump(LitmusStatement s) {
    s.expect("LABEL");
    s.thread().jump(Operand.ONE, s.operand(0), s.syntax());
  }

  static Instruction computation(int target, Operator operator, Operand a, Operand b) {
    return new Instruction.Compute(target, operator, Type.S64, a, b, Operand.ZERO);
  }

  private Operand address(LitmusStatement s, int position) {
    return new Operand.Constant(Region.address(locations.regionOf(s.location(position)), 0));
  }

  private static Mode mode(LitmusStatement s, List<String> orders, Proxy proxy) {
    String order = s.take("an order", orders);
    return switch (order) {
      case "weak" -> new Mode(Order.WEAK, Mode.WEAK.scope(), proxy);
      case "volatile" -> new Mode(Order.RELAXED, Scope.SYS, proxy);
      default -> new Mode(named(Order.class, order), scope(s), proxy);
    };
  }

  private static Scope scope(LitmusStatement s) {
    return named(Scope.class, s.take("a scope", SCOPES));
  }

  static <E extends Enum<E>> E named(Class<E> type, String word) {
    return Enum.valueOf(type, word.toUpperCase(Locale.ROOT));
  }
}
