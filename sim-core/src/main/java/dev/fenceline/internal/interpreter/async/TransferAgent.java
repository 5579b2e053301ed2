package dev.fenceline.internal.interpreter.async;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.interpreter.Accesses;
import dev.fenceline.internal.interpreter.Steps;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the agents of one transfer do. An agent reads all that it needs and then writes, so its
 * writes land in any order. A reduction's reads come between its writes, so each element of each
 * replica has an agent of its own.
 */
final class TransferAgent implements Movement {
  /** What a failed fetch leaves behind. */
  private static final long GARBAGE = 0xDEAD_BEEF_DEAD_BEEFL;

  private static final Mode STAGED = new Mode(Order.WEAK, Scope.CTA, Proxy.ASYNC);

  private final Threads threads;
  private final Accesses accesses;
  private final Transfer transfer;
  private final long local;
  private final List<Long> replicas;
  private final long bytes;
  private final int mask;
  private final Mode remote;
  private final List<Piece> pieces;

  TransferAgent(
      Threads threads,
      Accesses accesses,
      Transfer transfer,
      long local,
      List<Long> replicas,
      long bytes,
      int mask) {
    this.threads = threads;
    this.accesses = accesses;
    this.transfer = transfer;
    this.local = local;
    this.replicas = replicas;
    this.bytes = bytes;
    this.mask = mask & ((1 << transfer.chunk()) - 1);
    remote =
        transfer.path() == Proxy.FABRIC
            ? new Mode(Order.RELAXED, Scope.SYS, Proxy.FABRIC)
            : new Mode(reduces() ? Order.RELAXED : Order.WEAK, Scope.GPU, Proxy.ASYNC);
    pieces = Piece.of(transfer, this.mask);
  }

