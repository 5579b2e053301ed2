package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.Argument;
import dev.fenceline.ptx.internal.module.Origin;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asynchronous copies, bulk and tensor copies, and fabric operations. */
final class Copies {
  private static final int CHUNK = 16;
  private static final int MOST_GROUPS = 16;

  private final Emitter out;
  private final Addresses addresses;
  private final AddressChecks checks;
  private final Warps warps;
  private final TensorMaps maps;
  private final TensorCopies tensors;
  private final int gpus;

  /**
   * The agent of the latest {@code cp.async}, then that of the last one before each commit. Each
   * agent ends by waiting for the one before, so waiting for one is waiting for all up to it.
   */
  private final List<Integer> agents;

  /** The same for the agents of {@code cp.async.mbarrier.arrive}. */
  private final int lastArrival;

  private boolean copies;
  private boolean pushes;
  private @Nullable Origin restrictedSubmit;

  Copies(Emitter out, Addresses addresses, AddressChecks checks, Warps warps, int gpus) {
    this.checks = checks;
    this.out = out;
    this.addresses = addresses;
    this.warps = warps;
    this.gpus = gpus;
    maps = new TensorMaps(out, addresses, warps);
    tensors = new TensorCopies(out, addresses, maps);
    lastArrival = out.newCounter();
    agents = Stream.generate(out::newCounter).limit(1 + MOST_GROUPS).toList();
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    if (s.name().equals("fabric")) {
      fabric(s);
    } else if (s.name().equals("cp")) {
      s.takeOne("async");
      if (s.take("tensor")) {
        tensors.decode(s);
      } else if (s.take("bulk")) {
        bulk(s);
      } else {
        small(s);
      }

    } else {
      return maps.decode(s);
    }
    return true;
  }

  /** A launch ends only when its {@code cp.async} have. */
  void leave() {
    if (restrictedSubmit != null && pushes) {
      out.gap(
          restrictedSubmit,
          "this submits only the operations that fetch, and could only be checked as submitting the kernel's others too");
    }
    if (copies) {
      join(0);
      join(Emitter.register(lastArrival));
    }
  }

  private void small(Step s) {
    switch (s.takeAny("commit_group", "wait_group", "wait_all", "mbarrier")) {
      case "commit_group" -> {
        for (int age = MOST_GROUPS; age > 0; age--) {
          out.set(agents.get(age), Emitter.register(agents.get(age - 1)));
        }
      }
      case "wait_group" -> join(1 + pendingGroups(s, MOST_GROUPS - 1));
      case "wait_all" -> join(0);
      case "mbarrier" -> arriveWhenCopied(s);
      default -> copy(s);
    }
  }

  private static int pendingGroups(Step s, int most) {
    s.expect(1);
    if (s.immediate(0) < 0 || s.immediate(0) > most) {
      throw s.mistake("at most %s groups may stay pending".formatted(most));
    }
    return (int) s.immediate(0);
  }

  private void join(int age) {
    join(Emitter.register(agents.get(age)));
  }

  private void join(Operand agent) {
    out.when(out.op(NE, U64, agent, 0), () -> out.emit(new Join(agent)));
  }

  private void copy(Step s) {
    int hints = s.dropCacheHints();
    s.expect(3 + hints, 4 + hints);
    long bytes = s.immediate(2);
    if (bytes != 4 && bytes != 8 && bytes != CHUNK) {
      throw s.mistake("`cp.async` copies 4, 8 or 16 bytes");
    }
    Operand to = checks.of(s, 0, s.takeOne("shared", "shared::cta"), (int) bytes);
    Operand from = checks.of(s, 1, s.takeOne("global"), (int) bytes);
    Operand read =
        s.count() - hints == 3
            ? Emitter.number(bytes)
            : s.isPredicate(3)
                ? out.select(s.value(3), Operand.ZERO, Emitter.number(bytes))
                : s.value(3);
    out.misuse(out.op(GT, U32, read, bytes), "`cp.async` cannot read more bytes than it copies");
    copies = true;
    int words = (int) bytes / Integer.BYTES;
    int first = out.newRegisters(words);
    List<Integer> data = IntStream.range(first, first + words).boxed().toList();
    Operand agent =
        out.fork(
            () -> {
              data.forEach(word -> out.set(word, Operand.ZERO));
              out.when(
                  out.op(GE, U32, read, bytes),
                  () -> out.emit(new Load(data, U32, from, Mode.WEAK)));
              out.when(
                  out.op(AND, U8, out.op(LT, U32, read, bytes), out.op(NE, U32, read, 0)),
                  () -> readPart(data, from, read));
              out.emit(
                  new Store(data.stream().map(Emitter::register).toList(), U32, to, Mode.COPIED));
              join(0);
            });
    out.set(agents.get(0), agent);
  }

  private void readPart(List<Integer> data, Operand from, Operand bytes) {
    for (int position = 0; position < data.size() * Integer.BYTES; position++) {
      int at = position;
      int word = data.get(at / Integer.BYTES);
      out.when(
          out.op(GT, U32, bytes, at),
          () -> {
            Operand address = out.op(ADD, U64, from, at);
            Operand read = out.define(target -> new Load(List.of(target), U8, address, Mode.WEAK));
            out.set(
                word,
                out.op(
                    OR,
                    U32,
                    Emitter.register(word),
                    out.op(SHL, U32, read, (long) (at % Integer.BYTES) * Byte.SIZE)));
          });
    }
  }

  /** Without {@code .noinc}, the phase is held open until the copies are done. */
  private void arriveWhenCopied(Step s) {
    s.takeOne("arrive");
    s.takeOne("b64");
    s.expect(1);
    Operand address = addresses.of(s, 0, Addresses.space(s));
    boolean counts = s.take("noinc");
    if (!counts) {
      out.emit(
          new Mbarrier(
              Mbarrier.Kind.EXPECT_TX,
              address,
              Operand.ZERO,
              Operand.ONE,
              Order.RELAXED,
              Scope.CLUSTER,
              Instruction.NO_TARGET));
    }
    copies = true;
    Operand agent =
        out.fork(
            () -> {
              join(0);
              out.emit(new Instruction.RestrictedFence(Restriction.COPIES));
              out.emit(
                  new Mbarrier(
                      counts ? Mbarrier.Kind.ARRIVE : Mbarrier.Kind.COMPLETE_TX,
                      address,
                      counts ? Operand.ONE : Operand.ZERO,
                      counts ? Operand.ZERO : Operand.ONE,
                      Order.RELAXED,
                      Scope.CLUSTER,
                      Instruction.NO_TARGET));
              join(Emitter.register(lastArrival));
            });
    out.set(lastArrival, agent);
  }

  private void bulk(Step s) {
    int hints = s.dropCacheHints();
    switch (s.takeAny("commit_group", "wait_group", "prefetch")) {
      case "commit_group" -> out.emit(new Instruction.Submit(Proxy.ASYNC));
      case "wait_group" ->
          out.emit(
              new Instruction.Drain(
                  Proxy.ASYNC, s.take("read"), pendingGroups(s, Integer.MAX_VALUE)));
      case "prefetch" -> {
        s.takeOne("L2");
        s.takeOne("global");
      }
      default -> bulkCopy(s, hints);
    }
  }