  @Nullable String brokenRule() {
    int chunk = transfer.chunk();
    if (bytes < 0 || bytes > Integer.MAX_VALUE || bytes % chunk != 0) {
      return "a transfer's size must be a multiple of "
          + chunk
          + " bytes, and this is "
          + Long.toUnsignedString(bytes);
    }
    if (!accesses.isShared(local)) {
      return "a transfer's buffer must be in the shared memory of the block that issues it";
    }
    if (replicas.stream()
        .anyMatch(
            replica ->
                accesses.isShared(replica)
                    && !(transfer.fetches()
                        && transfer.path() == Proxy.ASYNC
                        && Region.peerOf(local) >= 0))) {
      return "the other side of a transfer must be in global memory";
    }
    if (reduces() && pieces.stream().mapToInt(Piece::bytes).sum() != Integer.bitCount(mask)) {
      return "the mask 0x" + Integer.toHexString(mask) + " splits an element of a reduction";
    }
    return Stream.concat(Stream.of(local), replicas.stream())
        .map(address -> accesses.brokenRule(address, bytes, chunk))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  @Override
  public long units() {
    return transfer.path() == Proxy.FABRIC && !transfer.fetches()
        ? bytes / transfer.chunk()
        : bytes;
  }

  @Override
  public boolean holdsSource() {
    return !transfer.fetches();
  }

  @Override
  public int agents() {
    return transfer.isPushedReduction() ? parts() * replicas.size() : Math.min(1, parts());
  }

  @Override
  public void run(ThreadState agent, int index, boolean fails) {
    if (transfer.fetches()) {
      fetch(agent, fails);
    } else if (reduces()) {
      reduce(agent, index / replicas.size(), replicas.get(index % replicas.size()), fails);
    } else {
      put(agent, fails);
    }
  }

  private void put(ThreadState agent, boolean fails) {
    Steps.<Word[]>gather(
        agent,
        parts(),
        (reader, part, next) -> read(reader, local, part, STAGED, next),
        (loaded, data) ->
            afterSource(
                loaded,
                writer ->
                    Steps.forEach(
                        writer,
                        parts() * replicas.size(),
                        (at, i, next) -> {
                          int part = i / replicas.size();
                          perhaps(
                              at,
                              fails,
                              lands ->
                                  write(
                                      lands,
                                      replicas.get(i % replicas.size()),
                                      part,
                                      data.get(part),
                                      remote,
                                      next),
                              next);
                        },
                        TransferAgent::complete)));
  }

  private void reduce(ThreadState agent, int part, long replica, boolean fails) {
    read(
        agent,
        local,
        part,
        STAGED,
        (loaded, data) ->
            afterSource(
                loaded,
                writer ->
                    perhaps(
                        writer,
                        fails,
                        lands ->
                            accesses.reduce(
                                lands,
                                address(replica, part),
                                transfer.operator(),
                                transfer.type(),
                                data[0],
                                remote,
                                TransferAgent::complete),
                        TransferAgent::complete)));
  }

  private void fetch(ThreadState agent, boolean fails) {
    int copies = replicas.size();
    Steps.<Word[]>gather(
        agent,
        parts() * copies,
        (reader, i, next) -> read(reader, replicas.get(i % copies), i / copies, remote, next),
        (loaded, data) ->
            Steps.forEach(
                loaded,
                parts(),
                (writer, part, next) -> {
                  Word[] garbage = new Word[piece(part).count()];
                  Arrays.fill(garbage, Word.constant(GARBAGE));
                  perhaps(
                      writer,
                      fails,
                      lands ->
                          combine(
                              lands,
                              data.subList(part * copies, (part + 1) * copies),
                              (combined, words) ->
                                  write(combined, local, part, words, STAGED, next)),
                      lost -> write(lost, local, part, garbage, STAGED, next));
                },
                TransferAgent::complete));
  }

  /**
   * Folds the replicas' values. Float sums depend on the order, so each distinct one is a choice.
   */
  private void combine(
      ThreadState agent, List<Word[]> copies, BiConsumer<ThreadState, Word[]> then) {
    if (copies.size() == 1) {
      then.accept(agent, copies.get(0));
      return;
    }
    List<Word> distinct =
        Sums.of(
            transfer.operator(), transfer.type(), copies.stream().map(copy -> copy[0]).toList());
    if (Sums.triesOnlySomeOrders(transfer.operator(), transfer.type(), copies.size())
        && !threads.holds(Assumption.USUAL_ROUNDING)) {
      Word sum = distinct.get(0);
      then.accept(
          agent,
          new Word[] {
            new Word(
                sum.bits(),
                sum.sources(),
                sum.settledAt(),
                false,
                Taint.union(sum.taint(), new Taint(-1, Taint.Origin.ROUNDING, true)))
          });
    } else if (distinct.size() == 1) {
      then.accept(agent, new Word[] {distinct.get(0)});
    } else {
      agent.emit(
          new Action.Choice(distinct.size()),
          (chosen, events) ->
              then.accept(chosen, new Word[] {distinct.get((int) events[0].value())}));
    }
  }

  /** In a failing transfer, each piece may or may not arrive. */
  private static void perhaps(
      ThreadState agent, boolean fails, Consumer<ThreadState> lands, Consumer<ThreadState> lost) {
    if (fails) {
      agent.emit(
          new Action.Choice(2),
          (chosen, events) -> (events[0].value() == 0 ? lost : lands).accept(chosen));
    } else {
      lands.accept(agent);
    }
  }

  static void afterSource(ThreadState agent, Consumer<ThreadState> then) {
    agent.emit(
        new Action.Arrive(Transfers.completionOf(agent.thread, true), 0),
        (arrived, events) -> then.accept(arrived));
  }

  static void complete(ThreadState agent) {
    agent.emit(
        new Action.Arrive(Transfers.completionOf(agent.thread, false), 0),
        (ended, events) -> ended.status = ThreadState.Status.DONE);
  }

  private void read(
      ThreadState agent, long base, int part, Mode mode, BiConsumer<ThreadState, Word[]> then) {
    accesses.read(agent, address(base, part), piece(part).type(), piece(part).count(), mode, then);
  }

  private void write(
      ThreadState agent, long base, int part, Word[] words, Mode mode, Consumer<ThreadState> then) {
    accesses.write(agent, address(base, part), piece(part).type(), words, mode, then);
  }

  private boolean reduces() {
    return transfer.reduces();
  }

  private int parts() {
    return (int) (bytes / transfer.chunk()) * pieces.size();
  }

  private Piece piece(int part) {
    return pieces.get(part % pieces.size());
  }

  private Word address(long base, int part) {
    return Word.constant(
        base + (long) (part / pieces.size()) * transfer.chunk() + piece(part).offset());
  }
}