  private void bulkCopy(Step s, int hints) {
    String destination = Addresses.space(s);
    Operand to = checks.of(s, 0, destination, CHUNK);
    Operand from = checks.of(s, 1, Addresses.space(s), CHUNK);
    Operand bytes = out.op(MOVE, U32, s.value(2));
    if (s.takeOne("bulk_group", "mbarrier::complete_tx::bytes").equals("bulk_group")) {
      boolean reduces = s.take("reduce");
      boolean masked = s.take("cp_mask");
      s.expect(3 + hints + (masked ? 1 : 0));
      Operator operator = reduces ? MemoryAccesses.reduction(s, "inc", "dec") : MOVE;
      Type type = elementOf(s, operator);
      out.emit(
          new Transfer(
              Proxy.ASYNC,
              false,
              from,
              List.of(to),
              bytes,
              CHUNK,
              masked ? s.value(s.count() - 1) : Transfer.WHOLE_CHUNK,
              MemoryAccesses.inGlobalMemory(operator, type),
              type,
              null,
              false));
      return;
    }
    boolean multicast = s.take("multicast::cluster");
    s.expect(4 + hints + (multicast ? 1 : 0));
    Operand mbarrier = addresses.of(s, 3, destination);
    BiConsumer<Operand, Operand> fetch =
        (into, counter) ->
            out.emit(
                new Transfer(
                    Proxy.ASYNC,
                    true,
                    into,
                    List.of(from),
                    bytes,
                    CHUNK,
                    Transfer.WHOLE_CHUNK,
                    MOVE,
                    U64,
                    counter,
                    false));
    if (multicast) {
      addresses.forEachReceiver(
          s.value(4),
          to,
          block -> fetch.accept(addresses.inBlock(to, block), addresses.inBlock(mbarrier, block)));
    } else {
      addresses.requireSameBlock(to, mbarrier);
      fetch.accept(to, mbarrier);
    }
  }

  private static Type elementOf(Step s, Operator operator) {
    if (operator == MOVE) {
      return U64;
    }
    s.take("noftz");
    Format format = s.format();
    if (format.element().isFloat() && operator != ADD && operator != MIN && operator != MAX) {
      throw s.unsupported();
    }
    return format.element();
  }

  private void fabric(Step s) {
    String operation = s.takeOne("try_put", "try_get", "try_red", "try_pullred", "submit", "wait");
    if (operation.equals("submit")) {
      restrictedSubmit = s.take("op_restrict::fetching") ? out.origin() : restrictedSubmit;
      out.emit(new Instruction.Submit(Proxy.FABRIC));
      return;
    } else if (operation.equals("wait")) {
      s.takeOne("sync_restrict::reads");
      out.emit(new Instruction.Drain(Proxy.FABRIC, true, 0));
      return;
    } else if (s.take("counted::bytes") || s.take("tensor")) {
      throw s.unsupported();
    }
    boolean pulls = operation.equals("try_pullred");
    boolean fetches = pulls || operation.equals("try_get");
    pushes |= !fetches;
    boolean multimem = !operation.equals("try_get") && s.take("multimem");
    boolean masked = !fetches && s.take("cp_mask");
    s.takeOne(fetches ? "mbarrier::complete_tx::bytes" : "mbarrier::complete_tx::16B");
    Stream.of("async", "shared::cta", "mbarrier::report::fabric", "relaxed", "sys", "b128")
        .forEach(s::take);
    s.expect(masked || pulls ? 5 : 4);
    Operator operator = operation.endsWith("red") ? MemoryAccesses.reduction(s) : MOVE;
    Type type = elementOf(s, operator);
    List<Argument> remote = s.bracketed(fetches ? 1 : 0, 2);
    Operand endpoint = s.value(remote.get(0), U32);
    out.misuse(
        out.op(
            multimem ? EQ : NE, U32, out.op(AND, U32, endpoint, Addresses.MULTICAST_ENDPOINT), 0),
        multimem
            ? "this needs a multicast endpoint, `NAME@multicastEndpoint`"
            : "this needs a unicast endpoint, and this one is multicast");
    Operand base =
        out.op(
            SHL,
            U64,
            out.op(AND, U32, endpoint, Addresses.MULTICAST_ENDPOINT - 1),
            Region.OFFSET_BITS);
    List<Operand> replicas =
        addresses.replicas(
            out.op(ADD, U64, base, s.value(remote.get(1), U64)), multimem ? gpus : 1);
    Instruction transfer =
        new Transfer(
            Proxy.FABRIC,
            fetches,
            addresses.of(s, fetches ? 0 : 1, "shared"),
            replicas,
            out.op(MOVE, U32, s.value(2)),
            CHUNK,
            masked ? s.value(4) : Transfer.WHOLE_CHUNK,
            operator,
            type,
            addresses.of(s, 3, "shared"),
            false);
    out.when(pulls ? warps.converge(s) : Operand.ONE, () -> out.emit(transfer));
  }
}
